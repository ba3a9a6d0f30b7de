package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// LinkFrom makes a tool's home of tenon's own, in which the named parts lead to those of the user's, where they exist.
func LinkFrom(users, own string, names ...string) error {
	for _, name := range names {
		link := filepath.Join(own, name)
		if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
			return err
		}
		if _, err := os.Stat(filepath.Join(users, name)); err != nil {
			continue
		}
		if err := os.Symlink(filepath.Join(users, name), link); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// FilesIn returns the absolute paths of the files at any depth in a folder whose names match one of the patterns.
func FilesIn(folder string, patterns ...string) (files []string) {
	_ = filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error { // what cannot be read cannot be used
		if err == nil && Matches(entry.Name(), patterns...) {
			files = append(files, name)
		}
		return nil
	})
	return files
}
