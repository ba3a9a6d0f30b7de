package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/tool"
)

const (
	maxIdleNudges = 3
	// maxSpoiled is how many cut-off, garbled or empty replies in a row are asked for again.
	maxSpoiled           = 3
	defaultRequiredHolds = 3
)

// visit is one entry into a stage.
type visit struct {
	stage  *blueprint.Stage
	number int
	// previous is how the visit before this one ended.
	previous *event.StageEnded
	restart  bool

	iterations, toolCalls int
	clock                 time.Duration
	notes                 map[event.NoteKind]int
	progress              progress

	// calls are those of the newest reply that still lack a result; call is the state of the first.
	calls     []event.Call
	callsFor  event.Purpose
	call      callState
	turnBytes int
	// followsResults is set while the conversation ends with the results of calls.
	followsResults bool
	// images came with the results of those calls that have one.
	images []event.Image

	// edits counts attempts by path; written has the paths where one succeeded.
	edits        map[string]int
	written      map[string]bool
	writesDenied bool
	changed      event.ChangeSet

	// unusable is a cut-off, garbled or empty reply that has not been dealt with; spoiled counts them in a row.
	unusable *event.ModelReplied
	spoiled  int

	// replied is set while the newest work reply has no calls and nothing has held it.
	replied bool
	// final is that reply's text, and finalTurn its event.
	final     string
	finalTurn int64
	// capped is set once the visit has used all its turns, and closed once it has had the one reply after that.
	capped bool
	closed bool
	// gaveUp is what a call of give_up said. mayBeMended is set once a run whose author blamed the environment is resumed.
	gaveUp      surrender
	mayBeMended bool
	exit        exit
	ended       *event.StageEnded
	points      points
	fan         *fan
	// outputSettled is set once an answer was submitted, or given up on.
	outputSettled bool
	// planned is set once a plan was taken; undecided is the question of a decision that ends the run.
	planned   bool
	badPlans  int
	undecided string
	// proofNote is what the last proof, or a rule of its lane, held the stage for.
	proofNote string
	// mayQuote is set once a CLI that reviews may have read a verdict that the author wrote.
	mayQuote bool

	// brief opened a fresh stage's conversation, as event briefedAt. verdicts are those on its parts so far.
	brief     *event.ReviewOpened
	briefedAt int64
	verdicts  []*event.VerdictGiven
	judged    bool
	// conversation is a fresh stage's, if a CLI keeps it.
	conversation agentConversation
}

// exit is the progress from a final reply to an edge. A hold wipes it.
type exit struct {
	review *event.QuestionAnswered
	asked  int
	answer *string
}

func newVisit(stage *blueprint.Stage, number int) *visit {
	return &visit{
		stage: stage, number: number,
		notes: map[event.NoteKind]int{}, edits: map[string]int{}, written: map[string]bool{},
	}
}

// hold sends the visit back to work. If every point had approved, the new text is put to them afresh.
func (v *visit) hold() {
	v.replied = false
	v.final = ""
	v.exit = exit{}
	v.points.answer = nil
	if v.points.passed == len(v.stage.Points) {
		v.points = points{}
	}
}

// onlyReads reports whether the stage can only look at files.
func (v *visit) onlyReads() bool {
	return !slices.ContainsFunc(v.stage.Tools, func(name string) bool {
		return !tool.Has(name, tool.ReadsFiles|tool.Concludes)
	})
}

// iterationCap is the most turns in this visit. The user's limit lowers a stage's own only if it was given for this run.
func (s *State) iterationCap() int {
	most := cmp.Or(s.visit.stage.MaxIterations, s.Setup.MaxIterations)
	if s.Setup.Flags["max_iterations"] != "" {
		return min(most, s.Setup.MaxIterations)
	}
	return most
}

// duringVisit returns the next step of an open visit. The order of the cases is their priority.
func (s *State) duringVisit() Effect {
	v := s.visit
	switch {
	case len(v.calls) > 0:
		return s.nextCall()
	case s.models.failure != nil:
		return s.recoverModel()
	case s.tooDeep():
		return s.stageError("workers cannot be nested more than %d deep", blueprint.MaxDepth)
	case v.notes[event.NoteInstructions] == 0:
		return s.begin()
	case s.surrender().Reason != "":
		return s.afterSurrender()
	case s.deciding() != nil:
		return s.deciding()
	case s.inContest():
		return s.holdContest()
	case s.agents.ends != nil:
		return End(*s.agents.ends)
	case s.planning() != nil:
		return s.planning()
	case v.unusable != nil:
		return s.retryUnusableReply()
	case v.fan != nil && !v.fan.reported:
		return s.fanOut()
	case v.hasVerdict():
		return s.afterVerdict()
	case v.stage.Reviews() && (v.capped || v.replied):
		return s.demandVerdict()
	case v.capped:
		return s.afterCap()
	case v.replied:
		return s.afterReply()
	}
	return s.iterate()
}

