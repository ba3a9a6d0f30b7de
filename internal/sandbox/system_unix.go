//go:build unix

package sandbox

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// isPrivate reports whether a folder belongs to this user and is closed to all others.
func isPrivate(info fs.FileInfo) bool {
	return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() && info.Mode().Perm()&0o077 == 0
}

// userMayWrite reports whether the path is writable outside the sandbox.
func userMayWrite(path string) bool { return unix.Access(path, unix.W_OK) == nil }
