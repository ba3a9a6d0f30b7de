package proof

import (
	"context"
	"sync"
)

// background runs work that urgent work may interrupt.
type background struct {
	// urgent is read-locked by each piece of urgent work.
	urgent sync.RWMutex
	mu     sync.Mutex
	stop   context.CancelFunc
}

// do runs the work to its end. Each time that pause interrupts it, it starts over after the pause.
func (b *background) do(ctx context.Context, work func(context.Context)) {
	for interrupted := true; interrupted && ctx.Err() == nil; {
		attempt, stop := context.WithCancel(ctx)
		b.urgent.Lock()
		b.mu.Lock()
		b.stop = stop
		b.mu.Unlock()
		b.urgent.Unlock()
		work(attempt)
		interrupted = attempt.Err() != nil
		stop()
	}
}

// pause interrupts the work until resume is called.
func (b *background) pause() (resume func()) {
	b.urgent.RLock()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stop != nil {
		b.stop()
	}
	return b.urgent.RUnlock
}
