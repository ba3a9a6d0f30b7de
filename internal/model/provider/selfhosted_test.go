package provider

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/config"
)

// The addresses are only read. Describe would ask the server at each.
func TestOnlyAModelOnTheUsersOwnMachinesIsSelfHosted(t *testing.T) {
	const key = "a-gateways-key"
	for _, c := range []struct {
		model, address, key string
		want                bool
	}{
		{"own/coder", "http://localhost:8000/v1", "none", true},
		{"own/coder", "http://[::1]:8000/v1", "none", true},
		{"own/coder", "http://192.168.1.20/v1", "none", true},
		{"own/gpt-oss-120b", "http://vllm.models.svc/v1", key, true},
		{"openai/qwen3-coder", "http://127.0.0.1:8000/v1", key, true},
		{"own/qwen3-coder", "https://api.example.com/v1", key, false},
		{"own/coder", "https://localhost.example.com/v1", "none", false},
		{"own/coder", "https://gateway.corp.internal/v1", key, false},
		{"own/claude-opus-9", "http://localhost:4000", "none", false},
		{"own/Sonnet", "http://localhost:4000", "none", false},
		{"own/o3-pro", "http://localhost:4000", "none", false},
		{"openai/next", "http://127.0.0.1:4000/v1", "none", false},
		{"openrouter/qwen/qwen3-coder", "http://127.0.0.1:4000/v1", key, false},
	} {
		name, id, _ := strings.Cut(c.model, "/")
		settings := config.Settings{Providers: tables{name: {Kind: "chat", BaseURL: c.address, APIKeyEnv: "KEY"}}}
		if got := New(settings, env{"KEY": c.key}.get).find(name).selfHosts(id); got != c.want {
			t.Errorf("%s at %s: %v", c.model, c.address, got)
		}
	}
}
