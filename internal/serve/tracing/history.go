package tracing

import (
	"cmp"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/tenon/tenon/event"
)

// history folds the events of one run or loop into spans: one for each stretch, and the stretch's work beneath it.
type history struct {
	*Tracer
	journal Journal
	// replaying is set while the events are those of earlier stretches.
	replaying bool
	// now is the newest event.
	now   event.Event
	began time.Time
	// parent is the traceparent that the stretch hangs from, or empty.
	parent string
	// blueprint and lane are a run's.
	blueprint string
	lane      *event.LaneRules
	// root has no span between stretches.
	root actor
}

func (h *history) add(e event.Event) {
	switch e.Body.(type) {
	case *event.RunResumed, *event.LoopResumed:
		h.root.rest(h, true) // whatever is still open ended with its process, at the last event that it stored
	}
	h.now = e
	if e.Seq == 1 {
		h.began = e.Time
	}
	switch b := e.Body.(type) {
	case *event.RunStarted:
		h.blueprint = b.Blueprint
		h.lane = b.Lane
		h.openRun(b.Setup.Traceparent)
		h.captureInput(h.root.span, b.Task)
	case *event.RunResumed:
		h.openRun(b.Setup.Traceparent)
	case *event.LoopStarted:
		h.openLoop(b.Setup.Traceparent)
	case *event.LoopResumed:
		h.openLoop(b.Setup.Traceparent)
	default:
		if h.root.span != nil {
			h.addToStretch(b)
		}
	}
}

func (h *history) addToStretch(body event.Body) {
	if r := event.ReceiptIn(body); r != nil {
		if r.Proof != nil {
			h.root.span.SetAttributes(label("tenon.proof.verdict", r.Proof.Standing()))
		}
		if r.Review != nil {
			h.root.span.SetAttributes(label("tenon.review.verdict", r.Review.Verdict))
		}
		h.captureAnswer(h.root.span, r.Summary)
		h.endStretch(event.Outcome{Status: r.Status, Cause: r.Cause, Reason: r.Reason}, r.CostUSD)
	} else if ended, ok := body.(*event.LoopEnded); ok {
		h.endStretch(event.Outcome{Status: ended.Status, Reason: ended.Reason}, ended.CostUSD)
	} else {
		h.root.add(h, body)
	}
}

func (h *history) openRun(parent string) {
	h.parent = parent
	above := contextOf(parent)
	attributes := agentAttributes(h.blueprint)
	if h.lane != nil {
		above = h.sampledAsLoop(above)
		attributes = append(attributes, label("tenon.loop", h.lane.Loop), label("tenon.lane", h.lane.Task))
	}
	h.root.span = h.open(above, "", "invoke_agent "+h.blueprint, trace.SpanKindInternal, attributes...)
}

func (h *history) openLoop(parent string) {
	h.parent = parent
	h.root.span = h.open(contextOf(parent), "", "invoke_workflow loop", trace.SpanKindInternal,
		operation("invoke_workflow"), label("gen_ai.workflow.name", "loop"))
}

// sampledAsLoop asks the sampler about the lane's loop, which made the context that it handed on without asking.
func (h *history) sampledAsLoop(handed trace.SpanContext) trace.SpanContext {
	loop := &history{Tracer: h.Tracer, replaying: true}
	if first, err := h.journal.At(h.lane.Loop, 1); err == nil {
		loop.add(first.Event)
	}
	if loop.root.span == nil {
		return handed
	}
	return handed.WithTraceFlags(loop.root.span.SpanContext().TraceFlags())
}

func (h *history) endStretch(o event.Outcome, totalUSD *float64) {
	span := h.root.span
	span.SetAttributes(label("tenon.status", o.Status))
	if o.Cause != "" {
		span.SetAttributes(label("tenon.cause", o.Cause))
	}
	if totalUSD != nil {
		span.SetAttributes(attribute.Float64("tenon.total_cost_usd", *totalUSD))
	}
	if o.Status == event.Failed {
		h.blame(span, cmp.Or(string(o.Cause), "failed"), o.Reason)
	}
	h.root.cutWork(h, false)
	h.end(&h.root.span)
}
