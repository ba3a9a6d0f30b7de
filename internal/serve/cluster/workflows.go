package cluster

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/tenon/tenon/internal/loop/board"
)

// activityTimeout is the time limit of every activity, since Temporal requires one. A run has its own
// limit, and a dead worker is found by its missing heartbeat.
const activityTimeout = 365 * 24 * time.Hour

// startActivity starts the named activity, which Temporal tries again until it succeeds or ctx ends.
func (j workflowInput) startActivity(ctx workflow.Context, queue, name string, args ...any) workflow.Future {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: activityTimeout, HeartbeatTimeout: j.Heartbeat, WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 10 * time.Second},
	}), name, append([]any{j.ID}, args...)...)
}

// driveRun is the workflow of a run. It has the run driven, and then waits until the run is next due or a signal wakes
// it. It ends if the run has no due time, and Wake then starts a new workflow.
func driveRun(ctx workflow.Context, j workflowInput) error {
	wake := workflow.GetSignalChannel(ctx, wakeSignal)
	discardSignals(wake)
	var due time.Time
	if err := j.startActivity(ctx, j.Queue, "Drive").Get(ctx, &due); err != nil {
		return err
	}
	if !due.IsZero() {
		untilDue := max(due.Sub(workflow.Now(ctx)), time.Second)
		if _, err := workflow.AwaitWithTimeout(ctx, untilDue, func() bool { return wake.Len() > 0 }); err != nil {
			return err
		}
	} else if wake.Len() == 0 {
		return nil
	}
	discardSignals(wake)
	return workflow.NewContinueAsNewError(ctx, runWorkflow, j)
}

// discardSignals empties a channel of signals, and reports whether it had any.
func discardSignals(signals workflow.ReceiveChannel) (some bool) {
	for signals.ReceiveAsync(nil) {
		some = true
	}
	return some
}

// loopDriver is the driver of a loop's coordinator on a cluster. It has each step taken as an activity.
type loopDriver struct {
	workflowInput
	coordinator *board.Coordinator
	// ctx lasts as long as the workflow, and work ends when the loop is told to stop.
	ctx, work workflow.Context
	wake      workflow.ReceiveChannel
}

// driveLoop is the workflow of a loop. It ends when the loop has, or continues as a new workflow when its history has grown long.
func driveLoop(ctx workflow.Context, j workflowInput) error {
	work, stop := workflow.WithCancel(ctx)
	d := &loopDriver{workflowInput: j, coordinator: board.NewCoordinator(), ctx: ctx, work: work, wake: workflow.GetSignalChannel(ctx, wakeSignal)}
	workflow.Go(ctx, func(ctx workflow.Context) {
		workflow.GetSignalChannel(ctx, stopSignal).Receive(ctx, nil)
		stop()
	})
	listening, hangUp := workflow.WithCancel(ctx)
	listener := d.startActivity(listening, controlQueue(j.Queue), "Listen")
	ended, err := d.drive()
	if !ended {
		hangUp()
	}
	_ = listener.Get(ctx, nil) // wait until Listen has ended, and so has released the loop's journal
	if err == nil && !ended && work.Err() != nil {
		ended, err = d.end(true) // a stop that came just now would be lost to the next workflow
	}
	if err != nil {
		return err
	}
	if ended && !discardSignals(d.wake) {
		return nil // nothing has resumed the loop since it ended
	}
	discardSignals(d.wake)
	return workflow.NewContinueAsNewError(ctx, loopWorkflow, j)
}

func (d *loopDriver) next() board.Step {
	return d.coordinator.Next(board.Signals{
		Stopped: d.work.Err() != nil,
		Woken:   d.wake.Len() > 0,
		Renew:   workflow.GetInfo(d.ctx).GetContinueAsNewSuggested(),
	})
}

// drive takes steps until the loop has ended, or a new workflow should take over.
func (d *loopDriver) drive() (ended bool, err error) {
	for {
		step := d.next()
		if _, renew := step.(board.Renew); renew || step == nil {
			return !renew, nil
		}
		if err := d.perform(step); err != nil {
			return false, err
		}
	}
}

// perform takes one step. An activity is tried again until it goes through, so only a stop makes one fail.
func (d *loopDriver) perform(step board.Step) error {
	c := d.coordinator
	switch step := step.(type) {
	case board.Plan:
		var planned bool
		err := d.startActivity(d.work, d.Queue, "Plan").Get(d.ctx, &planned)
		c.Apply(board.Planned{OK: err == nil && planned})
	case board.Survey:
		discardSignals(d.wake)
		c.Apply(board.SurveyBegan{})
		var surveyed board.Surveyed
		err := d.startActivity(d.work, controlQueue(d.Queue), "Survey").Get(d.ctx, &surveyed.View)
		c.Apply(unlessCutOff(surveyed, err))
	case board.Admit:
		var admitted board.Admitted
		err := d.startActivity(d.work, d.Queue, "Admit", step.Picked, step.Landing).Get(d.ctx, &admitted)
		c.Apply(unlessCutOff(admitted, err))
	case board.Launch:
		done := d.startActivity(d.work, d.Queue, string(step.Step), step.Lane)
		workflow.Go(d.ctx, func(ctx workflow.Context) {
			_ = done.Get(ctx, nil)
			c.Apply(board.LaneRested{Lane: step.Lane})
		})
		c.Apply(board.Launched{})
	case board.Wait:
		return workflow.Await(d.ctx, func() bool { return d.next() != step })
	case board.Drain:
		err := workflow.Await(d.ctx, c.Idle)
		c.Apply(board.Drained{})
		return err
	case board.Finish:
		_ = d.startActivity(d.work, d.Queue, "Finish").Get(d.ctx, nil)
		c.Apply(board.Finished{})
	case board.End:
		ended, err := d.end(step.Stopped)
		c.Apply(board.Ended{OK: ended})
		return err
	}
	return nil
}

func unlessCutOff(outcome board.Outcome, err error) board.Outcome {
	if err != nil {
		return board.CutOff{}
	}
	return outcome
}

func (d *loopDriver) end(stopped bool) (ended bool, err error) {
	discardSignals(d.wake)
	err = d.startActivity(d.ctx, controlQueue(d.Queue), "End", stopped).Get(d.ctx, &ended)
	return ended, err
}
