package source

import (
	"path"
	"slices"
	"strings"
)

// nameSet is a list of patterns in which the plain names are found at once.
type nameSet struct {
	plain    map[string]bool
	patterns []string
}

func (s *nameSet) add(patterns string) {
	if s.plain == nil {
		s.plain = map[string]bool{}
	}
	for pattern := range strings.FieldsSeq(patterns) {
		if strings.ContainsAny(pattern, "*[") {
			s.patterns = append(s.patterns, pattern)
		} else {
			s.plain[pattern] = true
		}
	}
}

func (s *nameSet) has(name string) bool {
	return s.plain[name] || slices.ContainsFunc(s.patterns, func(pattern string) bool { return matches(pattern, name) })
}

func (s *nameSet) hasAny(names []string) bool { return slices.ContainsFunc(names, s.has) }

func matches(pattern, name string) bool {
	if name == "" {
		return false
	}
	// Every file of a tree comes through here, and most patterns fail on their first or last byte.
	first := pattern[0]
	if first != '*' && first != '[' && first != name[0] {
		return false
	}
	last := pattern[len(pattern)-1]
	if last != '*' && last != ']' && last != name[len(name)-1] {
		return false
	}
	matched, _ := path.Match(pattern, name)
	return matched
}

// Named reports whether name matches one of the space-separated patterns.
func Named(name, patterns string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if matches(pattern, name) {
			return true
		}
	}
	return false
}

// AnyNamed reports whether one of the names matches one of the space-separated patterns.
func AnyNamed(names []string, patterns string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return Named(name, patterns) })
}

// OneOf reports whether text is one of the space-separated words.
func OneOf(text, words string) bool {
	for word := range strings.SplitSeq(words, " ") {
		if word == text {
			return true
		}
	}
	return false
}

// HasAnyPrefix reports whether s starts with one of the prefixes.
func HasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
