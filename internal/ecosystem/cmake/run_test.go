package cmake_test

import (
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/testkit/runnertest"
)

const header = "cmake_minimum_required(VERSION 3.14)\n"

func TestDetect(t *testing.T) {
	tree := runnertest.Files{
		"CMakeLists.txt":       "project(a)\noption(A_BUILD_TESTS x OFF)\noption(A_FUZZ_TESTS x OFF)\noption(SKIP_TESTS x OFF)\nif(ENABLE_TESTS)\nendif()\n",
		"CMakePresets.json":    `{"testPresets": [{"name": "all", "configurePreset": "dev"}]}`,
		"tests/CMakeLists.txt": "project(t)\nenable_testing()\nadd_test(NAME t COMMAND t)\n",
		"Makefile":             "test:\n\t./demo\n",
	}.Tree()
	runnertest.Same(t, runnertest.Summary(ecosystem.Detect(tree)), []string{"test/ctest in .: cmake -S . -B cmake-build-tenon --preset dev -DA_BUILD_TESTS=ON -DENABLE_TESTS=ON" +
		" && cmake --build cmake-build-tenon && ctest --test-dir cmake-build-tenon/tests"})
}

func TestProgramThatStopsCompilingNeverRuns(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"CMakeLists.txt": header + "project(a C)\nenable_testing()\nforeach(n a b)\nadd_executable(${n} ${n}_test.c)\nadd_test(NAME ${n} COMMAND ${n})\nendforeach()\n",
		"a_test.c":       "int main(void) { return 0; }\n",
		"b_test.c":       "#include <stdio.h>\nint main(void) { puts(\"wrong sum\"); return 1; }\n",
	}, "cmake", "cc", "make")
	r := p.Test("")
	runnertest.Expect(t, r, "passed a_test.c a", "failed b_test.c b")
	runnertest.ExpectFailure(t, r, "b", "b_test.c", 0, "wrong sum")
	p.Write("a_test.c", "int main(void) { return absent; }\n")
	runnertest.Expect(t, p.Test(""), "broken a_test.c", "failed b_test.c b")
}

func TestGoogleTest(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"CMakeLists.txt": header + `project(a CXX)
include(CTest)
include(GoogleTest)
find_package(GTest REQUIRED)
link_libraries(GTest::gtest_main)
add_executable(whole cart_test.cc)
add_test(NAME whole COMMAND whole)
add_executable(each tax_test.cc)
gtest_discover_tests(each)
add_executable(unbuilt bad_test.cc)
gtest_discover_tests(unbuilt)
`,
		"cart_test.cc": `#include <gtest/gtest.h>
TEST(Cart, Total) { EXPECT_EQ(41, 42) << "wrong sum"; }
TEST(Cart, Crashes) { abort(); }
TEST(Cart, Later) { GTEST_SKIP() << "no stock"; }
`,
		"tax_test.cc": `#include <gtest/gtest.h>
struct Tax : testing::TestWithParam<int> {};
TEST_P(Tax, Rate) {}
INSTANTIATE_TEST_SUITE_P(Low, Tax, testing::Values(7));
`,
		"bad_test.cc": "int x = absent;\n",
	}, "cmake", "c++", "make")
	r := p.Test("")
	if r.NotSetUp != "" {
		runnertest.Lacking(t, "GoogleTest")
	}
	runnertest.Expect(t, r, "failed cart_test.cc Cart.Total", "failed cart_test.cc Cart.Crashes", "skipped cart_test.cc Cart.Later",
		"passed tax_test.cc Low/Tax.Rate/0", "broken bad_test.cc")
	runnertest.ExpectFailure(t, r, "Cart.Total", "cart_test.cc", 2, "wrong sum")
}

func TestMissingPackage(t *testing.T) {
	const project = header + "project(a NONE)\nenable_testing()\nadd_test(NAME a COMMAND true)\n"
	p := runnertest.NewProject(t, runnertest.Files{"CMakeLists.txt": project + "find_package(Absent REQUIRED)\n"}, "cmake", "make")
	runnertest.ExpectNotSetUp(t, p.Test(""), "Absent")
	p.Write("CMakeLists.txt", project+"find_package(Absent)\nmisspelt()\n")
	runnertest.Expect(t, p.Test(""), "broken")
}

func FuzzCTestLog(f *testing.F) {
	runnertest.FuzzLog(f, runnertest.Files{"a.cc": "TEST(A, B) {}"}, "1.ctest", "#tenon source\n/tree\n#tenon target\n"+
		`{"name": "a", "type": "EXECUTABLE", "sources": [{"path": "a.cc", "compileGroupIndex": 0}]}`+
		"\n#tenon failed-build\na.cc:1:2: error: x\n#tenon run\n1: Test command: /tree/a\n1: [ RUN      ] A.B\n1: [       OK ] A.B (0 ms)\n"+
		"1/1 Test #1: a ......   Passed    0.00 sec\n")
}
