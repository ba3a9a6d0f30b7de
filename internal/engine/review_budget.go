package engine

import (
	"fmt"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/price"
)

// reviewRereads is how often a reviewer is taken to come back to its part of the diff, from the cache, before its verdict.
const reviewRereads = 3

// reviewCost estimates what the budget must have left for a review to come to its verdict, when the next request
// has that input and opens a part. It is 0 for any other request, and for a model that costs nothing.
func (s *State) reviewCost(purpose event.Purpose, p *price.Price, input, maxOutput int) float64 {
	brief := s.visit.brief
	if p == nil || brief == nil || purpose != event.ForWork || s.visit.iterations > 0 {
		return 0
	}
	output := float64(min(leastOutput, maxOutput))
	toJudge := func(input int) float64 {
		rates := p.RatesFor(int64(input))
		return (float64(input)*(dearestInput(rates)+reviewRereads*rates.CacheRead) + output*rates.Output) / 1e6
	}
	// Every request sets its input aside as if none were cached, so that much must still be free before the last one.
	toSetAside := func(input int) float64 {
		rates := p.RatesFor(int64(denseText * input))
		return (float64(input)*dearestInput(rates) + output*rates.Output) / 1e6
	}
	thisPart := toJudge(input) + toSetAside(input)
	later := brief.Parts - brief.Part
	if later == 0 {
		return thisPart
	}
	laterInput := max(input-window.Tokens(brief.Diff), 0) + brief.LaterBytes/window.Bytes(1)/later
	return max(thisPart, toJudge(input)+float64(later)*toJudge(laterInput)+toSetAside(laterInput))
}

// declineReview ends the run if the rest of its review does not fit the budget, as a review that breaks off gives no verdict. Otherwise it is nil.
func (s *State) declineReview(purpose event.Purpose, p *price.Price, input, maxOutput int) Effect {
	usd := s.reviewCost(purpose, p, input, maxOutput)
	left := max(s.Setup.MaxCostUSD-s.spending.usd, 0)
	if usd <= left {
		return nil
	}
	brief := s.visit.brief
	what := "the review was not begun: it"
	if brief.Part > 1 {
		what = fmt.Sprintf("the review stopped before part %d of %d: the rest", brief.Part, brief.Parts)
	}
	cure := "To go on, raise the budget"
	if brief.Bulk != "" {
		cure = fmt.Sprintf("Most of the diff is %s. Remove what is stray, have git ignore it so that it stays out, and resume; or raise the budget", brief.Bulk)
	}
	return End(failed(event.CauseBudget, "%s needs about %s for %d KB of diff, and the budget has %s left. %s%s",
		what, price.Format(usd), (len(brief.Diff)+brief.LaterBytes+999)/1000, price.Format(left), cure, s.assumptionNote(s.stageModel())))
}

// declineAgentsReview is declineReview for a CLI. One that shares a budget gets it in shares, and so is measured only against its run's own.
func (s *State) declineAgentsReview(r *event.AgentRequested) Effect {
	if s.visit.brief == nil || s.spending.rationed || event.IsPeer(r.Agent) || r.Agent == event.ByProof {
		return nil
	}
	return s.declineReview(r.Purpose, s.agentPrice(r), window.Tokens(r.Prompt), leastOutput)
}

// agentPrice returns the price of the model that a CLI is asked for, or else of the one that it last used. It is nil if neither is known.
func (s *State) agentPrice(r *event.AgentRequested) *price.Price {
	for _, maker := range []string{"", "anthropic/", "openai/", "gemini/"} {
		if p, known := price.Lookup(maker+r.Model, s.now); known {
			return &p
		}
	}
	last := s.agents.lastUsage
	if s.agents.lastUser != r.Agent {
		return nil
	}
	if last.AssumedUSD > 0 {
		return new(price.Overrides{}.Dearest(last.Model))
	}
	free := last.CostUSD == nil || *last.CostUSD == 0
	if p, known := price.Lookup(last.Model, s.now); known && !free {
		return &p
	}
	return nil
}
