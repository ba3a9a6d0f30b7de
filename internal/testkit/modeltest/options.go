package modeltest

import "time"

// Key is the API key that a server accepts unless Options names another.
const Key = "modeltest-key-0123456789"

// Options configure a Server. The zero value behaves like the makers' own servers.
type Options struct {
	// Key is the only API key accepted. Ollama needs none, and Chat needs none
	// unless Chat.RequireKey is set. Bedrock and Vertex take any signature or token.
	Key string
	// Window is how many tokens a prompt may hold. Zero means the model's real
	// window; that is 200,000 for an unknown hosted model and 131,072 under Ollama.
	Window int
	// MaxOutput, if not zero, is the highest output limit that a request may set.
	MaxOutput int
	// TokensPerMinute, if not zero, refuses a request whose prompt and output limit together are more.
	TokensPerMinute int
	// Listed are the models for which the server states Window and MaxOutput when asked, where the real one does.
	Listed []string
	// BytesPerToken stands in for a tokenizer. The default is 4.
	BytesPerToken int
	// Now is the clock by which cache entries expire. The default is time.Now.
	Now func() time.Time
	// Discard keeps Requests empty, so that a benchmark's memory stays flat.
	Discard bool
	// AlwaysReason adds reasoning to every turn that has none, so that any
	// script tests how a client replays it.
	AlwaysReason bool

	// Alternating makes Chat Completions and Ollama refuse what Mistral's chat templates refuse.
	Alternating bool
	// TextOnly refuses images.
	TextOnly bool
	// Workspace, if set, must be named by every request to Anthropic, as for a key that belongs to no workspace.
	Workspace string

	// PaidOnly lists the models for which the Gemini key has a quota of zero.
	PaidOnly []string
	// GeminiCallIDs gives Gemini's calls ids, which their responses must echo.
	GeminiCallIDs bool

	// Pulled lists the models that Ollama has. Nil means every model.
	Pulled []string
	// Capabilities are those of Ollama's models. Nil means completion, tools, thinking and vision.
	Capabilities []string
	// OldOllama ignores truncate and num_ctx, gives calls no ids, and leaves
	// the reused prefix out of its counts.
	OldOllama bool

	// Chat makes the Chat Completions server deviate as compatible servers do.
	Chat ChatQuirks
}

// ChatQuirks are the ways in which Chat Completions servers differ.
type ChatQuirks struct {
	// Vendor decides the wording of errors and the rules that only some servers
	// have. Unset, it follows the model's name: gpt-* is OpenAI, deepseek-* is
	// DeepSeek, kimi-* is Kimi, a name with a slash is OpenRouter, and anything else is vLLM.
	Vendor Vendor
	// RequireKey refuses a request with no key. A wrong key is always refused.
	RequireKey bool
	// WholeCalls sends all calls, complete, in one chunk.
	WholeCalls bool
	// IndexZero gives every call the index 0.
	IndexZero bool
	// NoDone leaves out the closing "data: [DONE]".
	NoDone bool
	// NoUsage never reports usage.
	NoUsage bool
	// UsageInChoice reports usage inside the last choice.
	UsageInChoice bool
	// StopWithCalls finishes with "stop" even when there are calls.
	StopWithCalls bool
	// MissingIDs gives calls no id.
	MissingIDs bool
	// RepeatedIDs numbers the calls of every turn from call_0.
	RepeatedIDs bool
	// OnlyMaxTokens refuses max_completion_tokens, store and the developer role.
	OnlyMaxTokens bool
	// RefuseReasoning refuses a message that carries reasoning_content.
	RefuseReasoning bool
	// PlainReasoning sends and reads reasoning in the field "reasoning" alone, as vLLM now does.
	PlainReasoning bool
	// ToolsWithReasoning takes both from any GPT, as some gateways do.
	ToolsWithReasoning bool
	// OutputInWindow counts the output limit against the window, along with the prompt.
	OutputInWindow bool
	// KeepPromptTokens, if not zero, silently drops the oldest messages until
	// the prompt fits. Ollama's /v1 endpoint does so at 4096.
	KeepPromptTokens int
}

// Vendor is a maker of Chat Completions servers.
type Vendor string

// The vendors whose servers can be imitated.
const (
	OpenAI     Vendor = "openai"
	OpenRouter Vendor = "openrouter"
	DeepSeek   Vendor = "deepseek"
	VLLM       Vendor = "vllm"
	LlamaCpp   Vendor = "llama.cpp"
	LMStudio   Vendor = "lmstudio"
	Groq       Vendor = "groq"
	Mistral    Vendor = "mistral"
	Kimi       Vendor = "kimi"
	XAI        Vendor = "xai"
	Copilot    Vendor = "copilot"
	MiniMax    Vendor = "minimax"
	OllamaMLX  Vendor = "ollama-mlx"
)

func (o Options) withDefaults() Options {
	if o.Key == "" {
		o.Key = Key
	}
	if o.BytesPerToken <= 0 {
		o.BytesPerToken = 4
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Capabilities == nil {
		o.Capabilities = []string{"completion", "tools", "thinking", "vision"}
	}
	return o
}
