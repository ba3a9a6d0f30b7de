package loop

import (
	"context"
	"errors"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/site"
)

// branches is where main, the lanes' branches and their commits are kept: in this repository, or on a cluster's remote.
type branches interface {
	// tip returns a branch's commit, or "".
	tip(ctx context.Context, branch string) (string, error)
	// advance moves a branch from one commit to a descendant, or returns worktree.ErrMoved.
	advance(ctx context.Context, branch, from, to string) error
	// keep saves, under a name, a commit that no branch has, for the loop's later steps.
	keep(ctx context.Context, name, commit string) error
	// share lets the loop's other machines fetch a commit. An event may name it only after that.
	share(ctx context.Context, commit string) error
	// fetch gets commits that another machine has shared. Empty ones are passed over.
	fetch(ctx context.Context, commits ...string) error
	// worktreeOf returns the worktree that a run has left, or nil.
	worktreeOf(run string) *event.Worktree
	// discardWorktree removes it, with that branch.
	discardWorktree(ctx context.Context, run, branch string) error
}

type localBranches struct {
	repo  *worktree.Repository
	store *store.Store
	loop  string
}

func (b localBranches) tip(ctx context.Context, branch string) (string, error) {
	return b.repo.Tip(ctx, branch)
}

func (b localBranches) advance(ctx context.Context, branch, from, to string) error {
	return b.repo.Advance(ctx, branch, from, to)
}

func (b localBranches) keep(ctx context.Context, name, commit string) error {
	return b.repo.Keep(ctx, b.loop+"/"+name, commit)
}

func (localBranches) share(context.Context, string) error    { return nil }
func (localBranches) fetch(context.Context, ...string) error { return nil }

func (b localBranches) worktreeOf(run string) *event.Worktree {
	return storedReceipts(b.store)(run).Worktree
}

func (b localBranches) discardWorktree(ctx context.Context, run, branch string) error {
	return b.repo.Discard(ctx, b.store.Dir, run, branch)
}

// remoteBranches are a cluster's. Its runs leave no worktree behind.
type remoteBranches struct {
	depot *worktree.Depot
	loop  string
	push  func(context.Context, worktree.Push) error
}

// openCluster makes this machine's clone the loop's folder.
func (s *steps) openCluster(ctx context.Context) error {
	if s.started.Merge == event.MergeLocal && !s.options.Settings.Loop.Push {
		return errors.New("on a cluster main is the remote's, so --merge local needs --push")
	}
	depot, err := site.OpenDepot(ctx, s.runtime.Store)
	if err != nil {
		return err
	}
	s.dir = s.runtime.Store.Shared.Clone
	s.repo = depot.Repository
	s.branches = remoteBranches{depot: depot, loop: s.id(), push: s.push}
	s.purse = newSharedPurse(s.runtime.Store, s.id(), s.budget)
	return nil
}

func (b remoteBranches) tip(ctx context.Context, branch string) (string, error) {
	return b.depot.Tip(ctx, branch)
}

func (b remoteBranches) advance(ctx context.Context, branch, from, to string) error {
	tip, err := b.tip(ctx, branch)
	if err == nil && tip == from {
		// The remote takes only a fast-forward, so not even a worker that was given up for dead can merge out of turn.
		if err = b.push(ctx, worktree.Push{Ref: "refs/heads/" + branch, Commit: to}); err == nil {
			return nil
		}
		tip, _ = b.tip(ctx, branch) // the push's error says more
	}
	if tip != from && tip != "" {
		return worktree.ErrMoved
	}
	return err
}

func (b remoteBranches) keep(ctx context.Context, _, commit string) error {
	return b.share(ctx, commit)
}

func (b remoteBranches) share(ctx context.Context, commit string) error {
	return b.depot.Put(ctx, b.loop, commit)
}

func (b remoteBranches) fetch(ctx context.Context, commits ...string) error {
	return b.depot.Get(ctx, commits...)
}

func (remoteBranches) worktreeOf(string) *event.Worktree                     { return nil }
func (remoteBranches) discardWorktree(context.Context, string, string) error { return nil }
