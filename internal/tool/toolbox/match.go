package toolbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// span is a range of bytes in a text.
type span struct{ start, end int }

// matcher is a compiled search pattern.
type matcher struct {
	re *regexp.Regexp
	// Every matching line contains one of the needles, if there are any. Looking for
	// those is many times quicker than running the expression on each line.
	needles []needle
	// folded means the needles are in lower case and must be sought in lowered text.
	folded bool
	// plain means that the pattern is its needle and nothing more.
	plain bool
}

func newMatcher(pattern string) (*matcher, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("%w. Patterns are RE2, with no look-around or back-references. To find this exact text, use %s", err, regexp.QuoteMeta(pattern))
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	required := requiredLiterals(tree)
	if len(required) == 1 && strings.Contains(required[0].text, "\n") {
		return nil, errors.New("a pattern matches within one line, so it cannot hold a line break; search for one of the lines")
	}
	m := &matcher{re: re}
	m.folded = slices.ContainsFunc(required, func(l literal) bool { return l.folded })
	m.plain = tree.Op == syntax.OpLiteral && !m.folded && len(required) == 1 && required[0].text == string(tree.Rune)
	for _, l := range required {
		text := []byte(l.text)
		if m.folded {
			text = lowerASCII(nil, text)
		}
		m.needles = append(m.needles, newNeedle(text))
	}
	return m, nil
}

func isBeyondASCII(r rune) bool { return r >= utf8.RuneSelf }

// position returns where the first match in a line starts, or 0.
func (m *matcher) position(line string) int {
	if at := m.re.FindStringIndex(line); at != nil {
		return at[0]
	}
	return 0
}

// finder applies a matcher for one goroutine.
type finder struct {
	*matcher
	lowered []byte
	// next says where each needle occurs next, so that none is sought twice over the same text.
	next []int
}

// matchingLines yields the span of each line of chunk that matches, without its ending.
func (f *finder) matchingLines(chunk []byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		haystack, filtered := f.prepare(chunk)
		for from := 0; from < len(chunk); {
			line := span{from, len(chunk)}
			if filtered {
				at := f.nextNeedle(haystack, from)
				if at == len(chunk) {
					return
				}
				line.start += bytes.LastIndexByte(chunk[from:at], '\n') + 1
			}
			if i := bytes.IndexByte(chunk[line.start:], '\n'); i >= 0 {
				line.end = line.start + i
			}
			from = line.end + 1
			if line.end > line.start && chunk[line.end-1] == '\r' {
				line.end--
			}
			if (f.plain || f.re.Match(chunk[line.start:line.end])) && !yield(line) {
				return
			}
		}
	}
}

// prepare returns the text to seek needles in, and whether they can be relied on there.
func (f *finder) prepare(chunk []byte) (haystack []byte, filtered bool) {
	f.next = f.next[:0]
	for range f.needles {
		f.next = append(f.next, -1)
	}
	if !f.folded {
		return chunk, len(f.needles) > 0
	}
	// The Kelvin sign and the long s are the only other characters that fold to ASCII letters.
	if bytes.Contains(chunk, []byte("\u212a")) || bytes.Contains(chunk, []byte("\u017f")) {
		return nil, false
	}
	f.lowered = lowerASCII(f.lowered, chunk)
	return f.lowered, true
}

// nextNeedle returns the first index, at or after from, where a needle starts, or the haystack's length.
func (f *finder) nextNeedle(haystack []byte, from int) int {
	for i, n := range f.needles {
		if f.next[i] < from {
			f.next[i] = from + n.find(haystack[from:])
		}
	}
	return slices.Min(f.next)
}

// lowerASCII copies text into buf with A to Z in lower case, eight bytes at a time.
func lowerASCII(buf, text []byte) []byte {
	const each = 0x0101010101010101
	buf = slices.Grow(buf[:0], len(text))[:len(text)]
	i := 0
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		low := word & (0x7f * each)
		// The sums carry into a byte's top bit from A on and from past Z on.
		upper := (low + (0x80-'A')*each) &^ (low + (0x7f-'Z')*each) &^ word & (0x80 * each)
		binary.LittleEndian.PutUint64(buf[i:], word|upper>>2)
	}
	for ; i < len(text); i++ {
		buf[i] = text[i]
		if 'A' <= buf[i] && buf[i] <= 'Z' {
			buf[i] |= 0x20
		}
	}
	return buf
}
