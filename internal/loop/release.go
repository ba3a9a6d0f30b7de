package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/loop/forge"
)

// checkRelease says why the loop could never tag a release.
func (l *Loop) checkRelease(ctx context.Context, mode event.MergeMode) error {
	tag := l.Run.Settings.Loop.Release
	if tag == "" {
		return nil
	}
	if mode != event.MergeLocal && mode != event.MergePRAuto {
		return errors.New("--release tags main once all has merged, so it needs --merge local or pr-auto")
	}
	at, err := l.repo.Tagged(ctx, tag)
	if err == nil && at != "" && l.board.Started == nil {
		return fmt.Errorf("the tag %s is there already; give --release another", tag)
	}
	return err
}

// finish watches the CI of a main that the loop has pushed and, once every lane has merged, tags the release.
func (l *Loop) finish(ctx context.Context) error {
	if err := l.pushReverts(ctx); err != nil {
		return err
	}
	lanes := slices.DeleteFunc(look(l, (*Board).snapshot), func(lane lane) bool { return lane.omitted() })
	landed := slices.DeleteFunc(slices.Clone(lanes), func(lane lane) bool { return lane.status != event.LaneMerged })
	settings := l.Run.Settings.Loop
	releases := settings.Release != "" && len(landed) == len(lanes) && !look(l, func(b *Board) bool { return b.released })
	if !releases && (!settings.Push || l.forge == nil || len(landed) == 0) {
		return nil
	}
	tip, err := l.checkMain(ctx)
	if err == nil && l.pushes(l.board.Started.Merge) {
		err = l.watchMain(ctx, tip, releases)
	}
	if err != nil || !releases {
		return err
	}
	return l.release(ctx, tip, landed)
}

// watchMain waits for CI's word on what was pushed. Only a release needs there to be any CI.
func (l *Loop) watchMain(ctx context.Context, tip string, releases bool) (err error) {
	main := l.board.Started.Main
	if releases {
		err = l.pushMain(ctx, tip)
	} else {
		tip, err = l.repo.Fetch(ctx, l.Run.Settings.Loop.Remote, main)
	}
	if err != nil {
		return err
	}
	state, trouble, err := l.awaitCI(ctx, tip)
	if err != nil || state == forge.Green || state == forge.None && !releases {
		return err
	}
	return fmt.Errorf("%s is pushed, at %.10s, and %s", main, tip, trouble)
}

func (l *Loop) release(ctx context.Context, tip string, landed []lane) error {
	tag := l.Run.Settings.Loop.Release
	lines := []string{tag, ""}
	for _, lane := range landed {
		lines = append(lines, "- "+subject("{id}: {title}", lane))
	}
	err := l.repo.Tag(ctx, tag, tip, strings.Join(lines, "\n"))
	if err == nil && l.pushes(l.board.Started.Merge) {
		err = l.push(ctx, worktree.Push{Ref: "refs/tags/" + tag, Commit: tip, Object: "refs/tags/" + tag})
		if err != nil {
			// Main may have moved by the next try.
			err = errors.Join(err, l.repo.Untag(context.WithoutCancel(ctx), tag))
		}
	}
	if err != nil {
		return fmt.Errorf("%s was not released: %w", tag, err)
	}
	return l.record(&event.LoopReleased{Tag: tag, Commit: tip})
}
