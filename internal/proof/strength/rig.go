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
		asked := setOf(tests)
		r.note(m, result, tests, func(t *Test) bool { return asked[t] || !result.Narrowed })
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

func plain(tests []*Test) []runner.Test {
	list := make([]runner.Test, len(tests))
	for i, t := range tests {
		list[i] = t.Test
	}
	return list
}

func never(*Test) bool  { return false }
func always(*Test) bool { return true }

func setOf(tests []*Test) map[*Test]bool {
	set := make(map[*Test]bool, len(tests))
	for _, t := range tests {
		set[t] = true
	}
	return set
}
