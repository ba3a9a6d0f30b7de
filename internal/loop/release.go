package loop

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/loop/forge"
)

// checkRelease says why the loop could never tag a release.
func (s *steps) checkRelease(ctx context.Context) error {
	tag := s.options.Settings.Loop.Release
	if tag == "" {
		return nil
	}
	if mode := s.started.Merge; mode != event.MergeLocal && mode != event.MergePRAuto {
		return errors.New("--release tags main once all has merged, so it needs --merge local or pr-auto")
	}
	at, err := s.repo.Tagged(ctx, tag)
	if err == nil && at != "" && s.isNew() {
		return fmt.Errorf("the tag %s is there already; give --release another", tag)
	}
	return err
}

// finish watches the CI of a main that the loop has pushed and, once every lane has merged, tags the release.
func (s *steps) finish(ctx context.Context) error {
	if err := s.pushReverts(ctx); err != nil {
		return err
	}
	settings := s.options.Settings.Loop
	var releases bool
	landed := look(s.ledger, func(b *board.Board) (merged []board.Lane) {
		merged, releases = b.ToRelease()
		return merged
	})
	releases = releases && settings.Release != ""
	watchesCI := (settings.Push || s.started.Merge == event.MergePRAuto) && s.forge != nil && len(landed) > 0
	if !releases && !watchesCI {
		return nil
	}
	tip, err := s.checkMain(ctx)
	if err == nil && s.pushes() {
		err = s.watchMain(ctx, tip, releases)
	}
	if err != nil || !releases {
		return err
	}
	return s.release(ctx, tip, landed)
}

// watchMain waits for CI's word on what was pushed. Only a release needs there to be any CI.
func (s *steps) watchMain(ctx context.Context, tip string, releases bool) (err error) {
	main := s.started.Main
	longestSilence := 2 * s.options.Settings.Loop.CISettle // many projects run CI only on pull requests
	if releases {
		longestSilence = silentCI
		err = s.pushMain(ctx, tip)
	} else {
		tip, err = s.repo.Fetch(ctx, s.options.Settings.Loop.Remote, main)
	}
	if err != nil {
		return err
	}
	state, trouble, err := s.awaitCI(ctx, tip, longestSilence)
	if err != nil || state == forge.Green || state == forge.None && !releases {
		return err
	}
	return fmt.Errorf("%s is pushed, at %.10s, and %s", main, tip, trouble)
}

func (s *steps) release(ctx context.Context, tip string, landed []board.Lane) error {
	tag := s.options.Settings.Loop.Release
	lines := []string{tag, ""}
	for _, lane := range landed {
		lines = append(lines, "- "+lane.Subject("{id}: {title}"))
	}
	err := s.repo.Tag(ctx, tag, tip, strings.Join(lines, "\n"))
	if err == nil && s.pushes() {
		err = s.push(ctx, worktree.Push{Ref: "refs/tags/" + tag, Commit: tip, Object: "refs/tags/" + tag})
		if err != nil {
			// Main may have moved by the next try.
			err = errors.Join(err, s.repo.Untag(context.WithoutCancel(ctx), tag))
		}
	}
	if err != nil {
		return fmt.Errorf("%s was not released: %w", tag, err)
	}
	return s.ledger.record(&event.LoopReleased{Tag: tag, Commit: tip})
}
