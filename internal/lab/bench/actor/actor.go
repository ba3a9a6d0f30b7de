// Package actor is the process that a session script is played against. It holds
// named arrays and a folder of files, and does one op at a time for a Client.
//
// It is the program itself, executed again with Args. The package takes the process over in its init
// function, before the large libraries are initialised, which would cost every wake more than
// all else together. Go initialises ready packages in the order of their names,
// so it must not import one that needs os and sorts late, such as os/exec or path/filepath.
package actor

import (
	"fmt"
	"os"
)

// The first arguments by which the program knows its role.
const (
	actorRole   = "bench-actor"
	sweeperRole = "bench-sweeper"
)

// Where arrays live.
const (
	inMemory = "memory"
	inFiles  = "files"
)

func init() {
	var err error
	switch {
	case len(os.Args) == 4 && os.Args[1] == actorRole:
		err = serveStandardStreams(os.Args[2], os.Args[3] == inFiles)
	case len(os.Args) == 2 && os.Args[1] == sweeperRole:
		err = sweep(os.Stdin)
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Args is the command line of an actor that keeps its state in dir. A suspendable one
// has its arrays there too, and takes up whatever an earlier process left.
func Args(dir string, suspendable bool) []string {
	if suspendable {
		return []string{ownProgram(), actorRole, dir, inFiles}
	}
	return []string{ownProgram(), actorRole, dir, inMemory}
}

// ownProgram returns the path of this program. It prefers the one that stays valid when the program's file is replaced or hidden.
func ownProgram() string {
	const self = "/proc/self/exe"
	if _, err := os.Stat(self); err == nil {
		return self
	}
	path, _ := os.Executable() // starting it reports the failure
	return path
}
