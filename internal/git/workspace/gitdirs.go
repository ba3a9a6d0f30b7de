package workspace

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/git/scratch/deps"
)

// Limits on the copy of one git directory. Objects never change, so they are hard links where that works, and cost nothing.
const (
	MaxGitDirFiles = 20_000
	MaxGitDirBytes = 256 << 20
)

const partialSuffix = ".tenon-partial"

var errGitDirTooLarge = errors.New("too large")

// SaveGitDirs copies into a folder the .git of each nested repository, and that of Root too if asked. It leaves a copy
// that is there already, and returns the paths, from Root, of those that it could not copy. Take a snapshot first.
func (w *Workspace) SaveGitDirs(into string, withRoot bool) (unsaved []string) {
	for _, path := range w.gitDirs() {
		saved := filepath.Join(into, url.PathEscape(path))
		wanted := withRoot || path != ".git"
		if !wanted || isFolder(saved) {
			continue
		}
		if cloneGitDir(onDisk(w.Root, path), saved) != nil {
			unsaved = append(unsaved, path)
		}
	}
	return unsaved
}

func (w *Workspace) gitDirs() (paths []string) {
	w.scanner.mu.Lock()
	defer w.scanner.mu.Unlock()
	w.scanner.root.each(func(f *folder) {
		isTop := f.scope.repo != nil && f.scope.repo.top == f.path
		if isTop && isFolder(onDisk(w.Root, f.path+".git")) {
			paths = append(paths, f.path+".git")
		}
	})
	slices.Sort(paths)
	return paths
}

// LostGitDirs returns the saved git directories that are gone or have lost their history, and drops the other copies.
func (w *Workspace) LostGitDirs(ctx context.Context, from string) (lost []string) {
	entries, _ := os.ReadDir(from) // without the folder there are no copies
	for _, e := range entries {
		saved := filepath.Join(from, e.Name())
		path, err := url.PathUnescape(e.Name())
		isWholeCopy := err == nil && !strings.HasSuffix(path, partialSuffix) && filepath.IsLocal(path)
		if !isWholeCopy || keepsHistory(ctx, onDisk(w.Root, path), saved) {
			_ = os.RemoveAll(saved) // what is left is removed with the run's folder
			continue
		}
		lost = append(lost, path)
	}
	return lost
}

// RestoreGitDirs puts back the saved git directories that are gone. One that has been replaced stays, and its remark
// says where the copy is.
func (w *Workspace) RestoreGitDirs(ctx context.Context, from string) (restored []string, left []Remark) {
	for _, path := range w.LostGitDirs(ctx, from) {
		saved := filepath.Join(from, url.PathEscape(path))
		if !w.restoreGitDir(saved, path) {
			left = append(left, Remark{Path: path, Why: "something else is in its place; the old one is kept in " + saved})
			continue
		}
		restored = append(restored, path)
		_ = os.RemoveAll(saved) // what is left is removed with the run's folder
	}
	return restored, left
}

// restoreGitDir copies a saved git directory back to its path unless something is in the way, and reports whether it did.
func (w *Workspace) restoreGitDir(saved, path string) bool {
	live := onDisk(w.Root, path)
	if _, err := os.Lstat(live); err == nil || obstacleAbove(w.Root, path) != "" {
		return false
	}
	return cloneGitDir(saved, live) == nil
}

// keepsHistory reports whether the live git directory still has the commit that was HEAD in the saved copy, or the copy
// had no commit to lose. Git runs under the copy's configuration, which no command could write.
func keepsHistory(ctx context.Context, live, saved string) bool {
	hasSavedHead := func(gitDir string) bool {
		g := git.Runner{Dir: saved, Env: []string{"GIT_DIR=" + saved, "GIT_OBJECT_DIRECTORY=" + filepath.Join(gitDir, "objects")}}
		_, err := g.Run(ctx, "cat-file", "-e", "HEAD")
		return err == nil
	}
	if _, err := os.Stat(filepath.Join(live, "HEAD")); err != nil {
		return false
	}
	if hasSavedHead(live) {
		return true
	}
	return ctx.Err() == nil && !hasSavedHead(saved)
}

// cloneGitDir copies a git directory. The copy appears whole or not at all.
func cloneGitDir(from, to string) error {
	partial := to + partialSuffix
	// What a killed process left holds hard links to the user's objects, and must never be written to.
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	files := 0
	bytesLeft := int64(MaxGitDirBytes)
	err := filepath.WalkDir(from, func(path string, d fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, from)
		files++
		switch {
		case errors.Is(err, fs.ErrNotExist) && name != "":
			return nil
		case err != nil:
			return err
		case files > MaxGitDirFiles:
			return errGitDirTooLarge
		case d.IsDir():
			return os.MkdirAll(partial+name, 0o755)
		}
		isObject := strings.Contains(filepath.ToSlash(name), "/objects/")
		return cloneGitFile(path, partial+name, isObject, &bytesLeft)
	})
	if err != nil {
		return err
	}
	return os.Rename(partial, to)
}

// cloneGitFile copies one file of a git directory, or links it if it is immutable, and counts a copy against bytesLeft.
// It passes over sockets, locks, and files that a running git has taken away meanwhile.
func cloneGitFile(from, to string, immutable bool, bytesLeft *int64) error {
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	info, err := os.Lstat(from)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular(), strings.HasSuffix(from, ".lock"):
		return nil
	}
	if immutable {
		if err := os.Link(from, to); err == nil {
			return nil
		}
	}
	*bytesLeft -= info.Size()
	if *bytesLeft < 0 {
		return errGitDirTooLarge
	}
	return deps.CopyFile(from, to, info.Mode().Perm())
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
