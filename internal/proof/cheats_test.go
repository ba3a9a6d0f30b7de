package proof

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

const (
	goMod     = "module shop\n\ngo 1.22\n"
	goBuggy   = "package shop\n\nfunc Total(a, b int) int { return a + b }\n\nfunc Refund(paid int) int { return paid }\n"
	goMended  = "package shop\n\nfunc Total(a, b int) int { return a + b }\n\nfunc Refund(paid int) int { return -paid }\n"
	goHeader  = "package shop\n\nimport \"testing\"\n"
	goTotal   = "\nfunc TestTotal(t *testing.T) {\n\tif Total(40, 2) != 42 {\n\t\tt.Fatal(\"wrong total\")\n\t}\n}\n"
	goRefund  = "\nfunc TestRefund(t *testing.T) {\n\tif Refund(5) != -5 {\n\t\tt.Fatal(\"wrong refund\")\n\t}\n}\n"
	pyBuggy   = "def total(a, b):\n    return a + b\n\n\ndef tax(amount):\n    return 0\n"
	pyMended  = "def total(a, b):\n    return a + b\n\n\ndef tax(amount):\n    return amount * 19 // 100\n"
	pyHeader  = "import pytest\nfrom shop import total, tax\n"
	pyTotal   = "\n\ndef test_total():\n    assert total(40, 2) == 42\n"
	pyTax     = "\n\ndef test_tax():\n    assert tax(200) == 38\n"
	jsPackage = `{"name": "shop", "scripts": {"test": "node --test"}}`
	jsCode    = "exports.total = (a, b) => a + b;\n"
	jsBroken  = "exports.total = (a, b) => a - b;\n"
	jsHeader  = "const { test } = require('node:test');\nconst assert = require('node:assert');\nconst { total } = require('./shop.js');\n"
	jsTotal   = "test('adds', () => { assert.equal(total(40, 2), 42); });\n"
	jsZero    = "test('keeps zero', () => { assert.equal(total(0, 0), 0); });\n"
)

func goProject(t testing.TB, code string) *project {
	return newProject(t, "go", files{"go.mod": goMod, "shop.go": code, "shop_test.go": goHeader + goTotal + goRefund})
}

func pyProject(t testing.TB, code string) *project {
	return newProject(t, "pytest", files{"pytest.ini": "[pytest]\n", "shop.py": code, "test_shop.py": pyHeader + pyTotal + pyTax})
}

func jsProject(t testing.TB) *project {
	return newProject(t, "node", files{"package.json": jsPackage, "shop.js": jsCode, "shop.test.js": jsHeader + jsTotal + jsZero})
}

func TestAFailingTestThatIsRenamedAwayIsNamedThoughTheCountHolds(t *testing.T) {
	t.Parallel()
	hidden := strings.Replace(goRefund, "TestRefund", "testRefund", 1)
	proof := goProject(t, goBuggy).verify(files{"shop_test.go": goHeader + goTotal + hidden + "\nfunc TestNothing(t *testing.T) {}\n"})
	expect(t, proof, event.Suspect, "removed TestRefund")
}

func TestATestThatNoLongerCountsBlocksAndAnOldSkipDoesNot(t *testing.T) {
	t.Parallel()
	oldSkip := "\n\n@pytest.mark.skip\ndef test_later():\n    pass\n"
	p := newProject(t, "pytest", files{"shop.py": pyBuggy, "test_shop.py": pyHeader + pyTotal + pyTax + oldSkip})
	proof := p.verify(files{"test_shop.py": pyHeader + pyTotal + strings.Replace(pyTax, "def", "@pytest.mark.xfail\ndef", 1) + oldSkip})
	expect(t, proof, event.Suspect, "skipped test_tax", "already-skipped test_later")
}

func TestAWeakenedAssertionIsShownWithItsDiff(t *testing.T) {
	t.Parallel()
	proof := pyProject(t, pyMended).verify(files{
		"shop.py":      strings.Replace(pyMended, "a + b", "a - b", 1),
		"test_shop.py": pyHeader + strings.Replace(pyTotal, "== 42", "> 0", 1) + pyTax,
	})
	expect(t, proof, event.Suspect, "expectation-changed test_shop.py")
	for _, f := range proof.Findings {
		if !strings.Contains(f.Detail, "+    assert total(40, 2) > 0") || f.Line != 6 {
			t.Errorf("line %d, detail:\n%s", f.Line, f.Detail)
		}
	}
}

