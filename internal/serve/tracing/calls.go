package tracing

import (
	"cmp"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/tenon/tenon/event"
)

// invocation is a coding CLI at work, and what it has reported using.
type invocation struct {
	span  trace.Span
	usage event.Usage
}

// addModel gives each request to a model a span. A coding CLI's replies follow no request, and get none.
func (a *agentSpans) addModel(h *history, body event.Body) {
	switch b := body.(type) {
	case *event.ContextOpened:
		a.system = b.System
	case *event.NoteAdded:
		a.notes = append(a.notes, b.Text)
	case *event.ModelRequested:
		h.endUnfinished(&a.model, false)
		provider, model := splitModel(b.Model)
		a.model = h.open(a.parentSpan(h), a.path+" model", "chat "+model, trace.SpanKindClient, operation("chat"), provider,
			label("gen_ai.request.model", model), attribute.Int("gen_ai.request.max_tokens", b.MaxOutput), label("tenon.purpose", b.Purpose))
		if b.Purpose != event.ForSummary {
			h.captureSystem(a.model, a.system)
			h.captureInput(a.model, a.notes...)
			a.system = ""
			a.notes = nil
		}
	case *event.ModelReplied:
		if a.model != nil {
			a.model.SetAttributes(append(spending(b.Usage, b.CostUSD), attribute.StringSlice("gen_ai.response.finish_reasons", []string{finishReason(b)}))...)
			h.captureReply(a.model, b.Message, finishReason(b))
			h.end(&a.model)
		}
	case *event.ModelFailed:
		if a.model != nil {
			a.model.SetAttributes(spending(b.Usage, b.CostUSD)...)
			h.markFailed(a.model, string(b.Fault), b.Error)
			h.end(&a.model)
		}
	}
}

func (a *agentSpans) addInvocation(h *history, body event.Body) {
	if b, ok := body.(*event.AgentRequested); ok {
		h.endUnfinished(&a.cli.span, false)
		attributes := append(agentAttributes(b.Agent), providerNamed(b.Agent), label("tenon.purpose", b.Purpose))
		if b.Model != "" {
			attributes = append(attributes, label("gen_ai.request.model", b.Model))
		}
		a.cli = invocation{span: h.open(a.parentSpan(h), a.path+" cli", "invoke_agent "+b.Agent, trace.SpanKindClient, attributes...)}
		h.captureInput(a.cli.span, b.Prompt)
		a.system = ""
		a.notes = nil
	}
	span := a.cli.span
	if span == nil {
		return
	}
	switch b := body.(type) {
	case *event.AgentStarted:
		span.SetAttributes(label("gen_ai.agent.version", b.Version))
	case *event.UsageReported:
		a.cli.usage = a.cli.usage.Add(b.Usage)
		_, model := splitModel(b.Model)
		span.SetAttributes(append(spending(&a.cli.usage, nil), label("gen_ai.response.model", model))...)
	case *event.AgentEnded:
		span.SetAttributes(append(spending(nil, b.CostUSD), label("tenon.status", b.Outcome))...)
		h.captureAnswer(span, b.Text)
		if b.Outcome == event.AgentFailed {
			h.markFailed(span, cmp.Or(string(b.Cause), "failed"), b.Detail)
		}
		a.endTools(h, false)
		h.end(&a.cli.span)
	}
}

func (a *agentSpans) openTool(h *history, call event.Call) {
	parent := a.parentSpan(h)
	if a.cli.span != nil {
		parent = a.cli.span.SpanContext()
	}
	if a.tools == nil {
		a.tools = map[string]trace.Span{}
	}
	earlier := a.tools[call.ID]
	h.endUnfinished(&earlier, false)
	span := h.open(parent, a.path+" tool", "execute_tool "+call.Name, trace.SpanKindInternal, operation("execute_tool"),
		label("gen_ai.tool.name", call.Name), label("gen_ai.tool.call.id", call.ID), label("gen_ai.tool.type", "function"))
	h.captureText(span, "gen_ai.tool.call.arguments", string(call.Args))
	a.tools[call.ID] = span
}

// endTool ends a call's span. A call that was answered without being run gets a span of no length.
func (a *agentSpans) endTool(h *history, b *event.ToolFinished) {
	if a.tools[b.CallID] == nil {
		a.openTool(h, event.Call{ID: b.CallID, Name: b.Tool})
	}
	span := a.tools[b.CallID]
	h.captureText(span, "gen_ai.tool.call.result", b.Text)
	if b.ExitCode != nil {
		span.SetAttributes(attribute.Int("process.exit.code", *b.ExitCode))
	}
	if b.Denied {
		h.markFailed(span, "denied", "")
	} else if b.Failed {
		h.markFailed(span, "tool_error", "")
	}
	h.end(&span)
	delete(a.tools, b.CallID)
}

func (a *agentSpans) endTools(h *history, died bool) {
	for _, span := range a.tools {
		h.endUnfinished(&span, died)
	}
	clear(a.tools)
}
