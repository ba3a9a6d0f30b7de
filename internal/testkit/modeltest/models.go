package modeltest

import (
	"strconv"
	"strings"
)

// modelName is what the rules read from a model's name. A name of no known
// maker is zero, and rules that depend on the model do not apply to it.
type modelName struct {
	maker   string // claude, gpt or gemini
	family  string // opus, sonnet, sol, flash and so on
	version int    // 505 for 5.5
}

// parseModel understands the spellings of the makers, the clouds and OpenRouter:
// claude-opus-5-5, us.anthropic.claude-opus-5-5-v1:0, anthropic/claude-opus-5.5.
func parseModel(name string) modelName {
	var m modelName
	// numbers counts the parts of the version that have been read. From 2 on, it is complete.
	numbers := 0
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("-./@:", r) }) {
		n, err := strconv.Atoi(word)
		switch {
		case oneOf(word, "claude gpt gemini"):
			m = modelName{maker: word}
			numbers = 0
		case m.maker == "": // a cloud's prefix
		case err != nil:
			if m.family == "" {
				m.family = word
			}
			if numbers > 0 {
				numbers = 2 // a word ends the version
			}
		case len(word) > 2:
			numbers = 2 // so does a date
		case numbers == 0:
			m.version = n * 100
			numbers = 1
		case numbers == 1:
			m.version += n
			numbers = 2
		}
	}
	return m
}

// since reports whether the model is the maker's, at that version or later.
func (m modelName) since(maker string, version int) bool {
	return m.maker == maker && m.version >= version
}

// before reports whether the model is the maker's, at an earlier version.
func (m modelName) before(maker string, version int) bool {
	return m.maker == maker && m.version < version
}

func (m modelName) isFable() bool { return m.family == "fable" || m.family == "mythos" }

// bindsThinking reports whether a thinking block is valid only after the prefix that produced it.
func (m modelName) bindsThinking() bool {
	return m.since("claude", 505) || (m.isFable() && m.since("claude", 501))
}

// window is the most input that the hosted model takes.
func (m modelName) window() int {
	switch {
	case m.since("claude", 406):
		return 1_000_000
	case m == modelName{"gpt", "mini", 504}:
		return 272_000
	case m.since("gpt", 506):
		return 922_000
	case m.since("gpt", 505):
		return 1_050_000
	case m.since("gemini", 300):
		return 1_048_576
	}
	return 200_000
}

func (m modelName) maxOutput() int {
	switch {
	case m.before("claude", 406):
		return 64_000
	case m.maker == "gemini":
		return 65_536
	}
	return 128_000
}

// minCachedPrefix is the size in tokens below which Claude silently caches nothing.
func (m modelName) minCachedPrefix() int {
	switch {
	case m.version >= 500 && (m.family == "opus" || m.isFable()):
		return 512
	case m.family == "opus" && m.version == 407:
		return 2048
	case m.family == "haiku", m.family == "opus" && m.version < 407:
		return 4096
	}
	return 1024
}
