package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
)

// revertOffender takes back the newest of the loop's merges without which main is green, and reports whether there is one.
// It needs no stored intent: whoever next checks main finds the revert there, and parks the lane.
func (l *Loop) revertOffender(ctx context.Context, tip string) (bool, error) {
	l.merging.Lock()
	defer l.merging.Unlock()
	for _, id := range slices.Backward(look(l, func(b *Board) []string { return slices.Clone(b.merges) })) {
		lane := l.lane(id)
		if lane.status != event.LaneMerged || lane.fixesMain() {
			continue
		}
		commit, err := l.repo.Revert(ctx, lane.end.Commit, tip, "Tests that passed before the loop began fail with it, and pass without it.")
		if _, conflicts := errors.AsType[*worktree.ConflictError](err); conflicts {
			continue
		}
		var mends bool
		if err == nil {
			mends, err = l.mends(ctx, tip, commit)
		}
		if err != nil {
			return false, err
		}
		if mends {
			if err := l.advanceMain(ctx, tip, commit); err != nil {
				return false, err
			}
			return true, l.pushMain(ctx, commit)
		}
	}
	return false, nil
}

// mends reports whether a commit is green, and breaks nothing that later lanes have added.
func (l *Loop) mends(ctx context.Context, tip, commit string) (bool, error) {
	for _, from := range []string{l.board.Started.Base, tip} {
		if broken, err := l.brokenBy(ctx, event.Patch{From: from, To: commit}); err != nil || len(broken) > 0 {
			return false, err
		}
	}
	return true, nil
}

// parkReverted returns the events that park each merged lane whose commit has been taken back, by the loop or by a person.
func (l *Loop) parkReverted(ctx context.Context, tip string) (bodies []event.Body, err error) {
	history, err := l.repo.History(ctx, l.board.Started.Base+".."+tip, taskTrailer)
	if err != nil {
		return nil, err
	}
	for _, lane := range look(l, (*Board).snapshot) {
		commit := history.Reverted[fingerprint(lane.Task)]
		if lane.status != event.LaneMerged || commit == "" || history.Standing[fingerprint(lane.Task)] != "" {
			continue
		}
		parent, err := l.repo.Parent(ctx, commit)
		if err != nil {
			return nil, err
		}
		why := fmt.Sprintf("its commit %.10s was reverted on %s", commit, l.board.Started.Main)
		bodies = append(bodies,
			&event.LaneHandedOver{
				Lane: lane.ID, Why: event.Reverted, Work: event.Patch{From: parent, To: commit}, Tip: lane.commit,
				Note: "This task was done once, and that work is in your files, but " + why + ". Find out why, and mend that.",
			},
			&event.LaneEnded{Lane: lane.ID, Status: event.LaneBlocked, Cause: event.CauseReverted, Reason: why})
	}
	return bodies, nil
}

// pushReverts makes up for a push that failed, where main has been red and no later merge has taken the revert along.
func (l *Loop) pushReverts(ctx context.Context) error {
	if !l.Run.Settings.Loop.Push || !slices.ContainsFunc(look(l, (*Board).snapshot), func(lane lane) bool { return lane.fixesMain() }) {
		return nil
	}
	tip, err := l.checkMain(ctx)
	if err != nil {
		return err
	}
	return l.pushMain(ctx, tip)
}
