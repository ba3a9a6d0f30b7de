package toolbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/internal/tool/document"
)

func (p place) Save(data []byte) error {
	old, err := p.root.Stat(p.real)
	if errors.Is(err, fs.ErrNotExist) {
		return create(p, data)
	}
	if err != nil {
		return err
	}
	return replace(p, old, data)
}

// create makes a new file, with its folders. After a crash it is there whole or not at all.
func create(at place, data []byte) error {
	if err := at.root.MkdirAll(filepath.Dir(at.real), 0o777); err != nil {
		return err
	}
	sibling, err := writeSibling(at, nil, data)
	if err != nil {
		return err
	}
	return moveIntoPlace(at, sibling)
}

var errReadOnly = errors.New("the file is read-only, so it is unchanged. If it is meant to be edited, chmod u+w it first")

func isReadOnly(info fs.FileInfo) bool { return info.Mode().Perm()&0o222 == 0 }

// replace gives a file new content and keeps its mode, owner, extended attributes and hard links.
// After a crash the old or the new content is on disk in full.
func replace(at place, old fs.FileInfo, data []byte) error {
	if isReadOnly(old) {
		return errReadOnly
	}
	sibling, err := writeSibling(at, old, data)
	switch {
	case errors.Is(err, fs.ErrPermission):
		// The folder is closed to us or the file is someone else's, yet the file may be writable.
		return writeInPlace(at, data)
	case err != nil:
		return err
	case hasOtherLinks(at, old):
		// A rename would part the file from its other names. The sibling is the spare copy meanwhile.
		if err := writeInPlace(at, data); err != nil {
			return fmt.Errorf("%s; the file may be half written, and its new content is in %s", err.Error(), sibling)
		}
		return at.root.Remove(sibling)
	}
	return moveIntoPlace(at, sibling)
}

// writeSibling leaves a synced temporary file beside at, with the mode, owner and attributes of like, if that is given.
func writeSibling(at place, like fs.FileInfo, data []byte) (string, error) {
	// The name is the same each time, so the next save clears away what a crash left.
	name := siblingOf(at)
	_ = at.root.Remove(name)
	mode := fs.FileMode(0o666)
	if like != nil {
		mode = 0o600
	}
	fill := func(f *os.File) error {
		_, err := f.Write(data)
		if err == nil && like != nil {
			err = errors.Join(copyOwnerAndMode(f, like), copyAttributes(f, at))
		}
		return errors.Join(err, f.Sync())
	}
	if createFilled(at.root, name, mode, fill) == nil {
		return name, nil
	}
	f, err := at.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	err = errors.Join(fill(f), f.Close())
	if err != nil {
		_ = at.root.Remove(name)
	}
	return name, err
}

func moveIntoPlace(at place, sibling string) error {
	if err := at.root.Rename(sibling, at.real); err != nil {
		_ = at.root.Remove(sibling)
		return err
	}
	// Not every system can sync a folder, and the file is in place either way.
	if dir, err := at.root.Open(filepath.Dir(at.real)); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
	return nil
}

func writeInPlace(at place, data []byte) error {
	f, err := at.root.OpenFile(at.real, os.O_WRONLY|openNoWait, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err == nil {
		err = f.Truncate(int64(len(data)))
	}
	return errors.Join(err, f.Sync(), f.Close())
}

// siblingOf names the file that new content is written to before it takes the real one's place.
func siblingOf(at place) string {
	return filepath.Join(filepath.Dir(at.real), ".tenon-"+document.Digest([]byte(at.real))[:10]+".tmp")
}

// Tidy removes what a write to path may have left behind when its process was killed.
// A file with hard links is written in place, so its sibling may be the only whole copy, and stays.
func (b *Box) Tidy(path string) {
	at, err := b.locate(path, true)
	if err != nil {
		return
	}
	defer at.close()
	_ = at.root.Remove(asideOf(at)) // there is usually nothing
	if info, err := at.root.Stat(at.real); err != nil || !hasOtherLinks(at, info) {
		_ = at.root.Remove(siblingOf(at)) // there is usually nothing
	}
}
