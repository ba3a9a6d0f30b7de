package workspace

import (
	"context"
	"errors"
	"fmt"
)

// Snapshot records the files as they are now and returns the id of their git tree. It starts no process.
//
// The tree holds the raw bytes of every file under Root that is tracked, is not ignored, or was held by an earlier
// snapshot. Submodules and nested repositories appear as ordinary folders.
func (w *Workspace) Snapshot(ctx context.Context) (tree string, err error) {
	select {
	case w.recorder.lock <- struct{}{}:
		defer w.recorder.unlock()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	again, err := w.recordPending(ctx)
	if again {
		_, err = w.recordPending(ctx)
	}
	if err != nil {
		return "", fmt.Errorf("snapshot: %w", err)
	}
	return w.recorder.store.hex(w.scanner.root.tree.id), nil
}

// recordPending stores what has changed since the last snapshot. It takes the scanner's lock only to make a plan, so
// that listing and Touched go on while files are read. It asks to be run again if it came upon hard links that were not
// being watched.
func (w *Workspace) recordPending(ctx context.Context) (again bool, err error) {
	s := w.scanner
	p, err := s.takePlan(ctx)
	if err != nil || len(p.folders) == 0 {
		return false, err
	}
	linked, err := w.recorder.record(ctx, p)
	if err == nil && len(linked) == 0 {
		return false, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.recheck = true
		return false, err
	}
	return s.watchLinks(linked), nil
}

// Touched reports whether anything that a snapshot covers may have changed since the last Snapshot began. It can be
// true when nothing did, and is true before the first snapshot. It starts no process.
//
// Writes to ignored files do not count. Writes to .git count only if they change what is covered, as "git add -f" does.
func (w *Workspace) Touched() bool {
	s := w.scanner
	if !s.mu.TryLock() {
		return true // cheaper than waiting for a walk
	}
	defer s.mu.Unlock()
	ctx := context.Background()
	// Each step may mark something as pending, and the next is dearer than the one before.
	if s.root.pending {
		return true
	}
	if err := s.catchUp(); err != nil || s.recheck || s.root.pending {
		return true
	}
	if err := s.walk(ctx, ""); err != nil || s.root.pending {
		return true
	}
	return s.polling && w.anyFileDiffers(ctx)
}

// anyFileDiffers compares every file with its record, for a scanner that has no watcher. The caller has locked the
// scanner.
func (w *Workspace) anyFileDiffers(ctx context.Context) bool {
	r := w.recorder
	select {
	case r.lock <- struct{}{}:
		defer r.unlock()
	default:
		return true
	}
	var files []plannedFile
	w.scanner.root.each(func(f *folder) { files = f.appendFiles(files, true) })
	differs := errors.New("a file differs")
	err := inParallel(ctx, len(files), func(i int) error {
		e := files[i].entry
		now, _, err := r.examine(files[i], hashOnly{r.store.format})
		if err != nil || now.mode != e.record.mode || now.id != e.record.id || now.permissions != e.record.permissions {
			return differs
		}
		e.record = now
		return nil
	})
	return err != nil
}

// Keep makes later snapshots go on covering the files of an earlier tree even if they are ignored by now. A Workspace
// does this by itself for its own snapshots; a process that resumes another's run calls Keep with that run's trees
// before it takes a snapshot, or a file that was ignored midway would look deleted.
func (w *Workspace) Keep(ctx context.Context, tree string) error {
	names := map[string][]string{}
	err := w.recorder.store.walkNamed(ctx, tree, func(dir string, e treeEntry) { names[dir] = append(names[dir], e.name) })
	if err != nil {
		return err
	}
	s := w.scanner
	s.mu.Lock()
	defer s.mu.Unlock()
	for dir, inDir := range names {
		s.keepCovered(dir, inDir)
	}
	s.root.markAllStale()
	return nil
}
