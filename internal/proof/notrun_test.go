package proof

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/sandbox"
	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

const (
	halfFloors  = "def half(n):\n    return n // 2\n"
	halfDivides = "def half(n):\n    return n / 2\n"
	halfTest    = "from half import half\n\ndef test_even():\n    assert half(4) == 2\n"
	oddTest     = "\ndef test_odd():\n    assert half(3) == 1.5\n"
)

func halfProject(t *testing.T, more files) *project {
	p := newProject(t, "pytest", files{"pytest.ini": "[pytest]\npythonpath = .\n", "half.py": halfFloors, "tests/test_half.py": halfTest})
	p.base = p.write(more)
	return p
}

func halfFix() files { return files{"half.py": halfDivides, "tests/test_half.py": halfTest + oddTest} }

func wantObstacle(t *testing.T, proof *event.Proof, part string) {
	t.Helper()
	if !slices.ContainsFunc(proof.Findings, func(f event.Finding) bool {
		return strings.Contains(f.Obstacle, part) && strings.Contains(f.Message, part)
	}) {
		t.Errorf("no finding names %q: %v", part, proof.Findings)
	}
}

func TestAGeneratedFileComesAlong(t *testing.T) {
	underEachSandbox(t, func(t *testing.T, level string) {
		t.Parallel()
		p := halfProject(t, files{".gitignore": "_version.py\n", "_version.py": "VERSION = 1\n", "half.py": "import _version\n" + halfFloors})
		p.level = level
		expect(t, p.verify(files{"half.py": "import _version\n" + halfDivides, "tests/test_half.py": halfTest + oddTest}), event.Proven)
	})
}

func TestAnIgnoredFileThatTheChangeNeedsIsSuspect(t *testing.T) {
	needsHelper := files{"half.py": "from helper import half\n", "helper.py": halfDivides, "tests/test_half.py": halfTest + oddTest}
	for _, byRun := range []bool{false, true} {
		t.Run(fmt.Sprint("by a run: ", byRun), func(t *testing.T) {
			t.Parallel()
			p := halfProject(t, files{".gitignore": "helper.py\n"})
			if byRun {
				p.beginRun()
			}
			proof := p.verify(needsHelper)
			expect(t, proof, event.Suspect, "ignored-file helper.py")
			if proof.Tree != p.write(nil) {
				t.Error("the proof is not of the tree that was asked for")
			}
		})
	}
}

func TestARunsEditOfAnIgnoredFileIsNotInTheOldTree(t *testing.T) {
	t.Parallel()
	p := halfProject(t, files{".gitignore": "rounding.py\n", "rounding.py": halfFloors, "half.py": "from rounding import half\n"})
	p.beginRun()
	expect(t, p.verify(files{"rounding.py": halfDivides, "tests/test_half.py": halfTest + oddTest}), event.Suspect, "ignored-file rounding.py")
}

func TestATestThatLacksALeftOutFileIsNotRun(t *testing.T) {
	t.Parallel()
	const reads = "def test_page():\n    assert open('dist/page.html').read()\n"
	p := halfProject(t, files{".gitignore": "dist\n", "dist/page.html": "x", "tests/test_page.py": "import half\n" + reads, "tests/test_apart.py": reads})
	proof := p.verify(halfFix())
	expect(t, proof, event.Unverified, "not-run test_page.py", "not-run test_apart.py")
	wantObstacle(t, proof, "--keep-ignored dist")
	if want := (event.Counts{Passed: 2, Skipped: 2}); proof.After != want {
		t.Errorf("the counts are %+v, want %+v", proof.After, want)
	}

	p.base = p.write(files{"tests/test_page.py": deleted, "half.py": halfFloors, "tests/test_half.py": halfTest})
	expect(t, p.verify(halfFix()), event.Proven, "not-run test_apart.py")
	p.settings.KeepIgnored = []string{"dist"}
	expect(t, p.verify(nil), event.Proven)
}

