package price

import "time"

// Entry is a model's price from one day on.
type Entry struct {
	// Model is the maker's own name for it, such as "claude-opus-5-5".
	Model string `json:"model"`
	// Aliases are other names for it. A dated snapshot needs none.
	Aliases []string `json:"aliases,omitempty"`
	// From is the first day, in UTC, or zero for a price that has always held.
	From  time.Time `json:"from,omitzero"`
	Price Price     `json:"price"`
	// Source says where the figures come from and which of them are in doubt.
	Source string `json:"source"`
	// Unconfirmed is set when the base rates come from neither the maker's price page nor a price list.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

// Currency is that of every price.
const Currency = "USD"

const (
	listed    = "catwalk v0.52.86 (2026-10-28)"
	published = "the maker's pricing page (autumn 2026)"
	both      = listed + " and " + published
	bundled   = "the price list of LiteLLM 1.108.22"
	reported  = "a third-party report, unverified"
	charged   = "the costs that Claude Code 2.1.358 works out"
)

// Table returns the built-in prices of the standard service tier. A model's
// entries are in order of date. Where a figure is in doubt, it is the dearer one.
func Table() Catalog {
	var launch time.Time
	return Catalog{
		entry("claude-haiku-4-5", launch, flat(1, 0.10, 1.25, 5), bundled),
		entry("claude-opus-4-5", launch, flat(5, 0.50, 6.25, 25), bundled),
		entry("claude-opus-4-6", launch, flat(5, 0.50, 6.25, 25), bundled),
		entry("claude-opus-4-7", launch, flat(5, 0.50, 6.25, 25), bundled),
		entry("claude-opus-4-8", launch, flat(5, 0.50, 6.25, 25), bundled),
		entry("claude-sonnet-5", launch, flat(2, 0.20, 2.50, 10), both),
		entry("claude-opus-5", launch, flat(5, 0.50, 6.25, 25), both),
		entry("claude-sonnet-5-5", launch, flat(2, 0.20, 2.50, 10), both+"; they give 0.10 and 0.20 for a cache read, and the dearer is used"),
		entry("claude-opus-5-5", launch, flat(4, 0.20, 5, 20), both+"; cache rates from catwalk alone"),
		entry("claude-sonnet-4-6", launch, flat(3, 0.30, 3.75, 15), bundled),
		unconfirmed("claude-sonnet-5-6", launch, flat(2, 0.10, 2.50, 10), charged),
		unconfirmed("claude-opus-5-6", launch, flat(4, 0.20, 5, 20), charged),
		entry("claude-haiku-5-5", launch, flat(0.10, 0.01, 0.125, 0.50).above(100_000, 5, 5), published),
		entry("claude-fable-5", launch, flat(10, 1, 12.50, 50), bundled),
		entry("claude-fable-5-1", launch, flat(10, 0.25, 12.50, 50), both),
		unconfirmed("claude-fable-5-2", launch, flat(8, 0.20, 10, 40), reported+"; a cache write is assumed to cost 1.25 times input"),

		entry("gpt-5.4", launch, long(2.50, 0.25, 2.50, 15), bundled),
		entry("gpt-5.4-nano", launch, flat(0.20, 0.02, 0.20, 1.25), bundled),
		entry("gpt-5.4-mini", launch, flat(0.75, 0.075, 0.75, 4.50), listed),
		entry("gpt-5.5", launch, long(5, 0.50, 5, 30), listed+"; the tier is from "+reported),
		unconfirmed("gpt-5.6-sol", launch, long(5, 0.50, 6.25, 30), "the price before the promotion; cache rates assumed in proportion").also("gpt-5.6"),
		entry("gpt-5.6-sol", day(2026, 10, 28), long(4, 0.40, 5, 20), both+"; a promotion, counted from the first day on which it is attested").also("gpt-5.6"),
		unconfirmed("gpt-5.6-sol", day(2026, 11, 22), long(5, 0.50, 6.25, 30), "the promotion was promised only to 2026-11-21, so the dearer price is assumed again").also("gpt-5.6"),
		entry("gpt-5.6-terra", launch, long(2, 0.20, 2.50, 12), bundled),
		entry("gpt-5.6-luna", launch, long(0.20, 0.02, 0.25, 1.20), bundled),
		entry("gpt-6-sol", launch, long(2, 0.20, 2.50, 10), bundled),
		entry("gpt-6-luna", launch, long(0.10, 0.01, 0.125, 0.50), listed+"; the tier is from "+reported),
		entry("gpt-6-astra", launch, long(10, 1, 12.50, 50), listed+"; the tier is from "+reported),
		entry("gpt-6.1-terra", launch, long(1, 0.05, 1.25, 5), listed+"; the tier is unverified and assumed from its siblings"),
		entry("gpt-6.1-sol", launch, long(2, 0.10, 2.50, 10), listed),
		entry("gpt-6.2-sol", launch, long(2, 0.10, 2.50, 10), published),
		unconfirmed("gpt-6.2-astra", launch, long(8, 0.80, 10, 40), reported+"; cache rates and the tier are assumed from gpt-6-astra"),

		entry("gemini-3.8-flash", launch, flat(0.75, 0.075, 0.75, 3.75), listed+"; no tier is known"),
		unconfirmed("gemini-3.8-flash", day(2027, 1, 1), flat(1.50, 0.15, 1.50, 7.50), reported+"; no tier is known"),
		entry("gemini-4-argon", launch, flat(2, 0.10, 2, 10), listed+"; the launch price; no tier is known"),
		unconfirmed("gemini-4-argon", day(2026, 12, 1), flat(4, 0.20, 4, 20), reported+"; no tier is known"),
	}
}

func entry(model string, from time.Time, p Price, source string) Entry {
	return Entry{Model: model, From: from, Price: p, Source: source}
}

func unconfirmed(model string, from time.Time, p Price, source string) Entry {
	e := entry(model, from, p, source)
	e.Unconfirmed = true
	return e
}

func (e Entry) also(alias string) Entry {
	e.Aliases = append(e.Aliases, alias)
	return e
}

func day(year int, month time.Month, d int) time.Time {
	return time.Date(year, month, d, 0, 0, 0, 0, time.UTC)
}

func flat(input, cacheRead, cacheWrite, output float64) Price {
	return Price{Rates: Rates{input, cacheRead, cacheWrite, output}}
}

// long is a price with OpenAI's long-context tier.
func long(input, cacheRead, cacheWrite, output float64) Price {
	return flat(input, cacheRead, cacheWrite, output).above(272_000, 2, 1.5)
}

func (p Price) above(tokens int64, inputFactor, outputFactor float64) Price {
	p.Tiers = append(p.Tiers, Tier{tokens, p.times(inputFactor, outputFactor)})
	return p
}

func (r Rates) times(input, output float64) Rates {
	return Rates{r.Input * input, r.CacheRead * input, r.CacheWrite * input, r.Output * output}
}
