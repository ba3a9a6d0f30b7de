package wire

const (
	// ticksPerUSD is xAI's unit of cost.
	ticksPerUSD = 1e10
	// mostUSD is more than any request costs. A larger figure is in another unit, or a mistake.
	mostUSD = 10_000
)

// Bill holds the fields in which servers report a cost. It is embedded in a usage.
type Bill struct {
	// Cost is in US dollars: a number from OpenRouter and LiteLLM, and an object with total_cost from Perplexity.
	Cost any `json:"cost"`
	// OwnKey is set when a gateway used the user's own key with the model's provider. Cost is then only the gateway's fee.
	OwnKey      *bool `json:"is_byok"`
	CostDetails struct {
		// Upstream is what that provider charged. With the gateway's own key it is a part of Cost.
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
	// Ticks are xAI's, and Estimated is DeepInfra's figure in US dollars.
	Ticks     float64 `json:"cost_in_usd_ticks"`
	Estimated float64 `json:"estimated_cost"`
}

// USD returns the whole cost of the request, or nil if the server did not report it.
// A gateway may report 0 for a price that it does not know, so that counts only if zeroIsFree.
func (b Bill) USD(zeroIsFree bool) *float64 {
	usd, given := b.charged()
	upstream := b.CostDetails.Upstream
	ownKey := upstream > usd
	if b.OwnKey != nil {
		ownKey = *b.OwnKey
	}
	switch {
	case ownKey && upstream <= 0:
		return nil
	case ownKey:
		usd += upstream
	case given && usd == 0 && zeroIsFree:
		return &usd
	}
	if usd <= 0 || usd > mostUSD {
		return nil
	}
	return &usd
}

// charged returns what the server itself charged, and whether it said.
func (b Bill) charged() (usd float64, given bool) {
	total := b.Cost
	if parts, ok := total.(map[string]any); ok && (parts["currency"] == nil || parts["currency"] == "USD") {
		total = parts["total_cost"]
	}
	usd, given = total.(float64)
	switch {
	case usd > 0:
		return usd, true
	case b.Ticks > 0:
		return b.Ticks / ticksPerUSD, true
	case b.Estimated > 0:
		return b.Estimated, true
	}
	return 0, given && usd == 0
}
