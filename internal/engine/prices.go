package engine

import (
	"fmt"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/price"
)

// reportMargin allows for a model whose rates stand in other proportions than the assumed ones.
const reportMargin = 2

// paidPrice returns the model's own price, or nil if that is unknown or nothing. Such a model's tokens are limited.
func (s *State) paidPrice(name string) *price.Price {
	if p := s.models.known[name].Price; p != nil && p.Rates != (price.Rates{}) {
		return p
	}
	return nil
}

// budgetPrice returns the price that a model's requests are budgeted at, or nil if they cost nothing.
// One that is not known is assumed, and then brought into line with the costs that the provider reports.
func (s *State) budgetPrice(name string) *price.Price {
	info := s.models.known[name]
	ratio, reported := s.models.costRatios[name]
	switch {
	case info.AssumedPrice == nil:
		return s.paidPrice(name)
	case !reported && info.SelfHosted, reported && ratio == 0:
		return nil
	case !reported:
		return info.AssumedPrice
	}
	return new(info.AssumedPrice.Scaled(reportMargin * ratio))
}

// learnCost notes how the reported cost of a call compares with the assumed one.
func (s *State) learnCost(name string, usage *event.Usage, cost *float64) {
	assumed := s.models.known[name].AssumedPrice
	if assumed == nil || usage == nil || cost == nil {
		return
	}
	if expected := assumed.Cost(price.Tokens(*usage)); expected > 0 {
		s.models.costRatios[name] = max(s.models.costRatios[name], *cost/expected)
	}
}

// cost returns what a call cost: by the model's price, or else as the provider reported it. It is nil when that is not known.
func (s *State) cost(name string, usage *event.Usage, reported *float64) *float64 {
	switch p := s.models.known[name].Price; {
	case p == nil:
		return reported
	case usage != nil:
		return new(p.Cost(price.Tokens(*usage)))
	case s.paidPrice(name) == nil:
		return new(0.0)
	}
	return nil
}

// assumedCost returns what a call counts against the budget in place of its cost. It is 0 if the cost is known.
func (s *State) assumedCost(r *event.ModelRequested, usage *event.Usage, reported *float64, output int) float64 {
	if s.cost(r.Model, usage, reported) != nil {
		return 0
	}
	return s.estimatedCost(r, usage, output)
}

// estimatedCost prices a call whose cost is not known. Without usage it takes the request's estimate and the output seen.
func (s *State) estimatedCost(r *event.ModelRequested, usage *event.Usage, output int) float64 {
	switch p := s.budgetPrice(r.Model); {
	case p == nil:
		return 0
	case usage != nil:
		return p.Cost(price.Tokens(*usage))
	default:
		return r.InputUSD + float64(output)*p.RatesFor(int64(r.InputTokens)).Output/1e6
	}
}

// assumptionNote is added to an ending that an assumed price brought about. It is empty for any other.
func (s *State) assumptionNote(name string) string {
	if _, reported := s.models.costRatios[name]; reported || s.models.known[name].AssumedPrice == nil {
		return ""
	}
	rates := "the dearest known rates"
	if like := s.models.known[name].PricedLike; like != "" {
		rates = "the rates of " + like
	}
	return fmt.Sprintf(". With no known price, %s is budgeted at %s; give its own under [prices.%[1]q] in config.toml", name, rates)
}

// dearestInput is the most that a million tokens of input can cost.
func dearestInput(r price.Rates) float64 { return max(r.Input, r.CacheWrite, r.CacheRead) }
