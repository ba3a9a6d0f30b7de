package mutant

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Result gives the function's declared result type, or "".
func (fn *Function) Result() string { return strings.Join(fn.Results, ", ") }

// ReturnsValue reports whether the function has a return statement with a value, or is an expression.
func (fn *Function) ReturnsValue() bool { return len(fn.returned()) > 0 }

// returned gives the expressions that the function's own statements return.
func (fn *Function) returned() (values []Span) {
	if fn.IsExpression {
		return []Span{fn.Body}
	}
	f := fn.File
	for _, token := range fn.ownTokens() {
		at := f.statementAt(token.Start)
		if token.Text != "return" || at < 0 || f.Statements[at].Start != token.Start {
			continue
		}
		rest := slices.DeleteFunc(slices.Clone(f.tokensIn(Span{token.End, f.Statements[at].End})), func(t source.Token) bool {
			return t.Text == ";" && t.End == f.Statements[at].End
		})
		if len(rest) > 0 {
			values = append(values, Span{rest[0].Start, rest[len(rest)-1].End})
		}
	}
	return values
}

// Blanks pairs what a result's text may look like with two values of that kind, the blankest first.
type Blanks []Blank

// Blank is one kind of value in a language without declared types.
type Blank struct {
	Looks  func(text string) bool
	Values []string
}

// For gives the values for a function, going by its declared type or else by what it returns last. A variable counts as what it
// was first set to. It returns nil if no kind fits.
func (blanks Blanks) For(fn *Function) []string {
	text := ":" + fn.Result()
	if values := fn.returned(); fn.Result() == "" && len(values) > 0 {
		text = fn.firstValueOf(fn.File.Slice(values[len(values)-1]))
	}
	for _, blank := range blanks {
		if blank.Looks(strings.Join(strings.Fields(text), " ")) {
			return blank.Values
		}
	}
	return nil
}

// firstValueOf gives what the function first assigns to a variable. Any other text it returns as it is.
func (fn *Function) firstValueOf(name string) string {
	f := fn.File
	tokens := fn.ownTokens()
	for i := 0; i+2 < len(tokens); i++ {
		if at := f.statementAt(tokens[i].Start); at >= 0 && tokens[i].Text == name && tokens[i+1].Text == "=" {
			return strings.TrimSuffix(f.Slice(Span{tokens[i+2].Start, max(tokens[i+2].End, f.Statements[at].End)}), ";")
		}
	}
	return name
}

// addSpoiled adds the mutants in which the function does all its work, and then gives a wrong result of the right shape.
func (t *Target) addSpoiled() {
	fn := t.Function
	values := fn.returned()
	if fn.File.Dialect.Spoil == nil || len(values) == 0 {
		return
	}
	for _, way := range []string{"changed", "reordered"} {
		before, after := fn.File.Dialect.Spoil(fn, way)
		if before == "" {
			continue
		}
		var edits []Edit
		for _, value := range values {
			edits = append(edits, Insert(value.Start-fn.Body.Start, before), Insert(value.End-fn.Body.Start, after))
		}
		t.Mutants = append(t.Mutants, &Mutant{
			Target: t, Kind: Spoiled, Line: t.Line, Place: t.Entry, What: "the result of " + t.Name() + " " + way,
			Edit: Edit{fn.Body, apply(fn.File.Slice(fn.Body), edits)},
		})
	}
}
