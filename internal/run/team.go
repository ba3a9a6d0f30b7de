package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/run/role"
	"github.com/tenon/tenon/internal/tool"
)

// Team is a process's place among the served roles. The zero value works alone.
type Team struct {
	Role string
	// Peers are a planner's, by role. It does the part of one that it lacks itself.
	Peers map[string]*role.Peer
	// Planner, if set, plans in place of the built-in blueprint.
	Planner *blueprint.Blueprint
}

// outsider does a stage in place of the built-in engine: a CLI in this process's care, or a peer.
type outsider interface {
	// do records the events of the open request up to AgentEnded, or brings the run to rest with the request still open.
	do(ctx context.Context, e engine.RunAgent) error
}

func (r *Run) outsider(agent string) outsider {
	switch {
	case event.IsPeer(agent):
		return &peerStage{Run: r, peer: r.Team.Peers[agent]}
	case agent == event.ByProof:
		return proofStage{r}
	}
	return cliStage{r}
}

type cliStage struct{ *Run }

func (c cliStage) do(ctx context.Context, e engine.RunAgent) error { return c.runAgent(ctx, e) }

func isCLI(agent string) bool { return agent != "" && !event.IsPeer(agent) && agent != event.ByProof }

// standIn names who does a stage that is neither this process's models' nor its CLIs' to do, or is empty.
func (r *Run) standIn(b *blueprint.Blueprint, stage *blueprint.Stage) string {
	switch {
	case grants(b, func(name string) bool { return name == tool.Plan }): // planning is the planner's, whatever tools it takes
	case stage.Reviews() && r.Team.Peers[role.Critic] != nil:
		return event.ByCritic
	case stage.Works() && r.Team.Peers[role.Executor] != nil:
		return event.ByExecutor
	case stage.Reviews() && r.Team.Role == role.Critic && stage.Agent == "" && r.hasNoModel():
		return event.ByProof
	}
	return ""
}

// hasNoModel is false for a model that is set and broken, which must fail the review and not weaken it.
func (r *Run) hasNoModel() bool {
	s := r.Settings
	return s.Model+s.ReviewModel+s.DefaultModel+s.Agent+s.ReviewAgent == "" &&
		!slices.ContainsFunc(r.Providers.Status(), func(p provider.Status) bool { return p.Configured || p.Problem != "" })
}

// proofStage is the review of a critic that has no model.
type proofStage struct{ *Run }

func (p proofStage) do(_ context.Context, e engine.RunAgent) error {
	const alone = "The critic has no model, and judged by the proof alone"
	verdict := &event.VerdictGiven{Verdict: event.RequestChanges, Summary: alone + ": there is no change to prove."}
	if proof := p.journal.tally.Receipt().Proof; proof != nil {
		verdict = verdictOf(proof, p.Settings.Require)
		verdict.Summary = fmt.Sprintf("%s, which is %s.", alone, proof.Standing())
	}
	return p.record(verdict, &event.Flagged{Flag: event.FlagProofOnly, Stage: e.Stage.Name},
		&event.AgentEnded{Agent: e.Agent, Outcome: event.AgentCompleted, Usage: &event.Usage{}, CostUSD: new(float64)})
}

// verdictOf accepts no finding, and no change that nothing has tested.
func verdictOf(p *event.Proof, required event.Verdict) *event.VerdictGiven {
	if p.Standing() == event.Unverified {
		return &event.VerdictGiven{Verdict: event.Blocked}
	}
	if p.Meets(required) {
		return &event.VerdictGiven{Verdict: event.Approve}
	}
	verdict := &event.VerdictGiven{Verdict: event.RequestChanges}
	for _, f := range p.Blocking() {
		verdict.Findings = append(verdict.Findings, event.Comment{Severity: "P1", Note: f.Message, File: f.File, Line: f.Line})
	}
	return verdict
}
