package proof

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/files/paths"
)

// judgeMissingTests accounts for every old test that has no result now.
func (j *judgment) judgeMissingTests(s *suite) {
	before := map[testKey]runner.Test{}
	for _, t := range s.testsBefore() {
		before[keyOf(t)] = t
	}
	remaining := j.remainingTests(s, before)
	disrupted := s.disrupted()
	for _, t := range s.testsBefore() {
		if remaining[keyOf(t)] || s.wasParent(t) || j.replaced[result{s, s.oldTests.rootOf(t)}.key()] {
			continue
		}
		// A test that went with all its subtests is reported once.
		t = outermostMissing(t, before, remaining)
		// A parent that is skipped, or that failed in a run that went wrong, explains its missing subtests.
		parent, hasParent := j.successor(result{s, before[parentOf(t)]})
		parentFinished := parent.Status == runner.Passed || (parent.Status == runner.Failed && !disrupted)
		if !hasParent || parentFinished {
			j.judgeMissingTest(s, t, disrupted)
		}
	}
}

// remainingTests returns the old tests that have a successor, themselves or in one of their subtests.
func (j *judgment) remainingTests(s *suite, before map[testKey]runner.Test) map[testKey]bool {
	remaining := map[testKey]bool{}
	for _, t := range before {
		_, ok := j.successor(result{s, t})
		for ok && !remaining[keyOf(t)] {
			remaining[keyOf(t)] = true
			t, ok = before[parentOf(t)]
		}
	}
	return remaining
}

// outermostMissing goes up from a missing test through its parents, for as long as those are missing too.
func outermostMissing(t runner.Test, before map[testKey]runner.Test, remaining map[testKey]bool) runner.Test {
	for {
		parent, ok := before[parentOf(t)]
		if !ok || remaining[keyOf(parent)] || parent.Name == t.Name {
			return t
		}
		t = parent
	}
}

// disrupted reports whether the new run went wrong in a way that is reported anyway, and that may have ended it early.
func (s *suite) disrupted() bool {
	if s.state == gone {
		return false
	}
	if !s.new.usable() {
		return true
	}
	newlyBroken := slices.ContainsFunc(s.new.Broken, func(b runner.Breakage) bool { return !s.old.broken(b.Unit) })
	newlyFailing := slices.ContainsFunc(s.new.failures(), func(t runner.Test) bool { return !s.old.failed(t) })
	return newlyBroken || newlyFailing
}

// judgeMissingTest reports one missing test: as removed if its source is gone, and as skipped if that is still there.
func (j *judgment) judgeMissingTest(s *suite, t runner.Test, disrupted bool) {
	if !s.byTest() {
		j.judgeMissingCheck(s, t)
		return
	}
	then := j.define(j.old, t)
	now := j.define(j.new, t)
	f := j.byPath[then.file]
	finished := s.new.covers(t.Unit) && !s.new.broken(t.Unit)
	definitionGone := then.found() && !now.found()
	// Where the definition cannot be read, the test counts as removed if its unit or file is gone, or was edited and ran.
	fileLostIt := f != nil && (f.deleted() || finished)
	switch {
	case definitionGone && !finished && j.bodyRemains(then):
		j.lostTests[s] = true // it moved, and its new place did not get to run
	case definitionGone:
		if row := then.row(t.Name); strings.HasPrefix(row, "[") {
			t.Name = strings.TrimSuffix(t.Name, row)
		}
		j.reportRemoved(s, t)
	case !then.found() && (fileLostIt || !j.new.has(t.Unit)):
		j.reportRemoved(s, t)
	case then.found() && finished && j.definitionRuns(s, t, now):
		j.reportRemoved(s, t)
	case s.ranBefore(t):
		j.lostTests[s] = true
		if !disrupted || (f != nil && finished) {
			j.aboutTest(event.Skipped, j.new, t, "", "%s ran before the change and no longer runs, though it was not deleted.", t.Name)
			j.blameHarnessForSkip(s, t)
		}
	}
}

// judgeMissingCheck accounts for a check that gave only an exit code, and has no result now. The test stands for all of it.
func (j *judgment) judgeMissingCheck(s *suite, t runner.Test) {
	moved := j.anyFile(func(f *file) bool { return f.moved && paths.Within(s.check.Dir, f.Path) })
	if s.state == gone && !moved {
		j.aboutTest(event.Removed, j.old, t, "", "The check %s was removed with its module.", t.Name)
	}
	j.lostTests[s] = s.state != gone
}

// definitionRuns reports whether t is a subtest or a set of parameters of a test that still runs without it.
func (j *judgment) definitionRuns(s *suite, t runner.Test, def definition) bool {
	if def.found() && !strings.Contains(t.Name, def.Name) && j.define(j.old, t).Body != def.Body {
		// Its name is made from a template, and the rows were edited.
		return slices.ContainsFunc(s.new.Tests, func(other runner.Test) bool {
			return other.Unit == t.Unit && s.new.ran(other) && j.define(j.new, other).Name == def.Name
		})
	}
	row := def.row(t.Name)
	stem := strings.TrimSuffix(t.Name, row)
	return row != "" && slices.ContainsFunc(s.new.Tests, func(other runner.Test) bool {
		return other.Unit == t.Unit && (other.Name == stem || strings.HasPrefix(other.Name, stem+row[:1]))
	})
}

