package run

import (
	"context"
	"errors"
	"time"

	"github.com/tenon/tenon/event"
)

// park lets the run go until the given time, or until a person answers.
func (r *Run) park(ctx context.Context, cause event.Cause, reason string, due time.Time) error {
	r.parkedUntil = due.UTC()
	return r.end(ctx, event.Outcome{Status: event.Waiting, Cause: cause, Reason: reason})
}

// end ends whatever the run started, records the files as they are left, and stores the last event.
// It returns without that if a message or a changed file gives the engine something new to decide.
func (r *Run) end(ctx context.Context, outcome event.Outcome) error {
	if err := r.awaitWorkers(); err != nil {
		return err
	}
	if outcome.Status == event.Succeeded {
		before := r.journal.Seq()
		if err := r.readMail(); err != nil || r.journal.Seq() != before {
			return err
		}
	}
	// A stop must not cut the last records short.
	lasting := context.WithoutCancel(ctx)
	decidedOn := r.state.Tree()
	_, failure := r.freezeFiles(lasting)
	if r.state.MustLookAgain(decidedOn, outcome, ctx.Err() != nil) {
		return nil
	}
	if failure = errors.Join(failure, r.recordLosses(lasting)); failure != nil {
		if outcome.Status == event.Succeeded {
			outcome = event.Outcome{Status: event.Failed, Cause: event.CauseWorkspace, Reason: "the files could not be recorded"}
		}
		if err := r.notice("The last changes could not be recorded: %v", failure); err != nil {
			return err
		}
	}
	outcome, err := r.recordProtection(outcome)
	if err != nil {
		return err
	}
	return r.recordEnd(lasting, outcome)
}

func (r *Run) recordEnd(ctx context.Context, outcome event.Outcome) error {
	switch outcome.Status {
	case event.Waiting:
		return r.recordNow(&event.RunWaiting{Cause: outcome.Cause, Reason: outcome.Reason, Due: r.parkedUntil})
	case event.Running:
		return r.recordNow(&event.RunQueued{})
	case event.Failed:
		if err := r.site.CheckSpace(); err != nil {
			return err
		}
	case event.Succeeded:
		if err := r.publish(ctx); err != nil {
			return err
		}
	}
	return r.recordNow(&event.RunEnded{Outcome: outcome})
}

// publish hands the commit of a cluster's run to the remote. A loop does that for its own runs.
func (r *Run) publish(ctx context.Context) error {
	receipt := r.receipt()
	if !r.site.Portable() || receipt.Loop != "" || receipt.Worktree.Commit == "" {
		return nil
	}
	if err := r.flush(); err != nil {
		return err
	}
	if failure := r.site.Publish(ctx, *receipt.Worktree); failure != nil {
		return r.notice("The branch was not pushed: %v", failure)
	}
	return nil
}

// freezeFiles ends the models' processes and records the files, so that nothing of the run's changes them afterwards.
// It reports whether they differ from the tree that the engine was deciding on.
func (r *Run) freezeFiles(ctx context.Context) (moved bool, err error) {
	before := r.state.Tree()
	r.workplaces.closeReviewer()
	if !r.site.Files.Present() {
		return false, nil
	}
	err = errors.Join(r.resetAuthor(), r.finishWriting(ctx))
	if r.state.Tree() == before {
		return false, err
	}
	if unsettled := r.state.Unsettled(before); unsettled != nil {
		return false, unsettled
	}
	return true, err
}
