package backup

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/files/lookup"
)

// isDirect reports whether no link leads to a path, as far as it exists. A command could make one that leads out of its sandbox.
func isDirect(path string) bool {
	for !lookup.IsTaken(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && resolved == path
}

// copyBytes makes a new file that only its owner can read. After an error there is none.
func copyBytes(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err = errors.Join(err, target.Close()); err != nil {
		_ = os.Remove(to)
	}
	return err
}

// beginsWith reports whether a file's content starts with all that of another.
func beginsWith(path, start string) bool {
	whole, err := os.Open(path)
	if err != nil {
		return false
	}
	defer whole.Close()
	part, err := os.Open(start)
	if err != nil {
		return false
	}
	defer part.Close()
	want := make([]byte, 64<<10)
	got := make([]byte, len(want))
	for {
		n, err := part.Read(want)
		if n == 0 {
			return errors.Is(err, io.EOF)
		}
		if _, err := io.ReadFull(whole, got[:n]); err != nil || !bytes.Equal(got[:n], want[:n]) {
			return false
		}
	}
}

// restore makes what an entry describes at a path where nothing is. A file appears whole or not at all.
func (s *Set) restore(path string, e *entry) error {
	if !isDirect(filepath.Dir(path)) {
		return fs.ErrInvalid
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	defer e.Owner.give(path)
	switch {
	case e.Mode.IsDir():
		return errors.Join(os.Mkdir(path, 0o700), os.Chmod(path, e.Mode))
	case !e.Mode.IsRegular():
		return os.Symlink(e.Link, path)
	}
	partial := filepath.Join(filepath.Dir(path), ".tenon-restoring")
	_ = os.Remove(partial) // there is usually nothing
	defer os.Remove(partial)
	if !clone(e.Copy, partial) {
		if err := copyBytes(e.Copy, partial); err != nil {
			return err
		}
	}
	if err := errors.Join(os.Chmod(partial, e.Mode), os.Chtimes(partial, time.Time{}, time.Unix(0, e.Stamp.Modified))); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// keptPath returns where this pass keeps the bytes of a path.
func (p *pass) keptPath(path string) string {
	for n := 1; p.keptDir == ""; n++ {
		if dir := filepath.Join(p.options.Dir, "kept-"+strconv.Itoa(n)); !lookup.IsTaken(dir) {
			p.keptDir = dir
		}
	}
	return filepath.Join(p.keptDir, strings.TrimPrefix(p.name(path), filepath.VolumeName(path)))
}

// setAside moves whatever is at a path to the kept bytes, and reports whether there were any.
func (p *pass) setAside(path string) (kept bool, err error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case info.Mode().IsRegular() && info.Size() == 0:
		return false, os.Remove(path)
	}
	err = move(path, p.keptPath(path), info)
	return err == nil, err
}

// keepCopy moves an entry's copy to the kept bytes, and reports whether it could.
func (p *pass) keepCopy(path string, e *entry) bool {
	info, err := os.Lstat(e.Copy)
	return err == nil && move(e.Copy, p.keptPath(path), info) == nil
}

// move is os.Rename, also to another file system. It replaces nothing.
func move(from, to string, info fs.FileInfo) error {
	if lookup.IsTaken(to) {
		return fs.ErrExist
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	err := os.Rename(from, to)
	switch {
	case err == nil:
		return nil
	case info.IsDir():
		err = os.CopyFS(to, os.DirFS(from))
	case info.Mode().IsRegular():
		err = copyBytes(from, to)
	default:
		target, _ := os.Readlink(from) // what is no link has no content to keep
		err = os.WriteFile(to, []byte(target), 0o600)
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(from)
}
