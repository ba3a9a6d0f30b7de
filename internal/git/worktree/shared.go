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

// What it takes for several processes, on several machines, to work in one repository.

const (
	lockFile     = "tenon-worktrees.lock"
	lockInterval = 10 * time.Millisecond
)

// bookkeeping spares the goroutines of one process the polling of the file lock.
var bookkeeping sync.Mutex

// holdBooks is called before git adds, lists or removes worktrees, as it fails on meeting one that is half made.
// The system frees the lock however its holder ends.
func (r *record) holdBooks(ctx context.Context) (release func(), err error) {
	bookkeeping.Lock()
	if !exists(r.CommonDir) {
		return bookkeeping.Unlock, nil
	}
	// The folder's own lock leaves no file behind, but NFS grants one only on a file that is open for writing.
	lock := flock.New(r.CommonDir, flock.SetFlag(os.O_RDONLY))
	file := filepath.Join(r.CommonDir, lockFile)
	if exists(file) {
		lock = flock.New(file, flock.SetFlag(os.O_RDWR))
	}
	if _, err := lock.TryLockContext(ctx, lockInterval); err != nil && (lock.Path() == file || ctx.Err() != nil) {
		bookkeeping.Unlock()
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return func() {
		lock.Close()
		bookkeeping.Unlock()
	}, nil
}

// markShared has every process take the lock that works across machines.
func (r *record) markShared() error {
	f, err := os.OpenFile(filepath.Join(r.CommonDir, lockFile), os.O_CREATE|os.O_RDONLY, 0o666)
	if err != nil {
		return err
	}
	return f.Close()
}

// CheckWritable says why this process could not store anything in the repository.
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
