package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/schedule"
	"github.com/tenon/tenon/internal/engine/window"
)

// leastAnswerBytes is kept of each item's answer, however small the region for the report.
const leastAnswerBytes = 300

// Delegate lists what workers wait for. The caller may do them all at once, and asks again when one is done.
// A Job is listed until its event is applied.
type Delegate []Job

func (Delegate) effect() {}

// Job is a worker's Describe, Seed, CallModel, RunTool or Sleep. Its event is made by Worker, and wrapped with Items.
type Job struct {
	Items  []string
	Worker *State
	Effect Effect
}

// UnderWay lists the requests and calls of workers that are recorded and have no outcome.
func (s *State) UnderWay() (jobs Delegate) {
	for _, w := range s.running() {
		jobs = append(jobs, w.underWay()...)
	}
	return jobs
}

func (w *worker) underWay() Delegate {
	switch s := w.state; {
	case s.models.request != nil:
		return w.jobs(CallModel{s.request()})
	case s.visit != nil && s.visit.call.started && !s.visit.call.cutOff:
		return w.jobs(s.nextCall())
	default:
		return w.jobs(s.UnderWay())
	}
}

func (w *worker) jobs(effect Effect) Delegate {
	nested, ok := effect.(Delegate)
	if !ok {
		return Delegate{{[]string{w.ID}, w.state, effect}}
	}
	for i := range nested {
		nested[i].Items = slices.Concat([]string{w.ID}, nested[i].Items)
	}
	return nested
}

// fanOut starts items as workers come free, and reports when all have ended.
func (s *State) fanOut() Effect {
	f := s.visit.stage.FanOut
	workers := s.visit.fan.workers
	tasks := make([]schedule.Task, len(workers))
	for i, w := range workers {
		tasks[i] = schedule.Task{ID: w.ID, Status: w.status()}
		if f.FailAll && w.status() == schedule.Failed {
			return s.failAll()
		}
	}
	if start, _ := schedule.Next(tasks, f.MaxWorkers); len(start) > 0 {
		return Record{&event.WorkerStarted{Item: start[0], Task: workerTask(s.worker(start[0]).Item)}}
	}
	if len(s.running()) > 0 {
		return s.delegate()
	}
	ended := Record{&event.FanOutEnded{Report: s.fanReport()}}
	if slices.ContainsFunc(tasks, func(t schedule.Task) bool { return t.Status == schedule.Failed }) {
		return append(ended, s.flag(event.FlagItemsFailed, ""))
	}
	return ended
}

// delegate returns the first decision of any worker, and otherwise their jobs.
// A worker that is out of budget or quota stays open for a resume, and ends the run once the others can do no more.
func (s *State) delegate() Effect {
	var jobs Delegate
	var halted Effect
	for _, w := range s.running() {
		view := *w.state
		view.spending.usd = s.spending.usd
		view.spending.tokens = s.spending.tokens
		view.Setup.MaxCostUSD = s.Setup.MaxCostUSD
		effect := view.Next()
		end, ends := effect.(End)
		record, decides := effect.(Record)
		switch {
		case decides && s.affords(w.wrap(record)):
			return w.wrap(record)
		case decides:
			jobs = append(jobs, w.underWay()...)
		case view.question != nil:
			question := *view.question
			question.Item = w.ID
			question.Prompt = "Item " + w.ID + ": " + question.Prompt
			return Record{&question}
		case effect == Effect(Snapshot{}):
			return effect
		case !ends:
			jobs = append(jobs, w.jobs(effect)...)
		case end.Cause == event.CauseCancelled && len(s.UnderWay()) > 0:
			return s.UnderWay()
		case end.Cause == event.CauseCancelled:
			return s.finish(event.EndedGivingUp, nil, event.Outcome(end))
		case end.Status == event.Waiting || end.Cause == event.CauseBudget || end.Cause == event.CauseTokens:
			halted = end
		default:
			return Record{w.outcome(end)}
		}
	}
	if len(jobs) == 0 && halted != nil {
		return halted
	}
	return jobs
}

