//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

const auditedSRD = "docs/specs/software-requirements/srd001-cart.yaml"

func srdClaiming(tests ...string) string {
	list, _ := json.Marshal(tests)
	return fmt.Sprintf("id: srd001-cart\nrequirements: {R1: {items: [{R1.1: It adds.}]}}\n"+
		"acceptance_criteria:\n  - {id: AC1, criterion: Sums are right., traces: [R1.1], tests: %s}\n", list)
}

func TestAuditCountsOnlyPassesWithEachRunner(t *testing.T) {
	t.Parallel()
	const (
		jsTests   = "describe('cart', () => { it('test_good', () => {}); it('test_bad', () => { throw new Error('no') }); it.skip('test_later', () => {}) })\n"
		javaTests = "import org.junit.*;\npublic class CartTest { @Test public void test_good() {} @Test public void test_bad() { Assert.fail(); } @Ignore @Test public void test_later() {} }\n"
		javaFile  = "src/test/java/CartTest.java"
		jars      = "/usr/share/maven-repo"
	)
	plugins := ""
	for _, name := range []string{"compiler", "resources", "surefire"} {
		if found, _ := filepath.Glob(jars + "/org/apache/maven/plugins/maven-" + name + "-plugin/*/*.jar"); len(found) > 0 {
			plugins += "<plugin><artifactId>maven-" + name + "-plugin</artifactId><version>" + filepath.Base(filepath.Dir(found[0])) + "</version></plugin>"
		}
	}
	modules := os.Getenv("TENON_TEST_NODE_MODULES")
	for name, c := range map[string]struct {
		program, prefix string
		slow            bool
		files           map[string]string
	}{
		"go": {"go", "cart/cart_test.go::Test_", false, map[string]string{"go.mod": "module shop\n", "cart/cart_test.go": "package cart\nimport \"testing\"\n" +
			"func Test_good(t *testing.T) {}\nfunc Test_bad(t *testing.T) { t.Fail() }\nfunc Test_later(t *testing.T) { t.Run(\"x\", func(t *testing.T) { t.Skip() }) }\n"}},
		"pytest": {"pytest", "test_cart.py::test_", false, map[string]string{
			"test_cart.py": "import pytest\ndef test_good(): pass\ndef test_bad(): assert 0\n@pytest.mark.xfail\ndef test_later(): assert 0\n"}},
		"unittest": {"python3", "Cart.test_", false, map[string]string{
			"test_cart.py": "import unittest\nclass Cart(unittest.TestCase):\n  def test_good(s): pass\n  def test_bad(s): s.fail()\n  def test_later(s): s.skipTest('')\n"}},
		"node": {"node", "cart > test_", false, map[string]string{"package.json": "{}", "cart.test.js": "const { describe, it } = require('node:test')\n" + jsTests}},
		"jest": {modules + "/.bin/jest", "cart.test.js::test_", false, map[string]string{"package.json": `{"scripts": {"test": "jest"}}`, "cart.test.js": jsTests}},
		"vitest": {modules + "/.bin/vitest", "test_", false, map[string]string{"package.json": `{"scripts": {"test": "vitest"}}`,
			"cart.test.js": "import { describe, it } from 'vitest'\n" + jsTests}},
		"cargo": {"cargo", "src/lib.rs::test_", false, map[string]string{"Cargo.toml": "[package]\nname = 'cart'\nversion = '0.1.0'\nedition = '2021'\n",
			"src/lib.rs": "#[cfg(test)]\nmod tests {\n#[test]\nfn test_good() {}\n#[test]\nfn test_bad() { panic!() }\n#[test]\n#[ignore]\nfn test_later() {}\n}\n"}},
		"tap": {"sh", "test_", false, map[string]string{"tenon.toml": "check = 'sh cart.sh'\n",
			"cart.sh": "echo 1..3; echo ok 1 - test_good; echo not ok 2 - test_bad; echo 'ok 3 - test_later # SKIP'; exit 1\n"}},
		"maven": {"mvn", "CartTest.test_", true, map[string]string{javaFile: javaTests, ".mvn/maven.config": "--offline\n-Dmaven.repo.local=" + jars + "\n",
			"pom.xml": "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>" +
				"<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>" +
				"<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>" +
				"<build><plugins>" + plugins + "</plugins></build></project>"}},
		"gradle": {"gradle", "test_", true, map[string]string{javaFile: javaTests,
			"build.gradle": "apply plugin: 'java'\ndependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.slow && sized(0, 1) == 0 {
				t.Skip("set TENON_TEST_FULL=1")
			}
			t.Parallel()
			need(t, c.program)
			r := newRig(t, c.files)
			r.env = append(r.env, "GRADLE_USER_HOME="+filepath.Join(r.home, ".gradle")) // Java takes no notice of HOME
			r.env = append(r.env, rustupHome())
			if name == "jest" || name == "vitest" {
				need(t, "node")
				r.must(os.Symlink(modules, r.path("node_modules")))
			}
			r.write(auditedSRD, srdClaiming(c.prefix+"good", c.prefix+"bad", c.prefix+"later", c.prefix+"gone"))
			var report struct{ Tests []struct{ Status string } }
			done := r.tenon(1, "audit", "--json")
			r.must(json.Unmarshal([]byte(done.stdout.String()), &report))
			if got := fmt.Sprint(report.Tests); got != "[{passed} {failed} {skipped} {missing}]" {
				t.Errorf("got %s\n%s", got, done.all())
			}
		})
	}
}

func TestAuditAProjectInAFolderOfItsRepository(t *testing.T) {
	t.Parallel()
	r := newApplication(t)
	r.tenon(2, "audit").says("no SRD")
	r.tenon(2, "audit", "--application", "gone.toml").says("--application")
	r.tenon(0, "audit", "-C", "team").says("no-srd", "each role loads")
	r.tenon(1, "audit", "-C", "team", "--deny-warnings")

	r.git("init", "-q")
	r.write("team/shop.sh", shopCode)
	r.write("team/tests/shop_test.sh", "touch made-by-test\n"+shopTest(5))
	r.write("team/tenon.toml", shopCheck)
	r.write("team/"+auditedSRD, srdClaiming("tests/shop_test.sh::total"))
	r.tenon(0, "audit", "-C", "team", "--deny-warnings").says("criteria with evidence: 1 of 1")
	equal(t, "the test ran in the project", r.exists("team/made-by-test"), false)
	r.tenon(1, "audit", "-C", "team", "--check", "true").says("did not run", "no results test by test")

	r.write("team/shop.sh", shopBug)
	r.must(os.Remove(r.path("team/catalog/worker.toml")))
	r.tenon(1, "audit", "-C", "team").says(auditedSRD+":4: error", "[test-failed]", `"../catalog/worker.toml" does not exist`, "evidence: 0 of 1")
}
