package mutant

import (
	"bytes"
	"slices"
	"sort"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// maxFileSize is the size above which a file is taken for generated.
const maxFileSize = 1 << 20

// Span is the bytes from one offset up to, but without, another.
type Span struct{ Start, End int }

func (s Span) holds(offset int) bool { return s.Start <= offset && offset < s.End }

// File is a file of product code, taken apart. One in no known language has only its lines.
type File struct {
	Path string
	Text string
	// Dialect is nil if the language is not known.
	Dialect *Dialect
	// Functions and Statements are in the order in which they start.
	Functions  []*Function
	Statements []Statement
	// Opaque is set for a file that is generated, binary or too large, and so is not broken.
	Opaque bool

	// unit holds the tokens of the code, without those of inline tests.
	unit *source.Unit
	// tokens are those of the unit that take up room.
	tokens     []source.Token
	lineStarts []int
}

// Function is a function with a body.
type Function struct {
	File *File
	// Name is empty for a function that has none.
	Name string
	// Start is where it is declared.
	Start int
	// Body runs from its first statement to its last. What must come first, such as a docstring, is left out.
	Body Span
	// IsExpression is set if the body is an expression and no block.
	IsExpression bool
	// Results are the declared result types, and ResultList is their list as it is written.
	Results    []string
	ResultList string
	// Blank is an empty result, if the body shows how to make one.
	Blank string
	// HasOneResultType is set if an early return could not give a blank, since all must have the type of the last.
	HasOneResultType bool
	// NoProbes and NoSwitch are set if the function cannot hold those.
	NoProbes, NoSwitch bool

	// gist is its own statements without comments and layout, and keenGist is those that are not dull.
	gist, keenGist string
}

// Statement is a statement in a function. A compound one includes those that it holds.
type Statement struct {
	Span
	Form     Form
	Compound bool
	// Condition is that of an if, and else empty.
	Condition Span

	// parent indexes the statement around this one, or is -1.
	parent int
	dull   bool
}

// Form says what can go before a statement.
type Form int

// The forms.
const (
	// InBlock stands among others, so that another can go before it.
	InBlock Form = iota
	// Lone is the whole body of a condition or a loop, with no braces.
	Lone
	// Expression is a function's body or a match's arm.
	Expression
	// Continued goes on from the statement around it, as "else if" does. Nothing can go before it.
	Continued
)

// Read takes apart the code of a file.
func (all Dialects) Read(name string, content []byte) *File { return all.read(name, content, false) }

// ReadTests is like Read, and keeps the tests that the file holds beside its code.
func (all Dialects) ReadTests(name string, content []byte) *File {
	return all.read(name, content, true)
}

func (all Dialects) read(name string, content []byte, withTests bool) *File {
	f := &File{Path: name, Text: string(content), lineStarts: []int{0}}
	f.Opaque = len(content) > maxFileSize || bytes.IndexByte(content, 0) >= 0 || f.isGenerated()
	if f.Opaque {
		return f
	}
	for at, c := range content {
		if c == '\n' {
			f.lineStarts = append(f.lineStarts, at+1)
		}
	}
	f.Dialect = all.Of(name)
	if f.Dialect == nil {
		return f
	}
	language := f.Dialect.Language
	if inline := language.Inline; inline != nil && inline.In == source.Code && !withTests {
		content, _ = inline.Separate(content)
	}
	f.unit = source.Parse(language, content)
	f.tokens = slices.DeleteFunc(slices.Clone(f.unit.Tokens), func(t source.Token) bool {
		return t.End > len(f.Text) || strings.TrimSpace(f.Text[t.Start:t.End]) == ""
	})
	if f.Dialect.Outline != nil {
		f.Dialect.Outline(f)
	} else {
		outlineByTokens(f)
	}
	f.arrange()
	return f
}

// arrange sorts what an outline found, links each statement to the one around it, and marks the dull ones.
func (f *File) arrange() {
	f.Functions = slices.DeleteFunc(f.Functions, func(fn *Function) bool { return fn.Body.End <= fn.Body.Start })
	slices.SortStableFunc(f.Functions, func(a, b *Function) int { return a.Body.Start - b.Body.Start })
	slices.SortStableFunc(f.Statements, func(a, b Statement) int { return a.Start - b.Start })
	for _, fn := range f.Functions {
		fn.File = f
	}
	for i := range f.Statements {
		around := i - 1
		for around >= 0 && !f.Statements[around].holds(f.Statements[i].Start) {
			around = f.Statements[around].parent
		}
		f.Statements[i].parent = around
		f.Statements[i].dull = f.isDull(f.Statements[i])
	}
	for _, fn := range f.Functions {
		fn.gist = fn.makeGist(true)
		fn.keenGist = fn.makeGist(false)
	}
}

// Slice gives the text of a span.
func (f *File) Slice(s Span) string { return f.Text[s.Start:s.End] }

// Line gives the number of the line that holds an offset.
func (f *File) Line(offset int) int { return sort.SearchInts(f.lineStarts, offset+1) }

// Indent gives what stands before an offset on its line, and reports whether that is only white space.
func (f *File) Indent(offset int) (string, bool) {
	before := f.Text[f.lineStarts[f.Line(offset)-1]:offset]
	return before, strings.TrimSpace(before) == ""
}

// tokensIn gives the tokens that start in a span.
func (f *File) tokensIn(s Span) []source.Token {
	index := func(offset int) int {
		return sort.Search(len(f.tokens), func(i int) bool { return f.tokens[i].Start >= offset })
	}
	return f.tokens[index(s.Start):index(max(s.Start, s.End))]
}

// functionAt returns the innermost function whose body holds an offset, or nil.
func (f *File) functionAt(offset int) *Function {
	after := sort.Search(len(f.Functions), func(i int) bool { return f.Functions[i].Body.Start > offset })
	for _, fn := range slices.Backward(f.Functions[:after]) {
		if fn.Body.holds(offset) {
			return fn
		}
	}
	return nil
}

// statementAt indexes the innermost statement that holds an offset, or is -1.
func (f *File) statementAt(offset int) int {
	at := sort.Search(len(f.Statements), func(i int) bool { return f.Statements[i].Start > offset }) - 1
	for at >= 0 && !f.Statements[at].holds(offset) {
		at = f.Statements[at].parent
	}
	return at
}

// isDullAt reports whether an offset lies in a dull statement.
func (f *File) isDullAt(offset int) bool {
	at := f.statementAt(offset)
	return at >= 0 && f.Statements[at].dull
}

// Place is a statement whose probe tells whether some code ran. The zero value is no place: nothing tells.
type Place struct {
	File      *File
	statement int
}

// placeOf returns the place that tells whether the code at an offset ran.
func (f *File) placeOf(offset int) Place {
	at := f.statementAt(offset)
	for at >= 0 && f.Statements[at].Form == Continued {
		at = f.Statements[at].parent
	}
	fn := f.functionAt(offset)
	if at < 0 || fn == nil || fn.NoProbes || f.Dialect.Probes == nil || !fn.Body.holds(f.Statements[at].Start) {
		return Place{}
	}
	return Place{f, at}
}

// Mentions reports whether one of the space-separated words occurs in the function's body.
func (fn *Function) Mentions(words string) bool {
	return slices.ContainsFunc(fn.File.tokensIn(fn.Body), func(t source.Token) bool { return source.OneOf(t.Text, words) })
}

// ownTokens gives the tokens of the body that lie in no inner function.
func (fn *Function) ownTokens() []source.Token {
	return slices.DeleteFunc(slices.Clone(fn.File.tokensIn(fn.Body)), func(t source.Token) bool {
		return fn.File.functionAt(t.Start) != fn
	})
}