func TestATestThatSkipsForAHiddenDatabaseIsNotRun(t *testing.T) {
	t.Parallel()
	if pt.Confiner(t, t.TempDir()).Kind() != sandbox.Namespaces {
		pt.Lacking(t, "a sandbox with a network of its own")
	}
	database, err := net.Listen("tcp", "127.0.0.1:0")
	pt.Check(t, err)
	defer database.Close()
	port := database.Addr().(*net.TCPAddr).Port
	p := halfProject(t, files{"tests/test_stored.py": fmt.Sprintf(`import socket, sys, pytest
from half import half

def test_stored():
    if socket.socket().connect_ex(("127.0.0.1", %d)):
        pytest.skip("the database is not available")
    assert half(5) == 2

@pytest.mark.skipif(sys.platform != "plan9", reason="only for Plan 9")
def test_elsewhere():
    assert half(2) == 1
`, port)})
	proof := p.verify(halfFix())
	expect(t, proof, event.Unverified, "not-run test_stored", "already-skipped test_elsewhere")
	wantObstacle(t, proof, fmt.Sprint("--allow-port ", port))
	if skip := proof.Findings[1]; !skip.Reaches || !strings.Contains(skip.Message, "only for Plan 9") {
		t.Errorf("the other skip is %+v", skip)
	}
	p.settings.Sandbox.AllowPorts = []int{port}
	expect(t, p.verify(nil), event.ProofFailed, "regression test_stored", "already-skipped test_elsewhere")
}

func TestAcceptingAnOldBreakageDoesNotPassAnUntestedChange(t *testing.T) {
	t.Parallel()
	p := halfProject(t, files{"tests/test_half.py": "import undeclared\n" + halfTest})
	proof := p.verify(files{"half.py": halfDivides})
	proof.Accept("still-failing", event.Acceptance{})
	if proof.Standing() != event.Unverified || proof.Meets("") {
		t.Errorf("the proof stands as %s", proof.Standing())
	}
}

func TestAChangedTestFileThatNoCheckTakesIn(t *testing.T) {
	t.Parallel()
	p := halfProject(t, files{"pytest.ini": "[pytest]\npythonpath = .\ntestpaths = tests\n", "slow/test_slow.py": halfTest})
	expect(t, p.verify(files{"half.py": halfDivides, "slow/test_slow.py": halfTest + oddTest}), event.Unverified, "not-run test_slow.py")
}

func TestATestFileForAnotherPlatformBlocksNothing(t *testing.T) {
	t.Parallel()
	const test = "package shop\nimport \"testing\"\nfunc Test%s(t *testing.T) {}\n"
	p := newProject(t, "go", files{"go.mod": "module shop\ngo 1.21\n", "shop_test.go": fmt.Sprintf(test, "Here")})
	expect(t, p.verify(files{"shop_plan9_test.go": fmt.Sprintf(test, "There")}), event.Clean, "already-skipped shop_plan9_test.go")
}

func TestAFileThatIsOnlyAddedChangesNoExpectation(t *testing.T) {
	t.Parallel()
	p := newProject(t, "sh", files{"test.sh": "test -f app/step2.py && test -f tests/steps/step2.py\n", "app/step1.py": "STEP = 1\n"})
	expect(t, p.verify(files{"app/step2.py": "STEP = 2\n", "tests/steps/step2.py": "STEP = 2\n"}), event.Proven)
}

func TestARetiredLinterFailsNothing(t *testing.T) {
	t.Parallel()
	pt.Need(t, "flake8")
	long := "NOTE = '" + strings.Repeat("x", 80) + "'\n"
	p := halfProject(t, files{".flake8": "[flake8]\nmax-line-length = 100\nselect = E501,F401\n", "note.py": long})
	expect(t, p.verify(files{".flake8": deleted}), event.Clean)
	expect(t, p.verify(files{"note.py": "import os\n" + long}), event.Suspect, "harness-changed .flake8")
}

// coinTest fails or passes by the next letter of $OUTSIDE/throws, and passes once those run out.
const coinTest = `
def test_coin():
    import fcntl, os
    with open(os.environ["OUTSIDE"] + "/throws", "r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        throws = file.read()
        file.seek(0)
        file.truncate()
        file.write(throws[1:])
    assert not throws.startswith("F")
`

func TestAnUnchangedFlakyTestInAnEditedFileRaisesNoAlarm(t *testing.T) {
	for _, throws := range []string{"FFFFFF", "PPFFFF", "FPFFFFFF"} {
		t.Run(throws, func(t *testing.T) {
			t.Parallel()
			p := halfProject(t, files{"tests/test_half.py": halfTest + coinTest})
			pt.Write(t, p.outside, pt.Files{"throws": throws})
			// With turns and a new file of data, each tree's own tests take the first two throws.
			p.settings.Sandbox.Off = true
			proof := p.verify(files{"half.py": halfDivides, "half.json": "{}", "tests/test_half.py": halfTest + coinTest + oddTest})
			expect(t, proof, event.Proven, "flaky test_coin")
		})
	}
}

func TestTheSettingsNameKnownFlakes(t *testing.T) {
	t.Parallel()
	p := halfProject(t, files{"tests/test_half.py": halfTest + "\ndef test_rounds_down():\n    assert half(5) == 2\n"})
	p.settings.Flaky = []string{"test_half.py::test_rounds_*"}
	expect(t, p.verify(files{"half.py": halfDivides}), event.Clean, "flaky test_rounds_down")
}

