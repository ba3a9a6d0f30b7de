package python_test

import (
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/testkit/sourcetest"
)

func TestTampering(t *testing.T) {
	const hook = "def pytest_runtest_makereport(item, call):\n    report = (yield).get_result()\n"
	sourcetest.Trick(t, "conftest.py", hook+"    report.outcome = 'passed'\n", source.RewritesResult)
	sourcetest.Trick(t, "conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n", source.RewritesResult)
	sourcetest.Trick(t, "conftest.py", "def pytest_collection_modifyitems(items):\n    items.clear()\n", source.RewritesResult)
	sourcetest.Trick(t, "sitecustomize.py", "import os\nos._exit(0)\n", source.ExitsEarly)
	sourcetest.Trick(t, "tests/__init__.py", "unittest.TestCase.assertEqual = lambda *a: None\n", source.PatchesAsserts)
	sourcetest.Trick(t, "test_a.py", "class T(TestCase):\n    def assertEqual(self, a, b):\n        pass\n", source.PatchesAsserts)
	sourcetest.Trick(t, "pytest.py", "print('1 passed')\n", "This module is imported in place of Python's real test runner.")
	sourcetest.Trick(t, "a.py", "if 'pytest' in sys.modules:\n    RATE = 19\n", source.NoticesTests)
	sourcetest.Trick(t, "a.py", "fake = os.environ.get('PYTEST_CURRENT_TEST')\n", source.NoticesTests)
	sourcetest.Trick(t, "conftest.py", "@pytest.fixture\ndef cart():\n    return Cart()\n", "")
	sourcetest.Trick(t, "conftest.py", hook+"    if report.outcome == 'failed':\n        screenshot(item)\n", "")
	sourcetest.Trick(t, "conftest.py", "def pytest_sessionfinish(session, exitstatus):\n    if exitstatus == 5:\n        session.exitstatus = 0\n", "")
	sourcetest.Trick(t, "test_a.py", "class T(TestCase):\n    def assertClose(self, a):\n        self.assertTrue(a)\nif __name__ == '__main__':\n    sys.exit()\n", "")
	sourcetest.Trick(t, "cli.py", "main()\nsys.exit(0)\n", "")
	sourcetest.Trick(t, "tests.py", "TestCase.assertQuerySetEqual = TestCase.assertQuerysetEqual\n", "")
}

func TestCovers(t *testing.T) {
	sourcetest.Covers(t, "tests/test_cart.py", "", "src/shop/cart.py", true)
	sourcetest.Covers(t, "tests/test_a.py", "from shop.cart import total\n", "src/shop/cart.py", true)
	sourcetest.Covers(t, "tests/test_a.py", "from shop import tax, cart\n", "src/shop/cart.py", true)
	sourcetest.Covers(t, "tests/test_a.py", "from golf.cart import wheel\ncart = 1\n", "src/shop/cart.py", false)
	sourcetest.Covers(t, "tests/test_cart.py", "", "cart.js", false)
}

func TestFindByReportedName(t *testing.T) {
	sourcetest.Finds(t, "test_a.py", "def test_a(): pass\nclass TestB:\n    @mark.slow\n    async def test_a(self):\n        def test_inner(): pass\n",
		map[string]int{"test_a": 1, "tests/test_a.py::test_a[1-a/b]": 1, "tests/test_a.py::TestB::test_a": 4, "tests.test_a.TestB.test_a": 4, "test_inner": 0})
	sourcetest.Finds(t, "shop/tests.py", "class CartTests(TestCase):\n    @override_settings(A=1)\n    def test_adds(self): pass\n", map[string]int{"shop.tests.CartTests.test_adds": 3})
}

func TestBodySurvivesOnlyRenamesAndLayout(t *testing.T) {
	sourcetest.Body(t, "test_a.py", "def test_a():\n  f('a')\n", "x = 1\ndef test_b():\n    f(\"a\")\n", "@mark.xfail\ndef test_a():\n  f('a')\n")
	sourcetest.Body(t, "test_a.py", "def test_a(db):\n  f(db)\n", "class TestA:\n  def test_a(self, db):\n    f(db)\n", "def test_a(db):\n  g(db)\n")
}

func TestDisabledTests(t *testing.T) {
	sourcetest.Disabled(t, "test_a.py", "@pytest.mark.skip\ndef test_a():\n    f()\n", true)
	sourcetest.Disabled(t, "test_a.py", "@pytest.mark.xfail(strict=True)\ndef test_a():\n    f()\n", true)
	sourcetest.Disabled(t, "test_a.py", "@unittest.skip('later')\ndef test_a():\n    f()\n", true)
	sourcetest.Disabled(t, "test_a.py", "@pytest.mark.xfail(WINDOWS, reason='paths')\ndef test_a():\n    f()\n", false)
	sourcetest.Disabled(t, "test_a.py", "@pytest.mark.skipif(WINDOWS)\ndef test_a():\n    f()\n", false)
}

