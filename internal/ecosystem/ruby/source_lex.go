package ruby

import (
	"math"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// lexRuby gives a here-document as one string, in the place of the mark that opens it.
func lexRuby(src string) []source.Token {
	s := &rubyScanner{bodies: map[int]heredoc{}}
	tokens := source.Lex(src, s.scan)
	kept := make([]source.Token, 0, len(tokens))
	byStart := map[int]int{}
	for _, t := range tokens {
		doc, isBody := s.bodies[t.Start]
		if isBody {
			kept[byStart[doc.opener]].Text = doc.text(src, t)
			continue
		}
		if t.Kind == source.Quoted {
			byStart[t.Start] = len(kept)
		}
		kept = append(kept, t)
	}
	return kept
}

type heredoc struct {
	opener  int // the offset of its <<
	closer  string
	dedents bool
}

// text spells the body as a string, so that moving a <<~ document to another depth changes nothing.
func (h heredoc) text(src string, body source.Token) string {
	lines := strings.Split(src[strings.LastIndexByte(src[:body.Start], '\n')+1:body.End], "\n")
	lines = lines[:len(lines)-1]
	margin := math.MaxInt
	for _, line := range lines {
		if strings.TrimSpace(line) != "" {
			margin = min(margin, len(line)-len(strings.TrimLeft(line, " \t")))
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(line, "\r")
		if h.dedents {
			lines[i] = lines[i][min(margin, len(lines[i])):]
		}
	}
	return `"` + strings.Join(lines, "\n") + `"`
}

type rubyScanner struct {
	waiting []heredoc       // those whose bodies start on the next line
	bodies  map[int]heredoc // by the offset at which the body starts
}

func (s *rubyScanner) scan(c source.Cursor) (source.Kind, int) {
	rest := c.Rest()
	if len(s.waiting) > 0 && c.StartsLine() {
		doc := s.waiting[0]
		s.waiting = s.waiting[1:]
		s.bodies[c.Pos] = doc
		return source.Quoted, source.HeredocSize(rest, doc.closer)
	}
	atMargin := c.Pos == 0 || c.Src[c.Pos-1] == '\n'
	switch {
	case rest[0] == '#':
		return source.Comment, source.LineSize(rest)
	case atMargin && strings.HasPrefix(rest, "=begin"):
		size := source.SizeThrough(rest, 0, "\n=end")
		return source.Comment, size + source.LineSize(rest[size:])
	case atMargin && rest[:source.WordSize(rest)] == "__END__":
		return source.Quoted, len(rest)
	case rest[0] == '\'':
		return source.Quoted, source.DelimitedSize(rest, "'", true)
	case rest[0] == '"', rest[0] == '`' && !source.OneOf(c.Last.Text, "def ."):
		return source.Quoted, rubyStringSize(rest, true, 0)
	}
	if size := rubyNameSize(c); size > 0 {
		return source.Word, size
	}
	if startsRubyOperand(c) {
		return source.Quoted, s.operandSize(c)
	}
	return source.Punct, 0
}

// rubyNameSize measures a name with its sigil or its closing ? or !, and a symbol.
func rubyNameSize(c source.Cursor) int {
	rest := c.Rest()
	switch {
	case len(rest) > 1 && rest[0] == '$' && strings.ContainsRune("'\"`/\\!?;,.&~<>*:@", rune(rest[1])):
		return 2
	case rest[0] == ':' && !c.AfterSpace() && c.Last.Kind != source.Punct:
		return 0 // the colon of a label
	}
	sigil := 0
	if rest[0] == ':' || rest[0] == '@' {
		sigil = 1
	}
	size := source.WordSize(rest[sigil:])
	if size == 0 || source.IsDigit(rest[sigil]) {
		return operatorSymbolSize(rest)
	}
	size += sigil
	if source.HasAnyPrefix(rest[size:], "?", "!") && !source.HasAnyPrefix(rest[size+1:], "=") {
		size++
	}
	isSetter := rest[0] == ':' && strings.HasPrefix(rest[size:], "=") && !source.HasAnyPrefix(rest[size:], "=>", "=~", "==")
	if isSetter {
		size++
	}
	return size
}

func operatorSymbolSize(s string) int {
	if s[0] != ':' {
		return 0
	}
	for operator := range strings.FieldsSeq("[]= [] <=> === == =~ != << >> <= >= ** + - * / % < > & | ^ ! `") {
		if strings.HasPrefix(s[1:], operator) {
			return 1 + len(operator)
		}
	}
	return 0
}

// startsRubyOperand tells a literal from an operator as Ruby does: in `split /,/` the space is on one side only.
func startsRubyOperand(c source.Cursor) bool {
	switch last := c.Last; {
	case source.OneOf(last.Text, "def . class"):
		return false
	case c.StartsLine(), source.OneOf(last.Text, "if elsif unless when while until and or not return then else in"):
		return true
	case last.Kind == source.Punct:
		return source.BracketStep(last) >= 0
	default:
		return last.Kind == source.Word && c.AfterSpace() && !source.HasAnyPrefix(c.Rest()[1:], " ", "=", "\n", "\r")
	}
}

// operandSize measures the literals that start like an operator, and is 0 for anything else.
func (s *rubyScanner) operandSize(c source.Cursor) int {
	rest := c.Rest()
	switch rest[0] {
	case '/':
		if c.Last.Kind == source.Word && source.RegexpSize(rest) == 0 {
			return 0
		}
		return rubyStringSize(rest, true, 0)
	case '%':
		return percentLiteralSize(rest)
	case '?':
		return characterSize(rest)
	case '<':
		return s.openHeredoc(rest, c.Pos)
	}
	return 0
}

func characterSize(s string) int {
	switch {
	case len(s) < 2 || s[1] <= ' ' || source.WordSize(s[1:]) > 1:
		return 0
	case s[1] == '\\':
		return min(3, len(s))
	}
	return 2
}

func percentLiteralSize(s string) int {
	open := 1
	if len(s) > 1 && strings.ContainsRune("qQwWiIrsx", rune(s[1])) {
		open = 2
	}
	if open >= len(s) || s[open] <= ' ' || s[open] == '=' || source.WordSize(s[open:]) > 0 {
		return 0
	}
	interpolates := !strings.ContainsRune("qwis", rune(s[1]))
	return open + rubyStringSize(s[open:], interpolates, 0)
}

func (s *rubyScanner) openHeredoc(rest string, pos int) int {
	mark, ok := strings.CutPrefix(rest, "<<")
	if !ok {
		return 0
	}
	doc := heredoc{opener: pos, dedents: strings.HasPrefix(mark, "~")}
	if source.HasAnyPrefix(mark, "~", "-") {
		mark = mark[1:]
	}
	size := max(source.StringSize(mark, false), source.WordSize(mark))
	if size == 0 || source.IsDigit(mark[0]) {
		return 0
	}
	doc.closer = source.Unquote(mark[:size])
	s.waiting = append(s.waiting, doc)
	return len(rest) - len(mark) + size
}

// rubyStringSize measures a literal that opens with its delimiter. Brackets nest, and so does #{}.
func rubyStringSize(s string, interpolates bool, depth int) int {
	opener, closer := s[0], s[0]
	if i := strings.IndexByte("([{<", opener); i >= 0 {
		closer = ")]}>"[i]
	}
	open := 1
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\':
			i++
		case interpolates && depth < source.MaxNesting && strings.HasPrefix(s[i:], "#{"):
			i += interpolationSize(s[i+1:], depth+1)
		case s[i] == closer && open == 1:
			return i + 1
		case s[i] == closer:
			open--
		case s[i] == opener:
			open++
		}
	}
	return len(s)
}

// interpolationSize measures code in braces, which may hold strings and regular expressions of its own.
func interpolationSize(s string, depth int) int {
	open := 0
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '{':
			open++
		case c == '}' && open == 1:
			return i + 1
		case c == '}':
			open--
		case (c == '"' || c == '\'') && s[i-1] != '$', c == '/' && strings.IndexByte("([", s[i-1]) >= 0:
			i += rubyStringSize(s[i:], c != '\'', depth) - 1
		}
	}
	return len(s)
}
