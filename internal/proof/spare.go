package proof

import (
	"context"
	"path"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/proof/strength"
)

// A test that is unchanged, passes on the new code and does not reach the change would pass on the old code too, so it is "spared"
// that run. The other tests of the old tree then wait for the new tree's results. The part that they make up stands only while it
// agrees with every other run: at the first difference, the whole old tree is run.

// ampleCores is how many it takes to run the new tree, the old tree, the old tests on the new code and the lints side by side.
const ampleCores = 4

// sparing says how a suite tells which tests reach the change.
type sparing struct {
	// importers are the units that import changed code. They are nil if probes tell.
	importers []string
	// needsProvingTest is set if a spared test might have proved the change, so that another has to.
	needsProvingTest bool
}

// planSparing decides whether the suite's old tree waits for the new one's results.
func (t *trial) planSparing(ctx context.Context, s *suite) error {
	if !t.maySpare(ctx, s) {
		return nil
	}
	c := t.change
	r := ecosystem.RunnerOf(s.check)
	hasNewTests := len(c.crossedFor(s.check)) > 0
	isTraced := t.isConfined && r.Traces && !c.new.probesMayHide(s.check, "")
	switch {
	case isTraced && hasNewTests && (t.cores < ampleCores || !t.hasIdleCore(s.check)):
		s.sparing = &sparing{needsProvingTest: true}
		return nil
	case t.hasIdleCore(s.check):
		return nil // beside the new tree, all of the old one costs no time
	case !hasNewTests && (!isTraced || !r.Isolates):
		return nil // only an old test can prove this change, and any one might
	}
	importers, err := t.fewReached(ctx, s.check)
	switch {
	case importers == nil:
	case isTraced:
		s.sparing = &sparing{}
	default:
		s.sparing = &sparing{importers: importers, needsProvingTest: true}
	}
	return err
}

// maySpare reports whether only code and tests changed, under a check that can be narrowed and has no baseline. A run always has one.
func (t *trial) maySpare(ctx context.Context, s *suite) bool {
	c := t.change
	isOtherKind := func(f *file) bool {
		isSource := f.role == source.Test || (f.role == source.Code || f.role == source.Mixed) && ecosystem.Dialects().Of(f.Path) != nil
		return f.canAffectTests() && (!isSource || f.parts.Harness || f.deleted())
	}
	if t.opts.Start != nil || s.state != unchanged || s.units != nil || c.anyFile(isOtherKind) || !c.anyFile((*file).changesCode) {
		return false
	}
	return ecosystem.CanNarrow(s.check) && !t.hasBaseline(ctx, s)
}

// fewReached returns the units that import the changed code and tests, or nil if they cannot be told or are not few.
func (t *trial) fewReached(ctx context.Context, check runner.Check) ([]string, error) {
	changed := pathsOf(t.change.where((*file).canAffectTests))
	if units := t.fewImporters(check, changed); units != nil {
		return units, nil
	}
	units, ok, err := t.reached(ctx, check, changed)
	if !ok || t.change.new.shareOfTestsIn(units, check) >= worthSelecting {
		return nil, err
	}
	return units, nil
}

// runUnspared gets the old tree's results for a suite that waited for the new tree's.
func (t *trial) runUnspared(ctx context.Context, s *suite) error {
	if s.sparing == nil {
		return nil
	}
	selection, spared := t.chooseUnspared(s)
	firstCrossing, err := t.newTestsAhead(ctx, s)
	if err != nil {
		return err
	}
	runOld := func(ctx context.Context) error {
		if len(spared) == 0 {
			return t.runWholeOld(ctx, s)
		}
		return t.runOldPart(ctx, s, selection)
	}
	if err := together(ctx, runOld, firstCrossing); err != nil || len(spared) == 0 {
		return err
	}
	switch {
	case s.old.usable() && !s.old.Narrowed: // the runner could not select them, and ran everything
		s.sparing = nil
		s.align()
	case !t.change.partAgrees(s, selection):
		return t.runWholeOld(ctx, s)
	default:
		s.old.spare(spared)
	}
	return nil
}

