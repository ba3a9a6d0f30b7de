package tracing

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/tenon/tenon/event"
)

// actor holds the open spans of a run, or of one of its workers. A stage or a worker that outlasts a stretch gets a
// new span in the next, once something happens in it.
type actor struct {
	// path names the items that lead to a worker, and is empty for the run.
	path    string
	span    trace.Span
	workers map[string]*actor

	visit *event.StageEntered
	stage trace.Span

	model, proof trace.Span
	tools        map[string]trace.Span
	cli          invocation
	// system and notes are what the next request is the first to hold.
	system string
	notes  []string
}

func (a *actor) add(h *history, body event.Body) {
	switch b := body.(type) {
	case *event.StageEntered:
		h.cut(&a.stage, false)
		a.visit = b
		a.scope(h)
	case *event.StageEnded:
		a.endStage(h, b)
	case *event.WorkerStarted:
		h.captureInput(a.worker(h, b.Item).span, b.Task)
	case *event.WorkerEvent:
		a.worker(h, b.Item).add(h, b.Body)
	case *event.WorkerEnded:
		a.endWorker(h, b)
	case *event.ProofStarted:
		h.cut(&a.proof, false)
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

// scope is what new work hangs from: the stage, or between stages the actor itself.
func (a *actor) scope(h *history) trace.SpanContext {
	if a.visit == nil {
		return a.span.SpanContext()
	}
	if a.stage == nil {
		a.stage = h.open(a.span.SpanContext(), a.path+" stage", "stage "+a.visit.Stage, trace.SpanKindInternal,
			label("tenon.stage", a.visit.Stage), attribute.Int("tenon.stage.visit", a.visit.Visit))
	}
	return a.stage.SpanContext()
}

func (a *actor) endStage(h *history, b *event.StageEnded) {
	a.scope(h)
	if a.stage == nil {
		return
	}
	a.stage.SetAttributes(label("tenon.stage.ending", b.Ending))
	if b.Ending == event.EndedInError {
		h.blame(a.stage, string(b.Ending), b.Detail)
	}
	a.visit = nil
	h.end(&a.stage)
}

func (a *actor) worker(h *history, item string) *actor {
	if a.workers == nil {
		a.workers = map[string]*actor{}
	}
	w := a.workers[item]
	if w == nil {
		w = &actor{path: a.path + "/" + item}
		a.workers[item] = w
	}
	if w.span == nil {
		w.span = h.open(a.scope(h), w.path, "invoke_agent worker", trace.SpanKindInternal, append(agentAttributes("worker"), label("tenon.worker.item", item))...)
	}
	return w
}

func (a *actor) endWorker(h *history, b *event.WorkerEnded) {
	w := a.worker(h, b.Item)
	h.captureAnswer(w.span, b.Answer)
	if b.Error != "" {
		h.blame(w.span, "failed", b.Error)
	}
	w.cutWork(h, false)
	h.end(&w.span)
	delete(a.workers, b.Item)
}

func (a *actor) openProof(h *history) {
	a.proof = h.open(a.scope(h), a.path+" proof", "proof", trace.SpanKindInternal)
}

// rest cuts all the actor's spans short.
func (a *actor) rest(h *history, died bool) {
	a.cutWork(h, died)
	h.cut(&a.span, died)
}

// cutWork cuts short all that is beneath the actor's own span.
func (a *actor) cutWork(h *history, died bool) {
	for _, w := range a.workers {
		w.rest(h, died)
	}
	a.cutTools(h, died)
	for _, span := range []*trace.Span{&a.model, &a.cli.span, &a.proof, &a.stage} {
		h.cut(span, died)
	}
}
