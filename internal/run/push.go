package run

import (
	"context"
	"errors"

	"github.com/tenon/tenon/internal/git/worktree"
)

// PrePush runs the user's pre-push hook in the sandbox, on a worktree of the commit that is removed afterwards.
// The id names that worktree and its branch.
func PrePush(ctx context.Context, host Host, options Options, dir, id string, push worktree.Push) (err error) {
	r := &Run{Host: host, Options: options, journal: journal{run: id}}
	if r.guard, err = NewGuard(ctx, host, options.Settings, options.Providers); err != nil {
		return err
	}
	tree, dir, _, err := worktree.Create(ctx, dir, host.Store.Dir, id, worktree.Options{KeepIgnored: options.Settings.KeepIgnored, Hidden: r.guard.Confiner.Hides, Base: push.Commit})
	if err != nil {
		return err
	}
	defer func() {
		r.close()
		err = errors.Join(err, worktree.Remove(context.WithoutCancel(ctx), tree))
	}()
	r.worktree = &tree
	if err := r.equip(ctx, dir); err != nil {
		return err
	}
	if err := r.setUpWorktree(ctx); err != nil {
		return err
	}
	if err := worktree.RunPrePush(ctx, tree, r.author.sandbox.Shell, push); err != nil {
		return errors.New(r.author.sandbox.Mask(r.guard.Mask(err.Error())))
	}
	return nil
}