func (w *worker) wrap(record Record) Record {
	wrapped := make(Record, len(record))
	for i, body := range record {
		wrapped[i] = &event.WorkerEvent{Item: w.ID, Body: body}
	}
	return wrapped
}

func (w *worker) outcome(end End) *event.WorkerEnded {
	ended := &event.WorkerEnded{Item: w.ID}
	switch answer := cmp.Or(w.submitted, w.said); {
	case end.Status != event.Succeeded:
		ended.Error = end.Reason
	case w.submitted == "" && w.state.visit.stage.Output.Required:
		ended.Error = "it did not submit the answer that it owed"
	case answer == "" && w.state.visit.capped:
		ended.Error = "it ran out of turns, and its work may be unfinished"
	default:
		ended.Answer = answer
	}
	return ended
}

// affords reports false for a worker's request that must wait, because it and those under way could together pass the run's budget.
func (s *State) affords(record Record) bool {
	items, inner := event.Unwrap(record[0])
	request, ok := inner.(*event.ModelRequested)
	if !ok || s.depth > 0 {
		return true
	}
	asker := s
	for _, item := range items {
		asker = asker.worker(item).state
	}
	usd, tokens := asker.worstCase(request)
	alone := true
	for _, job := range s.UnderWay() {
		if open := job.Worker.models.request; open != nil {
			moreUSD, moreTokens := job.Worker.worstCase(open)
			usd += moreUSD
			tokens += moreTokens
			alone = false
		}
	}
	fits := s.spending.usd+usd <= s.Setup.MaxCostUSD && s.spending.tokens+tokens <= s.Setup.MaxTokens
	return alone || fits
}

// worstCase returns the most that a request could take from the budget, in dollars and, for a model with no price, in tokens.
func (s *State) worstCase(r *event.ModelRequested) (usd float64, tokens int64) {
	input := int64(denseText * r.InputTokens)
	if s.paidPrice(r.Model) == nil {
		tokens = input + int64(r.MaxOutput)
	}
	if p := s.budgetPrice(r.Model); p != nil {
		rates := p.RatesFor(input)
		usd = (float64(input)*dearestInput(rates) + float64(r.MaxOutput)*rates.Output) / 1e6
	}
	return usd, tokens
}

// failAll lets what is under way finish, so that it is paid for and recorded, and starts nothing more.
func (s *State) failAll() Effect {
	const stopped = "stopped, because another item failed"
	if jobs := s.UnderWay(); len(jobs) > 0 {
		return jobs
	}
	if running := s.running(); len(running) > 0 {
		return Record{&event.WorkerEnded{Item: running[0].ID, Error: stopped}}
	}
	var problems []string
	for _, w := range s.visit.fan.workers {
		if w.status() == schedule.Failed && w.ended.Error != stopped {
			problems = append(problems, fmt.Sprintf("item %s failed: %s", w.ID, w.ended.Error))
		}
	}
	return s.stageError("%s", strings.Join(problems, "\n"))
}

// fanReport gives each item an equal share of the region.
func (s *State) fanReport() string {
	v := s.visit
	budget := window.Bytes(s.Blueprint.Region(v.stage.FanOut.Region).Budget(s.limits().Window))
	share := max(budget*9/10/max(len(v.fan.workers), 1), leastAnswerBytes)
	parts := []string{fmt.Sprintf("The workers of stage %s have ended. Items: %d.", v.stage.Name, len(v.fan.workers))}
	for _, w := range v.fan.workers {
		heading := "Item " + w.ID + ":"
		text := cmp.Or(w.ended.Answer, "(no answer)")
		if w.ended.Error != "" {
			heading = "Item " + w.ID + " failed:"
			text = w.ended.Error
		}
		parts = append(parts, heading+"\n"+window.CutMiddle(text, share))
	}
	return strings.Join(parts, "\n\n")
}
