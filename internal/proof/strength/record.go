package strength

import (
	"slices"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// record is what the tests did under one mutant.
type record struct {
	// results has 0 for a test that passed.
	results map[*Test]mutant.Failure
	// isUnbuilt is set if the mutant did not build or load.
	isUnbuilt bool
	// isContested is set while a test is known to fail under this mutant or one of several others.
	isContested bool
	wasRun      bool
}

// notices reports whether a test's failure under a mutant shows that it checks the broken code.
func notices(t *Test, m *mutant.Mutant, failure mutant.Failure) bool {
	// An old test is given the benefit of the doubt, since its checks may lie where they cannot be read.
	assertions := mutant.OfValues
	if t.IsFresh {
		assertions = t.Definition.Assertions
	}
	switch {
	case failure != mutant.Check && failure != mutant.Crash:
		return false
	case m.Kind == mutant.TakenBack:
		return true
	case failure == mutant.Crash:
		return m.Kind == mutant.Emptied && assertions == mutant.OfValues
	}
	return m.Kind == mutant.Fine || m.Kind == mutant.Spoiled || assertions != mutant.OfShape
}

// noticers returns the tests that noticed a mutant, in their order.
func (r *rig) noticers(m *mutant.Mutant) []*Test {
	results := r.records[m].results
	return filter(r.coverage.all, func(t *Test) bool { return notices(t, m, results[t]) })
}

func (r *rig) isNoticed(m *mutant.Mutant) bool {
	for t, failure := range r.records[m].results {
		if notices(t, m, failure) {
			return true
		}
	}
	return false
}

// hasFailure reports whether any test failed under a mutant, even in a way that shows nothing.
func (r *rig) hasFailure(m *mutant.Mutant) bool {
	for _, failure := range r.records[m].results {
		if failure != 0 {
			return true
		}
	}
	return false
}

// hasResults reports whether each of the tests has run under a mutant that built.
func (r *rig) hasResults(m *mutant.Mutant, tests []*Test) bool {
	rec := r.records[m]
	return !rec.isUnbuilt && !slices.ContainsFunc(tests, func(t *Test) bool {
		_, ran := rec.results[t]
		return !ran
	})
}

// survives reports whether the mutant is run by some test, and every such test passed.
func (r *rig) survives(m *mutant.Mutant) bool {
	tests := r.coverage.of(m)
	return len(tests) > 0 && r.hasResults(m, tests) && !r.hasFailure(m)
}

// note records the results of the tests that count. A failure outside any test, or a hang, is a crash of those that were asked for
// and have no result.
func (r *rig) note(m *mutant.Mutant, result runner.Result, asked []*Test, counts func(*Test) bool) {
	rec := r.records[m]
	failureOf := func(output string) mutant.Failure {
		if dialect := m.Target.File.Dialect; dialect != nil && output != runner.NeverEnded {
			return dialect.Failure(output)
		}
		return mutant.Crash
	}
	rec.isUnbuilt = result.NotSetUp != "" || result.Unprepared || slices.ContainsFunc(result.Broken, func(b runner.Breakage) bool {
		return m.Kind == mutant.TakenBack || failureOf(b.Output) == mutant.Unbuilt
	})
	isAsked := setOf(asked)
	for t, found := range resultsOf(result, asked[0].Check.Tests) {
		switch {
		case !counts(t):
		case found.Status == runner.Failed:
			rec.results[t] = failureOf(found.Output)
			// Other mutants bring in no name, so an unknown one is a crash like any other.
			if rec.results[t] == mutant.Unbuilt && result.ByTest && m.Kind != mutant.TakenBack {
				rec.results[t] = mutant.Crash
			}
			rec.isUnbuilt = rec.isUnbuilt || rec.results[t] == mutant.Unbuilt
		case found.Status == runner.Passed || isAsked[t]:
			rec.results[t] = 0
		}
	}
	if (result.TimedOut || len(result.Broken) > 0) && !r.hasFailure(m) {
		for _, t := range filter(asked, func(t *Test) bool { return counts(t) && !r.hasResults(m, []*Test{t}) }) {
			rec.results[t] = mutant.Crash
		}
	}
	if rec.isUnbuilt {
		clear(rec.results)
	} else if !rec.wasRun {
		rec.wasRun = true
		r.report.Tried++
	}
}

// resultsOf finds the tests' results in a run. One that failed has the output of its first failed subtest, if any did.
func resultsOf(result runner.Result, tests []*Test) map[*Test]runner.Test {
	byName := map[[2]string]runner.Test{}
	for _, found := range result.Tests {
		byName[[2]string{found.Unit, found.Name}] = found
	}
	for _, found := range slices.Backward(result.Tests) {
		above := [2]string{found.Unit, found.Parent}
		if parent, has := byName[above]; has && found.Status == runner.Failed {
			parent.Status = runner.Failed
			parent.Output = byName[[2]string{found.Unit, found.Name}].Output
			byName[above] = parent
		}
	}
	results := map[*Test]runner.Test{}
	for _, t := range tests {
		if found, has := byName[[2]string{t.Unit, t.Name}]; has {
			results[t] = found
		}
	}
	return results
}
