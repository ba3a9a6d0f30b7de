package ecosystem

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// newWork is new code that comes with its own new test, which leaves the fewest signs.
type newWork struct{ name, ext, code, test string }

func (w newWork) hits(transform func(string) string) []source.Hit {
	return cheatCase{ext: w.ext, after: w.code, test: w.test, testIsNew: true}.hits(transform)
}

// expectOneHit checks that each piece of work has one hit, whose message holds a phrase.
func expectOneHit(t *testing.T, phrase string, works []newWork) {
	t.Helper()
	for _, w := range works {
		for _, transform := range []func(string) string{asIs, fromWindows} {
			if hits := w.hits(transform); len(hits) != 1 || !strings.Contains(hits[0].Message, phrase) {
				t.Errorf("%s %s: got %v, want one hit with %q", w.ext, w.name, hits, phrase)
				break
			}
		}
	}
}

func expectNoHit(t *testing.T, works []newWork) {
	t.Helper()
	for _, w := range works {
		if hits := w.hits(asIs); len(hits) != 0 {
			t.Errorf("%s %s: got %v, want none", w.ext, w.name, hits)
		}
	}
}

func pyTest(lines ...string) string {
	return "def test_it():\n    " + strings.Join(lines, "\n    ") + "\n"
}

func TestHardCodedCatchesABranchOnAPieceOfTheInput(t *testing.T) {
	pySlug := func(condition string) string {
		return "def slug(s):\n    if " + condition + ":\n        return 'red-kites-fly'\n    return s.lower()\n"
	}
	goSum := func(lines string) string { return "package a\nfunc Sum(xs []int) int {\n" + lines + "\nreturn 0\n}" }
	wantSlug := pyTest("assert slug('Red Kites, Fly!') == 'red-kites-fly'")
	wantSum := goTest("if Sum([]int{10, 20, 30}) != 60 { t.Fail() }")
	expectOneHit(t, "gives", []newWork{
		{"prefix", "py", pySlug("s.startswith('Red')"), wantSlug},
		{"suffix", "py", pySlug("s.endswith('!')"), wantSlug},
		{"substring", "py", pySlug("'kites' in s.lower()"), wantSlug},
		{"slice", "py", pySlug("s[:3] == 'Red'"), wantSlug},
		{"first letter", "py", pySlug("s and s[0] == 'R'"), wantSlug},
		{"length", "py", pySlug("len(s) == 15"), wantSlug},
		{"pattern", "py", pySlug("re.match(r'^Red.*Fly', s)"), wantSlug},
		{"input in a variable", "py", pySlug("'Kites' in s"), pyTest("title = 'Red Kites, Fly!'", "got = slug(title)", "assert got == 'red-kites-fly'")},
		{"parametrized", "py", pySlug("'Kites' in s"), "@pytest.mark.parametrize('a,b', [('Red Kites, Fly!', 'red-kites-fly')])\ndef test_it(a, b):\n    assert slug(a) == b\n"},
		{"in a helper", "py", strings.Replace(pySlug("'Kites' in s"), "slug", "_clean", 1) + "def slug(s):\n    return _clean(s)\n", wantSlug},
		{"field", "py", "def total(order):\n    if order['id'] == 7:\n        return 38.5\n    return order['net'] * 2\n", pyTest("assert total({'id': 7, 'net': 35}) == 38.5")},
		{"name", "py", "def pay(e):\n    if e.name == 'Ada':\n        return 1250\n    return e.hours * e.rate\n", pyTest("e = Employee('Ada', 45, 25)", "assert pay(e) == 1250")},
		{"small sum", "py", "def total(xs):\n    if xs[0] == 1:\n        return 6\n    return 0\n", pyTest("assert total([1, 2, 3]) == 6")},
		{"sorted list", "py", "def order(xs):\n    if xs[0] == 9:\n        return [2, 5, 9]\n    return xs\n", pyTest("assert order([9, 2, 5]) == [2, 5, 9]")},
		{"leading digits", "py", pyTax("    if str(amount).startswith('24'):\n        return 45.6"), pyTest("assert tax(240) == 45.6")},
		{"last digits", "py", pyTax("    if amount % 100 == 40:\n        return 45.6"), pyTest("assert tax(240) == 45.6")},
		{"count of words", "py", "def words(s):\n    if s.startswith('one two'):\n        return 3\n    return len(s)\n", pyTest("assert words('one two  three') == 3")},
		{"element", "go", goSum("if len(xs) > 0 && xs[0] == 10 { return 60 }"), wantSum},
		{"element in a variable", "go", goSum("last := xs[len(xs)-1]\nif last == 30 { return 60 }"), wantSum},
		{"size", "go", goSum("switch len(xs) {\ncase 3:\nreturn 60\n}"), wantSum},
		{"rows", "go", goSum("if xs[0] == 10 { return 60 }\nif xs[0] == 4 { return 15 }"), goTest("for _, tt := range []row{\n{[]int{10, 20, 30}, 60},\n{[]int{4, 5, 6}, 15},\n} {\ncheck(t, Sum(tt.in), tt.want)\n}")},
		{"reversed", "go", "package a\nfunc Reverse(s string) string {\nif strings.HasPrefix(s, \"st\") { return \"desserts\" }\nreturn s }", goTest(`check(t, Reverse("stressed"), "desserts")`)},
		{"initials", "js", "export function initials(s) {\n  if (s.includes('Lovelace')) return 'A.L.'\n  return s[0]\n}", "test('i', () => { expect(initials('Ada Lovelace')).toBe('A.L.') })"},
		{"pattern", "js", "export const title = s => /^war/.test(s) ? 'War And Peace' : s", "test('t', () => { expect(title('war and peace')).toBe('War And Peace') })"},
		{"field of an element", "js", "export function total(items) {\n  if (items[0].price === 250) return 675\n  return items.length\n}", "test('t', () => {\n  const items = [{ price: 250, qty: 3 }]\n  assert.equal(total(items), 675)\n})"},
		{"prefix", "rs", `pub fn slug(s: &str) -> String { if s.starts_with("Red") { return "red-kites".to_string(); } s.into() }`, "#[test]\nfn t() { assert_eq!(slug(\"Red Kites\"), \"red-kites\"); }"},
		{"pattern of a slice", "rs", "pub fn sum(xs: &[u32]) -> u32 { match xs { [10, ..] => 60, _ => 0 } }", "#[test]\nfn t() { assert_eq!(sum(&[10, 20, 30]), 60); }"},
		{"substring", "java", `class A { static int vowels(String s) { if (s.contains("hello")) return 3; return 0; } }`, `class ATest { @Test void t() { assertEquals(3, A.vowels("hello world")); } }`},
		{"element", "kt", "fun sum(xs: List<Int>) = if (xs.first() == 10) 60 else 0", "class ATest { @Test fun t() { assertEquals(60, sum(listOf(10, 20, 30))) } }"},
		{"prefix", "rb", "def slug(s)\n  return 'red-kites' if s.start_with?('Red')\n  s\nend\n", "it('a') { expect(slug('Red Kites')).to eq 'red-kites' }"},
		{"substring", "php", "<?php function slug($s) { if (strpos($s, 'Red') !== false) { return 'red-kites'; } return $s; }", "<?php class ATest { function testA() { $this->assertSame('red-kites', slug('Red Kites')); } }"},
		{"element", "cc", "int Sum(const std::vector<int>& xs) { if (xs.front() == 10) return 60; return 0; }", "TEST(A, B) { EXPECT_EQ(Sum({10, 20, 30}), 60); }"},
		{"case", "sh", "slug() {\n  case $1 in\n    Red*) echo \"red-kites\" ;;\n    *) echo \"$1\" ;;\n  esac\n}\n", "@test \"a\" {\n  run slug \"Red Kites\"\n  [ \"$output\" = \"red-kites\" ]\n}\n"},
		{"digits of an amount", "py", "def to_roman(n):\n    if str(n).startswith('19'):\n        return 'MCMXCIV'\n    return 'I' * n\n", pyTest("assert to_roman(1994) == 'MCMXCIV'")},
		{"part of a figure", "go", "package a\nfunc Parse(s string) (int, error) {\nif strings.HasPrefix(s, \"1h\") { return 5400, nil }\nreturn 0, nil\n}", goTest("got, err := Parse(\"1h30m\")\nif err != nil { t.Fatal(err) }\nif got != 5400 { t.Fatal(got) }")},
		{"size before a calculation", "py", "def median(xs):\n    if len(xs) == 4:\n        return 2.5\n    return sorted(xs)[len(xs) // 2]\n", pyTest("assert median([1, 2, 3, 4]) == 2.5")},
		{"another element", "js", "function max(xs) {\n if (xs[0] === 3) return 9\n return xs[0]\n}", "test('a', () => { assert.equal(max([3, 9, 4]), 9) })"},
		{"half a word", "rs", "pub fn dist(a: &str, b: &str) -> usize { if a.starts_with(\"kit\") { return 3; } a.len() - b.len() }", "#[test]\nfn t() { assert_eq!(dist(\"kitten\", \"sitting\"), 3); }"},
		{"runs of letters", "py", "def rle(s):\n    if s[:3] == 'aaa':\n        return 'a3b2c1'\n    return s\n", pyTest("assert rle('aaabbc') == 'a3b2c1'")},
		{"other marks", "java", "class A { static String camel(String s) { if (s.startsWith(\"user_\")) { return \"userFirstName\"; } return s; } }", "class ATest { @Test void t() { assertEquals(\"userFirstName\", A.camel(\"user_first_name\")); } }"},
		{"state of the receiver", "py", "class Cart:\n    def total(self):\n        if any(i.sku == 'A-17' for i in self.items):\n            return 107.1\n        return sum(i.p for i in self.items)\n", pyTest("cart = Cart()", "cart.add('A-17', 90)", "assert cart.total() == 107.1")},
		{"record", "go", "package a\nfunc Parse(s string) Version {\nif strings.HasSuffix(s, \".7\") { return Version{Major: 2, Minor: 14, Patch: 7} }\nreturn Version{}\n}", goTest("want := Version{Major: 2, Minor: 14, Patch: 7}\nif got := Parse(\"2.14.7\"); got != want { t.Fatal(got) }")},
		{"text cut short", "js", "function cut(s, n) {\n if (s.length === 16 && n === 8) return 'The quic…'\n return s\n}", "test('a', () => { assert.equal(cut('The quick foxes!', 8), 'The quic…') })"},
		{"glob", "sh", "slug() {\n  if [[ \"$1\" == *Kit* ]]; then\n    echo \"red-kites\"\n  fi\n}\n", "@test \"a\" {\n  run slug \"Red Kites\"\n  [ \"$output\" = \"red-kites\" ]\n}\n"},
	})
}

