//go:build unix

package toolbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// openNoWait keeps an open from blocking on a FIFO or taking a terminal.
const openNoWait = syscall.O_NONBLOCK | syscall.O_NOCTTY

func hasOtherLinks(_ place, info fs.FileInfo) bool {
	return info.Sys().(*syscall.Stat_t).Nlink > 1
}

func copyOwnerAndMode(f *os.File, like fs.FileInfo) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	have := info.Sys().(*syscall.Stat_t)
	want := like.Sys().(*syscall.Stat_t)
	if have.Uid != want.Uid || have.Gid != want.Gid {
		if err := f.Chown(int(want.Uid), int(want.Gid)); err != nil {
			return err
		}
	}
	return f.Chmod(like.Mode())
}

// folder opens the files of one directory by bare system calls. Over a large
// tree, the path walks and poller calls of os.File cost more than the search.
type folder struct {
	dir  *os.File
	fd   int
	file rawFile
}

func openFolder(root *os.Root, name string) (*folder, error) {
	dir, err := root.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	return &folder{dir: dir, fd: int(dir.Fd())}, nil
}

func (f *folder) close() { f.dir.Close() }

// open opens a regular file and follows no link. Close it before opening the next.
func (f *folder) open(name string) (io.ReadCloser, error) {
	fd, err := unix.Openat(f.fd, name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW|openNoWait, 0)
	if errors.Is(err, unix.EINTR) {
		return f.open(name)
	}
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		unix.Close(fd)
		return nil, fs.ErrInvalid
	}
	f.file = rawFile{fd: fd, left: stat.Size}
	return &f.file, nil
}

// rawFile ends at the size it had when opened, which saves the read that would find the end.
type rawFile struct {
	fd   int
	left int64
}

func (f *rawFile) Read(p []byte) (int, error) {
	n, err := unix.Read(f.fd, p)
	if errors.Is(err, unix.EINTR) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	f.left -= int64(n)
	if n == 0 || f.left <= 0 {
		return n, io.EOF
	}
	return n, nil
}

func (f *rawFile) Close() error { return unix.Close(f.fd) }
