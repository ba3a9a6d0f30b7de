package source

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// TestDef is the definition of one test.
type TestDef struct {
	// Name includes the suites around the test: "TestA/sub" in Go, "suite > test" in JavaScript,
	// "Class::test" in Python, "module::test" in Rust and "Class.test" on the JVM.
	Name          string
	Line, EndLine int
	// Body is the test without its name, comments and layout, but with its decorators. Data
	// that is declared outside the test, such as a shared table, is no part of it.
	Body string
}

// disabling matches, in a Body, a mark that depends on no condition.
var disabling = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`@ (pytest \. )?mark \. (skip |xfail (def|async|@|\( (reason|strict|raises|\))))|@ (unittest \. )?(skip \(|expectedFailure )|` +
		`^\. (skip|fails|failing) |^\( \w+ \* testing \. T \) \{ \w+ \. Skip(f|Now)? |# \[ ignore \]|@ (Disabled|Ignore) `)
})

// Disabled reports whether the test is marked to be skipped, or to fail, wherever it runs.
func (d TestDef) Disabled() bool { return disabling().MatchString(d.Body) }

// Tests gives the tests that a file defines, in order.
func Tests(file string, content []byte) []TestDef {
	lang := languageOf(file)
	if lang == unknown {
		return nil
	}
	return parse(lang, content).tests()
}

func (u *unit) tests() []TestDef {
	switch u.lang {
	case golang:
		return u.goTests()
	case script:
		return u.scriptTests(u.all(), nil)
	case rust:
		return u.rustTests()
	case shell:
		return append(u.batsTests(), u.methodTests("")...)
	case python:
		return u.methodTests("::")
	case jvm:
		return u.methodTests(".")
	}
	return nil
}

// testDef describes the test that fills s and is named by the token at name.
func (u *unit) testDef(title string, s span, name int) TestDef {
	first, last := u.at(s.from), u.at(s.to-1)
	body := strings.TrimSpace(u.gist(span{s.from, name}) + " " + u.gist(span{name + 1, s.to}))
	if u.lang == python {
		// A function that becomes a method is the same test.
		body = strings.Replace(strings.Replace(body, "( self , ", "( ", 1), "( self )", "( )", 1)
	}
	if u.lang == golang {
		body += u.directives(first.start, max(first.start, last.end))
	}
	return TestDef{Name: title, Line: u.at(name).line, EndLine: max(last.line, u.at(name).line), Body: body}
}

func (u *unit) goTests() []TestDef {
	var defs []TestDef
	for _, f := range u.functions() {
		name := u.text(f.name)
		if u.parent[f.name] < 0 && isGoTestName(name) && !u.mentions(f.params, "M") {
			defs = append(defs, u.testDef(name, span{f.name, u.end(f)}, f.name))
			defs = append(defs, u.goSubtests(f.body, name, 0)...)
		}
	}
	return defs
}

func isGoTestName(name string) bool {
	for _, prefix := range [...]string{"Test", "Example", "Fuzz", "Benchmark"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			return rest == "" || !unicode.IsLower([]rune(rest)[0])
		}
	}
	return false
}

func (u *unit) goSubtests(s span, parent string, depth int) []TestDef {
	var defs []TestDef
	for i := s.from; i < s.to && depth < maxNesting; i++ {
		if u.reads(i, ". Run (") && u.at(i+3).kind == quoted && u.is(i+4, ",") {
			name, args := parent+"/"+strings.ReplaceAll(unquote(u.text(i+3)), " ", "_"), u.inside(i+2)
			defs = append(defs, u.testDef(name, args, i+3))
			defs = append(defs, u.goSubtests(args, name, depth+1)...)
			i = args.to
		}
	}
	return defs
}

func (u *unit) scriptTests(s span, suites []string) []TestDef {
	const suiteWords, testWords = "describe suite context xdescribe fdescribe", "it test specify xit fit xtest"
	var defs []TestDef
	for i := s.from; i < s.to && len(suites) < maxNesting; i++ {
		if !u.is(i, suiteWords) && !u.is(i, testWords) || u.is(i-1, ".") && !u.is(i-2, "t test Deno") {
			continue
		}
		open := u.callAfterModifiers(i + 1)
		if !u.is(open, "(") || u.at(open+1).kind != quoted && !u.is(i, suiteWords) {
			continue
		}
		names, args := append(slices.Clone(suites), unquote(u.text(open+1))), u.inside(open)
		if u.is(i, testWords) && !u.is(i+2, "describe") {
			defs = append(defs, u.testDef(strings.Join(names, " > "), span{i + 1, args.to + 1}, open+1))
		}
		defs = append(defs, u.scriptTests(args, names)...)
		i = args.to
	}
	return defs
}

// callAfterModifiers steps over the likes of .skip and .each(table).
func (u *unit) callAfterModifiers(i int) int {
	for steps := 0; u.is(i, ".") && steps < maxNesting; steps++ {
		if i += 2; u.is(i-1, "each for skipIf runIf") {
			i = u.skip(i)
		}
	}
	return i
}

func (u *unit) batsTests() []TestDef {
	var defs []TestDef
	for i := range u.level(u.all()) {
		if u.reads(i, "@ test") && u.is(i+3, "{") {
			defs = append(defs, u.testDef(unquote(u.text(i+2)), span{i + 2, u.skip(i + 3)}, i+2))
		}
	}
	return defs
}

// methodTests finds tests that are functions, marked by their name or by an annotation.
func (u *unit) methodTests(separator string) []TestDef {
	functions := u.functions()
	owners, classes := u.owners(functions), map[int]string{}
	for i := range u.tokens {
		if u.is(i, "class object") && !u.is(i-1, ". ::") {
			classes[u.seek(i, "{ ;")] = u.text(i + 1)
		}
	}
	var defs []TestDef
	for _, f := range functions {
		if owners[f.name] >= 0 {
			continue
		}
		name, start := unquote(u.text(f.name)), u.declarationStart(f.name)
		annotated := u.lang == jvm && u.mentions(span{start, f.name}, "Test ParameterizedTest RepeatedTest TestFactory TestTemplate")
		if !annotated && !strings.HasPrefix(name, "test") {
			continue
		}
		for open, depth := u.parent[f.name], 0; open >= 0 && classes[open] != "" && depth < maxNesting; open, depth = u.parent[open], depth+1 {
			name = classes[open] + separator + name
		}
		defs = append(defs, u.testDef(name, span{start, u.end(f)}, f.name))
	}
	return defs
}

// declarationStart goes back from a function's name over its decorators or annotations.
func (u *unit) declarationStart(name int) int {
	start := name
	for i, steps := name-1, 0; i >= 0 && steps < lookahead; i, steps = min(i, u.partner[i])-1, steps+1 {
		switch {
		case u.is(i, "{ } = def fun") && i < name-1, u.is(i, "{ } ;") && (u.lang != python || !u.is(i+1, "@ def async")):
			return start
		case u.is(i, "@ def async"):
			start = i
		}
	}
	return start
}
