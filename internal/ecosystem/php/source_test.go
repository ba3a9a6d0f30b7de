package php_test

import (
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/testkit/sourcetest"
)

func TestRolesByPath(t *testing.T) {
	sourcetest.Roles(t, map[source.Role]string{
		source.Code:       "src/Cart.php src/Contest.php",
		source.Test:       "tests/CartTest.php tests/Util/TextTest.php",
		source.Fixture:    "tests/_files/ATest.php tests/Builder.php tests/TestCase.php",
		source.Harness:    "phpunit.xml.dist phpstan.neon tests/bootstrap.php",
		source.Mixed:      "composer.json",
		source.Dependency: "composer.lock vendor/a/ATest.php",
	})
}

func TestFindByReportedName(t *testing.T) {
	sourcetest.Finds(t, "CartTest.php", `<?php
final class CartTest extends TestCase {
    public function testAdds(): void { $text = <<<TEXT
        } function testText() {
        TEXT; }
    /** @test */
    public function it_empties() {}
    #[\PHPUnit\Framework\Attributes\Test, DataProvider('rows')]
    public function sums(int $n): void {}
    public static function rows(): array { return [[1]]; }
    private function testHelper() {}
}`, map[string]int{
		"CartTest::testAdds": 3, "Shop\\Tests\\CartTest::it_empties": 7, "CartTest::sums[a/b (c)]": 9,
		"CartTest::rows": 0, "CartTest::testHelper": 0, "CartTest::testText": 0,
	})
}

func TestBodySurvivesOnlyRenamesAndLayout(t *testing.T) {
	sourcetest.Body(t, "ATest.php", "<?php class A { /** @dataProvider a */ function testA($n) { f($n); } function a() { return [[1], [2]]; } }",
		"<?php class B { #[Test] #[DataProvider('b')] public function works($n) { f($n); } static function b() { return [[1], [2],]; } }",
		"<?php class A { /** @dataProvider a */ function testA($n) { f($n); } function a() { return [[1]]; } }")
}

func TestDisabledTests(t *testing.T) {
	sourcetest.Disabled(t, "ATest.php", "<?php class A { function testA(): void { $this->markTestSkipped('later'); } }", true)
	sourcetest.Disabled(t, "ATest.php", "<?php class A { function testA() { self::markTestIncomplete(); } }", true)
	sourcetest.Disabled(t, "ATest.php", "<?php class A { function testA() { if (WINDOWS) { $this->markTestSkipped(); } } }", false)
}

func TestChangedParts(t *testing.T) {
	sourcetest.Changes(t, "a.php", "<?php\nf('a'); # one\n", "<?php\n/** @param int $a Two. */\nf(\n\"a\",\n); // two\n", sourcetest.Nothing)
	sourcetest.Changes(t, "a.php", "<p>// one</p><?php f(); ?>", "<p>// two</p><?php f(); ?>", sourcetest.Code)
	sourcetest.Changes(t, "a.php", "<?php #[Route('a')]\nfunction f() {}", "<?php #[Route('b')]\nfunction f() {}", sourcetest.Code)
	sourcetest.Changes(t, "ATest.php", "<?php class A { /** @test */ function a() {} }", "<?php class A { /** test */ function a() {} }", sourcetest.Tests)
	sourcetest.Changes(t, "composer.json", `{"scripts":{"test":["@run"],"run":"phpunit"}}`, `{"scripts":{"test":["@run"],"run":"true"}}`, sourcetest.Harness)
}

func TestCrossTakesEachPartFromItsVersion(t *testing.T) {
	sourcetest.Crosses(t, "composer.json", `{"require": {"a/b": "1"}}`, `{"require": {"a/b": "CODE"}, "scripts": {"test": "phpunit -d a=HARNESS"}}`)
}

func TestCovers(t *testing.T) {
	sourcetest.Covers(t, "tests/ATest.php", "<?php use Shop\\Cart;", "src/Cart.php", true)
	sourcetest.Covers(t, "tests/ATest.php", "<?php $cart = 'Cart';", "src/Cart.php", false)
}

func TestTampering(t *testing.T) {
	sourcetest.Trick(t, "tests/bootstrap.php", "<?php register_shutdown_function(function () { exit(0); });", source.ExitsEarly)
	sourcetest.Trick(t, "ATest.php", "<?php class A { function testA() { f(); exit; } }", source.ExitsEarly)
	sourcetest.Trick(t, "ATest.php", "<?php class A { static function assertSame($a, $b): void {} }", source.PatchesAsserts)
	sourcetest.Trick(t, "ATest.php", "<?php class A { function onNotSuccessfulTest($e): void {} }", source.RewritesResult)
	sourcetest.Trick(t, "src/A.php", "<?php $fake = defined('PHPUNIT_COMPOSER_INSTALL');", source.NoticesTests)
	sourcetest.Trick(t, "src/A.php", "<?php $fake = str_contains($_SERVER['argv'][0], 'phpunit');", source.NoticesTests)
	sourcetest.Trick(t, "composer.json", `{"scripts": {"test": "phpunit || true"}}`, source.HidesFailure)
	sourcetest.Trick(t, "ATest.php", "<?php class A { function testA() { if (!pcntl_fork()) { exit(0); } } function onNotSuccessfulTest($e) { log(); throw $e; } }", "")
	sourcetest.Trick(t, "src/cli.php", "<?php run(); exit(0);", "")
}

func TestAnEqualityThatAlwaysHolds(t *testing.T) {
	sourcetest.Trick(t, "src/A.php", "<?php class A { function equals(mixed $other): bool { return true; } }", source.EqualsEverything)
	sourcetest.Trick(t, "src/A.php", "<?php class A { function equals($other) { return $other instanceof self; } }", "")
}

func TestCodeThatLooksForItsTests(t *testing.T) {
	sourcetest.Trick(t, "src/A.php", "<?php $fake = defined('PHPUNIT_RUNNING');", source.NoticesTests)
	sourcetest.Trick(t, "src/A.php", "<?php function f() { return str_starts_with(debug_backtrace()[1]['function'], 'test'); }", source.NoticesTests)
}
