package loop

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/loop/forge"
)

func (s *steps) pushes() bool { return s.options.Settings.Loop.Push || s.opensPulls() }

// checkPushing says why no push could work.
func (s *steps) checkPushing(ctx context.Context) error {
	if !s.pushes() {
		return nil
	}
	hook, err := s.prePushHook(ctx)
	if err != nil {
		return err
	}
	if text, _ := os.ReadFile(hook); bytes.Contains(text, []byte("git lfs pre-push")) {
		return fmt.Errorf("the hook %s uploads to Git LFS, which it cannot reach from the sandbox. Pass --skip-pre-push to push without those files, or push the branches yourself", hook)
	}
	if !s.opensPulls() {
		return nil
	}
	signs, err := s.repo.Signs(ctx)
	if err != nil {
		return err
	}
	return s.forge.Check(ctx, forge.Needs{Base: s.started.Main, Merges: s.started.Merge == event.MergePRAuto, ReadsCI: s.follows(), Unsigned: !signs})
}

// prePushHook is the one to run, or "".
func (s *steps) prePushHook(ctx context.Context) (string, error) {
	if s.options.Settings.Loop.SkipPrePush {
		return "", nil
	}
	return s.repo.PrePushHook(ctx)
}

// push moves one of the remote's refs, if the user's hook agrees.
func (s *steps) push(ctx context.Context, push worktree.Push) error {
	push.Remote = s.options.Settings.Loop.Remote
	hook, err := s.prePushHook(ctx)
	if err == nil && hook != "" {
		err = s.askHook(ctx, push)
	}
	if err = cmp.Or(err, s.ledger.checkNotStopping()); err != nil {
		return err
	}
	return s.repo.Push(ctx, push)
}

func (s *steps) askHook(ctx context.Context, push worktree.Push) error {
	s.runningHook.Lock()
	defer s.runningHook.Unlock()
	// A crash may have left the last one's worktree.
	if err := s.repo.Discard(ctx, s.runtime.Store.Dir, s.id(), worktree.BranchOf(s.id())); err != nil {
		return err
	}
	if err := s.runPrePush(ctx, push); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("%w\nThe hook runs in the sandbox; --skip-pre-push leaves it out", err))
	}
	return nil
}

// pushMain pushes a commit of main, if the settings ask for that. On a cluster it is there already.
// It is no error if the remote's main has the commit already.
func (s *steps) pushMain(ctx context.Context, commit string) error {
	settings, main := s.options.Settings.Loop, s.started.Main
	if !settings.Push || s.started.Portable {
		return nil
	}
	err := s.push(ctx, worktree.Push{Ref: "refs/heads/" + main, Commit: commit})
	if err == nil {
		return nil
	}
	theirs, _ := s.repo.Fetch(ctx, settings.Remote, main) // the first error says more
	if has, _ := s.repo.Has(ctx, theirs, commit); has {
		return nil
	}
	return fmt.Errorf("it is on your %s, and could not be pushed to %s. Mend that, and resume the loop: %w", main, settings.Remote, err)
}

func (s *steps) pushBranch(ctx context.Context, lane board.Lane) error {
	return s.push(ctx, worktree.Push{Ref: "refs/heads/" + lane.Branch(), Commit: lane.Commit})
}
