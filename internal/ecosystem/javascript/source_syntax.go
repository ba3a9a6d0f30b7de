package javascript

import (
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

func scanScript(c source.Cursor) (source.Kind, int) {
	rest := c.Rest()
	if size := source.SlashCommentSize(rest, false); size > 0 {
		return source.Comment, size
	}
	switch {
	case rest[0] == '`':
		return source.Quoted, templateSize(rest)
	case rest[0] == '/' && expectsOperand(c.Last):
		return source.Quoted, source.RegexpSize(rest)
	}
	return source.Quoted, source.StringSize(rest, false)
}

func expectsOperand(last source.Token) bool {
	isOperator := last.Kind == source.Punct && !source.OneOf(last.Text, ") ] } <")
	return isOperator || source.OneOf(last.Text, "return case typeof")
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
			open = open[:len(open)-1]
			if len(open) == 0 {
				return i + 1
			}
		case inText && c == '{' && s[i-1] == '$', !inText && (c == '{' || c == '`'):
			open = append(open, c)
		case !inText && (c == '"' || c == '\''):
			i += source.DelimitedSize(s[i:], s[i:i+1], false) - 1
		}
	}
	return len(s)
}

// spellOutBareReturns adds the semicolon that a line break implies after return.
func spellOutBareReturns(u *source.Unit) []source.Token {
	out := make([]source.Token, 0, len(u.Tokens))
	for i, t := range u.Tokens {
		out = append(out, t)
		if t.Text == "return" && u.At(i+1).Line > t.Line {
			out = append(out, t.Implying(";"))
		}
	}
	return out
}

func isOptionalSemicolon(u *source.Unit, i int) bool { return !u.Is(i-1, "return") || u.Is(i+1, "}") }

func scriptDirectives(_ *source.Unit, comments []source.Token) []source.Token {
	return source.CommentsWhere(comments, func(text string) bool {
		return source.HasAnyPrefix(text, "eslint", "@ts-", "<reference") ||
			strings.Contains(text, "@jest-environment") || strings.Contains(text, "@vitest-environment") || strings.Contains(text, "@jsx")
	})
}

func scriptFunctionAt(u *source.Unit, name int) (source.Function, bool) {
	switch {
	case u.Is(name+1, "= :"):
		return assignedFunction(u, name)
	case u.Is(name-1, "function"):
		return u.DeclaredFunction(name)
	}
	return u.BareFunction(name)
}

// assignedFunction reads an arrow function or function expression that is given a name.
func assignedFunction(u *source.Unit, name int) (source.Function, bool) {
	i := name + 2
	for u.Is(i, "async function") {
		i++
	}
	params := source.Span{From: i, To: i + 1}
	if u.Is(i, "(") {
		params = u.Inside(i)
	}
	next := u.Skip(i)
	if u.Is(next, ":") && u.Is(i, "(") {
		next = u.Seek(next, "=> { ;")
	}
	if u.Is(next, "=>") {
		return source.Function{Name: name, Params: params, Body: u.BlockOrExpression(next + 1)}, true
	}
	return source.Function{Name: name, Params: params, Body: u.Inside(next)}, u.Is(next, "{") && u.Is(i-1, "function")
}
