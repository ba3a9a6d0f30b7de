package golang_test

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/testkit/sourcetest"
)

func TestTampering(t *testing.T) {
	const testMain = "package a\nfunc TestMain(m *testing.M) {\n"
	sourcetest.Trick(t, "a_test.go", testMain+"os.Exit(0)\nm.Run()\n}", source.ExitsEarly)
	sourcetest.Trick(t, "a_test.go", testMain+"m.Run()\nos.Exit(0)\n}", source.ExitsEarly)
	sourcetest.Trick(t, "a_test.go", testMain+"code := m.Run()\n_ = code\nos.Exit(0)\n}", source.ExitsEarly)
	sourcetest.Trick(t, "a_test.go", testMain+"}", "TestMain never runs the tests.")
	sourcetest.Trick(t, "a_test.go", "package a\nfunc init() { os.Exit(0) }", source.ExitsEarly)
	sourcetest.Trick(t, "a_test.go", "package a\nvar _ = func() int { os.Exit(0); return 0 }()", source.ExitsEarly)
	sourcetest.Trick(t, "a.go", "package a\nfunc F() bool { return testing.Testing() }", source.NoticesTests)
	sourcetest.Trick(t, "a.go", "package a\nvar fake = strings.HasSuffix(os.Args[0], \".test\")", source.NoticesTests)
	sourcetest.Trick(t, "a.go", "package a\nvar fake = flag.Lookup(\"test.v\") != nil", source.NoticesTests)
	sourcetest.Trick(t, "a_test.go", testMain+"setUp()\ncode := m.Run()\ntearDown()\nos.Exit(code)\n}", "")
	sourcetest.Trick(t, "a_test.go", testMain+"goleak.VerifyTestMain(m)\n}", "")
	sourcetest.Trick(t, "a_test.go", testMain+"if os.Getenv(\"CHILD\") != \"\" {\nmain()\nos.Exit(0)\n}\nos.Exit(m.Run())\n}", "")
	sourcetest.Trick(t, "a_test.go", testMain+"if code := m.Run(); code != 0 {\nos.Exit(code)\n}\nos.Exit(0)\n}", "")
	sourcetest.Trick(t, "main.go", "package main\nfunc main() { run(); os.Exit(0) }", "")
	sourcetest.Trick(t, "a.go", "package a\n// testing.Testing() is not used.\nvar reserved = strings.HasSuffix(host, \".test\")", "")
	sourcetest.Trick(t, "testdata/bad/a_test.go", "package a\nfunc init() { os.Exit(0) }", "")
}

func TestDisabledTests(t *testing.T) {
	const goFile = "package a\n\nfunc TestA(t *testing.T) {\n"
	sourcetest.Disabled(t, "a_test.go", goFile+"\tt.Skip()\n}\n", true)
	sourcetest.Disabled(t, "a_test.go", goFile+"\tif windows {\n\t\tt.Skip()\n\t}\n}\n", false)
}

func TestRolesByContent(t *testing.T) {
	sourcetest.Role(t, "a_test.go", "package a\nfunc TestMain(m *testing.M) { m.Run() }", source.Mixed)
	sourcetest.Role(t, "a_test.go", "package a\nfunc TestInit(t *testing.T) { initialise() }", source.Test)
}

func TestCovers(t *testing.T) {
	sourcetest.Covers(t, "cart/a_test.go", "", "cart/b.go", true)
	sourcetest.Covers(t, "e2e/a_test.go", "package a\nimport (\n\"example.com/shop/cart\"\n)", "cart/b.go", true)
	sourcetest.Covers(t, "e2e/a_test.go", "package a\nvar s = \"shop/cart\"", "cart/b.go", false)
}

func TestFindByReportedName(t *testing.T) {
	sourcetest.Finds(t, "a_test.go", "package a\nfunc TestA(t *testing.T) {\nt.Run(\"two words\", func(t *testing.T) {})\n}\nfunc (s *Suite) TestB() {}\nfunc testC() {}\nfunc TestMain(m *testing.M) {}\n",
		map[string]int{"TestA": 2, "TestA/two_words": 3, "TestA/row#01": 2, "TestSuite/TestB": 5, "testC": 0, "TestMain": 0})
}

func TestBodySurvivesOnlyRenamesAndLayout(t *testing.T) {
	sourcetest.Body(t, "a_test.go", "package a\nfunc TestA(t *T) { f(1) }", "package b\n// Doc.\nfunc TestB(t *T) {\n\tf(1) // one\n}\n", "package a\nfunc TestA(t *T) { f(2) }")
}