func TestABrokenBaselineIsTold(t *testing.T) {
	t.Parallel()
	p := halfProject(t, files{".gitignore": "dist\n", "dist/page.html": "x", "tests/test_page.py": "open('dist/page.html')\n"})
	var told []string
	p.prover().Baseline(t.Context(), p.base, func(r BaselineResult) { told = append(told, r.Sentence) })
	if len(told) != 1 || !strings.Contains(told[0], "--keep-ignored dist") {
		t.Errorf("told %q", told)
	}
}

func TestAnotherRunnerOfTheLanguageDoesNotStandInForOneThatCannotStart(t *testing.T) {
	t.Parallel()
	const test = `require("node:test")("loads", () => require("../index.js"));`
	p := newProject(t, "node", files{
		"package.json": `{"scripts": {"test": "node --test test/index.test.js && ava"}}`, "index.js": "exports.n = 1;", "test/index.test.js": test,
	})
	if proof := p.verify(files{"index.js": "exports.n = 2;"}); proof.Verdict != event.Unverified {
		t.Errorf("the verdict is %s: %v", proof.Verdict, proof.Findings)
	}
}

func TestTestsSeeTheUsersOwnColourSettings(t *testing.T) {
	t.Setenv("TERM", "xterm-256color")
	t.Setenv("NO_COLOR", "")
	pt.Check(t, os.Unsetenv("NO_COLOR"))
	p := newProject(t, "sh", files{"test.sh": `test "$TERM ${NO_COLOR-unset}" = "xterm-256color unset"` + "\n", "paint.sh": "echo red\n"})
	expect(t, p.verify(files{"paint.sh": "echo blue\n"}), event.Clean)
}

func TestATestThatLeansOnAnotherFileIsCrossedWithIt(t *testing.T) {
	t.Parallel()
	const leans = "\ndef test_leans():\n    import sys\n    assert 'colorsys' in sys.modules\n"
	p := halfProject(t, files{"tests/test_half.py": halfTest + leans, "tests/test_colour.py": "import colorsys\ndef test_loads(): pass\n"})
	proof := p.verify(files{"half.py": halfDivides, "tests/test_half.py": halfTest + leans + oddTest})
	expect(t, proof, event.Proven)
	if !slices.Equal(proof.Proving, []string{"test_odd"}) {
		t.Errorf("proven by %v", proof.Proving)
	}
}

func TestANewTestThatHangsOnTheOldCodeProvesTheChangeSoon(t *testing.T) {
	t.Parallel()
	p := halfProject(t, files{"half.py": "import time\ndef half(n):\n    time.sleep(n % 2 * 3600)\n    return n // 2\n"})
	p.settings.CheckTimeout = 2 * time.Minute
	proof := p.verify(halfFix())
	expect(t, proof, event.Proven)
	if proof.Seconds >= p.settings.CheckTimeout.Seconds() {
		t.Errorf("the proof waited for the time limit: %v seconds", proof.Seconds)
	}
}

func TestARefusalThatNamesNoPortIsTracedToTheHiddenServer(t *testing.T) {
	t.Parallel()
	if pt.Confiner(t, t.TempDir()).Kind() != sandbox.Namespaces {
		pt.Lacking(t, "a sandbox with a network of its own")
	}
	server, err := net.Listen("tcp", "127.0.0.1:0")
	pt.Check(t, err)
	defer server.Close()
	port := server.Addr().(*net.TCPAddr).Port
	p := newProject(t, "python3", files{
		"client.py":      fmt.Sprintf("import socket\nPORT = %d\ndef connect():\n    socket.create_connection(('127.0.0.1', PORT))\n", port),
		"test_client.py": "import unittest, client\nclass Client(unittest.TestCase):\n    def test_connects(self): client.connect()\n",
	})
	proof := p.verify(files{"other.py": "N = 1\n"})
	expect(t, proof, event.Unverified, "not-run test_connects")
	wantObstacle(t, proof, fmt.Sprint("--allow-port ", port))
}

func TestAxiosIsNotSentToTheProxyForAServerThatATestStarts(t *testing.T) {
	t.Parallel()
	p := newProject(t, "node", files{
		".gitignore": "node_modules\n", "node_modules/axios/index.js": "", "index.js": "exports.n = 1;",
		"a.test.js": "require('node:test')('direct', () => require('node:assert').equal(process.env.http_proxy, undefined));",
	})
	p.settings.Sandbox.Network = "packages"
	expect(t, p.verify(files{"index.js": "exports.n = 2;"}), event.Clean)
}