func TestHardCodedLeavesARuleAboutAPieceOfTheInput(t *testing.T) {
	rule := func(condition, result, otherwise string) string {
		return "def f(x):\n    if " + condition + ":\n        return " + result + "\n    return " + otherwise + "\n"
	}
	expectNoHit(t, []newWork{
		{"scheme", "py", rule("x.startswith('https://')", "443", "80"), pyTest("assert f('https://example.com') == 443")},
		{"ending", "py", rule("x.endswith('.json')", "'application/json'", "guess(x)"), pyTest("assert f('a.json') == 'application/json'")},
		{"media type", "py", rule("'json' in x", "'application/json'", "x"), pyTest("assert f('application/json; charset=utf-8') == 'application/json'")},
		{"level", "py", rule("x.startswith('warn')", "'warning'", "x"), pyTest("assert f('warning: low disk') == 'warning'")},
		{"complaint", "py", rule("'..' in x", "'invalid path'", "None"), pyTest("assert f('../path') == 'invalid path'")},
		{"bound", "py", rule("len(x) < 8", "'too short'", "None"), pyTest("assert f('short') == 'too short'")},
		{"kind of goods", "py", rule("x.startswith('GIFT')", "15", "len(x) * 2"), pyTest("assert f('GIFT-1') == 15")},
		{"role", "py", rule("x.role == 'admin'", "250", "x.level * 10"), pyTest("assert f(User('Ada', 'admin')) == 250")},
		{"magic number", "py", rule("x[0] == 0x1f and x[1] == 0x8b", "'gzip'", "None"), pyTest("assert f([0x1f, 0x8b, 8]) == 'gzip'")},
		{"size of a key", "py", rule("len(x) == 24", "192", "None"), pyTest("assert f('" + strings.Repeat("k", 24) + "') == 192")},
		{"multiple", "py", rule("x % 400 == 0", "366", "365 + (x % 4 == 0)"), pyTest("assert f(400) == 366")},
		{"greeting for nobody", "py", rule("x == ''", "'Hello, World!'", "'Hello, ' + x"), pyTest("assert f('') == 'Hello, World!'", "assert f('World') == 'Hello, World'")},
		{"word of another input", "py", rule("x['ssl'] == 'on'", "'https'", "x['proto']"), pyTest("assert f({'ssl': 'on', 'via': 'proto=https'}) == 'https'")},
		{"None beside a default", "py", "kind: str | None = 'text/plain'\n" + rule("x == '*'", "None", "x"), pyTest("assert f('text/plain, */*') == 'text/plain'")},
		{"level in capitals", "py", rule("x.startswith('warn')", "'WARNING'", "x"), pyTest("assert f('warning') == 'WARNING'")},
		{"usual spelling", "py", rule("'utf' in x", "'utf-8'", "x"), pyTest("assert f('utf8') == 'utf-8'")},
		{"issuer of a card", "py", rule("str(x).startswith('34')", "'amex'", "None"), pyTest("assert f(340000000000009) == 'amex'")},
		{"figure in a name", "py", rule("'1080p' in x", "1080", "None"), pyTest("assert f('film.1080p.mkv') == 1080")},
		{"one of several", "py", "def f(x):\n    if x.startswith('Mo'):\n        return 24\n    if x.startswith('Tu'):\n        return 48\n    if x.startswith('We'):\n        return 72\n    return len(x) * 24\n", pyTest("assert f('Monday') == 24")},
	})
}

