package workspace

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// stamp is the part of a file's metadata that moves when the file does. No file has the zero stamp.
type stamp struct {
	size     int64
	modified int64 // nanoseconds
	changed  int64 // nanoseconds; unlike modified, a program cannot set it back
	inode    uint64
}

// A file system's clock advances in ticks, and a second write within a tick leaves the stamp as it was.
const (
	fineTick   = 25 * time.Millisecond
	coarseTick = 2 * time.Second
)

// settledAt reports whether any write after now is sure to change the stamp.
func (s stamp) settledAt(now time.Time) bool {
	tick := fineTick
	if s.changed%int64(time.Second) == 0 {
		tick = coarseTick
	}
	return now.UnixNano()-s.changed > int64(tick)
}

// polledFile follows a file that lies outside the watched folders.
type polledFile struct {
	path    string
	stamp   stamp
	settled bool
}

func newPolledFile(path string) polledFile {
	p := polledFile{path: path}
	now := time.Now()
	if info, err := os.Stat(path); err == nil {
		p.stamp, _ = stampOf(info)
	}
	p.settled = p.stamp.settledAt(now)
	return p
}

// mayHaveChanged reports whether the file has to be read again, and assumes that the caller then does.
func (p *polledFile) mayHaveChanged() bool {
	if p.path == "" {
		return false
	}
	before := *p
	*p = newPolledFile(p.path)
	return !before.settled || before.stamp != p.stamp
}

// readIfRegular returns nil for anything but a readable regular file. Opening a FIFO would block.
func readIfRegular(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(path)
	return data
}

// isOutOfReach reports whether err means that a path is gone, or closed to this user, as opposed to a fault.
func isOutOfReach(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) ||
		errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.ENAMETOOLONG)
}

func isOutOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}
