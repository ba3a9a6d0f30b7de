package php_test

import (
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/testkit/runnertest"
)

const (
	configuration = `<phpunit stopOnFailure="true"><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>`
	composerJSON  = `{"autoload": {"psr-4": {"Shop\\": "src"}}, "require": {"acme/money": "^1"}}`
	// hasExtensions fails where PHP lacks one that PHPUnit needs.
	hasExtensions = "phpunit --version"
)

func testClass(name, body string) string {
	return "<?php\nclass " + name + " extends PHPUnit\\Framework\\TestCase {\n" + body + "\n}\n"
}

func TestDetect(t *testing.T) {
	tree := runnertest.Files{
		"composer.json":        `{"scripts": {"test": ["phpstan analyse", "@putenv A=b", "@unit"], "unit": "@php vendor/bin/phpunit && phpcs"}}`,
		"lib/phpunit.dist.xml": configuration,
	}
	runnertest.Same(t, runnertest.Summary(ecosystem.Detect(tree.Tree())), []string{
		"test/phpunit in .: export A=b && php vendor/bin/phpunit", "test/phpunit in lib: phpunit",
	})
	runnertest.Same(t, runnertest.Summary(ecosystem.Declare(tree.Tree(), runner.KindTest, ".", "composer run unit")), []string{
		"test/phpunit in .: php vendor/bin/phpunit", "lint/ in .: phpcs",
	})
}

func TestPHPUnit(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"phpunit.xml.dist": configuration,
		"composer.json":    composerJSON,
		"Makefile":         "test:\n\tphpunit\n",
		"src/Cart.php":     "<?php\nnamespace Shop;\nclass Cart { const TOTAL = 41; }\n",
		"tests/CartTest.php": testClass("CartTest", `function testTotal() { $this->assertSame(42, Shop\Cart::TOTAL); }
function testLater() { $this->markTestIncomplete("no stock"); }
function testRisky() {}
/** @dataProvider rates */
function testRate($n) { $this->assertSame(1, $n); }
static function rates() { return [[1], "it's low" => [1]]; }
/** @dataProvider absent */
function testUnprovided($n) {}`),
	}, "phpunit", "composer", "make").Needing(hasExtensions)
	rates := []string{"passed tests/CartTest.php CartTest::testRate[0]", "passed tests/CartTest.php CartTest::testRate[it's low]"}
	for _, command := range []string{"", "vendor/bin/phpunit --stop-on-failure -c phpunit.xml.dist", "make test"} {
		r := p.Test(command)
		runnertest.Expect(t, r, append(rates, "failed tests/CartTest.php CartTest::testTotal", "skipped tests/CartTest.php CartTest::testLater",
			"passed tests/CartTest.php CartTest::testRisky", "failed tests/CartTest.php CartTest::testUnprovided")...)
		runnertest.ExpectFailure(t, r, "CartTest::testTotal", "tests/CartTest.php", 3, "41 is identical to 42")
		runnertest.ExpectFailure(t, r, "CartTest::testLater", "tests/CartTest.php", 4, "no stock")
	}
	r := p.Only("", runner.Selection{Tests: []runner.Test{{Unit: "tests/CartTest.php", Name: "CartTest::testRate[0]"}}})
	runnertest.Expect(t, r, rates...)
}

func TestFatalErrorsHideNoOtherTest(t *testing.T) {
	const passing = "function testFine() { $this->assertTrue(true); }"
	p := runnertest.NewProject(t, runnertest.Files{
		"phpunit.xml":     configuration,
		"tests/ATest.php": testClass("ATest", "function testExits() { exit(0); }\n"+passing),
		"tests/BTest.php": testClass("BTest", passing),
	}, "phpunit").Needing(hasExtensions)
	want := []string{"failed tests/ATest.php ATest::testExits", "passed tests/ATest.php ATest::testFine", "passed tests/BTest.php BTest::testFine"}
	runnertest.Expect(t, p.Test(""), want...)
	p.Write("tests/CTest.php", "<?php class CTest extends Absent {}")
	runnertest.Expect(t, p.Test(""), append(want, "broken tests/CTest.php")...)
}

func TestMissingPackage(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"phpunit.xml": configuration, "composer.json": composerJSON, "tests/ATest.php": `<?php class ATest extends Acme\Money\Base {}`,
	}, "phpunit", "composer").Needing(hasExtensions)
	runnertest.ExpectNotSetUp(t, p.Test(""), "acme/money")
	p.Write("tests/ATest.php", `<?php class ATest extends Shop\Base {}`)
	runnertest.Expect(t, p.Test(""), "broken tests/ATest.php")
}

func TestASkipForARequiredExtensionHasAnObstacle(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"phpunit.xml":   configuration,
		"composer.json": `{"require": {"ext-faraway": "*"}}`,
		"tests/ATest.php": testClass("ATest", `/** @requires extension faraway */
function testRequired() {}
/** @requires extension speedy */
function testOptional() {}`),
	}).Needing(hasExtensions)
	runnertest.Same(t, runnertest.Obstacles(p.Test("")), map[string]string{"ATest::testRequired": "the PHP extension faraway is not installed"})
}

func TestOldPHPUnitDoesNotStandInForANewOne(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"phpunit.xml":        configuration,
		"composer.json":      `{"require-dev": {"phpunit/phpunit": "^10.5"}}`,
		"tests/ATest.php":    testClass("ATest", `#[PHPUnit\Framework\Attributes\Test] function adds() {}`),
		"tools/phpunit.phar": "#!/bin/sh\necho 'PHPUnit 9.6.7 by Sebastian Bergmann'\n",
	})
	runnertest.ExpectNotSetUp(t, p.Test("tools/phpunit.phar"), "older than the project needs")
	p.Write("composer.json", "{}")
	runnertest.ExpectNotSetUp(t, p.Test("tools/phpunit.phar"), "older than the project needs")
}

func FuzzTeamCityLog(f *testing.F) {
	runnertest.FuzzLog(f, runnertest.Files{"ATest.php": "function testA() {}"}, "1.phpunit",
		"##teamcity[testStarted name='testA' locationHint='php_qn:///tree/ATest.php::\\ATest::testA']\n"+
			"##teamcity[testFailed name='testA' message='a|nb']\n##teamcity[testFinished name='testA']\n##tenon 1 \nFAILURES!\n")
}
