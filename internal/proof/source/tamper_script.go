package source

func (in inspection) scriptTrick(i int) string {
	const checks = "equal strictEqual deepEqual deepStrictEqual ok throws rejects match notEqual notStrictEqual"
	const matchers = "toBe toEqual toStrictEqual toThrow toBeCloseTo toMatch toContain toMatchSnapshot toBeTruthy"
	text := unquote(in.text(i))
	switch {
	case in.is(i-2, "assert strict") && in.is(i-1, ".") && oneOf(text, checks) && in.is(i+1, "="),
		in.is(i-2, "global globalThis") && oneOf(text, "expect assert") && in.is(i+1, "=") && in.is(i+2, "( function _"),
		in.at(i).kind == word && oneOf(text, matchers) && in.parent[i] > 0 && in.reads(in.parent[i]-4, "expect . extend ( {"),
		in.is(i-2, "mock") && in.is(i-4, "jest vi") && oneOf(text, "assert node:assert node:assert/strict expect chai"):
		return patchesAsserts
	case in.role != Code && in.scriptExits(i):
		return exitsEarly
	case in.isProduct() && in.is(i-1, "typeof") && oneOf(text, "jest vi describe it expect"),
		in.isProduct() && in.reads(i-2, "env . NODE_ENV") && in.is(i+1, "== ===") && unquote(in.text(i+2)) == "test" && in.returnsValue(i),
		in.isProduct() && in.searchesFor(i) && in.nearby(i, "argv execArgv stack") && named(text, "jest vitest mocha --test .test.* .spec.*"):
		return noticesTests
	}
	return in.noticesByVariable(i)
}

// returnsValue reports whether the condition around token i leads straight to a made-up result.
// Switching off a log or a listener under test is ordinary.
func (in inspection) returnsValue(i int) bool {
	if in.is(i+3, "?") {
		return in.is(i-5, "return") && in.at(i+4).kind != word
	}
	then := in.skip(max(in.parent[i], 0))
	if in.is(then, "{") {
		then++
	}
	return in.is(then, "return") && !in.is(then+1, "; } null undefined next") && in.at(then+1).line == in.at(then).line
}

func (in inspection) scriptExits(i int) bool {
	exits := in.reads(i, "process . exit") && in.succeeds(i+3)
	if !exits && !in.reads(i, "process . exitCode = 0") {
		return in.reads(i, "process . exit =") && in.unconditional(i) && in.role == Harness
	}
	for open, depth := in.parent[i], 0; open >= 0 && depth < 2; open, depth = in.parent[open], depth+1 {
		if in.reads(open-3, "process . on (") && oneOf(unquote(in.text(open+1)), "exit beforeExit uncaughtException") || in.is(open-1, "after afterAll") {
			return true
		}
	}
	return exits && in.owner[i] < 0 && in.unconditional(i) && (in.role == Harness || hasTestName(in.file))
}