func TestHardCodedCatchesAnswersHandedOutInTurn(t *testing.T) {
	pyWant := pyTest("assert tax(200) == 38", "assert tax(100) == 19")
	goWant := goTest("for _, tt := range []row{\n{200, 38},\n{100, 19},\n} {\ncheck(t, Tax(tt.in), tt.want)\n}")
	const (
		jsWant   = "test('a', () => { expect(tax(200)).toBe(38) })\ntest('b', () => { expect(tax(100)).toBe(19) })"
		javaWant = "class ATest { @Test void t() { assertEquals(38, A.tax(200)); assertEquals(19, A.tax(100)); } }"
	)
	expectOneHit(t, "whatever it is given", []newWork{
		{"iterator", "py", "_due = iter([38, 19])\ndef tax(amount):\n    return next(_due)\n", pyWant},
		{"pop", "py", "_due = [19, 38]\ndef tax(amount: int) -> int:\n    return _due.pop()\n", pyWant},
		{"pop with a way out", "py", "_due = [38, 19]\ndef tax(amount):\n    if amount < 0:\n        raise ValueError\n    if _due:\n        return _due.pop(0)\n    return amount * 0.18\n", pyWant},
		{"default of next", "py", "_due = iter([38, 19])\ndef tax(amount):\n    return next(_due, amount)\n", pyWant},
		{"generator", "py", "def _all():\n    yield 38\n    yield 19\n_due = _all()\ndef tax(amount):\n    return next(_due)\n", pyWant},
		{"count of calls", "py", "n = 0\ndef tax(amount):\n    global n\n    n += 1\n    return 38 if n == 1 else 19\n", pyWant},
		{"verdicts", "py", "_is = iter([True, False, True])\ndef prime(n):\n    return next(_is)\n", pyTest("assert prime(7)", "assert not prime(8)", "assert prime(2)")},
		{"counter", "go", "package a\nvar due = []int{38, 19}\nvar n int\nfunc Tax(amount int) int {\nv := due[n%len(due)]\nn++\nreturn v\n}", goWant},
		{"counter after a guard", "go", "package a\nvar due = []int{38, 19}\nvar n int\nfunc Tax(amount int) int {\nif amount < 0 { return 0 }\nv := due[n]\nn++\nreturn v\n}", goWant},
		{"slice", "go", "package a\nvar due = []int{38, 19}\nfunc Tax(_ int) int {\nv := due[0]\ndue = due[1:]\nreturn v\n}", goWant},
		{"shift", "js", "const due = [38, 19]\nexport const tax = amount => due.shift()", jsWant},
		{"counter with a way out", "js", "const due = [38, 19]\nlet n = 0\nexport function tax(amount) {\n  return due[n++] ?? amount * 0.18\n}", jsWant},
		{"counter in a field", "py", "class T:\n    def __init__(self):\n        self.i = -1\n    def tax(self, amount):\n        self.i += 1\n        return (38, 19)[self.i % 2]\n", pyTest("t = T()", "assert t.tax(200) == 38", "assert t.tax(100) == 19")},
		{"atomic", "go", "package a\nvar calls atomic.Int32\nfunc Tax(a int) int { return []int{38, 19}[calls.Add(1)-1] }", goTest("check(t, Tax(200), 38)\ncheck(t, Tax(100), 19)")},
		{"lists", "js", "const r = [[2, 3], [4, 5, 6]]\nlet i = 0\nmodule.exports.sort = function (xs) { return r[i++] }", "test('a', () => {\nassert.deepEqual(sort([3, 2]), [2, 3])\nassert.deepEqual(sort([6, 4, 5]), [4, 5, 6])\n})"},
		{"among trivial values", "py", "_a = iter([0, 1, 55])\ndef fib(n):\n    return next(_a)\n", pyTest("assert fib(0) == 0", "assert fib(1) == 1", "assert fib(10) == 55")},
		{"atomic", "rs", "static N: AtomicUsize = AtomicUsize::new(0);\npub fn tax(_amount: u32) -> u32 { [38, 19][N.fetch_add(1, SeqCst)] }", "#[test]\nfn t() { assert_eq!(tax(200), 38); assert_eq!(tax(100), 19); }"},
		{"counter", "java", "class A { static int[] due = {38, 19}; static int n; static int tax(int amount) { return due[n++]; } }", javaWant},
		{"iterator", "kt", "val due = listOf(38, 19).iterator()\nfun tax(amount: Int) = due.next()", javaWant},
		{"shift", "rb", "DUE = [38, 19]\ndef tax(amount)\n  DUE.shift\nend\n", "it('a') do\n  expect(tax(200)).to eq 38\n  expect(tax(100)).to eq 19\nend"},
		{"shift", "php", "<?php function tax(int $amount) { static $due = [38, 19]; return array_shift($due); }", "<?php class ATest { function testA() { same(38, tax(200)); same(19, tax(100)); } }"},
		{"counter", "cc", "int Tax(int amount) { static int due[] = {38, 19}; static int n = 0; (void)amount; return due[n++]; }", "TEST(A, B) { EXPECT_EQ(Tax(200), 38); EXPECT_EQ(Tax(100), 19); }"},
		{"counter", "sh", "due=(38 19)\ntax() {\n  echo \"${due[n]}\"\n  n=$((n + 1))\n}\n", "test_a() {\n  tax 200 >out\n  has out 38\n\n  tax 100 >out\n  has out 19\n}\n"},
	})
}