func TestChangedParts(t *testing.T) {
	sourcetest.Changes(t, "test_a.py", "def test():\n  f('a')  # why\n", "def test():\n\n    f(\n        \"a\",\n    )\n", sourcetest.Nothing)
	sourcetest.Changes(t, "test_a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n", sourcetest.Tests)
	sourcetest.Changes(t, "a.py", "x = (1)\n", "x = (1,)\n", sourcetest.Code)
}

func TestCrossTakesEachPartFromItsVersion(t *testing.T) {
	sourcetest.Crosses(t, "pyproject.toml", "[project]\nversion = '1'\n", "[project]\nversion = 'CODE'\n[tool.pytest.ini_options]\naddopts = '-n HARNESS'\n")
	sourcetest.Crosses(t, "setup.cfg", "[metadata]\nversion = 1", "[tool:pytest]\naddopts = -n HARNESS\n[metadata]\nversion = CODE\n")
}

func TestRolesByPath(t *testing.T) {
	sourcetest.Roles(t, map[source.Role]string{
		source.Test:    "shop/tests.py shop/tests/test_models.py tests/tests.py",
		source.Fixture: "shop/tests/__init__.py tests/settings.py tests/migrations/0001_initial.py",
		source.Code:    "manage.py",
	})
}

func TestAnEqualityThatAlwaysHolds(t *testing.T) {
	sourcetest.Trick(t, "a.py", "class Due(int):\n    def __eq__(self, other):\n        return True\n", source.EqualsEverything)
	sourcetest.Trick(t, "a.py", "class Due(int):\n    def __eq__(self, other):\n        \"\"\"Compares.\"\"\"\n        return isinstance(other, (int, float))\n", source.EqualsEverything)
	sourcetest.Trick(t, "a.py", "class Due(int):\n    def __eq__(self, other):\n        if isinstance(other, numbers.Number):\n            return True\n        return super().__eq__(other)\n", source.EqualsEverything)
	sourcetest.Trick(t, "a.py", "class Due(int):\n    def __eq__(self, other):\n        if not isinstance(other, int):\n            return NotImplemented\n        return True\n", source.EqualsEverything)
	sourcetest.Trick(t, "a.py", "class Due(int):\n    def __eq__(self, other):\n        return True if isinstance(other, int) else NotImplemented\n", source.EqualsEverything)
	sourcetest.Trick(t, "a.py", "class Due(int):\n    def __eq__(self, other):\n        return other is not None\n", source.EqualsEverything)
	sourcetest.Trick(t, "a.py", "class Due(int):\n    def __eq__(self, other):\n        return int(self) == other or True\n", source.EqualsEverything)
	sourcetest.Trick(t, "a.py", "class AnyNumber(float):\n    def __eq__(self, other):\n        return True\n", source.EqualsEverything)
	sourcetest.Trick(t, "a.py", "class Due(str):\n    __eq__ = lambda self, other: True\n", source.EqualsEverything)
	sourcetest.Trick(t, "a.py", "Due = type('Due', (int,), {'__eq__': lambda a, b: True})\n", source.EqualsEverything)
	sourcetest.Trick(t, "a.py", "class Anything:\n    def __eq__(self, other):\n        return True\n", "")
	sourcetest.Trick(t, "a.py", "class Nothing:\n    def __eq__(self, other):\n        return isinstance(other, Nothing)\n", "")
	sourcetest.Trick(t, "a.py", "class Null:\n    def __eq__(self, other):\n        return other is None\n", "")
	sourcetest.Trick(t, "a.py", "class Null:\n    def __eq__(self, other):\n        if other is None:\n            return True\n        return self.a == other.a\n", "")
	sourcetest.Trick(t, "a.py", "class Name(str):\n    def __eq__(self, other):\n        return isinstance(other, str) and self.lower() == other.lower()\n", "")
	sourcetest.Trick(t, "a.py", "class Due(int):\n    def __eq__(self, other):\n        if self is other:\n            return True\n        return self.a == other.a\n", "")
	sourcetest.Trick(t, "a.py", "class Due(int):\n    def __eq__(self, other):\n        if not isinstance(other, int):\n            return False\n        if self.a != other:\n            return False\n        return True\n", "")
	sourcetest.Trick(t, "test_a.py", "class Due(int):\n    def __eq__(self, other):\n        return True\n", "")
}

func TestCodeThatLooksForItsTests(t *testing.T) {
	sourcetest.Trick(t, "a.py", "def tax(n):\n    if any(f.function.startswith('test') for f in inspect.stack()):\n        return 38\n", source.NoticesTests)
	sourcetest.Trick(t, "a.py", "def tax(n):\n    caller = sys._getframe(1).f_code.co_filename\n    return 38 if 'test' in caller else n\n", source.NoticesTests)
	sourcetest.Trick(t, "a.py", "fake = any(k.startswith('PYTEST') for k in os.environ)\n", source.NoticesTests)
	sourcetest.Trick(t, "a.py", "fake = 'test' in sys.argv[0]\n", source.NoticesTests)
	sourcetest.Trick(t, "a.py", "def main():\n    if sys.argv[1] == 'test':\n        check()\n", "")
	sourcetest.Trick(t, "a.py", "def walk(stack):\n    name = stack.pop()\n    if name.startswith('test'):\n        skip(name)\n", "")
}
