package deps

import (
	"io/fs"
	"os"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// Layered reads a copy from outside the sandbox as commands see it inside, but for what they wrote into an overlay.
type Layered struct {
	Own fs.FS
	// Sources maps folders to those that are mounted on them.
	Sources map[string]string
}

// locate returns the file system that has a path, and its name there.
func (l Layered) locate(name string) (fs.FS, string) {
	for _, above := range runner.Upwards(name) {
		source := l.Sources[above]
		if source == "" {
			continue
		}
		if name == above {
			return os.DirFS(source), "."
		}
		return os.DirFS(source), strings.TrimPrefix(name, above+"/")
	}
	return l.Own, name
}

// Open implements fs.FS.
func (l Layered) Open(name string) (fs.File, error) {
	files, name := l.locate(name)
	return files.Open(name)
}

// Stat implements fs.StatFS.
func (l Layered) Stat(name string) (fs.FileInfo, error) { return fs.Stat(l.locate(name)) }

// Lstat implements fs.ReadLinkFS.
func (l Layered) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(l.locate(name)) }

// ReadLink implements fs.ReadLinkFS.
func (l Layered) ReadLink(name string) (string, error) { return fs.ReadLink(l.locate(name)) }

// CachesIn names the folders directly in dir that a mount of it is to leave out. What a tool has cached there may stem from
// the checkout's code.
func CachesIn(dir string) (caches []string) {
	entries, _ := os.ReadDir(dir) // one that cannot be read shows none
	for _, entry := range entries {
		if entry.IsDir() && ecosystem.IsCache(entry.Name()) {
			caches = append(caches, entry.Name())
		}
	}
	return caches
}
