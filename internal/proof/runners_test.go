package proof

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tenon/tenon/event"
	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

// withNodeModules gives a project the packages in $TENON_TEST_NODE_MODULES, which must hold the program.
func withNodeModules(t *testing.T, program string, content files) *project {
	modules := os.Getenv("TENON_TEST_NODE_MODULES")
	pt.Need(t, filepath.Join(modules, ".bin", program))
	content[".gitignore"] = "node_modules\n"
	p := newProject(t, "node", content)
	p.must(os.Symlink(modules, filepath.Join(p.dir, "node_modules")))
	return p
}

func TestATestThatMochaNowSkipsIsSuspect(t *testing.T) {
	t.Parallel()
	p := withNodeModules(t, "mocha", files{
		"package.json": `{"scripts": {"test": "mocha"}}`,
		"test/cart.js": "it('adds', () => {});\nit('rounds', () => {});\n",
	})
	expect(t, p.verify(files{"test/cart.js": "it('adds', () => {});\nxit('rounds', () => {});\n"}), event.Suspect, "skipped rounds")
}

func TestALinterThatFailsOnBothTreesHidesNoTest(t *testing.T) {
	t.Parallel()
	const test = "import test from 'ava';\nimport { rate } from './tax.js';\ntest('is set', (t) => t.truthy(rate));\n"
	p := withNodeModules(t, "ava", files{
		"package.json":     `{"type": "module", "scripts": {"test": "eslint . && ava"}}`,
		"eslint.config.js": "export default [{ rules: { 'no-debugger': 'error' } }];\n",
		"old.js":           "debugger;\n",
		"tax.js":           "export const rate = 16;\n",
		"test.js":          test,
	})
	proof := p.verify(files{"tax.js": "export const rate = 19;\n", "test.js": test + "test('is current', (t) => t.is(rate, 19));\n"})
	expect(t, proof, event.Proven, "pre-existing")
	expectProving(t, proof, "is current")
}

func TestNamesThatDifferInEveryRunRaiseNoAlarm(t *testing.T) {
	t.Parallel()
	p := halfProject(t, files{"tests/test_ids.py": `import datetime, half, pytest, uuid

@pytest.mark.parametrize("value", [str(uuid.uuid4()), datetime.datetime.now().isoformat(), repr(object())])
def test_is_text(value):
    assert value
`})
	expect(t, p.verify(halfFix()), event.Proven)
}

func TestALinterThatIsReplacedFailsNothing(t *testing.T) {
	t.Parallel()
	pt.Need(t, "flake8")
	p := halfProject(t, files{"setup.cfg": "[flake8]\nextend-ignore = E302,E701\n", "terse.py": "if True: pass\n"})
	expect(t, p.verify(files{"setup.cfg": deleted, "ruff.toml": "lint.ignore = ['E701']\n"}), event.Clean)
}

func TestAFixIsProvenWithNoSettings(t *testing.T) {
	for program, c := range map[string]struct{ before, fix files }{
		"rspec": {
			files{".rspec": "", "lib/tax.rb": "RATE = 16\n"},
			files{"lib/tax.rb": "RATE = 19\n", "spec/tax_spec.rb": "require 'tax'\nRSpec.describe('tax') { it('is current') { expect(RATE).to eq 19 } }\n"},
		},
		"phpunit": {
			files{"phpunit.xml": `<phpunit bootstrap="tax.php"><testsuite name="all"><directory>.</directory></testsuite></phpunit>`, "tax.php": "<?php const RATE = 16;\n"},
			files{
				"tax.php":     "<?php const RATE = 19;\n",
				"TaxTest.php": "<?php\nclass TaxTest extends PHPUnit\\Framework\\TestCase {\nfunction testRate() { $this->assertSame(19, RATE); }\n}\n",
			},
		},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			expect(t, newProject(t, program, c.before).verify(c.fix), event.Proven)
		})
	}
}

func TestCTestRunsAlthoughAMakefileHasATestTarget(t *testing.T) {
	t.Parallel()
	pt.Need(t, "cc", "make")
	p := newProject(t, "cmake", files{
		"Makefile":       "test:\n\ttrue\n",
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.14)\nproject(tax C)\nenable_testing()\nadd_executable(rate rate_test.c)\nadd_test(NAME rate COMMAND rate)\n",
		"tax.h":          "#define RATE 19\n",
		"rate_test.c":    "#include \"tax.h\"\nint main(void) { return RATE != 19; }\n",
	})
	expect(t, p.verify(files{"tax.h": "#define RATE 16\n"}), event.ProofFailed, "regression rate")
}
