// Package inuse finds the files that another process has open. Whoever replaces such a file loses what that process
// writes to it, and may break a database.
package inuse

import (
	"io/fs"
	"os"
)

// Among returns those of the paths that are regular files which another process has open.
func Among(paths []string) map[string]bool {
	files := map[string]fs.FileInfo{}
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			files[path] = info
		}
	}
	if len(files) == 0 {
		return nil
	}
	return openAmong(files)
}
