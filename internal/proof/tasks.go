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

// placedKey finds, in a task's context, the function that lets the next task start.
type placedKey struct{}

// start begins a task, and returns once that has a place in the pool, waits for another's run or has ended. Tasks therefore get their
// places in the order in which they were started.
func (t *trial) start(ctx context.Context, do step) *task {
	placed := make(chan struct{})
	markPlaced := sync.OnceFunc(func() { close(placed) })
	ctx, cancel := context.WithCancel(context.WithValue(ctx, placedKey{}, markPlaced))
	k := &task{cancel: cancel, ended: make(chan struct{})}
	t.tasks = append(t.tasks, k)
	go func() {
		defer markPlaced()
		defer close(k.ended)
		k.err = do(ctx)
	}()
	<-placed
	return k
}

// markPlaced lets the next task start, if ctx is that of a task.
func markPlaced(ctx context.Context) {
	if mark, isTask := ctx.Value(placedKey{}).(func()); isTask {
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