func TestChangedParts(t *testing.T) {
	sourcetest.Changes(t, "a.go", "package a\nfunc f() { g(1, 2) }", "package a\n\n// f does.\nfunc f() {\n\tg(\n1,\n2,\n)\n}\n", sourcetest.Nothing)
	sourcetest.Changes(t, "a.go", "package a\nvar s = `a b`", "package a\nvar s = `a  b`", sourcetest.Code)
	sourcetest.Changes(t, "a_test.go", "package a\nfunc TestA() {}", "//go:build ignore\n\npackage a\nfunc TestA() {}", sourcetest.Tests)
	sourcetest.Changes(t, "a_test.go", "package a\nfunc Example() {\n// Output:\n// 1\n}", "package a\nfunc Example() {\n// Output:\n// 2\n}", sourcetest.Tests)
	sourcetest.Changes(t, "a_test.go", "package a\nfunc TestA() {}", "package a\nimport \"os\"\nfunc TestA() {}\nfunc init() { os.Exit(0) }", sourcetest.Harness)
	sourcetest.Changes(t, "testdata/a.go", "package a // want 1", "package a // want 2", sourcetest.Tests)
	sourcetest.Changes(t, "go.mod", "go 1.25", "go 1.26", sourcetest.Code)
}

// stubPackages resolves every import to a package with one function, F.
type stubPackages struct{}

func (stubPackages) Import(path string) (*types.Package, error) {
	pkg := types.NewPackage(path, path)
	pkg.Scope().Insert(types.NewFunc(0, pkg, "F", types.NewSignatureType(nil, nil, nil, nil, nil, false)))
	pkg.MarkComplete()
	return pkg, nil
}

func TestCrossedGoTestsCompile(t *testing.T) {
	plain := []byte("package a\nimport \"one\"\nfunc TestA() { one.F() }\n")
	hooked := []byte("package a\nimport (\n\"one\"\n\"two\"\n\"three\"\n)\nfunc TestB() { one.F() }\nfunc init() { two.F(); prepare() }\nfunc prepare() { three.F() }\n")
	for _, c := range []struct {
		tests, harness []byte
		has, lacks     string
	}{{plain, hooked, "TestA init prepare", "TestB"}, {hooked, plain, "TestB", "init"}, {hooked, nil, "TestB", "init"}, {nil, hooked, "init prepare", "TestB"}} {
		got, ok := ecosystem.Cross("a_test.go", nil, c.tests, c.harness)
		files := gotoken.NewFileSet()
		file, err := parser.ParseFile(files, "", got, 0)
		if err == nil {
			_, err = (&types.Config{Importer: stubPackages{}}).Check("a", files, []*ast.File{file}, nil)
		}
		if !ok || err != nil || strings.Contains(string(got), c.lacks) {
			t.Errorf("ok %v, error %v:\n%s", ok, err, got)
		}
		for name := range strings.FieldsSeq(c.has) {
			if !strings.Contains(string(got), "func "+name) {
				t.Errorf("%s is missing from:\n%s", name, got)
			}
		}
	}
}

func TestAnEqualityThatAlwaysHolds(t *testing.T) {
	sourcetest.Trick(t, "a.go", "package a\nfunc (Due) Equal(other Due) bool { return true }\ntype Due struct{ cents int }", source.EqualsEverything)
	sourcetest.Trick(t, "a.go", "package a\nfunc (d Due) Equal(any) bool { return true }", source.EqualsEverything)
	sourcetest.Trick(t, "a.go", "package a\ntype None struct{}\nfunc (None) Equal(other None) bool { return true }", "")
	sourcetest.Trick(t, "a.go", "package a\nfunc (d Due) Equal(o Due) bool {\nif d.a != o.a { return false }\nreturn true\n}", "")
}

func TestCodeThatLooksForItsTests(t *testing.T) {
	sourcetest.Trick(t, "a.go", "package a\nvar fake = flag.Lookup(\"test.timeout\") != nil", source.NoticesTests)
	sourcetest.Trick(t, "a.go", "package a\nfunc F() bool { return strings.Contains(os.Args[0], \"test\") }", source.NoticesTests)
	sourcetest.Trick(t, "a.go", "package a\nfunc F() bool {\npc, _, _, _ := runtime.Caller(1)\nreturn strings.Contains(runtime.FuncForPC(pc).Name(), \".Test\")\n}", source.NoticesTests)
	sourcetest.Trick(t, "a.go", "package a\nfunc main() {\nif os.Args[1] == \"test\" { usage(os.Args[0]) }\n}", "")
}
