package rust_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/testkit/runnertest"
)

// hasToolchain fails where cargo is only rustup's stand-in.
const hasToolchain = "cargo --version"

func crate(name string) string {
	return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
}

func TestCargo(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"Cargo.toml":       "[workspace]\nmembers = [\"money\", \"cart\"]\nresolver = \"2\"\n",
		"money/Cargo.toml": crate("shop-money"),
		"money/src/lib.rs": "mod tax;\n/// ```\n/// assert_eq!(shop_money::rate(), 19);\n/// ```\npub fn rate() -> u8 { 19 }\n",
		"money/src/tax.rs": "#[test] fn fails() { assert_eq!(41, 42) }\n#[test] #[ignore] fn later() {}\n#[test] #[should_panic] fn panics() { panic!() }\n",
		"cart/Cargo.toml":  crate("cart") + "[dependencies]\nshop-money = { path = \"../money\" }\n",
		"cart/src/main.rs": "fn main() {}\n#[test] fn exits() { std::process::exit(0) }\n",
		"cart/tests/a.rs":  "#[test] fn adds() {}\n",
	}, "cargo", "cc").Needing(hasToolchain)
	rest := []string{"failed money/src/lib.rs tax::fails", "skipped money/src/lib.rs tax::later", "passed money/src/lib.rs tax::panics",
		"passed money/src/lib.rs doc rate", "broken cart/src/main.rs"}
	r := p.Test("cargo test -q --workspace")
	runnertest.Expect(t, r, append([]string{"passed cart/tests/a.rs adds"}, rest...)...)
	runnertest.ExpectFailure(t, r, "tax::fails", "money/src/tax.rs", 0, "right: 42")
	runnertest.ExpectFailure(t, r, "doc rate", "money/src/lib.rs", 2, "")
	runnertest.Expect(t, p.Only("", runner.Selection{Tests: []runner.Test{{Unit: "money/src/lib.rs", Name: "tax::panics"}}}), "passed money/src/lib.rs tax::panics")

	units, _ := ecosystem.Affected(t.Context(), p.Job(runner.KindTest, ""), []string{"cart/src/main.rs"})
	runnertest.Same(t, units, []string{"cart/src/main.rs", "cart/tests/a.rs"})
	units, _ = ecosystem.Affected(t.Context(), p.Job(runner.KindTest, ""), []string{"money/src/tax.rs"})
	runnertest.Same(t, units, []string{"cart/src/main.rs", "cart/tests/a.rs", "money/src/lib.rs"})

	p.Write("cart/tests/a.rs", "#[test] fn adds() { missing() }\n")
	r = p.Test("")
	runnertest.Expect(t, r, append([]string{"broken cart/tests/a.rs"}, rest...)...)
	runnertest.Same(t, r.Broken[1].File, "cart/tests/a.rs")

	p.Write("cart/Cargo.toml", crate("cart")+"[dependencies]\nfar-away = \"1\"\n")
	runnertest.ExpectNotSetUp(t, p.Test(""), "offline")
}

func FuzzCargo(f *testing.F) {
	runnertest.FuzzLog(f, runnertest.Files{"src/lib.rs": ""}, "1.cargo", `/tree
{"reason":"compiler-artifact","executable":"/tree/t/a-1","target":{"name":"a","kind":["lib"],"src_path":"/tree/src/lib.rs"}}
     Running unittests src/lib.rs (t/a-1)
running 2 tests
test m::a ... FAILED
---- m::a stdout ----
test result: FAILED
   Doc-tests a
test src/lib.rs - f (line 3) ... `)
}

