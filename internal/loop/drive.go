package loop

import (
	"context"
	"errors"
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/disk"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/run"
)

// Drive works until no lane can go on, and lets the loop go. When ctx ends, every lane stops cleanly;
// with run.ErrSuspended as the cause, the loop is left as after a crash.
// An error means that the journal could not be written; the loop is then interrupted, and can be resumed.
func (l *Loop) Drive(ctx context.Context) (event.LoopReport, error) {
	defer l.Abandon()
	var background sync.WaitGroup
	defer background.Wait()
	ctx, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	l.ledger.halt = halt
	if err := l.Save(); err != nil {
		return event.LoopReport{Loop: l.ID()}, err
	}
	background.Go(func() { l.readMail(ctx) })
	d := &driver{steps: l.steps, coordinator: board.NewCoordinator(), rested: make(chan string)}
	if l.started.Watches {
		if err := l.beginDay(true); err != nil {
			return l.Report(), err
		}
		d.standingBy.Go(func() { l.standBy(ctx) })
	}
	err := d.drive(ctx)
	if errors.Is(err, run.ErrSuspended) {
		err = nil
	}
	return l.Report(), err
}

// readMail takes in a stop or an answer from another process, until ctx ends.
func (l *Loop) readMail(ctx context.Context) {
	due := l.ledger.journal.MailDue()
	for {
		select {
		case <-ctx.Done():
			return
		case <-due:
		}
		mail, _ := l.ledger.journal.Mail() // it stays due, and is read again soon
		for _, m := range mail {
			_ = l.ledger.takeMail(m) // a failure halts the loop
			if m.Kind == store.Stop {
				l.ledger.halt(nil)
			}
		}
	}
}

// driver takes a loop's steps on this machine: the lanes' on goroutines, and the rest in turn.
type driver struct {
	*steps
	coordinator *board.Coordinator
	// rested carries the id of each lane whose step has ended.
	rested chan string
	woken  bool
	// standingBy is the goroutine that looks for new tasks and has them planned, if there is one.
	standingBy sync.WaitGroup
	// obstacle is what the last step found in the loop's way.
	obstacle error
}

func (d *driver) drive(ctx context.Context) error {
	for {
		step := d.coordinator.Next(board.Signals{Stopped: ctx.Err() != nil, Woken: d.woken})
		if step == nil {
			return nil
		}
		if err := d.perform(ctx, step); err != nil {
			return err
		}
	}
}

func (d *driver) perform(ctx context.Context, step board.Step) error {
	c := d.coordinator
	switch step := step.(type) {
	case board.Plan:
		if !d.started.Watches {
			d.obstacle = d.plan(ctx)
		}
		c.Apply(board.Planned{OK: d.obstacle == nil && !d.started.PlanOnly})
	case board.Survey:
		c.Apply(board.SurveyBegan{})
		c.Apply(d.survey(ctx))
	case board.Admit:
		var admitted board.Admitted
		admitted, d.obstacle = d.admit(ctx, step)
		c.Apply(admitted)
	case board.Launch:
		go func() {
			d.workLane(ctx, step.Lane)
			d.rested <- step.Lane
		}()
		c.Apply(board.Launched{})
	case board.Wait:
		d.wait(ctx)
	case board.Drain:
		for !c.Idle() {
			c.Apply(board.LaneRested{Lane: <-d.rested})
		}
		c.Apply(board.Drained{})
	case board.Finish:
		if d.obstacle == nil && ctx.Err() == nil && !d.started.PlanOnly && !d.started.Watches {
			d.obstacle = d.finish(ctx)
		}
		c.Apply(board.Finished{})
	case board.End:
		if d.started.Watches && !step.Stopped {
			d.idle(ctx)
			c.Apply(board.Ended{})
			return nil
		}
		d.standingBy.Wait()
		ended, err := d.end(ctx, step.Stopped)
		c.Apply(board.Ended{OK: ended})
		return err
	}
	return nil
}

func (d *driver) survey(ctx context.Context) board.Outcome {
	d.woken = false
	d.obstacle = nil
	if ctx.Err() != nil {
		return board.CutOff{}
	}
	view := look(d.ledger, (*board.Board).View)
	// Here movingMain orders the merges, so lanes can wait for their CI side by side.
	view.Serial = false
	return board.Surveyed{View: view}
}

func (d *driver) wait(ctx context.Context) {
	select {
	case lane := <-d.rested:
		d.coordinator.Apply(board.LaneRested{Lane: lane})
	case <-d.ledger.changed:
		d.woken = true
	case <-ctx.Done():
	}
}

// idle stands in for the end of a loop that stands by. It says what holds the waiting lanes, and waits for anything to change.
func (d *driver) idle(ctx context.Context) {
	_ = recordObstacle(ctx, d.ledger, d.obstacle) // a failure halts the loop
	d.obstacle = nil
	d.wait(ctx)
}

// workLane takes a lane as far as it can go: one that is approved goes straight on to land, and keeps its named locks.
// One that is stopped, or kept waiting by a red main, stays as it is.
func (d *driver) workLane(ctx context.Context, id string) {
	err := d.takeLaneSteps(ctx, id, board.Author, board.Land)
	switch {
	case errors.Is(err, disk.ErrFull):
		d.ledger.halt(journalError{err})
	case err != nil && ctx.Err() == nil && !errors.Is(err, board.ErrRedMain):
		_ = d.ledger.record(d.ledger.lane(id).Blocked(event.CauseError, err)) // a failure halts the loop
		d.tellOfBlock(ctx, d.ledger.lane(id))
	}
}

// end stores the loop's end, unless it was interrupted or suspended, which is then the error.
func (d *driver) end(ctx context.Context, stopped bool) (ended bool, err error) {
	cause := context.Cause(ctx)
	if failure, ok := errors.AsType[journalError](cause); ok {
		return false, failure.error
	}
	if errors.Is(cause, run.ErrSuspended) {
		return false, cause
	}
	ctx = context.WithoutCancel(ctx)
	for _, lane := range look(d.ledger, (*board.Board).Lanes) {
		d.tidy(ctx, lane)
	}
	ended, err = d.ledger.end(d.runtime.Store, func(*board.Board) board.Ending { return board.Ending{Stopped: stopped, Obstacle: d.obstacle} })
	if ended {
		saveHandoff(ctx, d.runtime.Store, d.ledger.board)
	}
	return ended, err
}
