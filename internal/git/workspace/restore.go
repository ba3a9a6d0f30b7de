package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// restoreTemp is where a file is written before it is renamed into place. With a fixed name, a second attempt finds
// what a killed one left.
const restoreTemp = ".tenon-undo"

// Reverse carries out a plan, and returns the files that it left alone because they have changed since it was made.
// Each file is replaced whole, and no symlink is followed. If it fails or is killed, calling it again finishes the job.
func (w *Workspace) Reverse(ctx context.Context, plan *Reversal) (left []Remark, err error) {
	if len(plan.Clashes) > 0 {
		return nil, errors.New("the plan has clashes")
	}
	root, err := os.OpenRoot(w.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	r := restorer{w.recorder.store, root, plan.Modes, plan.KnowsModes}
	removals := slices.DeleteFunc(slices.Clone(plan.Files), func(f Reverted) bool { return f.To != "" })
	writes := slices.DeleteFunc(slices.Clone(plan.Files), func(f Reverted) bool { return f.To == "" })
	for _, f := range slices.Concat(removals, writes) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		err := r.restore(f)
		if errors.Is(err, errChangedSince) {
			left = append(left, Remark{f.Path, err.Error()})
		} else if err != nil {
			return nil, fmt.Errorf("put back %s: %w", f.Path, err)
		}
	}
	r.removeEmptiedFolders(removals, writes, w.prefix)
	return append(left, r.putBackModes(left)...), nil
}

// putBackModes sets the plan's permissions, but not on the paths that were left alone. It returns those that it could not set.
func (r restorer) putBackModes(leftAlone []Remark) (failed []Remark) {
	// What is in a folder comes before the folder, whose permissions may shut it.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(r.modes))) {
		info, err := r.root.Lstat(path.Clean(name))
		isThere := err == nil && info.IsDir() == isFolderPath(name) && info.Mode()&fs.ModeSymlink == 0 && obstacleAbove(r.root.Name(), name) == ""
		if !isThere || slices.ContainsFunc(leftAlone, func(l Remark) bool { return l.Path == name }) {
			continue
		}
		special := info.Mode() & (fs.ModeSetgid | fs.ModeSticky)
		if err := r.root.Chmod(path.Clean(name), special|r.modes[name].bitsFor(info.Mode(), r.store.umask())); err != nil {
			failed = append(failed, Remark{name, "its permissions could not be put back: " + err.Error()})
		}
	}
	return failed
}

var errChangedSince = errors.New("it was changed while the undo was under way")

type restorer struct {
	store      *store
	root       *os.Root
	modes      modes
	knowsModes bool
}

// restore makes one path as the plan wants it. It returns errChangedSince if the path is neither as the plan found it
// nor as it wants it.
func (r restorer) restore(f Reverted) error {
	if err := checkPath(strings.TrimSuffix(f.Path, "/")); err != nil {
		return err
	}
	blocked := obstacleAbove(r.root.Name(), f.Path) != ""
	switch {
	case f.To == "" && (blocked || isFolderPath(f.Path)):
		return nil
	case blocked:
		return errChangedSince
	case isFolderPath(f.Path):
		return r.root.MkdirAll(path.Clean(f.Path), 0o777)
	}
	temp := path.Join(path.Dir(f.Path), restoreTemp)
	if f.To != "" {
		_ = r.root.Remove(temp) // an earlier attempt that was killed may have left one
	}
	present, info, err := r.present(f.Path)
	switch {
	case err != nil || present == f.To:
		return err
	case present != f.From:
		return errChangedSince
	case f.To == "":
		return r.root.Remove(f.Path)
	}
	if err = r.replace(f, temp, info); err != nil {
		_ = r.root.Remove(temp)
	}
	return err
}

// present describes what is at a path as Reverted.From does. Info is nil if there is nothing at all.
func (r restorer) present(file string) (side string, info fs.FileInfo, err error) {
	info, err = r.root.Lstat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil, nil
	case err != nil || !isRecordable(info.Mode()):
		return "", info, err
	}
	id, err := readBlob(onDisk(r.root.Name(), file), info, hashOnly{r.store.format})
	return r.store.side(node{gitMode(info.Mode()), id}), info, err
}

// replace writes the wanted version under the name temp, and renames it into place.
func (r restorer) replace(f Reverted, temp string, old fs.FileInfo) error {
	to, err := r.store.parseSide(f.To)
	if err != nil {
		return err
	}
	if old != nil && old.IsDir() {
		if !r.removeEmpty(f.Path) {
			return errChangedSince
		}
	} else if err := r.root.MkdirAll(path.Dir(f.Path), 0o777); err != nil {
		return err
	}
	if to.mode == modeSymlink {
		err = r.store.createLink(r.root, temp, to.id)
	} else {
		err = r.create(temp, f.Path, to, old)
	}
	if err != nil {
		return err
	}
	return r.root.Rename(temp, f.Path)
}

// create writes the file that is to replace old. It has the permissions that the plan gives it, or else old's, or with
// no such file the usual ones. A secret whose permissions were not recorded becomes its owner's alone.
func (r restorer) create(temp, file string, to node, old fs.FileInfo) error {
	bits := defaultPermissions(to.mode) &^ r.store.umask()
	switch {
	case r.modes[file] != 0:
		bits = r.modes[file].bitsFor(0, r.store.umask())
	case old != nil && old.Mode().IsRegular() && old.Mode()&0o400 != 0:
		bits = withExecutable(old.Mode().Perm(), to.mode == modeExecutable)
	case !r.knowsModes && LooksSecret(file) && to.mode == modeFile:
		bits = 0o600
	}
	if err := createFile(r.root, temp, bits, func(w io.Writer) error { return r.store.copyTo(w, to.id) }); err != nil {
		return err
	}
	return r.root.Chmod(temp, bits) // the umask may have narrowed them
}

func withExecutable(permissions fs.FileMode, executable bool) fs.FileMode {
	switch {
	case executable == (permissions&0o100 != 0):
		return permissions
	case executable:
		return permissions | (permissions&0o444)>>2 // whoever may read it may run it
	}
	return permissions &^ 0o111
}

// removeEmpty removes a folder that holds nothing but folders, and reports whether it is gone.
func (r restorer) removeEmpty(dir string) bool {
	found, _ := os.ReadDir(onDisk(r.root.Name(), dir))
	for _, d := range found {
		if !d.IsDir() || !r.removeEmpty(dir+"/"+d.Name()) {
			return false
		}
	}
	return r.root.Remove(dir) == nil
}

// removeEmptiedFolders removes the folders that the removals left empty, but for those that are to be there and the one at prefix.
func (r restorer) removeEmptiedFolders(removals, writes []Reverted, prefix string) {
	kept := map[string]bool{".": true, path.Clean(prefix): true}
	for _, f := range writes {
		kept[path.Clean(f.Path)] = true
	}
	for _, f := range removals {
		for dir := path.Dir(f.Path); !kept[dir]; dir = path.Dir(dir) {
			if obstacleAbove(r.root.Name(), dir+"/") != "" {
				break
			}
			if err := r.root.Remove(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
				break
			}
		}
	}
}
