package wire

import (
	"encoding/json"
	"testing"

	"github.com/tenon/tenon/event"
)

var sizeRefusals = []struct {
	server                    string
	status                    int
	message                   string
	fault                     event.Fault
	window, excess, maxOutput int
}{
	{"vLLM 0.8", 400, "This model's maximum context length is 4096 tokens. However, you requested 5060 tokens (4036 in the messages, 1024 in the completion).",
		event.FaultOverflow, 4096, 964, 0},
	{"a reply that is not counted", 400, "This model's maximum context length is 4096 tokens. However, you requested 5060 tokens (5060 in the messages, 0 in the completion).",
		event.FaultOverflow, 4096, 0, 0},
	{"vLLM 0.11", 400, "'max_tokens' or 'max_completion_tokens' is too large: 8000. This model's maximum context length is 4096 tokens " +
		"and your request has 2778 input tokens (8000 > 4096 - 2778). None", event.FaultOverflow, 4096, 6682, 0},
	{"vLLM 0.20", 400, "This model's maximum context length is 128000 tokens. However, you requested 65535 output tokens and your prompt " +
		"contains at least 62466 input tokens, for a total of at least 128001 tokens.", event.FaultOverflow, 128_000, 0, 0},
	{"vLLM, a limit above the window", 400, "max_tokens=32000 cannot be greater than max_model_len=max_total_tokens=8192.", event.FaultOverflow, 8192, 0, 0},
	{"TGI", 422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096. Given: 900 `inputs` tokens and 8192 `max_new_tokens`",
		event.FaultOverflow, 4096, 4996, 0},
	{"llama.cpp", 500, "Context size has been exceeded.", event.FaultOverflow, 0, 0, 0},
	{"OpenRouter", 400, "This endpoint's maximum context length is 32,768 tokens. However, you requested about 34,000 tokens.", event.FaultOverflow, 32_768, 1232, 0},
	{"Anthropic", 400, "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000", event.FaultOverflow, 200_000, 22_000, 0},
	{"Groq's rate", 413, "Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 14810, please reduce your message size",
		event.FaultOverflow, 6000, 8810, 0},
	{"OpenAI's rate", 429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 31538. The input or output tokens must be reduced",
		event.FaultOverflow, 30_000, 1538, 0},

	{"OpenAI", 400, "max_tokens is too large: 6000. This model supports at most 4096 completion tokens, whereas you provided 6000.", event.FaultOutputLimit, 0, 0, 4096},
	{"Anthropic's cap", 400, "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens for claude-3-5-haiku", event.FaultOutputLimit, 0, 0, 8192},
	{"Groq", 400, "max_tokens for `llama-3.1-8b-instant` must be less than or equal to 8000", event.FaultOutputLimit, 0, 0, 8000},
	{"DeepSeek", 400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", event.FaultOutputLimit, 0, 0, 8192},
	{"DashScope", 400, "<400> InternalError.Algo.InvalidParameter: Range of max_tokens should be [1, 8192]", event.FaultOutputLimit, 0, 0, 8192},
	{"Vertex AI", 400, "it has a maxOutputTokens value of 32000 but the supported range is from 1 (inclusive) to 8193 (exclusive)", event.FaultOutputLimit, 0, 0, 8192},
	{"Bedrock", 400, "The maximum tokens you requested exceeds the model limit of 4096", event.FaultOutputLimit, 0, 0, 4096},
	{"no figure", 400, "max_tokens is too large", event.FaultOutputLimit, 0, 0, 0},

	{"LiteLLM, in mid-reply", 0, "litellm.PaymentRequiredError: Vertex_ai_betaException - Your prepayment credits are depleted.", event.FaultQuota, 0, 0, 0},
	{"a rate that passes", 429, "Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000, Requested 4000.", event.FaultTransient, 0, 0, 0},
	{"another field", 400, "Unsupported parameter: 'max_tokens' is not supported with this model.", event.FaultRequest, 0, 0, 0},
	{"another limit", 400, "The number of tools exceeds the limit of 128", event.FaultRequest, 0, 0, 0},
}

func TestRefusalsForSize(t *testing.T) {
	for _, c := range sizeRefusals {
		body, _ := json.Marshal(map[string]any{"error": map[string]string{"message": c.message}})
		got := new(Endpoint).Classify("p/m", &Rejection{Status: c.status, Body: body})
		if got.Fault != c.fault || got.Window != c.window || got.Excess != c.excess || got.MaxOutput != c.maxOutput {
			t.Errorf("%s: %+v", c.server, *got)
		}
	}
}

func FuzzRefusal(f *testing.F) {
	for _, c := range sizeRefusals {
		f.Add(c.status, c.message)
	}
	f.Fuzz(func(t *testing.T, status int, body string) {
		got := new(Endpoint).Classify("p/m", &Rejection{Status: status, Body: []byte(body)})
		isLikely := func(limit int) bool { return limit == 0 || (limit >= leastLimit-1 && limit < 1e9) }
		if !isLikely(got.Window) || !isLikely(got.MaxOutput) || got.Excess < 0 || (got.Excess > 0 && got.Window == 0) {
			t.Errorf("%+v", *got)
		}
	})
}
