package provider

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/testkit/modeltest"
	"github.com/tenon/tenon/price"
)

type tables = map[string]config.Provider

func TestCheck(t *testing.T) {
	s := New(config.Settings{Providers: tables{
		"keyless": {Kind: "chat", BaseURL: "http://127.0.0.1:1/v1"},
		"keyed":   {Kind: "chat", BaseURL: "http://127.0.0.1:1/v1", APIKeyEnv: "OWN_KEY"},
		"nowhere": {Kind: "chat"}, "odd": {Kind: "grpc"}, "bare": {Kind: "chat", BaseURL: "localhost:8000"},
	}}, env{"OPENAI_API_KEY": "two\nlines", "AZURE_OPENAI_API_KEY": "key"}.get)
	for name, want := range map[string]string{
		"ollama/hf.co/me/model:Q4": "", "bedrock/x": "", "vertex/x": "", "keyless/x": "",
		"claude-sonnet-5": `"anthropic/claude-sonnet-5"`, "qwen3:8b": `"ollama/qwen3:8b"`, "openai/": `"openai/gpt-6.2-sol"`, "": `"anthropic/claude-`,
		"antropic/x": "anthropic, openai, gemini", "anthropic/x": "ANTHROPIC_API_KEY is not set", "google/x": "GEMINI_API_KEY is not set",
		"openai/x": "line break", "azure/x": "AZURE_OPENAI_ENDPOINT is not set", "keyed/x": "OWN_KEY is not set",
		"nowhere/x": "base_url in [providers.nowhere]", "odd/x": `"grpc"`, "bare/x": "http://",
	} {
		if err := s.Check(name); (err == nil) != (want == "") {
			t.Errorf("Check(%q) = %v", name, err)
		} else {
			wantWords(t, fmt.Sprint(err), want)
		}
	}
}

func TestOnlyWhatTheOperatorSetUpIsConfigured(t *testing.T) {
	vars := env{
		"GEMINI_API_KEY": "secret-value", "ANTHROPIC_API_KEY": "secret-value", "OPENAI_BASE_URL": "https://me:password@gateway.test/v1",
		"AWS_PROFILE": "work", "AWS_ACCESS_KEY_ID": "id", "GOOGLE_CLOUD_PROJECT": "shop", "GOOGLE_GENAI_USE_VERTEXAI": "false",
	}
	s := New(config.Settings{Providers: tables{"openrouter": {ContextWindow: 9}}}, vars.get)
	for name, want := range map[string]bool{"anthropic": true, "google": true, "openai": false, "ollama": false, "bedrock": false, "vertex": false, "other": false} {
		if s.Configured(name) != want {
			t.Errorf("Configured(%q) = %v", name, !want)
		}
	}
	if names, err := s.Defaults(t.Context()); !slices.Equal(names, []string{claude, argon, "gemini/gemini-3.8-flash"}) {
		t.Errorf("Defaults = %v, %v", names, err)
	}
	wantWords(t, fmt.Sprint(s.Status()), "{gemini true GEMINI_API_KEY", "{openai false OPENAI_API_KEY https://gateway.test/v1 }",
		"OPENROUTER_API_KEY is not set", "!secret-value", "!password")

	_, err := New(config.Settings{}, env{}.get).Defaults(t.Context())
	wantFault(t, err, event.FaultAccess, "ANTHROPIC_API_KEY", "OLLAMA_HOST")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = New(config.Settings{}, env{}.get).Defaults(ended) // as validate asks, to reach no server
	wantFault(t, err, event.FaultAccess, "ANTHROPIC_API_KEY")
}

func TestEveryDefaultIsInTheTable(t *testing.T) {
	for _, b := range builtins(env{}.get) {
		name := b.name + "/" + b.best
		if _, priced := price.Lookup(name, time.Now()); b.best != "" && !priced {
			t.Errorf("%s is not in the tables", name)
		}
	}
}

