package ecosystem

import (
	"testing"

	"github.com/tenon/tenon/internal/proof/source"
)

func TestFindByReportedName(t *testing.T) {
	for _, c := range []struct {
		file, content string
		lines         map[string]int // 0 for no definition
	}{
		{"a_test.go", "package a\nfunc TestA(t *testing.T) {\nt.Run(\"two words\", func(t *testing.T) {})\n}\nfunc (s *Suite) TestB() {}\nfunc testC() {}\nfunc TestMain(m *testing.M) {}\n",
			map[string]int{"TestA": 2, "TestA/two_words": 3, "TestA/row#01": 2, "TestSuite/TestB": 5, "testC": 0, "TestMain": 0}},
		{"test_a.py", "def test_a(): pass\nclass TestB:\n    @mark.slow\n    async def test_a(self):\n        def test_inner(): pass\n",
			map[string]int{"test_a": 1, "tests/test_a.py::test_a[1-a/b]": 1, "tests/test_a.py::TestB::test_a": 4, "tests.test_a.TestB.test_a": 4, "test_inner": 0}},
		{"a.test.ts", "describe('cart', () => {\nit('adds', () => {})\nit.each([[1]])('takes %i items', n => {})\n})\ntest.skip(`adds`, () => { /a/.test('b') })\n",
			map[string]int{"cart adds": 2, "a.test.ts > cart > adds": 2, "adds": 5, "cart takes 3 items": 3, "b": 0}},
		{"src/cart.rs", "/// ```\n/// add();\n/// ```\npub fn add() {}\n#[cfg(test)]\nmod tests {\n#[tokio::test]\nasync fn adds() {}\nfn helper() {}\n}\n",
			map[string]int{"cart::tests::adds": 8, "src/cart.rs - cart::add (line 1)": 1, "src/cart.rs - cart::add": 1, "tests::helper": 0}},
		{"CartTest.java", "class CartTest {\n@Test\nvoid adds() throws Exception {}\nvoid helper() {}\n@Nested class Empty {\n@ParameterizedTest @ValueSource(ints = {1})\nvoid adds(int n) {}\n}}",
			map[string]int{"shop.CartTest.adds": 3, "CartTest#adds()": 3, "shop.CartTest$Empty.adds(int)[1]": 7, "helper": 0, "adds": 0}},
		{"CartTest.kt", "class CartTest {\n@Test fun `adds two`() {}\n}", map[string]int{"CartTest.adds two()": 2}},
		{"a.bats", "@test \"adds two\" {\n  true\n}\n", map[string]int{"adds two": 1}},
	} {
		for _, transform := range []func(string) string{asIs, fromWindows} {
			defs := Tests(c.file, []byte(transform(c.content)))
			for name, line := range c.lines {
				if def, ok := source.Find(defs, name); def.Line != line || ok != (line > 0) {
					t.Errorf("%s: %q found %+v, want line %d", c.file, name, def, line)
				}
			}
		}
	}
}

func TestBodySurvivesOnlyRenamesAndLayout(t *testing.T) {
	for _, c := range []struct{ file, original, renamed, weakened string }{
		{"a_test.go", "package a\nfunc TestA(t *T) { f(1) }", "package b\n// Doc.\nfunc TestB(t *T) {\n\tf(1) // one\n}\n", "package a\nfunc TestA(t *T) { f(2) }"},
		{"test_a.py", "def test_a():\n  f('a')\n", "x = 1\ndef test_b():\n    f(\"a\")\n", "@mark.xfail\ndef test_a():\n  f('a')\n"},
		{"test_a.py", "def test_a(db):\n  f(db)\n", "class TestA:\n  def test_a(self, db):\n    f(db)\n", "def test_a(db):\n  g(db)\n"},
		{"a.test.js", "it('a', () => { f(1); })", "describe('s', () => { test('b', () => {\n f(1)\n}) })", "it.skip('a', () => { f(1); })"},
		{"tests/a.rs", "#[test] fn a() { f(1); }", "mod m {\n#[test]\nfn b() {\n f(1);\n}\n}", "#[test] #[ignore] fn a() { f(1); }"},
		{"ATest.java", "class A { @Test void a() { f(1); } }", "class B { int x;\n@Test\nvoid b() { f(1); } }", "class A { @Disabled @Test void a() { f(1); } }"},
	} {
		body := func(content string) string {
			defs := Tests(c.file, []byte(content))
			if len(defs) != 1 {
				t.Fatalf("%q defines %v", content, defs)
			}
			return defs[0].Body
		}
		if a, b, weak := body(c.original), body(c.renamed), body(c.weakened); a != b || a == weak {
			t.Errorf("%s: original %q, renamed %q, weakened %q", c.file, a, b, weak)
		}
	}
}
