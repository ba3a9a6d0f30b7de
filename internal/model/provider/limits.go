package provider

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tenon/tenon/internal/model/wire"
	"github.com/tenon/tenon/price"
)

// limits are in tokens, and 0 where they are not known. Where input is capped below the window, the cap is given.
type limits struct{ window, output int }

// or fills in what is not known from other.
func (l limits) or(other limits) limits {
	return limits{cmp.Or(l.window, other.window), cmp.Or(l.output, other.output)}
}

// The limits of each maker's newest models.
var (
	newestClaude = limits{1_000_000, 128_000}
	newestGPT    = limits{922_000, 128_000}
	newestGemini = limits{1_048_576, 65_536}
)

// otherLimits has, by the maker's name, the models of the price table whose limits are not those of the newest.
var otherLimits = map[string]limits{
	"claude-haiku-4-5": {200_000, 64_000},
	"claude-opus-4-5":  {200_000, 64_000},
	"gpt-5.4":          {1_050_000, 128_000},
	"gpt-5.4-mini":     {272_000, 128_000},
	"gpt-5.4-nano":     {272_000, 128_000},
	"gpt-5.5":          {1_050_000, 128_000},
}

// guessLimits returns a model's limits as far as its name tells them. A refusal corrects a guess that is too high.
func guessLimits(name string) limits {
	id := wire.ModelID(name)
	like := price.Like(name)
	if known, ok := otherLimits[like]; ok {
		return known
	}
	isOf := func(maker string, since int) bool {
		return strings.HasPrefix(like, maker) || wire.Version(id, maker) >= since
	}
	switch {
	case isOf("claude", 500):
		return newestClaude
	case isOf("gpt", 506):
		return newestGPT
	case isOf("gemini", 205):
		return newestGemini
	case isOf("claude", 400), isOf("gpt", 500):
		return limits{200_000, 32_000}
	case regexp.MustCompile(`^deepseek-(flash|v[4-9])`).MatchString(id):
		return limits{1_000_000, 128_000}
	case regexp.MustCompile(`(?i)deepseek|kimi|glm|minimax|gpt-oss|grok|qwen-?3\.|thinking`).MatchString(id):
		return limits{128_000, 32_000} // their reasoning must fit in the reply
	}
	return limits{128_000, 8192}
}
