package proof

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/files/paths"
)

// judgeDepartures accounts for every old test that has no result now.
func (j *judgment) judgeDepartures(s *suite) {
	roster := map[testKey]runner.Test{}
	for _, t := range s.roster() {
		roster[keyOf(t)] = t
	}
	// A test lives on if it or one of its subtests has a successor.
	alive := map[testKey]bool{}
	for _, t := range roster {
		_, lives := j.successor(result{s, t})
		for ; lives && !alive[keyOf(t)]; t, lives = roster[parentOf(t)] {
			alive[keyOf(t)] = true
		}
	}
	disrupted := s.disrupted()
	for _, t := range s.roster() {
		if alive[keyOf(t)] || s.wasParent(t) {
			continue
		}
		// A test that went with all its subtests is reported once.
		for parent, ok := roster[parentOf(t)]; ok && !alive[keyOf(parent)] && parent.Name != t.Name; parent, ok = roster[parentOf(t)] {
			t = parent
		}
		if heir, ok := j.successor(result{s, roster[parentOf(t)]}); !ok || heir.Status == runner.Passed || heir.Status == runner.Failed && !disrupted {
			j.judgeDeparture(s, t, disrupted)
		}
	}
}

// disrupted reports whether the new run went wrong in a way that is reported anyway, and that may have ended it early.
func (s *suite) disrupted() bool {
	if s.fate == gone {
		return false
	}
	return !s.new.usable() ||
		slices.ContainsFunc(s.new.Broken, func(b runner.Breakage) bool { return !s.old.broken(b.Unit) }) ||
		slices.ContainsFunc(s.new.failures(), func(t runner.Test) bool { return !s.old.failed(t) })
}

func (j *judgment) judgeDeparture(s *suite, t runner.Test, disrupted bool) {
	then := j.define(j.old, t)
	now := j.define(j.new, t)
	f := j.byPath[then.file]
	finished := s.new.covers(t.Unit) && !s.new.broken(t.Unit)
	switch {
	case !s.byTest():
		if s.fate == gone && !j.anyFile(func(f *file) bool { return f.moved && paths.Within(s.check.Dir, f.Path) }) {
			j.aboutTest(event.Removed, j.old, t, "", "The check %s was removed with its module.", t.Name)
		}
		j.vanished[s] = s.fate != gone
	case then.found() && !now.found() && !finished && j.bodySurvives(then):
		j.vanished[s] = true // it moved, and its new place did not get to run
	case then.found() && !now.found():
		if row := then.row(t.Name); strings.HasPrefix(row, "[") {
			t.Name = strings.TrimSuffix(t.Name, row)
		}
		j.reportRemoved(s, t)
	case !then.found() && (!j.new.has(t.Unit) || f != nil && (f.deleted() || finished)),
		then.found() && finished && j.definitionRuns(s, t, now):
		j.reportRemoved(s, t)
	case s.ranBefore(t):
		j.vanished[s] = true
		if !disrupted || f != nil && finished {
			j.aboutTest(event.Skipped, j.new, t, "", "%s ran before the change and no longer runs, though it was not deleted.", t.Name)
			j.blameHarnessForSkip(s, t)
		}
	}
}

// definitionRuns reports whether a row went from a test that still runs.
func (j *judgment) definitionRuns(s *suite, t runner.Test, def definition) bool {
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

// bodySurvives reports whether some changed file holds a test with the same body.
func (j *judgment) bodySurvives(def definition) bool {
	return j.anyFile(func(f *file) bool {
		return f.parts.Tests && slices.ContainsFunc(j.new.definitions(f.Path), func(d source.TestDef) bool { return d.Body == def.Body })
	})
}

// judgeSkips reports tests that are skipped now. A new one is only counted, unless it can never run.
func (j *judgment) judgeSkips(s *suite) {
	for _, t := range s.new.tests() {
		before, existed := j.predecessor(result{s, t})
		if parent, _ := s.new.find(parentOf(t)); t.Status != runner.Skipped || parent.Status == runner.Skipped {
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
				j.reportIdleTest(s, t, "%s is new, and is skipped here")
			}
			continue
		case before.Status == runner.Failed:
			j.aboutTest(event.Skipped, j.new, t, t.Output, "%s failed before the change and is skipped now.", t.Name)
		case before.suite.ranBefore(before.Test):
			j.aboutTest(event.Skipped, j.new, t, t.Output, "%s ran before the change and is skipped now.", t.Name)
		default:
			j.reportIdleTest(s, t, "%s is skipped, as it was before the change")
			continue
		}
		j.blameHarnessForSkip(s, t)
	}
}

// reportIdleTest counts a skip that is none of the change's doing, and marks one that may have hidden something.
func (j *judgment) reportIdleTest(s *suite, t runner.Test, format string) {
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
	if own := j.byPath[home]; !s.oldTests.ran(t) || own != nil && own.parts.Tests && !own.parts.Harness {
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
		gone := filter(j.old.definitions(f.Path), func(def source.TestDef) bool {
			sameName := func(d source.TestDef) bool { return d.Name == def.Name }
			return !slices.ContainsFunc(j.new.definitions(f.Path), sameName) && !j.bodySurvives(definition{f.Path, def})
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

func (j *judgment) hadResults(name string) bool {
	return slices.ContainsFunc(j.suites, func(s *suite) bool {
		return s.byTest() && slices.ContainsFunc(s.roster(), func(t runner.Test) bool {
			mayBe := t.File == name || paths.Within(t.Unit, name) || path.Dir(name) == path.Dir(t.File)
			return mayBe && j.define(j.old, t).file == name
		})
	})
}
