package provider

import (
	"cmp"
	"context"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/ollama"
	"github.com/tenon/tenon/internal/model/wire"
	"github.com/tenon/tenon/price"
)

// ollamaOutput is the output limit of Ollama's models, for which it states none.
const ollamaOutput = 16_384

// Describe returns a model's limits and its price at that time. It may ask the provider
// for the limits of a model that is not in the table. Any error but ctx's own is a *model.Error.
func (s *Set) Describe(ctx context.Context, name string, now time.Time) (event.ModelInfo, error) {
	p, err := s.route(name)
	if err != nil {
		return event.ModelInfo{}, err
	}
	lim, err := s.limitsOf(ctx, p, name, now)
	if err != nil {
		return event.ModelInfo{}, err
	}
	info := event.ModelInfo{Name: name, Window: cmp.Or(p.table.ContextWindow, lim.window)}
	// A reply may not crowd out the request in a small window.
	quarterWindow := max(info.Window/4, 1)
	info.MaxOutput = cmp.Or(p.table.MaxOutput, min(lim.output, quarterWindow))

	selfHosted := p.selfHosts(wire.ModelID(name))
	switch known, ok := s.prices.Lookup(canonicalName(name), now); {
	case ok:
		info.Price = &known
	case selfHosted && p.kind == kindOllama:
		info.Price = &price.Price{}
	default:
		assumed, like := s.prices.Assume(canonicalName(name), now)
		info.AssumedPrice = &assumed
		info.PricedLike = like
		info.SelfHosted = selfHosted
	}
	return info, nil
}

// limitsOf returns the limits that the provider states, where it is worth asking, or else those that the name tells.
// It notes the quirks that the answer shows.
func (s *Set) limitsOf(ctx context.Context, p *provider, name string, now time.Time) (limits, error) {
	if p.kind == kindOllama {
		length, err := ollama.New(p.endpoint).Length(ctx, name)
		return limits{min(cmp.Or(length, ollama.DefaultWindow), ollama.DefaultWindow), ollamaOutput}, err
	}
	guess := guessLimits(name)
	if _, inTable := price.Lookup(name, now); inTable {
		return guess, nil
	}
	stated := s.askAbout(ctx, p, wire.ModelID(name))
	p.adapter.remember(model.Request{Model: name, Quirks: stated.quirks()})
	return stated.limits().or(guess), ctx.Err()
}
