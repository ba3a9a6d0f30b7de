package ruby

import (
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// spellOutRuby writes Ruby's blocks as C's: do, end and the end of a header become braces, case
// and when become switch and case, and a line's end becomes a semicolon. So a block means the same
// in either of its spellings.
func spellOutRuby(u *source.Unit) []source.Token {
	w := blockWriter{open: []rubyBlock{{}}}
	for i, t := range u.Tokens {
		if i > 0 && endsRubyLine(u, i, w.top()) {
			w.endLine()
		}
		if isRubyKeyword(u, i) {
			w.keyword(t)
		} else {
			w.plain(t, endsEndlessHeader(u, i))
		}
	}
	return w.out
}

// rubyBlock is a construct or bracket that has been opened and not yet closed.
type rubyBlock struct {
	opener string
	// bodyMark is what to write where the header ends. It is empty once the body has begun.
	bodyMark string
}

type blockWriter struct {
	out  []source.Token
	open []rubyBlock // the first stands for the file
}

func (w *blockWriter) top() *rubyBlock { return &w.open[len(w.open)-1] }

func (w *blockWriter) last() source.Token {
	if len(w.out) == 0 {
		return source.Token{Text: ";"}
	}
	return w.out[len(w.out)-1]
}

func (w *blockWriter) imply(text string) { w.out = append(w.out, w.last().Implying(text)) }

func (w *blockWriter) write(t source.Token, kind source.Kind, text string) {
	t.Kind = kind
	t.Text = text
	w.out = append(w.out, t)
}

func (w *blockWriter) pop() {
	if len(w.open) > 1 {
		w.open = w.open[:len(w.open)-1]
	}
}

// endLine ends a header or a statement.
func (w *blockWriter) endLine() {
	switch top := w.top(); {
	case top.bodyMark != "":
		w.imply(top.bodyMark)
		top.bodyMark = ""
	case !source.OneOf(top.opener, "( [") && !source.OneOf(w.last().Text, "; { :"):
		w.imply(";")
	}
}

// closeBody writes a closing brace, before which no statement needs its end.
func (w *blockWriter) closeBody(t source.Token) {
	w.endLine()
	if len(w.out) > 0 && w.last().Text == ";" {
		w.out = w.out[:len(w.out)-1]
	}
	w.write(t, source.Punct, "}")
}

func (w *blockWriter) plain(t source.Token, endless bool) {
	switch {
	case t.Text == ";":
		w.endLine()
		return
	case t.Text == "}":
		w.closeBody(t)
		w.pop()
		return
	case source.BracketStep(t) > 0:
		w.open = append(w.open, rubyBlock{opener: t.Text})
	case source.BracketStep(t) < 0, endless && *w.top() == rubyBlock{"def", "{"}:
		w.pop()
	}
	w.out = append(w.out, t)
}

func (w *blockWriter) keyword(t source.Token) {
	top := w.top()
	switch {
	case t.Text == "end":
		w.closeBody(t)
		w.pop()
	case t.Text == "then", t.Text == "do" && top.bodyMark != "" && source.OneOf(top.opener, "while until for"):
		w.endLine()
	case t.Text == "do":
		w.write(t, source.Punct, "{")
		w.open = append(w.open, rubyBlock{opener: "do"})
	case t.Text == "when":
		w.endLine()
		w.write(t, source.Word, "case")
		top.bodyMark = ":"
	case source.OneOf(t.Text, "else elsif"):
		w.branch(t)
	case source.OneOf(t.Text, "if unless while until") && !w.expectsStatement():
		w.out = append(w.out, t) // it modifies the statement before it
	default:
		w.openConstruct(t)
	}
}

func (w *blockWriter) branch(t source.Token) {
	top := w.top()
	if !source.OneOf(top.opener, "if unless") {
		w.endLine()
		w.out = append(w.out, t)
		w.endLine()
		return
	}
	w.closeBody(t)
	w.out = append(w.out, t)
	top.bodyMark = "{"
	if t.Text == "else" {
		w.endLine()
	}
}

func (w *blockWriter) openConstruct(t source.Token) {
	w.open = append(w.open, rubyBlock{opener: t.Text, bodyMark: "{"})
	if t.Text == "case" {
		t.Text = "switch"
	}
	w.out = append(w.out, t)
	if t.Text == "begin" {
		w.endLine()
	}
}

func (w *blockWriter) expectsStatement() bool {
	last := w.last()
	return last.Kind == source.Punct && source.BracketStep(last) >= 0 || source.OneOf(last.Text, "and or not")
}

// isRubyKeyword reports whether token i opens, parts or closes a block, and is no method or label of that name.
func isRubyKeyword(u *source.Unit, i int) bool {
	isLabel := u.Is(i+1, ":") && u.At(i+1).Start == u.At(i).End
	isNamedOnLine := u.Is(i-1, ". :: def alias") && u.At(i-1).Line == u.At(i).Line && !u.Is(i-2, ".")
	hasReceiver := u.Is(i-1, ".") && u.At(i-2).Kind != source.Punct
	isMethod := isNamedOnLine || hasReceiver
	return u.At(i).Kind == source.Word && !isLabel && !isMethod &&
		u.Is(i, "def class module if unless while until for case begin do then when else elsif end")
}

// endsEndlessHeader reports whether token i may be the equals sign of `def name(a) = value`.
func endsEndlessHeader(u *source.Unit, i int) bool {
	afterName := u.Is(i-2, "def .") && u.At(i).Start > u.At(i-1).End
	return u.Is(i, "=") && (u.Is(i-1, ")") || afterName)
}

// endsRubyLine reports whether a line break before token i ends a statement or a header.
func endsRubyLine(u *source.Unit, i int, in *rubyBlock) bool {
	before := u.At(i - 1)
	gap := u.Src[before.End:u.At(i).Start]
	switch {
	case !strings.Contains(gap, "\n"), strings.TrimSpace(gap) == `\`:
		return false
	case *in == rubyBlock{"def", "{"}:
		return before.Text != "," // the name may be an operator
	case u.Is(i, ".") && !u.Is(i+1, "."), u.Reads(i, "& ."), source.OneOf(before.Text, "and or not"):
		return false
	}
	endlessRange := u.Reads(i-2, ". .")
	return before.Kind != source.Punct || source.BracketStep(before) < 0 || endlessRange
}
