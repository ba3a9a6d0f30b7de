package source

import (
	"iter"
	"sort"
	"strings"
)

// MaxSource is the size above which a file is taken for generated and is not read as tokens.
const MaxSource = 4 << 20

// Unit is a file as tokens. Blocks and statement ends that layout or keywords imply appear as
// braces and semicolons, so that one set of rules reads every language.
type Unit struct {
	lang     *Language
	Src      string
	Tokens   []Token
	Comments []Token
	Partner  []int // of a bracket, the other one; of any other token, itself
	Parent   []int // the bracket that encloses a token, or -1
}

// Parse reads a file of a language that has a lexer. A file over MaxSource has no tokens.
func Parse(lang *Language, content []byte) *Unit {
	u := &Unit{lang: lang}
	if len(content) > MaxSource {
		return u
	}
	u.Src = string(content)
	all := lang.Lex(u.Src)
	u.Tokens = all[:0]
	for _, t := range all {
		if t.Kind == Comment {
			u.Comments = append(u.Comments, t)
		} else {
			u.Tokens = append(u.Tokens, t)
		}
	}
	if lang.SpellOut != nil {
		u.Tokens = lang.SpellOut(u)
	}
	u.pairBrackets()
	return u
}

// SpellOutLines gives the tokens with a semicolon at each line's end. If indents make blocks, those
// get braces, and a line goes on while a bracket is open.
func (u *Unit) SpellOutLines(indentsMakeBlocks bool) []Token {
	var out []Token
	var last Token
	imply := func(text string) { out = append(out, last.Implying(text)) }
	indents, depth := []int{0}, 0
	for i, t := range u.Tokens {
		if indent, ok := lineBreak(u.Src[last.End:t.Start]); ok && i > 0 && depth == 0 {
			if indentsMakeBlocks && indent > indents[len(indents)-1] {
				indents = append(indents, indent)
				imply("{")
			} else {
				imply(";")
			}
			for ; indent < indents[len(indents)-1]; indents = indents[:len(indents)-1] {
				imply("}")
			}
		}
		if indentsMakeBlocks {
			depth = max(0, depth+BracketStep(t))
		}
		out = append(out, t)
		last = t
	}
	if len(out) > 0 {
		imply(";")
	}
	for range indents[1:] {
		imply("}")
	}
	return out
}

