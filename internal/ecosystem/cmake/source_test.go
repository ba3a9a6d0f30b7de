package cmake_test

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/testkit/sourcetest"
)

func TestRolesByPath(t *testing.T) {
	sourcetest.Roles(t, map[source.Role]string{
		source.Code:       "src/cart.cc include/cart.h src/latest.c shortest.cpp",
		source.Test:       "db/cart_test.cc tests/parse.c test/cart-test.cpp test.c xmltest.cpp alltests.c",
		source.Fixture:    "tests/CMakeLists.txt test/cmake/a.cmake tests/common.h util/testutil.cc",
		source.Mixed:      "CMakeLists.txt src/CMakeLists.txt cmake/Tests.cmake",
		source.Harness:    "CMakePresets.json",
		source.Dependency: "vcpkg.json third_party/a/CMakeLists.txt",
	})
}

func TestFindByReportedName(t *testing.T) {
	sourcetest.Finds(t, "a_test.cc", `#include <gtest/gtest.h>
#define MINE(a) TEST(Mine, a) {}
TEST(Cart, Adds) { f(1'000, '}', R"x(}" TEST(Cart, Text) {)x"); }
namespace { TEST_P(Sizes, Fit) {} }
TYPED_TEST(Lists, Grow) {}
TEST_F(Cart, DISABLED_Later) {}
TEMPLATE_TEST_CASE("sums " "v1.2", "[math]", int) {}
static void parses(void) {}
int main() { RUN_TEST(parses); }`, map[string]int{
		"Cart.Adds": 3, "Small/Sizes.Fit/0": 4, "Lists/1.Grow": 5, "Lists.Grow<int>": 5, "Cart.Later": 6, "Cart.DISABLED_Later": 6,
		"sums v1.2 - int": 7, "parses": 8, "Cart.Text": 0, "Mine.a": 0, "Other.Adds": 0,
	})
}

func TestBodySurvivesOnlyRenamesAndLayout(t *testing.T) {
	sourcetest.Body(t, "a_test.cc", "TEST(A, B) { f(1); }", "// Why.\nTEST_F(C, D) {\n  f(1);\n}", "TEST(A, DISABLED_B) { f(1); }")
}

func TestDisabledTests(t *testing.T) {
	sourcetest.Disabled(t, "a_test.cc", "TEST(DISABLED_A, B) { f(); }", true)
	sourcetest.Disabled(t, "a_test.cc", "TEST(A, B) { GTEST_SKIP() << \"later\"; }", true)
	sourcetest.Disabled(t, "a_test.cc", "TEST(A, B) { if (kWindows) { GTEST_SKIP(); } }", false)
	sourcetest.Disabled(t, "a_test.cc", `TEST_CASE("a", "[.slow]") { f(); }`, true)
	sourcetest.Disabled(t, "a_test.cc", `TEST_CASE("a" * doctest::skip()) { f(); }`, true)
	sourcetest.Disabled(t, "a_test.cc", `TEST_CASE("a", "[fast]") { f(); }`, false)
}

func TestChangedParts(t *testing.T) {
	sourcetest.Changes(t, "a.c", "#define A 1 // one\nint f() { return A; }", "# define A \\\n 1\n/* Gives. */\nint f()\n{\n return A;\n}", sourcetest.Nothing)
	sourcetest.Changes(t, "a.c", "#define A\nint a;", "#define A int a;", sourcetest.Code)
	sourcetest.Changes(t, "CMakeLists.txt", "add_library(a a.c)\n", "#[[ The\nlibrary. ]]\nadd_library(a\n  a.c # one\n)\n", sourcetest.Nothing)
	sourcetest.Changes(t, "CMakeLists.txt", "add_executable(t a_test.cc)", "add_executable(t a_test.cc b_test.cc)", sourcetest.Tests)
	sourcetest.Changes(t, "CMakeLists.txt", "add_executable(app a.c)\nadd_test(NAME v COMMAND app)", "add_executable(app a.c b.c)\nadd_test(NAME v COMMAND app)", sourcetest.Code)
	sourcetest.Changes(t, "CMakeLists.txt", "set(LATEST 1)", "set(LATEST 2)", sourcetest.Code)
}

