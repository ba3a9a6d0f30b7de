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
	"github.com/tenon/tenon/internal/run"
)

func (l *Loop) pushes(mode event.MergeMode) bool { return l.Run.Settings.Loop.Push || opensPulls(mode) }

// checkPushing says why no push could work.
func (l *Loop) checkPushing(ctx context.Context, mode event.MergeMode) error {
	if !l.pushes(mode) {
		return nil
	}
	hook, err := l.prePushHook(ctx)
	if err != nil {
		return err
	}
	if text, _ := os.ReadFile(hook); bytes.Contains(text, []byte("git lfs pre-push")) {
		return fmt.Errorf("the hook %s uploads to Git LFS, which it cannot reach from the sandbox. Pass --skip-pre-push to push without those files, or push the branches yourself", hook)
	}
	if opensPulls(mode) {
		return l.forge.Check(ctx)
	}
	return nil
}

// prePushHook is the one to run, or "".
func (l *Loop) prePushHook(ctx context.Context) (string, error) {
	if l.Run.Settings.Loop.SkipPrePush {
		return "", nil
	}
	return l.repo.PrePushHook(ctx)
}

// push moves one of the remote's refs, if the user's hook agrees.
func (l *Loop) push(ctx context.Context, push worktree.Push) error {
	push.Remote = l.Run.Settings.Loop.Remote
	hook, err := l.prePushHook(ctx)
	if err == nil && hook != "" {
		err = l.askHook(ctx, push)
	}
	if err = cmp.Or(err, l.unlessStopping()); err != nil {
		return err
	}
	return l.repo.Push(ctx, push)
}

func (l *Loop) askHook(ctx context.Context, push worktree.Push) error {
	l.hooking.Lock()
	defer l.hooking.Unlock()
	// A crash may have left the last one's worktree.
	if err := l.repo.Discard(ctx, l.host.Store.Dir, l.board.ID, "tenon/"+l.board.ID); err != nil {
		return err
	}
	if err := run.PrePush(ctx, l.host, l.Run, l.dir, l.board.ID, push); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("%w\nThe hook runs in the sandbox; --skip-pre-push leaves it out", err))
	}
	return nil
}

// pushMain is no error if the remote's main has the commit already.
func (l *Loop) pushMain(ctx context.Context, commit string) error {
	settings, main := l.Run.Settings.Loop, l.board.Started.Main
	if !settings.Push || l.portable() {
		return nil
	}
	err := l.push(ctx, worktree.Push{Ref: "refs/heads/" + main, Commit: commit})
	if err == nil {
		return nil
	}
	theirs, _ := l.repo.Fetch(ctx, settings.Remote, main) // the first error says more
	if has, _ := l.repo.Has(ctx, theirs, commit); has {
		return nil
	}
	return fmt.Errorf("it is on your %s, and could not be pushed to %s. Mend that, and resume the loop: %w", main, settings.Remote, err)
}
