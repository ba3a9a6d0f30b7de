package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/internal/sandbox/proc/reaper"
)

// canCopyUp reports whether commands could change what is in a folder, through an overlay. The sandbox of a user other
// than root knows no other owner or group, and cannot make a file that has one.
func canCopyUp(dir string) bool {
	var stat syscall.Stat_t
	return syscall.Stat(dir, &stat) == nil && (os.Geteuid() == 0 || int(stat.Uid) == os.Geteuid() && int(stat.Gid) == os.Getegid())
}

// Patches names a folder in Layers whose files commands see in place of the Source's. It need not exist.
func (m Mount) Patches() string { return filepath.Join(m.Layers, reaper.PatchFolder) }

func (m Mount) upper() string { return filepath.Join(m.Layers, reaper.UpperFolder) }

// WasWritten reports whether commands have changed anything, apart from what has a base name that skip reports.
func (m Mount) WasWritten(skip func(base string) bool) (written bool) {
	_ = fs.WalkDir(os.DirFS(m.upper()), ".", func(name string, entry fs.DirEntry, err error) error { // a failure counts as a change
		upper := filepath.Join(m.upper(), name)
		switch {
		case err != nil:
			written = name != "."
		case skip(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case !skip(entry.Name()):
			written = differs(upper, filepath.Join(m.Source, name)) || entry.IsDir() && isOpaque(upper)
		}
		if written {
			return fs.SkipAll
		}
		return nil
	})
	return written
}

func isOpaque(dir string) bool {
	var value [1]byte
	_, err := unix.Lgetxattr(dir, opaqueMark, value[:])
	return err == nil && value[0] == 'y'
}

// LinkWrites makes a new folder in Layers with all that commands have written, and returns its path. replaced has the
// paths, from its top, at and below which commands see nothing of the Source's.
func (m Mount) LinkWrites() (folder string, replaced map[string]bool, err error) {
	const linked = "linked"
	// Commands can swap a folder for a link meanwhile.
	root, err := os.OpenRoot(m.Layers)
	if err != nil {
		return "", nil, err
	}
	defer root.Close()
	if err := root.RemoveAll(linked); err != nil {
		return "", nil, err
	}
	replaced = map[string]bool{}
	err = fs.WalkDir(root.FS(), reaper.UpperFolder, func(written string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(reaper.UpperFolder, written) // the walk starts there
		isRemoval := entry.Type()&fs.ModeCharDevice != 0
		replaced[name] = !entry.IsDir() || isOpaque(filepath.Join(m.Layers, written))
		switch {
		case isRemoval:
			return nil
		case entry.IsDir():
			return linkDir(root, written, filepath.Join(linked, name))
		}
		return root.Link(written, filepath.Join(linked, name))
	})
	return filepath.Join(m.Layers, linked), replaced, err
}

// linkDir makes a folder like another one. Both are left open to their owner.
func linkDir(root *os.Root, from, to string) error {
	info, err := root.Lstat(from)
	if err != nil {
		return err
	}
	mode := info.Mode().Perm() | 0o700
	if mode != info.Mode().Perm() {
		err = root.Chmod(from, mode)
	}
	return errors.Join(err, root.Mkdir(to, mode))
}
