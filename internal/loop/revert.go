package loop

import (
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/loop/board"
)

// revertOffender takes back the newest of the loop's merges without which main is green, and reports whether there is one.
// It needs no stored intent: whoever next checks main finds the revert there, and parks the lane.
func (s *steps) revertOffender(ctx context.Context, tip string) (bool, error) {
	s.movingMain.Lock()
	defer s.movingMain.Unlock()
	for _, id := range slices.Backward(look(s.ledger, (*board.Board).Merges)) {
		lane := s.ledger.lane(id)
		if lane.Status != event.LaneMerged || lane.FixesMain() {
			continue
		}
		commit, err := s.repo.Revert(ctx, lane.End.Commit, tip, "Tests that passed before the loop began fail with it, and pass without it.")
		if _, conflicts := errors.AsType[*worktree.ConflictError](err); conflicts {
			continue
		}
		var mends bool
		if err == nil {
			mends, err = s.mends(ctx, tip, commit)
		}
		if err != nil {
			return false, err
		}
		if mends {
			if err := s.branches.advance(ctx, s.started.Main, tip, commit); err != nil {
				return false, err
			}
			return true, s.pushMain(ctx, commit)
		}
	}
	return false, nil
}

// mends reports whether a commit is green, and breaks nothing that later lanes have added.
func (s *steps) mends(ctx context.Context, tip, commit string) (bool, error) {
	for _, from := range []string{s.started.Base, tip} {
		if broken, err := s.brokenBy(ctx, event.Patch{From: from, To: commit}); err != nil || len(broken) > 0 {
			return false, err
		}
	}
	return true, nil
}

// parkReverted returns the events that park each merged lane whose commit has been taken back, by the loop or by a person.
func (s *steps) parkReverted(ctx context.Context, tip string) (bodies []event.Body, err error) {
	history, err := s.repo.History(ctx, s.started.Base+".."+tip, board.TaskTrailer)
	if err != nil {
		return nil, err
	}
	for _, lane := range look(s.ledger, (*board.Board).Lanes) {
		commit := history.Reverted[board.Fingerprint(lane.Task)]
		if lane.Status != event.LaneMerged || commit == "" || history.Standing[board.Fingerprint(lane.Task)] != "" {
			continue
		}
		parent, err := s.repo.Parent(ctx, commit)
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, lane.Reverted(s.started.Main, event.Patch{From: parent, To: commit})...)
	}
	return bodies, nil
}

// pushReverts makes up for a push that failed, where main has been red and no later merge has taken the revert along.
func (s *steps) pushReverts(ctx context.Context) error {
	if !s.options.Settings.Loop.Push || !look(s.ledger, (*board.Board).HadRedMain) {
		return nil
	}
	tip, err := s.checkMain(ctx)
	if err != nil {
		return err
	}
	return s.pushMain(ctx, tip)
}