func TestDefaultsOfLocalServers(t *testing.T) {
	ollamaWith := func(opts modeltest.Options) *Set {
		return New(config.Settings{}, env{"OLLAMA_HOST": start(t, opts, nil).URL()}.get)
	}
	names, err := ollamaWith(modeltest.Options{Pulled: []string{"qwen3-coder:480b-cloud", "llama3:8b", "qwen3-coder:30b"}}).Defaults(t.Context())
	if !slices.Equal(names, []string{pulled}) {
		t.Errorf("Defaults = %v, %v", names, err)
	}
	_, err = ollamaWith(modeltest.Options{Pulled: []string{"nomic"}, Capabilities: []string{"embedding"}}).Defaults(t.Context())
	wantFault(t, err, event.FaultModel, "ollama pull")

	url := listen(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":[{"id":"text-embedding"},{"id":"org/chat"}]}`)
	})
	settings := config.Settings{Providers: tables{"own": {Kind: "chat", BaseURL: url}}}
	if names, err := New(settings, env{}.get).Defaults(t.Context()); !slices.Equal(names, []string{"own/org/chat"}) {
		t.Errorf("Defaults = %v, %v", names, err)
	}
	if names, _ := New(settings, env{"OPENAI_API_KEY": "key"}.get).Defaults(t.Context()); !slices.Equal(names, []string{gpt}) {
		t.Errorf("beside a hosted provider, Defaults = %v", names)
	}
}

func TestDescribe(t *testing.T) {
	srv := start(t, modeltest.Options{Pulled: []string{"qwen3-coder:30b", "big:cloud"}}, nil)
	settings, vars := pointAt(t, srv.URL())
	settings.Providers["small"] = config.Provider{Kind: "ollama", BaseURL: srv.URL(), ContextWindow: 8192}
	settings.Prices = map[string]price.Price{"google/gemini-4-argon": {Rates: price.Rates{Input: 7}}}
	s := New(settings, vars.get)
	for name, want := range map[string]string{
		claude: "1000000 128000 4", routed: "1000000 128000 4", gpt: "922000 128000 2", argon: "1048576 65536 7",
		"anthropic/claude-opus-9": "1000000 128000 unknown", served: "128000 8192 unknown", "local/claude-opus-5-5": "1000000 128000 unknown",
		pulled: "65536 16384 0", "ollama/big:cloud": "65536 16384 unknown", "small/qwen3-coder:30b": "8192 2048 0",
	} {
		info, err := s.Describe(t.Context(), name, time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC))
		rate := "unknown"
		if info.Price != nil {
			rate = fmt.Sprint(info.Price.Input)
		}
		if got := fmt.Sprint(info.Window, info.MaxOutput) + " " + rate; got != want || err != nil {
			t.Errorf("%s: %s, %v; want %s", name, got, err, want)
		}
	}
	_, err := s.Describe(t.Context(), "ollama/absent", time.Time{})
	wantFault(t, err, event.FaultModel, "ollama pull absent")
}

func TestSecrets(t *testing.T) {
	s := New(config.Settings{Providers: tables{"own": {
		Kind: "chat", APIKeyEnv: "OWN_KEY", Headers: map[string]string{"Authorization": "Bearer header-token", "Accept": "application/json"},
	}}}, env{"OWN_KEY": "own-secret", "OPENAI_API_KEY": "none", "TENON_TOKEN": "serve-token", "HTTPS_PROXY": "http://me:password@proxy.test"}.get)
	if got, want := s.Secrets(), []string{"Bearer header-token", "header-token", "serve-token", "own-secret", "password"}; !slices.Equal(got, want) {
		t.Errorf("Secrets = %q, want %q", got, want)
	}
	wantWords(t, fmt.Sprint(s.SecretNames()), "OWN_KEY", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY", "TENON_TOKEN", "!AWS_SECRET_ACCESS_KEY")
	wantWords(t, fmt.Sprint(New(config.Settings{Model: "bedrock/x"}, env{}.get).SecretNames()), "AWS_SECRET_ACCESS_KEY")
}

func TestOllamaURL(t *testing.T) {
	for address, want := range map[string]string{
		"box": "http://box:11434", "box:80": "http://box:80", ":9000": "http://127.0.0.1:9000", "0.0.0.0": "http://127.0.0.1:11434",
		"::1": "http://[::1]:11434", "[::]:9000": "http://127.0.0.1:9000", "https://box/ollama": "https://box/ollama", `"http://box"`: "http://box",
	} {
		if got := ollamaURL(address); got != want {
			t.Errorf("ollamaURL(%q) = %q, want %q", address, got, want)
		}
	}
}
