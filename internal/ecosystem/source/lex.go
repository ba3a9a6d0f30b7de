package source

import "strings"

// Kind is a class of tokens.
type Kind uint8

// The kinds of tokens.
const (
	Punct Kind = iota
	Word
	Number
	Quoted // a string, character, template or regular expression
	Comment
)

// Token is a word, a literal, a comment or a mark.
type Token struct {
	Kind       Kind
	Text       string
	Start, End int // byte offsets; equal for a token that layout implies
	Line       int
}

// Implying gives a token without width that stands right after t.
func (t Token) Implying(text string) Token {
	return Token{Punct, text, t.End, t.End, t.Line + strings.Count(t.Text, "\n")}
}

// ByteOrderMark may open a file, and means nothing.
const ByteOrderMark = "\xef\xbb\xbf"

// Cursor is the place where a token starts.
type Cursor struct {
	Src  string
	Pos  int
	Last Token  // the latest token that is not a comment
	Gap  string // the white space since the latest token of any kind
}

// Rest gives the source from the cursor on. It is never empty.
func (c Cursor) Rest() string { return c.Src[c.Pos:] }

// StartsLine reports whether a line break lies between the latest token and the cursor.
func (c Cursor) StartsLine() bool { return strings.Contains(c.Gap, "\n") }

// AfterSpace reports whether the cursor follows white space or the start of the file.
func (c Cursor) AfterSpace() bool { return c.Gap != "" || c.Last.End == 0 }

// Lex gives every token of src and never fails. Scan reads what is peculiar to a language: it gives
// the kind and size of the token at the cursor, or size 0 for a plain word, number or operator.
func Lex(src string, scan func(Cursor) (Kind, int)) []Token {
	var tokens []Token
	c := Cursor{Src: src, Pos: len(src) - len(strings.TrimPrefix(src, ByteOrderMark))}
	line, gapStart := 1, c.Pos
	for c.Pos < len(src) {
		b := src[c.Pos]
		continuesLine := b == '\\' && HasAnyPrefix(src[c.Pos+1:], "\n", "\r\n")
		if b <= ' ' || continuesLine {
			if b == '\n' {
				line++
			}
			c.Pos++
			continue
		}
		c.Gap = src[gapStart:c.Pos]
		kind, size := scan(c)
		if size == 0 {
			kind, size = scanPlain(c.Rest())
		}
		t := Token{kind, src[c.Pos : c.Pos+size], c.Pos, c.Pos + size, line}
		tokens = append(tokens, t)
		if kind != Comment {
			c.Last = t
		}
		line += strings.Count(t.Text, "\n")
		c.Pos = t.End
		gapStart = t.End
	}
	return tokens
}

func scanPlain(rest string) (Kind, int) {
	if IsDigit(rest[0]) {
		return Number, numberSize(rest)
	}
	if size := WordSize(rest); size > 0 {
		return Word, size
	}
	for _, operator := range [...]string{"===", "!==", "==", "!=", "<=", ">=", "&&", "||", "=>", "->", "::", ":=", "+=", "-=", "*=", "?.", "??"} {
		if strings.HasPrefix(rest, operator) {
			return Punct, len(operator)
		}
	}
	return Punct, 1
}

// HeredocSize measures a here-document through the line that holds only its closing word.
func HeredocSize(s, closer string) int {
	size := 0
	for line := range strings.Lines(s) {
		if strings.TrimSpace(line) == closer {
			return size + len(strings.TrimRight(line, "\r\n"))
		}
		size += len(line)
	}
	return size
}

// SlashCommentSize measures a comment in either of C's styles, and is 0 for anything else.
func SlashCommentSize(s string, nests bool) int {
	switch {
	case strings.HasPrefix(s, "//"):
		return LineSize(s)
	case strings.HasPrefix(s, "/*"):
		return blockCommentSize(s, nests)
	}
	return 0
}

// StringPrefixSize measures a word of at most two of the letters, such as may stand before a quote.
func StringPrefixSize(s, letters string) int {
	if size := WordSize(s); size <= 2 && strings.Trim(s[:size], letters) == "" {
		return size
	}
	return 0
}

// StringSize measures a string in single or double quotes, and is 0 for anything else. It ends with
// its line, unless the language has tripled quotes and it opens with those.
func StringSize(s string, tripled bool) int {
	switch {
	case tripled && HasAnyPrefix(s, `"""`, "'''"):
		return DelimitedSize(s, s[:3], true)
	case HasAnyPrefix(s, `"`, "'"):
		return DelimitedSize(s, s[:1], false)
	}
	return 0
}

// HasPlaceholder reports whether a string holds ${...}.
func HasPlaceholder(text string) bool { return strings.Contains(text, "${") }

func blockCommentSize(s string, nests bool) int {
	depth := 1
	for i := 2; i+1 < len(s); i++ {
		switch pair := s[i : i+2]; {
		case pair == "*/":
			depth--
			if depth == 0 {
				return i + 2
			}
			i++
		case pair == "/*" && nests:
			depth++
			i++
		}
	}
	return len(s)
}

// SizeThrough gives the length of s up to and including the first closer at or after from.
func SizeThrough(s string, from int, closer string) int {
	if i := strings.Index(s[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(s)
}

// DelimitedSize measures a string that opens and closes with quote, and has backslash escapes.
func DelimitedSize(s, quote string, multiline bool) int {
	for i := len(quote); i < len(s); i++ {
		switch {
		case strings.HasPrefix(s[i:], "\\\r\n"):
			i += 2
		case s[i] == '\\':
			i++
		case strings.HasPrefix(s[i:], quote):
			return i + len(quote)
		case (s[i] == '\n' || s[i] == '\r') && !multiline:
			return i
		}
	}
	return len(s)
}

// RegexpSize measures a regular expression between slashes, and is 0 if no slash closes it nearby. The limit keeps the time
// for a minified line linear.
func RegexpSize(s string) int {
	inClass := false
	for i := 1; i < min(len(s), 400) && s[i] != '\n'; i++ {
		switch s[i] {
		case '\\':
			i++
		case '[', ']':
			inClass = s[i] == '['
		case '/':
			if !inClass {
				return i + 1
			}
		}
	}
	return 0
}

// LineSize measures s up to its first line break.
func LineSize(s string) int {
	if i := strings.IndexByte(s, '\n'); i >= 0 {
		s = s[:i]
	}
	return len(strings.TrimSuffix(s, "\r"))
}

// WordSize measures the letters, digits, underscores and dollar signs that s starts with.
func WordSize(s string) int {
	for i := range len(s) {
		if c := s[i]; !IsDigit(c) && !isLetter(c) && c != '_' && c != '$' && c < 0x80 {
			return i
		}
	}
	return len(s)
}

func numberSize(s string) int {
	size := WordSize(s)
	if size+1 < len(s) && s[size] == '.' && IsDigit(s[size+1]) {
		size += 1 + WordSize(s[size+1:])
	}
	return size
}

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