func (t *trial) runWholeOld(ctx context.Context, s *suite) error {
	s.sparing = nil
	defer s.align()
	return t.runOld(ctx, s)
}

// chooseUnspared parts the tests of the new run into a selection for the old tree and those that are spared. New tests are in
// neither. It spares none if the run leaves a doubt, or if few could be.
func (t *trial) chooseUnspared(s *suite) (selection runner.Selection, spared []runner.Test) {
	c := t.change
	if !s.new.usable() || !s.new.ByTest || s.new.broken("") || s.new.unexplained() {
		return selection, nil
	}
	reaching, isKnown := t.testsReaching(s)
	wholeUnits, isPlaced := c.unitsToRunWhole(s)
	if !isKnown || !isPlaced {
		return selection, nil
	}
	isUnspared := func(test runner.Test) bool { return reaching[keyOf(test)] || !s.new.passed(test) || c.isEdited(test) }
	unsparedRoots := map[testKey]bool{}
	for _, test := range filter(s.new.Tests, isUnspared) {
		unsparedRoots[keyOf(s.new.rootOf(test))] = true
		if !s.sparing.needsProvingTest { // a test can pass on its failure to any that shares its process
			wholeUnits = append(wholeUnits, test.Unit)
		}
	}
	selection.Units = filter(sortedSet(wholeUnits), c.old.has)
	for _, test := range s.new.Tests {
		switch {
		case memberOf(selection.Units)(test.Unit), c.isAdded(test):
		case !unsparedRoots[keyOf(s.new.rootOf(test))]:
			spared = append(spared, test)
		case test.Parent == "":
			selection.Tests = append(selection.Tests, runner.Test{Unit: test.Unit, Name: test.Name})
		}
	}
	if float64(len(spared)) <= worthSelecting*float64(len(s.new.Tests)) {
		return selection, nil
	}
	return selection, spared
}

// testsReaching marks the top-level tests that may reach the changed code, and reports whether that is known.
func (t *trial) testsReaching(s *suite) (reaching map[testKey]bool, isKnown bool) {
	reaching = map[testKey]bool{}
	check := &strength.Check{}
	for _, test := range filter(s.new.Tests, func(test runner.Test) bool { return test.Parent == "" }) {
		check.Tests = append(check.Tests, &strength.Test{Test: test, IsBlind: !s.probed.passed(test)})
		reaching[keyOf(test)] = memberOf(s.sparing.importers)(test.Unit)
	}
	if s.sparing.importers != nil {
		return reaching, true
	}
	// A probe that never fired may have been in a process that could not report.
	if s.probed == nil || len(s.probed.Hits) == 0 || !s.sparing.needsProvingTest && !t.plan.EnteredEveryFunction(s.probed.Hits) {
		return nil, false
	}
	check.Hits = s.probed.Hits
	for _, test := range check.Reaching() {
		reaching[keyOf(test.Test)] = true
	}
	return reaching, len(check.Hits) < runner.MaxEntries
}

// unitsToRunWhole returns the units whose old tests cannot be told from the new ones: those that are broken, are changed documents
// or code, name a changed document, or have a test file that did more than grow. It reports false if such a file's unit is not known.
func (c *change) unitsToRunWhole(s *suite) (units []string, ok bool) {
	documents := c.where(func(f *file) bool { return f.role == source.Other })
	isCutDown := func(f *file) bool { return f != nil && f.parts.Tests && !f.added() && !f.onlyGrew() }
	testsIn := map[string][]runner.Test{}
	for _, test := range s.new.Tests {
		file := c.define(c.new, test).file
		testsIn[file] = append(testsIn[file], test)
	}
	for name, tests := range testsIn {
		f := c.byPath[name]
		content := c.new.read(name)
		namesIt := func(document *file) bool { return hasWord(string(content), path.Base(document.Path)) }
		if isCutDown(f) || f != nil && f.role != source.Test && !f.parts.Tests || slices.ContainsFunc(documents, namesIt) {
			units = append(units, unitsOf(tests)...)
		}
	}
	for _, broken := range s.new.Broken {
		units = append(units, broken.Unit)
	}
	isUnplaced := func(f *file) bool { return isCutDown(f) && testsIn[f.Path] == nil }
	return units, !slices.ContainsFunc(c.crossedFor(s.check), isUnplaced)
}

