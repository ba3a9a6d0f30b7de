package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/run"
)

// land takes an approved lane as far as the loop's mode allows.
func (l *Loop) land(ctx context.Context, lane lane, receipt event.Receipt) (event.Body, error) {
	mode := l.board.Started.Merge
	if held, err := l.holdMarked(ctx, lane); held != nil || err != nil {
		return held, err
	}
	if len(lane.Checks) > 0 && (mode == event.MergeNone || mode == event.MergePR) {
		if against, err := l.judge(ctx, l.Run, receipt, lane.patch()); err != nil || len(against) > 0 {
			return parked(lane, event.CauseProof, "it passes its own check, and not the project's:\n"+describeFindings(against, false)), err
		}
	}
	if mode != event.MergeNone || l.portable() {
		// A workflow that is pushed runs with the repository's secrets, merged or not.
		if held, err := l.holdSensitive(ctx, lane); held != nil || err != nil {
			return held, err
		}
	}
	switch mode {
	case event.MergeLocal:
		return l.mergeLocally(ctx, lane, receipt)
	case event.MergePRAuto:
		return l.mergePull(ctx, lane, receipt)
	case event.MergePR:
		if _, err := l.publish(ctx, lane, receipt); err != nil {
			return nil, err
		}
	case event.MergeNone:
		if l.portable() {
			if err := l.push(ctx, worktree.Push{Ref: "refs/heads/" + lane.branch(), Commit: lane.commit}); err != nil {
				return nil, err
			}
		}
	}
	return &event.LaneEnded{Lane: lane.ID, Status: event.LaneReady, Commit: lane.commit}, nil
}

// parked blocks an approved lane until a person answers.
func parked(lane lane, cause event.Cause, reason string) *event.LaneEnded {
	return &event.LaneEnded{Lane: lane.ID, Status: event.LaneBlocked, Cause: cause, Commit: lane.commit, Reason: reason}
}

// holdMarked parks a lane whose author left the markers of a conflict, which no test need notice.
func (l *Loop) holdMarked(ctx context.Context, lane lane) (event.Body, error) {
	if lane.handover == nil {
		return nil, nil
	}
	files, err := l.repo.Marked(ctx, lane.patch())
	if err != nil || len(files) == 0 {
		return nil, err
	}
	return parked(lane, event.CauseConflict, "conflict markers are left in "+strings.Join(files, ", ")), nil
}

// landedAs returns the commit by which a task has reached main since the loop began, whoever put it there, or "".
func (l *Loop) landedAs(ctx context.Context, lane lane, tip string) (string, error) {
	if tip == l.board.Started.Base {
		return "", nil
	}
	history, err := l.repo.History(ctx, l.board.Started.Base+".."+tip, taskTrailer)
	return history.Standing[fingerprint(lane.Task)], err
}

func (l *lane) patch() event.Patch { return event.Patch{From: l.base, To: l.commit} }

func merged(lane lane, commit string) *event.LaneEnded {
	return &event.LaneEnded{Lane: lane.ID, Status: event.LaneMerged, Commit: commit}
}

// maxRaces is how often a lane starts over because someone else moved main.
const maxRaces = 5

func (l *Loop) mergeLocally(ctx context.Context, lane lane, receipt event.Receipt) (event.Body, error) {
	l.merging.Lock()
	defer l.merging.Unlock()
	for range maxRaces {
		if lane = l.lane(lane.ID); lane.merging != nil && lane.merging.Of == lane.commit {
			if ended, err := l.moveMain(ctx, lane); !errors.Is(err, worktree.ErrMoved) {
				return ended, err
			}
		}
		intent, misfit, err := l.trial(ctx, lane, receipt)
		if misfit != nil || err != nil {
			return misfit, err
		}
		if err := l.share(ctx, intent.Commit); err != nil {
			return nil, err
		}
		if err := l.record(append([]event.Body{intent}, green(lane, intent.Commit)...)...); err != nil {
			return nil, err
		}
	}
	return blocked(lane, event.CauseMerge, errors.New(l.board.Started.Main+" kept moving while the change was being proven on it")), nil
}

// green says that a commit which a lane has proven on a green main needs no other check.
func green(lane lane, commit string) []event.Body {
	if lane.fixesMain() {
		return nil
	}
	return []event.Body{&event.MainChecked{Commit: commit}}
}

// moveMain carries out the lane's stored intent, unless a process that died has done so.
func (l *Loop) moveMain(ctx context.Context, lane lane) (event.Body, error) {
	main, intent := l.board.Started.Main, lane.merging
	tip, err := l.tip(ctx, main)
	if err != nil {
		return nil, err
	}
	done, _ := l.repo.Has(ctx, tip, intent.Commit) // git may have collected a commit that never landed
	if !done {
		err = l.advanceMain(ctx, intent.Onto, intent.Commit)
	}
	switch {
	case errors.Is(err, worktree.ErrMoved), err != nil && l.portable():
		return nil, err
	case err != nil:
		return blocked(lane, event.CauseMerge, fmt.Errorf("%s was left as it is. Commit or stash what is in the way, or finish what is under way, and resume the loop: %w", main, err)), nil
	}
	return l.pushed(ctx, lane, intent.Commit), ctx.Err()
}

