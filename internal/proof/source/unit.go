package source

import (
	"iter"
	"sort"
	"strings"
)

// maxSource is the size above which a file is taken for generated and is not read as tokens.
const maxSource = 4 << 20

// unit is a file as tokens. Python's blocks and the line ends of Python and shell appear as
// braces and semicolons, so that one set of rules reads every language.
type unit struct {
	lang     language
	src      string
	tokens   []token
	comments []token
	partner  []int // of a bracket, the other one; of any other token, itself
	parent   []int // the bracket that encloses a token, or -1
}

func parse(lang language, content []byte) *unit {
	u := &unit{lang: lang}
	if len(content) > maxSource {
		return u
	}
	u.src = string(content)
	all := lex(lang, u.src)
	u.tokens = all[:0]
	for _, t := range all {
		if t.kind == comment {
			u.comments = append(u.comments, t)
		} else {
			u.tokens = append(u.tokens, t)
		}
	}
	if lang == python || lang == shell {
		u.spellOutLayout()
	}
	u.pairBrackets()
	return u
}

func (u *unit) spellOutLayout() {
	var out []token
	var last token
	imply := func(text string) {
		out = append(out, token{punct, text, last.end, last.end, last.line + strings.Count(last.text, "\n")})
	}
	indents, depth := []int{0}, 0
	for i, t := range u.tokens {
		if indent, ok := lineBreak(u.src[last.end:t.start]); ok && i > 0 && depth == 0 {
			if u.lang == python && indent > indents[len(indents)-1] {
				indents = append(indents, indent)
				imply("{")
			} else {
				imply(";")
			}
			for ; indent < indents[len(indents)-1]; indents = indents[:len(indents)-1] {
				imply("}")
			}
		}
		if u.lang == python {
			depth = max(0, depth+bracketStep(t))
		}
		out, last = append(out, t), t
	}
	if len(out) > 0 {
		imply(";")
	}
	for range indents[1:] {
		imply("}")
	}
	u.tokens = out
}

