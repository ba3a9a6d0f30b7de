package workspace

import (
	"slices"
	"strings"
)

// folder is one directory that snapshots cover. All but its tree and its modes is guarded by the scanner's lock.
type folder struct {
	path   string // below the root: "" or "a/b/"
	parent *folder
	// entries is sorted by name. It is replaced, never edited, so a snapshot can keep reading it without the lock.
	entries []*entry
	subs    []*folder
	// ignored holds the sorted names that snapshots leave out. Changes to them make it stale, but not the folder.
	ignored      []string
	ignoredStale bool
	empty        bool // it could be read and held nothing at all

	inherited scope // what the parent passes down
	scope     scope // the same with this folder's own .gitignore and .git
	watch     int   // 0 if none

	stale      bool // must be listed again
	staleBelow bool
	replaced   bool // another directory may have its name now
	relisted   bool // entries changed since the last snapshot began
	pending    bool // something in or below it changed since the last snapshot began

	tree  record // guarded by the recorder's lock
	modes modes  // its own and its files' unusual permissions, guarded like tree
}

// entry is a file, symlink or folder in a folder.
type entry struct {
	// name ends in a slash for a folder, which makes plain string order the order of a git tree.
	name   string
	sub    *folder
	hidden bool // git ignores it, and it is covered only because an earlier snapshot included it
	state  entryState

	record record // guarded by the recorder's lock
}

type entryState uint8

const (
	entryUnseen  entryState = iota // no snapshot has looked at it
	entryClean                     // no event since a snapshot looked at it
	entryWritten                   // an event named it, so it is read whatever its stamp says
)

// scope is what decides which names in a folder are ignored.
type scope struct {
	rules   *ruleSet
	repo    *repository
	ignored bool // the whole folder is ignored, and was entered for the sake of tracked files, or ones that an earlier snapshot included
}

func findEntry(entries []*entry, name string) *entry {
	i, found := slices.BinarySearchFunc(entries, name, func(e *entry, name string) int {
		return strings.Compare(e.name, name)
	})
	if !found {
		return nil
	}
	return entries[i]
}

// nearest returns the deepest known folder on the way to path, which is relative to f.
func (f *folder) nearest(path string) *folder {
	for name := range strings.SplitAfterSeq(path, "/") {
		e := findEntry(f.entries, name)
		if e == nil || e.sub == nil {
			break
		}
		f = e.sub
	}
	return f
}

// each visits f and every folder below it, parents first.
func (f *folder) each(visit func(*folder)) {
	visit(f)
	for _, sub := range f.subs {
		sub.each(visit)
	}
}

func (f *folder) needsVisit() bool { return f.stale || f.staleBelow }

func (f *folder) markStale() {
	f.stale = true
	for above := f.parent; above != nil; above = above.parent {
		above.staleBelow = true
	}
}

func (f *folder) markAllStale() {
	f.each(func(f *folder) { f.stale = true })
}

func (f *folder) markPending() {
	for ; f != nil; f = f.parent {
		f.pending = true
	}
}
