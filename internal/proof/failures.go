package proof

import (
	"cmp"
	"path"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// judgeRun judges the new tests on the new code, the only run that can fail a proof.
func (j *judgment) judgeRun(s *suite) {
	name := describe(s.check)
	// Runners complain in many ways when their last test is gone, and that is reported already.
	emptied := len(s.new.tests()) == 0 && len(s.testsBefore()) > 0 && !j.lostTests[s]
	switch {
	case s.new == nil:
		return
	case s.new.TimedOut:
		j.aboutCheck(event.TimedOut, s, s.new.Output, "%s did not finish in time%s; --check-timeout sets the limit.", name, whereItHung(s.new))
		return
	case s.new.NotSetUp != "":
		if s.old.usable() && !emptied {
			j.aboutCheck(event.NoTestsRan, s, s.new.Output, "%s ran before the change and cannot start now: %s.", name, firstLine(s.new.NotSetUp))
		} else if !emptied {
			j.reportCheckNotRun(s, firstLine(s.new.NotSetUp))
		}
		return
	case s.new.unexplained() && s.old.unexplained():
		j.aboutCheck(event.StillFailing, s, s.new.Output, "%s exits with %d although no test failed, as it did before the change.", name, s.new.ExitCode)
	case s.new.unexplained():
		j.aboutCheck(event.Regression, s, s.new.Output, "%s now exits with %d although no test failed.", name, s.new.ExitCode)
	case len(s.new.Tests) == 0 && len(s.new.Broken) == 0 && j.lostTests[s]:
		j.aboutCheck(event.NoTestsRan, s, s.new.Output, "%s exits with %d and reports no test, though it ran some before the change.", name, s.new.ExitCode)
	}
	for _, b := range s.new.Broken {
		if !emptied || b.File != "" {
			j.judgeBreakage(s, b)
		}
	}
	flipped := j.flippedFiles(s)
	for _, t := range s.new.failures() {
		j.judgeFailure(result{s, t}, flipped)
	}
}

// whereItHung returns a remark that names the test in which a run probably hung, or "".
func whereItHung(o *outcome) string {
	if failures := o.failures(); len(failures) > 0 {
		return " (the last test without a pass was " + failures[len(failures)-1].Name + ")"
	}
	return ""
}

// judgeBreakage reports a unit of the new tree that does not build or load, or that fails outside any test.
func (j *judgment) judgeBreakage(s *suite, b runner.Breakage) {
	what := "The tests of " + cmp.Or(b.Unit, describe(s.check))
	if b.Unit == "." {
		what = "The tests of the top folder"
	}
	f := event.Finding{Kind: event.BuildFailed, File: b.File, Line: b.Line, Detail: b.Output}
	f.Obstacle = s.obstacleOfUnit(b)
	if f.Obstacle != "" {
		if b.Unit == "" {
			f.Reaches = j.checkMayReach(s)
		} else {
			f.Reaches = j.mayReach(s, b.Unit, b.Unit)
		}
		j.reportNotRun(f, cmp.Or(b.Unit, s.check.Dir), what)
		return
	}
	f.Message = what + " do not build or load, or fail outside any test."
	existed := b.Unit == "" || j.old.has(b.Unit)
	if existed && s.old.usable() && s.old.broken(b.Unit) {
		f.Kind = event.PreExisting
		f.Message = what + " did not build or load before the change either."
		if b.Unit == "" || j.near(s, b.Unit, cmp.Or(b.File, b.Unit)) {
			f.Kind = event.StillFailing
			f.Message = what + " did not build or load before the change, and still do not."
		}
	}
	j.add(f, cmp.Or(b.File, b.Unit, s.check.Dir))
}

// judgeFailure reports a test that fails on the new tree, according to how it did before. flipped is from flippedFiles.
func (j *judgment) judgeFailure(now result, flipped map[string]bool) {
	s := now.suite
	t := now.Test
	about := func(kind event.FindingKind, format string) {
		j.aboutTest(kind, j.new, t, t.Output, format, t.Name)
		j.doubtful[testInRun{s.new, keyOf(t)}] = kind != event.PreExisting && !j.rewritten(now)
	}
	before, existed := j.predecessor(now)
	switch obstacle := j.obstacleOf(now); {
	case obstacle != "":
		j.reportTestNotRun(now, obstacle)
	case before.Status == runner.Passed && before.suite.oldTests.passed(before.Test) && s.byTest() && j.rewritten(now):
		about(event.NewTestFails, "%s was changed and fails, while its old form passes.")
	case before.Status == runner.Passed:
		about(event.Regression, "%s passed before the change and fails now.")
	case before.Status == runner.Skipped:
		about(event.NewTestFails, "%s was skipped before the change and fails now.")
	case before.Status == runner.Failed && !s.byTest():
		about(event.StillFailing, "%s failed before the change and still fails; its exit code cannot tell whether for the same reason.")
	case before.Status == runner.Failed || j.couldNotRunBefore(now):
		about(j.classifyOldFailure(before, now, flipped))
	case s.old.couldNotStart() && s.newTests.failed(t) && !j.rewritten(now):
		// The new harness starts where the old one lacked something, and shows what the old code does.
		onOldCode, _ := s.newTests.find(keyOf(t))
		about(j.classifyOldFailure(result{s, onOldCode}, now, flipped))
	case s.old != nil && !s.old.usable() && (existed || !j.rewritten(now)):
		about(event.NewTestFails, "%s fails, and the old tree gave no result to compare with.")
	default:
		about(event.NewTestFails, "%s is new and fails.")
	}
}

// classifyOldFailure decides whether a test that failed before and still fails is one that the change may have been meant to
// mend. The format takes the test's name.
func (j *judgment) classifyOldFailure(before, now result, flipped map[string]bool) (kind event.FindingKind, format string) {
	switch file := j.define(j.new, now.Test).file; {
	case j.taskNames(file, now.Test):
		return event.StillFailing, "%s, which the task names, failed before the change and still fails."
	case flipped[cmp.Or(file, now.Unit)] || j.near(now.suite, now.Unit, file):
		return event.StillFailing, "%s is near the change, failed before it and still fails."
	case j.failsDifferently(file, before.Test, now.Test):
		return event.StillFailing, "%s depends on the changed code, failed before and now fails in another way."
	}
	return event.PreExisting, "%s already failed before the change, away from it."
}

// couldNotRunBefore reports whether an unchanged test was kept from running by a failure in the old tree.
func (j *judgment) couldNotRunBefore(now result) bool {
	old := now.suite.old
	_, parentRan := old.find(parentOf(now.Test))
	return old.usable() && old.hasFailureIn(now.Unit) && !parentRan && j.old.has(now.Unit) && !j.rewritten(now)
}

// flippedFiles returns the files, or units where files are unknown, in which a test went from failing to passing or back.
func (j *judgment) flippedFiles(s *suite) map[string]bool {
	flipped := map[string]bool{}
	mark := func(t runner.Test) { flipped[cmp.Or(j.define(j.new, t).file, t.Unit)] = true }
	for _, t := range s.new.leaves() {
		if s.new.ran(t) && s.old.contradicts(t) && !s.wasFlaky(t) {
			mark(t)
		}
	}
	for _, r := range j.proving {
		mark(r.Test)
	}
	return flipped
}

// near reports whether the change touches the test's file, its package, or code that the file covers.
func (j *judgment) near(s *suite, unit, testFile string) bool {
	if f := j.byPath[testFile]; f != nil && !f.moved {
		return true
	}
	samePackage := func(f *file) bool {
		if ecosystem.RunnerOf(s.check).Packages {
			return path.Dir(f.Path) == unit
		}
		return paths.Within(unit, f.Path)
	}
	touched := j.where(func(f *file) bool { return f.changesCode() || f.parts.Tests })
	return slices.ContainsFunc(touched, samePackage) || coversAny(j.new, testFile, pathsOf(j.where((*file).changesCode)))
}
