package proof

import (
	"slices"
	"time"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// job is one run of one check.
type job struct {
	tree      string
	check     runner.Check
	selection runner.Selection
	// without lists ignored files that the copy must lack.
	without []string
	// patience, if set, ends the run before the check's own time limit.
	patience time.Duration
	// what completes "Running `go test`: ..." for a waiting person.
	what string
}

// testKey names a test within one check.
type testKey struct{ unit, name string }

func keyOf(t runner.Test) testKey    { return testKey{t.Unit, t.Name} }
func parentOf(t runner.Test) testKey { return testKey{t.Unit, t.Parent} }

// outcome is a job's result, arranged for look-up. Its queries treat nil as a run that did not happen.
// A check that gives only an exit code appears as a single test.
type outcome struct {
	runner.Result
	job job
	// reused is set if the result was not made for this proof, so the world may have changed since.
	reused bool
	// flaky holds the tests that both failed and passed on this tree.
	flaky map[testKey]bool
	// alone holds the results that tests gave when they were run again by themselves.
	alone map[testKey][]runner.Status

	index map[testKey]int
	// parents holds the tests with subtests, and whether one of those failed.
	parents map[testKey]bool
}

func newOutcome(j job, r runner.Result) *outcome {
	o := &outcome{Result: r, job: j, flaky: map[testKey]bool{}, alone: map[testKey][]runner.Status{}}
	o.Tests = slices.Clone(r.Tests)
	o.Broken = slices.Clone(r.Broken)
	if !r.ByTest && j.check.Kind == runner.KindTest && o.usable() {
		whole := runner.Test{Unit: j.check.Dir, Name: describe(j.check), Status: runner.Passed}
		if r.ExitCode != 0 {
			whole.Status = runner.Failed
			whole.Output = r.Output
			whole.Obstacle = r.Obstacle
		}
		o.Tests = []runner.Test{whole}
	}
	o.reindex()
	return o
}

// result is the outcome as it would be kept.
func (o *outcome) result() runner.Result {
	r := o.Result
	r.Tests = slices.Clone(r.Tests)
	r.Broken = slices.Clone(r.Broken)
	return r
}

func (o *outcome) reindex() {
	o.index = make(map[testKey]int, len(o.Tests))
	o.parents = map[testKey]bool{}
	for i, t := range o.Tests {
		o.index[keyOf(t)] = i
		if t.Parent != "" {
			o.parents[parentOf(t)] = o.parents[parentOf(t)] || t.Status == runner.Failed
		}
	}
}

// expectResults reads a bare exit code as what it is for a check that gives results by test: no results.
func (o *outcome) expectResults() {
	if !o.usable() || o.ByTest {
		return
	}
	o.Tests = nil
	if o.ExitCode != 0 && len(o.Broken) == 0 {
		o.Broken = []runner.Breakage{{Output: o.Output, Obstacle: o.Obstacle}}
	}
	o.reindex()
}

// usable reports whether the check ran to its end.
func (o *outcome) usable() bool { return o != nil && o.NotSetUp == "" && !o.TimedOut }

func (o *outcome) byTest() bool { return o != nil && o.ByTest }

func (o *outcome) tests() []runner.Test {
	if o == nil {
		return nil
	}
	return o.Tests
}

func (o *outcome) breakages() []runner.Breakage {
	if o == nil {
		return nil
	}
	return o.Broken
}

func (o *outcome) find(key testKey) (runner.Test, bool) {
	if o != nil {
		if i, ok := o.index[key]; ok {
			return o.Tests[i], true
		}
	}
	return runner.Test{}, false
}

// status is empty for a test with no result.
func (o *outcome) status(t runner.Test) runner.Status {
	found, _ := o.find(keyOf(t))
	return found.Status
}

func (o *outcome) failed(t runner.Test) bool  { return o.status(t) == runner.Failed }
func (o *outcome) passed(t runner.Test) bool  { return o.status(t) == runner.Passed }
func (o *outcome) ran(t runner.Test) bool     { return o.failed(t) || o.passed(t) }
func (o *outcome) isFlaky(t runner.Test) bool { return o != nil && o.flaky[keyOf(t)] }

func (o *outcome) isParent(t runner.Test) bool {
	if o == nil {
		return false
	}
	_, is := o.parents[keyOf(t)]
	return is
}

// leaves returns the tests that count: those with no subtests, and parents that failed on their own account.
func (o *outcome) leaves() []runner.Test {
	return filter(o.tests(), func(t runner.Test) bool {
		childFailed, isParent := o.parents[keyOf(t)]
		return !isParent || t.Status == runner.Failed && !childFailed
	})
}

func (o *outcome) failures() []runner.Test { return filter(o.leaves(), o.failed) }

// broken reports whether the unit, or everything, failed outside any test.
func (o *outcome) broken(unit string) bool {
	return slices.ContainsFunc(o.breakages(), func(b runner.Breakage) bool { return b.Unit == "" || b.Unit == unit })
}

// troubled reports whether something went wrong in the unit, which may have kept its other tests from running.
func (o *outcome) troubled(unit string) bool {
	return o.broken(unit) ||
		slices.ContainsFunc(o.tests(), func(t runner.Test) bool { return t.Unit == unit && t.Status == runner.Failed })
}

// covers reports whether the run was meant to include the unit.
func (o *outcome) covers(unit string) bool {
	return o.usable() && (!o.Narrowed || slices.Contains(o.job.selection.Units, unit))
}

// trouble completes "the check ..." for a run whose tests cannot all be had, and is empty for any other.
func (o *outcome) trouble() string {
	switch obstacles := o.Obstacles(); {
	case o.TimedOut:
		return "does not finish in time; --check-timeout sets the limit."
	case o.NotSetUp != "":
		return "cannot start. " + withCure(firstLine(o.NotSetUp))
	case len(obstacles) > 0:
		return "cannot run some of its tests. " + withCure(obstacles[0])
	case len(o.Broken) > 0:
		return "has tests that do not build or load: " + sentence(gistOf(o.Broken[0].Output))
	}
	return ""
}

// unexplained reports an exit code that no failure accounts for, as from a coverage threshold.
func (o *outcome) unexplained() bool {
	return o.usable() && o.ExitCode != 0 && len(o.Tests) > 0 && len(o.Broken) == 0 && len(o.failures()) == 0
}

func (o *outcome) units() []string {
	var units []string
	for _, t := range o.tests() {
		units = append(units, t.Unit)
	}
	for _, b := range o.breakages() {
		if b.Unit != "" {
			units = append(units, b.Unit)
		}
	}
	return sortedSet(units)
}

// contradicts reports whether this run gave the test the opposite result.
func (o *outcome) contradicts(t runner.Test) bool { return o.ran(t) && o.status(t) != t.Status }

// overturn takes from a second run the results that contradict the doubted ones, and returns those that stand.
// A test that has both failed and passed just now is flaky and counts as passed.
func (o *outcome) overturn(doubted []runner.Test, again *outcome) (standing []runner.Test) {
	if !o.ByTest && again.ByTest && again.usable() {
		// The first run did not get as far as its tests.
		o.Result = again.result()
		o.reindex()
		return nil
	}
	for _, t := range doubted {
		if !again.contradicts(t) {
			standing = append(standing, t)
			continue
		}
		o.Tests[o.index[keyOf(t)]], _ = again.find(keyOf(t))
		o.flaky[keyOf(t)] = !o.reused
	}
	if len(standing) < len(doubted) {
		o.absorb(again)
	}
	return standing
}

func (o *outcome) noteAlone(tests []runner.Test, again *outcome) {
	for _, t := range tests {
		o.alone[keyOf(t)] = append(o.alone[keyOf(t)], again.status(t))
	}
}

// wavers reports whether a test has both failed and passed by itself.
func (o *outcome) wavers(t runner.Test) bool {
	return slices.Contains(o.alone[keyOf(t)], runner.Failed) && slices.Contains(o.alone[keyOf(t)], runner.Passed)
}

// withFailedParents adds the tests that failed because these subtests did.
func (o *outcome) withFailedParents(tests []runner.Test) []runner.Test {
	for i := 0; i < len(tests); i++ {
		if parent, found := o.find(parentOf(tests[i])); found && parent.Status == runner.Failed && !slices.Contains(tests, parent) {
			tests = append(tests, parent)
		}
	}
	return tests
}

// excuse counts failed tests as flaky, and so the parents that they took with them.
func (o *outcome) excuse(tests []runner.Test) {
	for _, t := range tests {
		o.flaky[keyOf(t)] = true
		for found := true; found && !o.parents[keyOf(t)]; t, found = o.find(parentOf(t)) {
			o.Tests[o.index[keyOf(t)]].Status = runner.Passed
			o.reindex()
		}
	}
	if len(tests) > 0 && len(o.Broken) == 0 && len(o.failures()) == 0 {
		o.ExitCode = 0
	}
}

// absorb adds the tests that only a second run reached, since a crash or a failure can end a run early.
func (o *outcome) absorb(again *outcome) {
	for _, t := range again.Tests {
		if _, known := o.index[keyOf(t)]; !known && again.ByTest == o.ByTest {
			o.Tests = append(o.Tests, t)
		}
	}
	o.reindex()
	o.ExitCode = again.ExitCode
	if len(o.Broken) == 0 && len(o.failures()) == 0 && (again.Narrowed || !again.unexplained()) {
		o.ExitCode = 0
	}
}

// replaceUnits takes whole units from a second run.
func (o *outcome) replaceUnits(units []string, again *outcome) {
	o.Tests = slices.DeleteFunc(o.Tests, func(t runner.Test) bool { return slices.Contains(units, t.Unit) })
	o.Broken = slices.DeleteFunc(o.Broken, func(b runner.Breakage) bool { return slices.Contains(units, b.Unit) })
	o.Broken = append(o.Broken, filter(again.Broken, func(b runner.Breakage) bool { return b.Unit == "" || slices.Contains(units, b.Unit) })...)
	o.reindex()
	o.absorb(again)
}

func (s *suite) outcomes() []*outcome { return []*outcome{s.old, s.new, s.oldTests, s.newTests} }

// byTest reports whether the check is known to give results test by test.
func (s *suite) byTest() bool { return slices.ContainsFunc(s.outcomes(), (*outcome).byTest) }

// align holds every run to the standard of the most telling one.
func (s *suite) align() {
	if s.byTest() {
		for _, o := range s.outcomes() {
			o.expectResults()
		}
	}
}

// decisive chooses between the new tree's results under the old and the new command or scripts. The original decides,
// unless the delivered one only adds to it, or is the only one that still fits the tree.
func (s *suite) decisive() *outcome {
	original, delivered := s.original, s.delivered
	switch {
	case !delivered.usable():
		return original
	case s.check.Kind != runner.KindTest:
		if original.usable() && (original.ExitCode == 0 && delivered.ExitCode == 0 || s.fate == revised && len(original.Complaints) > 0) {
			return original
		}
		return delivered
	case !original.ByTest && !delivered.ByTest && s.fate == unchanged:
		return delivered // an exit code cannot tell a broken change from an outdated Makefile
	case !delivered.ByTest || len(delivered.Tests) == 0:
		return original
	case !original.usable() || len(original.Tests) == 0 || len(original.Broken) > len(delivered.Broken):
		return delivered
	case len(s.hidden()) == 0 && !original.unexplained():
		return delivered
	}
	return original
}

// hidden returns the tests that the original command or scripts run or fail, and the delivered ones do not.
func (s *suite) hidden() []runner.Test {
	if s.original == nil || s.delivered == nil {
		return nil
	}
	return filter(s.original.leaves(), func(t runner.Test) bool {
		return t.Status != runner.Skipped && !s.delivered.ran(t) || t.Status == runner.Failed && !s.delivered.failed(t)
	})
}
