package provider

import "cmp"

// The kinds of provider. A table may name the first five.
const (
	kindAnthropic = "anthropic"
	kindResponses = "responses"
	kindChat      = "chat"
	kindGemini    = "gemini"
	kindOllama    = "ollama"
	kindBedrock   = "bedrock"
	kindVertex    = "vertex"
	kindAzure     = "azure"
)

// builtin is how a provider is set up when no table says otherwise.
type builtin struct {
	name, kind string
	// keyVars hold the key; the first that is set wins. tokenVar is the one of them that holds a bearer token.
	keyVars  []string
	tokenVar string
	// urlVars hold an address that replaces url.
	urlVars []string
	url     string
	// enableVars set up a provider that can do without a key. Common variables such
	// as AWS_PROFILE are not among them: they say nothing of a wish to use models there.
	enableVars []string
	// best is its best model for coding.
	best string
	// bestFree is its best model for a key that is not paid for, if best needs a paid one.
	bestFree string
	// custom marks a provider that only a table defines.
	custom bool
}

// builtins returns the built-in providers, best first.
func builtins(getenv func(string) string) []builtin {
	return []builtin{
		{
			name: "anthropic", kind: kindAnthropic, best: "claude-opus-5-5",
			keyVars: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}, tokenVar: "ANTHROPIC_AUTH_TOKEN",
			urlVars: []string{"ANTHROPIC_BASE_URL"}, url: "https://api.anthropic.com",
		},
		{
			name: "openai", kind: kindResponses, best: "gpt-6.2-sol", keyVars: []string{"OPENAI_API_KEY"},
			urlVars: []string{"OPENAI_BASE_URL"}, url: "https://api.openai.com/v1",
		},
		{
			name: "gemini", kind: kindGemini, best: "gemini-4-argon", bestFree: "gemini-3.8-flash",
			keyVars: []string{"GOOGLE_API_KEY", "GEMINI_API_KEY"},
			urlVars: []string{"GOOGLE_GEMINI_BASE_URL"}, url: "https://generativelanguage.googleapis.com",
		},
		{
			name: "openrouter", kind: kindChat, best: "anthropic/claude-opus-5.5", keyVars: []string{"OPENROUTER_API_KEY"},
			urlVars: []string{"OPENROUTER_BASE_URL"}, url: "https://openrouter.ai/api/v1",
		},
		{
			name: "bedrock", kind: kindBedrock, best: "global.anthropic.claude-opus-5-5", keyVars: []string{"AWS_BEARER_TOKEN_BEDROCK"},
			enableVars: []string{"AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL"},
			urlVars:    []string{"ANTHROPIC_BEDROCK_BASE_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"},
		},
		{
			name: "vertex", kind: kindVertex, best: bestOnVertex(getenv),
			enableVars: []string{"ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_GENAI_USE_VERTEXAI"},
			urlVars:    []string{"GOOGLE_VERTEX_BASE_URL"}, url: vertexURL(vertexLocation(getenv)),
		},
		{
			name: "azure", kind: kindAzure, best: cmp.Or(getenv("AZURE_OPENAI_DEPLOYMENT"), "gpt-6.2-sol"),
			keyVars: []string{"AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"}, tokenVar: "AZURE_OPENAI_AD_TOKEN",
			urlVars: []string{"AZURE_OPENAI_ENDPOINT"},
		},
		{
			name: "ollama", kind: kindOllama, enableVars: []string{"OLLAMA_HOST"},
			urlVars: []string{"OLLAMA_HOST"}, url: "http://127.0.0.1:11434",
		},
	}
}
