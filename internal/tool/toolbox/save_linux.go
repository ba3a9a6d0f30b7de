package toolbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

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

// maxAttributeSize is the kernel's limit on an extended attribute's value, and on a file's list of names.
const maxAttributeSize = 64 << 10

// copyAttributes gives a file the extended attributes of another, and so its ACL. It leaves out those of the security
// modules, which label a new file themselves and drop a written file's capabilities.
func copyAttributes(to *os.File, from place) error {
	source, err := from.root.OpenFile(from.real, os.O_RDONLY|openNoWait, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	buffer := make([]byte, maxAttributeSize)
	size, err := unix.Flistxattr(int(source.Fd()), buffer)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		if name == "" || strings.HasPrefix(name, "security.") {
			continue
		}
		size, err := unix.Fgetxattr(int(source.Fd()), name, buffer)
		if err == nil {
			err = unix.Fsetxattr(int(to.Fd()), name, buffer[:size], 0)
		}
		if err != nil {
			// The caller then writes in place, which keeps them all.
			return fmt.Errorf("copy the attribute %s: %w: %w", name, err, fs.ErrPermission)
		}
	}
	return nil
}