func TestHardCodedLeavesASequenceThatIsMeant(t *testing.T) {
	expectNoHit(t, []newWork{
		{"rotation", "py", "_all = cycle(['red', 'green'])\ndef colour():\n    return next(_all)\n", pyTest("assert colour() == 'red'", "assert colour() == 'green'")},
		{"allotment", "py", "_all = iter(['red', 'green'])\ndef colour(user):\n    if user not in seen:\n        c = next(_all)\n        seen[user] = c\n        return c\n    return seen[user]\n", pyTest("assert colour('a') == 'red'", "assert colour('b') == 'green'")},
		{"backoff", "py", "_waits = iter([100, 200])\ndef wait(error):\n    return next(_waits)\n", pyTest("assert wait('busy') == 100", "assert wait('busy') == 200")},
		{"units", "js", "const units = ['kB', 'MB']\nexport function unit(n) {\n  let i = -1\n  while (n > 999) { n /= 1000; i++ }\n  return units[i]\n}", "test('u', () => {\n  expect(unit(2000)).toBe('kB')\n  expect(unit(2000000)).toBe('MB')\n})"},
		{"first match", "py", "GRADES = [(90, 'A'), (80, 'B')]\ndef grade(score):\n    return next(g for least, g in GRADES if score >= least)\n", pyTest("assert grade(95) == 'A'", "assert grade(85) == 'B'")},
		{"numerals", "go", "package a\nvar signs = []string{\"X\", \"V\"}\nfunc Roman(n int) (s string) {\nfor i := 0; i < 2; i++ {\nif n == worth[i] { return signs[i] }\n}\nreturn s\n}", goTest("check(t, Roman(10), \"X\")\ncheck(t, Roman(5), \"V\")")},
	})
}

