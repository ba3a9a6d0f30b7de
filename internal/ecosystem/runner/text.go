package runner

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/files/lazy"
)

// CutAnyPrefix drops the first of the prefixes that the text has.
func CutAnyPrefix(text string, prefixes ...string) (string, bool) {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			return rest, true
		}
	}
	return text, false
}

// ContainsAny reports whether the text holds one of the parts.
func ContainsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// HasAnyPrefix reports whether the text begins with one of the prefixes.
func HasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// Number reads digits. Anything else is 0.
func Number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// Pattern compiles a regular expression at its first use.
func Pattern(expr string) func() *regexp.Regexp { return lazy.Regexp(expr) }

// OneOf reports whether s is among the choices.
func OneOf(s string, choices ...string) bool { return slices.Contains(choices, s) }
