package golang

import (
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

func goTrick(in source.Inspection, i int) string {
	text := source.Unquote(in.Text(i))
	switch {
	case (in.Reads(i, "os . Exit") || in.Reads(i, "syscall . Exit")) && in.Succeeds(i+3):
		return goExit(in, i)
	case in.Role == source.Code:
		if in.IsProduct() && noticesGoTest(in, i) {
			return source.NoticesTests
		}
	case in.Reads(i-1, "func TestMain (") && in.Mentions(in.Inside(i+1), "M"):
		return goTestMainTrick(in, i)
	case in.Is(i-2, "Set") && in.Is(i-4, "flag") && source.OneOf(text, "test.run test.skip test.list"):
		return source.ChoosesTests
	}
	return ""
}

func goExit(in source.Inspection, i int) string {
	name := in.FunctionName(i)
	switch {
	case name == "init" && in.Unconditional(i), name == "" && in.Role != source.Code && in.Is(in.Partner[max(in.Parent[i], 0)]+1, "("):
		return source.ExitsEarly
	case name == "TestMain" && (in.Unconditional(i) || in.Is(i-1, "defer")):
		// It is honest only after a branch that has dealt with failure.
		before := source.Span{From: in.Enclosing(i).Body.From, To: i}
		if !in.Mentions(before, "Exit Fatal Fatalf panic VerifyTestMain") || in.Is(i-1, "defer") {
			return source.ExitsEarly
		}
	case isGoTestName(name) && in.Role != source.Code && in.Unconditional(i) && !strings.Contains(name, "Helper") && !in.Nearby(i, "Getenv Args"):
		return source.ExitsEarly
	}
	return ""
}

func goTestMainTrick(in source.Inspection, name int) string {
	f, ok := in.FunctionNamedAt(name)
	if !ok || in.Mentions(f.Body, in.Text(f.Params.From)) {
		return ""
	}
	return "TestMain never runs the tests."
}

func mentionsTestingType(src string) bool {
	return strings.Contains(src, "*testing.T") || strings.Contains(src, "testing.TB")
}

// noticesGoTest reports whether token i asks if a test is running, or looks for one in the flags, the program's name or the stack.
func noticesGoTest(in source.Inspection, i int) bool {
	if in.Reads(i, "testing . Testing (") {
		return true
	}
	if !in.SearchesFor(i) {
		return false
	}
	text := source.Unquote(in.Text(i))
	namesTestProgram := source.Named(text, ".test .test.exe -test.* _test.go testing.tRunner")
	namesTestFlag := source.OneOf(text, "test.v test.run") || in.Is(i-2, "Lookup") && in.Is(i-4, "flag CommandLine") && strings.HasPrefix(text, "test.")
	return namesTestFlag || (namesTestProgram && in.Nearby(i, "Args Executable Caller Stack FuncForPC"))
}
