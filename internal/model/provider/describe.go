package provider

import (
	"cmp"
	"context"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model/ollama"
	"github.com/tenon/tenon/internal/model/wire"
	"github.com/tenon/tenon/price"
)

type limits struct{ window, output int }

// knownLimits are by the maker's name for a model. Where input is capped below the window, the cap is given.
var knownLimits = map[string]limits{
	"claude-sonnet-5":   {1_000_000, 128_000},
	"claude-opus-5":     {1_000_000, 128_000},
	"claude-sonnet-5-5": {1_000_000, 128_000},
	"claude-opus-5-5":   {1_000_000, 128_000},
	"claude-haiku-5-5":  {1_000_000, 128_000},
	"claude-fable-5-1":  {1_000_000, 128_000},
	"gpt-5.4-mini":      {272_000, 128_000},
	"gpt-5.5":           {1_050_000, 128_000},
	"gpt-5.6-sol":       {1_050_000, 128_000},
	"gpt-6-luna":        {1_050_000, 128_000},
	"gpt-6-astra":       {1_050_000, 128_000},
	"gpt-6.1-terra":     {1_050_000, 128_000},
	"gpt-6.1-sol":       {1_050_000, 128_000},
	"gpt-6.2-sol":       {922_000, 128_000},
	"gemini-3.8-flash":  {1_048_576, 65_536},
	"gemini-4-argon":    {1_048_576, 65_536},
}

// limitsOf returns a model's limits, or a guess at them. The guess at the output is cautious, because nothing
// would correct it. The guess at the window is less so, because an overflow teaches the real one.
func limitsOf(name string) limits {
	id := wire.ModelID(name)
	if known, ok := knownLimits[cmp.Or(price.Canonical(name), id)]; ok {
		return known
	}
	if wire.Version(id, "claude") >= 400 || wire.Version(id, "gpt") >= 500 || wire.Version(id, "gemini") >= 205 {
		return limits{200_000, 32_000}
	}
	return limits{128_000, 8192}
}

// Describe returns a model's limits and its price at that time. Only Ollama
// is asked over the network. Any error but ctx's own is a *model.Error.
func (s *Set) Describe(ctx context.Context, name string, now time.Time) (event.ModelInfo, error) {
	p, err := s.route(name)
	if err != nil {
		return event.ModelInfo{}, err
	}
	info := event.ModelInfo{Name: name}
	lim := limitsOf(name)
	if p.kind == kindOllama {
		length, err := ollama.New(p.endpoint).Length(ctx, name)
		if err != nil {
			return event.ModelInfo{}, err
		}
		lim = limits{window: ollama.DefaultWindow, output: 16_384}
		if length > 0 {
			lim.window = min(length, lim.window)
		}
		if p.selfHosts(wire.ModelID(name)) {
			info.Price = &price.Price{}
		}
	}
	info.Window = cmp.Or(p.table.ContextWindow, lim.window)
	// A reply may not crowd out the request in a small window.
	quarterWindow := max(info.Window/4, 1)
	info.MaxOutput = cmp.Or(p.table.MaxOutput, min(lim.output, quarterWindow))
	if known, ok := s.prices.Lookup(canonicalName(name), now); ok {
		info.Price = &known
	}
	if info.Price == nil {
		info.AssumedPrice = new(s.prices.Dearest(canonicalName(name)))
		info.SelfHosted = p.selfHosts(wire.ModelID(name))
	}
	return info, nil
}
