package engine

import (
	"fmt"

	"github.com/tenon/tenon/event"
)

// reviewByProof answers the open request of a critic that has no model, and so judges by the proof alone.
func (s *State) reviewByProof() Effect {
	const preface = "The critic has no model, and judged by the proof alone"
	verdict := &event.VerdictGiven{Verdict: event.RequestChanges, Summary: preface + ": there is no change to prove."}
	if proof := s.evidence.proof; proof != nil {
		verdict = verdictOfProof(proof, s.Setup.Require)
		verdict.Summary = fmt.Sprintf("%s, which is %s.", preface, proof.Standing())
	}
	ended := &event.AgentEnded{Agent: event.ByProof, Outcome: event.AgentCompleted, Usage: &event.Usage{}, CostUSD: new(float64)}
	return Record{verdict, s.flag(event.FlagProofOnly, ""), ended}
}

// verdictOfProof turns a proof into a verdict. It accepts no finding, and no change that nothing has tested.
func verdictOfProof(p *event.Proof, required event.Verdict) *event.VerdictGiven {
	if p.Standing() == event.Unverified {
		return &event.VerdictGiven{Verdict: event.Blocked}
	}
	if p.Meets(required) {
		return &event.VerdictGiven{Verdict: event.Approve}
	}
	verdict := &event.VerdictGiven{Verdict: event.RequestChanges}
	for _, f := range p.Against(required) {
		verdict.Findings = append(verdict.Findings, event.Comment{Severity: "P1", Note: f.Message, File: f.File, Line: f.Line})
	}
	return verdict
}
