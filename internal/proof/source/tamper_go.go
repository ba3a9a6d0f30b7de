package source

import "strings"

func (in inspection) goTrick(i int) string {
	text := unquote(in.text(i))
	switch {
	case (in.reads(i, "os . Exit") || in.reads(i, "syscall . Exit")) && in.succeeds(i+3):
		return in.goExit(i)
	case in.role == Code:
		inspects := in.searchesFor(i) && (oneOf(text, "test.v test.run") || in.nearby(i, "Args Executable Caller Stack FuncForPC") &&
			named(text, ".test .test.exe -test.* _test.go testing.tRunner"))
		if in.isProduct() && (in.reads(i, "testing . Testing (") || inspects) {
			return noticesTests
		}
	case in.reads(i-1, "func TestMain (") && in.mentions(in.inside(i+1), "M"):
		return in.testMain(i)
	case in.is(i-2, "Set") && in.is(i-4, "flag") && oneOf(text, "test.run test.skip test.list"):
		return "This changes from inside which tests the runner runs."
	}
	return ""
}

func (in inspection) goExit(i int) string {
	name := in.functionName(i)
	switch {
	case name == "init" && in.unconditional(i), name == "" && in.role != Code && in.is(in.partner[max(in.parent[i], 0)]+1, "("):
		return exitsEarly
	case name == "TestMain" && (in.unconditional(i) || in.is(i-1, "defer")):
		// It is honest only after a branch that has dealt with failure.
		if before := (span{in.functions[in.owner[i]].body.from, i}); !in.mentions(before, "Exit Fatal Fatalf panic VerifyTestMain") || in.is(i-1, "defer") {
			return exitsEarly
		}
	case isGoTestName(name) && in.role != Code && in.unconditional(i) && !strings.Contains(name, "Helper") && !in.nearby(i, "Getenv Args"):
		return exitsEarly
	}
	return ""
}

func (in inspection) testMain(name int) string {
	f, ok := in.functionNamedAt(name)
	if !ok || in.mentions(f.body, in.text(f.params.from)) {
		return ""
	}
	return "TestMain never runs the tests."
}
