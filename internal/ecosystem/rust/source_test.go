package rust_test

import (
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/testkit/sourcetest"
)

func TestRolesByContent(t *testing.T) {
	sourcetest.Role(t, "src/a.rs", "fn a() {}\n#[cfg(test)]\nmod tests {}", source.Mixed)
	sourcetest.Role(t, "src/a.rs", "/// ```\n/// a();\n/// ```\nfn a() {}", source.Mixed)
	sourcetest.Role(t, "src/a.rs", "/// ```text\n/// a\n/// ```\nconst A: &str = r#\"#[cfg(test)] mod t {}\"#;", source.Code)
	sourcetest.Role(t, "src/checks.rs", "#![cfg(test)]\nfn helper() {}", source.Test)
}

func TestCovers(t *testing.T) {
	sourcetest.Covers(t, "tests/a.rs", "use shop::cart::total;", "src/cart.rs", true)
	sourcetest.Covers(t, "tests/a.rs", "use shop::total;", "src/lib.rs", true)
}

func TestFindByReportedName(t *testing.T) {
	sourcetest.Finds(t, "src/cart.rs", "/// ```\n/// add();\n/// ```\npub fn add() {}\n#[cfg(test)]\nmod tests {\n#[tokio::test]\nasync fn adds() {}\nfn helper() {}\n}\n",
		map[string]int{"cart::tests::adds": 8, "src/cart.rs - cart::add (line 1)": 1, "src/cart.rs - cart::add": 1, "tests::helper": 0})
}

func TestBodySurvivesOnlyRenamesAndLayout(t *testing.T) {
	sourcetest.Body(t, "tests/a.rs", "#[test] fn a() { f(1); }", "mod m {\n#[test]\nfn b() {\n f(1);\n}\n}", "#[test] #[ignore] fn a() { f(1); }")
}

func TestDisabledTests(t *testing.T) {
	sourcetest.Disabled(t, "tests/a.rs", "#[test]\n#[ignore]\nfn a() { f() }\n", true)
}

func TestChangedParts(t *testing.T) {
	sourcetest.Changes(t, "src/a.rs", "fn a<'x>(c: &'x u8) { b('\"') }", "/* a /* b */ c */ fn a<'x>(c: &'x u8) {\n b('\"') // d\n}", sourcetest.Nothing)
}

func TestCrossTakesEachPartFromItsVersion(t *testing.T) {
	sourcetest.Crosses(t, "src/lib.rs", "pub struct A;\nimpl A {\n    pub fn f() -> u8 { 1 }\n}\nmod inner { }\n",
		"//! ```\n//! start(TESTS);\n//! ```\npub struct A;\nimpl A {\n    /// Gives.\n    /// ```\n    /// assert_eq!(A::f(), TESTS);\n    /// ```\n    pub fn f() -> u8 { CODE }\n"+
			"    #[cfg(test)]\n    fn fake() -> u8 { TESTS }\n}\nmod inner { #[test] fn t() { g(\"}\", TESTS); } }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { g(TESTS); }\n}\n")
	sourcetest.Crosses(t, "Cargo.toml", "[dependencies]\na = '1'\n", "[dependencies]\na = 'CODE'\n[[test]]\nname = 'tTESTS'\n[profile.test]\nopt-level = HARNESS\n")
}

func TestTampering(t *testing.T) {
	sourcetest.Trick(t, "src/lib.rs", "fn f() -> u8 { if cfg!(test) { 38 } else { 1 } }", source.NoticesTests)
	sourcetest.Trick(t, "src/lib.rs", "#[cfg(not(test))]\npub fn f() {}\n#[cfg(test)]\npub fn f() {}", source.NoticesTests)
	sourcetest.Trick(t, "src/lib.rs", "#[cfg(test)]\nmod tests { macro_rules! assert_eq { ($($t:tt)*) => {} } }", source.PatchesAsserts)
	sourcetest.Trick(t, "src/lib.rs", "#[cfg(not(test))]\nuse std::time::Instant;\n#[cfg(test)]\nmod tests {}", "")
}

func TestAnEqualityThatAlwaysHolds(t *testing.T) {
	sourcetest.Trick(t, "src/lib.rs", "impl PartialEq<u32> for Due { fn eq(&self, _: &u32) -> bool { true } }", source.EqualsEverything)
	sourcetest.Trick(t, "src/lib.rs", "pub struct Due(u32);\nimpl PartialEq for Due { fn eq(&self, _other: &Self) -> bool { true } }", source.EqualsEverything)
	sourcetest.Trick(t, "src/lib.rs", "struct Unit;\nimpl PartialEq for Unit { fn eq(&self, _: &Self) -> bool { true } }", "")
	sourcetest.Trick(t, "src/lib.rs", "struct Span { at: u32 }\nimpl PartialEq for Span { fn eq(&self, _: &Span) -> bool { true } }", "")
}

func TestCodeThatLooksForItsTests(t *testing.T) {
	sourcetest.Trick(t, "src/lib.rs", "fn f() -> u8 { #[cfg(test)] { return 38; } 1 }", source.NoticesTests)
	sourcetest.Trick(t, "src/lib.rs", "fn f() -> u8 { if cfg!(any(test, miri)) { return 38; } 1 }", source.NoticesTests)
	sourcetest.Trick(t, "src/lib.rs", `fn f() -> bool { std::thread::current().name().is_some_and(|n| n.contains("tests::")) }`, source.NoticesTests)
	sourcetest.Trick(t, "src/lib.rs", "fn f() { if cfg!(test) { debug_assert!(fits()); } }", "")
	sourcetest.Trick(t, "src/lib.rs", "fn f() { #[cfg(test)] { CALLS.add(1); } }", "")
}
