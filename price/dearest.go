package price

import (
	"maps"
	"slices"
	"strings"
)

// Dearest returns a price to budget "provider/model" at when its own is not known. Each rate is the highest that the
// provider is known to ask for any model, on any day. A provider that may sell any maker's models gets the highest in the table.
func (o Overrides) Dearest(name string) Price {
	provider, _, _ := strings.Cut(strings.ToLower(name), "/")
	var own, all []Price
	for _, e := range Table() {
		all = append(all, e.Price)
		if Canonical(provider+"/"+e.Model) != "" {
			own = append(own, e.Price)
		}
		if provider == "bedrock" && strings.HasPrefix(e.Model, "claude-") {
			own = append(own, e.Price.Scaled(regionalPremium))
		}
	}
	if len(own) == 0 {
		own = all
	}
	for given, p := range o {
		if strings.HasPrefix(strings.ToLower(given), provider+"/") {
			own = append(own, p)
		}
	}
	return highest(own)
}

// highest returns the lowest price that is as dear as each of these, for a request of any size.
func highest(prices []Price) Price {
	ratesFor := func(input int64) (most Rates) {
		for _, p := range prices {
			r := p.RatesFor(input)
			most = Rates{max(most.Input, r.Input), max(most.CacheRead, r.CacheRead), max(most.CacheWrite, r.CacheWrite), max(most.Output, r.Output)}
		}
		return most
	}
	thresholds := map[int64]bool{}
	for _, p := range prices {
		for _, t := range p.Tiers {
			thresholds[t.Above] = true
		}
	}
	dearest := Price{Rates: ratesFor(0)}
	for _, above := range slices.Sorted(maps.Keys(thresholds)) {
		if rates := ratesFor(above + 1); rates != dearest.RatesFor(above) {
			dearest.Tiers = append(dearest.Tiers, Tier{above, rates})
		}
	}
	return dearest
}
