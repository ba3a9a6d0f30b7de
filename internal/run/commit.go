package run

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/run/ownership"
)

// commit puts the proven tree on the worktree's branch. If a hook changes a file, the engine finds a tree that lacks its evidence.
func (r *Run) commit(ctx context.Context) error {
	if moved, err := r.freezeFiles(ctx); moved || err != nil {
		r.haltOn(err)
		return nil
	}
	r.checkpoints.writer = ownership.Process // a git hook may change files
	message := r.ownCommitMessage()
	author := r.workplaces.author
	var commit string
	var failure error
	if err := r.await(func() { commit, failure = r.site.Commit(ctx, author, message) }); err != nil {
		return err
	}
	switch moved, err := r.freezeFiles(ctx); {
	case err != nil:
		r.haltOn(err)
	case moved:
		return r.notice("A git hook changed files, so they are checked again.")
	case failure != nil:
		reason := fmt.Sprintf("nothing was committed, and the work is kept in %s: %v", r.site.Worktree.Path, failure)
		r.halt(haltError{event.Failed, event.CauseCommit, r.mask(reason)})
	default:
		return r.record(&event.Committed{Commit: commit, Tree: r.state.Tree()})
	}
	return nil
}
