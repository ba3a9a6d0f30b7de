package backup

import (
	"os"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// clone makes a new file that shares the source's blocks, and reports whether the file system could.
func clone(from, to string) bool { return unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) == nil }

// openFiles maps the paths that other processes have open to a name by which each can be read.
func openFiles() map[string]string {
	open := map[string]string{}
	// lsof fails if any process is closed to it, and lists the others all the same.
	listing, _ := exec.Command("/usr/sbin/lsof", "-nPw", "-Fn", "-p", "^"+strconv.Itoa(os.Getpid())).Output()
	for line := range strings.SplitSeq(string(listing), "\n") {
		if path, isName := strings.CutPrefix(line, "n"); isName {
			open[path] = path
		}
	}
	return open
}
