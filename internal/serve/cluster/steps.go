package cluster

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/run"
)

// retriedAttempts is how many times a step is tried, perhaps on other workers, before its error is recorded for a person.
const retriedAttempts = 4

// missingWorkAttempts is how many times work that is missing from this worker's journal is left
// to other workers. After that it counts as removed.
const missingWorkAttempts = 30

// steps are the activities, each under its method's name.
type steps struct{ w *worker }

// perform runs one step of the run or loop id as an activity, with heartbeats. The step's context ends with the activity's or
// with until, and a run is then suspended, not stopped. Steps with the same id and lockName take turns in this process.
// An error that it returns has a fixed text, to keep the real one out of Temporal's history.
func (s steps) perform(ctx, until context.Context, id, lockName string, step func(context.Context, loop.Remote) error) error {
	info := activity.GetInfo(ctx)
	inner, suspend := context.WithCancelCause(until)
	defer suspend(nil)
	defer context.AfterFunc(ctx, func() { suspend(run.ErrSuspended) })()
	go sendHeartbeats(ctx, inner, info.HeartbeatTimeout/3)
	// An attempt that was given up while this process was paused may still be using the lane's folders.
	defer s.w.stepLocks.Lock(id + " " + lockName)()
	remote := s.w.Host.RemoteLoop(id, info.Attempt <= retriedAttempts)
	remote.Shelf = &s.w.shelf
	err := step(inner, remote)
	switch {
	case err == nil, errors.Is(err, loop.ErrEnded):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, store.ErrMissing) && info.Attempt > missingWorkAttempts:
		if known, readErr := s.w.Host.Runtime.Store.Has(id); readErr == nil && !known {
			return nil // it has been removed
		}
	case errors.Is(err, store.ErrMissing):
		s.w.log.Printf("%s: %v. Does another repository use this task queue?", id, err)
	case inner.Err() == nil && !errors.Is(err, store.ErrOwned):
		s.w.log.Printf("%s: %s %s will be tried again: %v", id, info.ActivityType.Name, lockName, err)
	}
	benign := temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign}
	return temporal.NewApplicationErrorWithOptions("it will be tried again; the worker's log says why", "retry", benign)
}

// sendHeartbeats records heartbeats for the activity of ctx, until the other context ends.
func sendHeartbeats(ctx, while context.Context, every time.Duration) {
	ticks := time.NewTicker(every)
	defer ticks.Stop()
	for {
		select {
		case <-while.Done():
			return
		case <-ticks.C:
			activity.RecordHeartbeat(ctx)
		}
	}
}

// Drive drives a run until it ends or waits. It returns the time at which the run is next due, or the zero time.
func (s steps) Drive(ctx context.Context, id string) (due time.Time, err error) {
	err = s.perform(ctx, s.w.working, id, "", func(ctx context.Context, l loop.Remote) error {
		if err := s.w.Host.GoOn(ctx, id, l.Retry); err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		last, err := s.w.Host.Runtime.Store.Last(id)
		if waiting, ok := last.Event.Body.(*event.RunWaiting); ok {
			due = waiting.Due
		}
		if err == nil && journal.IsDue(last.Event) {
			due = time.Now()
		}
		return err
	})
	return due, err
}

func (s steps) Plan(ctx context.Context, id string) (planned bool, err error) {
	err = s.perform(ctx, s.w.working, id, "", func(ctx context.Context, l loop.Remote) (err error) {
		planned, err = l.Plan(ctx)
		return err
	})
	return planned, err
}

func (s steps) Survey(ctx context.Context, id string) (v board.View, err error) {
	err = s.perform(ctx, s.w.working, id, "", func(_ context.Context, l loop.Remote) error {
		whole, err := l.Survey()
		v = viewForHistory(whole, id)
		return err
	})
	return v, err
}

func (s steps) Admit(ctx context.Context, id string, picked, landing []string) (a board.Admitted, err error) {
	err = s.perform(ctx, s.w.working, id, "", func(ctx context.Context, l loop.Remote) (err error) {
		a, err = l.Admit(ctx, board.Admit{Picked: picked, Landing: landing})
		return err
	})
	// An earlier attempt may have changed the board before it was cut off.
	a.Changed = a.Changed || activity.GetInfo(ctx).Attempt > 1
	return a, err
}

func (s steps) Author(ctx context.Context, id, lane string) error {
	return s.perform(ctx, s.w.working, id, lane, func(ctx context.Context, l loop.Remote) error { return l.Lane(ctx, lane, board.Author) })
}

func (s steps) Land(ctx context.Context, id, lane string) error {
	return s.perform(ctx, s.w.working, id, lane, func(ctx context.Context, l loop.Remote) error { return l.Lane(ctx, lane, board.Land) })
}

func (s steps) Finish(ctx context.Context, id string) error {
	return s.perform(ctx, s.w.working, id, "", func(ctx context.Context, l loop.Remote) error { return l.Finish(ctx) })
}

func (s steps) End(ctx context.Context, id string, stopped bool) (ended bool, err error) {
	err = s.perform(ctx, s.w.working, id, "", func(ctx context.Context, l loop.Remote) error {
		err := l.End(ctx, stopped)
		ended = err != nil // End returns ErrEnded once it has ended the loop, and any other error has it tried again
		return err
	})
	return ended, err
}

// Listen takes a loop's mail, and signals the workflow for each stop and each answer. A later attempt first wakes the
// workflow, as an earlier one may have taken an answer without signalling it.
func (s steps) Listen(ctx context.Context, id string) error {
	info := activity.GetInfo(ctx)
	return s.perform(ctx, s.w.listening, id, "/mail", func(ctx context.Context, l loop.Remote) error {
		tell := func(stop bool) error {
			signal := wakeSignal
			if stop {
				signal = stopSignal
			}
			return s.w.temporal.SignalWorkflow(ctx, info.WorkflowExecution.ID, "", signal, nil)
		}
		if info.Attempt > 1 {
			if err := tell(false); err != nil {
				return err
			}
		}
		return l.Listen(ctx, tell)
	})
}
