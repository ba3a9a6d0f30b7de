package cli

import (
	"fmt"
	"os"
	"path/filepath"
)

// replaceFile writes a file by renaming a draft over it, so that half a file is never left. It follows a link to the file
// and keeps the file's permissions. The mode is for a file that does not exist yet.
func replaceFile(file, text string, mode os.FileMode) error {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	if info, err := os.Stat(file); err == nil {
		mode = info.Mode().Perm()
	}
	draft := file + ".new"
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(text), mode); err != nil {
		return err
	}
	return os.Rename(draft, file)
}

// checkParentFolder refuses the path of a file to write if its folder does not exist.
func checkParentFolder(file string) error {
	dir := filepath.Dir(file)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s; make it first", dir)
	}
	return nil
}

// userPath finds a file named on the command line: where the shell would, or else in the folder given by -C.
func (a *app) userPath(path string) string {
	if _, err := os.Stat(path); err != nil && a.dir != "" && !filepath.IsAbs(path) {
		inDir := filepath.Join(a.dir, path)
		if _, err := os.Stat(inDir); err == nil {
			return inDir
		}
	}
	return path
}
