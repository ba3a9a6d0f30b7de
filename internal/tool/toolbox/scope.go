package toolbox

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// filesToSearch returns the sorted slash paths, relative to the top, that a search of at covers.
func (b *Box) filesToSearch(ctx context.Context, at place, glob string) ([]string, error) {
	if !doublestar.ValidatePattern(glob) {
		return nil, fmt.Errorf("the glob %s is not valid; write one like *.go, *.{js,ts} or src/**/*.ts", glob)
	}
	info, err := at.root.Stat(at.real)
	if err != nil {
		return nil, err
	}
	name := filepath.ToSlash(at.real)
	if !info.IsDir() {
		// A file that is named by itself is refused if it is binary, where one in a folder is passed over.
		f, _, err := at.OpenText(ctx)
		if err != nil {
			return nil, err
		}
		return []string{name}, f.Close()
	}
	prefix := strings.TrimPrefix(name+"/", "./")
	files, err := b.unignoredFiles(ctx, at, prefix)
	if err != nil {
		return nil, err
	}
	// A folder of which git lists nothing is an ignored one, named on purpose.
	if len(files) == 0 && (prefix != "" || b.opts.Files == nil || at.isOutside()) {
		files, err = walkFiles(ctx, at.root.FS(), name)
		if err != nil {
			return nil, err
		}
	}
	if glob != "" {
		files = slices.DeleteFunc(files, func(file string) bool { return !globSelects(glob, prefix, file) })
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		_, hidden := at.hides(file)
		return hidden
	})
	slices.Sort(files)
	return slices.Compact(files), nil
}

func (b *Box) unignoredFiles(ctx context.Context, at place, prefix string) ([]string, error) {
	if b.opts.Files == nil || at.isOutside() {
		return nil, nil
	}
	all, err := b.opts.Files(ctx)
	if err != nil {
		// Not wrapped: a missing git must not read as a missing path.
		return nil, fmt.Errorf("list the files: %s", err.Error())
	}
	return slices.DeleteFunc(slices.Clone(all), func(file string) bool { return !strings.HasPrefix(file, prefix) }), nil
}

// walkFiles lists the regular files under dir. It passes over .git and over folders that it cannot read.
func walkFiles(ctx context.Context, tree fs.FS, dir string) ([]string, error) {
	var files []string
	err := fs.WalkDir(tree, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && name == dir:
			return err
		case entry.IsDir() && entry.Name() == ".git" && name != dir:
			return fs.SkipDir
		case entry.Type().IsRegular():
			files = append(files, name)
		}
		return ctx.Err()
	})
	return files, err
}

// globSelects matches a glob with no slash against the file's name, and any other
// against its path from the workspace or from the searched folder. A leading ! inverts it.
func globSelects(glob, prefix, file string) bool {
	glob, inverted := strings.CutPrefix(glob, "!")
	if !strings.Contains(glob, "/") {
		return doublestar.MatchUnvalidated(glob, path.Base(file)) != inverted
	}
	glob = strings.TrimPrefix(glob, "./")
	matched := doublestar.MatchUnvalidated(glob, file) || prefix != "" && doublestar.MatchUnvalidated(glob, file[len(prefix):])
	return matched != inverted
}
