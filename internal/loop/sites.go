package loop

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/site"
)

// openSite opens a site for what the loop does itself, with no model.
func (s *steps) openSite(ctx context.Context, settings config.Settings, place site.Place) (*site.Site, error) {
	guard, err := site.NewGuard(ctx, s.runtime.Machine, settings, s.options.Providers)
	if err != nil {
		return nil, err
	}
	return site.Open(ctx, site.Spec{Machine: s.runtime.Machine, Guard: guard, Settings: settings, Place: place})
}

// prove makes a full proof of one commit against another. The checks get the dependencies that dir has.
func (s *steps) prove(ctx context.Context, settings config.Settings, dir string, patch event.Patch) (*event.Proof, error) {
	at, err := s.openSite(ctx, settings, site.Place{Dir: dir})
	if err != nil {
		return nil, err
	}
	defer at.Close()
	return at.ProveCommits(ctx, patch)
}

// visit returns a run's receipt, with a worktree that is on this machine until leave is called.
func (s *steps) visit(ctx context.Context, run string) (receipt event.Receipt, leave func(), err error) {
	receipt, err = s.runtime.Store.Receipt(run)
	if err != nil || !s.started.Portable {
		return receipt, func() {}, err
	}
	name := run + "-" + strings.ToLower(rand.Text()[:6])
	at, err := s.openSite(ctx, s.options.Settings, site.PlaceOfPortable(s.runtime.Store, name, receipt))
	if err != nil {
		return receipt, nil, err
	}
	_ = at.SetUp(ctx) // what it leaves undone, the checks that need it will show
	receipt.Dir = at.Files.Dir
	receipt.Worktree = at.Worktree
	return receipt, at.Close, nil
}

// runPrePush runs the user's pre-push hook in the sandbox, on a worktree of the commit that is removed afterwards.
func (s *steps) runPrePush(ctx context.Context, push worktree.Push) (err error) {
	at, err := s.openSite(ctx, s.options.Settings, site.Place{Dir: s.dir, NewWorktree: &site.NewWorktree{Name: s.id(), Base: push.Commit}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, at.Discard(ctx)) }()
	if err := at.SetUp(ctx); err != nil {
		return err
	}
	return at.RunPrePush(ctx, push)
}