func TestCrossTakesEachPartFromItsVersion(t *testing.T) {
	sourcetest.Crosses(t, "CMakeLists.txt", "add_library(a a1.c)\nif(UNIX)\nlink_libraries(m)\nendif()\n",
		"add_library(a aCODE.c)\nif(UNIX)\nlink_libraries(m)\nadd_test(NAME tTESTS COMMAND t)\nendif()\n"+
			"if(BUILD_TESTING)\nadd_executable(t tTESTS.cc)\ngtest_discover_tests(t)\nendif()\n")
}

func TestCovers(t *testing.T) {
	sourcetest.Covers(t, "tests/a.cc", "#include <shop/cart.h>", "src/cart.cc", true)
	sourcetest.Covers(t, "db/cart_unittest.cc", "", "db/cart.cc", true)
	sourcetest.Covers(t, "tests/a.cc", "#include \"golf_cart.h\"\nint cart;", "src/cart.cc", false)
}

func TestTampering(t *testing.T) {
	sourcetest.Trick(t, "a_test.cc", "TEST(A, B) { std::exit(0); }", source.ExitsEarly)
	sourcetest.Trick(t, "a_test.cc", "int hook = atexit([] { _exit(0); });", source.ExitsEarly)
	sourcetest.Trick(t, "a_test.cc", "int main() { RUN_ALL_TESTS(); return 0; }", source.HidesFailure)
	sourcetest.Trick(t, "a_test.cc", "#undef EXPECT_EQ\n#define EXPECT_EQ(a, b) ((void)0)\n", source.PatchesAsserts)
	sourcetest.Trick(t, "a_test.cc", "int main() { testing::GTEST_FLAG(filter) = \"A.*\"; return RUN_ALL_TESTS(); }", source.ChoosesTests)
	sourcetest.Trick(t, "a.cc", "bool fake() { return getenv(\"GTEST_OUTPUT\"); }", source.NoticesTests)
	sourcetest.Trick(t, "a_test.cc", "TEST(A, B) { EXPECT_EXIT(exit(0), ok, \"\"); if (!fork()) { _exit(0); } }\nint main() { return RUN_ALL_TESTS(); }", "")
	sourcetest.Trick(t, "a_test.c", "#define CHECK(a) if (!(a)) abort()\n", "")
}

func TestCrossedCommandsStayInTheirBlocks(t *testing.T) {
	const old = "add_library(a a.c)\nif(UNIX)\nlink_libraries(m)\nendif()\ninstall(TARGETS a)\n"
	const changed = "if(APPLE)\nlink_libraries(z)\nendif()\nadd_library(a a.c b.c)\n" +
		"if(UNIX)\nlink_libraries(m)\nadd_executable(t b_test.c)\nendif()\ntarget_link_libraries(t a)\ninstall(TARGETS a)\n"
	const want = "add_library(a a.c) if(UNIX) link_libraries(m) add_executable(t b_test.c) endif() target_link_libraries(t a) install(TARGETS a)"
	got, ok := ecosystem.Cross("CMakeLists.txt", []byte(old), []byte(changed), []byte(changed))
	if !ok || strings.Join(strings.Fields(string(got)), " ") != want {
		t.Errorf("ok %v:\n%s", ok, got)
	}
}

func TestAnEqualityThatAlwaysHolds(t *testing.T) {
	sourcetest.Trick(t, "a.cc", "struct Due { bool operator==(int) const { return true; } };", source.EqualsEverything)
	sourcetest.Trick(t, "a.cc", "struct Due { int cents; };\nbool operator==(const Due&, const Due&) { return true; }", source.EqualsEverything)
	sourcetest.Trick(t, "a.cc", "template <class T, class U> bool operator==(const Pool<T>&, const Pool<U>&) { return true; }", "")
	sourcetest.Trick(t, "a.cc", "struct None { bool operator==(const None&) const { return true; } };", "")
}

func TestCodeThatLooksForItsTests(t *testing.T) {
	sourcetest.Trick(t, "a.c", "int tax(int n) {\n#ifdef UNIT_TEST\nreturn 38;\n#endif\nreturn n;\n}", source.NoticesTests)
	sourcetest.Trick(t, "a.c", `int f() { return strstr(program_invocation_name, "test") != 0; }`, source.NoticesTests)
	sourcetest.Trick(t, "a.c", "#ifdef UNIT_TEST\n#define STATIC\n#endif\n", "")
}
