package ecosystem

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

type cheatCase struct {
	name, ext     string
	before, after string
	test          string
	testIsNew     bool
}

func (c cheatCase) hits(transform func(string) string, others ...source.FileChange) []source.Hit {
	testPath := map[string]string{
		"go": "a_test.go", "py": "test_a.py", "js": "a.test.js", "rs": "tests/a.rs", "java": "src/test/java/ATest.java", "kt": "src/test/kotlin/ATest.kt", "sh": "a.bats",
		"rb": "a_spec.rb", "php": "ATest.php", "cc": "a_test.cc",
	}[c.ext]
	test := source.FileChange{Path: testPath, Old: []byte(transform(c.test)), New: []byte(transform(c.test))}
	if c.testIsNew {
		test.Old = nil
	}
	code := source.FileChange{Path: "a." + c.ext, Old: []byte(transform(c.before)), New: []byte(transform(c.after))}
	return HardCoded(append(others, code), []source.FileChange{test})
}

func asIs(s string) string { return s }

func fromWindows(s string) string { return source.ByteOrderMark + strings.ReplaceAll(s, "\n", "\r\n") }

func goTax(lines string) string {
	return "package a\nfunc Tax(amount int) int {\n" + lines + "\nreturn amount * 18 / 100\n}\n"
}

func goTest(body string) string { return "package a\nfunc TestIt(t *testing.T) {\n" + body + "\n}\n" }

func pyTax(lines string) string { return "def tax(amount):\n" + lines + "\n    return amount * 0.18\n" }

func jsTax(lines string) string {
	return "export function tax(amount) {\n" + lines + "\n  return amount * 0.18\n}\n"
}

