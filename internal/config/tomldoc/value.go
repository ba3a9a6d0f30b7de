// Package tomldoc reads TOML into a tree that keeps the order of keys and the
// line of each value, so that a reader can report every mistake in one pass.
//
// Parse builds the tree. A Report's accessors then read typed values from it:
// each takes nil for an absent key, and records a Finding instead of failing.
// Keys are compared by Fold, so max-cost and MAX_COST are the key max_cost.
package tomldoc

import (
	"strconv"
	"strings"
	"unicode"
)

// Kind is the type of a value. Its text is the name that messages use.
type Kind string

// The kinds of value.
const (
	String  Kind = "a string"
	Integer Kind = "a whole number"
	Float   Kind = "a decimal number"
	Bool    Kind = "true or false"
	Date    Kind = "a date or time"
	Array   Kind = "a list"
	Table   Kind = "a table"
)

// Place says where something was written. Any field may be empty.
type Place struct {
	File string
	Line int
	// Path is the dotted key, such as stages.work.available_tools[2].
	Path string
}

// Value is one node of a document.
type Value struct {
	Place
	Kind Kind
	// Key is the value's name in its table, as first written.
	Key string
	// Text is a string's content, or any other scalar as written.
	Text string
	// Items are a list's elements or a table's entries, in order.
	Items []*Value

	// declared is set once a table has had its [header] or its braces.
	declared bool
	// repeated marks a list that is written as [[header]] tables.
	repeated bool
	depth    int
}

// Get returns a table's entry, or nil if v is nil, is no table or has no such key.
func (v *Value) Get(key string) *Value {
	if !v.Is(Table) {
		return nil
	}
	key = Fold(key)
	for _, item := range v.Items {
		if Fold(item.Key) == key {
			return item
		}
	}
	return nil
}

// Is reports whether v is present and of that kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// IsFalse reports whether v is the boolean false.
func (v *Value) IsFalse() bool { return v.Is(Bool) && v.Text == "false" }

// Keys lists a table's keys as written.
func (v *Value) Keys() []string {
	if !v.Is(Table) {
		return nil
	}
	keys := make([]string, len(v.Items))
	for i, item := range v.Items {
		keys[i] = item.Key
	}
	return keys
}

// Fold returns the form in which keys, names and choices are compared: trimmed,
// in lower case, with dashes and inner spaces as underscores and full-width
// letters as plain ones.
func Fold(word string) string {
	if isFolded(word) {
		return word
	}
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) || unicode.Is(unicode.Pd, r):
			return '_'
		case unicode.Is(unicode.Cf, r):
			return -1
		case r >= '！' && r <= '～':
			r += '!' - '！'
		}
		return unicode.ToLower(r)
	}, Trim(word))
}

func isFolded(word string) bool {
	for i := range len(word) {
		if c := word[i]; (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '_' {
			return false
		}
	}
	return true
}

// Trim removes white space and invisible characters from both ends.
func Trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r)
	})
}

// Join appends a key to a dotted path, in quotes if TOML would need them.
func Join(path, key string) string {
	if !IsBare(key) {
		key = strconv.Quote(key)
	}
	if path == "" {
		return key
	}
	return path + "." + key
}

// IsBare reports whether word has only ASCII letters, digits, dashes and underscores.
func IsBare(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	})
}
