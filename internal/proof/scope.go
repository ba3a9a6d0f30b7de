package proof

import (
	"context"
	"path"
	"slices"
	"time"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// narrow limits a suite to the units that the change can affect, if those can be told and are not all.
func (t *trial) narrow(ctx context.Context, s *suite) error {
	if s.fate != unchanged || len(t.change.scripts(s.check)) > 0 {
		return nil
	}
	units, ok, err := t.reached(ctx, s.check, pathsOf(t.change.files))
	if err == nil && ok && !t.change.new.allTestsIn(units, s.check) {
		s.units = nonNil(units)
	}
	return err
}

// reached returns the units that some changed files can affect. What depended on a deleted file shows only in the old tree.
func (t *trial) reached(ctx context.Context, check runner.Check, changed []string) (units []string, ok bool, err error) {
	if check.Runner == "" {
		return nil, false, nil
	}
	deleted := func(name string) bool { return t.change.byPath[name].deleted() }
	present := filter(changed, func(name string) bool { return !deleted(name) })
	for tree, names := range map[string][]string{t.change.new.id: present, t.change.old.id: filter(changed, deleted)} {
		if len(names) == 0 {
			continue
		}
		more, ok, err := t.affected(ctx, tree, check, names)
		if err != nil || !ok {
			return nil, false, err
		}
		units = append(units, more...)
	}
	return sortedSet(units), true, nil
}

// allTestsIn reports whether the units hold every test file of their language in the check's folder.
func (t *tree) allTestsIn(units []string, check runner.Check) bool {
	selected := func(name string) bool { return slices.Contains(units, name) || slices.Contains(units, path.Dir(name)) }
	all := t.allTestFiles(check.Dir)
	languages := map[string]bool{}
	for _, name := range filter(all, selected) {
		languages[path.Ext(name)] = true
	}
	return len(languages) > 0 && !slices.ContainsFunc(all, func(name string) bool { return languages[path.Ext(name)] && !selected(name) })
}

// widen gives up the scope where it told nothing, and returns the suites that have to run again in full: those that
// fail for no test's sake, as a coverage threshold makes a partial run do, or all if no test ran.
func widen(suites []*suite) (again []*suite) {
	anyResult := slices.ContainsFunc(suites, func(s *suite) bool {
		return s.tested() || len(s.new.breakages()) > 0 || s.new != nil && s.new.TimedOut
	})
	for _, s := range suites {
		if s.units != nil && (!anyResult || !s.new.Narrowed || s.new.unexplained()) {
			s.units = nil
			if s.new.Narrowed || s.old.Narrowed {
				again = append(again, s)
			}
		}
	}
	return again
}

// cross runs the old tests on the new code and the new tests on the old, where tests, their data or their harness changed.
func (t *trial) cross(ctx context.Context, suites []*suite) error {
	c := t.change
	for _, s := range suites {
		if s.fate == gone {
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
	leansOnOthers, err := t.failsWhenNarrowed(ctx, s)
	if err != nil || !leansOnOthers {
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
		j.selection.Units = sortedSet(slices.Concat(j.selection.Units, filter(crossed.job.selection.Units, memberOf(s.new.units()))))
		doubted = append(doubted, filter(crossed.failures(), func(test runner.Test) bool {
			return s.old.passed(test) && s.new.passed(test) && c.define(c.old, test).Body == c.define(c.new, test).Body
		})...)
	}
	if len(doubted) == 0 || len(j.selection.Units) == len(s.new.units()) {
		return false, nil
	}
	control, err := t.recall(ctx, j, fromMemory)
	return slices.ContainsFunc(doubted, control.failed), err
}

// unitsToCross returns nil for everything.
func (t *trial) unitsToCross(ctx context.Context, s *suite) ([]string, error) {
	seeds, ok := t.change.crossingSeeds(s.check)
	if !ok || !s.byTest() || s.fate != unchanged {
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

func (t *trial) runOldTests(ctx context.Context, s *suite, tree string, units []string) (err error) {
	if s.fate == added {
		return nil
	}
	exists := t.change.old.has
	if s.old.usable() {
		exists = memberOf(s.old.units())
	}
	s.oldTests, err = t.runCrossed(ctx, s, job{tree: tree, check: s.check, what: "with the old tests on the new code"}, units, exists,
		func(test runner.Test) bool {
			return !s.old.failed(test) && !s.new.failed(test) && s.new.status(test) != ""
		})
	return err
}

// runNewTests does not wait long for a test that hangs on the old code, as one for an endless loop does.
func (t *trial) runNewTests(ctx context.Context, s *suite, tree string, units []string) (err error) {
	run := func(patience time.Duration) (*outcome, error) {
		j := job{tree: tree, check: s.new.job.check, patience: patience, what: "with the new tests on the old code"}
		return t.runCrossed(ctx, s, j, units, memberOf(s.new.units()), s.new.passed)
	}
	limit := t.opts.Settings.CheckTimeout
	patience := 10*s.new.Took + limit/60
	if patience >= limit || !s.new.ByTest {
		patience = 0
	}
	s.newTests, err = run(patience)
	if err == nil && patience > 0 && s.newTests.TimedOut && len(s.newTests.failures()) == 0 {
		s.newTests, err = run(0) // no test was stuck, so it may only have been building
	}
	return err
}

// runCrossed runs the units that exist, and retries the failures that would decide something.
// When no code changed, a crossed tree is one that has been run.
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
	o, err := t.recall(ctx, j, fromMemory)
	if err != nil || s.new.ByTest && !o.ByTest {
		return o, err
	}
	return o, t.retry(ctx, o, filter(o.Tests, func(test runner.Test) bool { return o.failed(test) && decides(test) }), 1)
}

func memberOf(sorted []string) func(string) bool {
	return func(name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return found
	}
}
