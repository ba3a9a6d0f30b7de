package provider

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/model/wire"
	"github.com/tenon/tenon/price"
)

// litellmModel is an entry of the list that LiteLLM's package bundles. Costs are dollars a token.
type litellmModel struct {
	Provider    string  `json:"litellm_provider"`
	CallsTools  bool    `json:"supports_function_calling"`
	Deprecation string  `json:"deprecation_date"`
	Window      int     `json:"max_input_tokens"`
	MaxOutput   int     `json:"max_output_tokens"`
	Input       float64 `json:"input_cost_per_token"`
	CacheRead   float64 `json:"cache_read_input_token_cost"`
	CacheWrite  float64 `json:"cache_creation_input_token_cost"`
	Output      float64 `json:"output_cost_per_token"`
	LongInput   float64 `json:"input_cost_per_token_above_272k_tokens"`
	LongOutput  float64 `json:"output_cost_per_token_above_272k_tokens"`
}

// litellmModels returns the makers' own models in LiteLLM's list, by tenon's names for them.
func litellmModels(t *testing.T) map[string]litellmModel {
	programs := os.Getenv("TENON_TEST_LITELLM")
	if os.Getenv("TENON_TEST_FULL") == "" || programs == "" {
		t.Skip("needs TENON_TEST_FULL, and the folder of LiteLLM's programs in TENON_TEST_LITELLM")
	}
	files, _ := filepath.Glob(filepath.Join(programs, "../lib/python*/site-packages/litellm/model_prices_and_context_window_backup.json"))
	if len(files) == 0 {
		t.Fatalf("no list of models is installed beside %s", programs)
	}
	data, err := os.ReadFile(files[0])
	must(t, err)
	var entries map[string]json.RawMessage
	must(t, json.Unmarshal(data, &entries))
	models := map[string]litellmModel{}
	for key, entry := range entries {
		var m litellmModel
		must(t, wire.Unmarshal(entry, &m))
		name := m.Provider + "/" + strings.TrimPrefix(key, "gemini/")
		isMakers := slices.Contains([]string{"anthropic", "openai", "gemini"}, m.Provider)
		if isMakers && m.CallsTools && m.Window > 0 && price.Canonical(name) != "" {
			models[name] = m
		}
	}
	return models
}

// compare reports whether no rate of p is below LiteLLM's, and whether the base rates are the same.
func (m litellmModel) compare(p price.Price) (atLeast, same bool) {
	const million, rounding = 1e6, 1e-6
	long := p.RatesFor(272_001)
	ours := []float64{p.Input, p.Output, p.CacheRead, p.CacheWrite, long.Input, long.Output}
	theirs := []float64{m.Input, m.Output, m.CacheRead, m.CacheWrite, m.LongInput, m.LongOutput}
	for i := range ours {
		if ours[i] < theirs[i]*million-rounding {
			return false, false
		}
	}
	return true, p.Input < m.Input*million+rounding && p.Output < m.Output*million+rounding
}

// isCurrent reports whether someone would choose the model for coding today. The models
// for special uses are left out, as their prices would become the dearest known rates.
func (m litellmModel) isCurrent(id string) bool {
	isRecent := wire.Version(id, "claude") >= 405 || wire.Version(id, "gpt") >= 504 || wire.Version(id, "gemini") >= 308
	isSpecial := regexp.MustCompile(`gpt.*-pro|cyber|audio|image|live|realtime|tts`).MatchString(id)
	return isRecent && !isSpecial && m.Deprecation == ""
}

func TestTheTablesAgreeWithLiteLLM(t *testing.T) {
	models := litellmModels(t)
	now := time.Now()
	compared := 0
	for _, name := range slices.Sorted(maps.Keys(models)) {
		m := models[name]
		budgeted, inTable := price.Lookup(name, now)
		if !inTable && !m.isCurrent(wire.ModelID(name)) {
			continue
		}
		compared++
		if got := guessLimits(name); got.window != m.Window || got.output > m.MaxOutput || got.output < min(m.MaxOutput, 64_000) {
			t.Errorf("%s: tenon's limits are %+v, and LiteLLM's %d and %d", name, got, m.Window, m.MaxOutput)
		}
		if !inTable {
			budgeted, _ = price.Overrides{}.Assume(name, now)
		}
		if atLeast, _ := m.compare(budgeted); !atLeast {
			t.Errorf("%s is budgeted at %+v, below LiteLLM's %+v", name, budgeted, m)
		}
		// The list has no dates, so it may give any of the model's prices.
		agrees := func(e price.Entry) bool {
			_, same := m.compare(e.Price)
			return same && e.Model == price.Like(name)
		}
		if inTable && !slices.ContainsFunc(price.Table(), agrees) {
			t.Errorf("%s never had LiteLLM's price %+v", name, m)
		}
	}
	t.Logf("%d models compared", compared)
	if compared < 20 {
		t.Error("too few models were found: the list's form may have changed")
	}
}
