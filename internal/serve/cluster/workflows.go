package cluster

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/tenon/tenon/internal/loop/board"
)

// forever stands where Temporal wants a limit. A run has its own, and a worker that dies is known by its heartbeat.
const forever = 365 * 24 * time.Hour

// start has a step taken, again and again until it goes through or ctx ends.
func (j job) start(ctx workflow.Context, queue, name string, args ...any) workflow.Future {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: forever, HeartbeatTimeout: j.Heartbeat, WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 10 * time.Second},
	}), name, append([]any{j.ID}, args...)...)
}

// driveRun has a run driven whenever it is due. A run that waits for longer than any timer is woken by a signal.
func driveRun(ctx workflow.Context, j job) error {
	wake := workflow.GetSignalChannel(ctx, wakeSignal)
	drain(wake)
	var due time.Time
	if err := j.start(ctx, j.Queue, "Drive").Get(ctx, &due); err != nil {
		return err
	}
	if !due.IsZero() {
		if _, err := workflow.AwaitWithTimeout(ctx, max(due.Sub(workflow.Now(ctx)), time.Second), func() bool { return wake.Len() > 0 }); err != nil {
			return err
		}
	} else if wake.Len() == 0 {
		return nil
	}
	drain(wake)
	return workflow.NewContinueAsNewError(ctx, runWorkflow, j)
}

func drain(signals workflow.ReceiveChannel) (some bool) {
	for signals.ReceiveAsync(nil) {
		some = true
	}
	return some
}

// loopDriver is the driver of a loop's coordinator on a cluster. It has each step taken as an activity.
type loopDriver struct {
	job
	coordinator *board.Coordinator
	// ctx lasts, and work ends with a stop.
	ctx, work workflow.Context
	wake      workflow.ReceiveChannel
}

// driveLoop ends when the loop has, or goes on as a new workflow when its history has grown long.
func driveLoop(ctx workflow.Context, j job) error {
	work, stop := workflow.WithCancel(ctx)
	d := &loopDriver{job: j, coordinator: board.NewCoordinator(), ctx: ctx, work: work, wake: workflow.GetSignalChannel(ctx, wakeSignal)}
	workflow.Go(ctx, func(ctx workflow.Context) {
		workflow.GetSignalChannel(ctx, stopSignal).Receive(ctx, nil)
		stop()
	})
	listening, hangUp := workflow.WithCancel(ctx)
	listener := d.start(listening, controlQueue(j.Queue), "Listen")
	ended, err := d.drive()
	if !ended {
		hangUp()
	}
	_ = listener.Get(ctx, nil) // it ends with the loop, and has then let the journal go
	if err == nil && !ended && work.Err() != nil {
		ended, err = d.end(true) // a stop that came just now would be lost to the next workflow
	}
	if err != nil || ended && !drain(d.wake) {
		return err
	}
	drain(d.wake)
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
		err := d.start(d.work, d.Queue, "Plan").Get(d.ctx, &planned)
		c.Apply(board.Planned{OK: err == nil && planned})
	case board.Survey:
		drain(d.wake)
		c.Apply(board.SurveyBegan{})
		var surveyed board.Surveyed
		err := d.start(d.work, controlQueue(d.Queue), "Survey").Get(d.ctx, &surveyed.View)
		c.Apply(unlessCutOff(surveyed, err))
	case board.Admit:
		var admitted board.Admitted
		err := d.start(d.work, d.Queue, "Admit", step.Picked, step.Landing).Get(d.ctx, &admitted)
		c.Apply(unlessCutOff(admitted, err))
	case board.Launch:
		done := d.start(d.work, d.Queue, string(step.Step), step.Lane)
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
		_ = d.start(d.work, d.Queue, "Finish").Get(d.ctx, nil)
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
	drain(d.wake)
	err = d.start(d.ctx, controlQueue(d.Queue), "End", stopped).Get(d.ctx, &ended)
	return ended, err
}
