package engine

import (
	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/price"
)

// denseText is how many times its estimate a text may really count, as code and logs do, before a provider has counted it.
const denseText = 2

// spending is what the run has spent, with an estimate for each call that was not metered.
type spending struct {
	usd float64
	// tokens are those of models that cost nothing or have no known price.
	tokens int64
	// used is set from the first request on.
	used bool
	// rationed is set in a copy of the state whose budget is only its present share of a larger one.
	rationed bool
}

// reserve records the request with its output limit lowered to what the budget
// has left after its input at the dearest rate, or ends the run if that is too little.
func (s *State) reserve(r *event.ModelRequested, counted, estimated int) Effect {
	input := int64(max(counted+denseText*estimated, r.InputTokens))
	useful := min(leastOutput, r.MaxOutput)
	if s.paidPrice(r.Model) == nil {
		left := s.Setup.MaxTokens - s.spending.tokens - input
		if left < int64(useful) {
			return End(failed(event.CauseTokens, "used %d of the %d tokens allowed for models without a price, too many for another request to %s",
				s.spending.tokens, s.Setup.MaxTokens, r.Model))
		}
		r.MaxOutput = int(min(int64(r.MaxOutput), left))
	}
	p := s.budgetPrice(r.Model)
	if p == nil {
		return Record{r}
	}
	rates := p.RatesFor(input)
	dearest := dearestInput(rates)
	reserved := float64(input) * dearest / 1e6
	left := s.Setup.MaxCostUSD - s.spending.usd - reserved
	if least := float64(useful) * rates.Output / 1e6; left < least {
		return End(failed(event.CauseBudget, "the budget ran out: spent or held back %s of %s, and the next request to %s could cost %s%s",
			price.Format(s.spending.usd), price.Format(s.Setup.MaxCostUSD), r.Model, price.Format(reserved+least), s.assumptionNote(r.Model)))
	}
	if rates.Output > 0 {
		r.MaxOutput = int(min(float64(r.MaxOutput), left/rates.Output*1e6))
	}
	r.InputUSD = (float64(counted)*rates.CacheRead + float64(r.InputTokens-counted)*dearest) / 1e6
	return Record{r}
}

// charge counts a call against the budget. Without usage it counts the request's estimate and the output seen.
func (s *State) charge(r *event.ModelRequested, usage *event.Usage, cost *float64, output int) {
	if r == nil {
		return
	}
	switch {
	case s.paidPrice(r.Model) != nil:
	case usage != nil:
		s.spending.tokens += usage.Total()
	default:
		s.spending.tokens += int64(r.InputTokens + output)
	}
	if cost == nil {
		s.spending.usd += s.estimatedCost(r, usage, output)
		return
	}
	s.spending.usd += *cost
	s.learnCost(r.Model, usage, cost)
}

// loseRequest gives up on a request that was under way when the run stopped. It may have been billed.
func (s *State) loseRequest() {
	s.charge(s.models.request, nil, nil, 0)
	s.models.request = nil
}

// Spent is what counts against the run's budget so far, a request under way at its estimate.
func (s *State) Spent() float64 {
	if r := s.models.request; r != nil {
		return s.spending.usd + r.InputUSD
	}
	return s.spending.usd
}

// Exposure returns the most that an effect could commit the run to spending. It is 0 for all but the record of a request.
// The first request on a part of a review commits it to the rest of the review too.
// open is set for a request of a CLI's or a worker's: more requests follow it unasked, up to what the run has left.
func (s *State) Exposure(effect Effect) (usd float64, open bool) {
	record, _ := effect.(Record)
	for _, body := range record {
		items, inner := event.Unwrap(body)
		switch r := inner.(type) {
		case *event.AgentRequested:
			return r.MaxCostUSD, true
		case *event.ModelRequested:
			if len(items) > 0 {
				return s.Setup.MaxCostUSD - s.spending.usd, true
			}
			usd, _ = s.worstCase(r)
			usd += s.reviewCost(r.Purpose, s.budgetPrice(r.Model), r.InputTokens, r.MaxOutput)
		}
	}
	return usd, false
}

// NextWithin is Next for a run that may spend only so much more, as when it shares a budget.
func (s *State) NextWithin(usd float64) Effect {
	tighter := *s
	tighter.Setup.MaxCostUSD = min(s.Setup.MaxCostUSD, s.spending.usd+usd)
	tighter.spending.rationed = true
	return tighter.Next()
}
