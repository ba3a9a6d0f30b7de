package engine

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/tool"
)

// Apply folds the run's next event into the state.
func (s *State) Apply(e event.Event) {
	s.tick(e)
	s.applyMoves(e)
	s.applyEscalation(e.Body)
	s.applyContest(e.Body)
	s.applyNews(e.Body)
	if s.applyAgent(e.Body) {
		return
	}
	s.applyFanOut(e)
	switch b := e.Body.(type) {
	case *event.RunResumed:
		s.resumed(b)
	case *event.RunEnded:
		s.rest = &b.Outcome
		s.agents.ends = nil
	case *event.RunWaiting:
		s.rest = &event.Outcome{Status: event.Waiting, Cause: b.Cause, Reason: b.Reason}
	case *event.RunQueued:
		s.rest = cmp.Or(s.rest, &event.Outcome{Status: event.Running, Cause: event.CauseQueued})
	case *event.RunMoved:
		s.moved(b)
	case *event.StageEntered:
		s.entered(b)
	case *event.StageEnded:
		s.ended(b)
	case *event.Flagged:
		s.flagged(b)
	case *event.ToolStarted:
		s.visit.call.started = true
	case *event.ToolFinished:
		s.toolFinished(b)
	case *event.MCPListed:
		s.mcp.listed(b)
	case *event.NoteAdded:
		s.noteAdded(b)
	case *event.RegionWritten:
		s.regionWritten(b)
	case *event.QuestionAsked:
		s.question = b
	case *event.QuestionAnswered:
		s.answered(b)
	case *event.PointDecided:
		s.pointDecided(b)
	case *event.MessageReceived:
		s.inbox = append(s.inbox, b.Text)
		if len(s.inbox) == 1 {
			s.agents.oldestMessageAt = e.Time
		}
		s.evidence.ruling = nil
	case *event.Checkpoint:
		s.checkpoint(b)
	default:
		s.applyModelEvent(e.Body)
		s.applyEvidence(e.Body)
	}
	s.applyLane(e.Body)
}

// tick advances the visit's clock, unless the time went on a person, on quota or on being shut down.
func (s *State) tick(e event.Event) {
	_, resumed := e.Body.(*event.RunResumed)
	waitsForQuota := s.models.wait != nil && s.models.wait.Fault == event.FaultQuota
	paused := resumed || s.rest != nil || s.question != nil || waitsForQuota
	if s.visit != nil && !paused {
		s.visit.clock += max(e.Time.Sub(s.now), time.Duration(0))
	}
	s.seq = e.Seq
	s.now = e.Time
}

// resumed forgets what was under way and every reason to fail that the operator may have mended.
// After a crash nothing was mended, so what stored replies and faults have taught is still true.
func (s *State) resumed(b *event.RunResumed) {
	setup := b.Setup
	if s.escalation.done {
		setup = setup.Escalated()
	}
	s.loseRequest()
	s.resumeAgents(setup)
	s.models.restart()
	sameModels := maps.EqualFunc(s.Setup.Models, setup.Models, slices.Equal) && s.Setup.Summarizer == setup.Summarizer
	if s.rest != nil || !sameModels {
		s.models.beginVisit()
		s.failures = nil
	}
	afterError := s.rest != nil && s.rest.Cause == event.CauseError
	if afterError {
		clear(s.models.learned)
	}
	if s.rest != nil && s.rest.Cause == event.CauseProof {
		s.reopenProof()
	}
	if s.rest != nil && s.rest.Cause == event.CauseEnvironment {
		s.visit.mayBeMended = true
		s.evidence.stale = true
	}
	if s.Setup.Checking != setup.Checking && s.Setup.Checking != "" {
		s.evidence.stale = true
	}
	s.Setup = setup
	s.rest = nil
	if v := s.visit; v != nil {
		v.call.cutOff = v.call.started
		if afterError {
			v.spoiled = 0
			v.unusable = nil
		}
		gaveNoVerdict := v.stage.Reviews() && !v.hasVerdict() && (v.replied || v.capped)
		if afterError && gaveNoVerdict {
			// A reviewer that would give no verdict is replaced.
			s.visit = newVisit(v.stage, v.number)
		}
	}
}

// moved notes that the run works in another folder. A system prompt that has been sent stays as it is, and the model gets a note instead.
func (s *State) moved(b *event.RunMoved) {
	started := *s.Started
	started.Dir = b.Dir
	started.Root = b.Root
	started.Worktree = &b.Worktree
	started.Objects = b.Objects
	s.Started = &started
	if s.Begun() {
		s.files.moved = true
		s.files.lost = append(s.files.lost, b.Lost...)
	} else {
		s.firstDir = b.Dir
	}
}

func (s *State) entered(b *event.StageEntered) {
	if b.Restart {
		s.visits = map[string]int{}
		s.mcp.retry()
	}
	s.visits[b.Stage] = b.Visit
	next := newVisit(s.Blueprint.Stage(b.Stage), b.Visit)
	next.restart = b.Restart
	if s.visit != nil && (!b.Restart || s.visit.stage.Fresh) {
		next.previous = s.visit.ended
	}
	if next.stage.Reviews() {
		s.evidence.reviewer = b.Stage
	}
	s.visit = next
	s.crossed = false
	s.models.beginVisit()
}

func (s *State) ended(b *event.StageEnded) {
	s.visit.ended = b
	s.window = s.shared()
	s.sharedWindow = nil
	s.window.EndVisit(b.Stage, b.Text, s.visit.finalTurn)
	s.models.forgetFailures()
	if b.Text != "" && !s.visit.stage.Fresh {
		s.tellOtherAgents(blueprint.ConversationRegion, stageSaid(b.Stage, b.Text))
	}
	if b.Ending == event.EndedInError {
		s.failures = append(s.failures, b)
	}
}

func (s *State) flagged(b *event.Flagged) {
	switch b.Flag {
	case event.FlagRegionAbandoned:
		s.abandoned[b.Subject] = true
	case event.FlagOutputMissing:
		s.visit.outputSettled = true
	case event.FlagIterationCap:
		s.visit.capped = true
	case event.FlagReviewOverruled:
		s.evidence.overruled = true
		s.evidence.ruling = nil
	case event.FlagSummaryFailed:
		s.models.summaryFailed(b.Subject)
	}
}

// replied takes a reply that belongs to the conversation.
func (s *State) replied(b *event.ModelReplied) {
	v := s.visit
	v.followsResults = false
	s.window.Measure(promptTokens(b.Usage))
	if b.Purpose == event.ForWork {
		s.countIteration()
	}
	if b.Stop == event.Refused || b.Purpose == event.ForWork && !usable(b) {
		v.unusable = b
		v.spoiled++
		return
	}
	v.spoiled = 0
	s.failures = nil
	text := ""
	if usable(b) {
		s.window.Reply(s.seq, b.Message)
		v.calls = callsOf(b)
		v.callsFor = b.Purpose
		v.turnBytes = 0
		text = strings.TrimSpace(b.Message.Text())
	}
	switch {
	case b.Purpose == event.ForRouting:
		v.exit.answer = &text
	case b.Purpose == event.ForClosing:
		v.closed = true
	case len(v.calls) == 0:
		v.final = text
		v.finalTurn = s.seq
		v.replied = true
	default:
		v.progress.beginTurn()
	}
}

// usable reports whether a reply is whole and says or does something.
func usable(b *event.ModelReplied) bool {
	return b.Stop == event.Finished && (strings.TrimSpace(b.Message.Text()) != "" || len(b.Message.Calls()) > 0)
}

func promptTokens(u *event.Usage) int {
	if u == nil {
		return 0
	}
	return int(u.Prompt())
}

func (s *State) toolFinished(b *event.ToolFinished) {
	v := s.visit
	call := v.calls[0]
	name := tool.Canonical(b.Tool)
	v.calls = v.calls[1:]
	v.call = callState{}
	v.followsResults = true
	v.turnBytes += len(b.Text)
	v.outputSettled = v.outputSettled || b.Output != nil

	entry := window.Entry{ID: s.seq, Region: b.Region, Title: resultTitle(call), Lasting: tool.Has(name, tool.LastingResults)}
	if tool.Writes(name) && !b.Failed {
		entry.ModifiedBy = v.stage.Name
		for _, file := range writtenBy(b) {
			v.written[file] = true
		}
	}
	s.window.Result(b.Result, entry)
	s.showImages(b)
	if b.Touched {
		s.files.touchedAt = s.seq
	}
	if v.callsFor != event.ForWork {
		return
	}
	v.toolCalls++
	v.progress.see(resultFingerprint(call, b.Text))
	switch {
	case tool.Writes(name):
		v.writesDenied = v.writesDenied || b.Denied
		if b.Failed {
			s.writeFailed(call)
		}
		// A call that never reached its tool has no resolved path, and counts all the same.
		for _, named := range tool.Files(call) {
			if file := cmp.Or(b.Path, named); file != "" {
				v.edits[path.Clean(file)]++
			}
		}
	case name == tool.Bash && b.ExitCode != nil && !v.stage.Fresh:
		s.lastCommand = tool.Subject(call)
		s.lastOutput = b.Text
	case name == tool.Plan && b.Failed:
		v.badPlans++
	case name == tool.GiveUp && !b.Failed:
		v.gaveUp = surrenderIn(call)
	case name == tool.RunProof:
		// The gate makes a proof of its own, which is recorded with the author's last word.
		s.evidence.stale = true
	}
}

func (s *State) noteAdded(b *event.NoteAdded) {
	v := s.visit
	v.notes[b.Kind]++
	v.followsResults = false
	s.tellAgent(b)
	if b.Kind == event.NoteInstructions {
		s.window.Instruct(b.Text)
		return
	}
	s.window.Note(s.seq, b.Region, b.Text, b.Kind == event.NoteReport)
	if s.sharedWindow != nil && b.Region == blueprint.TaskRegion {
		// What the user says to a fresh stage is part of the task for every other.
		s.sharedWindow.Note(s.seq, b.Region, b.Text, false)
	}
	switch b.Kind {
	case event.NoteMessage:
		s.inbox = s.inbox[1:]
		s.evidence.outdated = true
		s.evidence.toldOfWeakTests = false
		v.hold()
	case event.NoteIdle, event.NoteRequired, event.NoteAnswer, event.NoteGate, event.NoteUnchanged, event.NoteVerdict,
		event.NoteSplit, event.NotePlan, event.NoteLane, event.NoteHypothesis:
		v.hold()
	case event.NoteProof, event.NoteStrength:
		s.evidence.toldOfWeakTests = s.evidence.toldOfWeakTests || hasWeakTests(s.evidence.proof)
		v.hold()
	case event.NoteFlood:
		s.evidence.toldOfFlood = true
		v.hold()
	case event.NoteMended:
		v.gaveUp = surrender{}
		v.mayBeMended = false
		v.hold()
	case event.NoteBaseline:
		s.evidence.warned = len(s.evidence.warnings)
	case event.NoteMoved:
		s.files.moved = false
		s.files.lost = nil
	case event.NoteUndone:
		s.files.undone = nil
	case event.NoteSpoiled:
		v.unusable = nil
	case event.NoteRepeating:
		v.progress.warned = true
	case event.NoteRouting:
		v.exit.asked++
		v.exit.answer = nil
	}
}

func (s *State) regionWritten(b *event.RegionWritten) {
	if b.Source == event.FromSeed {
		s.seeded[b.Region] = true
		s.window.Seed(s.seq, b.Region, b.Text)
	} else {
		s.window.Write(s.seq, b.Region, b.Text, b.Replace)
	}
	if b.Source == event.FromTool {
		s.tellOtherAgents(b.Region, window.Section(b.Region, b.Text))
	}
	if b.Region == blueprint.PlanRegion {
		s.planner = ""
		if b.Source == event.FromReply {
			s.planner = s.visit.stage.Name
		}
	}
}

func (s *State) answered(b *event.QuestionAnswered) {
	if s.question == nil {
		return
	}
	v := s.visit
	question := s.question
	kind := question.Kind
	s.question = nil
	s.rest = nil
	if question.Item != "" {
		return
	}
	// A point or a judgment is asked for again: once the message has been dealt with, or at once after a slip of the finger.
	isSlip := kind == event.AskAccept && !b.Unanswered && strings.TrimSpace(b.Answer) == ""
	if isSlip || b.SetAside && (question.Point != "" || kind == event.AskReview || kind == event.AskAccept) {
		return
	}
	if question.Point != "" {
		v.points.answered(kind, b)
		return
	}
	switch kind {
	case event.AskReview:
		v.exit.review = b
	case event.AskAccept:
		s.evidence.ruling = b
	default:
		v.call.answer = b
	}
	if kind == event.AskPermission && consentOf(b) == always {
		s.approved[tool.Canonical(v.calls[0].Name)] = true
	}
}

func (s *State) checkpoint(b *event.Checkpoint) {
	f := &s.files
	if b.Covers >= f.touchedAt {
		f.touchedAt = 0
	}
	f.changed.Add(b)
	if b.Undo {
		f.undone.Add(b)
	}
	if v := s.visit; v != nil {
		v.changed.Add(b)
		v.progress.seeTree(f.tree, b.Tree)
	}
	f.tree = b.Tree
}
