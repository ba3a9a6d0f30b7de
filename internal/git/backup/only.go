package backup

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/files/stamp"
)

// OnlyCopies lists what must outlive the folder of a Set that has no process: the bytes that findings point to, and the
// copies that Recover has not put back. It maps a relative name for each file or folder to its path. It changes nothing.
func OnlyCopies(root, dir string) map[string]string {
	found := map[string]string{}
	kept, _ := fs.Glob(os.DirFS(dir), "kept-*") // the pattern is well formed
	for _, name := range kept {
		found[name] = filepath.Join(dir, name)
	}
	s := New(Options{Root: root, Dir: dir})
	data, err := os.ReadFile(s.ledgerPath())
	if errors.Is(err, fs.ErrNotExist) {
		return found
	}
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&s.ledger) != nil {
		found["unnamed"] = s.copiesDir()
		return found
	}
	for path, e := range s.Entries {
		if (s.Active || e.Changed) && lookup.IsTaken(e.Copy) && !e.survivesAt(path) {
			found[filepath.Join("earlier", strings.TrimPrefix(s.name(path), filepath.VolumeName(path)))] = e.Copy
		}
	}
	return found
}

// survivesAt reports whether a file still has all the bytes of the entry's copy.
func (e *entry) survivesAt(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && (stamp.Of(info) == e.Stamp || beginsWith(path, e.Copy))
}
