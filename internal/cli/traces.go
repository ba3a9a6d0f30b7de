package cli

import (
	"context"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/journal/traceparent"
	"github.com/tenon/tenon/internal/serve/tracing"
)

// tracePatience is the most that sending the last spans may delay an exit.
const tracePatience = 2 * time.Second

// traces is set up by the first work that could be traced. Its tracer stays nil if none is wanted.
type traces struct {
	once   sync.Once
	tracer *tracing.Tracer
	// queue keeps the making of spans off the runs' goroutines.
	queue *backlog
}

func (a *app) traced() bool {
	t := &a.traces
	t.once.Do(func() {
		var err error
		t.tracer, err = tracing.Start(version(), func(err error) { a.tell("tenon: warning: %s", screen.Line(err.Error(), 600)) })
		if err != nil {
			a.tell("tenon: warning: no traces are sent: %v", err)
		} else if t.tracer != nil {
			t.queue = newBacklog()
		}
	})
	return t.tracer != nil
}

// traceEvents is a host's Trace, and so covers every command that drives a run or a loop.
func (a *app) traceEvents(journal tracing.Journal) func(store.Record) {
	if !a.traced() {
		return nil
	}
	return func(r store.Record) { a.traces.queue.add(func() { a.traces.tracer.Follow(journal, r.Event) }) }
}

// traceProof records a proof that belongs to no run.
func (a *app) traceProof(began time.Time, p *event.Proof) {
	if a.traced() {
		a.traces.queue.add(func() { a.traces.tracer.Proof(a.traceparent(), began, p) })
		a.traces.queue.wait()
	}
}

func (a *app) traceparent() string { return traceparent.Valid(a.getenv("TRACEPARENT")) }

func (t *traces) close() {
	if t.tracer == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), tracePatience)
	defer cancel()
	t.queue.wait()
	t.tracer.Close(ctx)
}
