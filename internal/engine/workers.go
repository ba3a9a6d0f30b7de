package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/engine/schedule"
	"github.com/tenon/tenon/internal/tool"
)

// fan is a visit's fan-out. Each worker is a State of its own, folded from the events that are wrapped for it.
type fan struct {
	workers  []*worker
	reported bool
}

type worker struct {
	event.Item
	// state is set while it runs, and ended afterwards.
	state *State
	ended *event.WorkerEnded
	// said is its newest final text; submitted, its newest output.
	said, submitted string
}

func (w *worker) status() schedule.Status {
	switch {
	case w.state != nil:
		return schedule.Running
	case w.ended == nil:
		return schedule.Pending
	case w.ended.Error != "":
		return schedule.Failed
	}
	return schedule.Done
}

func (s *State) running() (workers []*worker) {
	if s.visit == nil || s.visit.fan == nil {
		return nil
	}
	for _, w := range s.visit.fan.workers {
		if w.state != nil {
			workers = append(workers, w)
		}
	}
	return workers
}

func (s *State) worker(item string) *worker {
	workers := s.visit.fan.workers
	return workers[slices.IndexFunc(workers, func(w *worker) bool { return w.ID == item })]
}

// applyFanOut folds the events of workers, and passes on those of the run that concern them.
func (s *State) applyFanOut(e event.Event) {
	v := s.visit
	switch b := e.Body.(type) {
	case *event.FanOutStarted:
		v.fan = new(fan)
		for _, item := range b.Items {
			v.fan.workers = append(v.fan.workers, &worker{Item: item})
		}
	case *event.WorkerStarted:
		s.worker(b.Item).state = s.newWorker(b.Task)
	case *event.WorkerEvent:
		s.workerEvent(s.worker(b.Item), e, b.Body)
	case *event.WorkerEnded:
		w := s.worker(b.Item)
		*w = worker{Item: w.Item, ended: b}
	case *event.FanOutEnded:
		s.noteAdded(&event.NoteAdded{Kind: event.NoteReport, Region: v.stage.FanOut.Region, Text: b.Report})
		v.fan.reported = true
		v.replied = true
		v.final = b.Report
		v.finalTurn = s.seq
	case *event.Checkpoint:
		for _, w := range s.running() {
			s.applyToWorker(w, e, b)
		}
	case *event.QuestionAnswered:
		if s.question != nil && s.question.Item != "" {
			s.applyToWorker(s.worker(s.question.Item), e, b)
		}
	case *event.RunResumed:
		s.resumeWorkers(e, b.Setup)
	}
}

func (s *State) newWorker(task string) *State {
	started := *s.Started
	started.Task = task
	started.Images = nil
	started.Lane = nil
	started.Setup = s.workerSetup(s.Setup)
	child := newState(s.Blueprint.Worker(s.visit.stage), event.Event{Run: s.run, Seq: s.seq, Time: s.now}, &started, s.isCode)
	child.depth = s.depth + 1
	child.describeProject(s.news.project)
	child.files.tree = s.files.tree
	child.files.touchedAt = s.files.touchedAt
	child.mcp.tools = s.mcp.tools
	maps.Copy(child.approved, s.approved)
	return child
}

func (s *State) workerSetup(setup event.Setup) event.Setup {
	stage := s.visit.stage
	models := map[string][]string{}
	for key, names := range setup.Models {
		if name, ok := strings.CutPrefix(key, stage.ModelPrefix()); ok {
			models[name] = names
		}
	}
	setup.Models = models
	setup.Agents = nil
	setup.Permissions = s.Blueprint.WorkerPermissions(stage, setup.Permissions)
	return setup
}

// applyToWorker gives a worker an event, and counts what it spends and touches as this run's.
func (s *State) applyToWorker(w *worker, e event.Event, body event.Body) {
	before := w.state.spending
	e.Body = body
	w.state.Apply(e)
	s.spending.usd += w.state.spending.usd - before.usd
	s.spending.tokens += w.state.spending.tokens - before.tokens
	s.files.touchedAt = max(s.files.touchedAt, w.state.files.touchedAt)
}

func (s *State) workerEvent(w *worker, e event.Event, body event.Body) {
	s.applyToWorker(w, e, body)
	switch b := body.(type) {
	case *event.StageEnded:
		w.said = b.Text
	case *event.ToolFinished:
		w.submitted = cmp.Or(describeOutput(b.Output), w.submitted)
	}
	_, inner := event.Unwrap(body)
	if b, ok := inner.(*event.ToolFinished); ok && tool.Writes(b.Tool) && !b.Failed {
		for _, file := range writtenBy(b) {
			s.visit.written[file] = true
		}
	}
}

func describeOutput(o *event.Output) string {
	switch {
	case o == nil:
		return ""
	case len(o.Artifacts) == 0:
		return o.Content
	}
	return o.Content + "\nArtifacts: " + strings.Join(o.Artifacts, ", ")
}

// resumeWorkers takes up those that were running. After an error, the items that failed and the split get another try.
func (s *State) resumeWorkers(e event.Event, setup event.Setup) {
	for _, w := range s.running() {
		w.state.rest = s.rest
		s.applyToWorker(w, e, &event.RunResumed{Setup: s.workerSetup(setup)})
	}
	v := s.visit
	if v == nil || s.rest == nil || s.rest.Cause != event.CauseError {
		return
	}
	delete(v.notes, event.NoteSplit)
	if v.fan == nil || v.fan.reported {
		return
	}
	for _, w := range v.fan.workers {
		if w.status() == schedule.Failed {
			w.ended = nil
		}
	}
}

// tooDeep reports whether the stage would nest workers further than is allowed.
func (s *State) tooDeep() bool { return s.visit.stage.FanOut != nil && s.depth >= blueprint.MaxDepth }
