//go:build linux || darwin

package stamp

import (
	"io/fs"
	"syscall"
)

// OpenFlags are for reading a file whose stamp has just been taken. Should it have turned into a FIFO or a symlink
// since, opening it neither blocks nor follows the link.
const OpenFlags = syscall.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOFOLLOW

// Of returns the stamp of a file on disk.
func Of(info fs.FileInfo) Stamp {
	sys := info.Sys().(*syscall.Stat_t)
	return Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: changeTime(sys), Inode: sys.Ino}
}

// HasOtherLinks reports whether a file on disk has more than one name, and so can be written through another.
func HasOtherLinks(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }
