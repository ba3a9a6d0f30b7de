package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/engine/window"
)

// These bound a handover to about 12,000 tokens.
const (
	handoverDiffBytes = 24_000
	keptSetbacks      = 8
	setbackBytes      = 800
	keptCalls         = 6
)

const handoverPreface = "Another model worked on this task and did not finish it: %s\nYou take over. Do not take its words for fact."

// Escalate fetches the change's patch for the model that takes over: what State.HandedOver returns.
type Escalate struct{ Why string }

func (Escalate) effect() {}

// escalation is what a stronger model would be told, and whether one has taken over.
type escalation struct {
	done bool
	// due is why the run had failed, if it was resumed with a stronger model that it had lacked.
	due string
	// setbacks are the newest things that were tried and ruled out, and calls the authors' newest calls.
	setbacks, calls []string
}

// escalateInstead returns the next step of a takeover, if the effect would give up on the author or find it stuck. Otherwise it is nil.
func (s *State) escalateInstead(effect Effect) Effect {
	if effect == nil || s.Setup.Stronger == nil || s.escalation.done || s.depth > 0 || s.visit == nil {
		return nil
	}
	why := s.whyAuthorFailed(effect)
	switch {
	case why == "":
		return nil
	case s.Touched():
		return Snapshot{}
	case len(s.files.changed) > 0:
		return cmp.Or[Effect](s.proofForHandover(), Escalate{why})
	}
	return Escalate{why}
}

// proofForHandover asks for a proof of the files as they are, unless there is one.
func (s *State) proofForHandover() Effect {
	if p := s.evidence.proof; p != nil && p.Tree == s.files.tree {
		return nil
	}
	return Prove{Scope: event.Affected, Workflow: s.workflowCommands()}
}

// whyAuthorFailed is empty unless the author is stuck, or the effect fails the run for something that the author is to blame for.
func (s *State) whyAuthorFailed(effect Effect) string {
	v := s.visit
	if s.escalation.due != "" {
		return s.escalation.due
	}
	if v.ended != nil && v.ended.Ending == event.EndedStuck && v.ended.Outcome == nil && !v.stage.Fresh {
		return "stuck: in stage " + v.stage.Name + ", " + v.ended.Detail
	}
	end, ends := effect.(End)
	personRuled := s.evidence.ruling != nil
	switch {
	case !ends, end.Status != event.Failed, personRuled:
		return ""
	case end.Cause == event.CauseProof && s.blockedByOutsideCause(s.evidence.proof):
		return ""
	case end.Cause == event.CauseUnchanged && s.Setup.Conversation:
		return ""
	}
	gaveUnusableReplies := end.Cause == event.CauseError && v.spoiled > maxSpoiled && !v.stage.Fresh
	if gaveUnusableReplies || end.Cause.BlamesAuthor() {
		return end.Reason
	}
	return ""
}

// HandedOver turns the change's patch into the events with which the stronger model takes over, at the first stage.
func (s *State) HandedOver(e Escalate, patch string) Record {
	var record Record
	if v := s.visit; v.ended == nil {
		record = append(record, &event.StageEnded{Stage: v.stage.Name, Ending: event.EndedEscalated, Detail: e.Why})
	}
	stage := s.escalatedStage()
	escalated := &event.Escalated{
		Escalation: event.Escalation{From: s.Setup.Models[stage][0], To: s.Setup.Stronger.Models[stage][0], Why: e.Why},
		Handover:   s.handover(e.Why, patch),
	}
	return append(record, escalated, &event.StageEntered{Stage: s.Blueprint.Entry, Visit: 1, Restart: true})
}

// escalatedStage names the first stage that the stronger model does in place of another.
func (s *State) escalatedStage() string {
	for _, stage := range s.Blueprint.Stages {
		if !slices.Equal(s.Setup.Models[stage.Name], s.Setup.Stronger.Models[stage.Name]) {
			return stage.Name
		}
	}
	return s.Blueprint.Entry
}