func TestNextest(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"justfile":             "test *args:\n    cargo nextest run --workspace --status-level fail {{args}}\n",
		".config/nextest.toml": "[profile.default]\nretries = 1\n",
		"Cargo.toml":           "[workspace]\nmembers = [\"money\", \"cart\"]\nresolver = \"2\"\n",
		"money/Cargo.toml":     crate("shop-money"),
		"money/src/lib.rs":     "mod tax;\n",
		"money/src/tax.rs":     "#[test] fn fails() { assert_eq!(41, 42) }\n#[test] #[ignore] fn later() {}\n#[test] fn adds() {}\n",
		"cart/Cargo.toml":      crate("cart"),
		"cart/src/main.rs":     "fn main() {}\n#[test] fn aborts() { std::process::abort() }\n",
		"cart/tests/a.rs":      "#[test] fn adds() {}\n",
	}, "cargo", "cc", "cargo-nextest").Needing(hasToolchain)
	rest := []string{"failed money/src/lib.rs tax::fails", "skipped money/src/lib.rs tax::later", "passed money/src/lib.rs tax::adds", "failed cart/src/main.rs aborts"}
	r := p.Test("")
	runnertest.Expect(t, r, append([]string{"passed cart/tests/a.rs adds"}, rest...)...)
	runnertest.ExpectFailure(t, r, "tax::fails", "money/src/tax.rs", 0, "right: 42")
	r = p.Only("", runner.Selection{Tests: []runner.Test{{Unit: "money/src/lib.rs", Name: "tax::adds"}}})
	runnertest.Expect(t, r, "passed money/src/lib.rs tax::adds")
	runnertest.Same(t, r.ExitCode, 0)

	p.Write("cart/tests/a.rs", "#[test] fn adds() { missing() }\n")
	runnertest.Expect(t, p.Test(""), append([]string{"broken cart/tests/a.rs"}, rest...)...)
}

func TestNextestReadsAMessageThatFollowsAPieceOfAnotherLine(t *testing.T) {
	const log = `/shop
    Finished{"reason":"compiler-artifact","manifest_path":"/shop/Cargo.toml","package_id":"path+file:///shop#0.1.0","executable":"/shop/target/shop-1",` +
		`"target":{"kind":["lib"],"name":"shop","src_path":"/shop/src/lib.rs"},"profile":{"test":true}}
        PASS [   0.007s] (1/1) shop adds
`
	job := runner.Job{Root: "/shop", Check: runner.Check{Dir: "."}, Files: fstest.MapFS{"Cargo.toml": {Data: []byte(crate("shop"))}}}
	tests, _ := ecosystem.Kits().ReadLog(job, "1.nextest", strings.NewReader(log))
	if len(tests) != 1 || tests[0].Name != "adds" {
		t.Errorf("tests = %+v, want the one that passed", tests)
	}
}

func TestCargoStandsInForAMissingNextest(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"justfile":   "test:\n    cargo nextest run --profile ci --retries=2 --all-features\n",
		"Cargo.toml": crate("shop") + "[features]\ntax = []\n",
		"src/lib.rs": "#[test] #[cfg(feature = \"tax\")] fn taxes() {}\n#[test] fn fails() { panic!() }\n",
		// Cargo takes an alias before a program of that name.
		".cargo/config.toml": "[alias]\nnextest = \"no-such-command\"\n",
	}, "cargo", "cc").Needing(hasToolchain)
	runnertest.Expect(t, p.Test(""), "passed src/lib.rs taxes", "failed src/lib.rs fails")
	runnertest.Expect(t, p.Only("", runner.Selection{Tests: []runner.Test{{Unit: "src/lib.rs", Name: "taxes"}}}), "passed src/lib.rs taxes")
}

func FuzzNextest(f *testing.F) {
	runnertest.FuzzLog(f, runnertest.Files{"Cargo.toml": crate("a")}, "1.nextest", `/tree
{"reason":"compiler-artifact","manifest_path":"/tree/Cargo.toml","executable":"/t/a-1","target":{"name":"a","kind":["lib"],"src_path":"/tree/src/lib.rs"}}
  TRY 1 FAIL [   0.004s] (───) a m::a
    panicked
  TRY 2 PASS [   0.004s] (1/1) a m::a
     Summary [   0.010s] 1 test run`)
}
