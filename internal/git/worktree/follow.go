package worktree

import (
	"context"

	"github.com/tenon/tenon/event"
)

// MergeBase returns the newest commit that is in the history of both.
func (p *Repository) MergeBase(ctx context.Context, a, b string) (string, error) {
	return p.git().Run(ctx, "merge-base", a, b)
}

// Signs reports whether the commits that tenon makes are signed.
func (p *Repository) Signs(ctx context.Context) (bool, error) { return mustSign(ctx, p.git()) }

// Message returns a commit's.
func (p *Repository) Message(ctx context.Context, commit string) (string, error) {
	return p.git().Run(ctx, "log", "-1", "--no-show-signature", "--format=%B", commit)
}

// Continue returns a descendant of head that has the files of the work, and the work's base in its history. That is head
// itself if it has both already.
func (p *Repository) Continue(ctx context.Context, head string, work event.Patch, message string) (string, error) {
	if follows, err := p.Has(ctx, work.To, head); err != nil || follows {
		return work.To, err
	}
	hasBase, err := p.Has(ctx, head, work.From)
	if err != nil {
		return "", err
	}
	changed, err := p.Changed(ctx, event.Patch{From: head, To: work.To})
	if err != nil || hasBase && len(changed) == 0 {
		return head, err
	}
	tree, err := p.git().TreeOf(ctx, work.To)
	if err != nil {
		return "", err
	}
	if hasBase {
		return p.r.writeCommit(ctx, tree, message, head)
	}
	return p.r.writeCommit(ctx, tree, message, head, work.From)
}

// NameCommit makes a branch at a commit. One that is there already stays as it is.
func (p *Repository) NameCommit(ctx context.Context, branch, commit string) error {
	if tip, err := p.Tip(ctx, branch); err != nil || tip != "" {
		return err
	}
	_, err := p.git().Run(ctx, "branch", "--no-track", "--", branch, commit)
	return err
}
