package workspace

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
)

// scanner keeps the list of covered files current. It reads directories but never stats or opens the files in them,
// so listing stays cheap and does not wait for hashing. Callers of its methods hold mu.
type scanner struct {
	mu       sync.Mutex
	at       location
	leftOut  string // folder path of tenon's state, if that lies inside
	maxFiles int

	root     *folder
	rootInfo os.FileInfo
	excludes polledFile
	repos    map[*folder]*repository
	// kept gives, by folder path, the sorted names that earlier snapshots included. They stay covered once ignored.
	kept map[string][]string
	// withheld holds the paths that Workspace.Withhold was given.
	withheld map[string]bool
	count    int
	files    []string // the last answer of Files, or nil once the listing has changed

	watcher *watcher // nil before the first scan and when polling
	polling bool
	recheck bool // events may have been missed, so the next snapshot checks every file's stamp
	// wantsWatcher is set while it polls only because no watcher is free.
	wantsWatcher bool
}

func newScanner(at location, leftOut string) *scanner {
	return &scanner{
		at:       at,
		leftOut:  leftOut,
		maxFiles: MaxFiles,
		root:     &folder{stale: true, pending: true},
		excludes: polledFile{path: at.excludes},
		repos:    map[*folder]*repository{},
		kept:     map[string][]string{},
	}
}

// refresh brings the listing up to date in the folder at path, on the way to it and below it.
func (s *scanner) refresh(ctx context.Context, path string) error {
	if err := s.catchUp(); err != nil {
		return err
	}
	return s.walk(ctx, path)
}

// walk lists the stale folders that bear on path, a level at a time. Those that an error keeps it from stay stale.
func (s *scanner) walk(ctx context.Context, path string) error {
	if !s.root.needsVisit() {
		return nil
	}
	visited := []*folder{s.root}
	defer func() {
		for _, f := range slices.Backward(visited) {
			f.staleBelow = slices.ContainsFunc(f.subs, (*folder).needsVisit)
		}
	}()
	for done := 0; done < len(visited); {
		level := visited[done:]
		done = len(visited)
		if err := s.listLevel(ctx, level); err != nil {
			return err
		}
		for _, f := range level {
			for _, sub := range f.subs {
				isBelow := strings.HasPrefix(sub.path, path)
				isOnTheWay := strings.HasPrefix(path, sub.path)
				if sub.needsVisit() && (isBelow || isOnTheWay) {
					visited = append(visited, sub)
				}
			}
		}
	}
	return nil
}

// listLevel works in batches so that the file limit stops a huge level early.
func (s *scanner) listLevel(ctx context.Context, level []*folder) error {
	const batchSize = 256
	stale := slices.DeleteFunc(slices.Clone(level), func(f *folder) bool { return !f.stale })
	for batch := range slices.Chunk(stale, batchSize) {
		// Watch first: a change between the listing and the watch would be lost.
		for _, f := range batch {
			s.watch(f)
		}
		listings := make([]listing, len(batch))
		err := inParallel(ctx, len(batch), func(i int) (err error) {
			listings[i], err = s.list(batch[i])
			return err
		})
		if err != nil {
			return err
		}
		for i, f := range batch {
			if err := s.applyListing(f, listings[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// applyListing makes l the content of f. It keeps the entries that f already had, and with them what is known of each file.
func (s *scanner) applyListing(f *folder, l listing) error {
	growth := len(l.names) - len(f.entries)
	if growth > 0 && s.count+growth > s.maxFiles {
		return fmt.Errorf("%w: %s holds more than %d that are not ignored. Run tenon in a project's own folder, "+
			"or add the bulky folders to .gitignore", ErrTooManyFiles, s.at.root, s.maxFiles)
	}
	entries := make([]*entry, len(l.names))
	var subs []*folder
	for i, name := range l.names {
		entries[i] = s.entryFor(f, name, l.scope)
		if sub := entries[i].sub; sub != nil {
			subs = append(subs, sub)
		}
	}
	for _, old := range f.entries {
		if old.sub != nil && findEntry(entries, old.name) != old {
			old.sub.each(s.forget)
		}
	}
	if !slices.Equal(entries, f.entries) {
		f.relisted = true
		s.files = nil
		f.markPending()
	}
	if l.scope.repo == f.inherited.repo {
		delete(s.repos, f)
	} else {
		s.repos[f] = l.scope.repo
	}
	f.entries = entries
	f.subs = subs
	f.scope = l.scope
	f.stale = false
	f.ignored = l.ignored
	f.ignoredStale = false
	f.empty = l.empty
	s.count += growth
	return nil
}

func (s *scanner) entryFor(f *folder, name listedName, in scope) *entry {
	e := findEntry(f.entries, name.name)
	if e == nil || (e.sub != nil && e.sub.replaced) {
		e = &entry{name: name.name}
		if strings.HasSuffix(e.name, "/") {
			e.sub = &folder{path: f.path + e.name, parent: f}
		}
	}
	if hidden := name.cover == coverKept; hidden != e.hidden {
		e.hidden = hidden
		s.files = nil
	}
	in.ignored = name.cover != coverPlain
	if e.sub != nil && e.sub.inherited != in {
		e.sub.inherited = in
		e.sub.stale = true
	}
	return e
}

// forget releases what the scanner holds for a folder that has left the listing.
func (s *scanner) forget(f *folder) {
	s.count -= len(f.entries)
	delete(s.repos, f)
	if s.watcher != nil {
		s.watcher.remove(f)
	}
}

// keepCovered keeps names in the folder at path covered from now on.
func (s *scanner) keepCovered(path string, names []string) {
	names = append(names, s.kept[path]...)
	slices.Sort(names)
	s.kept[path] = slices.Clone(slices.Compact(names))
}
