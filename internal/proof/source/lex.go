package source

import (
	"go/scanner"
	gotoken "go/token"
	"path"
	"strings"
)

type language int

const (
	unknown language = iota
	golang
	python
	script // JavaScript and TypeScript
	rust
	jvm // Java, Kotlin and Gradle's build scripts
	shell
)

func languageOf(file string) language {
	switch path.Ext(file) {
	case ".go":
		return golang
	case ".py", ".pyi":
		return python
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return script
	case ".rs":
		return rust
	case ".java", ".kt", ".kts", ".gradle":
		return jvm
	case ".sh", ".bash", ".bats":
		return shell
	}
	return unknown
}

type kind uint8

const (
	punct kind = iota
	word
	number
	quoted // a string, character, template or regular expression
	comment
)

type token struct {
	kind       kind
	text       string
	start, end int // byte offsets; equal for a token that layout implies
	line       int
}

const byteOrderMark = "\xef\xbb\xbf"

// lex gives every token of src, comments included, and never fails.
func lex(lang language, src string) []token {
	if lang == golang {
		return lexGo(src)
	}
	l := lexer{lang: lang, src: src}
	line := 1
	for pos := len(src) - len(strings.TrimPrefix(src, byteOrderMark)); pos < len(src); {
		if c := src[pos]; c <= ' ' || c == '\\' && strings.HasPrefix(strings.TrimPrefix(src[pos+1:], "\r"), "\n") {
			if c == '\n' {
				line++
			}
			pos++
			continue
		}
		kind, size := l.next(pos)
		t := token{kind, src[pos : pos+size], pos, pos + size, line}
		l.tokens = append(l.tokens, t)
		if kind != comment {
			l.last = t
		}
		line += strings.Count(t.text, "\n")
		pos = t.end
	}
	return l.tokens
}

func lexGo(src string) []token {
	file := gotoken.NewFileSet().AddFile("", -1, len(src))
	var s scanner.Scanner
	s.Init(file, []byte(src), nil, scanner.ScanComments)
	var tokens []token
	for {
		pos, tok, text := s.Scan()
		t := token{text: text, start: file.Offset(pos), line: file.PositionFor(pos, false).Line}
		t.end = min(t.start+len(text), len(src))
		switch {
		case tok == gotoken.EOF:
			return tokens
		case tok == gotoken.COMMENT:
			t.kind = comment
		case tok == gotoken.STRING || tok == gotoken.CHAR:
			t.kind = quoted
		case tok == gotoken.IDENT || tok.IsKeyword():
			t.kind = word
		case tok.IsLiteral():
			t.kind = number
		case text == "\n":
			t.text, t.end = ";", t.start
		case tok.IsOperator():
			t.text = tok.String()
			t.end = t.start + len(t.text)
		}
		tokens = append(tokens, t)
	}
}

type lexer struct {
	lang    language
	src     string
	tokens  []token
	last    token  // the latest token that is not a comment
	heredoc string // the word that ends a here-document which starts on the next line
}

// next gives the kind and the length, at least 1, of the token at pos.
func (l *lexer) next(pos int) (kind, int) {
	rest := l.src[pos:]
	if size := l.heredocSize(pos); size > 0 {
		return quoted, size
	}
	if size := l.commentSize(pos); size > 0 {
		return comment, size
	}
	if size := l.quotedSize(rest); size > 0 {
		return quoted, size
	}
	if isDigit(rest[0]) {
		return number, numberSize(rest)
	}
	if size := wordSize(rest); size > 0 {
		return word, size
	}
	for _, operator := range [...]string{"===", "!==", "==", "!=", "<=", ">=", "&&", "||", "=>", "->", "::", ":=", "+=", "-=", "*=", "?.", "??"} {
		if strings.HasPrefix(rest, operator) {
			return punct, len(operator)
		}
	}
	return punct, 1
}

func (l *lexer) heredocSize(pos int) int {
	if l.lang != shell {
		return 0
	}
	rest := l.src[pos:]
	if l.heredoc != "" && strings.Contains(l.src[l.tokens[len(l.tokens)-1].end:pos], "\n") {
		end, size := l.heredoc, 0
		l.heredoc = ""
		for line := range strings.Lines(rest) {
			if strings.TrimSpace(line) == end {
				return size + len(strings.TrimRight(line, "\r\n"))
			}
			size += len(line)
		}
		return size
	}
	if after, ok := strings.CutPrefix(rest, "<<"); ok && l.last.text != "<" {
		if after = strings.TrimLeft(after, `-'" `); after != "" && !isDigit(after[0]) {
			l.heredoc = after[:wordSize(after)]
		}
	}
	return 0
}

