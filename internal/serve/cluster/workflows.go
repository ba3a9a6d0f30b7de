package cluster

import (
	"maps"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/tenon/tenon/internal/engine/schedule"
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

// coordinator is a loop's. It remembers only which lanes it has a step under way for.
type coordinator struct {
	job
	// ctx lasts, and work ends with a stop.
	ctx, work workflow.Context
	wake      workflow.ReceiveChannel
	busy      map[string]bool
	landing   int
	// news is set when a lane's step has ended since the last survey.
	news bool
}

// driveLoop ends when the loop has, or goes on as a new workflow when its history has grown long.
func driveLoop(ctx workflow.Context, j job) error {
	work, stop := workflow.WithCancel(ctx)
	c := &coordinator{job: j, ctx: ctx, work: work, wake: workflow.GetSignalChannel(ctx, wakeSignal), busy: map[string]bool{}}
	workflow.Go(ctx, func(ctx workflow.Context) {
		workflow.GetSignalChannel(ctx, stopSignal).Receive(ctx, nil)
		stop()
	})
	listening, hangUp := workflow.WithCancel(ctx)
	listener := c.start(listening, controlQueue(j.Queue), "Listen")
	ended, err := c.drive()
	if !ended {
		hangUp()
	}
	_ = listener.Get(ctx, nil) // it ends with the loop, and has then let the journal go
	if err == nil && !ended && work.Err() != nil {
		ended, err = c.end()
	}
	if err != nil || ended && !drain(c.wake) {
		return err
	}
	drain(c.wake)
	return workflow.NewContinueAsNewError(ctx, loopWorkflow, j)
}

func (c *coordinator) drive() (ended bool, err error) {
	for !ended && err == nil {
		var planned bool
		if c.start(c.work, c.Queue, "Plan").Get(c.ctx, &planned) == nil && planned {
			c.coordinate()
		}
		if err := workflow.Await(c.ctx, func() bool { return len(c.busy) == 0 }); err != nil || c.work.Err() == nil && c.historyIsLong() {
			return false, err
		}
		_ = c.start(c.work, c.Queue, "Finish").Get(c.ctx, nil) // only a stop fails it
		ended, err = c.end()
	}
	return ended, err
}

func (c *coordinator) historyIsLong() bool {
	return workflow.GetInfo(c.ctx).GetContinueAsNewSuggested()
}

func (c *coordinator) end() (ended bool, err error) {
	drain(c.wake)
	err = c.start(c.ctx, controlQueue(c.Queue), "End", c.work.Err() != nil).Get(c.ctx, &ended)
	return ended, err
}

// coordinate starts lanes until none is busy and none can be started, or until a stop.
func (c *coordinator) coordinate() {
	for !c.historyIsLong() {
		idle := len(c.busy) == 0
		c.news = false
		drain(c.wake)
		changed, err := c.dispatch()
		if err != nil || idle && len(c.busy) == 0 && !changed && !c.news {
			return
		}
		if workflow.Await(c.work, func() bool { return changed || c.news || c.wake.Len() > 0 }) != nil {
			return
		}
	}
}

// dispatch reports whether it has changed the board.
func (c *coordinator) dispatch() (bool, error) {
	var v view
	idle := c.snapshot()
	if err := c.start(c.work, controlQueue(c.Queue), "Survey").Get(c.ctx, &v); err != nil {
		return false, err
	}
	var landing []string
	for _, t := range v.Tasks {
		if idle(t.ID) && t.Status == schedule.Running {
			c.launch("Author", t.ID)
		} else if idle(t.ID) && t.Status == schedule.Landing && (!v.Serial || c.landing == 0) {
			landing = append(landing, t.ID)
		}
	}
	picked, _ := schedule.Next(v.Tasks, v.Slots)
	if picked = slices.DeleteFunc(picked, func(id string) bool { return !idle(id) }); len(picked)+len(landing) == 0 {
		return false, nil
	}
	var admitted admission
	if err := c.start(c.work, c.Queue, "Admit", picked, landing).Get(c.ctx, &admitted); err != nil {
		return false, err
	}
	for _, id := range admitted.MayLand {
		if !v.Serial || c.landing == 0 {
			c.launch("Land", id)
		}
	}
	return admitted.Changed, nil
}

// snapshot tells which lanes were idle before a survey began. Of any other, that may show an old state.
func (c *coordinator) snapshot() (idle func(id string) bool) {
	busy := maps.Clone(c.busy)
	return func(id string) bool { return !busy[id] }
}

func (c *coordinator) launch(step, lane string) {
	lands := 0
	if step == "Land" {
		lands = 1
	}
	c.busy[lane] = true
	c.landing = c.landing + lands
	done := c.start(c.work, c.Queue, step, lane)
	workflow.Go(c.ctx, func(ctx workflow.Context) {
		_ = done.Get(ctx, nil) // only a stop fails it
		delete(c.busy, lane)
		c.landing = c.landing - lands
		c.news = true
	})
}
