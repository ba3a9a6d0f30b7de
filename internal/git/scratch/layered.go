package scratch

import (
	"io/fs"
	"os"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// layered reads a copy from outside the sandbox as commands see it inside, but for what they wrote into an overlay.
type layered struct {
	own fs.FS
	// overlays maps folders to their sources.
	overlays map[string]string
}

// locate returns the file system that has a path, and its name there.
func (l layered) locate(name string) (fs.FS, string) {
	for _, above := range runner.Upwards(name) {
		source := l.overlays[above]
		if source == "" {
			continue
		}
		if name == above {
			return os.DirFS(source), "."
		}
		return os.DirFS(source), strings.TrimPrefix(name, above+"/")
	}
	return l.own, name
}

func (l layered) Open(name string) (fs.File, error) {
	files, name := l.locate(name)
	return files.Open(name)
}

func (l layered) Stat(name string) (fs.FileInfo, error) { return fs.Stat(l.locate(name)) }

func (l layered) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(l.locate(name)) }

func (l layered) ReadLink(name string) (string, error) { return fs.ReadLink(l.locate(name)) }