// begin seeds the regions, the first time, and gives the stage its instructions.
func (s *State) begin() Effect {
	for _, r := range s.Blueprint.Regions {
		if r.Seed == nil {
			continue
		}
		if !s.seeded[r.Name] && r.Name != blueprint.TaskRegion {
			if effect := s.describe(s.stageModel(), event.ForWork); effect != nil {
				return effect
			}
			return Seed{r, window.Bytes(r.Budget(s.limits().Window))}
		}
		if r.Required && s.shared().Empty(r.Name) && !s.spending.used {
			return End(failed(event.CauseError, "%s", requiredMessage(r)))
		}
	}
	if s.Touched() {
		return Snapshot{}
	}
	if s.visit.stage.Fresh && s.visit.restart && len(s.inbox) > 0 {
		// The message must join the shared task before the fresh conversation is made from that.
		return s.deliver()
	}
	if effect := s.listMCP(); effect != nil {
		return effect
	}
	if effect := s.briefing(); effect != nil {
		return effect
	}
	return Record{&event.NoteAdded{Kind: event.NoteInstructions, Text: s.instructions()}}
}

// iterate makes the checks that come between iterations, then asks for the next.
func (s *State) iterate() Effect {
	if s.visit.iterations >= s.iterationCap() {
		return s.reachCap()
	}
	if effect := s.checkStuck(); effect != nil {
		return effect
	}
	if effect := s.deliver(); effect != nil {
		return effect
	}
	if s.owesIntroduction() {
		return Introduce{}
	}
	if s.files.moved && !s.visit.stage.Fresh {
		return note(event.NoteMoved, movedNote(s.Started.Dir, s.files.lost))
	}
	if len(s.files.undone) > 0 && !s.visit.stage.Fresh {
		return note(event.NoteUndone, undoneNote(s.files.undone.Paths()))
	}
	if effect := s.tellNews(); effect != nil {
		return effect
	}
	if e := &s.evidence; e.warned < len(e.warnings) && !s.visit.stage.Fresh {
		return note(event.NoteBaseline, baselineNote(e.warnings[e.warned:]))
	}
	if effect := s.briefing(); effect != nil {
		return effect
	}
	return s.prepare(event.ForWork)
}

// deliver passes on the user's oldest waiting message. It joins the task, so no rebuild loses it.
func (s *State) deliver() Effect {
	v := s.visit
	opensRestart := v.restart && v.iterations == 0
	accepts := !v.stage.Fresh && v.stage.AcceptsMessages
	if len(s.inbox) == 0 || !opensRestart && !accepts {
		return nil
	}
	return Record{&event.NoteAdded{Kind: event.NoteMessage, Region: blueprint.TaskRegion, Text: fromUser(s.inbox[0])}}
}

// retryUnusableReply asks again after an unusable reply, which stays out of the history.
func (s *State) retryUnusableReply() Effect {
	v := s.visit
	switch {
	case v.unusable.Stop == event.Refused:
		return s.stageError("%s refused the request: %s", v.unusable.Model, cmp.Or(v.unusable.Detail, "no reason given"))
	case v.spoiled > maxSpoiled:
		return s.stageError("%d replies in a row from %s %s", v.spoiled, v.unusable.Model, describeUnusable(v.unusable))
	}
	return note(event.NoteSpoiled, spoiledNote(v.unusable))
}

