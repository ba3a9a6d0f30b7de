package toolbox

import (
	"bytes"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// maxLiterals is where seeking each alternative stops being quicker than the expression.
const maxLiterals = 32

// literal is text that a pattern spells out.
type literal struct {
	text   string
	folded bool
}

// requiredLiterals returns texts of which every match contains at least one, or nil if it knows of none.
func requiredLiterals(re *syntax.Regexp) []literal {
	switch re.Op {
	case syntax.OpLiteral:
		return seekablePart(string(re.Rune), re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return requiredLiterals(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return requiredLiterals(re.Sub[0])
		}
	case syntax.OpConcat:
		var best []literal
		for _, sub := range re.Sub {
			if set := requiredLiterals(sub); shortest(set) > shortest(best) {
				best = set
			}
		}
		return best
	case syntax.OpAlternate:
		var all []literal
		for _, sub := range re.Sub {
			set := requiredLiterals(sub)
			all = append(all, set...)
			if set == nil || len(all) > maxLiterals {
				return nil
			}
		}
		return all
	}
	return nil
}

// seekablePart returns the longest stretch of text that comparing bytes can find.
func seekablePart(text string, folded bool) []literal {
	longest := ""
	for _, part := range strings.FieldsFunc(text, func(r rune) bool {
		return r == utf8.RuneError || r == '\r' || folded && isBeyondASCII(r)
	}) {
		if len(part) > len(longest) {
			longest = part
		}
	}
	if longest == "" {
		return nil
	}
	return []literal{{longest, folded}}
}

func shortest(set []literal) int {
	n := 0
	for i, l := range set {
		if i == 0 || len(l.text) < n {
			n = len(l.text)
		}
	}
	return n
}

// commonBytes is a rough ranking of source code's most frequent bytes, commonest first.
const commonBytes = " \te\ntrnaisolc.ud()p,mf_=/\"hg0:b1yvx{}k-w*"

// needle is a literal with the index of its rarest byte. The processor's vector
// search runs longest between stops when it looks for that one.
type needle struct {
	text []byte
	rare int
}

func newNeedle(text []byte) needle {
	n := needle{text: text}
	bestRank := -1
	for i, b := range text {
		rank := strings.IndexByte(commonBytes, b)
		if rank < 0 {
			rank = len(commonBytes)
		}
		if rank > bestRank {
			n.rare = i
			bestRank = rank
		}
	}
	return n
}

// find returns the index of the needle in haystack, or the haystack's length.
func (n needle) find(haystack []byte) int {
	for from := 0; from+len(n.text) <= len(haystack); from++ {
		i := bytes.Index(haystack[from+n.rare:], n.text[n.rare:])
		if i < 0 {
			break
		}
		from += i
		if bytes.HasPrefix(haystack[from:], n.text[:n.rare]) {
			return from
		}
	}
	return len(haystack)
}
