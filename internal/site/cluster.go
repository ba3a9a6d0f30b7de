package site

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
)

// transport carries the files of a cluster's site through the depot, which is a part of the git remote. Each tree and
// commit is there before an event names it. Each stretch of a run makes a worktree of its own and removes it, so that
// no machine keeps anything that another would need.
type transport struct {
	depot            *worktree.Depot
	remote, stateDir string
	// name is the worktree's, and that of the run in the depot.
	name string
	// ref is this stretch's own, so that a writer that was replaced can undo nothing.
	ref string
	// tree is the newest that this stretch has put in the depot, and commit holds it.
	tree, commit string
}

// OpenDepot returns the depot through which the work of a shared journal travels.
func OpenDepot(ctx context.Context, s *store.Store) (*worktree.Depot, error) {
	if s.Shared == nil {
		return nil, errors.New("work on a cluster needs a journal that all machines reach; pass --store postgres://HOST/DATABASE")
	}
	repo, err := worktree.OpenRepository(ctx, s.Shared.Clone, s.Dir)
	if err != nil {
		return nil, err
	}
	return repo.Depot(ctx, s.Shared.Remote)
}

// openTransport also removes the worktree of that name that an earlier stretch may have left on this machine.
func openTransport(ctx context.Context, s *store.Store, name string) (*transport, error) {
	depot, err := OpenDepot(ctx, s)
	if err != nil {
		return nil, err
	}
	t := &transport{depot: depot, remote: s.Shared.Remote, stateDir: s.Dir, name: name, ref: "checkpoints-" + rand.Text()[:8]}
	return t, t.removeWorktree(ctx)
}

func (t *transport) removeWorktree(ctx context.Context) error {
	return t.depot.Discard(ctx, t.stateDir, t.name, worktree.BranchOf(t.name))
}

// fetchBase gets the commit to start from. If none is given, that is the remote's tip of the branch that is checked out.
func (t *transport) fetchBase(ctx context.Context, base string) (string, error) {
	if base == "" {
		branch, err := t.depot.Branch(ctx)
		if err != nil {
			return "", err
		}
		if base, err = t.depot.Tip(ctx, branch); err != nil {
			return "", err
		}
	}
	if base == "" {
		return "", fmt.Errorf("workers start from the remote's copy of the branch that is checked out, and %s has none; push it", t.remote)
	}
	return base, t.depot.Get(ctx, base)
}

// ShareTree puts a tree where a run's next stretch can find it, which only a cluster's site has to do.
// It may run on any goroutine, but not on two at once.
func (s *Site) ShareTree(ctx context.Context, tree string) error {
	t := s.transport
	if t == nil || tree == t.tree {
		return nil
	}
	return retryPush(ctx, func() error {
		commit, err := t.depot.PutTree(ctx, t.name, t.ref, s.Files.Objects(), tree, cmp.Or(t.commit, s.Worktree.Base))
		if err == nil {
			t.tree = tree
			t.commit = commit
		}
		return err
	})
}

func (t *transport) putCommit(ctx context.Context, commit string) error {
	return retryPush(ctx, func() error { return t.depot.Put(ctx, t.name, commit) })
}

// retryPush tries for half a minute, as a remote may be away for a moment.
func retryPush(ctx context.Context, push func() error) error {
	for pause := time.Second; ; pause *= 2 {
		err := push()
		if err == nil || pause > 16*time.Second {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// Publish gives the commit of a cluster's run a branch on the remote, as nothing of it stays on this machine.
// It refuses one that changes a sensitive file, which CI there could be made to run with secrets.
func (s *Site) Publish(ctx context.Context, tree event.Worktree) error {
	t := s.transport
	if t == nil {
		return nil
	}
	changed, err := t.depot.Changed(ctx, event.Patch{From: tree.Base, To: tree.Commit})
	if sensitive := s.settings.Loop.SensitiveOf(changed); len(sensitive) > 0 {
		err = errors.New("it changes sensitive files: " + strings.Join(sensitive, ", "))
	}
	if err == nil {
		err = t.depot.Push(ctx, worktree.Push{Remote: t.remote, Ref: "refs/heads/" + tree.Branch, Commit: tree.Commit})
	}
	if err != nil {
		return fmt.Errorf("%w. To get it: git fetch %s %s:%s", err, t.remote, tree.Commit, tree.Branch)
	}
	return nil
}

// PlaceOfPortable is the place for a new worktree, of the given name, that holds the last checkpoint of a cluster's run.
func PlaceOfPortable(s *store.Store, name string, run event.Receipt) Place {
	place := Place{Earlier: &run, NewWorktree: &NewWorktree{Name: name, Base: run.Worktree.Base, Portable: true}}
	if s.Shared != nil { // without one, Open says what is missing
		place.Dir = s.Shared.Clone
	}
	return place
}

// restore brings the new worktree from its base to a run's last checkpoint.
func (s *Site) restore(ctx context.Context, run event.Receipt) error {
	// With the base in the store, only what the run has changed is copied there.
	if _, err := s.Files.Snapshot(ctx); err != nil {
		return err
	}
	if err := fetchTrees(ctx, s.transport.depot, s.Files, run); err != nil {
		return err
	}
	changes, err := s.Files.RootChanges(ctx, run.BaseTree, run.Tree)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(s.Files.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	var written []workspace.File
	for _, c := range changes {
		mode, object, exists := strings.Cut(c.After, ":")
		if exists {
			written = append(written, workspace.File{Path: c.Path, Mode: mode, ID: object})
		} else if err := root.RemoveAll(filepath.FromSlash(c.Path)); err != nil {
			return err
		}
	}
	if err := s.Files.Export(ctx, written, s.Files.Root); err != nil {
		return err
	}
	return worktree.Restore(ctx, *s.Worktree)
}

// fetchTrees copies a run's first and last trees from the depot into a workspace's store.
func fetchTrees(ctx context.Context, depot *worktree.Depot, into *workspace.Workspace, run event.Receipt) error {
	if err := depot.GetAll(ctx, run.Run); err != nil {
		return err
	}
	return into.AddObjects(func(objects string) error { return depot.CopyTrees(ctx, objects, run.BaseTree, run.Tree) })
}

// FetchTrees gets the first and last trees of a cluster's run, and returns the name of the store on this machine that has them.
func FetchTrees(ctx context.Context, s *store.Store, run event.Receipt) (objects string, err error) {
	depot, err := OpenDepot(ctx, s)
	if err != nil {
		return "", fmt.Errorf("the files of run %s are read through a clone of its repository: %w", run.Run, err)
	}
	files, err := workspace.Open(ctx, s.Shared.Clone, s.Dir)
	if err != nil {
		return "", err
	}
	defer files.Close()
	return files.Store(), fetchTrees(ctx, depot, files, run)
}

// RemoveLeftovers removes the worktrees that a killed process has left on this machine for a cluster's runs.
func RemoveLeftovers(ctx context.Context, s *store.Store, depot *worktree.Depot) (err error) {
	for _, name := range worktree.Homes(s.Dir) {
		run, _, _ := strings.Cut(name, "-")
		if journal.IsPortable(s, run) && !s.Alive(run) {
			err = errors.Join(err, depot.Discard(ctx, s.Dir, name, worktree.BranchOf(name)))
		}
	}
	return err
}
