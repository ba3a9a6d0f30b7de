package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/engine/window"
)

const (
	// diffPercent is the most of a reviewer's window that its part of the diff takes. The rest is for reading and thinking.
	diffPercent     = 35
	proofPercent    = 10
	maxVerdictHolds = 3
)

// shared is the window of the stages that are not fresh.
func (s *State) shared() *window.Window {
	if s.sharedWindow != nil {
		return s.sharedWindow
	}
	return s.window
}

// reviewOpened starts a conversation that contains nothing of the author's, or of an earlier reviewer's.
func (s *State) reviewOpened(b *event.ReviewOpened) {
	s.sharedWindow = s.shared()
	s.window = s.sharedWindow.Fresh(s.seq, b.Diff, b.Proof)
	old := s.visit
	s.visit = newVisit(old.stage, old.number)
	s.visit.brief = b
	s.visit.briefedAt = s.seq
	s.visit.clock = old.clock
	s.visit.mayQuote = b.Parts > 1 || verdictsIn(b.Diff+b.Proof) > 0
	if b.Part > 1 {
		s.visit.verdicts = old.verdicts
	}
	s.models.compactions = 1
	s.evidence.shown = map[string]bool{}
	if p := s.evidence.proof; p != nil {
		for _, f := range p.Findings {
			s.evidence.shown[f.ID] = true
		}
	}
}

// briefing returns what a fresh stage needs before its next step: the proof, and
// its part of the diff. When the window turns out smaller or the files move on, the diff is split anew.
func (s *State) briefing() Effect {
	v := s.visit
	limit := window.Bytes(s.limits().Window * diffPercent / 100)
	b := v.brief
	briefed := b != nil && b.Tree == s.files.tree && (len(b.Diff) <= limit || b.Limit <= limit)
	if !v.stage.Fresh || briefed {
		return nil
	}
	if s.files.tree == "" || s.Touched() {
		return Snapshot{}
	}
	if len(s.files.changed) > 0 {
		if effect := s.prove(event.Affected); effect != nil {
			return effect
		}
	}
	if effect := s.tutorialForReview(); effect != nil {
		return effect
	}
	if effect := s.describe(s.stageModel(), event.ForWork); effect != nil {
		return effect
	}
	return Brief{Part: 1, Limit: limit}
}

// Briefed turns the change's patch into the event that opens the review of one part.
func (s *State) Briefed(b Brief, patch string) *event.ReviewOpened {
	if s.agent() == event.ByCritic || s.agent() == event.ByProof {
		patch = "" // a critic makes and splits its own diff, and a review by the proof reads none
	}
	parts := window.SplitPatch(patch, b.Limit)
	opened := &event.ReviewOpened{Tree: s.files.tree, Part: min(b.Part, len(parts)), Parts: len(parts), Limit: b.Limit}
	opened.Diff = parts[opened.Part-1]
	opened.Bulk = window.Bulk(patch)
	for _, later := range parts[opened.Part:] {
		opened.LaterBytes += len(later)
	}
	if p := s.evidence.proof; p != nil && p.Tree == s.files.tree {
		opened.Proof = describeProof(p, window.Bytes(s.limits().Window*proofPercent/100))
	}
	if run := s.lane.tutorials["reviewer"]; run != nil && run.Tree == s.files.tree {
		opened.Proof += "\n\ntenon ran the tutorial's steps for you, in a fresh copy:\n" + run.Transcript + "\n" + run.Failure
	}
	return opened
}

// hasVerdict reports whether the part under review has been judged.
func (v *visit) hasVerdict() bool { return v.brief != nil && len(v.verdicts) >= v.brief.Part }

// verdict answers a call of the verdict tool. One that cannot be read records nothing.
func (s *State) verdict(call event.Call) Effect {
	given, err := parseVerdict(call.Args)
	if err != nil {
		return s.answer(call, "No verdict was recorded: "+err.Error()+". Call verdict again.", true)
	}
	return Record{&event.ToolStarted{Call: call}, given, s.result(call, "Recorded.", false)}
}

func parseVerdict(args json.RawMessage) (*event.VerdictGiven, error) {
	var sent struct {
		Verdict, Summary string
		Findings         []struct {
			Severity, Note, File string
			Line                 any
		}
		Accept []event.Reason
	}
	if err := json.Unmarshal(args, &sent); err != nil {
		return nil, errors.New("verdict and summary are strings, and findings and accept are arrays of objects")
	}
	word := strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(strings.TrimSpace(sent.Verdict)))
	given := &event.VerdictGiven{Verdict: event.Judgment(word), Summary: strings.TrimSpace(sent.Summary), Accept: sent.Accept}
	if !slices.Contains(judgments, given.Verdict) {
		return nil, fmt.Errorf("verdict is approve, request_changes or block, not %q", sent.Verdict)
	}
	for _, f := range sent.Findings {
		severity := strings.ToUpper(strings.TrimSpace(f.Severity))
		if !slices.Contains([]string{"P0", "P1", "P2", "P3"}, severity) {
			return nil, fmt.Errorf("a finding's severity is P0, P1, P2 or P3, not %q", f.Severity)
		}
		line, _ := strconv.Atoi(fmt.Sprint(f.Line)) // a finding is worth having without its line
		given.Findings = append(given.Findings, event.Comment{Severity: severity, Note: f.Note, File: f.File, Line: max(line, 0)})
	}
	if slices.ContainsFunc(sent.Accept, func(r event.Reason) bool { return strings.TrimSpace(r.Reason) == "" }) {
		return nil, errors.New("each accepted finding needs the reason why the task asks for it")
	}
	return given, nil
}

