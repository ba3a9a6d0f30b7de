package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// workflowRegion is where a blueprint's first stage may write the commands that check the project.
const workflowRegion = "workflow"

// evidence is what the runtime itself knows of the change. A model's word is no part of it.
type evidence struct {
	proof *event.Proof
	// stale is set when the proof must be made again although the files are the same, as after a change of settings.
	stale bool
	// warnings say what is broken in the old tree's checks. The author has been told the first warned of them.
	warnings []string
	warned   int
	// accepted has the judgments on findings, which stand for one tree.
	accepted     map[string]event.Acceptance
	acceptedTree string

	// reviewer is the last stage entered that gives a verdict. From then on, success needs its approval.
	reviewer string
	review   *event.Review
	rounds   int
	// shown has the findings that the reviewer was given.
	shown map[string]bool
	// outdated is set when the user has added to the task since the review.
	outdated  bool
	overruled bool
	// ruling is the person's answer to the question whether to accept the change.
	ruling *event.QuestionAnswered

	// planned is set once a plan was taken.
	planned bool
	// committed is the tree of the worktree's commit.
	committed string
	// toldOfFlood is set once an author has been asked to remove stray files.
	toldOfFlood bool
	// toldOfWeakTests is set once an author has heard of hollow tests or untested functions, until the user adds to the task.
	toldOfWeakTests bool
}

func (s *State) applyEvidence(body event.Body) {
	e := &s.evidence
	switch b := body.(type) {
	case *event.Notice:
		if b.ForModel && !slices.Contains(e.warnings, b.Text) {
			e.warnings = append(e.warnings, b.Text)
		}
	case *event.ProofFinished:
		e.stale = false
		proof := b.Proof
		proof.Findings = slices.Clone(proof.Findings)
		e.proof = &proof
		e.ruling = nil
		if proof.Tree != e.acceptedTree {
			e.accepted = map[string]event.Acceptance{}
			e.acceptedTree = proof.Tree
		}
	case *event.FindingAccepted:
		e.accepted[b.ID] = b.Acceptance
		e.ruling = nil
		e.proof.Accept(b.ID, b.Acceptance)
	case *event.ReviewOpened:
		s.reviewOpened(b)
	case *event.VerdictGiven:
		s.visit.verdicts = append(s.visit.verdicts, b)
		s.visit.final = ""
	case *event.ReviewFinished:
		e.review = &b.Review
		e.rounds = b.Review.Round
		e.outdated = false
		e.overruled = false
		e.ruling = nil
		s.visit.judged = true
	case *event.Committed:
		e.committed = b.Tree
	}
}

// reopenProof gives a resumed run its holds again, and a new proof unless only a judgment was lacking:
// the user may have mended what the checks need.
func (s *State) reopenProof() {
	if p := s.evidence.proof; p != nil && (p.Verdict != event.Suspect && p.Verdict != event.Partial || p.Unchecked()) {
		s.evidence.proof = nil
	}
	s.evidence.ruling = nil
	s.visit.notes[event.NoteProof] = 0
}

// prove returns what is still needed for a proof of the current tree, at that scope at least, or nil.
func (s *State) prove(scope event.Scope) Effect {
	p := s.evidence.proof
	current := p != nil && !s.evidence.stale && p.Tree == s.files.tree
	switch {
	case s.Touched():
		return Snapshot{}
	case !current, scope == event.Full && p.Scope != event.Full:
		return Prove{Scope: scope, Workflow: s.workflowCommands(), Claim: s.visit.claim()}
	}
	var record Record
	for _, f := range acceptable(p) {
		acceptance, judged := s.evidence.accepted[f.ID]
		for _, given := range s.Setup.Accept {
			if !judged && (given == f.ID || given == string(f.Kind)) {
				acceptance = event.Acceptance{By: "user", Reason: "--accept " + given}
				judged = true
			}
		}
		if judged {
			record = append(record, &event.FindingAccepted{ID: f.ID, Acceptance: acceptance})
		}
	}
	if record == nil {
		return nil
	}
	return record
}

// acceptable returns the findings that can be accepted and have not been.
func acceptable(p *event.Proof) []event.Finding {
	return slices.DeleteFunc(slices.Clone(p.Findings), func(f event.Finding) bool { return !f.Kind.Acceptable() || f.Accepted != nil })
}

// proveFinally is prove for the proof that a run ends with. A run that changed nothing has none.
func (s *State) proveFinally() Effect {
	switch {
	case s.Touched():
		return Snapshot{}
	case len(s.files.changed) == 0:
		return nil
	case s.Setup.Scope == event.Affected:
		return s.prove(event.Affected)
	}
	return s.prove(event.Full)
}

// claim is what the author says of the work that is about to be tested.
func (v *visit) claim() string {
	if v.stage.Fresh {
		return ""
	}
	return v.final
}

// workflowCommands are those that a model wrote down as the way to check the project.
func (s *State) workflowCommands() []string {
	var commands []string
	for _, label := range []string{"BASELINE:", "VERIFY:"} {
		for _, entry := range s.shared().Entries(workflowRegion) {
			for line := range strings.Lines(entry.Text) {
				command, found := strings.CutPrefix(strings.TrimLeft(line, " \t-*"), label)
				command = strings.Trim(command, " \t\r\n*`")
				if found && command != "" && !strings.EqualFold(command, "none") && !slices.Contains(commands, command) {
					commands = append(commands, command)
				}
			}
		}
	}
	return commands
}