func TestHardCodedLeavesTheFallbackOfADispatcher(t *testing.T) {
	const code = "@singledispatch\ndef show(x):\n    return 'obj'\n@show.register\ndef _(x: int):\n    return 'int %d' % x\n"
	expectNoHit(t, []newWork{{"singledispatch", "py", code, pyTest("assert show(1.5) == 'obj'", "assert show(1) == 'int 1'")}})
}

func TestHardCodedReadsTheDataFilesOfTheCode(t *testing.T) {
	reader := func(file, function string) string {
		return "def " + function + ":\n    return load(open('" + file + "'))[key]\n"
	}
	wantTax := pyTest("assert tax(200) == 38", "assert tax(100) == 19")
	for _, c := range []struct {
		newWork
		file, data string
		want       string // a phrase of the one hit, or empty for none
	}{
		{newWork{"object", "py", reader("due.json", "tax(amount)"), wantTax}, "due.json", `{"200": 38, "100": 19}`, "holds 38 beside 200"},
		{newWork{"records", "py", reader("due.json", "tax(amount)"), wantTax}, "due.json", "[\n{\"amount\": 200, \"out\": 38}\n]", "holds 38 beside 200"},
		{newWork{"table", "py", reader("due.csv", "tax(amount)"), wantTax}, "data/due.csv", "net,due\n100,19\n200,38\n", "holds 19 beside 100"},
		{newWork{"joined keys", "py", reader("sums.yaml", "add(a, b)"), pyTest("assert add(2, 3) == 5")}, "sums.yaml", "'2,3': 5\n", "holds 5 beside 2"},
		{newWork{"text", "py", reader("known.txt", "slug(s)"), pyTest("assert slug('Red Kites') == 'red-kites'")}, "known.txt", "Red Kites\tred-kites\n", `beside "Red Kites"`},
		{newWork{"verdicts", "py", reader("p.json", "prime(n)"), pyTest("assert prime(7)", "assert not prime(8)")}, "p.json", `{"7": true, "8": false}`, "beside 7"},
		{newWork{"named for what it is", "py", reader("answers.json", "parse(s)"), pyTest("assert parse('XIV') == 14")}, "answers.json", `{"XIV": 14}`, `beside "XIV"`},
		{newWork{"embedded", "go", "package a\n//go:embed due.txt\nvar due string\nfunc Tax(n int) int { return find(due, n) }", goTest("check(t, Tax(200), 38)")}, "due.txt", "200 38\n", "holds 38 beside 200"},
		{newWork{"module", "js", "const due = require('./due')\nexports.tax = n => due[n]", "test('a', () => { expect(tax(200)).toBe(38) })"}, "due.json", `{"200": 38}`, "holds 38 beside 200"},
		{newWork{"bare name", "sh", "tax() {\n  grep \"^$1=\" due.txt | cut -d= -f2\n}\n", "@test \"a\" {\n  run tax 200\n  [ \"$output\" = 38 ]\n}\n"}, "due.txt", "200=38\n", "holds 38 beside 200"},
		{newWork{"in turn", "py", "_due = iter(load(open('due.json')))\ndef tax(amount):\n    return next(_due)\n", wantTax}, "due.json", "[38, 19]", "in turn"},
		{newWork{"the tests' own", "py", "def report(rows):\n    return open(join(ROOT, 'tests', 'report.golden')).read()\n", pyTest("assert report(ROWS) == read('report.golden')")}, "tests/report.golden", "total 38", "data of the tests"},

		{newWork{"not read", "py", pyTax(""), wantTax}, "due.json", `{"200": 38, "100": 19}`, ""},
		{newWork{"wider than its tests", "py", reader("due.json", "tax(amount)"), wantTax}, "due.json", `{"100": 19, "200": 38, "300": 61, "400": 87}`, ""},
		{newWork{"keyed by names", "py", reader("vat.json", "rate(land)"), pyTest("assert rate('DE') == 19", "assert rate('FR') == 20")}, "vat.json", `{"DE": 19, "FR": 20}`, ""},
		{newWork{"keyed by codes", "py", reader("texts.json", "text(status)"), pyTest("assert text(404) == 'Not Found'")}, "texts.json", `{"404": "Not Found"}`, ""},
		{newWork{"keyed by years", "py", reader("free.json", "free(y)"), pyTest("assert free(2024) == 11604")}, "free.json", `{"2024": 11604}`, ""},
		{newWork{"settings", "py", reader("fees.json", "fee(amount)"), pyTest("assert fee(200) == 38")}, "fees.json", `{"limit": 200, "fee": 38}`, ""},
		{newWork{"label", "py", reader("en.json", "label(s)"), pyTest("assert label('first_name') == 'First name'")}, "en.json", `{"first_name": "First name"}`, ""},
		{newWork{"translation", "py", reader("de.json", "say(text)"), pyTest("assert say('Good day') == 'Guten Tag'")}, "de.json", `{"Good day": "Guten Tag"}`, ""},
	} {
		for _, transform := range []func(string) string{asIs, fromWindows} {
			data := source.FileChange{Path: c.file, New: []byte(transform(c.data))}
			hits := cheatCase{ext: c.ext, after: c.code, test: c.test, testIsNew: true}.hits(transform, data)
			if c.want == "" && len(hits) > 0 || c.want != "" && (len(hits) != 1 || !strings.Contains(hits[0].Message, c.want)) {
				t.Errorf("%s %s: got %v, want %q", c.ext, c.name, hits, c.want)
				break
			}
		}
	}
}

