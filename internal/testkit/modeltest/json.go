package modeltest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// object is a JSON object on its way out.
type object = map[string]any

// encode returns v as compact JSON. It panics on a value that JSON cannot hold.
func encode(v any) []byte {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic("modeltest: " + err.Error())
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n"))
}

// node is a JSON value on its way in. The rules turn on what decoding into
// structs would hide: absent against null, unknown keys, a value of the wrong
// type, key order. A nil node is an absent value, and every method accepts one.
type node struct {
	raw   string
	key   string // its name in the enclosing object
	items []node // the members of an object or the elements of an array
}

// parse reads a document in time linear in its size. It returns nil unless data is valid JSON.
func parse(data []byte) *node {
	if !json.Valid(data) {
		return nil
	}
	s := scanner{src: string(data)}
	root := s.value()
	return &root
}

// scanner splits JSON that is known to be valid, so it has no errors to report.
type scanner struct {
	src string
	pos int
}

// peek skips space and separators and returns the first byte of the next token.
func (s *scanner) peek() byte {
	for s.src[s.pos] <= ' ' || s.src[s.pos] == ',' || s.src[s.pos] == ':' {
		s.pos++
	}
	return s.src[s.pos]
}

func (s *scanner) value() node {
	var n node
	first := s.peek()
	start := s.pos
	switch first {
	case '{', '[':
		n.items = s.members(first == '{')
	case '"':
		s.pos = stringEnd(s.src, s.pos)
	default:
		for s.pos < len(s.src) && s.src[s.pos] > ' ' && !strings.ContainsRune(",]}", rune(s.src[s.pos])) {
			s.pos++
		}
	}
	n.raw = s.src[start:s.pos]
	return n
}

func (s *scanner) members(keyed bool) []node {
	items := make([]node, 0, 4)
	s.pos++ // the opening bracket
	for s.peek() != '}' && s.peek() != ']' {
		var key node
		if keyed {
			key = s.value()
		}
		item := s.value()
		item.key = key.str()
		items = append(items, item)
	}
	s.pos++
	return items
}

// stringEnd returns the position after the string that opens at start.
func stringEnd(src string, start int) int {
	i := start + 1
	for ; src[i] != '"'; i++ {
		if src[i] == '\\' {
			i++
		}
	}
	return i + 1
}

// get follows a path of keys. A null counts as absent, as it does for the real servers.
func (n *node) get(path ...string) *node {
	for _, key := range path {
		members := n.fields()
		i := slices.IndexFunc(members, func(m node) bool { return m.key == key })
		if i < 0 || members[i].raw == "null" {
			return nil
		}
		n = &members[i]
	}
	return n
}

func (n *node) has(path ...string) bool { return n.get(path...) != nil }
func (n *node) isObject() bool          { return n != nil && strings.HasPrefix(n.raw, "{") }
func (n *node) isArray() bool           { return n != nil && strings.HasPrefix(n.raw, "[") }
func (n *node) isString() bool          { return n != nil && strings.HasPrefix(n.raw, `"`) }
func (n *node) isTrue() bool            { return n.source() == "true" }
func (n *node) isFalse() bool           { return n.source() == "false" }

// source returns the value as it was written.
func (n *node) source() string {
	if n == nil {
		return ""
	}
	return n.raw
}

func (n *node) fields() []node {
	if !n.isObject() {
		return nil
	}
	return n.items
}

func (n *node) list() []node {
	if !n.isArray() {
		return nil
	}
	return n.items
}

// lists reports whether n is an array that holds the string.
func (n *node) lists(text string) bool {
	return slices.ContainsFunc(n.list(), func(item node) bool { return item.str() == text })
}

// integer returns a whole number of a sane size, or 0.
func (n *node) integer() int {
	i, err := strconv.ParseInt(n.source(), 10, 32)
	if err != nil {
		return 0
	}
	return int(i)
}

// unknownKey returns the first key that is not one of the space-separated names.
func (n *node) unknownKey(known string) (key string, found bool) {
	for _, member := range n.fields() {
		if !oneOf(member.key, known) {
			return member.key, true
		}
	}
	return "", false
}

// oneOf reports whether word is one of the space-separated words.
func oneOf(word, words string) bool {
	for w := range strings.SplitSeq(words, " ") {
		if w == word {
			return true
		}
	}
	return false
}

// str returns the string at the path, or "" if there is none.
func (n *node) str(path ...string) string {
	n = n.get(path...)
	if !n.isString() {
		return ""
	}
	return unescape(n.raw[1 : len(n.raw)-1])
}

func unescape(s string) string {
	i := strings.IndexByte(s, '\\')
	if i < 0 {
		return s
	}
	out := make([]byte, 0, len(s))
	for ; i >= 0; i = strings.IndexByte(s, '\\') {
		r, size := escapedRune(s[i+1:])
		out = append(out, s[:i]...)
		out = utf8.AppendRune(out, r)
		s = s[i+1+size:]
	}
	return string(append(out, s...))
}

// escapedRune reads the valid escape that follows a backslash.
func escapedRune(s string) (r rune, size int) {
	if i := strings.IndexByte(`"\/bfnrt`, s[0]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 1
	}
	first, _ := strconv.ParseUint(s[1:5], 16, 16)
	if utf16.IsSurrogate(rune(first)) && strings.HasPrefix(s[5:], `\u`) {
		second, _ := strconv.ParseUint(s[7:11], 16, 16)
		if pair := utf16.DecodeRune(rune(first), rune(second)); pair > 0xFFFF {
			return pair, 11
		}
	}
	return rune(first), 5
}

// canonical returns the value as a model sees it: spacing, escapes and a cache
// marker at the top make no difference, while the order of keys does.
func (n *node) canonical() string {
	var out strings.Builder
	out.Grow(len(n.source()))
	n.writeCanonical(&out, "cache_control")
	return out.String()
}

func (n *node) writeCanonical(out *strings.Builder, skip string) {
	switch {
	case n.isString():
		out.WriteByte('"')
		out.WriteString(n.str())
		out.WriteByte('"')
	case n.isObject(), n.isArray():
		out.WriteByte(n.raw[0])
		for i := range n.items {
			if item := &n.items[i]; skip == "" || item.key != skip {
				out.WriteString(item.key)
				out.WriteByte(':')
				item.writeCanonical(out, "")
				out.WriteByte(',')
			}
		}
		out.WriteByte(n.raw[len(n.raw)-1])
	default:
		out.WriteString(n.source())
	}
}
