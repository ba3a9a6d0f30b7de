package deps

import (
	"io/fs"
	"os"
	"syscall"
)

// openFlags keeps a file that has just turned into a FIFO or a link from blocking or being followed.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOFOLLOW

// StampOf returns a file's stamp.
func StampOf(info fs.FileInfo) Stamp {
	sys := info.Sys().(*syscall.Stat_t)
	return Stamp{info.Size(), info.ModTime().UnixNano(), sys.Ctim.Nano(), sys.Ino}
}

func symlink(target, file string) error { return os.Symlink(target, file) }

// cloneFile has nothing to add here: io.Copy uses copy_file_range, which clones.
func cloneFile(_, _ string) bool { return false }
