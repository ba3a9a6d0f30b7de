package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/event"
)

// This file has what lets several processes, on one machine or on several, work in one repository.

const (
	lockFile     = "tenon-worktrees.lock"
	lockInterval = 10 * time.Millisecond
)

// worktreesMu spares the goroutines of one process the polling of the file lock.
var worktreesMu sync.Mutex

// lockWorktrees keeps other goroutines and processes from changing the repository's list of worktrees until release is
// called. Git fails if it meets a half-made worktree while it adds, lists or removes one, or fetches. The system frees
// the lock however its owner ends.
func (r *record) lockWorktrees(ctx context.Context) (release func(), err error) {
	worktreesMu.Lock()
	if !exists(r.CommonDir) {
		return worktreesMu.Unlock, nil
	}
	// The folder's own lock leaves no file behind, but NFS grants one only on a file that is open for writing.
	lock := flock.New(r.CommonDir, flock.SetFlag(os.O_RDONLY))
	file := filepath.Join(r.CommonDir, lockFile)
	if exists(file) {
		lock = flock.New(file, flock.SetFlag(os.O_RDWR))
	}
	_, err = lock.TryLockContext(ctx, lockInterval)
	// Some systems cannot lock a folder. That matters only in a shared repository, which has the file.
	mustLock := lock.Path() == file
	if err != nil && (mustLock || ctx.Err() != nil) {
		worktreesMu.Unlock()
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return func() {
		lock.Close()
		worktreesMu.Unlock()
	}, nil
}

// markShared makes the lock file, after which every process takes the kind of lock that works across machines.
func (r *record) markShared() error {
	f, err := os.OpenFile(filepath.Join(r.CommonDir, lockFile), os.O_CREATE|os.O_RDONLY, 0o666)
	if err != nil {
		return err
	}
	return f.Close()
}

// CheckWritable returns an error if this process cannot write to the repository.
func (p *Repository) CheckWritable() error {
	probe, err := os.CreateTemp(p.r.CommonDir, "tenon-probe-")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// HasCommit reports whether the text is the full id of one of the repository's commits.
func (p *Repository) HasCommit(ctx context.Context, id string) (bool, error) {
	return hasCommit(ctx, p.git(), id)
}

// Become makes a worktree's files those of a commit, uncommitted. Ignored files stay. It can be repeated after a crash.
func Become(ctx context.Context, tree event.Worktree, commit string) error {
	r, ok := findRecord(tree.Path)
	if !ok || !exists(tree.Path) {
		return fmt.Errorf("the worktree %s is gone", tree.Path)
	}
	if known, err := hasCommit(ctx, r.checkout(), commit); err != nil || !known {
		return errors.Join(err, fmt.Errorf("the repository has no commit %.64q", commit))
	}
	s, err := r.newStage(ctx, r.checkout(), r.GitDir, "", tree.Base)
	if err != nil {
		return err
	}
	defer s.close()
	if err := s.update(ctx); err != nil {
		return err
	}
	_, err = s.Run(ctx, "read-tree", "--reset", "-u", commit)
	return err
}
