package modeltest

import (
	"net/http"
	"strings"
	"testing"
)

func TestOverflowHasEachProvidersWording(t *testing.T) {
	for _, c := range []struct {
		protocol Protocol
		vendor   Vendor
		fragment string
	}{
		{Anthropic, "", "prompt is too long: 101 tokens > 100 maximum"},
		{Responses, "", "exceeds the context window"},
		{Gemini, "", "input token count (101) exceeds the maximum number of tokens allowed (100)"},
		{Ollama, "", "longer than the context length"},
		{Chat, OpenAI, "context_length_exceeded"},
		{Chat, OpenRouter, "maximum context length is 100"},
		{Chat, VLLM, "maximum context length is 100"},
		{Chat, LlamaCpp, "exceeds the available context size (100 tokens)"},
		{Chat, LMStudio, "greater than the context length"},
	} {
		s := start(t, always(Say("ok")), Options{Window: 100, Chat: ChatQuirks{Vendor: c.vendor}})
		ask(c.protocol, userBlock(100)).accepted(t, s)
		contains(t, ask(c.protocol, userBlock(101)).post(t, s).body, c.fragment)
		equal(t, "overflow", s.Refusals()[0].Overflow, true)
	}
}

func TestModelsHaveTheirRealWindows(t *testing.T) {
	for name, window := range map[string]int{
		"claude-sonnet-5": 1_000_000, "us.anthropic.claude-opus-5-5-v1:0": 1_000_000, "claude-haiku-4-5@20251001": 200_000,
		"claude-3-7-sonnet-20250219": 200_000, "gpt-5.4-mini": 272_000, "openai/gpt-6-luna": 922_000, "gpt-5.5": 1_050_000, "gpt-6.2-sol": 922_000,
		"gemini-4-argon": 1_048_576, "mystery": 200_000,
	} {
		equal(t, name, parseModel(name).window(), window)
	}
}

func TestLocalServersDropTheOldestMessages(t *testing.T) {
	history := []string{says("system", "rules"), says("user", "task"+filler(3000)), says("assistant", filler(2000)), says("user", "next")}
	trapped := ollama("qwen3", history...)
	careful := trapped.plus(`"truncate":false,"options":{"num_ctx":8192}`)
	for name, c := range map[string]struct {
		opts    Options
		request wire
		dropped int
		loaded  string
	}{
		"default window": {Options{}, trapped, 1, "4096"},
		"num_ctx":        {Options{}, careful, 0, "8192"},
		"old server":     {Options{OldOllama: true}, careful, 1, "4096"},
		"over chat":      {Options{Chat: ChatQuirks{KeepPromptTokens: 4096}}, chat("qwen3", history...), 1, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, always(Use("ls")), c.opts)
			r := c.request.accepted(t, s)
			seen := s.Requests()[0]
			equal(t, "dropped", seen.Dropped, c.dropped)
			equal(t, "the task survived", strings.Contains(seen.Text(), "task"), c.dropped == 0)
			equal(t, "the count gives it away", seen.Usage.Prompt() <= 4096, c.dropped > 0)
			equal(t, "system", seen.System, "rules")
			equal(t, "calls have ids", strings.Contains(r.body, `"call_`), !c.opts.OldOllama)
			equal(t, "loaded window", get(t, s, "/api/ps").joined("models.context_length"), c.loaded)
		})
	}
}

func get(t *testing.T, s *Server, path string) reply {
	r := wire{path: path}.request(t, s)
	r.Method = http.MethodGet
	return do(t, r)
}

func TestOllamaDescribesItsModels(t *testing.T) {
	s := start(t, Sequence(), Options{Pulled: []string{"qwen3"}, Capabilities: []string{"tools"}, Window: 9000})
	equal(t, "tags", get(t, s, "/api/tags").joined("models.name"), "qwen3:latest")
	show := wire{path: "/api/show", body: `{"model":"qwen3:latest"}`}
	r := show.accepted(t, s)
	equal(t, "capabilities", r.joined("capabilities"), "tools")
	contains(t, r.body, `"qwen3.context_length":9000`)
	equal(t, "status of a model not pulled", show.swap("latest", "32b").post(t, s).status, 404)
}
