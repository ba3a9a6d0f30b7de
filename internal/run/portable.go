package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/tool"
)

// travel is what a portable run has beside the others. Each tree and commit is in the depot before an event names it,
// and each stretch of the run makes a worktree of its own and removes it, so that no machine holds anything of it.
type travel struct {
	depot *worktree.Depot
	// ref is this stretch's own, so that a writer that was replaced can undo nothing.
	ref string
	// tree is the newest that this stretch has left in the depot, and commit holds it.
	tree, commit string
}

// OpenDepot returns the one through which the work of a shared journal travels.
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

// setOut clears what an earlier stretch left on this machine, and returns the commit to start from.
func (r *Run) setOut(ctx context.Context, base string) (_ string, err error) {
	depot, err := OpenDepot(ctx, r.Store)
	if err != nil {
		return "", err
	}
	r.travel = (&travel{depot: depot, ref: "checkpoints-" + rand.Text()[:8]})
	if base == "" {
		branch, err := depot.Branch(ctx)
		if err == nil {
			base, err = depot.Tip(ctx, branch)
		}
		if err != nil || base == "" {
			return "", cmp.Or(err, fmt.Errorf("workers start from the remote's copy of the branch that is checked out, and %s has none; push it", r.Store.Shared.Remote))
		}
	}
	return base, errors.Join(r.leaveNothing(ctx), depot.Get(ctx, base))
}

func (r *Run) leaveNothing(ctx context.Context) error {
	return r.travel.depot.Discard(ctx, r.Store.Dir, r.journal.run, "tenon/"+r.journal.run)
}

// send may run on any goroutine, but not on two at once.
func (r *Run) send(ctx context.Context, tree string) error {
	t := r.travel
	if t == nil || tree == t.tree {
		return nil
	}
	return persist(ctx, func() error {
		commit, err := t.depot.PutTree(ctx, r.journal.run, t.ref, r.workspace.Objects(), tree, cmp.Or(t.commit, r.worktree.Base))
		if err == nil {
			t.tree = tree
			t.commit = commit
		}
		return err
	})
}

func (r *Run) sendCommit(ctx context.Context, commit string) error {
	if r.travel == nil || commit == "" {
		return nil
	}
	return persist(ctx, func() error { return r.travel.depot.Put(ctx, r.journal.run, commit) })
}

