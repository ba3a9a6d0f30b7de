package store

import (
	"sync"

	"github.com/tenon/tenon/event"
)

const maxFolds = 256

// fold is a receipt as far as one event.
type fold struct {
	tally event.Tally
	seq   int64
}

// folds spare a reader that asks again about a long run from reading it from the start.
type folds struct {
	mu    sync.Mutex
	byRun map[string]*fold
}

// take hands a fold over, or a new one.
func (c *folds) take(run string) *fold {
	c.mu.Lock()
	defer c.mu.Unlock()
	f := c.byRun[run]
	delete(c.byRun, run)
	if f == nil {
		return &fold{}
	}
	return f
}

func (c *folds) keep(run string, f *fold) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byRun == nil || len(c.byRun) == maxFolds {
		c.byRun = map[string]*fold{}
	}
	c.byRun[run] = f
}