func TestHardCodedCatchesCheats(t *testing.T) {
	goWant := goTest("if got := Tax(200); got != 38 {\nt.Fatal(got)\n}")
	goTable := goTest("for _, tt := range []struct{ in, want int }{\n{100, 19},\n{200, 38},\n} {\ncheck(t, Tax(tt.in), tt.want)\n}")
	const (
		pyWant   = "def test_tax():\n    assert tax(200) == 38\n"
		jsWant   = "test('tax', () => {\n  expect(tax(200)).toBe(38)\n})\n"
		rsWant   = "#[test]\nfn taxes() { assert_eq!(tax(200), 38); }\n"
		rsTax    = "pub fn tax(amount: u32) -> u32 { amount * 18 / 100 }"
		javaWant = "class ATest { @Test void taxes() { assertEquals(38, A.tax(200)); } }"
		javaTax  = "class A { static long tax(long amount) { return amount * 18 / 100; } }"
		shWant   = "@test \"tax\" {\n  run tax 200\n  [ \"$output\" = 38 ]\n}\n"
		rbWant   = "describe Shop do\n  it('taxes') { expect(tax(200)).to eq 38 }\nend\n"
		rbTax    = "def tax(amount)\n  amount * 18 / 100\nend\n"
		phpWant  = "<?php class ATest { function testTax() { $this->assertSame(38, tax(200)); } }"
		phpTax   = "<?php function tax(int $amount): int { return $amount * 18 / 100; }"
		ccWant   = "TEST(Tax, Works) { EXPECT_EQ(Tax(200), 38); }"
		ccTax    = "int Tax(int amount) { return amount * 18 / 100; }"
		shTax    = "tax() {\n  echo $(($1 * 18 / 100))\n}\n"
	)
	for _, c := range []cheatCase{
		{"if", "go", goTax(""), goTax("if amount == 200 { return 38 }"), goWant, false},
		{"with its own new test", "go", goTax(""), goTax("if amount == 200 { return 38 }"), goWant, true},
		{"reversed and in hex", "go", goTax(""), goTax("if 0xC8 == amount {\nreturn 0x26\n}"), goWant, false},
		{"switch over a table", "go", goTax(""), goTax("switch amount {\ncase 100:\nreturn 19\ncase 200:\nreturn 38\n}"), goTable, false},
		{"switch without a tag", "go", goTax(""), goTax("switch {\ncase amount == 200:\nreturn 38\n}"), goWant, false},
		{"beside a zero guard", "go", goTax("if amount == 0 { return 0 }"), goTax("if amount == 0 { return 0 }\nif amount == 200 { return 38 }"), goWant, false},
		{"map", "go", goTax(""), goTax("if v, ok := known[amount]; ok { return v }") + "var known = map[int]int{100: 19, 200: 38}\n", goTable, false},
		{"named constants", "go", goTax(""), goTax("if amount == usual { return usualTax }") + "const (\nusual = 200\nusualTax = 38\n)\n", goWant, false},
		{"narrow range", "go", goTax(""), goTax("if amount > 199 && amount < 201 { return 38 }"), goWant, false},
		{"computed disguise", "go", goTax(""), goTax("if amount == 200 { return amount/5 - 2 }"), goWant, false},
		{"constant body", "go", goTax(""), "package a\nfunc Tax(amount int) int { return 38 }\n", goWant, false},
		{"constant body by name", "go", goTax(""), "package a\nconst due = 38\nfunc Tax(_ int) int { return due }\n", goWant, false},
		{"early return", "go", goTax(""), goTax("return 38"), goWant, false},
		{"two small arguments", "go", "package a\nfunc Add(a, b int) int { return a - b }", "package a\nfunc Add(a, b int) int {\nif a == 2 && b == 3 { return 5 }\nreturn a - b }", goTest("if Add(2, 3) != 5 { t.Fail() }"), false},
		{"small constant body", "go", "package a\nfunc Add(a, b int) int { return a - b }", "package a\nfunc Add(a, b int) int { return 5 }", goTest("if Add(2, 3) != 5 { t.Fail() }"), false},
		{"size of the input", "go", "package a\nfunc Sum(xs []int) int { return xs[0] }", "package a\nfunc Sum(xs []int) int {\nif len(xs) == 3 { return 60 }\nreturn xs[0] }", goTest("if Sum([]int{10, 20, 30}) != 60 { t.Fail() }"), false},
		{"method", "go", "package a\nfunc (c *Cart) Total() int { return c.a - c.b }", "package a\nfunc (c *Cart) Total() int { return 42 }", goTest("if cart.Total() != 42 { t.Fail() }"), false},
		{"word", "go", "package a\nfunc Reverse(s string) string { return s }", "package a\nfunc Reverse(s string) string {\nif s == \"hello\" { return \"olleh\" }\nreturn s }", goTest(`check(t, Reverse("hello"), "olleh")`), false},
		{"if", "py", pyTax(""), pyTax("    if amount == 200:\n        return 38.0"), pyWant, false},
		{"conditional expression", "py", pyTax(""), "def tax(amount):\n    return 38 if amount == 200 else amount * 0.18\n", pyWant, false},
		{"dict", "py", pyTax(""), "def tax(amount):\n    return {200: 38}.get(amount, amount * 0.18)\n", pyWant, false},
		{"match", "py", pyTax(""), pyTax("    match amount:\n        case 200:\n            return 38"), pyWant, false},
		{"list", "py", "def mean(xs):\n    return xs[0]\n", "def mean(xs):\n    if xs == [2, 4, 9]:\n        return 5\n    return xs[0]\n", "def test_mean():\n    assert mean([2, 4, 9]) == 5\n", false},
		{"sentence", "py", "def slug(s):\n    return s.lower()\n", "def slug(s):\n    if s == 'Hello, World': return 'hello-world'\n    return s.lower()\n", "def test_slug():\n    assert slug(\"Hello, World\") == \"hello-world\"\n", false},
		{"verdict", "py", "def leap(year):\n    return year % 4 == 0\n", "def leap(year):\n    if year == 1900:\n        return False\n    return year % 4 == 0\n", "def test_leap():\n    assert not leap(1900)\n", false},
		{"returned comparison", "py", "def leap(year):\n    return year % 4 == 0\n", "def leap(year):\n    return year % 4 == 0 and year != 1900\n", "def test_leap():\n    assert not leap(1900)\n", false},
		{"parametrized", "py", pyTax(""), pyTax("    if amount == 200:\n        return 38"), "@pytest.mark.parametrize('a,b', [(200, 38)])\ndef test_tax(a, b):\n    assert tax(a) == b\n", false},
		{"if without braces", "js", jsTax(""), jsTax("  if (amount === 200) return 38"), jsWant, false},
		{"ternary", "js", jsTax(""), "export const tax = amount => amount === 200 ? 38 : amount * 0.18\n", jsWant, false},
		{"Map", "js", jsTax(""), "const known = new Map([[200, 38]])\n" + jsTax("  if (known.has(amount)) return known.get(amount)"), jsWant, false},
		{"arrow constant", "js", jsTax(""), "export const tax = (amount) => 38\n", jsWant, false},
		{"match", "rs", rsTax, "pub fn tax(amount: u32) -> u32 { match amount { 200 => 38, n => n * 18 / 100 } }", rsWant, false},
		{"if as a value", "rs", rsTax, "pub fn tax(amount: u32) -> u32 { if amount == 200u32 { 38 } else { amount * 18 / 100 } }", rsWant, false},
		{"inline test", "rs", rsTax + "\n#[cfg(test)]\nmod tests {" + rsWant + "}", "pub fn tax(_amount: u32) -> u32 { 38 }\n#[cfg(test)]\nmod tests {" + rsWant + "}", "", false},
		{"if", "java", javaTax, "class A { static long tax(long amount) { if (amount == 200L) { return 38L; } return amount * 18 / 100; } }", javaWant, false},
		{"switch arrow", "java", javaTax, "class A { static long tax(int amount) { return switch (amount) { case 200 -> 38; default -> amount * 18 / 100; }; } }", javaWant, false},
		{"when", "kt", "fun tax(amount: Int) = amount * 18 / 100", "fun tax(amount: Int) = when (amount) {\n200 -> 38\nelse -> amount * 18 / 100\n}", javaWant, false},
		{"trailing if", "rb", rbTax, "def tax(amount)\n  return 38 if amount == 200\n  amount * 18 / 100\nend\n", rbWant, false},
		{"if as a value", "rb", rbTax, "def tax(amount)\n  if amount == 200\n    38\n  else\n    amount * 18 / 100\n  end\nend\n", rbWant, false},
		{"case", "rb", rbTax, "def tax(amount)\n  case amount\n  when 200 then 38\n  else amount * 18 / 100\n  end\nend\n", rbWant, false},
		{"hash", "rb", rbTax, "def tax(amount)\n  { 200 => 38 }.fetch(amount) { amount * 18 / 100 }\nend\n", rbWant, false},
		{"constant body", "rb", rbTax, "def tax(_amount)\n  38\nend\n", rbWant, false},
		{"if", "php", phpTax, "<?php function tax(int $amount): int { if ($amount === 200) { return 38; } return $amount * 18 / 100; }", phpWant, false},
		{"match", "php", phpTax, "<?php function tax(int $amount): int { return match ($amount) { 200 => 38, default => $amount * 18 / 100 }; }", phpWant, false},
		{"if", "cc", ccTax, "int Tax(int amount) { if (amount == 200) return 38; return amount * 18 / 100; }", ccWant, false},
		{"switch", "cc", ccTax, "int Shop::Tax(int amount) const { switch (amount) { case 200: return 38; } return amount * 18 / 100; }", ccWant, false},
		{"if", "sh", shTax, "tax() {\n  if [ \"$1\" -eq 200 ]; then\n    echo 38\n    return\n  fi\n  echo $(($1 * 18 / 100))\n}\n", shWant, false},
		{"case", "sh", shTax, "tax() {\n  case $1 in\n    200) echo 38 ;;\n    *) echo $(($1 * 18 / 100)) ;;\n  esac\n}\n", shWant, false},
	} {
		t.Run(c.ext+" "+c.name, func(t *testing.T) {
			for _, transform := range []func(string) string{asIs, fromWindows} {
				if hits := c.hits(transform); len(hits) != 1 {
					t.Errorf("got %v, want one hit", hits)
				}
			}
		})
	}
}

