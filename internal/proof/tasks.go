package proof

import (
	"context"
	"sync"
)

// task is a step that goes on beside the goroutine that started it.
type task struct {
	cancel context.CancelFunc
	ended  chan struct{}
	err    error
}

// queuedKey finds, in a task's context, the function that says that it has asked for its first run.
type queuedKey struct{}

// start begins a task, and returns once that has asked for a run or has ended. Tasks therefore get their places in the pool in the
// order in which they were started.
func (t *trial) start(ctx context.Context, do step) *task {
	queued := make(chan struct{})
	markQueued := sync.OnceFunc(func() { close(queued) })
	ctx, cancel := context.WithCancel(context.WithValue(ctx, queuedKey{}, markQueued))
	k := &task{cancel: cancel, ended: make(chan struct{})}
	t.tasks = append(t.tasks, k)
	go func() {
		defer markQueued()
		defer close(k.ended)
		k.err = do(ctx)
	}()
	<-queued
	return k
}

// markQueued lets the next task start, if ctx is that of a task.
func markQueued(ctx context.Context) {
	if mark, isTask := ctx.Value(queuedKey{}).(func()); isTask {
		mark()
	}
}

func (k *task) wait() error {
	<-k.ended
	return k.err
}

// stop ends the task, if it has not ended, and returns once it has given up all that it held.
func (k *task) stop() {
	k.cancel()
	<-k.ended
}

func (t *trial) stopTasks() {
	for _, k := range t.tasks {
		k.stop()
	}
}

// headStart is a run that began before it was known to be needed. Its methods treat nil as one that did not begin.
type headStart struct {
	job     job
	task    *task
	outcome *outcome
}

func (t *trial) startAhead(ctx context.Context, j job, level cacheLevel) *headStart {
	h := &headStart{job: j}
	h.task = t.start(ctx, func(ctx context.Context) (err error) {
		h.outcome, err = t.cachedOrRun(ctx, j, level)
		return err
	})
	return h
}

func (h *headStart) wait() (*outcome, error) {
	err := h.task.wait()
	return h.outcome, err
}

func (h *headStart) stop() {
	if h != nil {
		h.task.stop()
	}
}
