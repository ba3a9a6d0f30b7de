package proof

import (
	"context"
	"path"
	"slices"
	"time"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// cross runs the old tests on the new code and the new tests on the old, where tests, their data or their harness changed.
func (t *trial) cross(ctx context.Context, suites []*suite) error {
	for _, s := range suites {
		if s.state == gone {
			s.oldTests = newOutcome(job{check: s.check}, runner.Result{ByTest: true, Broken: []runner.Breakage{{}}})
		}
	}
	suites = filter(suites, func(s *suite) bool { return s.new.usable() && len(t.change.crossedFor(s.check)) > 0 })
	return each(suites, t.crossSuite)(ctx)
}

// crossing holds the units in which changed tests could make a difference. Nil means all.
type crossing struct {
	// near are those that the changed tests reach, and those in which a test stopped failing.
	near []string
	// all also has those that a changed test could influence unseen, since they share its process and cover the changed code.
	all []string
}

// crossSuite crosses the units that the changed tests reach, and all in scope if those do not pass without the others.
func (t *trial) crossSuite(ctx context.Context, s *suite) error {
	crossUnits := func(units crossing) error {
		defer s.align()
		selections := t.change.selectionsOfNewTests(s, units)
		return together(ctx,
			func(ctx context.Context) error { return t.runOldTests(ctx, s, units.all) },
			func(ctx context.Context) error { return t.runNewTests(ctx, s, selections) },
		)
	}
	units, err := t.unitsToCross(ctx, s, slices.Concat(s.old.units(), s.new.units()))
	if err != nil {
		return err
	}
	if err := crossUnits(units); err != nil {
		return err
	}
	needsOtherUnits, err := t.failsWhenNarrowed(ctx, s)
	if err != nil || !needsOtherUnits {
		return err
	}
	return crossUnits(crossing{s.units, s.units})
}

// failsWhenNarrowed reports whether an unchanged test that failed in a crossed run fails on the new tree too, once
// that runs no more units than the crossed run did.
func (t *trial) failsWhenNarrowed(ctx context.Context, s *suite) (bool, error) {
	c := t.change
	var doubted []runner.Test
	j := s.new.job
	j.selection = runner.Selection{}
	j.what = "on the new code, for the crossed files alone"
	for _, crossed := range []*outcome{s.oldTests, s.newTests} {
		if !crossed.usable() || !crossed.Narrowed || crossed == s.old || crossed == s.new {
			continue
		}
		inNewTree := filter(crossed.job.units(), memberOf(s.new.units()))
		j.selection.Units = sortedSet(slices.Concat(j.selection.Units, inNewTree))
		doubted = append(doubted, filter(crossed.failures(), func(test runner.Test) bool {
			return s.old.passed(test) && s.new.passed(test) && c.define(c.old, test).Body == c.define(c.new, test).Body
		})...)
	}
	if len(doubted) == 0 || len(j.selection.Units) == len(s.new.units()) {
		return false, nil
	}
	control, err := t.cachedOrRun(ctx, j, fromMemory)
	return slices.ContainsFunc(doubted, control.failed), err
}

// unitsToCross chooses among the known units of both trees.
func (t *trial) unitsToCross(ctx context.Context, s *suite, known []string) (crossing, error) {
	c := t.change
	known = sortedSet(known)
	everything := crossing{s.units, s.units}
	seeds, ok := c.crossingSeeds(s.check)
	givesOnlyExitCode := (s.old != nil || s.new != nil) && !s.byTest()
	if !ok || givesOnlyExitCode || s.state != unchanged {
		return everything, nil
	}
	reached, ok, err := t.reached(ctx, s.check, seeds)
	if !ok {
		reached, ok = c.importers(s.check, known)
	}
	if err != nil || !ok {
		return everything, err
	}
	near := slices.Concat(reached, c.unitsWithOtherResults(s))
	all := slices.Concat(near, c.unitsOpenToInfluence(s.check, known))
	return crossing{nonNil(filter(sortedSet(near), s.inScope)), nonNil(filter(sortedSet(all), s.inScope))}, nil
}

// startOldTests gives the old tests on the new code a head start, if their units can be told without either tree's results.
func (t *trial) startOldTests(ctx context.Context, s *suite) error {
	c := t.change
	crossed := c.crossedFor(s.check)
	if len(crossed) == 0 || s.state != unchanged || t.sharesHost() {
		return nil
	}
	soFar := &suite{check: s.check, state: s.state, units: s.units, old: t.storedBaseline(ctx, s)}
	oldUnits := c.likelyOldUnits(soFar)
	if len(oldUnits) == 0 {
		return nil
	}
	units, err := t.unitsToCross(ctx, soFar, slices.Concat(oldUnits, pathsOf(filter(crossed, (*file).added))))
	if err != nil {
		return err
	}
	j, err := t.oldTestsJob(ctx, s)
	selection, hasAny := selectUnits(units.all, memberOf(oldUnits))
	if err != nil || !hasAny || j.tree == c.old.id || j.tree == c.new.id {
		return err
	}
	j.selection = selection
	s.oldTestsAhead = t.startAhead(ctx, j, fromMemory)
	return nil
}

// likelyOldUnits returns the units of the old tree: from its results if it has some, and otherwise from the names of its files.
func (c *change) likelyOldUnits(s *suite) []string {
	if s.old != nil {
		return s.old.units()
	}
	r := ecosystem.RunnerOf(s.check)
	files := c.old.allTestFiles(s.check.Dir)
	if r.Packages {
		for i, name := range files {
			files[i] = path.Dir(name)
		}
		return sortedSet(files)
	}
	if r.Filters {
		files = append(files, pathsOf(c.where((*file).changesCode))...) // they may hold doctests
		files = filter(files, func(name string) bool { return slices.Contains(r.Extensions, path.Ext(name)) })
	}
	units, _ := ecosystem.UnitsAmong(s.check, filter(files, c.old.has)) // there are none if they cannot be told
	units = sortedSet(units)
	isMissed := func(f *file) bool { return !memberOf(units)(f.Path) && len(c.old.definitions(f.Path)) > 0 }
	if slices.ContainsFunc(c.crossedFor(s.check), isMissed) {
		return nil // the runner's settings choose its files, and going by these would cross everything
	}
	return units
}

// selectUnits selects those of the units that exist, or everything for nil. It reports whether that leaves anything to run.
func selectUnits(units []string, exists func(string) bool) (selection runner.Selection, hasAny bool) {
	selection.Units = filter(units, exists)
	return selection, units == nil || selection.Units != nil
}

func (t *trial) oldTestsJob(ctx context.Context, s *suite) (job, error) {
	tree, err := t.opts.Workspace.Compose(ctx, t.change.new.id, t.change.oldTestEdits())
	return job{tree: tree, check: s.check, isCrossed: true, what: "with the old tests on the new code"}, err
}

// runOldTests runs the old tests on the new code, and retries once each that fails nowhere else.
func (t *trial) runOldTests(ctx context.Context, s *suite, units []string) error {
	if s.state == added {
		return nil
	}
	exists := t.change.old.has
	if s.old.usable() {
		exists = memberOf(s.old.units())
	}
	j, err := t.oldTestsJob(ctx, s)
	if err != nil {
		return err
	}
	s.oldTests = s.ownRunOf(j)
	if s.oldTests != nil {
		return nil
	}
	selection, hasAny := selectUnits(units, exists)
	j.selection = selection
	if s.oldTestsAhead != nil && (!hasAny || !s.oldTestsAhead.job.canStandFor(j, exists)) {
		s.oldTestsAhead.stop()
		s.oldTestsAhead = nil
	}
	switch {
	case !hasAny:
		s.oldTests = nothingRun(j)
	case s.oldTestsAhead != nil:
		s.oldTests, err = s.oldTestsAhead.wait()
	default:
		s.oldTests, err = t.cachedOrRun(ctx, j, fromMemory)
	}
	if err != nil {
		return err
	}
	return t.retryCrossed(ctx, s, s.oldTests, func(test runner.Test) bool {
		return !s.old.failed(test) && !s.new.failed(test) && s.new.status(test) != ""
	})
}

// ownRunOf returns a tree's own results if a crossed job is on that very tree, as it is when no code changed. Otherwise it returns nil.
func (s *suite) ownRunOf(j job) *outcome {
	for _, done := range []*outcome{s.old, s.new} {
		if done != nil && done.job.tree == j.tree && sameCommand(done.job.check, j.check) {
			return done
		}
	}
	return nil
}

// retryCrossed retries once each failure of a crossed run for which decides is true.
func (t *trial) retryCrossed(ctx context.Context, s *suite, o *outcome, decides func(runner.Test) bool) error {
	if s.new.ByTest && !o.ByTest {
		return nil // it did not get as far as its tests, so there is none to retry
	}
	return t.retry(ctx, o, filter(o.Tests, func(test runner.Test) bool { return o.failed(test) && decides(test) }), 1)
}

// newTestsJob has a shorter time limit than the check's, because the test of a fix for an endless loop hangs on the old code.
func (t *trial) newTestsJob(ctx context.Context, s *suite) (job, error) {
	tree, err := t.opts.Workspace.Compose(ctx, t.change.old.id, t.change.newTestEdits())
	return job{tree: tree, check: s.new.job.check, isCrossed: true, timeLimit: t.limitForHanging(s.new), what: "with the new tests on the old code"}, err
}

// newTestsAhead returns a step that makes the first run of runNewTests, as far as that can be told without the old tree's results.
func (t *trial) newTestsAhead(ctx context.Context, s *suite) (step, error) {
	nothing := func(context.Context) error { return nil }
	if !s.new.usable() || len(t.change.crossedFor(s.check)) == 0 {
		return nothing, nil
	}
	units, err := t.unitsToCross(ctx, s, s.new.units())
	selections := t.change.selectionsOfNewTests(s, units)
	if err != nil || units.near == nil || len(selections) == 0 {
		return nothing, err
	}
	j, err := t.newTestsJob(ctx, s)
	j.selection = selections[0]
	return func(ctx context.Context) error {
		_, err := t.cachedOrRun(ctx, j, fromMemory)
		return err
	}, err
}

// runNewTests runs the new tests on the old code. It takes the first of the selections whose results can be believed, or the last.
func (t *trial) runNewTests(ctx context.Context, s *suite, selections []runner.Selection) error {
	j, err := t.newTestsJob(ctx, s)
	if err != nil {
		return err
	}
	s.newTests = s.ownRunOf(j)
	if s.newTests != nil {
		return nil
	}
	s.newTests = nothingRun(j)
	for i, selection := range selections {
		j.selection = selection
		if s.newTests, err = t.runUntilStuck(ctx, j); err != nil {
			return err
		}
		isBelieved := i == len(selections)-1 || !s.newTests.Narrowed
		failing := filter(s.new.leaves(), func(test runner.Test) bool { return s.new.passed(test) && s.mayFailFromNarrowing(test) })
		steps := []step{func(ctx context.Context) error { return t.retryCrossed(ctx, s, s.newTests, s.new.passed) }}
		switch isFruitless := len(selection.Tests) > 0 && !s.newTests.HasFailure(); {
		case isBelieved, isFruitless:
		case len(failing) == 0:
			isBelieved = true
		default:
			steps = append(steps, func(ctx context.Context) (err error) {
				isBelieved, err = t.passAlone(ctx, s, failing)
				return err
			})
		}
		if err := together(ctx, steps...); err != nil || isBelieved {
			return err
		}
	}
	return nil
}

// mayFailFromNarrowing reports whether a test failed on the old code in a way that another test, had it run first, might have prevented.
func (s *suite) mayFailFromNarrowing(test runner.Test) bool {
	o := s.newTests
	sharesLoading := !ecosystem.RunnerOf(s.check).Isolates
	return o.failed(test) || sharesLoading && o.job.selects(test) && o.failedOrDidNotBuild(test)
}

// passAlone reports whether the tests pass on the new code without the others.
func (t *trial) passAlone(ctx context.Context, s *suite, tests []runner.Test) (bool, error) {
	built := s.new
	if s.probed.succeeded() {
		built = s.probed
	}
	alone, err := t.repeat(ctx, built, selectAlone(s.new, tests))
	return len(filter(tests, alone.passed)) == len(tests), err
}

// runUntilStuck runs a job with its short time limit, and again without if it ran out with no test stuck: it may only have been building.
func (t *trial) runUntilStuck(ctx context.Context, j job) (*outcome, error) {
	o, err := t.cachedOrRun(ctx, j, fromMemory)
	if err != nil || j.timeLimit == 0 || !o.TimedOut || len(o.failures()) > 0 {
		return o, err
	}
	j.timeLimit = 0
	return t.cachedOrRun(ctx, j, fromMemory)
}

// limitForHanging returns the time after which tests that had this outcome are taken to hang on other code, or 0 for the check's own limit.
func (t *trial) limitForHanging(o *outcome) time.Duration {
	limit := t.opts.Settings.CheckTimeout
	shorter := 10*o.Took + limit/60
	if shorter >= limit || !o.ByTest {
		return 0
	}
	return shorter
}
