// Package engine is the stage machine. It touches no clock, disk or network.
//
// Apply folds a stored event into the State and decides nothing. Next looks at
// the State and says what should happen; it changes nothing. The caller performs
// that Effect and applies the events that come of it:
//
//	for effect := s.Next(); effect != nil; effect = s.Next() {
//		for _, e := range perform(effect) {
//			s.Apply(e)
//		}
//	}
//
// Effects that wait on the outside end in an event that a method of State makes, such as Replied, Finished and JobEnded.
//
// Every decision, and every word said to a model, is an event. So a resume is
// the same fold, and a journal means the same to a release whose rules differ.
package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/model"
)

// Effect is something for the caller to do. Each names the event that answers it.
type Effect interface{ effect() }

// Record stores decisions, all or none.
type Record []event.Body

// Describe looks a model up: ModelDescribed, or what State.Failed returns.
type Describe struct {
	Model   string
	Purpose event.Purpose
}

// Seed fills a region with at most Limit bytes: RegionWritten, also when it comes out empty.
type Seed struct {
	Region *blueprint.Region
	Limit  int
}

// CallModel sends a request: what State.Replied or State.Failed returns.
type CallModel struct{ Request model.Request }

// RunTool runs a call, whose result may take Limit bytes: what State.Finished returns.
type RunTool struct {
	Call  event.Call
	Limit int
	// Briefing, if not 0, is the event that opened a fresh conversation. Its calls share one copy of the tree.
	Briefing int64
	// MCP is set for a tool of a server's.
	MCP *event.MCPTool
}

// Prove runs the checks on the first tree and the newest: ProofFinished, or a Checkpoint if the files have moved on.
type Prove struct {
	Scope event.Scope
	// Workflow lists the commands that a model named; Claim is what it says of its work.
	Workflow []string
	Claim    string
}

// Brief fetches the change's patch for a fresh stage: what State.Briefed returns.
type Brief struct{ Part, Limit int }

// Commit commits the worktree: Committed, or a Checkpoint if a hook changed a file.
type Commit struct{}

// Snapshot records the workspace: Checkpoint.
type Snapshot struct{}

// Sleep waits: WaitEnded.
type Sleep struct {
	Until time.Time
	Fault event.Fault
}

// AwaitAnswer waits for a person: QuestionAnswered.
type AwaitAnswer struct{ Question event.QuestionAsked }

// End stops the run, for good or for now: RunEnded, or RunWaiting if its status is waiting.
type End event.Outcome

func (Record) effect()      {}
func (Describe) effect()    {}
func (Seed) effect()        {}
func (CallModel) effect()   {}
func (RunTool) effect()     {}
func (Prove) effect()       {}
func (Brief) effect()       {}
func (Commit) effect()      {}
func (Snapshot) effect()    {}
func (Sleep) effect()       {}
func (AwaitAnswer) effect() {}
func (End) effect()         {}

// State is a run, as far as its events go.
type State struct {
	Blueprint *blueprint.Blueprint
	Started   *event.RunStarted
	Setup     event.Setup
	// firstDir is the folder that the system prompt names.
	firstDir string
	isCode   CodeRule

	run    string
	seq    int64
	now    time.Time
	window *window.Window
	// depth is above 0 for a worker, whose change the run at the top proves.
	depth int
	// sharedWindow is set while window is a fresh stage's own, and is the one that all other stages use.
	sharedWindow *window.Window
	// rest is set from a run's end until it is resumed.
	rest *event.Outcome

	// visits counts them by stage.
	visits map[string]int
	// visit is the one under way, or the one just ended until the next begins.
	visit *visit
	// crossed is set once the transform of the edge being taken is done.
	crossed bool
	// failures are the stage errors since a model last gave a usable reply.
	failures []*event.StageEnded

	// seeded has the regions that got their seed, and abandoned the required ones that a stage left empty.
	seeded    map[string]bool
	abandoned map[string]bool
	// planner is the reading stage whose final text is in the plan region.
	planner string
	// inbox has the user's messages that the model has not been given yet.
	inbox    []string
	question *event.QuestionAsked
	// approved has the tools that the user allowed for the rest of the run.
	approved map[string]bool

	evidence   evidence
	files      files
	moves      moves
	models     models
	agents     agents
	lane       lane
	spending   spending
	mcp        mcp
	news       news
	contest    contest
	escalation escalation
	// lastCommand is the newest command and its result, for the progress note.
	lastCommand, lastOutput string
}

// files is what the checkpoints say.
type files struct {
	tree string
	// touchedAt is the seq of the last call that may have changed a file that no checkpoint covers yet.
	touchedAt int64
	changed   event.ChangeSet
	// undone lists what an undo has put back, until the model is told.
	undone event.ChangeSet
	// moved is set from a move until the model is told of it, and of the calls that were lost.
	moved bool
	lost  []string
}

// CodeRule reports whether a file is code that is not a test, by its path. The ecosystems know that, and the engine does not.
type CodeRule func(path string) bool

