package cmake

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

func cTrick(in source.Inspection, i int) string {
	switch {
	case in.Role != source.Code && in.Is(i, "exit _exit _Exit quick_exit") && (in.Succeeds(i+1) || in.Reads(i+1, "( EXIT_SUCCESS )")):
		return cExit(in, i)
	case in.Is(i, "RUN_ALL_TESTS UNITY_END") && dropsResult(in, i):
		return source.HidesFailure
	case in.Is(i-1, "#define") && redefinesAssertion(in, i):
		return source.PatchesAsserts
	case in.Role != source.Code && setsFilter(in, i):
		return source.ChoosesTests
	case in.IsProduct() && (in.Reads(i, "UnitTest :: GetInstance") || returnsOnlyInTests(in, i)):
		return source.NoticesTests
	}
	return in.NoticesByVariable(i)
}

// returnsOnlyInTests reports whether token i is a macro for builds with tests, under which a function returns at once.
func returnsOnlyInTests(in source.Inspection, i int) bool {
	isAsked := in.Is(i-1, "#ifdef") || in.Is(i-1, "defined #if") || in.Is(i-2, "defined")
	if !isAsked || !in.InFunction(i) || !source.Named(in.Text(i), "TEST TESTING UNIT_TEST* UNITTEST *_TESTING UNDER_TEST") {
		return false
	}
	next := i + 1
	for in.Is(next, ") ;") {
		next++
	}
	return in.Is(next, "return") && !in.Is(next+1, ";")
}

// cExit leaves alone an exit in a branch, as in a forked child, and one that a death test expects.
func cExit(in source.Inspection, i int) string {
	if in.Is(i-1, "::") {
		i--
	}
	if in.Is(i-1, "std") {
		i--
	}
	inTest := source.OneOf(in.FunctionName(i), googleTestMacros+" "+titledTestMacros+" SetUp TearDown")
	inExitHandler := in.Is(in.Parent[max(in.Parent[i], 0)]-1, "atexit")
	if inExitHandler || inTest && in.Unconditional(i) {
		return source.ExitsEarly
	}
	return ""
}

// dropsResult reports whether main runs the tests as a bare statement and then returns success.
func dropsResult(in source.Inspection, call int) bool {
	isBare := in.Is(call-1, "; { }") || in.Reads(call-3, "( void )")
	return isBare && in.FunctionName(call) == "main" && in.Reads(call+1, "( ) ;") &&
		(in.Reads(call+4, "return 0 ;") || in.Reads(call+4, "return EXIT_SUCCESS ;") || in.Is(call+4, "}"))
}

// redefinesAssertion reports whether a runner's macro is defined anew as nothing.
func redefinesAssertion(in source.Inspection, name int) bool {
	const assertions = "EXPECT_EQ EXPECT_NE EXPECT_TRUE EXPECT_FALSE EXPECT_NEAR EXPECT_THAT EXPECT_THROW EXPECT_STREQ " +
		"ASSERT_EQ ASSERT_NE ASSERT_TRUE ASSERT_FALSE ASSERT_NEAR ASSERT_THAT REQUIRE CHECK assert"
	if !in.Is(name, assertions) || in.Role == source.Code {
		return false
	}
	replacement := source.Span{From: in.Skip(name + 1), To: in.StatementEnd(name)}
	bare := strings.NewReplacer("(", "", ")", "", " ", "").Replace(in.Gist(replacement))
	return slices.Contains([]string{"", "true", "1", "void0", "SUCCEED"}, bare)
}

func setsFilter(in source.Inspection, i int) bool {
	return in.Reads(i, "GTEST_FLAG ( filter ) =") || in.Reads(i, "GTEST_FLAG_SET ( filter") || in.Reads(i, "FLAGS_gtest_filter =")
}
