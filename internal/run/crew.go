package run

import (
	"context"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/tool/toolbox"
)

// crew does the jobs of a fan-out's workers, several at once. They share the author's sandbox.
type crew struct {
	busy map[*engine.State]bool
	// tools are each worker's own, so that one cannot replace a file that only another has read.
	tools   map[*engine.State]*toolbox.Box
	pending sync.WaitGroup
	// moved is signalled when a job's event has been recorded.
	moved chan struct{}
}

// delegate starts the jobs that have not been started, and returns once there may be something new to decide.
func (r *Run) delegate(ctx context.Context, jobs engine.Delegate) error {
	c := &r.crew
	if c.moved == nil {
		c.busy = map[*engine.State]bool{}
		c.tools = map[*engine.State]*toolbox.Box{}
		c.moved = make(chan struct{}, 1)
	}
	if err := r.flush(); err != nil {
		return err
	}
	r.beginBaseline(ctx)
	pause := time.Minute
	for _, job := range jobs {
		switch e := job.Effect.(type) {
		case engine.Describe:
			return r.describeFor(ctx, job, e)
		case engine.Seed:
			return r.orHalt(r.seedFor(ctx, job, e))
		case engine.Sleep:
			pause = min(pause, time.Until(e.Until))
			if pause <= 0 {
				return r.record(event.Wrap(job.Items, &event.WaitEnded{}))
			}
		case engine.CallModel:
			r.launch(job, r.workerRequest(ctx, job, e))
		case engine.RunTool:
			r.launch(job, r.workerCall(ctx, job, e))
		}
	}
	return r.outside(func() {
		select {
		case <-c.moved:
		case <-ctx.Done():
		case <-time.After(pause):
		}
	})
}

// slowWork runs on a goroutine of its own, and returns the errand that records its outcome.
type slowWork func() (finish func() error)

func (r *Run) launch(job engine.Job, work slowWork) {
	c := &r.crew
	if c.busy[job.Worker] {
		return
	}
	c.busy[job.Worker] = true
	c.pending.Go(func() {
		finish := work()
		r.errands <- func() error {
			delete(c.busy, job.Worker)
			select {
			case c.moved <- struct{}{}:
			default:
			}
			if err := finish(); err != nil {
				return err
			}
			return r.flush()
		}
	})
}

func (r *Run) workerRequest(ctx context.Context, job engine.Job, e engine.CallModel) slowWork {
	return func() func() error {
		reply, failure := r.Providers.Reply(ctx, e.Request)
		return func() error {
			switch {
			case failure == nil:
				r.maskReply(reply.Message)
				return r.record(event.Wrap(job.Items, job.Worker.Replied(reply)))
			case ctx.Err() != nil:
				return nil //nolint:nilerr // the run is stopping, and the request counts as lost
			}
			return r.recordFailureFor(job, e.Request.Model, job.Worker.Purpose(), failure)
		}
	}
}

func (r *Run) workerCall(ctx context.Context, job engine.Job, e engine.RunTool) slowWork {
	tools := r.crew.tools[job.Worker]
	if tools == nil {
		tools = r.author.tools.Sibling()
		r.crew.tools[job.Worker] = tools
	}
	r.still = false
	r.moves = 0
	call := r.caller(tools, e)
	return func() func() error {
		outcome := call(ctx)
		return func() error {
			// The workspace cannot tell whose change it saw, so any call that could have made one counts.
			err := r.record(event.Wrap(job.Items, job.Worker.Finished(outcome, e.Changes())))
			if err != nil || outcome.Denial == "" {
				return err
			}
			return r.notice("%s", outcome.Denial)
		}
	}
}

// awaitCrew records the jobs that are still under way. If the run was halted, they end at once.
func (r *Run) awaitCrew() error {
	if len(r.crew.busy) == 0 {
		return nil
	}
	return r.outside(r.crew.pending.Wait)
}

// abandonCrew waits for the jobs of a run whose journal has failed, and drops their outcomes.
func (r *Run) abandonCrew() {
	done := make(chan struct{})
	go func() {
		r.crew.pending.Wait()
		close(done)
	}()
	r.dropErrands(done)
}

// tidyAfterCrew clears up after the writes of workers that were cut off.
func (r *Run) tidyAfterCrew() {
	for _, job := range r.state.UnderWay() {
		if e, ok := job.Effect.(engine.RunTool); ok && tool.Writes(e.Call.Name) {
			r.author.tools.Tidy(tool.Subject(e.Call))
		}
	}
}
