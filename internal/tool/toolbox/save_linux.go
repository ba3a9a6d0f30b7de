package toolbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// createFilled makes a file that gets its name only after fill is done, so
// being killed during the slow part leaves no litter. Not every file system can.
func createFilled(root *os.Root, name string, mode fs.FileMode, fill func(*os.File) error) error {
	dir, err := openFolder(root, filepath.Dir(name))
	if err != nil {
		return err
	}
	defer dir.close()
	fd, err := unix.Openat(dir.fd, ".", unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, uint32(mode))
	if err != nil {
		return err
	}
	f := os.NewFile(uintptr(fd), name)
	defer f.Close()
	if err := fill(f); err != nil {
		return err
	}
	return unix.Linkat(unix.AT_FDCWD, "/proc/self/fd/"+strconv.Itoa(fd), dir.fd, filepath.Base(name), unix.AT_SYMLINK_FOLLOW)
}