// afterReply meets a reply without calls with each hold in turn, then routes.
func (s *State) afterReply() Effect {
	v := s.visit
	if v.exit.asked > 0 || v.points.answer != nil {
		return s.route()
	}
	if v.iterations < s.iterationCap() {
		if effect := s.deliver(); effect != nil {
			return effect
		}
	}
	if s.agent() != "" && s.Touched() {
		return Snapshot{}
	}
	didNothing := v.toolCalls+len(v.changed) == 0 && !v.onlyReads()
	if didNothing && !s.wasSpokenTo() && v.notes[event.NoteIdle] < s.idleNudges() {
		return note(event.NoteIdle, idleNote)
	}
	if effect := s.holdForLane(); effect != nil {
		return effect
	}
	if demand := s.demand(); demand != "" {
		if v.notes[event.NoteRequired] < s.requiredHolds() {
			return note(event.NoteRequired, demand)
		}
		return s.waive()
	}
	if v.stage.Interactive {
		switch review := v.exit.review; {
		case review == nil && s.canAsk():
			return Record{&event.QuestionAsked{Kind: event.AskReview, Prompt: v.final}}
		case review != nil && strings.TrimSpace(review.Answer) != "":
			return Record{&event.NoteAdded{Kind: event.NoteAnswer, Region: blueprint.TaskRegion, Text: fromUser(review.Answer)}}
		}
	}
	return s.route()
}

// wasSpokenTo reports whether the visit answers the user or a reviewer, and so may rightly do that in words alone.
func (s *State) wasSpokenTo() bool {
	v := s.visit
	byUser := v.notes[event.NoteMessage]+v.notes[event.NoteAnswer] > 0
	byReviewer := v.previous != nil && s.Blueprint.Stage(v.previous.Stage).Reviews()
	opensConversation := s.Setup.Conversation && v.stage.Name == s.Blueprint.Entry
	return byUser || byReviewer || opensConversation
}

// idleNudges returns how often a stage that used no tool is sent back. That is lower for a CLI, which has nudges of its own. A stage whose work may be a text gets none.
func (s *State) idleNudges() int {
	switch stage := s.visit.stage; {
	case len(stage.Points) > 0, stage.Output.Required, stage.FanOut != nil:
		return 0
	case s.agent() != "":
		return 1
	}
	return maxIdleNudges
}

func (s *State) requiredHolds() int {
	if n := s.visit.stage.MaxRevisits; n != nil {
		return *n
	}
	return defaultRequiredHolds
}

// missingRegions are the required regions that this stage could fill and has not.
func (s *State) missingRegions() []*blueprint.Region {
	if !slices.ContainsFunc(s.visit.stage.Tools, tool.Remembers) || s.agent() != "" {
		return nil
	}
	var missing []*blueprint.Region
	for _, r := range s.Blueprint.Regions {
		if r.Required && r.Seed == nil && r.Writable() && !s.abandoned[r.Name] && s.window.Empty(r.Name) {
			missing = append(missing, r)
		}
	}
	return missing
}

func (s *State) abandon(missing []*blueprint.Region) Record {
	var record Record
	for _, r := range missing {
		record = append(record,
			s.flag(event.FlagRegionAbandoned, r.Name),
			s.report(blueprint.ErrorReportRegion, "left the required region `"+r.Name+"` empty. Work without it."))
	}
	return record
}

func (s *State) reachCap() Effect {
	return Record{s.flag(event.FlagIterationCap, ""), s.report(blueprint.ErrorReportRegion, capReport(s.iterationCap()))}
}

// afterCap gives required regions one last request, then leaves.
func (s *State) afterCap() Effect {
	v := s.visit
	if demand := s.demand(); demand != "" {
		switch {
		case v.notes[event.NoteClosing] == 0:
			return note(event.NoteClosing, v.closingNote()+demand)
		case !v.closed:
			return s.prepare(event.ForClosing)
		}
		return s.waive()
	}
	if edge := s.firstEligible(blueprint.OnCap); edge != nil {
		return s.cross(edge)
	}
	if v.stage.FailAtCap {
		return s.finish(event.EndedAtCap, nil, failed(event.CauseCap, "stage %s used all its %d turns before finishing", v.stage.Name, s.iterationCap()))
	}
	return s.route()
}

func note(kind event.NoteKind, text string) Effect {
	return Record{&event.NoteAdded{Kind: kind, Text: text}}
}

func (s *State) flag(flag event.Flag, subject string) event.Body {
	return &event.Flagged{Flag: flag, Stage: s.visit.stage.Name, Subject: subject}
}

// report is a note about this visit for one of the two report regions, or for the conversation if it is not declared.
func (s *State) report(region, text string) event.Body {
	if s.Blueprint.Region(region) == nil {
		return &event.NoteAdded{Kind: event.NoteReport, Text: s.visit.title() + " " + text}
	}
	return &event.NoteAdded{Kind: event.NoteReport, Region: region, Text: "[" + region + "] " + s.visit.title() + " " + text}
}
