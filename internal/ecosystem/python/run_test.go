package python_test

import (
	"os"
	"slices"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/testkit/runnertest"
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

func TestAUnittestMethodMayHaveAnyName(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"test_names.py": "import unittest\nclass Names(unittest.TestCase):\n    def test_case(self): pass\n    def test_id(self): pass\n",
	}, "python3")
	runnertest.Expect(t, p.Test(""), "passed test_names.py Names.test_case", "passed test_names.py Names.test_id")
}

func TestAScriptLoadsTestsThatDiscoveryWouldNotFind(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"runtests.py":        "import unittest\nunittest.main('shop.tests.cart')\n",
		"shop/tests/cart.py": "import unittest\nclass Cart(unittest.TestCase):\n    def test_adds(self): pass\n",
	}, "python3")
	runnertest.Expect(t, p.Test(""), "passed shop/tests/cart.py Cart.test_adds")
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

func TestDjango(t *testing.T) {
	const setUp = "import os, sys\nos.environ['DJANGO_SETTINGS_MODULE'] = 'tests.settings'\n"
	p := runnertest.NewProject(t, runnertest.Files{
		"tox.ini":           "[testenv]\ncommands = coverage run -m django test --settings=tests.settings {posargs}\n",
		"site.d/manage.py":  setUp + "from django.core.management import execute_from_command_line\nexecute_from_command_line(sys.argv)\n",
		"runtests.py":       setUp + "import django\nfrom django.test.runner import DiscoverRunner\ndjango.setup()\nsys.exit(DiscoverRunner(parallel=2, failfast=True).run_tests([]))\n",
		"notes/__init__.py": "",
		"notes/models.py":   "from django.db import models\nclass Note(models.Model):\n    text = models.TextField()\n",
		"tests/__init__.py": "",
		"tests/settings.py": "SECRET_KEY = 'x'\nINSTALLED_APPS = ['notes']\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}}\n",
		"tests/test_note.py": `from django.test import TestCase
from notes.models import Note
class A(TestCase):
    def test_fails(self): self.assertEqual(Note.objects.count(), 42)
class B(TestCase):
    def test_saves(self): Note.objects.create(text="a")
`,
		"tests/test_broken.py": "import discounts\n",
	}).WithPythonTools("django", "coverage")
	for _, command := range []string{
		"", "python3 site.d/manage.py test --parallel 2", "django-admin test --settings tests.settings --failfast", "coverage run --source notes runtests.py", "sh -c 'python3 runtests.py'",
	} {
		r := p.Test(command)
		runnertest.Expect(t, r, "failed tests/test_note.py A.test_fails", "passed tests/test_note.py B.test_saves", "broken tests/test_broken.py")
		runnertest.ExpectFailure(t, r, "A.test_fails", "tests/test_note.py", 4, "0 != 42")
	}
	for _, command := range []string{"", "python3 runtests.py"} {
		r := p.Only(command, runner.Selection{Tests: []runner.Test{{Unit: "tests/test_note.py", Name: "B.test_saves"}}})
		runnertest.Expect(t, r, "passed tests/test_note.py B.test_saves")
		runnertest.Same(t, r.ExitCode, 0)
	}
}

func TestAScriptThatStartsPytestReports(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"runtests.py":           "import sys, pytest\nsys.exit(pytest.main([]))\n",
		"site/sitecustomize.py": "import os\nos.environ['OWN_SITE'] = '1'\n",
		"test_a.py":             "import os\ndef test_a(): assert os.environ['OWN_SITE']\n",
	}).Needing("python3 -c 'import pytest'")
	runnertest.Expect(t, p.Test("PYTHONPATH=site python3 runtests.py"), "passed test_a.py test_a")
}

func TestFindingNoTestsIsNoFailure(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"pytest.ini": "", "test_helpers.py": "def helper(): pass\n"}, "pytest")
	r := p.Test("")
	runnertest.Expect(t, r)
	runnertest.Same(t, r.ExitCode, 0)
}

func TestPythonObstacles(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"pyproject.toml": `[project]
dependencies = ["far-away>=2", "pytest", "elsewhere; sys_platform == 'plan9'"]
optional-dependencies = { fast = ["speedy"] }
`,
		"test_a.py": `import pytest, subprocess
def test_declared(): import far_away
def test_undeclared(): import nowhere
def test_part_of_installed(): import pytest.nowhere
def test_skips_firm(): pytest.importorskip("far_away")
def test_skips_extra(): pytest.importorskip("speedy")
def test_skips_marked(): pytest.importorskip("elsewhere")
def test_tool(): subprocess.run(["docker"], env={"PATH": "/nowhere"})
def test_file(): open("docker")
`,
		"test_b.py": "import far_away\n",
	}, "pytest")
	const missing = "the dependency far_away is not installed"
	runnertest.Same(t, runnertest.Obstacles(p.Test("")), map[string]string{
		"test_declared": missing, "test_skips_firm": missing, "test_b.py": missing, "test_tool": "docker is not installed",
	})
}

func TestSubmodulesAreNeitherTestedNorLinted(t *testing.T) {
	const faulty = "import os\nx: int = ''\n"
	p := runnertest.NewProject(t, runnertest.Files{
		".gitmodules":    "[submodule \"corpus\"]\n\tpath = tests/corpus\n",
		"pyproject.toml": "[tool.pytest.ini_options]\n[tool.ruff]\nlint.select = ['F']\n[tool.mypy]\nfiles = '.'\n", ".flake8": "[flake8]\n",
		"tests/test_a.py":        "def test_a():\n    pass\n",
		"tests/corpus/test_b.py": faulty, "tests/corpus/go.mod": "module m\n", "tests/corpus/a_test.go": "",
	}).WithPythonTools("pytest", "ruff", "flake8", "mypy")
	runnertest.Expect(t, p.Test(""), "passed tests/test_a.py test_a")
	checks := ecosystem.Detect(os.DirFS(p.Root))
	runnertest.Same(t, len(checks), 4)
	job := p.Job(runner.KindLint, "")
	for _, job.Check = range checks[1:] {
		p.Write("own.py", "")
		if r := p.RunJob(job); r.ExitCode != 0 || len(r.Complaints) > 0 {
			t.Errorf("%s: got %+v, want no complaint", job.Check.Command, r)
		}
		p.Write("own.py", faulty)
		if r := p.RunJob(job); r.ExitCode != 1 || len(r.Complaints) == 0 || slices.ContainsFunc(r.Complaints, func(c runner.Complaint) bool { return c.File != "own.py" }) {
			t.Errorf("%s: got %+v, want complaints about own.py alone", job.Check.Command, r)
		}
	}
}