// proofGate returns nil when the change may go on by this edge. Findings that need a judgment go on only to a reviewer.
func (s *State) proofGate(edge *blueprint.Edge, ending event.Ending) (effect Effect, forced bool) {
	v := s.visit
	gate := edge.Gate
	toReviewer := s.Blueprint.Stage(edge.Target).Reviews()
	if len(s.files.changed) == 0 {
		if s.Blueprint.RequireChanges {
			return s.holdForNoChange(), false
		}
		return nil, false
	}
	if effect := s.holdForFlood(ending); effect != nil && toReviewer {
		return effect, false
	}
	if effect := s.prove(event.Affected); effect != nil {
		return effect, false
	}
	p := s.evidence.proof
	passes := p.Meets(s.Setup.Require) || toReviewer && MeetsOnceAccepted(p, s.Setup.Require)
	switch {
	case passes && toReviewer && s.reviewStands():
		return s.holdForUnansweredReview(), false
	case passes:
		return s.holdForWeakTests(ending), false
	case s.blockedByOutsideCause(p):
		return End(s.proofFailure()), false
	case ending == event.EndedNormally && s.testOutOfAttempts() != "" && v.notes[event.NoteHypothesis] == 0:
		return note(event.NoteHypothesis, fmt.Sprintf(hypothesisNote, s.testOutOfAttempts())), false
	case ending == event.EndedNormally && v.notes[event.NoteProof] < gate.MaxAttempts:
		return note(event.NoteProof, proofNote(p, s.Setup.Require, gate)), false
	case gate.FailWhenExhausted:
		return End(s.proofFailure()), false
	}
	return nil, true
}

// blockedByOutsideCause reports whether the proof lacks tests for a cause that is not the author's, so that another turn would be wasted.
func (s *State) blockedByOutsideCause(p *event.Proof) bool {
	changed := s.files.changed.Paths()
	if p.Verdict == event.ProofFailed || s.Setup.Require == event.RequireNone {
		return false
	}
	return slices.ContainsFunc(p.Findings, func(f event.Finding) bool {
		isAuthors := slices.ContainsFunc(changed, func(name string) bool { return f.File == name || strings.HasSuffix(f.File, "/"+name) })
		return f.LeavesUnchecked() && !isAuthors
	})
}

// MeetsOnceAccepted reports whether a proof would do if every finding that can be accepted were.
func MeetsOnceAccepted(p *event.Proof, required event.Verdict) bool {
	lenient := *p
	lenient.Findings = slices.Clone(p.Findings)
	for _, kind := range event.AcceptableKinds() {
		lenient.Accept(kind, event.Acceptance{})
	}
	return lenient.Meets(required)
}

// holdForNoChange holds a stage once for having changed nothing, and then fails the run.
func (s *State) holdForNoChange() Effect {
	v := s.visit
	alreadyHeld := v.notes[event.NoteUnchanged]+v.notes[event.NoteIdle] > 0
	owesChange := !v.onlyReads() && !v.stage.Fresh && !s.Setup.Conversation
	if owesChange && !alreadyHeld && s.canHold() {
		return note(event.NoteUnchanged, unchangedNote)
	}
	return s.finish(v.ending(), nil, s.noChange())
}

func (s *State) noChange() event.Outcome {
	if len(s.lane.refused) > 0 {
		return failed(event.CauseUnchanged, "it tried to write %s, outside its paths (%s), and changed no file", someOf(s.lane.refused), someOf(s.rules().Paths))
	}
	return failed(event.CauseUnchanged, "no file was changed (files that git ignores do not count)")
}

// canHold reports whether the visit has a turn left, so that the model can be sent back to work.
func (s *State) canHold() bool { return !s.visit.capped && s.visit.iterations < s.iterationCap() }

func (s *State) proofFailure() event.Outcome {
	p := s.evidence.proof
	notRun := slices.IndexFunc(p.Findings, event.Finding.LeavesUnchecked)
	switch blocking := p.Blocking(); {
	case notRun >= 0 && p.Verdict != event.ProofFailed && s.Setup.Require != event.RequireNone:
		return failed(event.CauseProof, "the change is unverified: %s", p.Findings[notRun].Message)
	case p.Standing() == event.Partial:
		return failed(event.CauseProof, "the proof is partial, proven is required, and nobody accepted %s", findingList(p.Against(event.Proven)))
	case len(blocking) == 0:
		return failed(event.CauseProof, "the proof is %s, and %s is required", p.Standing(), s.Setup.Require)
	case p.Verdict == event.Suspect:
		return failed(event.CauseProof, "the proof is suspect, and nobody accepted %s", findingList(blocking))
	default:
		return failed(event.CauseProof, "the proof failed: %s", findingList(blocking))
	}
}

func findingList(findings []event.Finding) string {
	const most = 3
	var names []string
	for _, f := range findings[:min(len(findings), most)] {
		names = append(names, f.Name())
	}
	if len(findings) > most {
		names = append(names, fmt.Sprintf("%d more", len(findings)-most))
	}
	return strings.Join(names, ", ")
}
