// Package mutant breaks source code in small ways, so that a proof can see whether the tests notice. It runs nothing, and
// each ecosystem describes its languages in a [Dialect].
//
//	file := dialects.Read("tax.go", content)
//	targets := mutant.Changes([]mutant.Revision{{Old: before, New: file}})
//
// A [Target] is a changed function, or a changed place outside any function, and a [Mutant] is one way to break it. A file
// can be written in three forms. [File.Probed] reports which statements ran. [File.Switched] holds a broken copy of a
// function's body for each mutant, and a variable chooses one at run time, so that one build serves them all.
// [Mutant.Alone] is the file with a single mutant, for what cannot be switched.
//
// No mutant is known to be valid. The language's own compiler decides that, and one that does not build shows nothing.
package mutant

import (
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Dialect says how code in one language is broken. Language, Comment and Empty are required.
type Dialect struct {
	Language *source.Language
	// Extensions narrows those of the Language.
	Extensions string
	// Comment starts a comment that runs to the end of the line.
	Comment string

	// Outline replaces the usual reading of functions and statements, which goes by tokens.
	Outline func(f *File)
	// Functions replaces the Language's own search for functions. Tokens are then still read for the statements.
	Functions func(u *source.Unit) []source.Function
	// Describe fills in what the tokens do not tell of a function, such as its result type.
	Describe func(u *source.Unit, tokens source.Function, f *Function)
	// BlocksAreValues says that a condition, a loop or a match may stand inside an expression.
	BlocksAreValues bool

	// Empty gives the statements that leave a function at once. The first gives the blankest result. A second gives another,
	// for a test that happens to expect the first.
	Empty func(f *Function) []string
	// Leave makes such a statement fit to stand before the rest of the body. By default it gets a semicolon.
	Leave func(f *Function, statement string) string
	// Spoil gives what to write around a returned value so that it is "changed" or "reordered", or nothing if that cannot be done.
	Spoil func(f *Function, way string) (before, after string)
	// Negate and Drop rewrite a condition and a statement. They default to C's forms.
	Negate, Drop func(text string) string

	// Probes and Switch are nil if the language has no such form.
	Probes *Probes
	Switch *Switch

	// Failure tells from a test's output how it failed.
	Failure func(output string) Failure
}

// Probes says how a file reports the statements that ran, as lines in the file that $TENON_PROBES names: see runner.Hit.
type Probes struct {
	// Mark gives the insertions that make a statement report under a number.
	Mark func(f *File, s Statement, number int) []Edit
	Support
}

// Switch says how a function runs a broken copy of its body when $TENON_MUTANT holds that copy's number.
type Switch struct {
	// Copy gives the text that goes before the function's own body.
	Copy func(f *Function, body string, number int) string
	Support
}

// Support is the code that probes or a switch call. Both fields may be left out.
type Support struct {
	// InFunction goes at the start of each function that calls it.
	InFunction string
	// InFile gives the insertions that a file needs once.
	InFile func(f *File) []Edit
}

// Failure is how a test failed.
type Failure int

// The ways to fail.
const (
	// Check means that the test found a result wrong.
	Check Failure = iota + 1
	// Crash means that the test ended in an error that it did not look for, or never ended.
	Crash
	// Unbuilt means that the code did not build or load.
	Unbuilt
)

// Dialects is the dialects of all ecosystems.
type Dialects []*Dialect

// Of returns the dialect of a file, or nil.
func (all Dialects) Of(file string) *Dialect {
	at := slices.IndexFunc(all, func(d *Dialect) bool {
		if d.Extensions != "" {
			return source.OneOf(path.Ext(file), d.Extensions)
		}
		return source.OneOf(path.Ext(file), d.Language.Extensions)
	})
	if at < 0 {
		return nil
	}
	return all[at]
}

// FailureBy makes a [Dialect.Failure] of two regular expressions. An output that matches neither is a crash.
func FailureBy(unbuilt, check string) func(output string) Failure {
	isUnbuilt := source.BodyMatches(unbuilt)
	isCheck := source.BodyMatches(check)
	return func(output string) Failure {
		switch {
		case isUnbuilt(output):
			return Unbuilt
		case isCheck(output):
			return Check
		}
		return Crash
	}
}

// InBraces gives the insertions that put a probe before a statement, in a language with braces.
func InBraces(s Statement, probe string) []Edit {
	if s.Form == InBlock {
		return []Edit{Insert(s.Start, probe+" ")}
	}
	return []Edit{Insert(s.Start, "{ "+probe+" "), Insert(s.End, " }")}
}

// Returning makes the result of a [Dialect.Empty] from values.
func Returning(values ...string) (statements []string) {
	for _, value := range values {
		statements = append(statements, strings.TrimSpace("return "+value))
	}
	return statements
}

// TypeBetween gives the tokens from one index up to another as a function's Results, with no spaces.
func TypeBetween(u *source.Unit, from, to int) []string {
	if from >= to {
		return nil
	}
	return []string{strings.ReplaceAll(u.Gist(source.Span{From: from, To: to}), " ", "")}
}
