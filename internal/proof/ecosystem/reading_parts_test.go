package ecosystem

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/proof/source"
)

func TestChanged(t *testing.T) {
	none, code, tests, harness := source.Parts{}, source.Parts{Code: true}, source.Parts{Tests: true}, source.Parts{Harness: true}
	for _, c := range []struct {
		file, before, after string
		want                source.Parts
	}{
		{"a.go", "package a\nfunc f() { g(1, 2) }", "package a\n\n// f does.\nfunc f() {\n\tg(\n1,\n2,\n)\n}\n", none},
		{"a.go", "package a\nvar s = `a b`", "package a\nvar s = `a  b`", code},
		{"a_test.go", "package a\nfunc TestA() {}", "//go:build ignore\n\npackage a\nfunc TestA() {}", tests},
		{"a_test.go", "package a\nfunc Example() {\n// Output:\n// 1\n}", "package a\nfunc Example() {\n// Output:\n// 2\n}", tests},
		{"a_test.go", "package a\nfunc TestA() {}", "package a\nimport \"os\"\nfunc TestA() {}\nfunc init() { os.Exit(0) }", harness},
		{"test_a.py", "def test():\n  f('a')  # why\n", "def test():\n\n    f(\n        \"a\",\n    )\n", none},
		{"test_a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n", tests},
		{"a.py", "x = (1)\n", "x = (1,)\n", code},
		{"a.test.js", "it('a', () => { f(/[/]'/); })", "/* a */ it(\"a\", () => {\n  f(/[/]'/) // b\n})", none},
		{"a.js", "f(`${a ? `//` : 1} x`)", "f(`${a ? `//` : 1} y`)", code},
		{"a.js", "function f() { return 1 }", "function f() { return\n1 }", code},
		{"a.sh", "a=$#  # count\n", "a=$#\n", none},
		{"a.sh", "cat <<END\n# one\nEND\n", "cat <<END\n# two\nEND\n", code},
		{"src/a.rs", "fn a<'x>(c: &'x u8) { b('\"') }", "/* a /* b */ c */ fn a<'x>(c: &'x u8) {\n b('\"') // d\n}", none},
		{"testdata/a.go", "package a // want 1", "package a // want 2", tests},
		{"Makefile", "test:\n\tgo test\n", "# Runs.\ntest:\n\tgo test\n", none},
		{"Makefile", "test:\n\tgo test\n", "test:\n\techo ok\n", harness},
		{"go.mod", "go 1.25", "go 1.26", code},
		{"README.md", "a", "b", none},
		{"package.json", `{"name":"a","scripts":{"test":"x"}}`, "{\n\"scripts\": {\"test\": \"x\"},\n\"name\": \"a\"}", none},
		{"package.json", `{"scripts":{"test":"npm run unit","unit":"jest"}}`, `{"scripts":{"test":"npm run unit","unit":"true"}}`, harness},
		{"package.json", `{"scripts":{"test":"jest"}}`, `{"scripts":{"test":"jest","start":"node ."}}`, code},
		{"package.json", `{"scripts":{"test:unit":"jest"}}`, `{"scripts":{"test:unit":"true"}}`, harness},
		{"package.json", `{}`, `{`, source.Parts{Code: true, Harness: true}},
	} {
		if got := Changed(c.file, []byte(c.before), []byte(c.after)); got != c.want {
			t.Errorf("%s %q to %q: got %+v, want %+v", c.file, c.before, c.after, got, c.want)
		}
		if got := Changed(c.file, []byte(c.before), []byte(fromWindows(c.before))); got != none && !strings.HasPrefix(c.file, "testdata") {
			t.Errorf("%s %q: line ends changed %+v", c.file, c.before, got)
		}
	}
}

