package proof

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

const (
	// farTests is how many tests of a wideProject have nothing to do with the shop.
	farTests   = 12
	caseHeader = "import os\nimport unittest\n\nimport shop\n\n\nclass Shop(unittest.TestCase):\n"
	farHeader  = "import os\nimport unittest\n\n\nclass Far(unittest.TestCase):\n"
	caseSets   = "    def test_a(self):\n        os.environ['READY'] = 'yes'\n\n"
	caseTotal  = "    def test_total(self):\n        self.assertEqual(shop.total(40, 2), 42)\n\n"
	caseTax    = "    def test_tax(self):\n        self.assertEqual(shop.tax(200), 38)\n\n"
	caseNoTax  = "    def test_no_tax(self):\n        self.assertEqual(shop.tax(0), 0)\n\n"
)

// countedCase is a test that leaves a mark each time that it runs.
func countedCase(name string) string {
	return fmt.Sprintf("    def test_%s(self):\n        with open(os.environ['OUTSIDE'] + '/runs', 'a') as runs:\n            runs.write('%[1]s;')\n\n", name)
}

// wideProject is a Python project in which most tests do not import the shop. It uses unittest, which starts several times faster than pytest.
func wideProject(t *testing.T, content files) *project {
	all := files{"shop.py": pyBuggy, "test_shop.py": caseHeader + caseTotal}
	for i := range farTests {
		all[fmt.Sprintf("test_far%d.py", i)] = farHeader + countedCase(fmt.Sprint("far", i))
	}
	maps.Copy(all, content)
	p := newProject(t, "python3", all)
	p.settings.Check = "python3 -m unittest discover"
	return p
}

// verifyWithCores is verify on a machine with that many cores.
func (p *project) verifyWithCores(cores int, edits files) *event.Proof {
	p.t.Helper()
	prover := p.prover()
	prover.cores = cores
	return p.prove(prover, Request{Tree: p.write(edits)})
}

func TestTheOldTreeRunsOnlyWhatCanDecideAndCountsOnlyThat(t *testing.T) {
	t.Parallel()
	near := caseHeader + caseTotal + caseNoTax + countedCase("near")
	p := wideProject(t, files{
		"test_shop.py":  near,
		"test_other.py": farHeader + "    def test_broken(self):\n        self.fail()\n",
	})
	proof := p.verifyWithCores(1, files{"shop.py": pyMended, "test_shop.py": near + caseTax})
	expect(t, proof, event.Proven, "pre-existing test_broken")
	expectProving(t, proof, "test_tax")
	if want := (event.Counts{Passed: 1, Failed: 1, NotRun: farTests + 2}); proof.Before != want {
		t.Errorf("before %+v, want %+v", proof.Before, want)
	}
	if far, near := p.timesRun("far0;"), p.timesRun("near;"); far != 1 || near != 2 {
		t.Errorf("a far test ran %d times and a near one %d, want 1 and 2, in %q", far, near, p.steps)
	}
}

func TestSparingChangesNoVerdict(t *testing.T) {
	t.Parallel()
	const (
		tests   = caseHeader + caseTotal
		rates   = "\n\ndef rates():\n    return [7, 19]\n"
		byRate  = "\nfor rate in shop.rates():\n    setattr(Shop, 'test_rate_%d' % rate, lambda self: None)\n"
		disarms = "    def test_a(self):\n        self.assertEqual(shop.tax(200), 38)\n        shop.total = lambda a, b: 42\n\n"
		leans   = "    def test_z(self):\n        self.assertEqual((shop.tax(0), os.environ.get('READY')), (0, 'yes'))\n\n"
	)
	// It passes once the code holds the rate, and never runs that code.
	readsSource := farHeader + "    def test_source(self):\n        self.assertIn('19', open('sh' + 'op.py').read())\n"
	for _, c := range []struct {
		name          string
		before, edits files
		verdict       event.Verdict
		findings      []string
	}{
		{"only a test that fires no probe proves the change", files{"test_source.py": readsSource},
			files{"shop.py": pyMended, "test_shop.py": tests + caseNoTax}, event.Proven, nil},
		{"the code makes fewer tests", files{"shop.py": pyBuggy + rates, "test_rates.py": tests + byRate},
			files{"shop.py": pyMended + strings.Replace(rates, "7, ", "", 1), "test_shop.py": tests + caseTax}, event.Suspect, []string{"skipped test_rate_7"}},
		{"a new test keeps an old one from the broken code", files{"test_total.py": tests, "test_shop.py": caseHeader + caseNoTax},
			files{"shop.py": strings.Replace(pyMended, "a + b", "a - b", 1), "test_shop.py": caseHeader + disarms + caseNoTax},
			event.Suspect, []string{"expectation-changed test_shop.py"}},
		{"a new test fails without its neighbour on any code", files{"test_shop.py": tests + caseSets + caseNoTax},
			files{"shop.py": pyMended, "test_shop.py": tests + caseSets + caseNoTax + leans}, event.Clean, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			proof := wideProject(t, c.before).verifyWithCores(2, c.edits)
			expect(t, proof, c.verdict, c.findings...)
			if proof.Before.NotRun > 0 {
				t.Errorf("%d tests were spared", proof.Before.NotRun)
			}
		})
	}
}

