package run

import (
	"context"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/run/ownership"
	"github.com/tenon/tenon/internal/tool/toolbox"
)

// workers tracks the requests and calls of a fan-out's workers, of which several go on at once. They share the author's sandbox.
type workers struct {
	busy map[*engine.State]bool
	// tools are each worker's own, so that one cannot replace a file that only another has read.
	tools   map[*engine.State]*toolbox.Box
	running *sync.WaitGroup
	// finished is signalled when a job's outcome has been recorded.
	finished chan struct{}
}

func newWorkers() workers {
	return workers{
		busy:     map[*engine.State]bool{},
		tools:    map[*engine.State]*toolbox.Box{},
		running:  new(sync.WaitGroup),
		finished: make(chan struct{}, 1),
	}
}

// delegate starts the jobs that have not been started, and returns once there may be something new to decide.
func (r *Run) delegate(ctx context.Context, jobs engine.Delegate) error {
	if err := r.flush(); err != nil {
		return err
	}
	r.beginBaseline(ctx)
	longestWait := time.Minute
	for _, job := range jobs {
		switch e := job.Effect.(type) {
		case engine.Describe:
			return r.describe(ctx, job, e)
		case engine.Seed:
			r.haltOn(r.seed(ctx, job, e))
			return nil
		case engine.Sleep:
			longestWait = min(longestWait, time.Until(e.Until))
			if longestWait <= 0 {
				return r.record(event.Wrap(job.Items, &event.WaitEnded{}))
			}
		case engine.CallModel:
			r.launch(job, r.workerRequest(ctx, job, e))
		case engine.RunTool:
			if !r.workers.busy[job.Worker] {
				r.launch(job, r.workerCall(ctx, job, e))
			}
		}
	}
	return r.await(func() {
		select {
		case <-r.workers.finished:
		case <-ctx.Done():
		case <-time.After(longestWait):
		}
	})
}

// slowWork runs on a goroutine of its own. It returns the function that records its outcome, which the driver runs.
type slowWork func() (record func() error)

// launch begins a job, unless its worker is at it already.
func (r *Run) launch(job engine.Job, work slowWork) {
	w := &r.workers
	if w.busy[job.Worker] {
		return
	}
	w.busy[job.Worker] = true
	w.running.Go(func() {
		record := work()
		r.updates <- func() error {
			delete(w.busy, job.Worker)
			select {
			case w.finished <- struct{}{}:
			default:
			}
			if err := record(); err != nil {
				return err
			}
			return r.flush()
		}
	})
}

func (r *Run) workerRequest(ctx context.Context, job engine.Job, e engine.CallModel) slowWork {
	return func() func() error {
		reply, failure := r.options.Providers.Reply(ctx, e.Request)
		return func() error { return r.recordReply(ctx, job, e.Request.Model, reply, failure) }
	}
}

func (r *Run) workerCall(ctx context.Context, job engine.Job, e engine.RunTool) slowWork {
	tools := r.workers.tools[job.Worker]
	if tools == nil {
		tools = r.workplaces.author.Tools.Sibling()
		r.workers.tools[job.Worker] = tools
	}
	writer := writerOf(e)
	if writer != ownership.Nothing {
		r.beginWriting(ctx, writer)
	}
	call := r.caller(tools, e)
	return func() func() error {
		outcome := call(ctx)
		return func() error {
			// The workspace cannot tell whose change it saw, so any call that could have made one counts.
			if err := r.record(event.Wrap(job.Items, job.Worker.Finished(outcome, e.Changes()))); err != nil {
				return err
			}
			if writer != ownership.Nothing {
				r.endWriting(ctx)
			}
			return r.noticeDenial(outcome.Denial)
		}
	}
}

// awaitWorkers records the jobs that are still under way. If the run was halted, they end at once.
func (r *Run) awaitWorkers() error {
	if len(r.workers.busy) == 0 {
		return nil
	}
	return r.await(r.workers.running.Wait)
}

// abandonWorkers waits for the jobs of a run whose journal has failed, and drops their outcomes.
func (r *Run) abandonWorkers() {
	done := make(chan struct{})
	go func() {
		r.workers.running.Wait()
		close(done)
	}()
	r.dropUpdates(done)
}
