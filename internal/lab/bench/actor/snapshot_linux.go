package actor

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// reserve makes a file of zeros. With its blocks set aside, a full disk is an error now instead of SIGBUS later.
func reserve(path string, size int64) error {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	err = unix.EINTR
	for errors.Is(err, unix.EINTR) {
		err = unix.Fallocate(int(f.Fd()), 0, 0, size)
	}
	if errors.Is(err, unix.EOPNOTSUPP) {
		return f.Truncate(size)
	}
	return os.NewSyscallError("fallocate", err)
}

func mapFile(path string) (array, error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() <= cursorSize {
		return nil, fmt.Errorf("%s is too short to be an array", path)
	}
	a, err := unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return a, os.NewSyscallError("mmap", err)
}

// release drops the actor's state from memory. It unmaps the pages, writes them to the disk and then drops them, since
// the kernel drops only pages that are neither mapped nor dirty. Unmapping alone would empty RSS and free nothing.
func (s *server) release() error {
	if !s.mapped {
		return errors.New("this actor's arrays are not in files")
	}
	for _, a := range s.arrays {
		if err := unix.Madvise(a, unix.MADV_DONTNEED); err != nil {
			return os.NewSyscallError("madvise", err)
		}
	}
	paths, err := StateFiles(s.dir)
	for _, path := range paths {
		err = errors.Join(err, syncAndDrop(path))
	}
	return err
}

func syncAndDrop(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Sync(); err != nil {
		return err
	}
	return os.NewSyscallError("fadvise", unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED))
}
