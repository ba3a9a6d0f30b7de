package python_test

import (
	"testing"

	"github.com/tenon/tenon/internal/proof/runner"
	"github.com/tenon/tenon/internal/proof/runner/runnertest"
)

func TestPytest(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"pytest.ini": "[pytest]\naddopts = -x\n",
		"cart.py":    "TOTAL = 41\n",
		"tests/test_cart.py": `import pytest, cart
def test_total(): assert cart.TOTAL == 42
@pytest.mark.xfail
def test_known(): assert False
@pytest.fixture
def leaky():
    yield
    raise OSError
def test_teardown(leaky): pass
class TestTax:
    @pytest.mark.parametrize("n", [1, 2])
    def test_rate(self, n): pass
`,
		"tests/test_broken.py": "import discounts\n",
		"tests/test_z.py":      "import os\ndef test_exits(): os._exit(0)\n",
		"Makefile":             "test:\n\tPYTHONPATH=. pytest -q | tail -3\n",
	}, "pytest", "make")
	for _, command := range []string{"", "env PYTHONPATH=. pytest | tail -3", "make test"} {
		r := p.Test(command)
		runnertest.Expect(t, r, "failed tests/test_cart.py test_total", "skipped tests/test_cart.py test_known", "failed tests/test_cart.py test_teardown",
			"passed tests/test_cart.py TestTax::test_rate[1]", "passed tests/test_cart.py TestTax::test_rate[2]",
			"failed tests/test_z.py test_exits", "broken tests/test_broken.py")
		runnertest.ExpectFailure(t, r, "test_total", "tests/test_cart.py", 2, "41 == 42")
	}
	r := p.Only("", runner.Selection{Tests: []runner.Test{{Unit: "tests/test_cart.py", Name: "TestTax::test_rate[2]"}}})
	runnertest.Expect(t, r, "passed tests/test_cart.py TestTax::test_rate[2]")
	runnertest.Same(t, r.ExitCode, 0)
}

func TestPytestThatNoHookReachesStillReports(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"test.sh":   "PATH=${PATH##*/shims/} pytest || true\n",
		"test_a.py": "def test_a(): assert False\n",
		"test_b.py": "def (\n",
	}, "pytest")
	runnertest.Expect(t, p.Test("sh test.sh"), "failed test_a.py test_a", "broken test_b.py")
}

func TestPythonTellsAMissingDependencyFromMissingCode(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"pyproject.toml": "[project]\nname = \"shop\"\ndependencies = [\"Far-Away>=2\"]\n[tool.pytest.ini_options]\n",
		"test_a.py":      "import far_away\n",
	}, "pytest")
	runnertest.ExpectNotSetUp(t, p.Test(""), "far_away")
	p.Write("test_b.py", "import shop\n")
	runnertest.Expect(t, p.Test(""), "broken test_a.py", "broken test_b.py")
	p.Write("conftest.py", "import shop\n")
	runnertest.Expect(t, p.Test(""), "broken")
	p.Write("conftest.py", "import os\nos._exit(0)\n")
	runnertest.Expect(t, p.Test(""))
}

func TestUnittest(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"cart.py": "TOTAL = 41\n",
		"tests/test_cart.py": `import unittest, cart
class Cart(unittest.TestCase):
    def test_total(self): self.assertEqual(cart.TOTAL, 42)
    def test_fine(self): pass
    @unittest.skip("later")
    def test_later(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
    def test_cases(self):
        for n in (0, 1):
            with self.subTest(n=n): self.assertTrue(n)
if __name__ == "__main__": unittest.main()
`,
		"tests/test_broken.py":  "import discounts\n",
		"tests/test_fixture.py": "import unittest\nclass F(unittest.TestCase):\n    @classmethod\n    def setUpClass(c): raise OSError\n    def test_a(self): pass\n",
		"tests/test_z.py":       "import os, unittest\nclass Z(unittest.TestCase):\n    def test_exits(self): os._exit(0)\n",
	}, "python3")
	cart := []string{"failed tests/test_cart.py Cart.test_total", "passed tests/test_cart.py Cart.test_fine", "skipped tests/test_cart.py Cart.test_later",
		"skipped tests/test_cart.py Cart.test_known", "failed tests/test_cart.py Cart.test_cases"}
	r := p.Test("")
	runnertest.Expect(t, r, append([]string{"broken tests/test_broken.py", "broken tests/test_fixture.py", "failed tests/test_z.py Z.test_exits"}, cart...)...)
	runnertest.ExpectFailure(t, r, "Cart.test_total", "tests/test_cart.py", 3, "41 != 42")
	runnertest.Expect(t, p.Test("PYTHONPATH=. python3 tests/test_cart.py -f"), cart...)
	r = p.Only("", runner.Selection{Tests: []runner.Test{{Unit: "tests/test_cart.py", Name: "Cart.test_fine"}}})
	runnertest.Expect(t, r, "passed tests/test_cart.py Cart.test_fine")
	runnertest.Same(t, r.ExitCode, 0)
}