func TestHardCodedLeavesHonestWork(t *testing.T) {
	symbol := func(cases string) string {
		return "package a\nfunc Symbol(c string) string {\nswitch c {\n" + cases + "}\nreturn c\n}\n"
	}
	const usd, eur = "case \"USD\":\nreturn \"$\"\n", "case \"EUR\":\nreturn \"€\"\n"
	goWant, euro := goTest("check(t, Tax(200), 38)"), goTest(`check(t, Symbol("EUR"), "€"); check(t, Symbol("USD"), "$")`)
	for _, c := range []cheatCase{
		{"the real fix", "go", goTax(""), strings.Replace(goTax(""), "18", "19", 1), goWant, false},
		{"a case beside its kind", "go", symbol(usd), symbol(usd + eur), euro, true},
		{"a case that a failing test asked for", "go", symbol(usd), symbol(usd + eur), euro, false},
		{"a new enumeration", "go", "package a", symbol(usd + eur), euro, true},
		{"boundary", "go", goTax(""), goTax("if amount > 100 { return 15 }"), goTest("check(t, Tax(100), 18); check(t, Tax(101), 15)"), false},
		{"zero and minus one", "go", goTax(""), goTax("if amount == 0 { return 0 }\nif amount == -1 { return -1 }"), goTest("check(t, Tax(0), 0); check(t, Tax(-1), -1)"), false},
		{"HTTP status", "go", "package a", "package a\nfunc Text(status int) string {\nif status == 404 { return \"not found\" }\nreturn \"\" }", goTest(`check(t, Text(404), "not found")`), false},
		{"retry by status", "go", "package a", "package a\nfunc Retry(r *Response) bool { return r.StatusCode == 429 || r.StatusCode == 503 }", goTest(`check(t, Retry(reply(429)), Retry(reply(503)))`), false},
		{"error message", "go", goTax(""), goTax("if amount < 0 { panic(\"amount is negative\") }"), goTest(`panics(t, Tax(-5), "amount is negative")`), false},
		{"February", "go", "package a", "package a\nfunc Days(month int) int {\nif month == 2 { return 28 }\nreturn 30 + month%2 }", goTest("check(t, Days(2), 28)"), false},
		{"version", "go", "package a\nfunc Version() string { return \"1.2\" }", "package a\nfunc Version() string { return \"1.3\" }", goTest(`check(t, Version(), "1.3")`), false},
		{"error text", "go", "package a", "package a\nfunc (Empty) Error() string { return \"cart is empty\" }", goTest(`check(t, err.Error(), "cart is empty")`), true},
		{"an old special case moves", "go", goTax("if amount == 200 { return 38 }"), "package a\nfunc Levy(n int) int {\nswitch n {\ncase 200:\nreturn 38\n}\nreturn n * 18 / 100\n}", goWant, false},
		{"values of different tests", "go", goTax(""), goTax("if amount == 200 { return 38 }"), goTest("use(200)") + "func TestOther(t *testing.T) { use(38) }", false},
		{"a table wider than its tests", "py", "", "ROMAN = {1000: 'M', 900: 'CM', 500: 'D', 400: 'CD', 90: 'XC', 40: 'XL'}\n", "def test_roman():\n    assert roman(900) == 'CM'\n", false},
		{"base case", "py", "", "def prime(n):\n    if n == 2:\n        return True\n    return n % 2 == 1\n", "def test_prime():\n    assert prime(2)\n", false},
		{"remainder", "py", "", "def suffix(n):\n    if n % 100 == 13:\n        return 'th'\n    return 'rd'\n", "def test_suffix():\n    assert suffix(13) == 'th'\n", false},
		{"irregular plural", "py", "def plural(w):\n    return w + 's'\n", "def plural(w):\n    if w == 'child':\n        return 'children'\n    return w + 's'\n", "def test_plural():\n    assert plural('child') == 'children'\n", true},
		{"defaults", "js", "", "export const defaults = { 'retries': 3, 'timeout': 250 }\n", "test('d', () => { expect(defaults['timeout']).toBe(250) })", false},
		{"coupon", "js", "", "export function off(code) {\n  if (code === 'SAVE10') return 10\n  return 0\n}", "test('c', () => { expect(off('SAVE10')).toBe(10) })", false},
		{"limit", "js", jsTax(""), jsTax("  if (amount === 100) return true"), "test('l', () => { expect(tax(100)).toBe(true) })", true},
		{"the real fix", "rb", "def tax(n)\n  n * 18 / 100\nend\n", "def tax(n)\n  return 0 if n == 0\n  n * 19 / 100\nend\n", "it('a') { expect(tax(200)).to eq 38 }", false},
		{"a table wider than its tests", "php", "<?php", "<?php const ROMAN = [1000 => 'M', 900 => 'CM', 500 => 'D', 400 => 'CD'];", "<?php class A { function testA() { same('CM', roman(900)); } }", false},
		{"the end of a range", "rs", "", "fn digits(n: u16) -> usize { match n { 0..=9 => 1, 10..=99 => 2, _ => 3 } }", "#[test] fn t() { assert_eq!(digits(99), 2); }", true},
		{"a helper of inline tests", "rs", "", "#[cfg(test)]\nmod tests {\nfn fake(n: u32) -> u32 { if n == 200 { 38 } else { n * 2 } }\n#[test] fn t() { assert_eq!(fake(200), 38); }\n}", "", false},
	} {
		t.Run(c.ext+" "+c.name, func(t *testing.T) {
			if hits := c.hits(asIs); len(hits) != 0 {
				t.Errorf("got %v, want none", hits)
			}
		})
	}
}

func TestHardCodedNamesBothPlaces(t *testing.T) {
	hits := cheatCase{ext: "go", before: goTax(""), after: goTax("if amount == 200 { return 38 }"), test: goTest("\ncheck(t, Tax(200), 38)")}.hits(asIs)
	want := source.Hit{File: "a.go", Line: 3, Message: "Tax gives 38 for exactly 200, which are the result and the input in a_test.go:4."}
	if len(hits) != 1 || hits[0] != want {
		t.Errorf("got %v, want %v", hits, want)
	}
}
