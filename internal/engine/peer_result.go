package engine

import (
	"cmp"
	"fmt"

	"github.com/tenon/tenon/event"
)

// JobResult is what a peer reports of a job that has ended.
type JobResult struct {
	Receipt event.Receipt
	// Gated is set if the peer's own blueprint has a proof gate, so that its author has had a second try at a failed proof.
	Gated bool
	// SharesBudget is set if the job was given only a share of a budget that this run has in common with others.
	SharesBudget bool
}

// JobEnded returns the events that answer the open request to a peer: the job's results, and last an AgentEnded.
// The caller brings an executor's files in beforehand. Afterwards it masks that event's Text, Detail and Ends.Reason.
func (s *State) JobEnded(job JobResult) []event.Body {
	receipt := job.Receipt
	agent := s.agents.request.Agent
	ended := &event.AgentEnded{Agent: agent, Outcome: event.AgentCompleted, Seconds: receipt.Seconds, Usage: &receipt.Usage, CostUSD: receipt.CostUSD}
	var results []event.Body
	var usable bool
	if s.visit.stage.Reviews() {
		results = s.criticsResults(receipt)
		usable = results != nil
	} else {
		for _, d := range receipt.Decisions {
			results = append(results, &event.DecisionFiled{Decision: d})
		}
		ended.Text = receipt.Summary
		usable = s.workIsUsable(job)
	}
	switch {
	case usable:
	case s.usedItsShare(job):
		ended.Outcome = event.AgentStopped
		ended.Cause = event.StopCost
	default:
		ended.Outcome = event.AgentFailed
		ended.Cause = event.AgentJob
		ended.Detail = fmt.Sprintf("the %s's job %s failed: %s", agent, receipt.Run, cmp.Or(receipt.Reason, "it gave no verdict"))
		ended.Ends = &event.Outcome{Status: event.Failed, Cause: cmp.Or(receipt.Cause, event.CauseError), Reason: ended.Detail}
	}
	return append(results, ended)
}

// workIsUsable reports whether the run goes on with an executor's work. It may, even after the job failed its proof:
// a failure that has had no second try gets one at this run's gate, and what lacks only a judgment is the critic's to judge.
func (s *State) workIsUsable(job JobResult) bool {
	receipt := job.Receipt
	switch {
	case receipt.Status == event.Succeeded:
		return true
	case receipt.Cause != event.CauseProof:
		return false
	case !job.Gated:
		return true
	}
	return receipt.Proof != nil && MeetsOnceAccepted(receipt.Proof, s.Setup.Require)
}

// usedItsShare reports whether a job spent what was set aside for it from a shared budget, so that another job may get more.
func (s *State) usedItsShare(job JobResult) bool {
	receipt := job.Receipt
	ranOut := receipt.Cause == event.CauseBudget && receipt.Usage.Total() > 0
	hadWholeShare := receipt.MaxCostUSD >= s.agents.request.MaxCostUSD // or else the peer's own limit was lower
	return job.SharesBudget && ranOut && hadWholeShare
}

// criticsResults returns the verdict of a critic's job with its flags, or nil if the job came to no verdict on its last tree.
func (s *State) criticsResults(receipt event.Receipt) []event.Body {
	review := receipt.Review
	failed := receipt.Status == event.Failed
	brokeOff := failed && receipt.Cause != event.CauseReview && receipt.Cause != event.CauseProof
	if review == nil || review.Tree != receipt.Tree || brokeOff {
		return nil
	}
	verdict := &event.VerdictGiven{Verdict: review.Verdict, Summary: review.Summary, Findings: review.Findings}
	if review.Verdict == event.Approve && failed {
		verdict.Verdict = event.RequestChanges
		verdict.Summary = "The critic's own proof overrules its reviewer: " + receipt.Reason
	}
	for _, f := range cmp.Or(receipt.Proof, &event.Proof{}).Findings {
		if f.Accepted != nil {
			verdict.Accept = append(verdict.Accept, event.Reason{ID: f.ID, Reason: f.Accepted.Reason})
		}
	}
	var results []event.Body
	for _, f := range receipt.Flags {
		if f.Flag == event.FlagProofOnly {
			results = append(results, s.flag(f.Flag, ""))
		}
	}
	return append(results, verdict)
}
