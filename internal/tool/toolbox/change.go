package toolbox

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/tool"
)

func (w workspace) Changing(paths []string, plan func(map[string]tool.Path) ([]tool.Change, error)) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	files := map[string]tool.Path{}
	byReal := map[string]place{}
	for _, path := range paths {
		at, err := w.admit(path, true)
		if err != nil {
			return err
		}
		if same, found := byReal[at.real]; found {
			at.close()
			if same.name != at.name {
				return fmt.Errorf("%s and %s are one file; use only one of the names", same.name, at.name)
			}
			files[path] = same
			continue
		}
		defer at.close()
		byReal[at.real] = at
		files[path] = at
	}
	changes, err := plan(files)
	if err != nil {
		return err
	}
	var t transaction
	for _, change := range changes {
		if err := t.apply(change); err != nil {
			return errors.Join(change.File.Explain(err), t.rollBack())
		}
	}
	t.commit()
	return nil
}

// transaction makes changes in a way that lets it take them back.
type transaction struct {
	undo []func() error
	// removed are files that have only been set aside so far.
	removed []place
}

func (t *transaction) apply(change tool.Change) error {
	at := change.File.(place)
	switch {
	case change.MoveTo != nil:
		return t.move(at, change.MoveTo.(place).real)
	case change.Remove:
		t.removed = append(t.removed, at)
		return t.move(at, asideOf(at))
	}
	old, err := at.root.ReadFile(at.real)
	undo := func() error { return at.Save(old) }
	if errors.Is(err, fs.ErrNotExist) {
		err = t.makeFolders(at, filepath.Dir(at.real))
		undo = func() error { return at.root.Remove(at.real) }
	}
	if err == nil {
		err = at.Save(change.Data)
	}
	if err == nil {
		t.undo = append(t.undo, undo)
	}
	return err
}

// move renames a file, which keeps all else about it.
func (t *transaction) move(at place, to string) error {
	info, err := at.root.Lstat(filepath.FromSlash(at.name))
	if err != nil { // a link that os.Root does not follow leads to the file's folder
		info, err = at.root.Lstat(at.real)
	}
	switch {
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		return errors.New("this is a symbolic link; use bash to move or delete it")
	case !info.Mode().IsRegular():
		return mustBeRegular(info)
	case isReadOnly(info):
		return errReadOnly
	}
	if err := t.makeFolders(at, filepath.Dir(to)); err != nil {
		return err
	}
	if err := at.root.Rename(at.real, to); err != nil {
		return err
	}
	t.undo = append(t.undo, func() error { return at.root.Rename(to, at.real) })
	return nil
}

func (t *transaction) makeFolders(at place, dir string) error {
	if _, err := at.root.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == "." {
		return err
	}
	if err := t.makeFolders(at, filepath.Dir(dir)); err != nil {
		return err
	}
	if err := at.root.Mkdir(dir, 0o777); err != nil {
		return err
	}
	t.undo = append(t.undo, func() error { return at.root.Remove(dir) })
	return nil
}

func (t *transaction) rollBack() error {
	var failures []error
	for _, undo := range slices.Backward(t.undo) {
		failures = append(failures, undo())
	}
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("%w: %w", tool.ErrPartlyChanged, err)
	}
	return nil
}

func (t *transaction) commit() {
	for _, at := range t.removed {
		_ = at.root.Remove(asideOf(at)) // the folder allowed the rename
	}
}

// asideOf names the file that a deleted one is kept in until all of a patch is applied.
func asideOf(at place) string { return siblingOf(at) + ".old" }
