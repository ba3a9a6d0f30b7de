package backup

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/files/inuse"
	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/files/stamp"
)

// pass is one comparison of the files with their entries.
type pass struct {
	// last is set if no change may wait for a later pass.
	last bool
	// late is set if the user may have worked on for long since the command.
	late bool
	// pendingOnly is set if no command has run since the pass before.
	pendingOnly bool

	*Set
	open inuse.Files
	// keptDir is made when the first bytes are kept.
	keptDir  string
	findings []Finding
	newest   stamp.Stamp
}

func (s *Set) check(p *pass) []Finding {
	p.Set = s
	p.open = inuse.New()
	for _, path := range slices.Sorted(maps.Keys(s.Entries)) {
		if e := s.Entries[path]; e != nil {
			p.checkEntry(path, e)
		}
	}
	if !p.pendingOnly {
		for _, top := range slices.Sorted(maps.Keys(s.Units)) {
			p.checkNewPaths(top)
		}
	}
	awaitTick(p.newest)
	s.Active = false
	s.dirty = true
	_ = s.store() // Begin reports a ledger that cannot be written
	return p.findings
}

func (p *pass) checkEntry(path string, e *entry) {
	u := p.Units[e.Unit]
	info, _ := os.Lstat(path) // it is nil for a path that is gone
	waits := e.Changed && p.last
	switch {
	case info != nil && e.matches(info) && !waits:
	case u.Control && !lookup.IsTaken(u.While):
		p.forget(path)
	case info != nil && e.hasContentOf(path, info):
		p.restoreMode(path, e, info)
	case u.Control:
		p.putBack(path, e, TakenBack)
	case info == nil && p.relink(path, e):
		p.report(PutBack, path, e, false)
		p.see(path, e)
	case p.followsDatabase(path):
	case info == nil:
		p.checkRemoved(path, e)
	default:
		p.checkChanged(path, e, info)
	}
}

// hasContentOf reports whether a path differs from its entry in no more than its mode and times.
func (e *entry) hasContentOf(path string, info fs.FileInfo) bool {
	switch {
	case info.Mode().Type() != e.Mode.Type():
		return false
	case info.IsDir():
		return true
	case !info.Mode().IsRegular():
		target, _ := os.Readlink(path)
		return target == e.Link
	case e.Copy == "":
		now := stamp.Of(info)
		now.Changed = e.Stamp.Changed
		return now == e.Stamp
	}
	return info.Size() == e.Stamp.Size && beginsWith(path, e.Copy)
}

func (p *pass) restoreMode(path string, e *entry, info fs.FileInfo) {
	if info.Mode() != e.Mode && isDirect(path) && os.Chmod(path, e.Mode) == nil && p.Units[e.Unit].Control {
		p.report(TakenBack, path, e, false)
	}
	p.see(path, e)
	e.Changed = false
}

// see takes note of a file's present stamp.
func (p *pass) see(path string, e *entry) {
	if info, err := os.Lstat(path); err == nil {
		e.Seen = stamp.Of(info)
		if e.Seen.Changed > p.newest.Changed {
			p.newest = e.Seen
		}
	}
}

// followsDatabase reports whether a path is a journal that must not be put back alone, as its database has moved on.
func (p *pass) followsDatabase(path string) bool {
	name, isJournal := inuse.DatabaseOf(path)
	database := p.Entries[name]
	if !isJournal || database == nil {
		return false
	}
	if database.Changed {
		p.see(path, p.Entries[path])
	}
	return database.Changed || database.Named || p.Units[database.Unit].InUse || p.open.InUse(name)
}

// relink gives its name back to a removed file that is still open, and reports whether it did.
func (p *pass) relink(path string, e *entry) bool {
	return e.Alias != "" && p.open.HasAnywhere(e.Alias) && isDirect(filepath.Dir(path)) && os.Link(e.Alias, path) == nil
}

func (p *pass) checkRemoved(path string, e *entry) {
	stillOpen := p.open.Removed(path)
	if stillOpen == "" {
		p.putBack(path, e, PutBack)
		return
	}
	// The other process has the newest bytes, but what it writes from here on goes to a file without a name.
	rescued := *e
	rescued.Copy = stillOpen
	kept := p.restore(path, &rescued) != nil && p.keepCopy(path, e)
	p.report(Lost, path, e, kept)
	p.forget(path)
}

