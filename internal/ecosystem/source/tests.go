package source

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// TestDef is the definition of one test.
type TestDef struct {
	// Name includes the suites around the test: "TestA/sub" in Go, "suite > test" in JavaScript,
	// "Class::test" in Python and PHP, "module::test" in Rust, "Class.test" on the JVM and in GoogleTest,
	// and "Class#test" or "group > example" in Ruby.
	Name          string
	Line, EndLine int
	// Body is the test without its name, comments and layout, but with its decorators. Data
	// that is declared outside the test, such as a shared table, is no part of it,
	// unless the runner itself feeds it to the test.
	Body string

	lang *Language
	// words is the name as nameWords spells it.
	words string
}

// Disabled reports whether the test is marked to be skipped, or to fail, wherever it runs.
func (d TestDef) Disabled() bool {
	return d.lang != nil && d.lang.Disabled != nil && d.lang.Disabled(d.Body)
}

// BodyMatches makes a [Language.Disabled] of a regular expression, which is compiled when first needed.
func BodyMatches(pattern string) func(body string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(body string) bool { return compiled().MatchString(body) }
}

// Tests gives the tests that a file defines, in order.
func (c *Catalog) Tests(file string, content []byte) []TestDef {
	lang := c.languageOf(file)
	if lang.Tests == nil {
		return nil
	}
	return Parse(lang, content).tests()
}

func (u *Unit) tests() []TestDef {
	if u.lang.Tests == nil {
		return nil
	}
	defs := u.lang.Tests(u)
	for i := range defs {
		defs[i].lang = u.lang
		defs[i].words = nameWords(defs[i].Name)
	}
	return defs
}

// TestDef describes the test that fills s and is named by the token at name.
func (u *Unit) TestDef(title string, s Span, name int) TestDef {
	body := strings.TrimSpace(u.Gist(Span{s.From, name}) + " " + u.Gist(Span{name + 1, s.To}))
	return TestDef{Name: title, Line: u.At(name).Line, EndLine: max(u.At(s.To-1).Line, u.At(name).Line), Body: body}
}

// HasRunnableTests reports whether a run of the tests should take something from a test file: a test that is not a
// benchmark or, in a file that defines none, a program of its own.
func (c *Catalog) HasRunnableTests(content []byte, defs []TestDef) bool {
	if len(defs) > 0 {
		return len(c.WithoutBenchmarks(defs)) > 0
	}
	return slices.ContainsFunc(c.programMarks, func(mark string) bool { return bytes.Contains(content, []byte(mark)) })
}

// WithoutBenchmarks returns the definitions that a run of the tests includes.
func (c *Catalog) WithoutBenchmarks(defs []TestDef) []TestDef {
	return slices.DeleteFunc(slices.Clone(defs), func(def TestDef) bool { return HasAnyPrefix(def.Name, c.benchmarkPrefixes...) })
}

const platforms = "windows darwin macos linux unix freebsd openbsd netbsd solaris aix plan9 js wasm wasip1 arm arm64 386 amd64 go1"

// NamesPlatform reports whether a file is built only on some platforms, going by its name and by its build conditions.
func (c *Catalog) NamesPlatform(file string, content []byte) bool {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.Split(path.Base(file), "_")[1:]
	for line := range strings.Lines(string(content)) {
		if HasAnyPrefix(line, c.buildConditions...) {
			words = append(words, strings.FieldsFunc(line, isSeparator)...)
		}
	}
	return AnyNamed(words, platforms)
}
