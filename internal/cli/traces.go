package cli

import (
	"context"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/serve/tracing"
)

// traceFlushTimeout is the most that sending the last spans may delay an exit.
const traceFlushTimeout = 2 * time.Second

// traces is the host's Tracer. It reads the OTEL_* variables at the first work that could be
// traced, and does nothing if they ask for no traces.
type traces struct {
	app    *app
	once   sync.Once
	tracer *tracing.Tracer
	// queue keeps the making of spans off the runs' goroutines.
	queue *callQueue
}

// enabled sets tracing up at its first call, and reports whether it is on.
func (t *traces) enabled() bool {
	a := t.app
	t.once.Do(func() {
		var err error
		t.tracer, err = tracing.Start(version(), func(err error) { a.tell("tenon: warning: %s", prose.Line(err.Error(), 600)) })
		if err != nil {
			a.tell("tenon: warning: no traces are sent: %v", err)
		} else if t.tracer != nil {
			t.queue = newCallQueue()
		}
	})
	return t.tracer != nil
}

// Follow implements host.Tracer.
func (t *traces) Follow(s *store.Store) func(store.Record) {
	if !t.enabled() {
		return nil
	}
	return func(r store.Record) { t.queue.add(func() { t.tracer.Follow(s, r.Event) }) }
}

// Proof implements host.Tracer.
func (t *traces) Proof(parent string, began time.Time, p *event.Proof) {
	if t.enabled() {
		t.queue.add(func() { t.tracer.Proof(parent, began, p) })
		t.queue.wait()
	}
}

func (t *traces) close() {
	if t.tracer == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), traceFlushTimeout)
	defer cancel()
	t.queue.wait()
	t.tracer.Close(ctx)
}
