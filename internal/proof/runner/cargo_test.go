package runner

import "testing"

func crate(name string) string {
	return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
}

func TestCargo(t *testing.T) {
	p := newProject(t, files{
		"Cargo.toml":       "[workspace]\nmembers = [\"money\", \"cart\"]\nresolver = \"2\"\n",
		"money/Cargo.toml": crate("shop-money"),
		"money/src/lib.rs": "mod tax;\n/// ```\n/// assert_eq!(shop_money::rate(), 19);\n/// ```\npub fn rate() -> u8 { 19 }\n",
		"money/src/tax.rs": "#[test] fn fails() { assert_eq!(41, 42) }\n#[test] #[ignore] fn later() {}\n#[test] #[should_panic] fn panics() { panic!() }\n",
		"cart/Cargo.toml":  crate("cart") + "[dependencies]\nshop-money = { path = \"../money\" }\n",
		"cart/src/main.rs": "fn main() {}\n#[test] fn exits() { std::process::exit(0) }\n",
		"cart/tests/a.rs":  "#[test] fn adds() {}\n",
	}, "cargo")
	rest := []string{"failed money/src/lib.rs tax::fails", "skipped money/src/lib.rs tax::later", "passed money/src/lib.rs tax::panics",
		"passed money/src/lib.rs doc rate", "broken cart/src/main.rs"}
	r := p.test("cargo test -q --workspace")
	expect(t, r, append([]string{"passed cart/tests/a.rs adds"}, rest...)...)
	expectFailure(t, r, "tax::fails", "money/src/tax.rs", 0, "right: 42")
	expectFailure(t, r, "doc rate", "money/src/lib.rs", 2, "")
	expect(t, p.only("", Selection{Tests: []Test{{Unit: "money/src/lib.rs", Name: "tax::panics"}}}), "passed money/src/lib.rs tax::panics")

	units, _ := Affected(t.Context(), p.job(KindTest, ""), []string{"cart/src/main.rs"})
	same(t, units, []string{"cart/src/main.rs", "cart/tests/a.rs"})
	units, _ = Affected(t.Context(), p.job(KindTest, ""), []string{"money/src/tax.rs"})
	same(t, units, []string{"cart/src/main.rs", "cart/tests/a.rs", "money/src/lib.rs"})

	p.write("cart/tests/a.rs", "#[test] fn adds() { missing() }\n")
	r = p.test("")
	expect(t, r, append([]string{"broken cart/tests/a.rs"}, rest...)...)
	same(t, r.Broken[1].File, "cart/tests/a.rs")

	p.write("cart/Cargo.toml", crate("cart")+"[dependencies]\nfar-away = \"1\"\n")
	expectNotSetUp(t, p.test(""), "offline")
}
