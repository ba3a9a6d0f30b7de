package cli

import (
	"sync"
)

// callQueue calls functions in order, on a goroutine of its own. Adding one never waits.
type callQueue struct {
	mu    sync.Mutex
	idle  *sync.Cond
	calls []func()
}

func newCallQueue() *callQueue {
	q := new(callQueue)
	q.idle = sync.NewCond(&q.mu)
	return q
}

func (q *callQueue) add(call func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.calls = append(q.calls, call)
	if len(q.calls) == 1 {
		go q.callAll()
	}
}

func (q *callQueue) callAll() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.calls) > 0 {
		call := q.calls[0]
		q.mu.Unlock()
		call()
		q.mu.Lock()
		q.calls = q.calls[1:]
	}
	q.idle.Broadcast()
}

// wait returns once every call has returned.
func (q *callQueue) wait() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.calls) > 0 {
		q.idle.Wait()
	}
}
