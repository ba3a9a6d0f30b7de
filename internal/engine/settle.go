package engine

import (
	"strings"

	"github.com/tenon/tenon/event"
)

// settle decides a run whose stages have all ended well. It is the only way to
// success, and it looks at nothing but the evidence on the tree as it now is.
func (s *State) settle() Effect {
	if effect := s.proveFinally(); effect != nil {
		return effect
	}
	if effect := s.settleLane(); effect != nil {
		return effect
	}
	e := &s.evidence
	changed := len(s.files.changed) > 0
	isPlanner := s.Started.Lane != nil && s.rules() == nil
	requiresVerdict := s.Setup.Require != "" && s.Setup.Require != event.RequireNone
	switch {
	case isPlanner && !e.planned:
		return End(failed(event.CausePlan, "the planner gave no plan"))
	case !changed && (s.Blueprint.RequireChanges || requiresVerdict):
		return End(s.noChange())
	case changed && !MeetsOnceAccepted(e.proof, s.Setup.Require):
		return End(s.proofFailure())
	case s.Started.AttemptOf != "":
		return End{Status: event.Succeeded} // the run that adopts it has it judged and committed
	}
	if effect := s.settleReview(); effect != nil {
		return effect
	}
	switch {
	case changed && !e.proof.Meets(s.Setup.Require):
		return s.appeal(s.proofFailure(), acceptQuestion(e.proof.Against(s.Setup.Require)), s.acceptAll)
	case changed && s.Started.Worktree != nil && s.Setup.Role == "" && e.committed != s.files.tree:
		return Commit{}
	}
	return End{Status: event.Succeeded}
}

// settleReview is nil when no review is owed, or the one of this very tree approves.
func (s *State) settleReview() Effect {
	e := &s.evidence
	switch current := e.review != nil && e.review.Tree == s.files.tree; {
	case e.reviewer == "":
		return nil
	case !current && !s.outOfVisits(e.reviewer) && len(s.failures) == 0:
		return s.enter(e.reviewer, false)
	case !current:
		return End(failed(event.CauseReview, "the files as they now are have not been reviewed, and stage %s cannot be visited again", e.reviewer))
	case e.review.Verdict == event.RequestChanges:
		return End(failed(event.CauseReview, "review %d asks for changes that were not made: %s", e.review.Round, e.review.Summary))
	case e.review.Verdict == event.Blocked && !e.overruled:
		return s.appeal(failed(event.CauseReview, "the reviewer blocked the change: %s", e.review.Summary), overruleQuestion(e.review),
			func() Record { return Record{s.flag(event.FlagReviewOverruled, "")} })
	}
	return nil
}

// appeal lets a person, if there is one, accept what would fail the run, or send the author back to work.
func (s *State) appeal(failure event.Outcome, question string, accept func() Record) Effect {
	ruling := s.evidence.ruling
	switch {
	case ruling == nil && s.canAsk():
		return Record{&event.QuestionAsked{Kind: event.AskAccept, Prompt: question}}
	case ruling == nil:
		return End(failure)
	case consentOf(ruling) != no:
		return accept()
	}
	switch strings.ToLower(strings.Trim(ruling.Answer, " \t\r\n.!")) {
	case "", "n", "no":
		return End(failure)
	}
	return Record{&event.MessageReceived{Text: ruling.Answer}}
}

func (s *State) acceptAll() (record Record) {
	for _, f := range s.evidence.proof.Against(s.Setup.Require) {
		record = append(record, &event.FindingAccepted{ID: f.ID, Acceptance: event.Acceptance{By: "user", Reason: "accepted when asked"}})
	}
	return record
}
