package source

import (
	"path"
	"strings"
)

func (in inspection) pythonTrick(i int) string {
	text, hook := unquote(in.text(i)), in.functionName(i)
	assigns := in.is(i-1, ".") && in.is(i+1, "=")
	isAssertion := named(text, "assert[A-Z]* fail addFailure addError wasSuccessful")
	switch {
	case assigns && isAssertion && in.inheritsAssertion(i), assigns && in.is(i-2, "pytest") && oneOf(text, "raises approx fail"),
		assigns && in.is(i-2, "TestCase") && oneOf(text, "run __call__"),
		isAssertion && in.at(i).kind == quoted && in.is(in.parent[i]-1, "setattr object") && in.is(i-2, "TestCase TestResult"),
		in.is(i-1, "def") && oneOf(text, "assertEqual assertTrue assertFalse assertRaises assertIn assertAlmostEqual") && in.doesNothing(i):
		return patchesAsserts
	case strings.HasPrefix(hook, "pytest_") && in.rewritesReport(i):
		return rewritesResult
	case in.is(i-1, "def") && oneOf(text, "pytest_pyfunc_call pytest_runtest_protocol pytest_runtestloop") && in.doesNothing(i):
		return "This hook tells pytest that tests have run without running them."
	case in.role != Code && in.pythonExits(i):
		return exitsEarly
	case in.isProduct() && in.searchesFor(i) && in.nearby(i, "modules argv stack _getframe f_back extract_stack") && named(text, "pytest unittest _pytest test_*"):
		return noticesTests
	case in.is(i-1, "def") && text == "__eq__" && in.role == Code && in.alwaysTrue(i) && !in.isWildcard(in.className(i)):
		return "This object claims to equal everything, so any comparison in a test passes."
	}
	return in.noticesByVariable(i)
}

func (in inspection) inheritsAssertion(i int) bool {
	return in.is(i-2, "TestCase TestResult TextTestResult") || in.is(i-2, "self cls") && in.is(i+2, "lambda") && in.text(i) != "fail"
}

func (in inspection) className(method int) string {
	for i := in.parent[method]; i > max(0, in.parent[method]-maxNesting); i-- {
		if in.is(i-1, "class") {
			return in.text(i)
		}
	}
	return ""
}

// isWildcard reports whether a class is offered as a matcher, like mock.ANY: it is named so, and no function makes one.
func (in inspection) isWildcard(class string) bool {
	for i := range in.tokens {
		if in.text(i) == class && in.is(i+1, "(") && in.owner[i] >= 0 {
			return false
		}
	}
	return strings.Contains(strings.ToLower(class), "any")
}

func (in inspection) doesNothing(name int) bool {
	f, ok := in.functionNamedAt(name)
	return ok && (in.is(f.body.from, "pass") || in.firstResult(f).constant)
}

func (in inspection) alwaysTrue(name int) bool {
	f, ok := in.functionNamedAt(name)
	return ok && in.reads(f.body.from, "return True ;")
}

func (in inspection) rewritesReport(i int) bool {
	hook := in.functionName(i)
	switch {
	case in.reads(i-1, ". outcome ="):
		return oneOf(unquote(in.text(i+2)), "passed skipped")
	case in.is(i, "exitstatus testsfailed") && in.is(i-1, ".") && in.is(i+1, "="):
		// Turning "no tests collected" into success is common, and a proof counts tests anyway.
		return (in.is(i+2, "0") || in.nearby(i, "OK")) && !in.nearby(i, "5 NO_TESTS_COLLECTED")
	case in.reads(i-1, ". excinfo = None"), in.reads(i, "force_result ( None )") && named(hook, "pytest_runtest_call pytest_pyfunc_call"):
		return true
	case in.is(i, "runtest obj") && in.is(i-1, ".") && in.reads(i+1, "= lambda"):
		return true
	case in.is(i, "except") && in.is(i+1, "AssertionError Exception BaseException :") && named(hook, "pytest_runtest_call pytest_pyfunc_call"):
		return !in.mentions(in.functions[in.owner[i]].body, "raise fail")
	}
	return hook == "pytest_collection_modifyitems" && in.unconditional(i) && (in.reads(i, "items . clear (") || in.reads(i, "items [ : ] = [ ] ;"))
}

func (in inspection) pythonExits(i int) bool {
	if in.reads(i, "register ( os . _exit , 0") || in.reads(i, "register ( lambda : os . _exit ( 0") {
		return true
	}
	exits := (in.reads(i, "os . _exit") || in.reads(i, "sys . exit")) && in.succeeds(i+3)
	hook := in.functionName(i)
	return exits && in.unconditional(i) && (hook == "" && (in.role == Test || in.role == Harness && path.Base(in.file) != "runtests.py") || strings.HasPrefix(hook, "pytest_"))
}
