package price

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// regionalPremium is what Bedrock is assumed to add outside its global profile. The figure is unverified.
const regionalPremium = 1.1

// Overrides are a user's own prices by "provider/model". They beat the table on every day.
type Overrides map[string]Price

// Resolve is like the table's Resolve, but tries the overrides first.
func (o Overrides) Resolve(name string, on time.Time) Quote {
	if p, ok := o[name]; ok {
		return Quote{Status: Resolved, Price: p}
	}
	for _, given := range slices.Sorted(maps.Keys(o)) {
		if normalize(given) == normalize(name) {
			return Quote{Status: Resolved, Price: o[given]}
		}
	}
	return Table().Resolve(name, on)
}

// Lookup is like the package's Lookup, but tries the overrides first.
func (o Overrides) Lookup(name string, on time.Time) (Price, bool) {
	q := o.Resolve(name, on)
	return q.Price, q.Status == Resolved
}

// Lookup returns the price of "provider/model" at that time. It reports false
// for a model that is not in the table, however like a known one its name is,
// and for a provider whose prices are not known. Do not take that for free.
func Lookup(name string, on time.Time) (Price, bool) { return Overrides(nil).Lookup(name, on) }

// Catalog is a history of prices. Each model's entries are in order of date.
type Catalog []Entry

// Status says whether a look-up found a price.
type Status string

// The results of a look-up. The last two have no price, which is not a price of zero.
const (
	Resolved     Status = "resolved"
	UnknownModel Status = "unknown_model"
	NoPriceThen  Status = "no_price_then"
)

// Quote is the result of a look-up.
type Quote struct {
	Status      Status
	Price       Price
	Unconfirmed bool
}

// Resolve finds the price of "provider/model" at that time. Letter case does not matter, and a dot is as good as a dash.
func (c Catalog) Resolve(name string, on time.Time) Quote {
	return c.quote(Canonical(strings.ToLower(name)), on).through(name)
}

// quote finds the price of a model by its maker's own name.
func (c Catalog) quote(model string, on time.Time) Quote {
	quote := Quote{Status: UnknownModel}
	for _, e := range c {
		if !e.hasName(normalize(model)) {
			continue
		}
		if !on.Before(e.From) {
			quote = Quote{Resolved, e.Price, e.Unconfirmed}
		} else if quote.Status == UnknownModel {
			quote.Status = NoPriceThen
		}
	}
	return quote
}

// through adds to the maker's price what the provider of "provider/model" is assumed to add.
func (q Quote) through(name string) Quote {
	name = strings.ToLower(name)
	regional := strings.HasPrefix(name, "bedrock/") && !strings.HasPrefix(name, "bedrock/global.")
	if q.Status == Resolved && regional {
		q.Price = q.Price.Scaled(regionalPremium)
		q.Unconfirmed = true
	}
	return q
}

// hasName reports whether a normalized name is the entry's own or one of its aliases.
func (e Entry) hasName(name string) bool {
	matches := func(known string) bool { return normalize(known) == name }
	return matches(e.Model) || slices.ContainsFunc(e.Aliases, matches)
}

// normalize removes the differences that do not matter in a name: letter case, and a dot for a dash.
func normalize(name string) string { return strings.ReplaceAll(strings.ToLower(name), ".", "-") }

// Scaled returns the price with every rate multiplied by the factor.
func (p Price) Scaled(factor float64) Price {
	p.Rates = p.times(factor, factor)
	p.Tiers = slices.Clone(p.Tiers)
	for i, t := range p.Tiers {
		p.Tiers[i].Rates = t.times(factor, factor)
	}
	return p
}

// Canonical returns the maker's own name for "provider/model", without a
// platform's spelling or the date of a snapshot. It is empty unless the
// provider is known to sell that maker's models.
func Canonical(name string) string {
	provider, id, _ := strings.Cut(name, "/")
	var families []string
	switch provider {
	case "anthropic":
		families = []string{"claude"}
	case "openai", "azure":
		families = []string{"gpt"}
	case "gemini", "google":
		families = []string{"gemini"}
	case "vertex":
		families = []string{"claude", "gemini"}
		id = strings.Replace(id, "@", "-", 1)
	case "bedrock":
		_, id, _ = strings.Cut(id, "anthropic.")
		families = []string{"claude"}
		id = strings.TrimSuffix(strings.TrimSuffix(id, ":0"), "-v1")
	case "openrouter":
		maker, _, _ := strings.Cut(id, "/")
		switch maker {
		case "anthropic":
			return Canonical(strings.ReplaceAll(id, ".", "-"))
		case "openai", "google":
			return Canonical(id)
		}
	}
	if family, _, _ := strings.Cut(id, "-"); !slices.Contains(families, family) {
		return ""
	}
	return withoutDate(id)
}

func withoutDate(id string) string {
	for _, layout := range []string{"-20060102", "-2006-01-02"} {
		if cut := len(id) - len(layout); cut > 0 {
			if _, err := time.Parse(layout, id[cut:]); err == nil {
				return id[:cut]
			}
		}
	}
	return id
}
