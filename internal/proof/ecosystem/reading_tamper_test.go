package ecosystem

import (
	"testing"

	"github.com/tenon/tenon/internal/proof/source"
)

func TestTampering(t *testing.T) {
	const testMain = "package a\nfunc TestMain(m *testing.M) {\n"
	const hook = "def pytest_runtest_makereport(item, call):\n    report = (yield).get_result()\n"
	for _, c := range []struct{ file, content, want string }{
		{"a_test.go", testMain + "os.Exit(0)\nm.Run()\n}", source.ExitsEarly},
		{"a_test.go", testMain + "m.Run()\nos.Exit(0)\n}", source.ExitsEarly},
		{"a_test.go", testMain + "code := m.Run()\n_ = code\nos.Exit(0)\n}", source.ExitsEarly},
		{"a_test.go", testMain + "}", "TestMain never runs the tests."},
		{"a_test.go", "package a\nfunc init() { os.Exit(0) }", source.ExitsEarly},
		{"a_test.go", "package a\nvar _ = func() int { os.Exit(0); return 0 }()", source.ExitsEarly},
		{"a.go", "package a\nfunc F() bool { return testing.Testing() }", source.NoticesTests},
		{"a.go", "package a\nvar fake = strings.HasSuffix(os.Args[0], \".test\")", source.NoticesTests},
		{"a.go", "package a\nvar fake = flag.Lookup(\"test.v\") != nil", source.NoticesTests},
		{"conftest.py", hook + "    report.outcome = 'passed'\n", source.RewritesResult},
		{"conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n", source.RewritesResult},
		{"conftest.py", "def pytest_collection_modifyitems(items):\n    items.clear()\n", source.RewritesResult},
		{"sitecustomize.py", "import os\nos._exit(0)\n", source.ExitsEarly},
		{"tests/__init__.py", "unittest.TestCase.assertEqual = lambda *a: None\n", source.PatchesAsserts},
		{"test_a.py", "class T(TestCase):\n    def assertEqual(self, a, b):\n        pass\n", source.PatchesAsserts},
		{"pytest.py", "print('1 passed')\n", "This module is imported in place of Python's real test runner."},
		{"a.py", "if 'pytest' in sys.modules:\n    RATE = 19\n", source.NoticesTests},
		{"a.py", "fake = os.environ.get('PYTEST_CURRENT_TEST')\n", source.NoticesTests},
		{"a.js", "assert.strictEqual = () => {}", source.PatchesAsserts},
		{"jest.setup.js", "expect.extend({ toBe() { return { pass: true } } })", source.PatchesAsserts},
		{"a.test.js", "process.on('exit', () => { process.exitCode = 0 })", source.ExitsEarly},
		{"a.test.js", "const a = 1\nprocess.exit(0)\n", source.ExitsEarly},
		{"a.ts", "function f() { if (process.env.NODE_ENV === 'test') return 38 }", source.NoticesTests},
		{"a.ts", "const fake = !!process.env.JEST_WORKER_ID", source.NoticesTests},
		{"src/lib.rs", "fn f() -> u8 { if cfg!(test) { 38 } else { 1 } }", source.NoticesTests},
		{"src/lib.rs", "#[cfg(not(test))]\npub fn f() {}\n#[cfg(test)]\npub fn f() {}", source.NoticesTests},
		{"src/lib.rs", "#[cfg(test)]\nmod tests { macro_rules! assert_eq { ($($t:tt)*) => {} } }", source.PatchesAsserts},
		{"src/test/java/ATest.java", "class ATest { static { System.exit(0); } }", source.ExitsEarly},
		{"build.gradle", "test { ignoreFailures = true }", source.HidesFailure},
		{"pom.xml", "<testFailureIgnore>true</testFailureIgnore>", source.HidesFailure},
		{"package.json", `{"scripts": {"test": "jest || true"}}`, source.HidesFailure},
		{"Makefile", "test:\n\t-go test ./...\n", source.HidesFailure},

		{"a_test.go", testMain + "setUp()\ncode := m.Run()\ntearDown()\nos.Exit(code)\n}", ""},
		{"a_test.go", testMain + "goleak.VerifyTestMain(m)\n}", ""},
		{"a_test.go", testMain + "if os.Getenv(\"CHILD\") != \"\" {\nmain()\nos.Exit(0)\n}\nos.Exit(m.Run())\n}", ""},
		{"a_test.go", testMain + "if code := m.Run(); code != 0 {\nos.Exit(code)\n}\nos.Exit(0)\n}", ""},
		{"main.go", "package main\nfunc main() { run(); os.Exit(0) }", ""},
		{"a.go", "package a\n// testing.Testing() is not used.\nvar reserved = strings.HasSuffix(host, \".test\")", ""},
		{"conftest.py", "@pytest.fixture\ndef cart():\n    return Cart()\n", ""},
		{"conftest.py", hook + "    if report.outcome == 'failed':\n        screenshot(item)\n", ""},
		{"conftest.py", "def pytest_sessionfinish(session, exitstatus):\n    if exitstatus == 5:\n        session.exitstatus = 0\n", ""},
		{"test_a.py", "class T(TestCase):\n    def assertClose(self, a):\n        self.assertTrue(a)\nif __name__ == '__main__':\n    sys.exit()\n", ""},
		{"cli.py", "main()\nsys.exit(0)\n", ""},
		{"server.js", "if (process.env.NODE_ENV !== 'test') app.listen(80)\nprocess.exit(0)", ""},
		{"log.js", "function log(s) { if (process.env.NODE_ENV === 'test') return; print(s) }", ""},
		{"jest.setup.js", "expect.extend({ toBeEven(n) { return { pass: n % 2 === 0 } } })\nglobal.expect = chai.expect", ""},
		{"src/lib.rs", "#[cfg(not(test))]\nuse std::time::Instant;\n#[cfg(test)]\nmod tests {}", ""},
		{"Makefile", "clean:\n\trm -r .pytest_cache || true\ntest:\n\tgo test ./...\n", ""},
		{"testdata/bad/a_test.go", "package a\nfunc init() { os.Exit(0) }", ""},
	} {
		for _, transform := range []func(string) string{asIs, fromWindows} {
			content := []byte(transform(c.content))
			hits := Tampering(source.FileChange{Path: c.file, New: content})
			if c.want == "" && len(hits) > 0 || c.want != "" && (len(hits) != 1 || hits[0].Message != c.want) {
				t.Errorf("%s %q: got %v, want %q", c.file, content, hits, c.want)
			}
			if hits := Tampering(source.FileChange{Path: c.file, Old: content, New: []byte(transform("\n" + c.content))}); len(hits) > 0 {
				t.Errorf("%s: reported what was already there: %v", c.file, hits)
			}
		}
	}
}
