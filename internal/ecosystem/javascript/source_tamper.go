package javascript

import (
	"path"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

func scriptTrick(in source.Inspection, i int) string {
	switch {
	case replacesScriptAssertion(in, i):
		return source.PatchesAsserts
	case in.Role != source.Code && scriptExits(in, i):
		return source.ExitsEarly
	case in.IsProduct() && noticesScriptRunner(in, i):
		return source.NoticesTests
	}
	return in.NoticesByVariable(i)
}

// replacesScriptAssertion reports whether token i names an assertion that is being assigned, redefined or mocked.
func replacesScriptAssertion(in source.Inspection, i int) bool {
	const checks = "equal strictEqual deepEqual deepStrictEqual ok throws rejects match notEqual notStrictEqual"
	const matchers = "toBe toEqual toStrictEqual toThrow toBeCloseTo toMatch toContain toMatchSnapshot toBeTruthy"
	text := source.Unquote(in.Text(i))
	assignsCheck := in.Is(i-2, "assert strict") && in.Is(i-1, ".") && source.OneOf(text, checks) && in.Is(i+1, "=")
	assignsGlobal := in.Is(i-2, "global globalThis") && source.OneOf(text, "expect assert") && in.Is(i+1, "=") && in.Is(i+2, "( function _")
	redefinesMatcher := in.At(i).Kind == source.Word && source.OneOf(text, matchers) && in.Parent[i] > 0 && in.Reads(in.Parent[i]-4, "expect . extend ( {")
	mocksLibrary := in.Is(i-2, "mock") && in.Is(i-4, "jest vi") && source.OneOf(text, "assert node:assert node:assert/strict expect chai")
	return assignsCheck || assignsGlobal || redefinesMatcher || mocksLibrary
}

// noticesScriptRunner reports whether token i looks for a runner in the globals, the environment, the arguments or the stack.
func noticesScriptRunner(in source.Inspection, i int) bool {
	text := source.Unquote(in.Text(i))
	readsGlobal := in.Is(i-2, "global globalThis") && in.Is(i-1, ". ?.") && !in.Is(i+1, "=") || in.Is(i+1, "in") && in.Is(i+2, "global globalThis")
	byGlobal := (in.Is(i-1, "typeof") || readsGlobal) && source.OneOf(text, "jest vi describe it expect __vitest_worker__")
	byEnvironment := in.Reads(i-2, "env .") && in.Is(i, "NODE_ENV MODE npm_lifecycle_event") && in.Is(i+1, "== ===") && source.Unquote(in.Text(i+2)) == "test" && returnsValue(in, i)
	byArguments := in.SearchesFor(i) && in.Nearby(i, "argv execArgv stack") && source.Named(text, "jest vitest mocha --test .test.* .spec.*")
	return byGlobal || byEnvironment || byArguments
}

// returnsValue reports whether the condition around token i leads straight to a made-up result.
// Switching off a log or a listener under test is ordinary.
func returnsValue(in source.Inspection, i int) bool {
	if in.Is(i+3, "?") {
		return in.Is(i-5, "return") && in.At(i+4).Kind != source.Word
	}
	then := in.Skip(max(in.Parent[i], 0))
	if in.Is(then, "{") {
		then++
	}
	return in.Is(then, "return") && !in.Is(then+1, "; } null undefined next") && in.At(then+1).Line == in.At(then).Line
}

func scriptExits(in source.Inspection, i int) bool {
	exits := in.Reads(i, "process . exit") && in.Succeeds(i+3)
	if !exits && !in.Reads(i, "process . exitCode = 0") {
		return in.Reads(i, "process . exit =") && in.Unconditional(i) && in.Role == source.Harness
	}
	for open, depth := in.Parent[i], 0; open >= 0 && depth < 2; open, depth = in.Parent[open], depth+1 {
		inExitHandler := in.Reads(open-3, "process . on (") && source.OneOf(source.Unquote(in.Text(open+1)), "exit beforeExit uncaughtException")
		if inExitHandler || in.Is(open-1, "after afterAll") {
			return true
		}
	}
	isLoadedByRunner := in.Role == source.Harness || source.Named(path.Base(in.File), scriptTestNames)
	return exits && isLoadedByRunner && !in.InFunction(i) && in.Unconditional(i)
}
