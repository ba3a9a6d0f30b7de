package price_test

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/price"
)

func TestDearestIsNeverBelowAKnownPriceOfTheProvider(t *testing.T) {
	for provider, family := range map[string]string{"anthropic": "claude", "bedrock": "claude", "azure": "gpt", "gemini": "gemini", "openrouter": "", "custom": ""} {
		dearest := price.Overrides{}.Dearest(provider + "/new")
		for _, e := range price.Table() {
			for _, n := range []int64{1000, 100_001, 272_001} {
				for _, tokens := range []price.Tokens{{Input: n}, {CacheRead: n}, {CacheWrite: n}, {Input: n, Output: 1e6}} {
					if strings.HasPrefix(e.Model, family) && dearest.Cost(tokens) < e.Price.Cost(tokens) {
						t.Errorf("%s budgets %+v below %s", provider, tokens, e.Model)
					}
				}
			}
		}
	}
}

func TestDearestIsTheProvidersOwn(t *testing.T) {
	own := price.Overrides{"gemini/ultra": {Rates: price.Rates{Input: 99}}}
	if got := own.Dearest("gemini/new"); got.Input != 99 || got.Output != 20 {
		t.Errorf("gemini: %+v", got)
	}
	if got := own.Dearest("anthropic/new"); got.Input != 10 || got.Output != 50 {
		t.Errorf("anthropic: %+v", got)
	}
}
