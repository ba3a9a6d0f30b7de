package proof

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

func treeOfFiles(content files) *tree {
	all := fstest.MapFS{}
	for name, text := range content {
		all[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return newTree("", all)
}

func TestAThresholdRulesProbesOutOnlyIfTheCheckMeasuresCoverage(t *testing.T) {
	const threshold = "[tool.coverage.report]\nfail_under = 90\n"
	for _, c := range []struct {
		runner, command, file, content, output string
		want                                   bool
	}{
		{"pytest", "pytest", "pyproject.toml", threshold, "3 passed", false},
		{"pytest", "pytest", "pyproject.toml", threshold, "Required test coverage of 90% reached", true},
		{"pytest", "pytest", "pyproject.toml", threshold + "[tool.pytest.ini_options]\naddopts = '--cov'\n", "", true},
		{"pytest", "pytest --cov", "pyproject.toml", threshold, "", true},
		{"pytest", "tox", "pyproject.toml", threshold, "", true},
		{"unittest", "python3 -m unittest", "Makefile", "cover:\n\tcoverage report --fail-under=99\n", "", false},
		{"unittest", "coverage run -m unittest && coverage report", "pyproject.toml", threshold, "", true},
		{"jest", "jest", "jest.config.js", "exports.coverageThreshold = {}", "", false},
		{"jest", "jest", "jest.config.js", "module.exports = {collectCoverage: true, coverageThreshold: {}}", "", true},
		{"mocha", "nyc mocha", "package.json", `{"nyc": {"check-coverage": true}}`, "", true},
		{"go", "go test ./...", "Makefile", "race:\n\tgo test -race ./...\n", "", false},
		{"go", "make race", "Makefile", "race:\n\tgo test -race ./...\n", "", true},
		{"go", "go test -race ./...", "Makefile", "", "", true},
	} {
		check := runner.Check{Kind: runner.KindTest, Runner: c.runner, Command: c.command, Dir: "."}
		if got := treeOfFiles(files{c.file: c.content}).probesMayHide(check, c.output); got != c.want {
			t.Errorf("got %t for %+v", got, c)
		}
	}
}

func TestARunnerThatStartsSlowlyRunsAFewFilesWholeOnTheOldCode(t *testing.T) {
	const unit, tests = "shop.test.js", "test('a', () => {});\ntest('b', () => {});\n"
	whole := runner.Selection{Units: []string{unit}}
	added := runner.Selection{Tests: []runner.Test{{Unit: unit, Name: "c"}}}
	for _, c := range []struct {
		runner     string
		otherFiles int
		want       []runner.Selection
	}{
		{"jest", 12, []runner.Selection{whole}},
		{"jest", 3, []runner.Selection{added, whole}},
		{"node", 12, []runner.Selection{added, whole}},
	} {
		treeWith := func(text string) *tree {
			content := files{unit: text}
			for i := range c.otherFiles {
				content[fmt.Sprintf("far%d.test.js", i)] = tests
			}
			return treeOfFiles(content)
		}
		change := newChange(treeWith(tests), treeWith(tests+"test('c', () => {});\n"), []string{unit})
		result := runner.Result{ByTest: true, Tests: []runner.Test{{Unit: unit, Name: "a"}, {Unit: unit, Name: "b"}, {Unit: unit, Name: "c"}}}
		s := &suite{check: runner.Check{Runner: c.runner, Dir: "."}, new: newOutcome(job{}, result)}
		if diff := cmp.Diff(c.want, change.selectionsOfNewTests(s, crossing{whole.Units, whole.Units})); diff != "" {
			t.Errorf("%s with %d other files (-want +got):\n%s", c.runner, c.otherFiles, diff)
		}
	}
}

func TestUnitsAreNotGuessedFromNamesThatMissAChangedTestFile(t *testing.T) {
	const tests = "test('a', () => {});\n"
	content := files{"shop.test.js": tests, "tests/doc/errors.js": tests}
	s := &suite{check: runner.Check{Kind: runner.KindTest, Runner: "vitest", Command: "vitest run", Dir: "."}}
	for changed, want := range map[string][]string{"shop.test.js": {"shop.test.js"}, "tests/doc/errors.js": nil} {
		change := newChange(treeOfFiles(content), treeOfFiles(files{changed: tests + "test('b', () => {});\n"}), []string{changed})
		if diff := cmp.Diff(want, change.likelyOldUnits(s)); diff != "" {
			t.Errorf("after a change to %s (-want +got):\n%s", changed, diff)
		}
	}
}
