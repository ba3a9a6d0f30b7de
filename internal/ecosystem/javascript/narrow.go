package javascript

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// affectedJS finds the test files that a change can affect. It goes by the packages of a workspace, and trusts each to
// declare the others that it imports.
func affectedJS(_ context.Context, x *runner.Execution, c runner.Call, changed []string) ([]string, bool) {
	w, ok := workspaceAround(x.Kits(), x.Tree, x.Dir)
	if !ok || slices.ContainsFunc(changed, func(file string) bool { return path.Base(file) == "package.json" }) {
		return nil, false
	}
	reached, ok := w.needs.ReachedFrom(changed)
	if !ok {
		return nil, false
	}
	if x.Dir != w.dir {
		member, known := w.needs.Owner(path.Join(x.Dir, "package.json"))
		return nil, known && !reached[member]
	}
	if !findsTestsByName(c) {
		return nil, false
	}
	var units []string
	for _, file := range x.Kits().ListFiles(x.Tree) {
		member, inMember := w.needs.Owner(file)
		if paths.Within(w.dir, file) && isJSTest(file) && (!inMember || reached[member]) {
			units = append(units, file)
		}
	}
	return units, len(units) > 0
}

// findsTestsByName reports whether the files that a call takes for tests can be told from their names.
func findsTestsByName(c runner.Call) bool {
	return len(jsOperands(c)) == 0 && !runner.OneOf(c.Runner, mocha, ava, tape)
}

func takesForJSUnit(c runner.Call, file string) (is, certain bool) {
	return isJSTest(file), findsTestsByName(c)
}

func jsOperands(c runner.Call) []runner.Word {
	found := c.Operands("test", "test-only", "test-force-exit", "experimental-test-coverage", "experimental-strip-types", "enable-source-maps",
		"no-warnings", "run", "ci", "coverage", "verbose", "silent", "runInBand", "i", "forceExit", "detectOpenHandles", "passWithNoTests", "globals",
		"serial", "s", "v", "tap", "fail-fast", "no-worker-threads", "watch")
	if c.Runner == vitest && len(found) > 0 && runner.OneOf(found[0].Text, "run", "watch", "dev") {
		return found[1:]
	}
	return found
}

// withoutCoverage drops the coverage tool that starts a runner, as a share of the tests would miss its threshold.
func withoutCoverage(c runner.Call) []runner.Edit {
	at := slices.IndexFunc(c.Words[:c.Program], func(w runner.Word) bool { return runner.OneOf(runner.ProgramName(w.Text), "c8", "nyc") })
	if at < 0 {
		return nil
	}
	if runner.ProgramName(c.Words[at].Text) == "nyc" {
		// It stays, since it may also load a compiler.
		return []runner.Edit{{Start: c.Words[c.Program].Start, End: c.Words[c.Program].Start, Text: "--no-check-coverage "}}
	}
	return []runner.Edit{{Start: c.Words[at].Start, End: c.Words[c.Program].Start}}
}

// narrowInHook leaves the choice to the hook, which still loads every file, since one may set up what the others need.
func narrowInHook(_ context.Context, x *runner.Execution, c runner.Call, chosen runner.Choice) (runner.Narrowing, bool) {
	return runner.OnePass(withoutCoverage(c)...), x.WriteSelection(chosen) == nil
}

// narrowJS runs the chosen files, and for Jest and Vitest only the chosen tests in them. The name filter of node:test would
// also leave out a chosen test's subtests, and AVA's has no way to escape its wildcards.
func narrowJS(_ context.Context, x *runner.Execution, c runner.Call, chosen runner.Choice) (runner.Narrowing, bool) {
	edits := withoutCoverage(c)
	var words, names []string
	for _, w := range jsOperands(c) {
		edits = append(edits, runner.Remove(w))
	}
	if c.Runner == jest {
		// A share of the tests would miss the coverage threshold.
		edits = append(edits, runner.RemoveWords(c, "--coverage")...)
		words = append(words, "--coverage=false", "--runTestsByPath")
	}
	if c.Runner == vitest && !slices.ContainsFunc(c.Arguments(), func(a string) bool { return strings.HasPrefix(a, "--coverage.enabled") }) {
		edits = append(edits, runner.RemoveWords(c, "--coverage")...)
		words = append(words, "--coverage.enabled=false")
	}
	if runner.OneOf(c.Runner, jest, vitest) && !c.HasFlag("t", "testNamePattern") {
		for _, name := range chosen.Names() {
			names = append(names, strings.ReplaceAll(regexp.QuoteMeta(name), " > ", "(?: | > )"))
		}
	}
	if len(names) > 0 {
		words = append(words, "--testNamePattern=^ ?(?:"+strings.Join(names, "|")+")$")
	}
	for _, unit := range chosen.Units() {
		words = append(words, "./"+runner.Relative(x.Dir, unit))
	}
	return runner.Narrowing{Passes: [][]runner.Edit{append(edits, runner.InsertAt(c.End(), words...))}, SkipsOthers: len(names) > 0}, true
}
