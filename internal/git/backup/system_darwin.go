package backup

import (
	"golang.org/x/sys/unix"
)

// clone makes a new file that shares the source's blocks, and reports whether the file system could.
func clone(from, to string) bool { return unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) == nil }
