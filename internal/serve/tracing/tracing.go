// Package tracing turns stored events into OpenTelemetry spans, named by the GenAI conventions.
//
//	t, err := tracing.Start(version, warn) // nil unless the OTEL_* variables ask for traces
//	t.Follow(journal, e)                   // each event that this process stores, in order
//	t.Close(ctx)
//
// A span's times are those of its events, and its id is computed from the event that opens it. So any process can
// rebuild a run's open spans from the journal, and none is kept for a run at rest.
package tracing

import (
	"context"
	"time"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
)

// Journal is where the earlier events of a resumed run are read.
type Journal interface {
	Each(run string, after int64, visit func(store.Record) error) error
	At(run string, seq int64) (store.Record, error)
}

// Tracer makes spans of events and sends them. It is not safe for concurrent use.
type Tracer struct {
	provider *sdk.TracerProvider
	spans    trace.Tracer
	// capture is set when prompts, replies and tools' text may be sent.
	capture bool
	// fail reports the first loss of spans, and no other.
	fail func(error)
	// active holds the runs and loops that this process is driving.
	active map[string]*history
}

func newTracer(version string, capture bool, fail func(error), options ...sdk.TracerProviderOption) *Tracer {
	provider := sdk.NewTracerProvider(append(options, sdk.WithIDGenerator(computedIDs{}))...)
	spans := provider.Tracer("github.com/tenon/tenon", trace.WithInstrumentationVersion(version))
	return &Tracer{provider: provider, spans: spans, capture: capture, fail: fail, active: map[string]*history{}}
}

// Follow takes the next event of a run or a loop. It never waits for the collector.
func (t *Tracer) Follow(journal Journal, e event.Event) {
	switch e.Body.(type) {
	case *event.RunStarted, *event.LoopStarted:
		t.active[e.Run] = &history{Tracer: t, journal: journal}
	case *event.RunResumed, *event.LoopResumed:
		t.replayEarlier(journal, e)
	case *event.LoopEnded:
		if t.active[e.Run] == nil { // on a cluster, the process that ends a loop may not have started it
			t.replayEarlier(journal, e)
		}
	}
	if h := t.active[e.Run]; h != nil {
		h.add(e)
		if h.root.span == nil {
			delete(t.active, e.Run)
		}
	}
}

// replayEarlier replays the events before a resume, to rebuild the spans that were open then.
func (t *Tracer) replayEarlier(journal Journal, resumed event.Event) {
	h := &history{Tracer: t, journal: journal, replaying: true}
	err := journal.Each(resumed.Run, 0, func(r store.Record) error {
		if r.Event.Seq < resumed.Seq {
			h.add(r.Event)
		}
		return nil
	})
	h.replaying = false
	t.active[resumed.Run] = h
	if err != nil {
		delete(t.active, resumed.Run)
		t.fail(err)
	}
}

// Proof sends the span of a proof that belongs to no run and ends now. If the proof could not be made, p is nil.
func (t *Tracer) Proof(parent string, began time.Time, p *event.Proof) {
	h := &history{Tracer: t, parent: parent, began: began, now: event.Event{Time: began}}
	span := h.open(contextOf(parent), "proof", "proof", trace.SpanKindInternal)
	h.now.Time = time.Now()
	if p == nil {
		h.markFailed(span, "not_judged", "")
	} else {
		h.describeProof(span, p)
	}
	h.end(&span)
}

// Close sends the spans that have ended, for as long as ctx lasts. Those still open are left to a resume.
func (t *Tracer) Close(ctx context.Context) {
	if err := t.provider.Shutdown(ctx); err != nil {
		t.fail(err)
	}
}