// lineBreak reports whether the gap between two tokens ends a logical line, and the indent after it.
func lineBreak(gap string) (indent int, ok bool) {
	i := strings.LastIndexByte(gap, '\n')
	return len(gap) - i - 1, i >= 0 && strings.TrimSpace(gap) != `\`
}

func bracketStep(t token) int {
	switch t.text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

func (u *unit) pairBrackets() {
	u.partner, u.parent = make([]int, len(u.tokens)), make([]int, len(u.tokens))
	open := -1
	for i, t := range u.tokens {
		u.partner[i], u.parent[i] = i, open
		switch step := bracketStep(t); {
		case step > 0:
			open = i
		case step < 0 && open >= 0 && oneOf(u.text(open)+t.text, "() [] {}"):
			u.partner[i], u.partner[open] = open, i
			open = u.parent[open]
			u.parent[i] = open
		}
	}
}

// at gives token i, or an empty token beyond either end.
func (u *unit) at(i int) token {
	if i < 0 || i >= len(u.tokens) {
		return token{}
	}
	return u.tokens[i]
}

func (u *unit) text(i int) string { return u.at(i).text }

// is reports whether token i is one of the space-separated texts.
func (u *unit) is(i int, texts string) bool { return oneOf(u.text(i), texts) }

// reads reports whether the tokens from i on are the space-separated texts.
func (u *unit) reads(i int, texts string) bool {
	for text := range strings.SplitSeq(texts, " ") {
		if u.text(i) != text {
			return false
		}
		i++
	}
	return true
}

// skip gives the token after i, or after the group that i opens.
func (u *unit) skip(i int) int {
	if i < 0 || i >= len(u.tokens) {
		return i + 1
	}
	return max(i, u.partner[i]) + 1
}

// span is the tokens from one index up to, but without, another.
type span struct{ from, to int }

func (u *unit) all() span { return span{0, len(u.tokens)} }

// inside gives what lies between the bracket at open and its partner.
func (u *unit) inside(open int) span { return span{open + 1, max(open+1, u.skip(open)-1)} }

// level visits the tokens of s without entering brackets.
func (u *unit) level(s span) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := s.from; i < min(s.to, len(u.tokens)) && yield(i); {
			i = u.skip(i)
		}
	}
}

// lookahead bounds every search for the end of a construct, which keeps broken input linear.
const lookahead = 200

// seek gives the first of texts at the level of from and close after it, or -1.
func (u *unit) seek(from int, texts string) int {
	for i, steps := from, 0; i < len(u.tokens) && steps < lookahead; i, steps = u.skip(i), steps+1 {
		if u.is(i, texts) {
			return i
		}
		if bracketStep(u.at(i)) < 0 {
			break
		}
	}
	return -1
}

// mentions reports whether a token of s is one of texts.
func (u *unit) mentions(s span, texts string) bool {
	for i := s.from; i < s.to; i++ {
		if u.is(i, texts) {
			return true
		}
	}
	return false
}

// statementEnd gives the index after the last token of the statement that goes on from from.
func (u *unit) statementEnd(from int) int {
	i := from
	for steps := 0; i < len(u.tokens) && steps < lookahead; i, steps = u.skip(i), steps+1 {
		if u.is(i, "; ) ] }") || i > from && u.startsStatement(i) {
			break
		}
	}
	return i
}

// startsStatement reports whether a line break alone ends a statement before token i.
func (u *unit) startsStatement(i int) bool {
	before, t := u.at(i-1), u.at(i)
	return (u.lang == script || u.lang == jvm) && t.line > before.line && t.kind != punct &&
		(before.kind != punct || bracketStep(before) < 0)
}

// gist gives s without comments, layout, optional punctuation or the choice of quotes.
func (u *unit) gist(s span) string {
	var b strings.Builder
	for i := s.from; i < min(s.to, len(u.tokens)); i++ {
		if u.isOptional(i) {
			continue
		}
		t := u.tokens[i]
		if b.Len() > 0 && (u.lang != shell || t.start > u.at(i-1).end || t.text == ";" || u.is(i-1, ";")) {
			b.WriteByte(' ')
		}
		text := strings.ReplaceAll(t.text, "\r\n", "\n")
		if t.kind == quoted && text[0] == '\'' && (u.lang == python || u.lang == script) {
			text = strings.ReplaceAll(text, "'", `"`)
		}
		b.WriteString(text)
		if u.lang == script && text == "return" && u.at(i+1).line > t.line && !u.is(i+1, "}") {
			b.WriteString(" ;")
		}
	}
	return b.String()
}

func (u *unit) isOptional(i int) bool {
	switch u.text(i) {
	case ";":
		return u.lang == script && (!u.is(i-1, "return") || u.is(i+1, "}")) || u.lang == golang && (u.is(i+1, ") }") || i+1 == len(u.tokens))
	case ",":
		makesTuple := (u.lang == python || u.lang == rust) && u.is(i+1, ")") && u.parent[i] == i-2 && u.at(i-3).kind != word
		return u.lang != shell && u.is(i+1, ") ] }") && !makesTuple
	}
	return false
}

// unquote gives the text of a quoted token between its delimiters, with escapes as written.
func unquote(text string) string {
	start := strings.IndexAny(text, "\"'`")
	if start < 0 || text[0] == '/' {
		return text
	}
	text = strings.TrimRight(text[start:], "#")
	quote := text[:1]
	if len(text) >= 6 && strings.HasPrefix(text, quote+quote+quote) {
		quote = text[:3]
	}
	return strings.ReplaceAll(strings.TrimSuffix(text[len(quote):], quote), "\r\n", "\n")
}

func (u *unit) commentsBetween(start, end int) []token {
	index := func(offset int) int {
		return sort.Search(len(u.comments), func(i int) bool { return u.comments[i].start >= offset })
	}
	return u.comments[index(start):index(max(start, end))]
}
