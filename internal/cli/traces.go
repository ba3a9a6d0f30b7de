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

// tracePatience is the most that sending the last spans may delay an exit.
const tracePatience = 2 * time.Second

// traces is the host's Tracer. It is set up by the first work that could be traced. Its tracer stays nil if none is wanted.
type traces struct {
	app    *app
	once   sync.Once
	tracer *tracing.Tracer
	// queue keeps the making of spans off the runs' goroutines.
	queue *jobQueue
}

func (t *traces) wanted() bool {
	a := t.app
	t.once.Do(func() {
		var err error
		t.tracer, err = tracing.Start(version(), func(err error) { a.tell("tenon: warning: %s", prose.Line(err.Error(), 600)) })
		if err != nil {
			a.tell("tenon: warning: no traces are sent: %v", err)
		} else if t.tracer != nil {
			t.queue = newJobQueue()
		}
	})
	return t.tracer != nil
}

// Follow implements host.Tracer.
func (t *traces) Follow(s *store.Store) func(store.Record) {
	if !t.wanted() {
		return nil
	}
	return func(r store.Record) { t.queue.add(func() { t.tracer.Follow(s, r.Event) }) }
}

// Proof implements host.Tracer.
func (t *traces) Proof(parent string, began time.Time, p *event.Proof) {
	if t.wanted() {
		t.queue.add(func() { t.tracer.Proof(parent, began, p) })
		t.queue.wait()
	}
}

func (t *traces) close() {
	if t.tracer == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), tracePatience)
	defer cancel()
	t.queue.wait()
	t.tracer.Close(ctx)
}
