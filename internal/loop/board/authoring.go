package board

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// Required is the least verdict that a lane's kind asks for, given the one in the user's settings.
func (l Lane) Required(users event.Verdict) event.Verdict {
	switch {
	case users == event.RequireNone, l.Waived:
		return event.RequireNone // the user's word lifts the rule of every kind
	case l.kind() == event.CodeTask:
		return event.Proven
	case l.kind() == event.RefactorTask:
		return event.Clean
	case l.kind() == event.AnyTask:
		return users
	case users == event.Proven, users == event.Partial:
		return "" // no test can prove a change to documentation
	}
	return users
}

// Overrides are the settings in which a lane's run differs from the loop's.
func (l Lane) Overrides(required event.Verdict) map[string]string {
	overrides := map[string]string{"require": string(l.Required(required))}
	if len(l.Checks) > 0 {
		overrides["check"] = strings.Join(l.Checks, " && ")
	}
	return overrides
}

// Rules are those that the engine keeps a lane's run to. TDD and subjectPattern are the loop's settings.
func (b *Board) Rules(l Lane, tdd bool, subjectPattern string) *event.LaneRules {
	return &event.LaneRules{
		Loop:    b.ID,
		Task:    l.ID,
		Paths:   l.allowedPaths(),
		Kind:    l.kind(),
		Decides: b.Started.Merge == event.MergeLocal,
		// Work that is handed over has been through a run already, and cannot be made to write its test first again.
		TDD:     tdd && l.kind() == event.CodeTask && l.Handover == nil,
		Title:   l.Title,
		Type:    l.commitType(),
		Runs:    l.Runs,
		Subject: l.Subject(subjectPattern),
		Trailer: TaskTrailer + ": " + Fingerprint(l.Task),
	}
}

// NeedsNewAuthor reports whether a person's answer cannot go to the lane's run: that has no author, or its base is what is wrong.
func (l Lane) NeedsNewAuthor() bool {
	return l.Answer != "" && (l.JudgedOnly() || l.conflicted && l.Pull == nil)
}

// Verdict is what becomes of a lane's work: either an event, or a handover to a new run. For that the caller must first save the work.
type Verdict struct {
	Event    event.Body
	Handover event.Handover
	// Note is what the new run's author is told.
	Note string
	// Subject is set for a round on a pull request.
	Subject string
}

// AfterRun judges the lane's run, which has ended. Required is the user's setting, and b is the loop's blueprint.
func (l Lane) AfterRun(r event.Receipt, b *blueprint.Blueprint, required event.Verdict) Verdict {
	succeeded := r.Status == event.Succeeded
	switch {
	case succeeded && r.Worktree.Commit == "":
		return Verdict{Event: &event.LaneEnded{Lane: l.ID, Status: event.LaneBlocked, Cause: event.CauseUnchanged, Reason: "no file was changed"}}
	case succeeded && r.Review == nil:
		return Verdict{Handover: event.Unreviewed}
	case succeeded:
		return Verdict{Event: &event.LaneApproved{Lane: l.ID, Commit: r.Worktree.Commit}}
	case l.waiverIsNew && len(r.Files) > 0 && r.Cause.BlamesAuthor():
		return Verdict{Handover: event.Waived}
	case !l.JudgedOnly() && salvageable(r, b, l.Required(required)):
		return Verdict{Handover: event.Salvage}
	}
	ended := &event.LaneEnded{Lane: l.ID, Status: event.LaneBlocked, Cause: cmp.Or(r.Cause, event.CauseStopped), Reason: r.Reason, Passing: mayBeMended(r)}
	if r.Cause == event.CauseDecision {
		ended.Decision = &r.Decisions[len(r.Decisions)-1]
	}
	return Verdict{Event: ended}
}

// salvageable reports whether an author died before any review, and left work against which only a judgment could stand.
func salvageable(r event.Receipt, b *blueprint.Blueprint, required event.Verdict) bool {
	died := slices.Contains([]event.Cause{event.CauseError, event.CauseCap, event.CauseStuck}, r.Cause)
	proved := r.Proof != nil && r.Proof.Tree == r.Tree
	reviewBegan := r.Review != nil || slices.ContainsFunc(b.Stages, func(s *blueprint.Stage) bool { return s.Reviews() && slices.Contains(r.Stages, s.Name) })
	return died && proved && !reviewBegan && engine.MeetsOnceAccepted(r.Proof, required)
}

// mayBeMended reports whether what stopped a run could be gone when the loop is resumed, as when its tests lacked a setting.
func mayBeMended(r event.Receipt) bool {
	if r.Cause == event.CauseProof {
		return r.Proof != nil && r.Proof.Verdict != event.ProofFailed && slices.ContainsFunc(r.Proof.Findings, event.Finding.LeavesUnchecked)
	}
	return r.Resumable() && r.Cause != event.CauseQuestion
}

// NewDecisions returns the events that put in the inbox what a run has decided by itself, as it may only where the loop merges locally.
func (b *Board) NewDecisions(id string, r event.Receipt) (events []event.Body) {
	if b.Started.Merge != event.MergeLocal {
		return nil
	}
	filed := min(b.byID[id].decisionsFiled, len(r.Decisions))
	for _, d := range r.Decisions[filed:] {
		events = append(events, &event.LaneDecided{Lane: id, Decision: d})
	}
	return events
}
