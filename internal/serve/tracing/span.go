package tracing

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/tenon/tenon/internal/journal/traceparent"
)

// computedIDs gives the SDK the ids that open has put in the context.
type computedIDs struct{}

func (computedIDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	ids, _ := ctx.Value(computedIDs{}).(trace.SpanContext)
	return ids.TraceID(), ids.SpanID()
}

func (c computedIDs) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, id := c.NewIDs(ctx)
	return id
}

// contextOf reads a traceparent header. For an empty one, the result's IsValid is false.
func contextOf(header string) trace.SpanContext {
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": header}))
}

// open starts a span at the current event. The key tells it from other spans that this event opens, and is empty for a stretch.
func (h *history) open(parent trace.SpanContext, key, name string, kind trace.SpanKind, attributes ...attribute.KeyValue) trace.Span {
	ids := contextOf(traceparent.Of(h.parent, h.now.Run+key, h.began, h.now.Seq))
	ctx := context.WithValue(trace.ContextWithSpanContext(context.Background(), parent), computedIDs{}, ids)
	if h.now.Run != "" {
		attributes = append(attributes, label("gen_ai.conversation.id", h.now.Run))
	}
	_, span := h.spans.Start(ctx, clip(name, maxLabel), trace.WithTimestamp(h.now.Time), trace.WithSpanKind(kind), trace.WithAttributes(attributes...))
	return span
}

// end ends a span, if there is one, at the current event. During a replay it sends nothing, as the span was sent when it first ended.
func (h *history) end(span *trace.Span) {
	if *span != nil && !h.replaying {
		(*span).End(trace.WithTimestamp(h.now.Time))
	}
	*span = nil
}

// markFailed marks a span as failed. The detail may quote a prompt or a file, so it is sent only if text is captured.
func (h *history) markFailed(span trace.Span, kind, detail string) {
	if !h.capture {
		detail = ""
	}
	span.SetAttributes(label("error.type", kind))
	span.SetStatus(codes.Error, clip(detail, maxText))
}

// endUnfinished ends a span whose own last event has not come, and marks it as unfinished. If its process died, it is marked as failed too.
func (h *history) endUnfinished(span *trace.Span, died bool) {
	if *span == nil {
		return
	}
	(*span).SetAttributes(attribute.Bool("tenon.unfinished", true))
	if died {
		h.markFailed(*span, "interrupted", "")
	}
	h.end(span)
}
