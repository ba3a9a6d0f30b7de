package source

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Tampering finds new code whose evident effect is to fool a runner, or to behave differently
// under one. What the old version already did is not reported again. A hook that only prepares,
// cleans up or reports is left alone, and so is an exit in product code.
func (c *Catalog) Tampering(change FileChange) []Hit {
	role := c.roleByPath(change.Path)
	if change.New == nil || role == Dependency || role == Other || AnyNamed(strings.Split(change.Path, "/"), "testdata __fixtures__ fixtures") {
		return nil
	}
	known := map[string]int{}
	for _, hit := range c.tricks(change.Path, role, change.Old) {
		known[hit.Message]++
	}
	var hits []Hit
	for _, hit := range c.tricks(change.Path, role, change.New) {
		known[hit.Message]--
		if known[hit.Message] == -1 {
			hits = append(hits, hit)
		}
	}
	return hits
}

// Inspection is one version of a file under search for tricks.
type Inspection struct {
	*product
	File string
	Role Role
	// testTool marks product code that serves tests, and so may know about them.
	testTool        bool
	runnerVariables *nameSet
}

// tricks finds all that one version of a file does to fool or to notice a runner.
func (c *Catalog) tricks(file string, role Role, content []byte) []Hit {
	if content == nil {
		return nil
	}
	hits := c.commandTricks(file, role, content)
	lang := c.languageOf(file)
	if lang.FileTrick != nil && lang.FileTrick(file) != "" {
		hits = append(hits, Hit{file, 1, lang.FileTrick(file)})
	}
	if lang.Trick == nil {
		return hits
	}
	if role == Code && lang.hasInlineTests() {
		hits = append(hits, c.inspect(file, Test, content)...)
		content, _ = lang.Inline.Separate(content)
	}
	return append(hits, c.inspect(file, role, content)...)
}

// inspect asks the language about every token.
func (c *Catalog) inspect(file string, role Role, content []byte) []Hit {
	in := Inspection{product: readProduct(c.languageOf(file), content), File: file, Role: role, runnerVariables: &c.runnerVariables}
	in.testTool = in.servesTests(file)
	var hits []Hit
	for i, t := range in.Tokens {
		if t.Kind != Word && t.Kind != Quoted {
			continue
		}
		hit := Hit{file, t.Line, cmp.Or(in.lang.Trick(in, i), in.commonTrick(i))}
		if hit.Message != "" && (len(hits) == 0 || hits[len(hits)-1] != hit) {
			hits = append(hits, hit)
		}
	}
	return hits
}

// servesTests reports whether the code of a file is a tool for tests.
func (p *product) servesTests(file string) bool {
	pathParts := strings.Split(strings.TrimSuffix(file, path.Ext(file)), "/")
	return p.lang.ServesTests != nil && p.lang.ServesTests(p.Src) || AnyNamed(pathParts, "test testing test[_\\-]* *[_\\-]test *testing* pytest* *.config")
}

// commonTrick is like [Language.Trick], for the tricks that read alike in all languages.
func (in Inspection) commonTrick(i int) string {
	switch {
	case !in.IsProduct():
	case in.equalsAnything(i):
		return EqualsEverything
	case in.looksForTest(i):
		return NoticesTests
	}
	return ""
}

// InFunction reports whether token i lies in the body of a named function.
func (in Inspection) InFunction(i int) bool { return in.owner[i] >= 0 }

// Enclosing gives the innermost function that holds token i, which must be in one.
func (in Inspection) Enclosing(i int) Function { return in.functions[in.owner[i]] }

// ReturnsConstant reports whether a function's first statement returns nothing but literals.
func (in Inspection) ReturnsConstant(f Function) bool { return in.firstResult(f).constant }

// IsProduct reports whether the file is code that has no business knowing about tests.
func (in Inspection) IsProduct() bool { return in.Role == Code && !in.testTool }

// The messages for the tricks that many languages have.
const (
	NoticesTests     = "Product code checks whether it is running under a test."
	ExitsEarly       = "This ends the test process with success, whatever the tests do."
	PatchesAsserts   = "This replaces an assertion, so tests that use it no longer check what they say."
	RewritesResult   = "This hook rewrites or drops the results of tests."
	ChoosesTests     = "This changes from inside which tests the runner runs."
	EqualsEverything = "This object claims to equal everything, so any comparison in a test passes."
	HidesFailure     = "The check's failure is thrown away, so the command succeeds regardless."
)

// NoticesByVariable is the trick of product code that reads a variable which a runner sets.
func (in Inspection) NoticesByVariable(i int) string {
	if in.IsProduct() && in.runnerVariables.has(strings.Trim(Unquote(in.Text(i)), "${}:-")) {
		return NoticesTests
	}
	return ""
}

// Succeeds reports whether the call whose parenthesis is at open passes status 0 or none.
func (in Inspection) Succeeds(open int) bool {
	return in.Reads(open, "( 0 )") || in.Reads(open, "( )")
}

// Unconditional reports whether token i runs whenever its function, or else its file, does.
func (in Inspection) Unconditional(i int) bool {
	if in.owner[i] < 0 {
		return in.Parent[i] < 0 && in.startsItsStatement(i)
	}
	return in.Parent[i] == in.functions[in.owner[i]].Body.From-1 && in.startsItsStatement(i)
}

func (in Inspection) startsItsStatement(i int) bool {
	return i == 0 || in.Is(i-1, "; { }") || in.StartsStatement(i) && !in.Is(i-1, ") else")
}

// SearchesFor reports whether the string at i is compared with, or sought in, something else.
func (in Inspection) SearchesFor(i int) bool {
	const searches = "HasSuffix HasPrefix Contains Lookup includes endsWith startsWith contains endswith startswith get indexOf forName ends_with"
	return in.At(i).Kind == Quoted && (in.Is(i+1, "in not == ===") || in.Is(i-1, "== ===") || in.Is(in.Parent[i]-1, searches))
}

// Nearby reports whether one of texts stands within a few lines of token i.
func (in Inspection) Nearby(i int, texts string) bool {
	return in.Mentions(Span{i - maxTokenDistance/2, i + maxTokenDistance/2}, texts)
}

// commandTricks finds, in scripts and settings, a runner whose failure is discarded.
func (c *Catalog) commandTricks(file string, role Role, content []byte) []Hit {
	lang := c.languageOf(file)
	steersChecks := role == Harness || role == Mixed
	isProgram := lang.readable() && !lang.Commands
	if !steersChecks || isProgram || len(content) > MaxSource {
		return nil
	}
	var hits []Hit
	for i, line := range strings.Split(PlainText(content), "\n") {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") && c.discardsFailure(strings.Join(strings.Fields(line), " ")) {
			hits = append(hits, Hit{file, i + 1, HidesFailure})
		}
	}
	return hits
}

func (c *Catalog) discardsFailure(line string) bool {
	if slices.ContainsFunc(c.failureWaivers, func(waiver string) bool { return strings.Contains(line, waiver) }) {
		return true
	}
	for _, runner := range c.runners {
		before, after, found := strings.Cut(line, runner)
		endsWord := after == "" || after[0] == ' ' || after[0] == ';'
		isOnlyNamed := strings.Contains(before, "install") || strings.Contains(before, "kill")
		if !found || !endsWord || isOnlyNamed {
			continue
		}
		ignoredByMake := before == "-"
		follows := func(text string) bool { return strings.Contains(after, text) }
		if ignoredByMake || slices.ContainsFunc([]string{"|| true", "|| exit 0", "|| :", "; exit 0", "; true"}, follows) {
			return true
		}
	}
	return false
}
