package provider

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/modeltest"
)

var newYear = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func describe(t *testing.T, s *Set, name string) event.ModelInfo {
	t.Helper()
	info, err := s.Describe(t.Context(), name, newYear)
	if err != nil {
		t.Fatal(err)
	}
	return info
}

// summary gives a model's window, output limit and input rate. A tilde marks an assumed rate.
func summary(info event.ModelInfo) string {
	if info.Price != nil {
		return fmt.Sprintf("%d %d %.3g", info.Window, info.MaxOutput, info.Price.Input)
	}
	return fmt.Sprintf("%d %d ~%.3g", info.Window, info.MaxOutput, info.AssumedPrice.Input)
}

func TestEachVendorsOverflowIsKnown(t *testing.T) {
	for vendor, window := range map[modeltest.Vendor]int{
		modeltest.XAI: 9000, modeltest.Copilot: 9000, modeltest.Kimi: 9000, modeltest.Mistral: 9000, modeltest.OllamaMLX: 9000,
		modeltest.Groq: 0, modeltest.MiniMax: 0,
	} {
		t.Run(string(vendor), func(t *testing.T) {
			s, _ := play(t, modeltest.Options{Window: 9000, Chat: modeltest.ChatQuirks{Vendor: vendor}})
			_, err := s.Reply(t.Context(), ask(served, strings.Repeat("word ", 10_000)))
			if fault := wantFault(t, err, event.FaultOverflow); fault.Window != window {
				t.Errorf("Window = %d from %q", fault.Window, fault.Message)
			}
		})
	}
	t.Run("z.ai", func(t *testing.T) {
		s, _ := canned(t, `{"choices":[{"finish_reason":"model_context_window_exceeded"}]}`)
		_, err := s.Reply(t.Context(), ask(served, ""))
		wantFault(t, err, event.FaultOverflow)
	})
}

func TestARequestLargerThanAMinutesAllowanceIsAnOverflow(t *testing.T) {
	s, _ := play(t, modeltest.Options{TokensPerMinute: 3000})
	_, err := s.Reply(t.Context(), ask(gpt, ""))
	if fault := wantFault(t, err, event.FaultOverflow); fault.Window != 3000 {
		t.Errorf("Window = %d from %q", fault.Window, fault.Message)
	}
}

func TestCurrentModelsAreInTheTables(t *testing.T) {
	s, _ := play(t, modeltest.Options{})
	for name, want := range map[string]string{
		"anthropic/claude-opus-5-6": "1000000 128000 4", "anthropic/claude-sonnet-5-6": "1000000 128000 2",
		"anthropic/claude-fable-5-2": "1000000 128000 8", "anthropic/claude-fable-5": "1000000 128000 10",
		"anthropic/claude-opus-4-8": "1000000 128000 5", "anthropic/claude-haiku-4-5-20251001": "200000 50000 1",
		"openai/gpt-6.2-astra": "922000 128000 8", "local/deepseek-v4-pro": "1000000 128000 ~10", "local/glm-5": "128000 32000 ~10",
	} {
		if got := summary(describe(t, s, name)); got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}

func TestAnUnknownModelIsTakenForTheNewestOfItsFamily(t *testing.T) {
	s, _ := play(t, modeltest.Options{})
	for name, want := range map[string]string{
		"anthropic/claude-sonnet-6":               "1000000 128000 ~2",
		"anthropic/claude-opus-latest":            "1000000 128000 ~4",
		"openrouter/anthropic/claude-opus-5.10":   "1000000 128000 ~4",
		"bedrock/eu.anthropic.claude-opus-6-v1:0": "1000000 128000 ~4.4",
		"openai/gpt-6.3-sol-2027-02-01":           "922000 128000 ~2",
		"gemini/gemini-4-flash-preview":           "1048576 65536 ~1.5",
		"local/claude-haiku-4-5":                  "200000 50000 ~1",
		// A family that is new, or a model older than all of its family, may cost anything.
		"openai/gpt-7-nova":          "922000 128000 ~10",
		"anthropic/claude-opus-4-1":  "200000 32000 ~10",
		"local/qwen-claude-opus-4.6": "200000 32000 ~10",
	} {
		if got := summary(describe(t, s, name)); got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}

func TestLimitsComeFromAProviderThatTellsThem(t *testing.T) {
	for _, c := range []struct {
		name   string
		vendor modeltest.Vendor
		output int
	}{
		{"local/org/coder", modeltest.VLLM, 8192}, {"local/coder", modeltest.LlamaCpp, 8192}, {"local/coder", modeltest.Mistral, 8192},
		{"local/claude-opus-5-5", modeltest.Groq, 3000}, {"openrouter/org/coder", modeltest.OpenRouter, 3000},
		{"anthropic/claude-opus-9", "", 3000}, {"gemini/gemini-9-flash", "", 3000},
	} {
		_, id, _ := strings.Cut(c.name, "/")
		s, _ := play(t, modeltest.Options{Window: 40_000, MaxOutput: 3000, Listed: []string{"other", id}, Chat: modeltest.ChatQuirks{Vendor: c.vendor}})
		if info := describe(t, s, c.name); info.Window != 40_000 || info.MaxOutput != c.output {
			t.Errorf("%s at %q: %s", c.name, c.vendor, summary(info))
		}
	}
}

func TestASelfHostedModelIsDescribedAsOne(t *testing.T) {
	s, _ := play(t, modeltest.Options{})
	for name, want := range map[string]bool{served: true, "local/claude-opus-9": false} {
		if info := describe(t, s, name); info.SelfHosted != want || info.AssumedPrice == nil {
			t.Errorf("%s: %+v", name, info)
		}
	}
}

func TestLlamaCppsOneModelAnswersToAnyName(t *testing.T) {
	s := setAt(t, listen(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":[{"id":"a.gguf","owned_by":"llamacpp","meta":{"n_ctx":8192,"n_ctx_train":32768}}]}`)
	}))
	if got := summary(describe(t, s, "local/coder")); got != "8192 2048 ~10" {
		t.Error(got)
	}
}

func TestAKnownModelsProviderIsNotAsked(t *testing.T) {
	s := setAt(t, listen(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the start waited for %s", r.URL) }))
	for _, name := range []string{claude, gpt, argon, routed} {
		describe(t, s, name)
	}
}

func TestAUselessListOfModelsLeavesTheGuess(t *testing.T) {
	for _, list := range []string{
		"<html>", "null", `{"data":7}`, `{"data":[{"id":"coder","max_model_len":-1,"max_output_tokens":1}]}`,
		`{"data":[{"id":"coder","max_model_len":"long"}]}`, `{"data":[{"id":"a","max_model_len":4096},{"id":"b","max_model_len":4096}]}`,
	} {
		s := setAt(t, listen(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, list) }))
		if got := summary(describe(t, s, "local/coder")); got != "128000 8192 ~10" {
			t.Errorf("%s: %s", list, got)
		}
	}
}