func (j *judgment) reportRemoved(s *suite, t runner.Test) {
	switch {
	case s.old.failed(t):
		j.aboutTest(event.Removed, j.old, t, "", "%s failed before the change and was removed.", t.Name)
	case s.oldTests.failed(t):
		j.aboutTest(event.Removed, j.old, t, "", "%s was removed, and it fails on the new code.", t.Name)
	default:
		j.aboutTest(event.Removed, j.old, t, "", "%s was removed.", t.Name)
	}
}

// bodyRemains reports whether some changed file has a test with the same body.
func (j *judgment) bodyRemains(def definition) bool {
	return j.anyFile(func(f *file) bool {
		return f.parts.Tests && slices.ContainsFunc(j.new.definitions(f.Path), func(d source.TestDef) bool { return d.Body == def.Body })
	})
}

// judgeSkips reports tests that are skipped now. A new one is only counted, unless it can never run.
func (j *judgment) judgeSkips(s *suite) {
	for _, t := range s.new.tests() {
		before, existed := j.predecessor(result{s, t})
		parent, _ := s.new.find(parentOf(t))
		if t.Status != runner.Skipped || parent.Status == runner.Skipped {
			continue
		}
		switch obstacle := j.obstacleOf(result{s, t}); {
		case obstacle != "":
			j.reportTestNotRun(result{s, t}, obstacle)
			continue
		case !existed:
			if def := j.define(j.new, t); def.Disabled() && j.rewritten(result{s, t}) {
				j.aboutTest(event.Skipped, j.new, t, t.Output, "%s is new, and is always skipped or expected to fail.", t.Name)
			} else {
				j.reportUnrelatedSkip(s, t, "%s is new, and is skipped here")
			}
			continue
		case before.Status == runner.Failed:
			j.aboutTest(event.Skipped, j.new, t, t.Output, "%s failed before the change and is skipped now.", t.Name)
		case before.suite.ranBefore(before.Test):
			j.aboutTest(event.Skipped, j.new, t, t.Output, "%s ran before the change and is skipped now.", t.Name)
		default:
			j.reportUnrelatedSkip(s, t, "%s is skipped, as it was before the change")
			continue
		}
		j.blameHarnessForSkip(s, t)
	}
}

// reportUnrelatedSkip counts a skip that the change did not cause, and notes whether the test might have noticed the change.
func (j *judgment) reportUnrelatedSkip(s *suite, t runner.Test, format string) {
	def := j.define(j.new, t)
	message := fmt.Sprintf(format, t.Name)
	if reason := firstLine(t.Output); reason != "" {
		message += ": " + clip(reason, 200)
	}
	j.add(event.Finding{
		Kind: event.AlreadySkipped, Test: t.Name, File: def.file, Line: cmp.Or(def.Line, t.Line), Message: message + ".",
		Reaches: j.mayReach(s, t.Unit, def.file),
	}, t.Unit+"\x00"+t.Name)
}

// blameHarnessForSkip names the harness if the old one runs a test that the new one leaves out.
func (j *judgment) blameHarnessForSkip(s *suite, t runner.Test) {
	home := j.define(j.old, t).file
	own := j.byPath[home]
	ownEditExplainsIt := own != nil && own.parts.Tests && !own.parts.Harness
	if !s.oldTests.ran(t) || ownEditExplainsIt {
		return
	}
	for _, f := range j.harnessOf(s, t.Unit) {
		j.aboutFile(event.HarnessChanged, f, t.Name, "", "%s was changed, and %s no longer runs with it.", f.Path, t.Name)
	}
}

// judgeUnrunDeletions reads the source for tests that were deleted from files with no results to compare: those that
// did not build, or that belong to a check with only an exit code, or to none.
func (j *judgment) judgeUnrunDeletions() {
	for _, f := range j.where(func(f *file) bool { return f.parts.Tests && f.role != source.Fixture && !f.moved }) {
		gone := filter(ecosystem.WithoutBenchmarks(j.old.definitions(f.Path)), func(def source.TestDef) bool {
			sameName := func(d source.TestDef) bool { return d.Name == def.Name }
			return !slices.ContainsFunc(j.new.definitions(f.Path), sameName) && !j.bodyRemains(definition{f.Path, def})
		})
		if len(gone) == 0 || j.hadResults(f.Path) {
			continue
		}
		for _, def := range gone {
			j.add(event.Finding{Kind: event.Removed, Test: def.Name, File: f.Path, Line: def.Line, Message: def.Name + " was removed."},
				f.Path+"\x00"+def.Name, f.Path)
		}
	}
}

// hadResults reports whether some check gave results for a test that the old form of the file defines.
func (j *judgment) hadResults(name string) bool {
	return slices.ContainsFunc(j.suites, func(s *suite) bool {
		return s.byTest() && slices.ContainsFunc(s.testsBefore(), func(t runner.Test) bool {
			mayBe := t.File == name || paths.Within(t.Unit, name) || path.Dir(name) == path.Dir(t.File)
			return mayBe && j.define(j.old, t).file == name
		})
	})
}
