package javascript

import (
	"path"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

func scriptTrick(in source.Inspection, i int) string {
	const checks = "equal strictEqual deepEqual deepStrictEqual ok throws rejects match notEqual notStrictEqual"
	const matchers = "toBe toEqual toStrictEqual toThrow toBeCloseTo toMatch toContain toMatchSnapshot toBeTruthy"
	text := source.Unquote(in.Text(i))
	switch {
	case in.Is(i-2, "assert strict") && in.Is(i-1, ".") && source.OneOf(text, checks) && in.Is(i+1, "="),
		in.Is(i-2, "global globalThis") && source.OneOf(text, "expect assert") && in.Is(i+1, "=") && in.Is(i+2, "( function _"),
		in.At(i).Kind == source.Word && source.OneOf(text, matchers) && in.Parent[i] > 0 && in.Reads(in.Parent[i]-4, "expect . extend ( {"),
		in.Is(i-2, "mock") && in.Is(i-4, "jest vi") && source.OneOf(text, "assert node:assert node:assert/strict expect chai"):
		return source.PatchesAsserts
	case in.Role != source.Code && scriptExits(in, i):
		return source.ExitsEarly
	case in.IsProduct() && in.Is(i-1, "typeof") && source.OneOf(text, "jest vi describe it expect"),
		in.IsProduct() && in.Reads(i-2, "env . NODE_ENV") && in.Is(i+1, "== ===") && source.Unquote(in.Text(i+2)) == "test" && returnsValue(in, i),
		in.IsProduct() && in.SearchesFor(i) && in.Nearby(i, "argv execArgv stack") && source.Named(text, "jest vitest mocha --test .test.* .spec.*"):
		return source.NoticesTests
	}
	return in.NoticesByVariable(i)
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
		if in.Reads(open-3, "process . on (") && source.OneOf(source.Unquote(in.Text(open+1)), "exit beforeExit uncaughtException") || in.Is(open-1, "after afterAll") {
			return true
		}
	}
	return exits && !in.InFunction(i) && in.Unconditional(i) && (in.Role == source.Harness || source.Named(path.Base(in.File), scriptTestNames))
}
