package store

import (
	"sync"

	"github.com/tenon/tenon/event"
)

const maxCachedReceipts = 256

// partialReceipt is a run's receipt as far as the event seq.
type partialReceipt struct {
	tally event.Tally
	seq   int64
}

// receiptCache keeps the receipts of runs that are still going, so that a reader who asks again need not read a long run from its start.
type receiptCache struct {
	mu    sync.Mutex
	byRun map[string]*partialReceipt
}

// take removes a run's entry and returns it, so that only the caller uses it. It returns an empty one if there is none.
func (c *receiptCache) take(run string) *partialReceipt {
	c.mu.Lock()
	defer c.mu.Unlock()
	f := c.byRun[run]
	delete(c.byRun, run)
	if f == nil {
		return &partialReceipt{}
	}
	return f
}

// put stores a run's entry. A full cache is emptied first.
func (c *receiptCache) put(run string, f *partialReceipt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byRun == nil || len(c.byRun) == maxCachedReceipts {
		c.byRun = map[string]*partialReceipt{}
	}
	c.byRun[run] = f
}