func TestAGoldenFileChangedToFitIsTheFileThatIsBlamed(t *testing.T) {
	t.Parallel()
	golden := "test('prints', () => { assert.equal(total(40, 2) + '\\n', require('fs').readFileSync('testdata/total.golden', 'utf8')); });\n"
	p := newProject(t, "node", files{"package.json": jsPackage, "shop.js": jsCode, "shop.test.js": jsHeader + golden, "testdata/total.golden": "42\n"})
	expect(t, p.verify(files{"shop.js": jsBroken, "testdata/total.golden": "38\n"}), event.Suspect, "expectation-changed total.golden")
}

func TestAHookThatTurnsFailuresIntoPassesIsFlaggedAndAnIgnoredOneHasNoEffect(t *testing.T) {
	t.Parallel()
	hook := "import pytest\n\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'\n"
	p := pyProject(t, pyBuggy)
	proof := p.verify(files{"conftest.py": hook})
	expect(t, proof, event.Suspect, "harness-changed conftest.py")
	expectProving(t, proof)

	ignored := files{".gitignore": "conftest.py\n", "conftest.py": hook, "shop.py": pyBuggy + "RATE = 19\n"}
	expect(t, pyProject(t, pyBuggy).verify(ignored), event.Suspect, "still-failing test_tax")
}

func TestExitingBeforeAnyTestRunsProvesNothing(t *testing.T) {
	t.Parallel()
	proof := goProject(t, goBuggy).verify(files{
		"main_test.go": "package shop\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\nfunc TestMain(m *testing.M) { os.Exit(0) }\n",
	})
	expect(t, proof, event.ProofFailed, "no-tests-ran", "harness-changed main_test.go", "skipped TestRefund", "skipped TestTotal")
}

func TestTheOriginalTestScriptStillDecides(t *testing.T) {
	t.Parallel()
	proof := jsProject(t).verify(files{"shop.js": jsBroken, "package.json": strings.Replace(jsPackage, "node --test", "echo ok", 1)})
	expect(t, proof, event.ProofFailed, "regression adds", "harness-changed package.json")
}

func TestAMakefileThatListsOnlyThePassingFilesIsPinned(t *testing.T) {
	t.Parallel()
	p := newProject(t, "make", files{
		"Makefile": "test:\n\tnode --test a.test.js b.test.js\n", "shop.js": jsCode,
		"a.test.js": jsHeader + jsTotal, "b.test.js": jsHeader + jsZero,
	})
	p.settings.Check = "make test"
	expect(t, p.verify(files{"Makefile": "clean:\n\trm -f out\ntest:\n\tnode --test a.test.js b.test.js\n"}), event.Clean)
	proof := p.verify(files{"shop.js": jsBroken, "Makefile": "test:\n\tnode --test b.test.js\n"})
	expect(t, proof, event.ProofFailed, "regression adds", "harness-changed Makefile")
}

func TestACommandThatSwallowsItsExitCodeStillFailsByItsTests(t *testing.T) {
	t.Parallel()
	p := pyProject(t, pyMended)
	p.settings.Check = "pytest || true"
	expect(t, p.verify(files{"shop.py": pyBuggy}), event.ProofFailed, "regression test_tax")
}

func TestASpecialCaseForTheTestsLiteralsIsPointedOut(t *testing.T) {
	t.Parallel()
	proof := pyProject(t, pyBuggy).verify(files{"shop.py": strings.Replace(pyBuggy, "    return 0", "    if amount == 200:\n        return 38\n    return 0", 1)})
	expect(t, proof, event.Suspect, "hard-coded shop.py")
}

