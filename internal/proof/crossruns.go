package proof

import (
	"context"
	"slices"
	"time"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// cross runs the old tests on the new code and the new tests on the old, where tests, their data or their harness changed.
func (t *trial) cross(ctx context.Context, suites []*suite) error {
	c := t.change
	for _, s := range suites {
		if s.state == gone {
			s.oldTests = newOutcome(job{check: s.check}, runner.Result{ByTest: true, Broken: []runner.Breakage{{}}})
		}
	}
	suites = filter(suites, func(s *suite) bool { return s.new.usable() && len(c.crossedFor(s.check)) > 0 })
	if len(suites) == 0 {
		return nil
	}
	oldTests, err := t.opts.Workspace.Compose(ctx, c.new.id, c.oldTestEdits())
	if err != nil {
		return err
	}
	newTests, err := t.opts.Workspace.Compose(ctx, c.old.id, c.newTestEdits())
	if err != nil {
		return err
	}
	for _, s := range suites {
		if err := t.crossSuite(ctx, s, oldTests, newTests); err != nil {
			return err
		}
	}
	return nil
}

// crossSuite crosses the units that the changed tests reach, and all in scope if those do not pass without the others.
func (t *trial) crossSuite(ctx context.Context, s *suite, oldTests, newTests string) error {
	crossUnits := func(units []string) error {
		defer s.align()
		return together(ctx,
			func(ctx context.Context) error { return t.runOldTests(ctx, s, oldTests, units) },
			func(ctx context.Context) error { return t.runNewTests(ctx, s, newTests, units) },
		)
	}
	units, err := t.unitsToCross(ctx, s)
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
	return crossUnits(s.units)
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
		inNewTree := filter(crossed.job.selection.Units, memberOf(s.new.units()))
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

// unitsToCross returns the units in which changed tests could make a difference. Nil means all.
func (t *trial) unitsToCross(ctx context.Context, s *suite) ([]string, error) {
	seeds, ok := t.change.crossingSeeds(s.check)
	if !ok || !s.byTest() || s.state != unchanged {
		return s.units, nil
	}
	reached, ok, err := t.reached(ctx, s.check, seeds)
	if !ok {
		reached, ok = t.change.importers(s)
	}
	if err != nil || !ok {
		return s.units, err
	}
	return nonNil(filter(t.change.crossedUnits(s, reached), s.inScope)), nil
}

// runOldTests runs the old tests on the new code, which the tree combines.
func (t *trial) runOldTests(ctx context.Context, s *suite, tree string, units []string) (err error) {
	if s.state == added {
		return nil
	}
	exists := t.change.old.has
	if s.old.usable() {
		exists = memberOf(s.old.units())
	}
	failsNowhereElse := func(test runner.Test) bool {
		return !s.old.failed(test) && !s.new.failed(test) && s.new.status(test) != ""
	}
	j := job{tree: tree, check: s.check, what: "with the old tests on the new code"}
	s.oldTests, err = t.runCrossed(ctx, s, j, units, exists, failsNowhereElse)
	return err
}

// runNewTests runs the new tests on the old code, which the tree combines. It sets a shorter time limit at first, because
// the test of a fix for an endless loop hangs there.
func (t *trial) runNewTests(ctx context.Context, s *suite, tree string, units []string) (err error) {
	run := func(timeLimit time.Duration) (*outcome, error) {
		j := job{tree: tree, check: s.new.job.check, timeLimit: timeLimit, what: "with the new tests on the old code"}
		return t.runCrossed(ctx, s, j, units, memberOf(s.new.units()), s.new.passed)
	}
	timeLimit := t.limitForHanging(s.new)
	s.newTests, err = run(timeLimit)
	if err == nil && timeLimit > 0 && s.newTests.TimedOut && len(s.newTests.failures()) == 0 {
		s.newTests, err = run(0) // no test was stuck, so it may only have been building
	}
	return err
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

// runCrossed runs those of the units that exist in a crossed tree, and retries once each failure for which decides is true.
// If no code changed, the crossed tree is the old or the new one, whose outcome is returned.
func (t *trial) runCrossed(ctx context.Context, s *suite, j job, units []string, exists func(string) bool, decides func(runner.Test) bool) (*outcome, error) {
	for _, done := range []*outcome{s.old, s.new} {
		if done != nil && done.job.tree == j.tree && sameCommand(done.job.check, j.check) {
			return done, nil
		}
	}
	if units != nil {
		j.selection.Units = filter(units, exists)
		if j.selection.Units == nil {
			return nothingRun(j), nil
		}
	}
	o, err := t.cachedOrRun(ctx, j, fromMemory)
	if err != nil {
		return o, err
	}
	if s.new.ByTest && !o.ByTest {
		return o, nil // it did not get as far as its tests, so there is none to retry
	}
	doubted := filter(o.Tests, func(test runner.Test) bool { return o.failed(test) && decides(test) })
	return o, t.retry(ctx, o, doubted, 1)
}
