package wire

// ticksPerUSD is xAI's unit of cost.
const ticksPerUSD = 1e10

// Bill holds the fields in which servers of OpenAI's two protocols report a cost. It is embedded in a usage.
type Bill struct {
	// Cost is in US dollars: a number from OpenRouter, Vercel and LiteLLM, and an object with total_cost from Perplexity.
	Cost any `json:"cost"`
	// OwnKey is set when a gateway used the user's own key with the model's provider. Cost is then only the gateway's fee.
	OwnKey      bool `json:"is_byok"`
	CostDetails struct {
		// Upstream is what that provider charged. Without OwnKey it is a part of Cost.
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
	// Ticks are xAI's, and Estimated is DeepInfra's figure in US dollars.
	Ticks     float64 `json:"cost_in_usd_ticks"`
	Estimated float64 `json:"estimated_cost"`
}

// USD returns the whole cost of the request, or nil if the server did not report it.
// A gateway may report 0 for a price that it does not know, so that counts only if zeroIsFree.
func (b Bill) USD(zeroIsFree bool) *float64 {
	total := b.Cost
	if parts, ok := total.(map[string]any); ok {
		total = parts["total_cost"]
	}
	usd, given := total.(float64)
	switch {
	case b.OwnKey && b.CostDetails.Upstream > 0:
		return new(max(usd, 0) + b.CostDetails.Upstream)
	case b.OwnKey:
		return nil
	case usd > 0:
		return &usd
	case b.Ticks > 0:
		return new(b.Ticks / ticksPerUSD)
	case b.Estimated > 0:
		return &b.Estimated
	case given && usd == 0 && zeroIsFree:
		return &usd
	}
	return nil
}
