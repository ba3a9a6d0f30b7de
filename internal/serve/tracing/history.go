package tracing

import (
	"cmp"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/tenon/tenon/event"
)

// history turns the events of one run or loop into spans. A stretch lasts from a start or a resume to the next
// end or wait. Each stretch has one span, with its work beneath that.
type history struct {
	*Tracer
	journal Journal
	// replaying is set while the events are those of earlier stretches.
	replaying bool
	// now is the newest event.
	now   event.Event
	began time.Time
	// parent is the traceparent of the stretch's parent span, or empty.
	parent string
	// blueprint and lane are a run's.
	blueprint string
	lane      *event.LaneRules
	// root has no span between stretches.
	root agentSpans
}

func (h *history) add(e event.Event) {
	switch e.Body.(type) {
	case *event.RunResumed, *event.LoopResumed:
		// A span that is still open ended when its process died, which is dated by the last event that it stored.
		h.root.endAll(h, true)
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

// sampledAsLoop gives the parent context of a lane's run the sampling decision of its loop. The loop computes that context
// without asking the sampler, so the decision is found by opening the loop's span again.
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
		h.markFailed(span, cmp.Or(string(o.Cause), "failed"), o.Reason)
	}
	h.root.endChildren(h, false)
	h.end(&h.root.span)
}
