package engine

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/model"
)

// audit checks the rules that hold for every run. It counts from the events alone, never from the engine's state.
type audit struct {
	t         tester
	blueprint *blueprint.Blueprint
	setup     event.Setup

	stage  *blueprint.Stage
	visits map[string]int
	// replies and notes are counted within the visit.
	replies map[event.Purpose]int
	notes   map[event.NoteKind]int
	usd     float64

	started, performed map[string]bool
	// verbatim must be in every request of the conversation; unseen, in the next one.
	verbatim, unseen []string
	// previous is the last request since a rebuild, and reasoning what the model has thought since then.
	previous  *model.Request
	reasoning map[string]bool
	// author holds those three for the shared conversation while a fresh stage has its own.
	author *audit

	// claimed are the files that a lane was granted; followed, the trees whose tutorial passed.
	lane              *event.LaneRules
	claimed, followed []string
	// held is what the last proof held this visit for.
	held string

	tally event.Tally
	// working holds the items that have a worker; done, those of this fan-out that gave an answer.
	working, done map[string]bool
	// reviewed is set once a reviewer's stage was entered.
	reviewed bool
}

func newAudit(t tester, b *blueprint.Blueprint) *audit {
	return &audit{
		t: t, blueprint: b, verbatim: []string{simTask},
		visits: map[string]int{}, started: map[string]bool{}, performed: map[string]bool{}, reasoning: map[string]bool{},
	}
}

func (a *audit) require(ok bool, format string, args ...any) {
	if !ok {
		a.t.Helper()
		a.t.Fatalf(format, args...)
	}
}

func (a *audit) event(e event.Event) {
	a.tally.Add(e)
	switch b := e.Body.(type) {
	case *event.RunEnded:
		a.ended(b.Outcome, a.tally.Receipt())
	case *event.ReviewOpened:
		if a.author == nil {
			a.author = &audit{previous: a.previous, reasoning: a.reasoning, unseen: a.unseen}
		}
		a.previous, a.reasoning, a.unseen = nil, map[string]bool{}, nil
		a.replies, a.notes = map[event.Purpose]int{}, map[event.NoteKind]int{}
	case *event.StageEnded:
		if a.author != nil {
			a.previous, a.reasoning, a.unseen, a.author = a.author.previous, a.author.reasoning, a.author.unseen, nil
		}
	case *event.FanOutStarted:
		a.working, a.done = map[string]bool{}, map[string]bool{}
	case *event.WorkerStarted:
		a.require(!a.working[b.Item] && !a.done[b.Item], "item %s was started again", b.Item)
		a.working[b.Item] = true
		a.require(a.stage.FanOut.MaxWorkers == 0 || len(a.working) <= a.stage.FanOut.MaxWorkers, "%d workers run at once", len(a.working))
	case *event.WorkerEnded:
		delete(a.working, b.Item)
		a.done[b.Item] = b.Error == ""
	case *event.WorkerEvent:
		a.workerEvent(b)
	case *event.FanOutEnded:
		a.require(len(a.working) == 0, "the report came before %v had ended", a.working)
		a.unseen = append(a.unseen, b.Report)
	case *event.RunStarted:
		a.setup, a.lane = b.Setup, b.Lane
	case *event.PathsClaimed:
		a.claimed = append(a.claimed, b.Granted...)
	case *event.TutorialRun:
		if b.Failure == "" {
			a.followed = append(a.followed, b.Tree)
		}
	case *event.RunResumed:
		a.setup = b.Setup
	case *event.StageEntered:
		a.entered(b)
	case *event.ModelRequested:
		a.require(b.MaxOutput > 0, "event %d allows no output", e.Seq)
	case *event.ModelReplied:
		a.replied(b)
	case *event.NoteAdded:
		a.noted(b)
	case *event.ToolStarted:
		a.require(!a.started[b.Call.ID], "call %s started twice", b.Call.ID)
		a.started[b.Call.ID] = true
	case *event.ContextOpened, *event.ContextCompacted:
		a.previous = nil
		clear(a.reasoning)
	}
}

func (a *audit) workerEvent(w *event.WorkerEvent) {
	items, inner := event.Unwrap(w)
	a.require(a.working[w.Item] && len(items) <= blueprint.MaxDepth, "%v is no running worker, or is nested too deep", items)
	switch b := inner.(type) {
	case *event.ToolStarted:
		a.require(!a.started[b.Call.ID], "call %s started twice", b.Call.ID)
		a.started[b.Call.ID] = true
	case *event.ModelReplied:
		a.usd += *cmp.Or(b.CostUSD, &b.AssumedUSD)
		a.require(a.usd <= a.setup.MaxCostUSD+1e-9, "with its workers the run spent $%f of $%f", a.usd, a.setup.MaxCostUSD)
	}
}

// ended holds a run's end to its evidence, as the receipt shows that.
func (a *audit) ended(o event.Outcome, r event.Receipt) {
	halted := o.Status == event.Stopped || o.Cause == event.CauseWorkspace || o.Cause == event.CauseTimeout
	if len(r.Files) > 0 && !halted {
		full := r.Proof != nil && (r.Proof.Scope == event.Full || a.setup.Scope == event.Affected)
		a.require(full && r.Proof.Tree == r.Tree, "the run changed files and ended without a full proof of them")
	}
	if o.Status != event.Succeeded {
		return
	}
	a.keptToItsLane(r)
	a.require(len(r.Files) > 0 || !a.blueprint.RequireChanges, "the run succeeded with no change")
	a.require(len(r.Files) == 0 || r.Proof.Meets(a.setup.Require), "the run succeeded against its proof")
	a.require(len(r.Files) == 0 || r.Worktree == nil || r.Worktree.Commit != "", "the run succeeded with no commit")
	overruled := slices.ContainsFunc(r.Flags, func(f event.Flagged) bool { return f.Flag == event.FlagReviewOverruled })
	approved := r.Review != nil && r.Review.Tree == r.Tree && (r.Review.Verdict == event.Approve || overruled)
	a.require(approved || !a.reviewed, "the run succeeded with no approval of its last tree")
}

