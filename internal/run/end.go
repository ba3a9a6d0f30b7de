package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/site"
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

// namedLosses is how many deleted ignored files a receipt names.
const namedLosses = 5

// recordLosses records the ignored files, and flags what the run deleted that no diff shows: those, and git directories.
func (r *Run) recordLosses(ctx context.Context) error {
	unrecorded := r.checkpoints.updateAtRest(ctx)
	files := r.site.Files
	if r.files.Ignored == "" || !files.Present() {
		return unrecorded
	}
	var flags []event.Body
	for _, path := range files.LostGitDirs(ctx, site.SavedGitDirs(r.runtime.Store, r.ID())) {
		flags = append(flags, &event.Flagged{Flag: event.FlagHistoryRemoved, Subject: path})
	}
	removed, err := r.removedIgnored(ctx)
	if err != nil {
		return errors.Join(unrecorded, err)
	}
	for _, path := range removed[:min(len(removed), namedLosses)] {
		flags = append(flags, &event.Flagged{Flag: event.FlagIgnoredRemoved, Subject: path})
	}
	if more := len(removed) - namedLosses; more > 0 {
		flags = append(flags, &event.Flagged{Flag: event.FlagIgnoredRemoved, Subject: fmt.Sprintf("%d more", more)})
	}
	return errors.Join(unrecorded, r.record(flags...))
}

// removedIgnored returns the ignored files that the run has deleted since it was last taken up, and had not made.
func (r *Run) removedIgnored(ctx context.Context) (removed []string, err error) {
	made := map[string]bool{}
	for _, span := range r.ignoredSpans {
		changes, err := r.site.Files.RootChanges(ctx, span.Before.Ignored, span.After.Ignored)
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			if c.Before == "" {
				made[c.Path] = true
			}
			_, missing := os.Lstat(filepath.Join(r.site.Files.Root, c.Path))
			if c.After == "" && missing != nil && !made[c.Path] && !workspace.IsInCache(c.Path) {
				removed = append(removed, c.Path)
			}
		}
	}
	slices.Sort(removed)
	return slices.Compact(removed), nil
}
