package deps

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// openFlags keeps a file that has just turned into a FIFO or a link from blocking or being followed.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOFOLLOW

// StampOf returns a file's stamp.
func StampOf(info fs.FileInfo) Stamp {
	sys := info.Sys().(*syscall.Stat_t)
	return Stamp{info.Size(), info.ModTime().UnixNano(), sys.Ctimespec.Nano(), sys.Ino}
}

func symlink(target, file string) error { return os.Symlink(target, file) }

// cloneFile gives the clone the present time, as a copy would have.
func cloneFile(from, to string) bool {
	if unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) != nil {
		return false
	}
	_ = unix.Lutimes(to, nil)
	return true
}
