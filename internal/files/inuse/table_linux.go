package inuse

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// table holds what the descriptors of other processes lead to, as far as this one may look.
type table struct {
	// files are known by identity, since a container has other names for them.
	files map[identity]bool
	// descriptors holds one for each removed file, by the path that the file had.
	descriptors map[string]string
}

type identity struct{ device, inode uint64 }

func identityOf(info fs.FileInfo) identity {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is narrower on some processors
}

func readTable() table {
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*") // the pattern is well formed
	own := filepath.Join("/proc", strconv.Itoa(os.Getpid()), "fd")
	t := table{files: map[identity]bool{}, descriptors: map[string]string{}}
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor) // one that has been closed leads nowhere
		if !filepath.IsAbs(target) || filepath.Dir(descriptor) == own {
			continue
		}
		if path, isRemoved := strings.CutSuffix(target, " (deleted)"); isRemoved {
			t.descriptors[path] = descriptor
		}
		if info, err := os.Stat(descriptor); err == nil {
			t.files[identityOf(info)] = true
		}
	}
	return t
}

func (t table) has(_ string, info fs.FileInfo) bool { return t.files[identityOf(info)] }

func (t table) removed(path string) string { return t.descriptors[path] }

// isOpenAtAll reports whether the kernel denies a write lease because the file is open. Only the file's owner can ask,
// and closing gives the lease back.
func isOpenAtAll(path string) bool {
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	_, err = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
	return errors.Is(err, unix.EAGAIN)
}
