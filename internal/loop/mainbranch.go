package loop

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/loop/board"
)

// mainTip returns main's commit. That is the remote's where changes land by pull request.
func (s *steps) mainTip(ctx context.Context) (string, error) {
	main := s.started.Main
	if s.opensPulls() {
		remote := s.options.Settings.Loop.Remote
		tip, err := s.repo.Fetch(ctx, remote, main)
		if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
			err = fmt.Errorf("pull requests go into the branch that is checked out, and %s has no %s; push it, or switch to another", remote, main)
		}
		return tip, err
	}
	tip, err := s.branches.tip(ctx, main)
	switch {
	case err != nil || tip != "":
		return tip, err
	case s.started.Portable:
		return "", fmt.Errorf("workers start from the remote's %s, and it has none; push it", main)
	}
	return "", fmt.Errorf("the branch %s has no commit; commit the project first", main)
}

// checkMain returns main's commit, with board.ErrRedMain if a test fails there that passed when the loop began.
func (s *steps) checkMain(ctx context.Context) (string, error) {
	s.checkingMain.Lock()
	defer s.checkingMain.Unlock()
	tip, err := s.mainTip(ctx)
	if err != nil {
		return "", err
	}
	checked := look(s.ledger, func(b *board.Board) bool {
		_, checked := b.Broken(tip)
		return checked
	})
	if !checked {
		if err := s.testMain(ctx, tip); err != nil {
			return "", err
		}
	}
	return tip, look(s.ledger, func(b *board.Board) error { return b.CheckGreen(tip) })
}

// testMain stores how a new commit of main stands, and parks the lanes that it has reverted.
func (s *steps) testMain(ctx context.Context, tip string) error {
	broken, err := s.brokenBy(ctx, event.Patch{From: s.started.Base, To: tip})
	if err != nil {
		return fmt.Errorf("%s has moved, and could not be checked: %w", s.started.Main, err)
	}
	parked, err := s.parkReverted(ctx, tip)
	if err != nil {
		return err
	}
	return s.ledger.record(append(parked, &event.MainChecked{Commit: tip, Broken: broken})...)
}

// brokenBy describes what passes before a patch and not after it.
func (s *steps) brokenBy(ctx context.Context, patch event.Patch) ([]string, error) {
	p, err := s.prove(ctx, s.options.Settings, s.dir, patch)
	if err != nil {
		return nil, err
	}
	return board.Breakages(p), board.CheckRan(p, s.options.Settings.Require)
}

// mendMain adds a fix for a red main or, once two have failed, reverts a merge. It returns how main then stands.
func (s *steps) mendMain(ctx context.Context, tip string, red error) (string, error) {
	var exhausted bool
	err := s.ledger.decide(func(b *board.Board) (planned []event.Body) {
		planned, exhausted = b.Fix(tip)
		return planned
	})
	if !exhausted || err != nil {
		return tip, errors.Join(red, err)
	}
	if s.unrevertable != tip {
		reverted, err := s.revertOffender(ctx, tip)
		if err != nil {
			return tip, errors.Join(red, err)
		}
		if reverted {
			return s.checkMain(ctx)
		}
		s.unrevertable = tip
	}
	return tip, fmt.Errorf("%w\nTwo fixes failed, and it stays red without any one of the loop's merges. Mend it, and resume the loop", red)
}
