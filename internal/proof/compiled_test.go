package proof

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

// notesCompiling is a conftest.py that notes each of the project's files that is compiled from then on.
const notesCompiling = `import os, sys

def note(event, arguments):
    if event == "compile" and str(arguments[1]).endswith(("shop.py", "far.py", "warns.py")):
        with open(os.environ["OUTSIDE"] + "/runs", "a") as runs:
            runs.write("<%s>" % os.path.basename(arguments[1]))

sys.addaudithook(note)
`

func TestPythonCompilesOnlyWhatDiffersFromTheOldTreeOrWarns(t *testing.T) {
	t.Parallel()
	p := newProject(t, "pytest", files{
		"conftest.py": notesCompiling, "shop.py": pyMended, "far.py": "RATE = 1\n", "warns.py": "DIGIT = '\\d'\n",
		"test_shop.py": "import far, shop, warns\n\ndef test_total():\n    assert shop.total(40, 2) == 42\n",
	})
	p.settings.Check = "pytest"
	p.prover().Baseline(t.Context(), p.base, func(BaselineResult) {})
	p.must(os.Remove(filepath.Join(p.outside, "runs")))
	// The edit keeps the file's size, which is all that Python's own bytecode would have to go by.
	expect(t, p.verify(files{"shop.py": strings.Replace(pyMended, "a + b", "a - b", 1)}), event.ProofFailed, "regression test_total")
	for name, want := range map[string]bool{"shop.py": true, "warns.py": true, "far.py": false, "test_shop.py": false} {
		if got := p.timesRun("<"+name+">") > 0; got != want {
			t.Errorf("%s was compiled: %t, want %t", name, got, want)
		}
	}
}

func TestAChangeCannotAlterTheCompiledCode(t *testing.T) {
	t.Parallel()
	const plants = `    def test_plants(self):
        folder = os.environ['TENON_COMPILED']
        self.assertTrue(os.listdir(folder))
        for name in os.listdir(folder) + ['planted']:
            self.assertRaises(OSError, open, os.path.join(folder, name), 'ab')
`
	underEachSandbox(t, func(t *testing.T, level string) {
		t.Parallel()
		p := newProject(t, "python3", files{"shop.py": pyBuggy, "test_shop.py": caseHeader + caseTotal})
		p.level = level
		p.settings.Check = "python3 -m unittest discover"
		p.prover().Baseline(t.Context(), p.base, func(BaselineResult) {})
		expect(t, p.verify(files{"shop.py": pyMended, "test_shop.py": caseHeader + caseTotal + plants}), event.Clean)
	})
}
