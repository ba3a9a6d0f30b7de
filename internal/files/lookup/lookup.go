// Package lookup asks the file system about a path. Package paths has what can be told from the text alone.
package lookup

import (
	"os"
	"path/filepath"
)

// Exists reports whether the path leads to something. A broken link does not.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsTaken reports whether something has that name, even if it is a broken link.
func IsTaken(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// RealPath makes a path absolute and follows its links. The path must exist.
func RealPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