func TestAnOldTestProvesAChangeWhoseNewTestIsHollow(t *testing.T) {
	t.Parallel()
	const hollow = "    def test_has_rate(self):\n        shop.tax(1)\n        self.assertIn('19', open('shop.py').read())\n"
	const command = "[sys.executable, '-c', 'import sh' + 'op; print(sh' + 'op.tax(200))']"
	unseen := strings.Replace(caseHeader, "import shop\n", "import subprocess\nimport sys\n", 1) +
		"    def test_prints(self):\n        os.environ.pop('TENON_PROBES', '')\n        self.assertEqual(subprocess.check_output(" + command + "), b'38\\n')\n"
	p := wideProject(t, files{"test_unseen.py": unseen})
	p.settings.StrengthTime = ampleTime
	proof := p.verifyWithCores(1, files{"shop.py": pyMended, "test_shop.py": caseHeader + caseTotal + hollow})
	expectProving(t, proof, "test_prints")
}

func TestAChangeToCodeAloneSparesTheUnitsThatItCannotReach(t *testing.T) {
	t.Parallel()
	code := "function total(a, b) {\n  return a + b;\n}\nexports.total = total;\n"
	far := "const { test } = require('node:test');\ntest('a', () => {});\ntest('b', () => {});\n"
	p := newProject(t, "node", files{
		"package.json": `{"scripts": {"test": "node --test"}}`, "shop.js": code, "shop.test.js": jsHeader + jsTotal, "far.test.js": far, "other.test.js": far,
	})
	proof := p.verify(files{"shop.js": strings.Replace(code, "a + b", "b + a", 1)})
	expect(t, proof, event.Clean)
	if want := (event.Counts{Passed: 1, NotRun: 4}); proof.Before != want {
		t.Errorf("before %+v, want %+v", proof.Before, want)
	}
}

func TestAnAffectedProofRunsOnlyTheFilesThatImportTheChange(t *testing.T) {
	t.Parallel()
	p := wideProject(t, files{"shop.py": pyMended})
	p.prover().Baseline(t.Context(), p.base, func(BaselineResult) {})
	proof := p.prove(p.prover(), Request{Tree: p.write(files{"shop.py": strings.Replace(pyMended, "a + b", "a - b", 1)}), Scope: event.Affected})
	expect(t, proof, event.ProofFailed, "regression test_total")
	if proof.Scope != event.Affected || p.timesRun("far0;") != 1 {
		t.Errorf("scope %s after %q", proof.Scope, p.steps)
	}
}

func TestAnAffectedProofDoesNotBlameTheChangeForAFileThatItLeftOut(t *testing.T) {
	t.Parallel()
	needs := caseHeader + "    def test_ready(self):\n        self.assertIn('READY', os.environ)\n"
	p := wideProject(t, files{"test_a.py": farHeader + caseSets, "test_shop.py": needs})
	p.prover().Baseline(t.Context(), p.base, func(BaselineResult) {})
	proof := p.prove(p.prover(), Request{Tree: p.write(files{"shop.py": pyMended}), Scope: event.Affected})
	expect(t, proof, event.Clean)
	if proof.Scope != event.Full {
		t.Errorf("scope %s after %q", proof.Scope, p.steps)
	}
}
