package site

import (
	"context"

	"github.com/tenon/tenon/internal/git/workspace"
)

// ClashError names a file whose lines are not those that a change builds on.
type ClashError struct{ Path string }

func (c *ClashError) Error() string {
	return c.Path + " was changed meanwhile, in a way that clashes with it; put that edit aside, and resume"
}

// Bring makes in the site's files the change that leads from one tree to another, and keeps what else has changed there.
// If the two clash, it changes nothing. It returns the files that it could not write, such as those too large to record.
func (s *Site) Bring(ctx context.Context, from, to string) (left []workspace.Remark, err error) {
	now, err := s.Files.Record(ctx)
	if err != nil {
		return nil, err
	}
	// To make a change is to take back its opposite.
	opposite := workspace.Span{Before: now, After: now}
	opposite.Before.Tree = to
	opposite.After.Tree = from
	plan, err := s.Files.PlanReversal(ctx, []workspace.Span{opposite}, now, workspace.Refuse)
	if err != nil {
		return nil, err
	}
	if len(plan.Clashes) > 0 {
		return nil, &ClashError{plan.Clashes[0].Path}
	}
	changedSince, err := s.Files.Reverse(ctx, plan)
	return append(plan.Left, changedSince...), err
}

// Become makes a new worktree's files those of a tree, which may hold work that is not committed.
func (s *Site) Become(ctx context.Context, tree string) error {
	now, err := s.Files.Snapshot(ctx)
	if err != nil || now == tree {
		return err
	}
	s.Worktree.Unseen = 0
	_, err = s.Bring(ctx, now, tree) // a file that is too large to record stays as it is committed
	return err
}
