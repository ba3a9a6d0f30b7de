package inuse

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// openAmong asks in two ways. A lease sees every process, but only a file's owner gets one. The table of processes
// covers every file, but hides what other users and containers have open.
func openAmong(files map[string]fs.FileInfo) map[string]bool {
	described := describedFiles()
	open := map[string]bool{}
	for path, info := range files {
		if described[identityOf(info)] || refusesLease(path) {
			open[path] = true
		}
	}
	return open
}

type identity struct{ device, inode uint64 }

func identityOf(info fs.FileInfo) identity {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is narrower on some processors
}

// describedFiles returns the files to which another process has a descriptor, as far as this one may look.
func describedFiles() map[identity]bool {
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*") // the pattern is well formed
	own := filepath.Join("/proc", strconv.Itoa(os.Getpid()), "fd")
	files := map[identity]bool{}
	for _, descriptor := range descriptors {
		if info, err := os.Stat(descriptor); err == nil && filepath.Dir(descriptor) != own {
			files[identityOf(info)] = true
		}
	}
	return files
}

// refusesLease reports whether the kernel denies a write lease because the file is open. Closing gives the lease back.
func refusesLease(path string) bool {
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	_, err = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
	return errors.Is(err, unix.EAGAIN)
}
