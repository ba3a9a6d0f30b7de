package proof

import (
	"slices"
	"time"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// job is one run of one check.
type job struct {
	tree      string
	check     runner.Check
	selection runner.Selection
	// isProbed is set if the tree's code has probes.
	isProbed bool
	// isOldTree is set if nothing of the change is in the tree.
	isOldTree bool
	// isCrossed is set if the tree has one side's code and another's tests.
	isCrossed bool
	// without lists ignored files that the copy must lack.
	without []string
	// timeLimit, if set, ends the run before the check's own time limit.
	timeLimit time.Duration
	// what describes the run in a line of progress, after the command: "on the old code".
	what string
}

// units lists the units that the job selects, in whole or in part.
func (j job) units() []string {
	return sortedSet(slices.Concat(j.selection.Units, unitsOf(j.selection.Tests)))
}

// selects reports whether a job with a selection asks for the test.
func (j job) selects(t runner.Test) bool {
	isIt := func(selected runner.Test) bool { return keyOf(selected) == keyOf(t) }
	return slices.Contains(j.selection.Units, t.Unit) || slices.ContainsFunc(j.selection.Tests, isIt)
}

// canStandFor reports whether the job runs all the units of another, and no file that is not a unit. A runner may run a file that it is
// given although its settings leave that out. Neither job may select single tests.
func (j job) canStandFor(other job, isUnit func(string) bool) bool {
	units := j.selection.Units
	if units == nil {
		return true
	}
	isLeftOut := func(unit string) bool { return !slices.Contains(units, unit) }
	runsOnlyUnits := ecosystem.RunnerOf(j.check).Filters || len(filter(units, isUnit)) == len(units)
	return runsOnlyUnits && other.selection.Units != nil && !slices.ContainsFunc(other.selection.Units, isLeftOut)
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
	// flaky marks the tests that both failed and passed on this tree.
	flaky map[testKey]bool
	// spared marks the tests that were not run, and are taken to pass as they do on the new code.
	spared map[testKey]bool
	// alone records the results that tests gave when they were run again by themselves.
	alone map[testKey][]runner.Status

	index map[testKey]int
	// parents has an entry for each test with subtests, which is true if one of those failed.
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

// result returns a copy of the outcome's result, with what retries have corrected.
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

// expectResults corrects a run that gave only an exit code, in a check whose other runs give results by test. Such a run has
// no tests, and if it failed, everything in it is broken.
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

// succeeded reports whether the check ran to its end and exited with 0.
func (o *outcome) succeeded() bool { return o.usable() && o.ExitCode == 0 }

// couldNotStart reports whether the run was tried, and the machine lacked something for it.
func (o *outcome) couldNotStart() bool { return o != nil && o.NotSetUp != "" }

// failedOrDidNotBuild reports whether a finished run failed the test, or has no result for it because its unit is broken.
func (o *outcome) failedOrDidNotBuild(t runner.Test) bool {
	if !o.usable() {
		return false
	}
	return o.failed(t) || (o.status(t) == "" && o.broken(t.Unit))
}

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

// status returns how a test ended, or "" if it has no result.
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

// rootOf returns the top-level test that holds a test, or the test itself.
func (o *outcome) rootOf(t runner.Test) runner.Test {
	for parent, found := o.find(parentOf(t)); found && parent.Name != t.Name; parent, found = o.find(parentOf(t)) {
		t = parent
	}
	return t
}

// leaves returns the tests that count: those with no subtests, and parents that failed on their own account.
func (o *outcome) leaves() []runner.Test {
	return filter(o.tests(), func(t runner.Test) bool {
		childFailed, isParent := o.parents[keyOf(t)]
		failedByItself := t.Status == runner.Failed && !childFailed
		return !isParent || failedByItself
	})
}

func (o *outcome) failures() []runner.Test { return filter(o.leaves(), o.failed) }

// broken reports whether the unit, or everything, failed outside any test.
func (o *outcome) broken(unit string) bool {
	return slices.ContainsFunc(o.breakages(), func(b runner.Breakage) bool { return b.Unit == "" || b.Unit == unit })
}

// hasFailureIn reports whether something went wrong in the unit, which may have kept its other tests from running.
func (o *outcome) hasFailureIn(unit string) bool {
	return o.broken(unit) ||
		slices.ContainsFunc(o.tests(), func(t runner.Test) bool { return t.Unit == unit && t.Status == runner.Failed })
}

// covers reports whether the run was meant to include the unit.
func (o *outcome) covers(unit string) bool {
	return o.usable() && (!o.Narrowed || slices.Contains(o.job.selection.Units, unit) ||
		slices.ContainsFunc(o.job.selection.Tests, func(t runner.Test) bool { return t.Unit == unit }))
}

// whyIncomplete says why a run lacks the results of some tests, in words that follow the check's name. It returns "" if it lacks
// none.
func (o *outcome) whyIncomplete() string {
	switch obstacles := o.Obstacles(); {
	case o.TimedOut:
		return "does not finish in time; --check-timeout sets the limit."
	case o.NotSetUp != "":
		return "cannot start. " + withCure(firstLine(o.NotSetUp))
	case len(obstacles) > 0:
		return "cannot run some of its tests. " + withCure(obstacles[0])
	case len(o.Broken) > 0:
		return "has tests that do not build or load: " + sentence(likeliestError(o.Broken[0].Output))
	}
	return ""
}

// unexplained reports whether the check failed although none of its tests did, as when it misses a coverage threshold.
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

// correctFrom compares doubted results with those of a second run. Where that contradicts one, its result replaces the first,
// and the test is flaky unless the first came from an earlier proof. It returns the results that were confirmed.
func (o *outcome) correctFrom(doubted []runner.Test, again *outcome) (standing []runner.Test) {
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
		o.addUnreached(again)
	}
	return standing
}

// noteAlone records how the tests ended in a run of their own.
func (o *outcome) noteAlone(tests []runner.Test, again *outcome) {
	for _, t := range tests {
		o.alone[keyOf(t)] = append(o.alone[keyOf(t)], again.status(t))
	}
}

// variesAlone reports whether a test has both failed and passed by itself.
func (o *outcome) variesAlone(t runner.Test) bool {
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

// markFlaky counts failed tests as flaky and passed. So it does each parent that then has no failed subtest left.
func (o *outcome) markFlaky(tests []runner.Test) {
	for _, t := range tests {
		o.flaky[keyOf(t)] = true
		found := true
		for found && !o.parents[keyOf(t)] {
			o.Tests[o.index[keyOf(t)]].Status = runner.Passed
			o.reindex()
			t, found = o.find(parentOf(t))
		}
	}
	if len(tests) > 0 && len(o.Broken) == 0 && len(o.failures()) == 0 {
		o.ExitCode = 0
	}
}

// addUnreached adds the tests that only a second run reached, since a crash or a failure can end a run early.
func (o *outcome) addUnreached(again *outcome) {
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
	brokenAgain := filter(again.Broken, func(b runner.Breakage) bool { return b.Unit == "" || slices.Contains(units, b.Unit) })
	o.Broken = append(o.Broken, brokenAgain...)
	o.reindex()
	o.addUnreached(again)
}

// spare makes the results of a part stand for the whole, by adding the tests that it has not run.
func (o *outcome) spare(tests []runner.Test) {
	o.spared = map[testKey]bool{}
	for _, t := range filter(tests, func(t runner.Test) bool { return o.status(t) == "" }) {
		o.spared[keyOf(t)] = true
		o.Tests = append(o.Tests, t)
	}
	o.Narrowed = false
	o.job.selection = runner.Selection{}
	o.reindex()
}
