package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/loop/board"
)

// maxRaces is how often a lane starts over because someone else moved main.
const maxRaces = 5

const conflictAdvice = "Resolve the conflict markers there. A file with none is gone or has moved, and lacks its part of the change."

// land takes an approved lane as far as the loop's mode allows, and returns the event that says how far that was.
func (s *steps) land(ctx context.Context, lane board.Lane) (event.Body, error) {
	// A pull request that was adopted may have had no run.
	receipt := event.Receipt{Dir: s.dir, Proof: &event.Proof{}}
	var err error
	if lane.Run != "" {
		var leave func()
		if receipt, leave, err = s.visit(ctx, lane.Run); err != nil {
			return nil, err
		}
		defer leave()
	}
	if parked, err := s.checkBeforeLanding(ctx, lane, receipt); parked != nil || err != nil {
		return parked, err
	}
	switch {
	case s.started.Merge == event.MergeLocal:
		return s.mergeLocally(ctx, lane, receipt)
	case s.opensPulls():
		return s.landByPull(ctx, lane, receipt)
	case s.started.Portable:
		err = s.pushBranch(ctx, lane)
	}
	return lane.Ready(), err
}

// checkBeforeLanding returns the event that parks a lane for a person, or nil if it may land.
func (s *steps) checkBeforeLanding(ctx context.Context, lane board.Lane, receipt event.Receipt) (event.Body, error) {
	if lane.Handover != nil {
		// No test need notice the markers that an author has left of a conflict.
		marked, err := s.repo.Marked(ctx, lane.Patch())
		if err != nil {
			return nil, err
		}
		if len(marked) > 0 {
			return lane.Parked(event.CauseConflict, "conflict markers are left in "+strings.Join(marked, ", ")), nil
		}
	}
	mode := s.started.Merge
	// Where the loop merges, the trial on main runs the project's checks.
	if len(lane.Checks) > 0 && (mode == event.MergeNone || mode == event.MergePR) {
		against, err := s.judge(ctx, s.options.Settings, receipt, lane.Patch())
		if err != nil {
			return nil, err
		}
		if len(against) > 0 {
			return lane.Parked(event.CauseProof, "it passes its own check, and not the project's:\n"+board.DescribeFindings(against, false)), nil
		}
	}
	// A workflow that is pushed runs with the repository's secrets, merged or not. A branch on this machine runs nothing.
	if mode == event.MergeNone && !s.started.Portable {
		return nil, nil
	}
	next := lane.Patch()
	if lane.Pull != nil {
		next.From = lane.Head
	}
	changed, err := s.ownFilesAmong(ctx, lane, next)
	if err != nil {
		return nil, err
	}
	return lane.ParkIfSensitive(s.options.Settings.Loop.SensitiveOf(changed)), nil
}

// ownFilesAmong lists the files of a patch that are the lane's doing, and not that of a main which it merges in.
func (s *steps) ownFilesAmong(ctx context.Context, lane board.Lane, patch event.Patch) ([]string, error) {
	changed, err := s.repo.Changed(ctx, patch)
	if err != nil || patch == lane.Patch() {
		return changed, err
	}
	own, err := s.repo.Changed(ctx, lane.Patch())
	if err == nil && lane.Round != nil {
		var before []string
		before, err = s.repo.Changed(ctx, lane.Round.Work)
		own = append(own, before...)
	}
	return slices.DeleteFunc(changed, func(file string) bool { return !slices.Contains(own, file) }), err
}

// landedAs returns the commit by which a task has reached main since the loop began, whoever put it there, or "".
func (s *steps) landedAs(ctx context.Context, lane board.Lane, tip string) (string, error) {
	if tip == s.started.Base {
		return "", nil
	}
	history, err := s.repo.History(ctx, s.started.Base+".."+tip, board.TaskTrailer)
	return history.Standing[board.Fingerprint(lane.Task)], err
}

// mergeLocally tries a lane on main, stores the intent to merge it, and then moves main.
func (s *steps) mergeLocally(ctx context.Context, lane board.Lane, receipt event.Receipt) (event.Body, error) {
	s.movingMain.Lock()
	defer s.movingMain.Unlock()
	for range maxRaces {
		lane = s.ledger.lane(lane.ID)
		if lane.Merging != nil && lane.Merging.Of == lane.Commit {
			if ended, err := s.moveMain(ctx, lane); !errors.Is(err, worktree.ErrMoved) {
				return ended, err
			}
		}
		intent, instead, err := s.tryOnMain(ctx, lane, receipt)
		if instead != nil || err != nil {
			return instead, err
		}
		if err := s.branches.share(ctx, intent.Commit); err != nil {
			return nil, err
		}
		if err := s.ledger.record(append([]event.Body{intent}, lane.Green(intent.Commit)...)...); err != nil {
			return nil, err
		}
	}
	return lane.Blocked(event.CauseMerge, s.errMainKeptMoving()), nil
}

