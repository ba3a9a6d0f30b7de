package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/files/paths"
)

// Protected is a file or folder in an Area's Root that commands must not change. It needs a level that ShieldsPaths.
type Protected struct {
	Path string
	// CopyOnWrite lets commands change a view of it, which ends with the Box. Ask Confiner.CanOverlay before setting it.
	// Otherwise their writes are refused.
	CopyOnWrite bool
}

// Dropped is a Protected path whose view commands have opened for writing.
type Dropped struct {
	Path string
	// Changed is false if they then wrote nothing, as when SQLite only reads.
	Changed bool
}

// ShieldsPaths reports whether the sandbox can keep commands from changing a path in a folder that they can write.
func (c *Confiner) ShieldsPaths() bool { return c.Kind() != Off && c.Kind() != Landlock }

// Opens reports whether the user has made a resolved path in root writable by naming it, or a folder of root's above it.
func (c *Confiner) Opens(root, path string) bool {
	return slices.ContainsFunc(c.settings.AllowWrite, func(allowed string) bool {
		allowed = resolve(allowed)
		return paths.Within(root, allowed) && paths.Within(allowed, path)
	})
}

// addProtected adds a rule for each protected path that commands could otherwise write.
func (b *Box) addProtected(l *layout) error {
	if b.area.Protected == nil {
		return nil
	}
	list, err := b.area.Protected()
	var added rules
	for _, p := range list {
		if r := l.rules.find(p.Path); r.access != writable || r.source != "" {
			continue
		}
		if p.CopyOnWrite {
			added = append(added, rule{path: p.Path, access: writable, overlaid: true, protected: true})
		} else {
			added = append(added, rule{path: p.Path, access: readOnly})
		}
	}
	for _, socket := range b.confiner.settings.AllowSockets {
		// No connection passes through an overlay.
		if path := resolve(socket); added.find(path).overlaid {
			added = append(added, rule{path: path, source: path})
		}
	}
	l.rules = append(l.rules, added...)
	return err
}

// views returns the rules of the protected paths that commands see through an overlay.
func (b *Box) views() (found rules) {
	if l := b.started.Load(); l != nil {
		for _, r := range l.rules {
			if r.protected {
				found = append(found, r)
			}
		}
	}
	return found
}

// DiffersInView reports whether commands see another content at a resolved path than the one on disk.
func (b *Box) DiffersInView(path string) bool {
	r := b.views().find(path)
	return r.protected && !isDir(path) && differs(writtenAt(r, path), path)
}

// differs reports whether the upper layer of an overlay has a change of the real path at written.
func differs(written, original string) bool {
	upper, err := os.Lstat(written)
	if err != nil {
		return false
	}
	lower, err := os.Lstat(original)
	if err != nil || upper.Mode() != lower.Mode() && !upper.IsDir() {
		return true
	}
	return !upper.IsDir() && (upper.Size() != lower.Size() || !upper.ModTime().Equal(lower.ModTime()))
}

// reportDropped tells the Area of the writes that end with the Box.
func (b *Box) reportDropped() {
	for _, r := range b.views() {
		top := writtenAt(r, r.path)
		if b.area.Dropped == nil || !lookup.Exists(top) {
			continue
		}
		b.reportAdded(top, r.path)
		d := Dropped{Path: r.path}
		_ = filepath.WalkDir(top, func(written string, _ fs.DirEntry, err error) error {
			d.Changed = err != nil || differs(written, r.path+written[len(top):])
			if d.Changed {
				return fs.SkipAll
			}
			return nil
		})
		b.area.Dropped(d)
	}
}

func (b *Box) reportAdded(top, realTop string) {
	_ = filepath.WalkDir(top, func(written string, d fs.DirEntry, failure error) error {
		original := realTop + written[len(top):]
		if failure == nil && b.area.Added != nil && d.Type().IsRegular() && !lookup.Exists(original) {
			b.area.Added(written, original)
		}
		return nil
	})
}