// pushed ends a lane whose commit is on main, once that is pushed if it should be.
func (l *Loop) pushed(ctx context.Context, lane lane, commit string) event.Body {
	if commit != "" {
		if err := l.pushMain(ctx, commit); err != nil {
			return blocked(lane, event.CauseMerge, err)
		}
	}
	return merged(lane, commit)
}

// trial rebases a lane on main and proves the result. It returns the intent to merge that, or else what becomes of the lane.
func (l *Loop) trial(ctx context.Context, lane lane, receipt event.Receipt) (intent *event.LaneMerging, misfit event.Body, err error) {
	tip, err := l.checkMain(ctx)
	if err != nil && (!errors.Is(err, errRedMain) || !lane.fixesMain()) {
		return nil, nil, err
	}
	if commit, err := l.landedAs(ctx, lane, tip); commit != "" || err != nil {
		return nil, l.pushed(ctx, lane, commit), cmp.Or(err, ctx.Err())
	}
	intent = &event.LaneMerging{Lane: lane.ID, Of: lane.commit, Onto: tip}
	intent.Commit, err = l.repo.Rebase(ctx, lane.patch(), tip)
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok {
		misfit, err = l.sendBack(ctx, lane, conflict.Error(), "Resolve the conflict markers there. A file with none is gone or has moved, and lacks its part of the change.")
		return nil, misfit, err
	}
	if proven := tip == lane.base && receipt.Proof.Scope == event.Full && len(lane.Checks) == 0; err != nil || proven {
		return intent, nil, err
	}
	rebased := event.Patch{From: tip, To: intent.Commit}
	against, err := l.judge(ctx, l.Run, receipt, rebased)
	if err == nil && len(against) == 0 && len(lane.Checks) > 0 {
		against, err = l.judge(ctx, l.optionsFor(lane), receipt, rebased)
	}
	if err != nil || len(against) == 0 {
		return intent, nil, err
	}
	misfit, err = l.sendBack(ctx, lane, "it is red there:\n"+describeFindings(against, false), describeFindings(against, true))
	return nil, misfit, err
}

// judge returns what stands against a patch, less what was accepted in the lane's run.
func (l *Loop) judge(ctx context.Context, options run.Options, receipt event.Receipt, patch event.Patch) ([]event.Finding, error) {
	p, err := run.Judge(ctx, l.host, options, receipt.Dir, patch)
	if err != nil {
		return nil, err
	}
	if !receipt.Proof.Unchecked() {
		err = l.notRun(p)
	}
	return slices.DeleteFunc(p.Blocking(), func(f event.Finding) bool {
		return slices.ContainsFunc(receipt.Proof.Findings, func(old event.Finding) bool { return old.ID == f.ID && old.Accepted != nil })
	}), err
}

// notRun is an error if there are checks and they could not be run. An unknown state is not green, unless the user says so.
func (l *Loop) notRun(p *event.Proof) error {
	if !p.Unchecked() || len(p.Checks) == 0 || l.Run.Settings.Require == event.RequireNone {
		return nil
	}
	why := strings.Join(p.Notes, " ")
	if at := slices.IndexFunc(p.Findings, event.Finding.LeavesUnchecked); at >= 0 {
		why = p.Findings[at].Message
	}
	return fmt.Errorf("the checks could not be run: %s", why)
}

// sendBack gives a change that does not fit main to an author once, and then parks it. One that was pushed is never rewritten.
func (l *Loop) sendBack(ctx context.Context, lane lane, trouble, detail string) (event.Body, error) {
	main := l.board.Started.Main
	if lane.rebases > 0 || lane.pull != nil {
		return parked(lane, event.CauseConflict, main+" has moved on, and "+trouble), nil
	}
	return l.handOver(ctx, lane, event.Rebase, fmt.Sprintf(
		"This task was done once, and that work is in your files. Meanwhile %s has moved on, and %s\nMake it fit the code as it now is.\n\n%s", main, trouble, detail))
}

// holdSensitive parks a lane that changes a sensitive file, until a person lets that very commit through.
func (l *Loop) holdSensitive(ctx context.Context, lane lane) (event.Body, error) {
	files, err := l.repo.Changed(ctx, lane.patch())
	files = l.Run.Settings.Loop.SensitiveOf(files)
	if err != nil || len(files) == 0 || lane.consent == lane.commit {
		return nil, err
	}
	return parked(lane, event.CauseSensitive, "it is approved, and changes sensitive files: "+strings.Join(files, ", ")), nil
}