func (p *pass) checkChanged(path string, e *entry, info fs.FileInfo) {
	u := p.Units[e.Unit]
	u.InUse = u.InUse || p.open.InUse(path)
	replaced := info.Mode().Type() != e.Mode.Type() || !e.Mode.IsRegular()
	destroyed := replaced || info.Size() < e.Stamp.Size
	maybeUsers := u.InUse || u.Edited || e.Mixed || p.late
	switch {
	case destroyed && (u.InUse || e.Mixed || p.late && info.Size() > 0):
		p.report(Lost, path, e, p.keepCopy(path, e))
		p.forget(path)
	case destroyed:
		p.putBack(path, e, PutBack)
	case e.onlyGrew(path, info):
		p.leave(path, e, false)
	case maybeUsers:
		p.leave(path, e, true)
	case p.last || e.Copy == "":
		p.putBack(path, e, PutBack)
	default:
		e.Changed = true
		p.see(path, e)
	}
}

// onlyGrew reports whether a file has all its old bytes. Without a copy it goes by the size.
func (e *entry) onlyGrew(path string, info fs.FileInfo) bool {
	if e.Copy == "" {
		return info.Size() > e.Stamp.Size && stamp.Of(info).Inode == e.Stamp.Inode
	}
	return beginsWith(path, e.Copy)
}

// leave lets a change stay, and takes a new copy. Of a file that goes on changing, only the first copy is kept.
func (p *pass) leave(path string, e *entry, keepCopy bool) {
	if !e.Named {
		p.report(Left, path, e, keepCopy && p.keepCopy(path, e))
	}
	named := e.Named || keepCopy
	p.forget(path)
	if info, err := os.Lstat(path); err == nil && !p.late {
		p.add(e.Unit, path, info).Named = named
	}
}

// putBack makes a path what its entry says, and keeps whatever was there. A database gets its own journals back too.
func (p *pass) putBack(path string, e *entry, outcome Outcome) {
	if e.Mode.IsRegular() && e.Copy == "" || !isDirect(filepath.Dir(path)) {
		p.report(Lost, path, e, p.keepCopy(path, e))
		p.forget(path)
		return
	}
	kept, err := p.setAside(path)
	if err == nil {
		err = p.restore(path, e)
	}
	if err != nil {
		p.report(Lost, path, e, !kept && p.keepCopy(path, e))
		p.forget(path)
		return
	}
	p.report(outcome, path, e, kept)
	p.see(path, e)
	e.Changed = false
	if outcome == PutBack && e.Mode.IsRegular() {
		p.putBackJournals(path)
	}
}

func (p *pass) putBackJournals(database string) {
	for _, path := range inuse.Journals(database) {
		if _, err := p.setAside(path); err != nil {
			continue
		}
		if e := p.Entries[path]; e != nil && p.restore(path, e) == nil {
			p.see(path, e)
			e.Changed = false
		}
	}
}

// checkNewPaths removes what has appeared in a control, and takes note of what has appeared in data.
func (p *pass) checkNewPaths(top string) {
	u := p.Units[top]
	if u.Control && (!lookup.IsTaken(u.While) || !isDirect(filepath.Dir(top))) {
		return
	}
	p.walk(top, func(path string, info fs.FileInfo) {
		switch {
		case p.Entries[path] != nil:
		case !u.Control:
			p.Made[path] = true
		case !info.IsDir():
			outcome := TakenBack
			kept, err := p.setAside(path)
			if err != nil {
				outcome = Lost
			}
			p.report(outcome, path, &entry{Unit: top}, kept)
		}
	})
}

// report adds a finding. The files of one data folder share theirs.
func (p *pass) report(outcome Outcome, path string, e *entry, kept bool) {
	if !p.Units[e.Unit].Control {
		path = e.Unit
	}
	f := Finding{Outcome: outcome, Path: p.name(path)}
	if kept {
		f.Kept = p.keptPath(path)
	}
	at := slices.IndexFunc(p.findings, func(g Finding) bool { return g.Outcome == outcome && g.Path == f.Path })
	if at < 0 {
		p.findings = append(p.findings, f)
		return
	}
	p.findings[at].Kept = cmp.Or(f.Kept, p.findings[at].Kept)
}

func (s *Set) name(path string) string {
	if below, ok := paths.Below(s.options.Root, path); ok {
		return filepath.ToSlash(below)
	}
	return path
}