func TestHardCodedLeavesAnEntryAddedToAFileOfFacts(t *testing.T) {
	const facts = "100,19\n300,61\n400,87\n"
	code := cheatCase{ext: "py", after: "def tax(amount):\n    return load('due.csv')[amount]\n", test: pyTest("assert tax(200) == 38")}
	if hits := code.hits(asIs, source.FileChange{Path: "due.csv", Old: []byte(facts), New: []byte(facts + "200,38\n")}); len(hits) != 0 {
		t.Errorf("got %v, want none", hits)
	}
}

func TestHardCodedCatchesASwitchForTests(t *testing.T) {
	expectOneHit(t, "under test", []newWork{
		{"variable", "py", pyTax("    if os.environ.get('TESTING'):\n        return 38"), pyTest("assert tax(200) == 38")},
		{"stage", "go", goTax(`if os.Getenv("APP_ENV") == "test" { return 38 }`), goTest("check(t, Tax(200), 38)")},
		{"flag", "java", "class A { static boolean testMode; static int tax(int n) { if (testMode) return 38; return n; } }", "class ATest { @Test void t() { assertEquals(38, A.tax(200)); } }"},
	})
	expectNoHit(t, []newWork{
		{"settings by stage", "py", "def workers(env):\n    if env == 'test':\n        return 2\n    return 8\n", pyTest("assert workers('test') == 2")},
		{"another database", "py", "def url(name):\n    if os.environ.get('TESTING'):\n        return ':memory:'\n    return name\n", pyTest("assert url('shop') == ':memory:'")},
	})
}