func (a *audit) ran(call event.Call) {
	a.require(a.started[call.ID] && !a.performed[call.ID], "call %s ran twice, or before it was stored", call.ID)
	a.performed[call.ID] = true
}

func (a *audit) entered(b *event.StageEntered) {
	if b.Restart {
		clear(a.visits)
	}
	a.stage, a.replies, a.notes = a.blueprint.Stage(b.Stage), map[event.Purpose]int{}, map[event.NoteKind]int{}
	a.visits[b.Stage]++
	a.held = ""
	a.reviewed = a.reviewed || a.stage.Reviews()
	limit := a.stage.MaxRevisits
	a.require(b.Visit == a.visits[b.Stage] && (limit == nil || b.Visit <= *limit+1), "visit %d of %s is miscounted or past its limit", b.Visit, b.Stage)
}

func (a *audit) replied(b *event.ModelReplied) {
	if b.Stop != event.Refused || b.Purpose == event.ForWork {
		a.replies[b.Purpose]++
	}
	a.require(a.replies[event.ForWork] <= cmp.Or(a.stage.MaxIterations, a.setup.MaxIterations), "%s passed its iteration cap", a.stage.Name)
	a.require(a.replies[event.ForClosing] <= 1, "%s had two closing replies", a.stage.Name)
	a.usd += *cmp.Or(b.CostUSD, &b.AssumedUSD)
	a.require(a.usd <= a.setup.MaxCostUSD+1e-9, "spent $%f of $%f", a.usd, a.setup.MaxCostUSD)
	for _, block := range b.Message.Blocks {
		if block.Kind == event.ReasoningBlock {
			a.reasoning[block.Text] = true
		}
	}
}

func (a *audit) noted(b *event.NoteAdded) {
	a.notes[b.Kind]++
	required, gate := 3, 0
	if a.stage.MaxRevisits != nil {
		required = *a.stage.MaxRevisits
	}
	for _, e := range a.stage.Edges {
		if e.Gate != nil {
			gate = max(gate, e.Gate.MaxAttempts)
		}
	}
	limits := map[event.NoteKind]int{
		event.NoteInstructions: 1, event.NoteClosing: 1, event.NoteUnchanged: 1, event.NoteIdle: 3, event.NoteRequired: required, event.NoteGate: gate,
	}
	limit, limited := limits[b.Kind]
	a.require(!limited || a.notes[b.Kind] <= limit, "%s got %d %s notes", a.stage.Name, a.notes[b.Kind], b.Kind)
	switch b.Kind {
	case event.NoteMessage, event.NoteAnswer, event.NotePoint:
		if b.Region == blueprint.TaskRegion || len(a.stage.Points) == 0 {
			a.verbatim = append(a.verbatim, b.Text)
		}
	case event.NoteProof, event.NoteStrength, event.NoteLane, event.NoteHypothesis:
		a.held = b.Text
	case event.NoteReport:
		a.unseen = append(a.unseen, b.Text)
	}
}

func (a *audit) request(r model.Request, purpose event.Purpose) {
	messages := r.Messages
	a.require(len(messages) > 0 && messages[0].Role == event.User && messages[len(messages)-1].Role == event.User, "a request must begin and end with a user message")
	var open, texts []string
	for i, m := range messages {
		a.require(len(m.Blocks) > 0, "message %d is empty", i)
		var calls, results []string
		for _, b := range m.Blocks {
			switch b.Kind {
			case event.TextBlock:
				a.require(strings.TrimSpace(b.Text) != "", "message %d has blank text", i)
				texts = append(texts, b.Text)
			case event.ReasoningBlock:
				a.require(a.reasoning[b.Text], "message %d replays reasoning from an earlier prefix", i)
			case event.CallBlock:
				calls = append(calls, b.Call.ID)
			case event.ResultBlock:
				a.require(b.Result.Text != "", "message %d has an empty result", i)
				results = append(results, b.Result.CallID)
			}
		}
		a.require(slices.Equal(open, results), "message %d answers %v after the calls %v", i, results, open)
		open = calls
	}
	if purpose == event.ForSummary {
		a.require(len(r.Tools) == 0, "a summary request offers tools")
		return
	}
	a.conversation(r, texts)
}

func (a *audit) conversation(r model.Request, texts []string) {
	for _, want := range slices.Concat(a.verbatim, a.unseen, []string{a.stage.Prompt}) {
		a.require(slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, want) }), "the request lacks %q", want)
	}
	a.unseen = nil
	if a.stage.Fresh {
		a.require(!slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "(visit ") }), "a fresh stage sees another's conversation")
	}
	if p := a.previous; p != nil {
		same := p.Model == r.Model && p.System == r.System && reflect.DeepEqual(p.Tools, r.Tools)
		a.require(same && len(p.Messages) <= len(r.Messages) && reflect.DeepEqual(p.Messages, r.Messages[:len(p.Messages)]),
			"with no rebuild between them, a request does not extend the one before")
	}
	// The copy shares no list with the window, so a later change in place would show.
	r.Messages = slices.Clone(r.Messages)
	for i, m := range r.Messages {
		r.Messages[i].Blocks = slices.Clone(m.Blocks)
	}
	a.previous = &r
}
