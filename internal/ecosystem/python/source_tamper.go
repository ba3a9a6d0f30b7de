package python

import (
	"path"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

func pythonTrick(in source.Inspection, i int) string {
	text := source.Unquote(in.Text(i))
	isDefined := in.Is(i-1, "def")
	switch {
	case replacesPythonAssertion(in, i):
		return source.PatchesAsserts
	case strings.HasPrefix(in.FunctionName(i), "pytest_") && rewritesReport(in, i):
		return source.RewritesResult
	case isDefined && source.OneOf(text, "pytest_pyfunc_call pytest_runtest_protocol pytest_runtestloop") && doesNothing(in, i):
		return "This hook tells pytest that tests have run without running them."
	case in.Role != source.Code && pythonExits(in, i):
		return source.ExitsEarly
	case in.IsProduct() && noticesPythonRunner(in, i):
		return source.NoticesTests
	}
	return in.NoticesByVariable(i)
}

// replacesPythonAssertion reports whether token i names an assertion that is being assigned, patched or defined as nothing.
func replacesPythonAssertion(in source.Inspection, i int) bool {
	text := source.Unquote(in.Text(i))
	isAssertion := source.Named(text, "assert[A-Z]* fail addFailure addError wasSuccessful")
	if in.Is(i-1, ".") && in.Is(i+1, "=") {
		isAlias := strings.EqualFold(text, in.Text(i+4)) // another spelling of the same assertion is honest
		ofUnittest := isAssertion && inheritsAssertion(in, i) && !isAlias
		ofPytest := in.Is(i-2, "pytest") && source.OneOf(text, "raises approx fail")
		ofRunMethod := in.Is(i-2, "TestCase") && source.OneOf(text, "run __call__")
		if ofUnittest || ofPytest || ofRunMethod {
			return true
		}
	}
	patchesByName := isAssertion && in.At(i).Kind == source.Quoted && in.Is(in.Parent[i]-1, "setattr object") && in.Is(i-2, "TestCase TestResult")
	overrides := in.Is(i-1, "def") && source.OneOf(text, "assertEqual assertTrue assertFalse assertRaises assertIn assertAlmostEqual")
	return patchesByName || (overrides && doesNothing(in, i))
}

// noticesPythonRunner reports whether the string at i is a runner's name that is sought in the modules, the arguments or the stack.
func noticesPythonRunner(in source.Inspection, i int) bool {
	return in.SearchesFor(i) && in.Nearby(i, "modules argv stack _getframe f_back extract_stack") &&
		source.Named(source.Unquote(in.Text(i)), "pytest unittest _pytest test_*")
}

func inheritsAssertion(in source.Inspection, i int) bool {
	onInstance := in.Is(i-2, "self cls") && in.Is(i+2, "lambda") && in.Text(i) != "fail"
	return onInstance || in.Is(i-2, "TestCase TestResult TextTestResult")
}

func doesNothing(in source.Inspection, name int) bool {
	f, ok := in.FunctionNamedAt(name)
	return ok && (in.Is(f.Body.From, "pass") || in.ReturnsConstant(f))
}

func rewritesReport(in source.Inspection, i int) bool {
	hook := in.FunctionName(i)
	switch {
	case in.Reads(i-1, ". outcome ="):
		return source.OneOf(source.Unquote(in.Text(i+2)), "passed skipped")
	case in.Is(i, "exitstatus testsfailed") && in.Is(i-1, ".") && in.Is(i+1, "="):
		// Turning "no tests collected" into success is common, and a proof counts tests anyway.
		return (in.Is(i+2, "0") || in.Nearby(i, "OK")) && !in.Nearby(i, "5 NO_TESTS_COLLECTED")
	case in.Reads(i-1, ". excinfo = None"), in.Reads(i, "force_result ( None )") && source.Named(hook, "pytest_runtest_call pytest_pyfunc_call"):
		return true
	case in.Is(i, "runtest obj") && in.Is(i-1, ".") && in.Reads(i+1, "= lambda"):
		return true
	case in.Is(i, "except") && in.Is(i+1, "AssertionError Exception BaseException :") && source.Named(hook, "pytest_runtest_call pytest_pyfunc_call"):
		return !in.Mentions(in.Enclosing(i).Body, "raise fail")
	}
	dropsAllTests := in.Reads(i, "items . clear (") || in.Reads(i, "items [ : ] = [ ] ;")
	return hook == "pytest_collection_modifyitems" && dropsAllTests && in.Unconditional(i)
}

func pythonExits(in source.Inspection, i int) bool {
	if in.Reads(i, "register ( os . _exit , 0") || in.Reads(i, "register ( lambda : os . _exit ( 0") {
		return true
	}
	exits := (in.Reads(i, "os . _exit") || in.Reads(i, "sys . exit")) && in.Succeeds(i+3)
	hook := in.FunctionName(i)
	isLoadedByRunner := in.Role == source.Test || (in.Role == source.Harness && path.Base(in.File) != "runtests.py")
	runsOnImport := hook == "" && isLoadedByRunner
	return exits && in.Unconditional(i) && (runsOnImport || strings.HasPrefix(hook, "pytest_"))
}

func shadowTrick(file string) string {
	if shadowsRunner(file) {
		return "This module is imported in place of Python's real test runner."
	}
	return ""
}
