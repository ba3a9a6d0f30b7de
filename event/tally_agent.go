package event

import (
	"slices"
	"time"
)

const agentCostNote = "An agent CLI's cost is at list prices, also on a subscription. " +
	"It is checked whenever the CLI reports usage, so it can overshoot the limit by one invocation."

// addInvocation counts an event if it belongs to the invocation of an agent CLI, and reports whether it did.
func (t *Tally) addInvocation(e Event) bool {
	if asked, ok := e.Body.(*AgentRequested); ok {
		t.invocation = asked
	}
	if t.invocation == nil {
		return false
	}
	r := &t.receipt
	switch b := e.Body.(type) {
	case *AgentStarted:
		r.addAgent(b.AgentInfo)
	case *TurnStarted:
		if t.invocation.Purpose == ForWork {
			r.Turns++
		}
	case *UsageReported:
		t.charge(e.Time, b.Model, t.invocation.Purpose, &b.Usage, b.CostUSD, b.AssumedUSD)
	case *AgentEnded:
		if b.Usage == nil {
			t.countLostInvocation(e.Time)
		}
		t.invocation = nil
	case *RunResumed:
		if !b.Setup.Casts(t.invocation.Agent) {
			t.invocation = nil
			r.UsageIncomplete = true
		}
		return false
	case *ModelReplied: // its usage comes as UsageReported
	default:
		return false
	}
	return true
}

func (r *Receipt) addAgent(info AgentInfo) {
	if !IsPeer(info.Agent) {
		r.CostNote = agentCostNote
	}
	if !slices.Contains(r.Agents, info) {
		r.Agents = append(r.Agents, info)
	}
}

// countLostInvocation notes a CLI that has not reported all that it used. Unlike one lost request, that may be any amount.
// A peer's job is not lost: it is found again, and counted then.
func (t *Tally) countLostInvocation(at time.Time) {
	if t.invocation != nil && !IsPeer(t.invocation.Agent) {
		t.charge(at, t.invocation.Agent, t.invocation.Purpose, nil, nil, 0)
		t.invocation = nil
		t.receipt.UsageIncomplete = true
	}
}
