// Package paths says how two paths stand to each other. It goes by their text alone, and follows no link.
// In every function the folder comes first.
package paths

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// ignoresCase is set on the systems whose usual file system does not tell upper case from lower.
const ignoresCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"

// Within reports whether path is the folder dir or lies below it.
func Within(dir, path string) bool {
	_, ok := Below(dir, path)
	return ok
}

// Below returns the part of path that follows the folder dir, or "." if they are the same. It reports false if path lies elsewhere.
//
// The two are both absolute or both relative, and may use slashes on any system. Nothing lies in "", and every
// relative path that does not lead upwards lies in ".".
func Below(dir, path string) (rest string, ok bool) {
	if dir == "" {
		return "", false
	}
	dir = filepath.Clean(dir)
	path = filepath.Clean(path)
	if dir == "." {
		return path, !filepath.IsAbs(path) && !leadsUp(path)
	}
	if len(path) < len(dir) || !sameName(path[:len(dir)], dir) {
		return "", false
	}
	rest = path[len(dir):]
	switch {
	case rest == "":
		return ".", true
	case os.IsPathSeparator(dir[len(dir)-1]): // only a root ends in one
		return rest, true
	case os.IsPathSeparator(rest[0]):
		return rest[1:], !leadsUp(rest[1:])
	}
	return "", false
}

func leadsUp(path string) bool {
	return path == ".." || strings.HasPrefix(path, ".."+string(filepath.Separator))
}

func sameName(a, b string) bool { return a == b || ignoresCase && strings.EqualFold(a, b) }
