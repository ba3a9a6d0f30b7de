package price

import (
	"slices"
	"strings"
	"time"
)

// regionalPremium is what Bedrock is assumed to add outside its global profile. The figure is unverified.
const regionalPremium = 1.1

// Overrides are a user's own prices by "provider/model". They beat the table on every day.
type Overrides map[string]Price

// Lookup is like the package's Lookup, but tries the overrides first.
func (o Overrides) Lookup(name string, on time.Time) (Price, bool) {
	if p, ok := o[name]; ok {
		return p, true
	}
	return Lookup(name, on)
}

// Lookup returns the price of "provider/model" at that time. It reports false
// for a model that is not in the table, however like a known one its name is,
// and for a provider whose prices are not known. Do not take that for free.
func Lookup(name string, on time.Time) (Price, bool) {
	var price Price
	found, model := false, Canonical(name)
	for _, e := range Table() {
		if e.Model == model && !on.Before(e.From) {
			price, found = e.Price, true
		}
	}
	if strings.HasPrefix(name, "bedrock/") && !strings.HasPrefix(name, "bedrock/global.") {
		price.Rates = price.times(regionalPremium, regionalPremium)
		for i, t := range price.Tiers {
			price.Tiers[i].Rates = t.times(regionalPremium, regionalPremium)
		}
	}
	return price, found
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
		families, id = []string{"claude", "gemini"}, strings.Replace(id, "@", "-", 1)
	case "bedrock":
		_, id, _ = strings.Cut(id, "anthropic.")
		families, id = []string{"claude"}, strings.TrimSuffix(strings.TrimSuffix(id, ":0"), "-v1")
	case "openrouter":
		if maker, _, _ := strings.Cut(id, "/"); maker == "anthropic" {
			return Canonical(strings.ReplaceAll(id, ".", "-"))
		} else if maker == "openai" || maker == "google" {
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
