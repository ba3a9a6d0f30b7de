package workspace

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// repository is what the scanner knows of one of the user's repositories: the outermost, a submodule or a nested one.
// A plain folder has one with no git directory.
type repository struct {
	top     string // folder path of its working tree
	gitDir  string
	exclude polledFile

	mu      sync.Mutex // folders are read in parallel, and the first to need the index loads it
	loaded  bool
	index   polledFile
	tracked []string
}

func newRepository(top, gitDir string) *repository {
	r := &repository{top: top, gitDir: gitDir}
	if gitDir != "" {
		r.exclude = newPolledFile(excludePath(gitDir))
	}
	return r
}

// tracks reports whether the index holds the file or submodule at path.
func (r *repository) tracks(path string) bool {
	_, found := slices.BinarySearch(r.paths(), path[len(r.top):])
	return found
}

// reaches reports whether the index holds the file at path, or anything in the folder at path.
func (r *repository) reaches(path string) bool {
	tracked := r.paths()
	path = path[len(r.top):]
	i, found := slices.BinarySearch(tracked, path)
	if found || !isFolderPath(path) {
		return found
	}
	return i < len(tracked) && strings.HasPrefix(tracked[i], path)
}

func (r *repository) paths() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.loaded && r.gitDir != "" {
		r.index = newPolledFile(filepath.Join(r.gitDir, "index"))
		r.tracked = trackedPaths(r.gitDir)
		r.loaded = true
	}
	return r.tracked
}

// reloadIndex returns the paths that have entered or left the index since it was read. It must not run while folders
// are being read.
func (r *repository) reloadIndex() (moved []string) {
	if !r.loaded || !r.index.mayHaveChanged() {
		return nil
	}
	before := r.tracked
	r.tracked = trackedPaths(r.gitDir)
	for after := r.tracked; len(before)+len(after) > 0; {
		switch {
		case len(after) == 0 || (len(before) > 0 && before[0] < after[0]):
			moved = append(moved, r.top+before[0])
			before = before[1:]
		case len(before) == 0 || after[0] < before[0]:
			moved = append(moved, r.top+after[0])
			after = after[1:]
		default:
			before = before[1:]
			after = after[1:]
		}
	}
	return moved
}