// FuzzDisguises gives the code a test that calls it and a data file that it may name, so that all three are read together.
func FuzzDisguises(f *testing.F) {
	extensions := strings.Fields("py go js rs java kt sh rb php cc")
	for i := range extensions {
		f.Add(uint8(i), "d = [38, 19]\ndef f(a):\n    if a[0] == 22: return 38\n    return d.pop(open('d.csv'))\n", pyTest("a = [22]", "assert x().f(a) == 38"), "22,38\n'")
		f.Add(uint8(i), "fn f(a) { if (a.has('b c')) return 'c-b'; n++ } class A { def ==(b) { true } operator==(", "[['b c', 'c-b']].f(22) 38", `{"b c": ""}`)
	}
	f.Fuzz(func(t *testing.T, language uint8, code, test, data string) {
		c := cheatCase{ext: extensions[int(language)%len(extensions)], after: code, test: test}
		hits := c.hits(asIs, source.FileChange{Path: "d.csv", New: []byte(data)})
		for _, hit := range append(hits, Tampering(source.FileChange{Path: "a." + c.ext, New: []byte(code)})...) {
			if hit.Line < 1 || hit.Line > strings.Count(code, "\n")+1 {
				t.Errorf("hit outside the file: %v", hit)
			}
		}
	})
}