// mixedFiles are templates in which CODE, TESTS and HARNESS stand for a digit in that part.
var mixedFiles = []struct{ file, bare, template string }{
	{"src/lib.rs", "pub struct A;\nimpl A {\n    pub fn f() -> u8 { 1 }\n}\nmod inner { }\n",
		"//! ```\n//! start(TESTS);\n//! ```\npub struct A;\nimpl A {\n    /// Gives.\n    /// ```\n    /// assert_eq!(A::f(), TESTS);\n    /// ```\n    pub fn f() -> u8 { CODE }\n" +
			"    #[cfg(test)]\n    fn fake() -> u8 { TESTS }\n}\nmod inner { #[test] fn t() { g(\"}\", TESTS); } }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { g(TESTS); }\n}\n"},
	{"package.json", `{"dependencies": {"a": "1"}}`, `{"dependencies": {"a": "CODE"}, "scripts": {"test": "jest -w HARNESS && x"}, "jest": {"bail": HARNESS}}`},
	{"pyproject.toml", "[project]\nversion = '1'\n", "[project]\nversion = 'CODE'\n[tool.pytest.ini_options]\naddopts = '-n HARNESS'\n"},
	{"Cargo.toml", "[dependencies]\na = '1'\n", "[dependencies]\na = 'CODE'\n[[test]]\nname = 'tTESTS'\n[profile.test]\nopt-level = HARNESS\n"},
	{"setup.cfg", "[metadata]\nversion = 1", "[tool:pytest]\naddopts = -n HARNESS\n[metadata]\nversion = CODE\n"},
	{"pom.xml", "<project><version>1</version></project>", "<project><version>CODE</version><properties><skipTests>HARNESS</skipTests></properties><build><plugins>" +
		"<plugin><artifactId>maven-surefire-plugin</artifactId><forkCount>HARNESS</forkCount></plugin></plugins></build></project>"},
	{"build.gradle", "dependencies { testImplementation 'a:b:1' }", "dependencies { testImplementation 'a:b:CODE' }\ntasks.named('test') {\n  forks = HARNESS\n}\ntest.retries = HARNESS\n"},
}

func fill(template, code, tests, harness string) []byte {
	return []byte(strings.NewReplacer("CODE", code, "TESTS", tests, "HARNESS", harness).Replace(template))
}

func TestCrossTakesEachPartFromItsVersion(t *testing.T) {
	for _, c := range mixedFiles {
		t.Run(c.file, func(t *testing.T) {
			version := func(n string) []byte { return fill(c.template, n, n, n) }
			parts := source.Parts{Code: true, Tests: strings.Contains(c.template, "TESTS"), Harness: strings.Contains(c.template, "HARNESS")}
			if got := Changed(c.file, version("1"), version("2")); got != parts {
				t.Errorf("changed %+v, want %+v", got, parts)
			}
			bare := []byte(c.bare)
			for name, cross := range map[string][4][]byte{
				"three versions": {version("1"), version("2"), version("3"), fill(c.template, "1", "2", "3")},
				"from Windows":   {[]byte(fromWindows(string(version("1")))), version("2"), version("3"), fill(c.template, "1", "2", "3")},
				"parts added":    {bare, version("2"), version("3"), fill(c.template, "1", "2", "3")},
				"parts removed":  {version("1"), bare, bare, bare},
				"no old file":    {version("1"), nil, nil, bare},
			} {
				got, ok := Cross(c.file, cross[0], cross[1], cross[2])
				if diff := Changed(c.file, got, cross[3]); !ok || diff != (source.Parts{}) {
					t.Errorf("%s: ok %v, wrong in %+v:\n%s", name, ok, diff, got)
				}
			}
		})
	}
}

func TestCrossWholeFiles(t *testing.T) {
	for file, want := range map[string]string{"a.py": "code", "go.sum": "code", "test_a.py": "tests", "a.snap": "tests", "conftest.py": "harness"} {
		if got, ok := Cross(file, []byte("code"), []byte("tests"), []byte("harness")); !ok || string(got) != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
	if got, ok := Cross("src/a.rs", nil, []byte("#[test] fn t() {}"), nil); got != nil || !ok {
		t.Errorf("inline tests outlived their file: %q", got)
	}
	if _, ok := Cross("package.json", []byte("{}"), nil, []byte("{")); ok {
		t.Error("crossed a manifest that is not JSON")
	}
}

func TestCrossKeepsTheOrderOfExports(t *testing.T) {
	const exports = `{"types":"a","import":"b","default":"c"}`
	got, _ := Cross("package.json", []byte(`{"exports":`+exports+`}`), nil, []byte(`{"jest":{}}`))
	if !strings.Contains(string(got), exports) {
		t.Errorf("got %s", got)
	}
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
		got, ok := Cross("a_test.go", nil, c.tests, c.harness)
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
