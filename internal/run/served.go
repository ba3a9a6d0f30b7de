package run

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal/store"
)

// ErrSuspended is the cause for a context's end that sends a run back to the queue instead of stopping it.
var ErrSuspended = error(haltError{Status: event.Running, Cause: event.CauseQueued})

// Admit is Start for a server. The run has a worktree whatever its blueprint, and all that may be slow, the setup
// command and the seeds, is left to Drive.
func Admit(ctx context.Context, host Host, task Task, options Options) (*Run, error) {
	return begin(ctx, &Run{Host: host, Options: options, admitted: true}, task)
}

// ID is the run's.
func (r *Run) ID() string { return r.journal.run }

// Save stores the events of a start or a resume ahead of Drive.
func (r *Run) Save() error { return r.flush() }

// Queue stores the run as one that waits for a free place, and lets it go.
func (r *Run) Queue() error {
	defer r.Abandon()
	return errors.Join(r.record(&event.RunQueued{}), r.flush())
}

// Abandon lets a run go without driving it, and forgets the events that are not stored. If none is, nothing is left of it.
func (r *Run) Abandon() {
	r.close()
	if r.admitted && r.travel == nil && int64(len(r.journal.unstored)) == r.journal.seq {
		_ = errors.Join(worktree.Remove(context.Background(), *r.worktree), os.RemoveAll(r.Store.RunDir(r.ID()))) // the caller has the error that matters
	}
}

// prepareAdmitted runs the setup command that Admit left out.
func (r *Run) prepareAdmitted(ctx context.Context) error {
	if r.setUp || r.state.Begun() || r.state.Tree() != "" {
		return nil
	}
	var failure error
	if err := r.outside(func() { failure = r.setUpWorktree(ctx) }); err != nil || ctx.Err() != nil {
		return err
	}
	return r.orHalt(failure)
}

// park lets the run go until the given time, or until a person answers.
func (r *Run) park(ctx context.Context, cause event.Cause, reason string, due time.Time) error {
	r.due = due.UTC()
	return r.end(ctx, event.Outcome{Status: event.Waiting, Cause: cause, Reason: reason})
}

// Fail ends a run that no process drives and that cannot be taken up. A resume may try again.
func Fail(ctx context.Context, s *store.Store, id string, why error) error {
	return endAtRest(ctx, s, id, event.Outcome{Status: event.Failed, Cause: event.CauseError, Reason: why.Error()})
}
