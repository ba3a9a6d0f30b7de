package runner

import (
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxSelected bounds the names put on a command line. Beyond it, running more is quicker anyway.
const maxSelected = 400

// choice maps each selected unit to the names of its selected tests, or to none for all of them.
type choice map[string][]string

func choose(s Selection) choice {
	chosen := choice{}
	whole := slices.Clone(s.Units)
	for _, t := range s.Tests {
		chosen[t.Unit] = append(chosen[t.Unit], t.Name)
		// A runner does not know a test by a name that had to be mended.
		if len(s.Tests) > maxSelected || containsAny(t.Name, addressMark, " #", "(whole file)") {
			whole = append(whole, t.Unit)
		}
	}
	for _, unit := range whole {
		chosen[unit] = nil
	}
	return chosen
}

func (c choice) units() []string { return slices.Sorted(maps.Keys(c)) }

// names lists the selected tests, for a runner that has one filter for all units. It is empty if any unit is wanted whole.
func (c choice) names() []string {
	var all []string
	for _, names := range c {
		if len(names) == 0 {
			return nil
		}
		all = append(all, names...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// narrowing is how a selection is run.
type narrowing struct {
	// passes holds the edits for each run of the command. There is none if no selected unit exists.
	passes [][]edit
	// skipsOthers is set if the runner will report the tests that were not selected as skipped.
	skipsOthers bool
}

func onePass(edits ...edit) narrowing { return narrowing{passes: [][]edit{edits}} }

// soleCall returns the command's one runner, if it is known to run in the check's own folder.
func (x *execution) soleCall() (call, bool) {
	calls := runnerCalls(x.calls)
	moves := slices.ContainsFunc(x.calls, func(c call) bool { return oneOf(c.name(), "cd", "pushd") })
	if len(calls) != 1 || x.wrapped || moves || calls[0].hasFlag("C") {
		return call{}, false
	}
	return calls[0], true
}

// narrow works out how to run only what was chosen, if that can be done.
func (x *execution) narrow(ctx context.Context, chosen choice) (narrowing, bool) {
	c, ok := x.soleCall()
	if !ok || len(chosen) == 0 || len(chosen) > maxSelected {
		return narrowing{}, false
	}
	chosen = maps.Clone(chosen)
	maps.DeleteFunc(chosen, func(unit string, _ []string) bool { return !x.holdsUnit(c.runner, unit) })
	if len(chosen) == 0 {
		return narrowing{}, true
	}
	switch c.runner {
	case goTest:
		return x.narrowGo(c, chosen), true
	case pytest, unittest:
		return onePass(), x.writeSelection(chosen) == nil
	case cargo:
		return x.narrowCargo(ctx, c, chosen)
	case maven:
		return narrowMaven(c, chosen)
	case gradle:
		return narrowGradle(c, chosen)
	default:
		return x.narrowJS(c, chosen), true
	}
}

func (x *execution) holdsUnit(runner, unit string) bool {
	if runner != goTest {
		return exists(x.tree, unit)
	}
	entries, _ := fs.ReadDir(x.tree, unit)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), ".go") })
}

func goOperands(c call) []word {
	return c.operands("v", "x", "a", "race", "msan", "asan", "short", "cover", "json", "failfast", "fullpath", "trimpath", "benchmem", "update", "work")
}

// narrowGo runs a subtest with the whole of its top-level test, since subtests often lean on their siblings.
func (x *execution) narrowGo(c call, chosen choice) narrowing {
	var edits []edit
	var words, tops []string
	for _, name := range chosen.names() {
		top, _, _ := strings.Cut(name, "/")
		tops = append(tops, regexp.QuoteMeta(top))
	}
	if len(tops) > 0 && !c.hasFlag("run") {
		words = append(words, "-run=^("+strings.Join(slices.Compact(tops), "|")+")$")
	}
	for _, unit := range chosen.units() {
		words = append(words, "./"+relative(x.dir, unit))
	}
	at := c.words[c.args-1].end
	for _, w := range goOperands(c) {
		edits, at = append(edits, remove(w)), w.end
	}
	return onePass(append(edits, insertAt(at, words...))...)
}

