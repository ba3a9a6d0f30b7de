// Package price says what a model's tokens cost on a given day.
//
//	if p, known := price.Lookup("anthropic/claude-opus-5-5", time.Now()); known {
//		fmt.Println(price.Format(p.Cost(price.Tokens{Input: 12_000, Output: 800})))
//	}
//
// The prices come from [Table]. [Overrides] add a user's own.
package price

// Tokens counts the tokens of one request. The four figures never overlap.
type Tokens struct {
	Input, CacheRead, CacheWrite, Output int64
}

// Rates are US dollars per million tokens.
type Rates struct {
	Input      float64 `json:"input"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
	Output     float64 `json:"output"`
}

// Tier reprices a whole request whose input, cached or not, exceeds Above tokens.
type Tier struct {
	Above int64 `json:"above"`
	Rates
}

// Price is what one model costs.
type Price struct {
	Rates
	Tiers []Tier `json:"tiers,omitempty"`
}

// RatesFor returns the rates of a request with that many input tokens.
func (p Price) RatesFor(input int64) Rates {
	rates := p.Rates
	floor := int64(-1)
	for _, t := range p.Tiers {
		if input > t.Above && t.Above > floor {
			rates = t.Rates
			floor = t.Above
		}
	}
	return rates
}

// Cost prices one request in US dollars. Tiers apply per request, so add costs up, never tokens.
func (p Price) Cost(t Tokens) float64 {
	return p.RatesFor(t.Input + t.CacheRead + t.CacheWrite).Cost(t)
}

// hourWriteFactor is what Anthropic charges, as a multiple of input, for a cache write that lasts an hour.
const hourWriteFactor = 2

// HourSurcharge returns the extra cost, in US dollars, when that many tokens are written to a cache that lasts an hour.
func (r Rates) HourSurcharge(tokens int64) float64 {
	return float64(tokens) * max(0, hourWriteFactor*r.Input-r.CacheWrite) / 1e6
}

// Cost prices tokens at these rates, in US dollars.
func (r Rates) Cost(t Tokens) float64 {
	return (float64(t.Input)*r.Input + float64(t.CacheRead)*r.CacheRead +
		float64(t.CacheWrite)*r.CacheWrite + float64(t.Output)*r.Output) / 1e6
}
