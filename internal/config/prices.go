package config

import (
	"slices"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/price"
)

func (f *fileReader) readPrices(v *tomldoc.Value) {
	for _, entry := range f.Entries(v) {
		if f.reportMisplaced(entry) {
			continue
		}
		model, err := parseModel(tomldoc.Trim(entry.Key))
		if err != nil || model == "" {
			f.Error(entry.Place, "bad-name", "a price is named by provider and model", `write the header as [prices."PROVIDER/MODEL"]`)
		} else if f.Expect(entry, tomldoc.Table) {
			put(&f.settings.Prices, model, f.price(entry))
		}
	}
}

func (f *fileReader) price(v *tomldoc.Value) price.Price {
	t := f.Fields(v)
	p := price.Price{Rates: f.rates(v, t)}
	for _, item := range f.List(t.Get("tiers")) {
		if !f.Expect(item, tomldoc.Table) {
			continue
		}
		tier := f.tier(item)
		if tier.Above > 0 && slices.ContainsFunc(p.Tiers, func(other price.Tier) bool { return other.Above == tier.Above }) {
			f.Error(item.Place, "duplicate-key", "two tiers start at the same size", "keep one of them")
		}
		p.Tiers = append(p.Tiers, tier)
	}
	f.finishPrice(t)
	return p
}

func (f *fileReader) tier(v *tomldoc.Value) price.Tier {
	t := f.Fields(v)
	tier := price.Tier{Rates: f.rates(v, t)}
	if v.Get("above") == nil {
		f.Error(v.Place, "missing-key", "a tier needs the input size at which it starts", "add it in tokens, such as above = 200000")
	}
	tier.Above, _ = parsed(f, t.Get("above"), parseCount[int64])
	f.finishPrice(t)
	return tier
}

func (f *fileReader) rates(v *tomldoc.Value, t *tomldoc.Fields) price.Rates {
	for _, key := range []string{"input", "output"} {
		if v.Get(key) == nil {
			f.Error(v.Place, "missing-key", "the price has no "+key, "add "+key+" in US dollars per million tokens")
		}
	}
	rate := func(key string, fallback float64) float64 {
		if dollars, ok := parsed(f, t.Get(key), parseDollars); ok {
			return dollars
		}
		return fallback
	}
	input := rate("input", 0)
	return price.Rates{Input: input, Output: rate("output", 0), CacheRead: rate("cache_read", input), CacheWrite: rate("cache_write", input)}
}

// finishPrice allows no unknown key: a rate that is lost would miscount the budget.
func (f *fileReader) finishPrice(t *tomldoc.Fields) {
	for _, v := range t.Unknown() {
		if !f.reportSecret(v) && !f.reportMisplaced(v) {
			f.Error(v.Place, "misspelt-key", "unknown key in a price", tomldoc.Advice(v.Key, t.Known()))
		}
	}
}
