package backup

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tenon/tenon/internal/files/inuse"
	"github.com/tenon/tenon/internal/files/stamp"
)

// refresh takes the files as they are for the user's, and copies those that are new or have changed.
func (s *Set) refresh() {
	s.addControls()
	s.noteUsersChanges()
	open := inuse.New()
	var newest stamp.Stamp
	for _, top := range slices.Sorted(maps.Keys(s.Units)) {
		u := s.Units[top]
		s.walk(top, func(path string, info fs.FileInfo) {
			if s.Entries[path] != nil || s.Made[path] && !u.Control {
				return
			}
			e := s.add(top, path, info)
			if e.Stamp.Changed > newest.Changed {
				newest = e.Stamp
			}
			u.Edited = u.Edited || u.Scanned
			u.InUse = u.InUse || !u.Control && open.InUse(path)
		})
		u.Scanned = true
	}
	s.addAliases(open)
	awaitTick(newest)
}

// addAliases links the files that are in use, where they are on the same file system as the copies.
func (s *Set) addAliases(open inuse.Files) {
	for path, e := range s.Entries {
		if e.Alias != "" || !s.Units[e.Unit].InUse || !open.InUse(path) {
			continue
		}
		s.Copies++
		alias := filepath.Join(s.copiesDir(), strconv.Itoa(s.Copies))
		if os.Link(path, alias) != nil {
			continue
		}
		e.Alias = alias
		s.dirty = true
		// The link has changed the file's stamp.
		if info, err := os.Lstat(path); err == nil {
			e.Seen = stamp.Of(info)
		}
	}
}

// awaitTick waits until any write to a file with that stamp would change it.
func awaitTick(newest stamp.Stamp) {
	if !newest.SettledAt(time.Now()) {
		time.Sleep(stamp.FineTick)
	}
}

func (s *Set) addControls() {
	if s.options.Controls == nil {
		return
	}
	for _, c := range s.options.Controls() {
		if s.Units[c.Path] == nil && !s.skips(c.Path) {
			s.Units[c.Path] = &unit{Control: true, While: c.While}
			s.dirty = true
		}
	}
}

// noteUsersChanges forgets the entries that have changed since the newest look. One with a command's change in it stays,
// as its copy is the only one of the user's earlier bytes.
func (s *Set) noteUsersChanges() {
	for path, e := range s.Entries {
		info, err := os.Lstat(path)
		if err == nil && e.matches(info) {
			continue
		}
		s.dirty = true
		s.Units[e.Unit].Edited = true
		if e.Changed && err == nil {
			e.Mixed = true
			e.Seen = stamp.Of(info)
		} else {
			s.forget(path)
		}
	}
}

// matches reports whether a file is as it was at the newest look.
func (e *entry) matches(info fs.FileInfo) bool {
	if e.Mode.IsDir() {
		return info.Mode() == e.Mode
	}
	return stamp.Of(info) == e.Seen
}

func (s *Set) forget(path string) {
	if e := s.Entries[path]; e != nil {
		s.Bytes -= e.Cost
		_ = errors.Join(os.Remove(e.Copy), os.Remove(e.Alias)) // what is left goes with the other copies
		delete(s.Entries, path)
		s.dirty = true
	}
}

func (s *Set) skips(path string) bool { return s.options.Skip != nil && s.options.Skip(path) }

// walk visits the files, folders and links of a unit, parents first.
func (s *Set) walk(top string, visit func(path string, info fs.FileInfo)) {
	isControl := s.Units[top].Control
	_ = filepath.WalkDir(top, func(path string, d fs.DirEntry, failure error) error {
		if failure == nil && d.IsDir() && s.skips(path) {
			return fs.SkipDir
		}
		neverRun := isControl && filepath.Ext(path) == ".sample"
		if failure == nil && !neverRun && !s.skips(path) {
			if info, err := d.Info(); err == nil && info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) == 0 {
				visit(path, info)
			}
		}
		return nil
	})
}

// add makes the entry of a path, with a copy if the limits and the disk allow one.
func (s *Set) add(top, path string, info fs.FileInfo) *entry {
	e := &entry{Unit: top, Mode: info.Mode(), Stamp: stamp.Of(info), Seen: stamp.Of(info), Owner: ownerOf(info)}
	s.Entries[path] = e
	s.dirty = true
	isControl := s.Units[top].Control
	switch {
	case e.Mode&fs.ModeSymlink != 0:
		e.Link, _ = os.Readlink(path) // a link that has gone is forgotten at the next look
	case e.Mode.IsRegular() && (isControl || len(s.Entries) <= MaxFiles):
		s.copyIn(path, e, isControl || s.Bytes+info.Size() <= MaxBytes)
	}
	return e
}

func (s *Set) copyIn(path string, e *entry, mayCopyBytes bool) {
	_ = os.MkdirAll(s.copiesDir(), 0o700) // if this fails, so does the copy
	s.Copies++
	to := filepath.Join(s.copiesDir(), strconv.Itoa(s.Copies))
	switch {
	case clone(path, to):
		e.Copy = to
	case mayCopyBytes && copyBytes(path, to) == nil:
		e.Copy = to
		e.Cost = e.Stamp.Size
		s.Bytes += e.Cost
	}
}
