package site

import (
	"context"
	"errors"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/proof"
)

// Commit commits the worktree's files to its branch. The user's hooks run in the author's sandbox.
func (s *Site) Commit(ctx context.Context, author *Workplace, message string) (commit string, err error) {
	end, err := author.beginCommand("")
	if err != nil {
		return "", err
	}
	defer end()
	commit, err = worktree.Commit(ctx, *s.Worktree, message, author.Sandbox.Shell)
	if err != nil || commit == "" || !s.Portable() {
		return commit, err
	}
	return commit, s.transport.putCommit(ctx, commit)
}

// RunPrePush runs the user's pre-push hook in the sandbox.
func (s *Site) RunPrePush(ctx context.Context, push worktree.Push) error {
	w, err := s.OpenAuthor("")
	if err != nil {
		return err
	}
	defer w.Close()
	if err := worktree.RunPrePush(ctx, *s.Worktree, w.Sandbox.Shell, push); err != nil {
		return errors.New(w.Mask(err.Error()))
	}
	return nil
}

// ProveCommits makes a full proof of one commit against another, to see what stands against it. The checks get the dependencies that the site has.
func (s *Site) ProveCommits(ctx context.Context, patch event.Patch) (*event.Proof, error) {
	base, baseErr := s.Import(ctx, patch.From)
	tree, treeErr := s.Import(ctx, patch.To)
	if err := errors.Join(baseErr, treeErr); err != nil {
		return nil, err
	}
	p, err := s.Prover.Prove(ctx, proof.Request{Base: base, Tree: tree, Scope: event.Full, LeavesChangeWhole: true})
	return p, errors.Join(err, ctx.Err())
}