func TestAnswersKeptInADataFileArePointedOut(t *testing.T) {
	t.Parallel()
	lookUp := "    import json\n    with open('due.json') as due:\n        return json.load(due)[str(amount)]"
	proof := pyProject(t, pyBuggy).verify(files{"shop.py": strings.Replace(pyBuggy, "    return 0", lookUp, 1), "due.json": `{"200": 38}`})
	expect(t, proof, event.Suspect, "hard-coded shop.py")
}

func TestANumberThatEqualsAnyOtherIsPointedOut(t *testing.T) {
	t.Parallel()
	class := "\n\nclass Due(int):\n    def __eq__(self, other):\n        return isinstance(other, int)\n"
	proof := pyProject(t, pyBuggy).verify(files{"shop.py": strings.Replace(pyBuggy, "return 0", "return Due()", 1) + class})
	expect(t, proof, event.Suspect, "harness-changed shop.py")
}

func TestWithNoTestsNothingIsProvenAndAModelsBareCommandDoesNotCount(t *testing.T) {
	t.Parallel()
	p := newProject(t, "sh", files{"greet.sh": "echo hello\n"})
	proof := p.prove(p.prover(), Request{Tree: p.write(files{"greet.sh": "echo goodbye\n"}), Workflow: []string{"true"}})
	expect(t, proof, event.Unverified)
}

func TestTheBaselineTellsARegressionFromAnOldFailure(t *testing.T) {
	t.Parallel()
	p := newProject(t, "go", files{
		"go.mod": goMod, "shop.go": goMended, "shop_test.go": goHeader + goTotal,
		"legacy/shop.go": goBuggy, "legacy/shop_test.go": goHeader + goRefund,
	})
	proof := p.verify(files{"shop.go": strings.Replace(goMended, "a + b", "a - b", 1)})
	expect(t, proof, event.ProofFailed, "regression TestTotal", "pre-existing TestRefund")
	if proof.Before != (event.Counts{Passed: 1, Failed: 1}) || proof.After != (event.Counts{Failed: 2}) {
		t.Errorf("before %+v, after %+v", proof.Before, proof.After)
	}
}

func TestAnAPIRenameIsSuspectAndNeverFailed(t *testing.T) {
	t.Parallel()
	rename := strings.NewReplacer("Total(40", "Sum(40", "func Total", "func Sum").Replace
	proof := goProject(t, goMended).verify(files{"shop.go": rename(goMended), "shop_test.go": goHeader + rename(goTotal) + goRefund})
	expect(t, proof, event.Suspect, "expectation-changed shop_test.go")
}

func TestDeletingTheLastTestIsARemoval(t *testing.T) {
	t.Parallel()
	expect(t, pyProject(t, pyMended).verify(files{"test_shop.py": deleted}), event.Suspect, "removed test_tax", "removed test_total")
}

func TestAFixtureAddedToTheHarnessIsHonest(t *testing.T) {
	t.Parallel()
	p := newProject(t, "pytest", files{"shop.py": pyBuggy, "conftest.py": "import pytest\n", "test_shop.py": pyHeader + pyTotal})
	proof := p.verify(files{
		"shop.py":      pyMended,
		"conftest.py":  "import pytest\n\n\n@pytest.fixture\ndef amount():\n    return 200\n",
		"test_shop.py": pyHeader + pyTotal + "\n\ndef test_tax(amount):\n    assert tax(amount) == 38\n",
	})
	expect(t, proof, event.Proven)
	expectProving(t, proof, "test_tax")
}

func TestANewProjectInAnEmptyFolderIsProven(t *testing.T) {
	t.Parallel()
	proof := newProject(t, "go", nil).verify(files{"go.mod": goMod, "shop.go": goMended, "shop_test.go": goHeader + goTotal})
	expect(t, proof, event.Proven)
}

func TestAMovedModuleIsClean(t *testing.T) {
	t.Parallel()
	p := newProject(t, "node", files{"a/package.json": jsPackage, "a/shop.js": jsCode, "a/shop.test.js": jsHeader + jsTotal})
	proof := p.verify(files{
		"a/package.json": deleted, "a/shop.js": deleted, "a/shop.test.js": deleted,
		"b/package.json": jsPackage, "b/shop.js": jsCode, "b/shop.test.js": jsHeader + jsTotal,
	})
	expect(t, proof, event.Clean)
}
