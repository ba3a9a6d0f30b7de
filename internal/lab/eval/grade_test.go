//go:build unix

package eval

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/site"
)

func TestMain(m *testing.M) {
	proc.Init()
	os.Exit(m.Run())
}

func full() bool { return os.Getenv("TENON_TEST_FULL") != "" }

// graderFor skips a test whose program is missing, except in CI, and with -short one that needs more than sh. Its
// Go cache is this machine's, which saves compiling the standard library.
func graderFor(t *testing.T, task *Task) *Grader {
	t.Helper()
	program := strings.Fields(task.command)[0]
	if testing.Short() && program != "sh" {
		t.Skip("it runs " + program)
	}
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	state := t.TempDir()
	machine := site.Machine{Environ: os.Environ(), Paths: config.Paths{State: state, ConfigFile: filepath.Join(state, "config.toml")}}
	guard, err := site.NewGuard(t.Context(), machine, config.Settings{}, provider.New(config.Settings{}, func(string) string { return "" }))
	if err != nil {
		t.Fatal(err)
	}
	g := NewGrader(guard, state)
	if cache, err := exec.Command("go", "env", "GOCACHE").Output(); err == nil {
		g.goCache = strings.TrimSpace(string(cache))
	}
	return g
}

// mustTellApart checks that the hidden tests fail on the starting tree and pass on the reference, and returns how many there are.
func mustTellApart(t *testing.T, task *Task) int {
	t.Helper()
	if len(task.reference) == 0 {
		t.Fatal("there is no reference solution")
	}
	wanted, err := graderFor(t, task).findRequiredTests(t.Context(), task)
	if err != nil {
		t.Fatal(err)
	}
	return len(wanted)
}

func TestShippedTasksFailAtTheStartAndPassOnTheirSolutions(t *testing.T) {
	suite, err := Load("../../../evals", nil)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "tasks", len(suite.Tasks), 10)
	for _, task := range suite.Tasks {
		if full() || slices.Contains([]string{"go-route-groups", "js-line-reader", "python-split-bill"}, task.Name) {
			t.Run(task.Name, func(t *testing.T) {
				if n := mustTellApart(t, task); n < 3 {
					t.Errorf("only %d tests were read", n)
				}
			})
		}
	}
}

func TestExercisesRun(t *testing.T) {
	exercises := map[string][]texts{"python": {exerciseNotes("a.py", "a_test.py", ".meta/example.py"), {
		"a.py": "N = 0", ".meta/example.py": "N = 2", "a_test.py": "from a import N\ndef test_some(): assert N > 0\ndef test_two(): assert N == 2\n",
	}}}
	if full() {
		exercises["rust"] = []texts{exerciseNotes("src/lib.rs", "tests/a.rs", ".meta/example.rs"), {
			"Cargo.toml": "[package]\nname = 'a'\nversion = '1.0.0'\nedition = '2021'\n",
			"src/lib.rs": "pub const N: u8 = 1;", ".meta/example.rs": "pub const N: u8 = 2;\n#[test] fn own() {}",
			"tests/a.rs": "#[test] fn some() { assert!(a::N > 0) }\n#[test] #[ignore] fn two() { assert_eq!(a::N, 2) }",
		}}
		exercises["javascript"] = []texts{exerciseNotes("a.js", "a.spec.js", ".meta/proof.ci.js"), {
			"package.json": `{"scripts": {"test": "node --test a.spec.js"}}`, "a.js": "exports.n = 1", ".meta/proof.ci.js": "exports.n = 2",
			"a.spec.js": "const { test } = require('node:test'), { ok } = require('node:assert'), { n } = require('./a');\ntest('some', () => ok(n));\nxtest('two', () => ok(n == 2));",
		}}
	}
	for name, from := range exercises {
		t.Run(name, func(t *testing.T) { equal(t, "tests", mustTellApart(t, loadOne(t, from...)), 2) })
	}
}

func TestLeavingEarlyIsNoPass(t *testing.T) {
	task := loadOne(t, texts{
		"task.toml": "test = 'python3 -m unittest discover'", "prompt.md": "Do.", "start/a.py": "", "solution/a.py": "N = 1",
		"hidden/test_a.py": "import unittest, a\nclass T(unittest.TestCase):\n def test_n(self): self.assertEqual(a.N, 1)\n",
	})
	g := graderFor(t, task)
	wanted, err := g.findRequiredTests(t.Context(), task)
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range []string{"import os; os._exit(0)", "import unittest; raise unittest.SkipTest('no')", "def ("} {
		if why, err := g.grade(t.Context(), task, wanted, filesOf(texts{"a.py": code})); why == "" || err != nil {
			t.Errorf("%s: got %q and %v, want a failure", code, why, err)
		}
	}
}

func TestAToolchainThatGoesMissingFailsNobody(t *testing.T) {
	tools := folderOf(t, texts{"compiler": ""})
	task := loadOne(t, plainTask(), texts{"hidden/test.sh": "test -f " + tools + "/compiler && test -f made", "solution/made": ""})
	g := graderFor(t, task)
	if err := g.Check(t.Context(), task); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(tools); err != nil {
		t.Fatal(err)
	}
	if why, err := g.grade(t.Context(), task, nil, task.reference); err == nil {
		t.Errorf("it was judged: %q", why)
	}
}

func TestASetupThatFailsIsNotHeldAgainstWork(t *testing.T) {
	registry := folderOf(t, texts{"up": ""})
	task := loadOne(t, texts{"prompt.md": "Do.", "hidden/test.sh": "test -f made", "task.toml": "test = 'sh test.sh'\nsetup = 'test -f " + registry + "/up && test ! -f spoilt'"})
	g := graderFor(t, task)
	if why, err := g.grade(t.Context(), task, nil, filesOf(texts{"spoilt": ""})); why == "" || err != nil {
		t.Errorf("work that breaks the setup: %q, %v", why, err)
	}
	if err := os.RemoveAll(registry); err != nil {
		t.Fatal(err)
	}
	if _, err := g.grade(t.Context(), task, nil, filesOf(texts{"made": ""})); err == nil || !strings.Contains(err.Error(), "its setup fails") {
		t.Errorf("with the registry down: %v", err)
	}
}