func (s *State) handover(why, patch string) string {
	parts := []string{fmt.Sprintf(handoverPreface, why)}
	add := func(title string, items ...string) {
		if len(items) > 0 {
			parts = append(parts, title+"\n"+strings.Join(items, "\n"))
		}
	}
	add("What was tried and ruled out, oldest first:", s.escalation.setbacks...)
	add("Its last calls:", s.escalation.calls...)
	if s.lastCommand != "" {
		add("Its last command gave:", window.CutMiddle(s.lastOutput, lastOutputBytes))
	}
	if len(s.files.changed) == 0 {
		return strings.Join(append(parts, "The files are as they were at the start, and hold no change of its."), "\n\n")
	}
	parts = append(parts, "The files hold its change. Keep what is right and replace the rest.")
	add("tenon's proof of the files as they are:", describeProof(s.evidence.proof, authorProofBytes))
	add("The change so far:", window.CutMiddle(patch, handoverDiffBytes))
	return strings.Join(parts, "\n\n")
}

// applyEscalation must see an event before the rest of the state does, as a hold wipes the author's final text.
func (s *State) applyEscalation(body event.Body) {
	e := &s.escalation
	switch b := body.(type) {
	case *event.Escalated:
		s.escalated(b)
	case *event.RunResumed:
		if s.rest != nil && s.rest.Cause.BlamesAuthor() && s.Setup.Stronger == nil && b.Setup.Stronger != nil {
			e.due = s.rest.Reason
		}
	case *event.ToolStarted:
		if !s.visit.stage.Fresh {
			e.calls = keepNewest(e.calls, keptCalls, "- "+callTitle(b))
		}
	case *event.NoteAdded:
		if b.Kind == event.NoteProof {
			e.noteSetback("It said: %s\n  The proof was %s. %s", s.visit.final, s.evidence.proof.Verdict, blockingMessages(s.evidence.proof))
		}
	case *event.ReviewFinished:
		if b.Review.Verdict != event.Approve {
			e.noteSetback("A reviewer said: %s", describeReview(&b.Review))
		}
	case *event.StageEnded:
		if b.Text != "" && !s.visit.stage.Fresh {
			e.noteSetback("It ended stage %s with: %s", b.Stage, b.Text)
		}
	case *event.AttemptsRanked:
		for _, other := range b.Attempts[1:] {
			e.noteSetback("Another attempt, whose change is not here, ended as %s: %s%s", other.Status, other.Reason, itSaid(other.Summary))
		}
		if best := b.Attempts[0]; best.Summary != "" {
			e.noteSetback("The author of the best attempt said: %s", best.Summary)
		}
	}
}

func (e *escalation) noteSetback(format string, args ...any) {
	e.setbacks = keepNewest(e.setbacks, keptSetbacks, "- "+window.CutMiddle(fmt.Sprintf(format, args...), setbackBytes))
}

func itSaid(words string) string {
	if words == "" {
		return ""
	}
	return "\n  It said: " + words
}

func keepNewest(items []string, most int, item string) []string {
	items = append(items, item)
	return items[max(0, len(items)-most):]
}

func blockingMessages(p *event.Proof) string {
	var messages []string
	for _, f := range p.Blocking() {
		messages = append(messages, f.Message)
	}
	return strings.Join(messages, " ")
}

// escalated forgets the conversations so far, and all that was held against their author.
func (s *State) escalated(b *event.Escalated) {
	s.escalation = escalation{done: true}
	s.Setup = s.Setup.Escalated()
	s.window = s.window.HandedOver(s.seq, b.Handover)
	for _, r := range s.Blueprint.Regions {
		s.seeded[r.Name] = s.seeded[r.Name] && r.Kind == blueprint.Pinned
	}
	clear(s.abandoned)
	clear(s.agents.conversations)
	clear(s.lane.attempts)
	s.agents.reports = nil
	s.contest.ends = nil
	s.visit = nil
	s.failures = nil
	s.planner = ""
	s.lastCommand = ""
	s.evidence.toldOfWeakTests = false
	s.evidence.warned = 0
}
