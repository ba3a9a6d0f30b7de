package runner

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Exists reports whether the tree has a file or a folder of that name.
func Exists(tree fs.FS, name string) bool {
	_, err := fs.Stat(tree, name)
	return err == nil
}

// IsFile reports whether the tree has a file of that name.
func IsFile(tree fs.FS, name string) bool {
	info, err := fs.Stat(tree, name)
	return err == nil && !info.IsDir()
}

// ReadText returns the text of a file without a byte order mark and with Unix line ends, or nothing if it cannot be read.
func ReadText(tree fs.FS, name string) string {
	data, _ := fs.ReadFile(tree, name)
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
}

// Relative gives the path to name from dir. Both are from the top of the tree.
func Relative(dir, name string) string {
	rel, err := filepath.Rel(filepath.FromSlash(dir), filepath.FromSlash(name))
	if err != nil {
		return name
	}
	return filepath.ToSlash(rel)
}

// Upwards lists dir and the folders above it, ending with the top.
func Upwards(dir string) []string {
	dirs := []string{dir}
	for dir != path.Dir(dir) {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// Nearest returns the closest folder, from dir upwards, that holds a file of that name.
func Nearest(tree fs.FS, dir, name string) (string, bool) {
	for _, d := range Upwards(dir) {
		if IsFile(tree, path.Join(d, name)) {
			return d, true
		}
	}
	return "", false
}

// NearestDir is Nearest for a name that may be a folder's.
func NearestDir(tree fs.FS, dir, name string) (string, bool) {
	dirs := Upwards(dir)
	at := slices.IndexFunc(dirs, func(d string) bool { return Exists(tree, path.Join(d, name)) })
	return dirs[max(at, 0)], at >= 0
}
