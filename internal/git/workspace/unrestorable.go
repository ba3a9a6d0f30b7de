package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/stamp"
)

// Unrestorable returns the absolute paths of what neither tenon nor git could give back: the ignored files and folders
// that SaveIgnored leaves out, and untracked files over MaxFileSize. It passes over an ignored path, and all in it, if
// canBeRemade says so of that path from Root. It stores nothing.
func (w *Workspace) Unrestorable(ctx context.Context, canBeRemade func(path string) bool) (found []string, err error) {
	u, err := w.scanner.uncovered(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range w.unsavedOf(u.ignored) {
		isOwn := w.scanner.leftOut != "" && path == w.scanner.leftOut
		if !isOwn && !liesInRemade(enclosing(u.ignored, path), path, canBeRemade) {
			found = append(found, onDisk(w.Root, path))
		}
	}
	untracked := w.scanner.untracked()
	isLarge := make([]bool, len(untracked))
	err = inParallel(ctx, len(untracked), func(i int) error {
		info, err := os.Lstat(onDisk(w.Root, untracked[i]))
		isLarge[i] = err == nil && info.Size() > MaxFileSize
		return nil
	})
	for i, path := range untracked {
		if isLarge[i] {
			found = append(found, onDisk(w.Root, path))
		}
	}
	slices.Sort(found)
	return slices.Compact(found), err
}

// unsavedOf returns those of the ignored paths, and of the paths in them, that SaveIgnored would leave out.
func (w *Workspace) unsavedOf(ignored []string) []string {
	w.saver.mu.Lock()
	defer w.saver.mu.Unlock()
	chosen, unsaved := w.chooseToSave(ignored, w.unitAt)
	for _, f := range chosen.files {
		readableByAll := f.info.Mode()&0o444 == 0o444
		if !readableByAll && isClosed(onDisk(w.Root, f.path)) {
			unsaved = append(unsaved, f.path)
		}
	}
	return unsaved
}

func isClosed(path string) bool {
	f, err := os.OpenFile(path, stamp.OpenFlags, 0)
	if err == nil {
		f.Close()
	}
	return errors.Is(err, fs.ErrPermission)
}

// liesInRemade reports whether path can be made again, or a folder above it can, up to the topmost ignored one.
func liesInRemade(top, path string, canBeRemade func(string) bool) bool {
	top = strings.TrimSuffix(top, "/")
	path = strings.TrimSuffix(path, "/")
	for end := len(top); end < len(path); end++ {
		if path[end] == '/' && canBeRemade(path[:end]) {
			return true
		}
	}
	return canBeRemade(path)
}

// untracked lists the files that snapshots cover and git's index does not hold.
func (s *scanner) untracked() (paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.root.each(func(f *folder) {
		for _, e := range f.entries {
			if e.sub == nil && (f.scope.repo == nil || !f.scope.repo.tracks(f.path+e.name)) {
				paths = append(paths, f.path+e.name)
			}
		}
	})
	return paths
}

// NestedGitDirs returns the absolute paths of the .git folders below Root that the newest listing found.
func (w *Workspace) NestedGitDirs() (dirs []string) {
	for _, path := range w.gitDirs() {
		if path != ".git" {
			dirs = append(dirs, onDisk(w.Root, path))
		}
	}
	return dirs
}