func (l *lexer) commentSize(pos int) int {
	rest := l.src[pos:]
	switch {
	case l.lang == python || l.lang == shell:
		if rest[0] == '#' && (l.lang == python || pos == 0 || l.src[pos-1] <= ' ' || l.src[:pos] == byteOrderMark) {
			return lineSize(rest)
		}
	case strings.HasPrefix(rest, "//"):
		return lineSize(rest)
	case strings.HasPrefix(rest, "/*"):
		return blockCommentSize(rest, l.lang == rust)
	}
	return 0
}

func blockCommentSize(s string, nests bool) int {
	depth := 1
	for i := 2; i+1 < len(s); i++ {
		switch pair := s[i : i+2]; {
		case pair == "*/":
			if depth--; depth == 0 {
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

func (l *lexer) quotedSize(s string) int {
	prefix := 0
	if size := wordSize(s); size <= 2 && (l.lang == python || l.lang == rust) && strings.Trim(s[:size], "rbfucRBFU") == "" {
		prefix = size
	}
	body := s[prefix:]
	if l.lang == rust && strings.HasSuffix(s[:prefix], "r") {
		return rawRustSize(s, prefix)
	}
	switch {
	case body == "":
		return 0
	case (l.lang == python || l.lang == jvm) && (strings.HasPrefix(body, `"""`) || strings.HasPrefix(body, "'''")):
		return prefix + delimitedSize(body, body[:3], true)
	case body[0] == '\'' && l.lang == shell:
		return sizeThrough(body, 1, "'")
	case body[0] == '\'' && l.lang == rust && isLifetime(body):
		return 0
	case body[0] == '"' || body[0] == '\'':
		return prefix + delimitedSize(body, body[:1], l.lang == rust || l.lang == shell)
	case body[0] == '`' && l.lang == script:
		return templateSize(body)
	case body[0] == '`' && l.lang == jvm:
		return delimitedSize(body, "`", false)
	case body[0] == '/' && l.lang == script && l.expectsOperand():
		return regexpSize(body)
	}
	return 0
}

func (l *lexer) expectsOperand() bool {
	return l.last.kind == punct && !oneOf(l.last.text, ") ] } <") || oneOf(l.last.text, "return case typeof")
}

func isLifetime(s string) bool {
	size := wordSize(s[1:])
	return size > 0 && !strings.HasPrefix(s[1+size:], "'")
}

func rawRustSize(s string, prefix int) int {
	quote := len(s) - len(strings.TrimLeft(s[prefix:], "#"))
	if !strings.HasPrefix(s[quote:], `"`) {
		return 0
	}
	return sizeThrough(s, quote+1, `"`+s[prefix:quote])
}

// sizeThrough gives the length of s up to and including the first closer at or after from.
func sizeThrough(s string, from int, closer string) int {
	if i := strings.Index(s[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(s)
}

func delimitedSize(s, quote string, multiline bool) int {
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

// templateSize measures a template literal, whose placeholders may hold more of them.
func templateSize(s string) int {
	open := []byte{'`'}
	for i := 1; i < len(s); i++ {
		inText := open[len(open)-1] == '`'
		switch c := s[i]; {
		case c == '\\':
			i++
		case inText && c == '`', !inText && c == '}':
			if open = open[:len(open)-1]; len(open) == 0 {
				return i + 1
			}
		case inText && c == '{' && s[i-1] == '$', !inText && (c == '{' || c == '`'):
			open = append(open, c)
		case !inText && (c == '"' || c == '\''):
			i += delimitedSize(s[i:], s[i:i+1], false) - 1
		}
	}
	return len(s)
}

// regexpSize is 0 for a slash that nothing closes nearby. The limit keeps a minified line linear.
func regexpSize(s string) int {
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

func lineSize(s string) int {
	if i := strings.IndexByte(s, '\n'); i >= 0 {
		s = s[:i]
	}
	return len(strings.TrimSuffix(s, "\r"))
}

func wordSize(s string) int {
	for i := range len(s) {
		if c := s[i]; !isDigit(c) && !isLetter(c) && c != '_' && c != '$' && c < 0x80 {
			return i
		}
	}
	return len(s)
}

func numberSize(s string) int {
	size := wordSize(s)
	if size+1 < len(s) && s[size] == '.' && isDigit(s[size+1]) {
		size += 1 + wordSize(s[size+1:])
	}
	return size
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
