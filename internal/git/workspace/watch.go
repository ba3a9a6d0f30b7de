package workspace

import (
	"errors"
	"fmt"
	"os"
)

// watchEvent is one event from the watcher.
type watchEvent struct {
	folder *folder
	// name is the entry concerned, with a slash if it is a folder. It is empty for the watched thing itself.
	name string
	// renamed is set if the name came, went or now means something else.
	renamed bool
}

// catchUp marks what may have changed since it last ran. It lists nothing.
func (s *scanner) catchUp() error {
	info, err := os.Stat(s.at.root)
	if err != nil {
		return fmt.Errorf("the working folder is gone: %w", err)
	}
	if s.rootInfo != nil && !os.SameFile(info, s.rootInfo) {
		s.recheckAll()
	}
	s.rootInfo = info
	s.pollGitFiles()

	if s.watcher == nil && (!s.polling || s.wantsWatcher) {
		s.startWatching()
	}
	if s.polling {
		s.root.markAllStale()
		return nil
	}
	if complete := s.watcher.drain(s.handle); !complete {
		s.recheckAll()
	}
	return nil
}

// errNoWatcherFree means that this process's other workspaces have all that it allows itself.
var errNoWatcherFree = errors.New("no watcher is free")

func (s *scanner) startWatching() {
	w, err := newWatcher(s.at.root)
	if err == nil && s.polling {
		s.recheckAll()
	}
	s.watcher = w
	s.polling = err != nil
	s.wantsWatcher = errors.Is(err, errNoWatcherFree)
}

// recheckAll makes the next snapshot look at everything.
func (s *scanner) recheckAll() {
	s.recheck = true
	s.root.markAllStale()
}

// pollGitFiles checks the few files outside the watched folders that decide what is covered.
func (s *scanner) pollGitFiles() {
	excludesChanged := s.excludes.mayHaveChanged()
	for top, repo := range s.repos {
		if repo.exclude.mayHaveChanged() || excludesChanged {
			top.markStale()
		}
		for _, path := range repo.reloadIndex() {
			s.root.nearest(path).markStale()
		}
	}
}

// handle marks what one event from the watcher may have changed.
func (s *scanner) handle(n watchEvent) {
	f := n.folder
	if n.name == "" {
		// Other folders are reported by name through their parent.
		if f == s.root && !s.recheck {
			s.recheckAll()
		}
		return
	}
	if n.name == ".gitignore" || isDotGit(n.name) {
		f.markStale()
	}
	switch e := findEntry(f.entries, n.name); {
	case e == nil:
		if f.scope.repo != nil && s.coverOf(f.scope, f.path, n.name) == coverNone {
			f.ignoredStale = f.ignoredStale || n.renamed
			return
		}
		f.markStale()
	case e.sub != nil:
		e.sub.replaced = true
		f.markStale()
	default:
		e.state = entryWritten
		if n.renamed {
			f.markStale()
		}
	}
	f.markPending()
}

// watch has the watcher follow a folder. It falls back to polling if that fails, as when the user's limit on watches is
// used up.
func (s *scanner) watch(f *folder) {
	if s.watcher == nil {
		return
	}
	if err := s.watcher.add(f, onDisk(s.at.root, f.path)); err != nil && !isOutOfReach(err) {
		_ = s.stopWatching() // polling works whether or not the watcher closed cleanly
	}
}

// watchLinks watches files that have several hard links, since a write through one name is not reported for the
// others. It reports whether any was new, in which case such a write may already have been missed.
func (s *scanner) watchLinks(paths []string) (missed bool) {
	for _, path := range paths {
		if s.watcher == nil {
			break
		}
		added, err := s.watcher.addFile(s.root, onDisk(s.at.root, path))
		if err != nil && !isOutOfReach(err) {
			_ = s.stopWatching() // polling works whether or not the watcher closed cleanly
		}
		missed = missed || added || s.polling
	}
	s.recheck = s.recheck || missed
	return missed
}

func (s *scanner) stopWatching() error {
	w := s.watcher
	s.watcher = nil
	s.polling = true
	s.wantsWatcher = false
	if w == nil {
		return nil
	}
	return w.close()
}
