package workspace

import (
	"io/fs"
	"syscall"
)

// openFlags keeps a file that has just turned into a FIFO or a symlink from blocking or being followed.
const openFlags = syscall.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOFOLLOW

// stampOf also reports whether the file has other hard links.
func stampOf(info fs.FileInfo) (s stamp, linked bool) {
	sys := info.Sys().(*syscall.Stat_t)
	return stamp{info.Size(), info.ModTime().UnixNano(), sys.Ctimespec.Nano(), sys.Ino}, sys.Nlink > 1
}
