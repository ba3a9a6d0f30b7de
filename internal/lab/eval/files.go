package eval

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Limits on each of a task's trees, which are kept in memory.
const (
	maxFiles     = 10_000
	maxTreeBytes = 64 << 20
)

// leftovers are folders that tools leave behind. They are no part of a task, nor of an agent's work. The list is shorter than package
// ecosystem's, whose caches and output include names that a task may well have, such as .tmp and build.
const leftovers = "node_modules __pycache__ .pytest_cache .gradle .venv"

// file is a regular file, or a link whose Data is its target.
type file struct {
	Data []byte
	Mode fs.FileMode
}

// files is a tree, by slash-separated path.
type files map[string]file

// readFiles reads a task's tree. A link is refused, as it could lead the agent to what is hidden. A missing folder is empty.
func readFiles(dir string) (files, error) {
	tree := files{}
	size := int64(0)
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return tree, nil
	}
	folder := os.DirFS(dir)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && isLeftover(folder, name):
			return fs.SkipDir
		case entry.IsDir(), entry.Name() == ".git", entry.Name() == ".DS_Store":
			return nil
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is a link or a special file; put a regular file in its place", name)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		size += info.Size()
		if size > maxTreeBytes || len(tree) == maxFiles {
			return fmt.Errorf("it has more than the %d files or %d MiB allowed; fetch the bulk in the task's setup", maxFiles, maxTreeBytes>>20)
		}
		data, err := fs.ReadFile(folder, name)
		tree[name] = file{data, 0o644 | info.Mode()&0o100}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", dir, err)
	}
	return tree, nil
}

// isLeftover reports whether a folder is left out of a task's tree. The output of Cargo and CMake, which contains
// compiled tests, may have any name, and is known by a file that they put in it.
func isLeftover(folder fs.FS, dir string) bool {
	name := path.Base(dir)
	if name == ".git" || slices.Contains(strings.Fields(leftovers), name) {
		return true
	}
	return install.Has(folder, dir, "CACHEDIR.TAG") || install.Has(folder, dir, "CMakeCache.txt")
}

// isPackageFolder reports whether folders of this name contain installed packages, among which there are no tasks.
func isPackageFolder(name string) bool {
	return slices.ContainsFunc(ecosystem.Footprints(), func(f install.Footprint) bool { return slices.Contains(f.UnsearchedFolders, name) })
}

// overlaidWith returns these files with others laid on top. A file gives way to a folder of its name, and the reverse.
func (f files) overlaidWith(top files) files {
	folders := map[string]bool{}
	for name := range top {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	merged := f.where(func(name string) bool {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, isFile := top[dir]; isFile {
				return false
			}
		}
		return !folders[name]
	})
	maps.Copy(merged, top)
	return merged
}

func (f files) where(keep func(name string) bool) files {
	kept := files{}
	for name, content := range f {
		if keep(name) {
			kept[name] = content
		}
	}
	return kept
}

func hasRole(roles ...source.Role) func(name string) bool {
	return func(name string) bool { return slices.Contains(roles, ecosystem.Classify(name, nil)) }
}

func (f files) writeTo(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range f {
		name = filepath.FromSlash(name)
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if content.Mode&fs.ModeSymlink != 0 {
			err = root.Symlink(string(content.Data), name)
		} else {
			err = root.WriteFile(name, content.Data, content.Mode)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// digest returns a short hash of the values' JSON.
func digest(values ...any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(values) // the callers pass only what can be encoded
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}