// lineBreak reports whether the gap between two tokens ends a logical line, and the indent after it.
func lineBreak(gap string) (indent int, ok bool) {
	i := strings.LastIndexByte(gap, '\n')
	return len(gap) - i - 1, i >= 0 && strings.TrimSpace(gap) != `\`
}

// BracketStep is 1 for an opening bracket, -1 for a closing one, and else 0.
func BracketStep(t Token) int {
	switch t.Text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

func (u *Unit) pairBrackets() {
	u.Partner = make([]int, len(u.Tokens))
	u.Parent = make([]int, len(u.Tokens))
	open := -1
	for i, t := range u.Tokens {
		u.Partner[i] = i
		u.Parent[i] = open
		switch step := BracketStep(t); {
		case step > 0:
			open = i
		case step < 0 && open >= 0 && OneOf(u.Text(open)+t.Text, "() [] {}"):
			u.Partner[i] = open
			u.Partner[open] = i
			open = u.Parent[open]
			u.Parent[i] = open
		}
	}
}

// At gives token i, or an empty token beyond either end.
func (u *Unit) At(i int) Token {
	if i < 0 || i >= len(u.Tokens) {
		return Token{}
	}
	return u.Tokens[i]
}

// Text gives the text of token i, which is empty beyond either end.
func (u *Unit) Text(i int) string { return u.At(i).Text }

// Is reports whether token i is one of the space-separated texts.
func (u *Unit) Is(i int, texts string) bool { return OneOf(u.Text(i), texts) }

// Reads reports whether the tokens from i on are the space-separated texts.
func (u *Unit) Reads(i int, texts string) bool {
	for text := range strings.SplitSeq(texts, " ") {
		if u.Text(i) != text {
			return false
		}
		i++
	}
	return true
}

// Skip gives the token after i, or after the group that i opens.
func (u *Unit) Skip(i int) int {
	if i < 0 || i >= len(u.Tokens) {
		return i + 1
	}
	return max(i, u.Partner[i]) + 1
}

// Span is the tokens from one index up to, but without, another.
type Span struct{ From, To int }

// All spans the file.
func (u *Unit) All() Span { return Span{0, len(u.Tokens)} }

// Inside gives what lies between the bracket at open and its partner.
func (u *Unit) Inside(open int) Span { return Span{open + 1, max(open+1, u.Skip(open)-1)} }

// Level visits the tokens of s without entering brackets.
func (u *Unit) Level(s Span) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := s.From; i < min(s.To, len(u.Tokens)) && yield(i); {
			i = u.Skip(i)
		}
	}
}

// Back visits the tokens shortly before from, last first, without entering brackets.
func (u *Unit) Back(from int) iter.Seq[int] {
	return func(yield func(int) bool) {
		i := from - 1
		for steps := 0; i >= 0 && steps < Lookahead && yield(i); steps++ {
			i = min(i, u.Partner[i]) - 1
		}
	}
}

// Lookahead bounds every search for the end of a construct, which keeps broken input linear.
const Lookahead = 200

// Seek gives the first of texts at the level of from and close after it, or -1.
func (u *Unit) Seek(from int, texts string) int {
	for i, steps := from, 0; i < len(u.Tokens) && steps < Lookahead; i, steps = u.Skip(i), steps+1 {
		if u.Is(i, texts) {
			return i
		}
		if BracketStep(u.At(i)) < 0 {
			break
		}
	}
	return -1
}

// Mentions reports whether a token of s is one of texts.
func (u *Unit) Mentions(s Span, texts string) bool {
	for i := s.From; i < s.To; i++ {
		if u.Is(i, texts) {
			return true
		}
	}
	return false
}

// StatementEnd gives the index after the last token of the statement that goes on from from.
func (u *Unit) StatementEnd(from int) int {
	i := from
	for steps := 0; i < len(u.Tokens) && steps < Lookahead; i, steps = u.Skip(i), steps+1 {
		if u.Is(i, "; ) ] }") || i > from && u.StartsStatement(i) {
			break
		}
	}
	return i
}

// StartsStatement reports whether a line break alone ends a statement before token i.
func (u *Unit) StartsStatement(i int) bool {
	before := u.At(i - 1)
	t := u.At(i)
	return u.lang.LinesEndStatements && t.Line > before.Line && t.Kind != Punct &&
		(before.Kind != Punct || BracketStep(before) < 0)
}

// Gist gives s without comments, layout, optional punctuation or the choice of quotes.
func (u *Unit) Gist(s Span) string {
	var b strings.Builder
	for i := s.From; i < min(s.To, len(u.Tokens)); i++ {
		if u.isOptional(i) {
			continue
		}
		t := u.Tokens[i]
		// In a shell, tokens with no space between them are one word.
		joinsWord := u.lang.Commands && t.Start <= u.At(i-1).End && t.Text != ";" && !u.Is(i-1, ";")
		if b.Len() > 0 && !joinsWord {
			b.WriteByte(' ')
		}
		text := strings.ReplaceAll(t.Text, "\r\n", "\n")
		if t.Kind == Quoted && text[0] == '\'' && u.lang.EitherQuote {
			text = strings.ReplaceAll(text, "'", `"`)
		}
		b.WriteString(text)
	}
	return b.String()
}

func (u *Unit) isOptional(i int) bool {
	switch u.Text(i) {
	case ";":
		return u.lang.OptionalSemicolon != nil && u.lang.OptionalSemicolon(u, i)
	case ",":
		makesTuple := u.lang.Tuples && u.Is(i+1, ")") && u.Parent[i] == i-2 && u.At(i-3).Kind != Word
		return !u.lang.Commands && u.Is(i+1, ") ] }") && !makesTuple
	}
	return false
}

// Unquote gives the text of a quoted token between its delimiters, with escapes as written.
func Unquote(text string) string {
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

// Title gives a quoted token as a runner would print it.
func Title(text string) string {
	title := Unquote(text)
	if !strings.Contains(title, `\`) {
		return title
	}
	return strings.NewReplacer(`\\`, `\`, `\'`, "'", `\"`, `"`, "\\`", "`", `\n`, "\n", `\t`, "\t").Replace(title)
}

// CommentsBetween gives the comments that start between two byte offsets.
func (u *Unit) CommentsBetween(start, end int) []Token {
	index := func(offset int) int {
		return sort.Search(len(u.Comments), func(i int) bool { return u.Comments[i].Start >= offset })
	}
	return u.Comments[index(start):index(max(start, end))]
}
