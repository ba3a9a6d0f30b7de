package backup

import (
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a new file that shares the source's blocks, and reports whether the file system could.
func clone(from, to string) bool {
	source, err := os.Open(from)
	if err != nil {
		return false
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return false
	}
	defer target.Close()
	if unix.IoctlFileClone(int(target.Fd()), int(source.Fd())) != nil {
		_ = os.Remove(to)
		return false
	}
	return true
}