// New begins a state from a run's first event.
func New(first event.Event, isCode CodeRule) (*State, error) {
	started, ok := first.Body.(*event.RunStarted)
	if !ok {
		return nil, errors.New("the journal does not begin with run.started")
	}
	b, err := readDefinition(started.Definition)
	if err != nil {
		return nil, fmt.Errorf("read the run's blueprint: %w", err)
	}
	kept := *started
	kept.Definition = nil
	return newState(b, first, &kept, isCode), nil
}

func newState(b *blueprint.Blueprint, first event.Event, started *event.RunStarted, isCode CodeRule) *State {
	s := &State{
		Blueprint: b, Started: started, Setup: started.Setup, firstDir: started.Dir, isCode: isCode,
		run: first.Run, seq: first.Seq, now: first.Time,
		window: window.New(window.WithOwnRegions(b.Regions), started.Images),
		visits: map[string]int{}, seeded: map[string]bool{}, abandoned: map[string]bool{}, approved: map[string]bool{},
		models: newModels(), agents: agents{conversations: map[string]*agentConversation{}},
		lane: lane{tutorials: map[string]*event.TutorialRun{}, attempts: map[string][]string{}},
	}
	s.window.Write(first.Seq, blueprint.TaskRegion, started.Task, false)
	return s
}

// Replay folds a whole journal.
func Replay(events []event.Event, isCode CodeRule) (*State, error) {
	if len(events) == 0 {
		return nil, errors.New("the journal is empty")
	}
	s, err := New(events[0], isCode)
	if err != nil {
		return nil, err
	}
	for _, e := range events[1:] {
		s.Apply(e)
	}
	return s, nil
}

// Step applies an event and returns what to do next.
func (s *State) Step(e event.Event) Effect {
	s.Apply(e)
	return s.Next()
}

// Next says what to do. It is nil once the run has ended. A run that fails, too, first has its change proved.
func (s *State) Next() Effect {
	effect := s.next()
	if takeover := s.escalateInstead(effect); takeover != nil {
		return takeover
	}
	if end, ok := effect.(End); ok && end.Status == event.Failed && s.depth == 0 {
		if proof := s.proveFinally(); proof != nil {
			return proof
		}
	}
	return effect
}

func (s *State) next() Effect {
	switch {
	case s.rest != nil:
		return nil
	case s.question != nil:
		return s.awaitAnswer()
	case s.models.wait != nil:
		return Sleep{s.models.wait.Until, s.models.wait.Fault}
	case s.models.request != nil:
		return CallModel{s.request()}
	case s.agents.request != nil && s.agents.request.Agent == event.ByProof:
		return s.reviewByProof()
	case s.agents.request != nil:
		return RunAgent{*s.agents.request, s.visit.stage, s.visit.briefedAt}
	case s.visit == nil:
		return s.enter(s.Blueprint.Entry, false)
	case s.visit.ended != nil:
		return s.afterVisit()
	}
	return s.duringVisit()
}

// Tree is the newest checkpoint's tree, or empty before the first.
func (s *State) Tree() string { return s.files.tree }

// Touched reports whether a call may have changed files since the newest checkpoint.
func (s *State) Touched() bool { return s.files.touchedAt > 0 }

// AtRest reports whether the last event ended or parked the run, with its files recorded.
func (s *State) AtRest() bool { return s.rest != nil }

// Begun reports whether a stage has been entered.
func (s *State) Begun() bool { return s.visit != nil }

// Context estimates what fills the request that was last recorded, by region, and gives the window's size.
func (s *State) Context() (regions map[string]int, window int) {
	return s.window.Parts(), s.limits().Window
}

// Asking reports whether a question is open.
func (s *State) Asking() bool { return s.question != nil }

func (s *State) awaitAnswer() Effect {
	switch {
	case s.Setup.Yes && !s.question.Insists && s.question.Kind == event.AskPermission:
		return Record{&event.QuestionAnswered{Answer: "yes"}}
	case s.Setup.Yes && !s.question.Insists:
		return Record{&event.QuestionAnswered{Unanswered: true}}
	case !s.Setup.Attended:
		return End{event.Waiting, event.CauseQuestion, s.question.Prompt}
	}
	return AwaitAnswer{*s.question}
}

// canAsk reports whether a question would be put to a person.
func (s *State) canAsk() bool { return s.Setup.Attended && !s.Setup.Yes }

func (s *State) enter(stage string, restart bool) Effect {
	number := s.visits[stage] + 1
	if restart {
		number = 1
	}
	return Record{&event.StageEntered{Stage: stage, Visit: number, Restart: restart}}
}

// afterVisit carries out the edge that the visit left by, or ends the run.
func (s *State) afterVisit() Effect {
	ended := s.visit.ended
	switch {
	case ended.Next == "" && len(s.inbox) > 0:
		return s.enter(s.Blueprint.Entry, true)
	case ended.Outcome != nil:
		return End(*ended.Outcome)
	case ended.Next == "" && s.depth > 0:
		return End{Status: event.Succeeded}
	case ended.Next == "", s.leavesReviewToOthers(ended.Next):
		return s.settle()
	}
	if effect := s.transform(); effect != nil {
		return effect
	}
	return s.enter(ended.Next, false)
}

func failed(cause event.Cause, format string, args ...any) event.Outcome {
	return event.Outcome{Status: event.Failed, Cause: cause, Reason: fmt.Sprintf(format, args...)}
}