// judgments are in order of severity.
var judgments = []event.Judgment{event.Approve, event.RequestChanges, event.Blocked}

// afterVerdict goes on to the next part, or merges the parts' verdicts and follows the result.
func (s *State) afterVerdict() Effect {
	switch v := s.visit; {
	case v.judged:
		return s.followReview()
	case v.brief.Tree != s.files.tree:
		return s.briefing()
	case v.brief.Part < v.brief.Parts:
		return Brief{Part: v.brief.Part + 1, Limit: v.brief.Limit}
	}
	return s.finishReview()
}

// finishReview takes the worst of the parts' verdicts. An approval with a serious finding is a request for changes.
func (s *State) finishReview() Effect {
	v := s.visit
	review := event.Review{Verdict: event.Approve, Findings: []event.Comment{}, Tree: v.brief.Tree, Model: s.stageModel(), Round: s.evidence.rounds + 1, Parts: v.brief.Parts}
	var summaries []string
	var record Record
	for _, given := range v.verdicts {
		verdict := given.Verdict
		if verdict == event.Approve && slices.ContainsFunc(given.Findings, func(c event.Comment) bool { return c.Severity <= "P1" }) {
			verdict = event.RequestChanges
		}
		review.Verdict = judgments[max(slices.Index(judgments, review.Verdict), slices.Index(judgments, verdict))]
		review.Findings = append(review.Findings, given.Findings...)
		summaries = append(summaries, given.Summary)
	}
	review.Summary = strings.TrimSpace(strings.Join(slices.Compact(summaries), "\n"))
	if p := s.evidence.proof; p != nil && p.Tree == review.Tree {
		for _, f := range acceptable(p) {
			if reason := v.reasonToAccept(f.ID); reason != "" {
				record = append(record, &event.FindingAccepted{ID: f.ID, Acceptance: event.Acceptance{By: "reviewer", Reason: reason}})
			}
		}
	}
	return append(record, &event.ReviewFinished{Review: review})
}

func (v *visit) reasonToAccept(id string) string {
	for _, given := range v.verdicts {
		for _, r := range given.Accept {
			if strings.TrimSpace(r.ID) == id {
				return r.Reason
			}
		}
	}
	return ""
}

// followReview takes the edge for the verdict. With none open, the evidence settles the run.
func (s *State) followReview() Effect {
	condition := blueprint.OnChanges
	switch s.evidence.review.Verdict {
	case event.Blocked:
		condition = blueprint.OnBlock
	case event.Approve:
		if effect, stands := s.followApproval(); stands {
			return effect
		}
	}
	if edge := s.firstEligible(condition); edge != nil {
		return s.cross(edge)
	}
	return s.conclude()
}

// followApproval goes on after a reviewer's approval. stands is false if the proof overrules it, and the effect is then to be ignored.
func (s *State) followApproval() (effect Effect, stands bool) {
	stage := s.visit.stage
	changed := len(s.files.changed) > 0
	onward := edgesOf(stage, blueprint.OnApproval)
	if changed {
		if effect := s.prove(event.Affected); effect != nil {
			return effect, true
		}
		if !s.evidence.proof.Meets(s.Setup.Require) {
			return nil, false
		}
	}
	switch edge := s.firstEligible(blueprint.OnApproval); {
	case edge != nil:
		return s.cross(edge), true
	case len(onward) > 0:
		return s.deadEnd(onward), true
	case len(edgesOf(stage, blueprint.Always)) > 0:
		return s.route(), true
	}
	if effect := s.proveFinally(); effect != nil {
		return effect, true
	}
	return s.conclude(), !changed || s.evidence.proof.Meets(s.Setup.Require)
}

// reviewStands reports whether a new reviewer would be given just what the last one was.
// Asking again then would only be a hunt for a kinder one.
func (s *State) reviewStands() bool {
	e := &s.evidence
	return e.review != nil && e.review.Tree == s.files.tree && !e.outdated &&
		!slices.ContainsFunc(e.proof.Against(s.Setup.Require), func(f event.Finding) bool { return !e.shown[f.ID] })
}

// holdForUnansweredReview holds an author once for having changed nothing since the review.
func (s *State) holdForUnansweredReview() Effect {
	if s.evidence.review.Verdict != event.Approve && s.visit.notes[event.NoteUnchanged] == 0 && s.canHold() {
		return note(event.NoteUnchanged, unansweredNote)
	}
	return s.conclude()
}

// demandVerdict deals with a reviewer that stopped without one. That is never an approval.
func (s *State) demandVerdict() Effect {
	demand := verdictNote
	if s.agent() != "" {
		given, err := readVerdict(s.visit.final, s.visit.mayQuote)
		if err == nil {
			return Record{given}
		}
		demand = "No verdict was recorded: " + err.Error() + "."
	}
	switch v := s.visit; {
	case !v.capped && v.notes[event.NoteVerdict] < maxVerdictHolds:
		return note(event.NoteVerdict, demand)
	case v.capped && v.notes[event.NoteClosing] == 0:
		return note(event.NoteClosing, lastVerdictNote)
	case v.capped && !v.closed:
		return s.prepare(event.ForClosing)
	}
	return s.stageError("the review did not finish: %s gave no verdict", s.stageModel())
}
