package deps

import (
	"os"

	"golang.org/x/sys/unix"
)

func symlink(target, file string) error { return os.Symlink(target, file) }

// cloneFile makes a file that shares the source's blocks, and reports whether it could. The clone gets the present
// time, as a copy would.
func cloneFile(from, to string) bool {
	if unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) != nil {
		return false
	}
	_ = unix.Lutimes(to, nil)
	return true
}