// persist tries for half a minute, as a remote may be away for a moment.
func persist(ctx context.Context, push func() error) error {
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

// publishBranch gives the result of a portable run that is no loop's a branch on the remote, unless CI there could be made to run it with secrets.
func (r *Run) publishBranch(ctx context.Context) error {
	receipt := r.journal.tally.Receipt()
	if r.travel == nil || receipt.Loop != "" || receipt.Worktree.Commit == "" {
		return nil
	}
	tree, remote := receipt.Worktree, r.Store.Shared.Remote
	if err := r.flush(); err != nil {
		return err
	}
	files, failure := r.travel.depot.Changed(ctx, event.Patch{From: tree.Base, To: tree.Commit})
	if files = r.Settings.Loop.SensitiveOf(files); len(files) > 0 {
		failure = errors.New("it changes sensitive files: " + strings.Join(files, ", "))
	} else if failure == nil {
		failure = r.travel.depot.Push(ctx, worktree.Push{Remote: remote, Ref: "refs/heads/" + tree.Branch, Commit: tree.Commit})
	}
	if failure == nil {
		return nil
	}
	return r.notice("The branch was not pushed: %v. To get it: git fetch %s %s:%s", failure, remote, tree.Commit, tree.Branch)
}

// arrive makes a worktree that holds a portable run's last checkpoint. It returns what kept the setup command from working apart.
func (r *Run) arrive(ctx context.Context, id string, receipt event.Receipt) (setupFailure, err error) {
	base, err := r.setOut(ctx, receipt.Worktree.Base)
	if err != nil {
		return nil, err
	}
	tree, dir, _, err := worktree.Create(ctx, r.Store.Shared.Clone, r.Store.Dir, r.journal.run, worktree.Options{KeepIgnored: r.Settings.KeepIgnored, Hidden: r.guard.Confiner.Hides, Base: base})
	if err != nil {
		return nil, err
	}
	tree.Commit = receipt.Worktree.Commit
	tree.Unseen = 0
	r.worktree = &tree
	if err := r.equip(ctx, dir); err != nil {
		return nil, err
	}
	if receipt.Tree != "" {
		if err := errors.Join(r.unpack(ctx, id, receipt), worktree.Restore(ctx, tree)); err != nil {
			return nil, fmt.Errorf("get the files of run %s from %s: %w", id, r.Store.Shared.Remote, err)
		}
	}
	return r.setUpWorktree(ctx), nil
}

func (r *Run) unpack(ctx context.Context, id string, receipt event.Receipt) error {
	// With the base in the store, only what the run has changed is copied there.
	if _, err := r.workspace.Snapshot(ctx); err != nil {
		return err
	}
	if err := fetchTrees(ctx, r.travel.depot, id, r.workspace, receipt); err != nil {
		return err
	}
	changes, err := r.workspace.RootChanges(ctx, receipt.BaseTree, receipt.Tree)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(r.workspace.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	var files []workspace.File
	for _, c := range changes {
		if mode, object, there := strings.Cut(c.After, ":"); there {
			files = append(files, workspace.File{Path: c.Path, Mode: mode, ID: object})
		} else {
			err = errors.Join(err, root.RemoveAll(filepath.FromSlash(c.Path)))
		}
	}
	return errors.Join(err, r.workspace.Export(ctx, files, r.workspace.Root))
}

func fetchTrees(ctx context.Context, depot *worktree.Depot, id string, into *workspace.Workspace, receipt event.Receipt) error {
	if err := errors.Join(into.OpenStore(), depot.GetAll(ctx, id)); err != nil {
		return err
	}
	return depot.CopyTrees(ctx, into.Objects(), receipt.BaseTree, receipt.Tree)
}

// move is the part of a resume that only a portable run has.
func (r *Run) move(ctx context.Context, events []event.Event) (bodies []event.Body, err error) {
	setupFailure, err := r.arrive(ctx, r.journal.run, r.journal.tally.Receipt())
	if err = cmp.Or(err, ctx.Err()); err != nil || setupFailure != nil && !r.state.Begun() {
		return nil, cmp.Or(err, setupFailure)
	}
	r.ignored = event.IgnoredSaved{}
	r.setUp = true
	bodies = append(bodies, &event.RunMoved{Dir: r.workspace.Dir, Root: r.workspace.Root, Worktree: *r.worktree, Objects: r.workspace.Store(), Lost: lostCalls(events)})
	if setupFailure != nil {
		bodies = append(bodies, &event.Notice{Text: setupFailure.Error()})
	}
	return bodies, nil
}

// lostCalls names those that may have changed files which no checkpoint holds.
func lostCalls(events []event.Event) (names []string) {
	type call struct {
		name  string
		ended int64
	}
	var calls []call
	for _, e := range events {
		_, body := event.Unwrap(e.Body)
		switch b := body.(type) {
		case *event.ToolStarted:
			calls = append(calls, call{name: b.Call.Name + " " + window.CutMiddle(tool.Subject(b.Call), 200)})
		case *event.ToolFinished:
			if i := slices.IndexFunc(calls, func(c call) bool { return c.ended == 0 }); i >= 0 && b.Touched {
				calls[i].ended = e.Seq
			} else if i >= 0 {
				calls = slices.Delete(calls, i, i+1)
			}
		case *event.Checkpoint:
			calls = slices.DeleteFunc(calls, func(c call) bool { return c.ended != 0 && c.ended <= b.Covers })
		case *event.RunMoved:
			calls = nil
		}
	}
	for _, c := range calls {
		names = append(names, c.name)
	}
	return names
}

// Visit returns a run's receipt with a worktree that is on this machine, until leave is called.
func Visit(ctx context.Context, host Host, options Options, id string) (receipt event.Receipt, leave func(), err error) {
	if receipt, err = host.Store.Receipt(id); err != nil || !host.Portable {
		return receipt, func() {}, err
	}
	r := &Run{Host: host, Options: options, journal: journal{run: id + "-" + strings.ToLower(rand.Text()[:6])}}
	if r.guard, err = NewGuard(ctx, host, options.Settings, options.Providers); err != nil {
		return receipt, nil, err
	}
	// What the setup command has left undone, the checks that need it will show.
	if _, err = r.arrive(ctx, id, receipt); err != nil {
		r.close()
		return receipt, nil, err
	}
	receipt.Dir = r.workspace.Dir
	receipt.Worktree = r.worktree
	return receipt, r.close, nil
}

// gatherTrees returns the name of a store on this machine that has a portable run's first and last trees.
func gatherTrees(ctx context.Context, s *store.Store, receipt event.Receipt) (string, error) {
	depot, err := OpenDepot(ctx, s)
	if err != nil {
		return "", fmt.Errorf("the files of run %s are read through a clone of its repository: %w", receipt.Run, err)
	}
	files, err := workspace.Open(ctx, s.Shared.Clone, s.Dir)
	if err != nil {
		return "", err
	}
	defer files.Close()
	return files.Store(), fetchTrees(ctx, depot, receipt.Run, files, receipt)
}

// IsPortable reports whether a stored run or loop is one that any machine can go on with.
func IsPortable(s *store.Store, id string) bool {
	if s.Shared == nil {
		return false
	}
	first, _ := s.At(id, 1) // the caller's next read reports it
	switch b := first.Event.Body.(type) {
	case *event.RunStarted:
		return b.Portable
	case *event.LoopStarted:
		return b.Portable
	}
	return false
}

// ClearTravels removes the worktrees that a killed process has left on this machine for portable runs.
func ClearTravels(ctx context.Context, s *store.Store, depot *worktree.Depot) (err error) {
	for _, name := range worktree.Homes(s.Dir) {
		if id, _, _ := strings.Cut(name, "-"); IsPortable(s, id) && !s.Alive(id) {
			err = errors.Join(err, depot.Discard(ctx, s.Dir, name, "tenon/"+name))
		}
	}
	return err
}
