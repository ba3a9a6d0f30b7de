package tracing

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/tenon/tenon/event"
)

// agentSpans has the open spans of a run, or of one of its workers. A stage or a worker that outlasts a
// stretch gets a new span in the next, once something happens in it.
type agentSpans struct {
	// path names the items that lead to a worker, and is empty for the run.
	path    string
	span    trace.Span
	workers map[string]*agentSpans

	visit *event.StageEntered
	stage trace.Span

	model, proof trace.Span
	tools        map[string]trace.Span
	cli          invocation
	// system and notes are the text that has been added since the last request. The next request's span captures it.
	system string
	notes  []string
}

func (a *agentSpans) add(h *history, body event.Body) {
	switch b := body.(type) {
	case *event.StageEntered:
		h.endUnfinished(&a.stage, false)
		a.visit = b
		a.parentSpan(h)
	case *event.StageEnded:
		a.endStage(h, b)
	case *event.WorkerStarted:
		h.captureInput(a.worker(h, b.Item).span, b.Task)
	case *event.WorkerEvent:
		a.worker(h, b.Item).add(h, b.Body)
	case *event.WorkerEnded:
		a.endWorker(h, b)
	case *event.ProofStarted:
		h.endUnfinished(&a.proof, false)
		a.openProof(h)
	case *event.ProofFinished:
		if a.proof == nil {
			a.openProof(h)
		}
		h.describeProof(a.proof, &b.Proof)
		h.end(&a.proof)
	case *event.ToolStarted:
		a.openTool(h, b.Call)
	case *event.ToolFinished:
		a.endTool(h, b)
	default:
		a.addModel(h, body)
		a.addInvocation(h, body)
	}
}

// parentSpan returns the parent for new spans: the current stage's span, which it opens if need be, or between stages the agent's own.
func (a *agentSpans) parentSpan(h *history) trace.SpanContext {
	if a.visit == nil {
		return a.span.SpanContext()
	}
	if a.stage == nil {
		a.stage = h.open(a.span.SpanContext(), a.path+" stage", "stage "+a.visit.Stage, trace.SpanKindInternal,
			label("tenon.stage", a.visit.Stage), attribute.Int("tenon.stage.visit", a.visit.Visit))
	}
	return a.stage.SpanContext()
}

func (a *agentSpans) endStage(h *history, b *event.StageEnded) {
	a.parentSpan(h)
	if a.stage == nil {
		return
	}
	a.stage.SetAttributes(label("tenon.stage.ending", b.Ending))
	if b.Ending == event.EndedInError {
		h.markFailed(a.stage, string(b.Ending), b.Detail)
	}
	a.visit = nil
	h.end(&a.stage)
}

func (a *agentSpans) worker(h *history, item string) *agentSpans {
	if a.workers == nil {
		a.workers = map[string]*agentSpans{}
	}
	w := a.workers[item]
	if w == nil {
		w = &agentSpans{path: a.path + "/" + item}
		a.workers[item] = w
	}
	if w.span == nil {
		w.span = h.open(a.parentSpan(h), w.path, "invoke_agent worker", trace.SpanKindInternal, append(agentAttributes("worker"), label("tenon.worker.item", item))...)
	}
	return w
}

func (a *agentSpans) endWorker(h *history, b *event.WorkerEnded) {
	w := a.worker(h, b.Item)
	h.captureAnswer(w.span, b.Answer)
	if b.Error != "" {
		h.markFailed(w.span, "failed", b.Error)
	}
	w.endChildren(h, false)
	h.end(&w.span)
	delete(a.workers, b.Item)
}

func (a *agentSpans) openProof(h *history) {
	a.proof = h.open(a.parentSpan(h), a.path+" proof", "proof", trace.SpanKindInternal)
}

// endAll ends all the agent's spans as unfinished.
func (a *agentSpans) endAll(h *history, died bool) {
	a.endChildren(h, died)
	h.endUnfinished(&a.span, died)
}

// endChildren ends all the spans below the agent's own as unfinished.
func (a *agentSpans) endChildren(h *history, died bool) {
	for _, w := range a.workers {
		w.endAll(h, died)
	}
	a.endTools(h, died)
	for _, span := range []*trace.Span{&a.model, &a.cli.span, &a.proof, &a.stage} {
		h.endUnfinished(span, died)
	}
}
