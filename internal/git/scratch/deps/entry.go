package deps

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/internal/files/stamp"
)

// Kind says how an Entry is made.
type Kind uint8

// The kinds of entry.
const (
	Dir  Kind = iota // an empty folder
	Link             // a symbolic link to Value
	Text             // a file that holds Value
	Copy             // a copy of the file at Value
)

// Entry is one thing to make.
type Entry struct {
	// Path is from the top of the new folder, with forward slashes.
	Path  string
	Kind  Kind
	Value string
	// Mode is for a Text or a Copy, and Source is the stamp of what a Copy is made from.
	Mode   fs.FileMode
	Source stamp.Stamp
}

// Create makes the entry under root. Its folder must exist, and the entry must not.
func (e Entry) Create(root string) error {
	file := onDisk(root, e.Path)
	switch e.Kind {
	case Dir:
		return os.Mkdir(file, 0o755)
	case Link:
		return symlink(e.Value, file)
	case Text:
		return os.WriteFile(file, []byte(e.Value), e.Mode|0o600)
	}
	return CopyFile(e.Value, file, e.Mode|0o600)
}

// CopyFile makes a new file, which shares blocks with the source where the file system can.
func CopyFile(from, to string, mode fs.FileMode) error {
	if cloneFile(from, to) {
		return nil
	}
	source, err := os.OpenFile(from, stamp.OpenFlags, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// RemoveAll is os.RemoveAll for folders that tests have worked in, which may hold some that are closed to their owner.
func RemoveAll(file string) error {
	if os.RemoveAll(file) == nil {
		return nil
	}
	_ = filepath.WalkDir(file, func(inner string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(inner, 0o700)
		}
		return nil
	})
	return os.RemoveAll(file)
}
