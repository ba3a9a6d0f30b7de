package strength

import (
	"context"
	"slices"
	"time"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

const (
	// maxRounds bounds how often a mutant's tests are taken up again after a failure ended their run.
	maxRounds = 4
	// A mutant hangs if its tests take slowdown times as long as without it, and then some slack.
	slowdown      = 3
	switchedSlack = time.Second
	onDiskSlack   = 3 * time.Second
)

// rig runs mutants against one set of tests, the new or the old, and keeps what each test did.
type rig struct {
	study       Study
	report      *Report
	coverage    *coverage
	hasOldTests bool
	board       *switchboard
	records     map[*mutant.Mutant]*record
	// likely are the tests that some mutant needs.
	likely []*Test
	// fitness says of each test that has run on the switched tree with no mutant whether it passed there.
	fitness map[*Test]bool
	// took adds up those runs for each check.
	took   map[*Check]time.Duration
	checks []*Check
}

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

func newRig(study Study, report *Report, c *coverage, mutants []*mutant.Mutant) *rig {
	r := &rig{
		study: study, report: report, coverage: c,
		records: map[*mutant.Mutant]*record{}, fitness: map[*Test]bool{}, took: map[*Check]time.Duration{},
	}
	for _, t := range c.all {
		if !slices.Contains(r.checks, t.Check) {
			r.checks = append(r.checks, t.Check)
		}
	}
	isLikely := map[*Test]bool{}
	var switched []*mutant.Mutant
	for _, m := range mutants {
		r.records[m] = &record{results: map[*Test]mutant.Failure{}}
		if tests := c.of(m); len(tests) > 0 && m.CanSwitch() {
			switched = append(switched, m)
			for _, t := range tests {
				isLikely[t] = true
			}
		}
	}
	r.likely = filter(c.all, func(t *Test) bool { return isLikely[t] || t.isFocus() })
	r.board = newSwitchboard(switched)
	return r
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

// try runs tests under a mutant until one notices it. A watched test is run in any case. Fresh tests go first, as they are
// few and the likeliest to notice.
func (r *rig) try(ctx context.Context, m *mutant.Mutant, tests []*Test, isWatched func(*Test) bool) error {
	r.study.Memory.recall(r, m, tests)
	defer r.study.Memory.keep(r, m)
	for _, batch := range r.batches(m, tests) {
		for range maxRounds {
			rec := r.records[m]
			if rec.isUnbuilt || m.Kind == mutant.Fine && r.hasFailure(m) && !r.isNoticed(m) {
				return nil
			}
			isNoticed := r.isNoticed(m)
			pending := filter(batch, func(t *Test) bool { return !r.hasResults(m, []*Test{t}) && (!isNoticed || isWatched(t)) })
			known := len(rec.results) + len(r.fitness)
			if err := r.run(ctx, m, pending, !slices.ContainsFunc(pending, isWatched)); err != nil {
				return err
			}
			if len(rec.results)+len(r.fitness) == known {
				break
			}
		}
	}
	return nil
}

// batches parts tests into those of one run each: the fresh ones, those that a probe named, and those that merely may reach the
// mutant. Where every run starts a runner, a fresh test brings along the others of its unit that are no less likely.
func (r *rig) batches(m *mutant.Mutant, tests []*Test) [][]*Test {
	named := r.coverage.named[m.Place]
	hasFocus := map[string]bool{}
	for _, t := range tests {
		hasFocus[t.Unit] = hasFocus[t.Unit] || t.isFocus()
	}
	const ranks = 3
	batches := make([][]*Test, ranks*len(r.checks))
	for _, t := range tests {
		isLikely := named[t] || len(named) == 0
		rank := 2
		switch {
		case t.isFocus(), isLikely && hasFocus[t.Unit] && !t.Check.IsWarm:
			rank = 0
		case isLikely:
			rank = 1
		}
		at := rank*len(r.checks) + slices.Index(r.checks, t.Check)
		batches[at] = append(batches[at], t)
	}
	return batches
}

// run makes one attempt with tests of one check. A test that fails counts once it is known to pass with no mutant.
func (r *rig) run(ctx context.Context, m *mutant.Mutant, tests []*Test, stopsEarly bool) error {
	tests = filter(tests, func(t *Test) bool { return !r.isUnfit(t) || !r.board.holds(m) })
	switch {
	case len(tests) == 0 || r.records[m].isUnbuilt:
		return nil
	case !r.board.holds(m):
		return r.runOnDisk(ctx, tests, m)
	case r.took[tests[0].Check] == 0:
		// The first run builds the tree, and shows how long the tests take.
		if err := r.control(ctx, tests); err != nil {
			return err
		}
		return r.run(ctx, m, tests, stopsEarly)
	}
	attempt := runner.Attempt{Mutant: r.board.numbers[m], Tests: plain(tests), StopsEarly: stopsEarly, Cold: m.Place.File == nil || r.coverage.atLoad[m.Place]}
	attempt.Timeout = r.timeoutOf(tests, attempt.Cold)
	variant := r.board.variant(r.hasOldTests)
	result, err := r.study.Lab.Run(ctx, variant, tests[0].Check, r.likely, attempt)
	if err != nil {
		return err
	}
	results := resultsOf(result, tests[0].Check.Tests)
	doubted := filter(tests, func(t *Test) bool { return results[t].Status == runner.Failed })
	if len(doubted) == 0 && (result.TimedOut || len(result.Broken) > 0) {
		doubted = filter(tests, func(t *Test) bool { return results[t].Status != runner.Passed })
	}
	if err := r.control(ctx, doubted); err != nil {
		return err
	}
	if r.board.variant(r.hasOldTests) != variant {
		return r.run(ctx, m, tests, stopsEarly)
	}
	r.note(m, result, tests, func(t *Test) bool { return r.fitness[t] || results[t].Status == runner.Passed })
	return nil
}

// timeoutOf gives the time after which tests of one check are taken to hang on the switched tree.
func (r *rig) timeoutOf(tests []*Test, isCold bool) time.Duration {
	check := tests[0].Check
	usual := r.took[check]
	if isCold && check.IsWarm || slices.ContainsFunc(tests, func(t *Test) bool { return !r.fitness[t] }) {
		usual = max(usual, check.Took)
	}
	return slowdown*usual + switchedSlack
}

// runOnDisk makes an attempt on a tree that has the mutant written into it.
func (r *rig) runOnDisk(ctx context.Context, tests []*Test, m *mutant.Mutant) error {
	result, err := r.attemptOnDisk(ctx, tests, []*mutant.Mutant{m})
	if err == nil {
		r.note(m, result, tests, func(t *Test) bool { return slices.Contains(tests, t) || !result.Narrowed })
	}
	return err
}

func (r *rig) attemptOnDisk(ctx context.Context, tests []*Test, mutants []*mutant.Mutant) (runner.Result, error) {
	v := &Variant{Files: map[string][]byte{}, HasOldTests: r.hasOldTests}
	for _, m := range mutants {
		file := m.Target.File
		v.Files[file.Path] = mutant.Alone(filter(mutants, func(other *mutant.Mutant) bool { return other.Target.File == file })...)
	}
	check := tests[0].Check
	return r.study.Lab.Run(ctx, v, check, nil, runner.Attempt{Tests: plain(tests), Cold: true, Timeout: slowdown*check.Took + onDiskSlack})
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
		case found.Status == runner.Passed || slices.Contains(asked, t):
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

func plain(tests []*Test) []runner.Test {
	list := make([]runner.Test, len(tests))
	for i, t := range tests {
		list[i] = t.Test
	}
	return list
}

func never(*Test) bool  { return false }
func always(*Test) bool { return true }
