// Package blueprintfile reads blueprints from the disk, which package blueprint cannot do by itself.
package blueprintfile

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/files/textfile"
)

// Load reads and checks a built-in blueprint or a file, as blueprint.Load describes.
func Load(nameOrPath string) (*blueprint.Blueprint, blueprint.Findings) {
	return blueprint.Load(Disk{}, nameOrPath)
}

// Disk implements blueprint.Files with this machine's files.
type Disk struct{}

// ReadText returns the decoded text of a file of at most limit bytes.
func (Disk) ReadText(path string, limit int64) (string, error) { return textfile.Read(path, limit) }

// Stat describes a file, following symbolic links.
func (Disk) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// RealPath returns the absolute path with its links resolved, or the path as it is if there is no such file.
func (Disk) RealPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	absolute, err := filepath.Abs(resolved)
	if err != nil {
		return path
	}
	return absolute
}