// isEdited reports whether a test of the new tree is new under its name, or has another body than it had.
func (c *change) isEdited(test runner.Test) bool {
	return (&lineage{change: c}).rewritten(result{Test: test})
}

// isAdded reports whether a test of the new tree is certain not to be in the old one under its name.
func (c *change) isAdded(test runner.Test) bool {
	now := c.define(c.new, test)
	f := c.byPath[now.file]
	return f != nil && (f.added() || now.found() && !c.define(c.old, test).found())
}

// partAgrees reports whether a part of the old tree gave just what the new tree did. If not, the difference may count, and may come
// from running it in part.
func (c *change) partAgrees(s *suite, selection runner.Selection) bool {
	differs := func(before runner.Test) bool {
		now, remains := s.new.find(keyOf(before))
		if !remains {
			return before.Status == runner.Failed
		}
		return now.Status != before.Status || now.Status == runner.Failed && !failsAlike(before, now)
	}
	wasLeftOut := func(test runner.Test) bool {
		return s.old.status(test) == "" && c.byPath[c.define(c.new, test).file] == nil
	}
	isMended := func(b runner.Breakage) bool { return !s.new.broken(b.Unit) }
	selected := append(filter(s.new.Tests, func(test runner.Test) bool { return memberOf(selection.Units)(test.Unit) }), selection.Tests...)
	return s.old.usable() && s.old.ByTest && !slices.ContainsFunc(s.old.Tests, differs) &&
		!slices.ContainsFunc(selected, wasLeftOut) && !slices.ContainsFunc(s.old.Broken, isMended)
}

// crossingDoubtsSpared reports whether a crossed run found fault with an old test that the old tree has not run.
func (s *suite) crossingDoubtsSpared() bool {
	isUnrun := func(test runner.Test) bool { return s.old.status(test) == "" || s.old.spared[keyOf(test)] }
	inOldForm := func(test runner.Test) bool { return isUnrun(test) && test.Status != s.new.status(test) }
	onOldCode := func(test runner.Test) bool { return s.old.spared[keyOf(test)] && test.Status != runner.Passed }
	hidesSpared := func(test runner.Test) bool { return s.old.spared[keyOf(test)] && s.oldTests.broken(test.Unit) }
	return s.oldTests != nil && !s.oldTests.usable() || slices.ContainsFunc(s.oldTests.tests(), inOldForm) ||
		slices.ContainsFunc(s.newTests.tests(), onOldCode) || slices.ContainsFunc(s.old.Tests, hidesSpared)
}

// completeOld runs the whole old tree wherever a spared test could still change the verdict, and reports whether it did so anywhere.
// The report may be nil.
func (t *trial) completeOld(ctx context.Context, report *studyReport) (bool, error) {
	suites := filter(t.suites, func(s *suite) bool { return s.sparing != nil })
	if len(suites) == 0 {
		return false, nil
	}
	j := judgeTests(t.change, t.suites, nil)
	if report != nil {
		j.judgeStrength(report)
	}
	isSettled := len(j.proving) > 0 || j.found(event.FindingKind.Fails)
	suites = filter(suites, func(s *suite) bool { return s.sparing.needsProvingTest && !isSettled || s.crossingDoubtsSpared() })
	if len(suites) == 0 {
		return false, nil
	}
	if err := each(suites, t.runWholeOld)(ctx); err != nil {
		return false, err
	}
	return true, t.compareSides(ctx, suites)
}