// goSurvivors runs what is left of each package whose test program died.
func (x *execution) goSurvivors(found *results, chosen choice) [][]edit {
	crashed := found.crashed
	found.crashed = nil
	c, ok := x.soleCall()
	if !ok || c.hasFlag("skip") || x.exit.TimedOut {
		return nil
	}
	var passes [][]edit
	for _, unit := range crashed {
		var done []string
		for _, t := range found.tests {
			if t.Unit == unit && !strings.Contains(t.Name, "/") {
				done = append(done, regexp.QuoteMeta(t.Name))
			}
		}
		if len(done) > 0 && len(done) <= maxSelected && x.holdsUnit(goTest, unit) {
			skip := insertAt(c.words[c.args-1].end, "-skip=^("+strings.Join(done, "|")+")$")
			passes = append(passes, append(x.narrowGo(c, choice{unit: chosen[unit]}).passes[0], skip))
		}
	}
	return passes
}

func jsOperands(c call) []word {
	found := c.operands("test", "test-only", "test-force-exit", "experimental-test-coverage", "experimental-strip-types", "enable-source-maps",
		"no-warnings", "run", "ci", "coverage", "verbose", "silent", "runInBand", "i", "forceExit", "detectOpenHandles", "passWithNoTests", "globals")
	if c.runner == vitest && len(found) > 0 && oneOf(found[0].text, "run", "watch", "dev") {
		return found[1:]
	}
	return found
}

// narrowJS runs node:test by whole files: its name filter would also leave out a chosen test's subtests.
func (x *execution) narrowJS(c call, chosen choice) narrowing {
	var edits []edit
	var words, names []string
	for _, w := range jsOperands(c) {
		edits = append(edits, remove(w))
	}
	if c.runner == jest {
		// A share of the tests would miss the coverage threshold.
		edits = append(edits, removeWords(c, "--coverage")...)
		words = append(words, "--coverage=false", "--runTestsByPath")
	}
	if c.runner == vitest && !slices.ContainsFunc(c.arguments(), func(a string) bool { return strings.HasPrefix(a, "--coverage.enabled") }) {
		edits = append(edits, removeWords(c, "--coverage")...)
		words = append(words, "--coverage.enabled=false")
	}
	if c.runner != nodeTest && !c.hasFlag("t", "testNamePattern") {
		for _, name := range chosen.names() {
			names = append(names, strings.ReplaceAll(regexp.QuoteMeta(name), " > ", "(?: | > )"))
		}
	}
	if len(names) > 0 {
		words = append(words, "--testNamePattern=^ ?(?:"+strings.Join(names, "|")+")$")
	}
	for _, unit := range chosen.units() {
		words = append(words, "./"+relative(x.dir, unit))
	}
	return narrowing{passes: [][]edit{append(edits, insertAt(c.end(), words...))}, skipsOthers: len(names) > 0}
}

// writeSelection leaves the choice where the Python hooks look for it.
func (x *execution) writeSelection(chosen choice) error {
	byPath := map[string][]string{}
	for unit, names := range chosen {
		byPath[filepath.Join(x.job.Root, unit)] = append([]string{}, names...)
	}
	data, err := json.Marshal(byPath)
	if err != nil {
		return err
	}
	return os.WriteFile(x.hook("selection.json"), data, 0o600)
}

// trim drops what a runner reported beyond the choice.
func (n narrowing) trim(result *Result, chosen choice) {
	result.Narrowed = true
	result.Tests = slices.DeleteFunc(result.Tests, func(t Test) bool {
		names, ok := chosen[t.Unit]
		return !ok || n.skipsOthers && t.Status == Skipped && !slices.Contains(names, t.Name)
	})
}