func (s *steps) errMainKeptMoving() error {
	return errors.New(s.started.Main + " kept moving while the change was being proven on it")
}

// moveMain carries out the lane's stored intent, unless a process that died has done so.
func (s *steps) moveMain(ctx context.Context, lane board.Lane) (event.Body, error) {
	main := s.started.Main
	intent := lane.Merging
	tip, err := s.branches.tip(ctx, main)
	if err != nil {
		return nil, err
	}
	done, _ := s.repo.Has(ctx, tip, intent.Commit) // git may have collected a commit that never landed
	switch {
	case done:
	case lane.MadeAs != "" && s.branches.worktreeOf(s.started.LandsRun) == nil:
		err = s.repo.AdvancePast(ctx, main, event.Patch{From: intent.Onto, To: intent.Commit}, lane.MadeAs)
	default:
		err = s.branches.advance(ctx, main, intent.Onto, intent.Commit)
	}
	switch {
	case err == nil:
		return s.pushMerged(ctx, lane, intent.Commit), ctx.Err()
	case errors.Is(err, worktree.ErrMoved), s.started.Portable:
		return nil, err
	}
	// The user's checkout is in the way.
	err = fmt.Errorf("%s was left as it is: %w, and then resume", main, err)
	return lane.Blocked(event.CauseMerge, err), nil
}

// pushMerged ends a lane whose commit is on main, once that is pushed if it should be.
func (s *steps) pushMerged(ctx context.Context, lane board.Lane, commit string) event.Body {
	if err := s.pushMain(ctx, commit); err != nil {
		return lane.Blocked(event.CauseMerge, err)
	}
	return lane.Merged(commit)
}

// tryOnMain rebases a lane on main and proves the result. It returns the intent to merge that, or what becomes of the lane instead.
func (s *steps) tryOnMain(ctx context.Context, lane board.Lane, receipt event.Receipt) (intent *event.LaneMerging, instead event.Body, err error) {
	tip, obstacle := s.checkMain(ctx)
	if !lane.MayPass(obstacle) {
		return nil, nil, obstacle
	}
	landed, err := s.landedAs(ctx, lane, tip)
	if err != nil {
		return nil, nil, err
	}
	if landed != "" {
		return nil, s.pushMerged(ctx, lane, landed), ctx.Err()
	}
	rebased, err := s.repo.Rebase(ctx, lane.Patch(), tip)
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok {
		instead, err = s.carryOut(ctx, lane, lane.Misfit(s.started.Main, conflict.Error(), conflictAdvice))
		return nil, instead, err
	}
	intent = &event.LaneMerging{Lane: lane.ID, Of: lane.Commit, Onto: tip, Commit: rebased}
	if err != nil || lane.ProvenOn(tip, receipt) {
		return intent, nil, err
	}
	against, err := s.judgeByAllChecks(ctx, lane, receipt, event.Patch{From: tip, To: rebased})
	if err != nil || len(against) == 0 {
		return intent, nil, err
	}
	misfit := lane.Misfit(s.started.Main, "it is red there:\n"+board.DescribeFindings(against, false), board.DescribeFindings(against, true))
	instead, err = s.carryOut(ctx, lane, misfit)
	return nil, instead, err
}

// judgeByAllChecks is judge by the project's checks, and then by the lane's own.
func (s *steps) judgeByAllChecks(ctx context.Context, lane board.Lane, receipt event.Receipt, patch event.Patch) ([]event.Finding, error) {
	against, err := s.judge(ctx, s.options.Settings, receipt, patch)
	if err != nil || len(against) > 0 || len(lane.Checks) == 0 {
		return against, err
	}
	options, err := s.optionsFor(lane)
	if err != nil {
		return nil, err
	}
	return s.judge(ctx, options.Settings, receipt, patch)
}

// judge returns what stands against a patch, less what was accepted in the lane's run.
func (s *steps) judge(ctx context.Context, settings config.Settings, receipt event.Receipt, patch event.Patch) ([]event.Finding, error) {
	p, err := s.prove(ctx, settings, receipt.Dir, patch)
	if err != nil {
		return nil, err
	}
	if !receipt.Proof.Unchecked() {
		err = board.CheckRan(p, s.options.Settings.Require)
	}
	return board.Against(p, receipt.Proof), err
}
