package workspace

import (
	"os"
	"time"

	"github.com/tenon/tenon/internal/files/stamp"
)

// polledFile follows a file that lies outside the watched folders.
type polledFile struct {
	path    string
	stamp   stamp.Stamp
	settled bool
}

func newPolledFile(path string) polledFile {
	p := polledFile{path: path}
	now := time.Now()
	if info, err := os.Stat(path); err == nil {
		p.stamp = stamp.Of(info)
	}
	p.settled = p.stamp.SettledAt(now)
	return p
}

// mayHaveChanged reports whether the file has to be read again, and assumes that the caller then does.
func (p *polledFile) mayHaveChanged() bool {
	if p.path == "" {
		return false
	}
	before := *p
	*p = newPolledFile(p.path)
	return !before.settled || before.stamp != p.stamp
}
