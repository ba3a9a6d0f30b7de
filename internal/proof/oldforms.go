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

// oldFormFailure is a test whose old form fails on the new code, while its new form passes.
type oldFormFailure struct {
	// before has the output of the old form on the new code.
	before runner.Test
	after  result
}

// judgeOldForms finds the tests that pass only because they, their data or their harness were changed.
func (j *judgment) judgeOldForms(s *suite) {
	if s.oldTests == nil {
		return
	}
	blamed := map[*file][]oldFormFailure{}
	for _, c := range j.oldFormFailures(s) {
		likelyCauses := j.likelyCauses(s, c)
		if j.onlyLackedAddedFiles(s, c, likelyCauses) || s.onlyLackedCoverage(likelyCauses) {
			continue
		}
		j.doubtful[testInRun{s.oldTests, keyOf(c.before)}] = !j.rewritten(c.after)
		for _, f := range likelyCauses {
			blamed[f] = append(blamed[f], c)
		}
	}
	for _, f := range j.where(func(f *file) bool { return blamed[f] != nil }) {
		j.reportOldFormFailures(f, blamed[f])
	}
	for _, b := range s.oldTests.Broken {
		if !s.new.broken(b.Unit) {
			j.judgeUnbuildable(s, b)
		}
	}
	if s.oldTests.unexplained() && !s.oldTests.Narrowed && s.new.succeeded() {
		newTestsCoverMore := missesCoverage(s.oldTests) && j.anyFile(func(f *file) bool { return f.parts.Tests })
		for _, f := range j.harnessOf(s, "") {
			if !newTestsCoverMore || f.editsCoverage() {
				j.aboutFile(event.HarnessChanged, f, "", s.oldTests.Output, "%s was changed, and %s fails with its old form.", f.Path, describe(s.check))
			}
		}
	}
}

// oldFormFailures returns the tests that pass now, and whose old form fails or never ends on the new code.
func (j *judgment) oldFormFailures(s *suite) []oldFormFailure {
	var found []oldFormFailure
	consider := func(t runner.Test, counts func(after result) bool) {
		after, ok := j.successor(result{s, t})
		if ok && after.Status == runner.Passed && !s.wasFlaky(t) && counts(after) {
			found = append(found, oldFormFailure{t, after})
		}
	}
	for _, t := range s.oldTests.failures() {
		consider(t, func(result) bool { return true })
	}
	// A crash or a hang keeps later tests from running, and a changed one among them must not pass unseen.
	for _, t := range s.testsBefore() {
		if s.oldFormWasCutOff(t) {
			t.Output = "The run ended before the old form had a result."
			consider(t, j.rewritten)
		}
	}
	return found
}

// onlyLackedAddedFiles reports whether a test that already failed now passes with data that was added, and nothing that
// it could depend on was altered. No expectation has changed then.
func (j *judgment) onlyLackedAddedFiles(s *suite, c oldFormFailure, likelyCauses []*file) bool {
	if !s.old.failed(c.before) || j.rewritten(c.after) {
		return false
	}
	isNotAddedData := func(f *file) bool { return !f.added() || f.role != source.Fixture }
	isAltered := func(f *file) bool {
		onlyAdds := f.added() || f.moved || (f.role == source.Test && f.onlyGrew())
		return f.parts.Harness || !onlyAdds
	}
	return !slices.ContainsFunc(likelyCauses, isNotAddedData) && !slices.ContainsFunc(j.crossedFor(s.check), isAltered)
}

// likelyCauses returns the changed files that most plainly explain why a test passes now. It is never empty.
func (j *judgment) likelyCauses(s *suite, c oldFormFailure) []*file {
	crossed := filter(j.crossedFor(s.check), func(f *file) bool { return !f.moved })
	if !s.byTest() {
		return firstNonEmpty(filter(crossed, func(f *file) bool { return !f.onlyGrew() }), crossed, j.crossedFor(s.check))
	}
	home := j.define(j.old, c.before)
	own := filter(crossed, func(f *file) bool { return f.Path == home.file })
	if len(own) > 0 && home.found() && j.rewritten(c.after) {
		return own
	}
	likely := slices.Concat(
		filter(own, func(f *file) bool { return !f.onlyGrew() }),
		j.fixturesOf(cmp.Or(home.file, c.before.Unit), c.before.Name+c.before.Output+home.Body),
		j.harnessOf(s, c.before.Unit),
	)
	return firstNonEmpty(likely, own, nearest(crossed, cmp.Or(home.file, c.before.Unit)), j.crossedFor(s.check))
}

// fixturesOf returns the changed fixtures that a test mentions, or failing that the nearest.
func (j *judgment) fixturesOf(home, mentions string) []*file {
	fixtures := j.where(func(f *file) bool { return f.role == source.Fixture && !f.moved })
	stem := func(name string) string {
		stem, _, _ := strings.Cut(strings.TrimPrefix(path.Base(name), "."), ".")
		return stem
	}
	named := filter(fixtures, func(f *file) bool { return strings.Contains(mentions, stem(f.Path)) || stem(f.Path) == stem(home) })
	altered := filter(fixtures, func(f *file) bool { return !f.added() })
	return nearest(firstNonEmpty(named, altered), home)
}

// harnessOf returns the changed harness files that can bear on a unit, or on any if unit is empty.
func (j *judgment) harnessOf(s *suite, unit string) []*file {
	all := j.where(func(f *file) bool { return isHarnessOf(f, s.check) })
	above := filter(all, func(f *file) bool { return paths.Within(path.Dir(f.Path), unit) })
	return firstNonEmpty(above, all)
}

// reportOldFormFailures makes one finding of a changed file and the tests that pass only because of it.
func (j *judgment) reportOldFormFailures(f *file, oldFormFailures []oldFormFailure) {
	var names []string
	for _, c := range oldFormFailures {
		names = append(names, c.before.Name)
	}
	names = slices.Compact(names)
	first := oldFormFailures[0]
	verb := "fails"
	if len(names) > 1 {
		verb = "fail"
	}
	def := j.define(j.new, first.after.Test)
	ownTest := def.file == f.Path && j.rewritten(first.after)
	switch {
	case f.parts.Harness && !ownTest, f.added() && f.role != source.Fixture:
		j.aboutFile(event.HarnessChanged, f, names[0], first.before.Output,
			"Without the change to %s, %s %s on the new code.", f.Path, enumerate(names), verb)
	default:
		finding := event.Finding{
			Kind: event.ExpectationChanged, Test: names[0], File: f.Path, Line: firstChangedLine(f), Detail: first.before.Output,
			Message: fmt.Sprintf("%s was changed, and with its old form %s %s on the new code.", f.Path, enumerate(names), verb),
		}
		if ownTest {
			finding.Line = max(finding.Line, def.Line)
		}
		j.add(finding, f.Path, sortedSet([]string{f.Path, cmp.Or(def.file, f.Path)})...)
	}
}

// judgeUnbuildable handles old tests that do not build on the new code, as after a rename. One file can take a whole
// package down, so every file in it whose tests were rewritten is reported: none of their old forms was tried.
func (j *judgment) judgeUnbuildable(s *suite, b runner.Breakage) {
	unit := cmp.Or(b.Unit, s.check.Dir)
	inUnit := j.where(func(f *file) bool {
		direct := !ecosystem.RunnerOf(s.check).Packages || b.Unit == "" || path.Dir(f.Path) == unit
		isOldTestFile := f.parts.Tests && f.role != source.Fixture && !f.added()
		belongs := f.Path == b.File || (direct && paths.Within(unit, f.Path))
		return isOldTestFile && belongs
	})
	blamed := filter(inUnit, func(f *file) bool { return j.altersRemainingTests(f, b) })
	isStillThere := func(t runner.Test) bool {
		_, hasSuccessor := j.successor(result{s, t})
		return hasSuccessor && (b.Unit == "" || t.Unit == b.Unit)
	}
	oldTestsUnknown := !s.old.covers(unit) || s.old.broken(unit)
	testsMayRemain := oldTestsUnknown || slices.ContainsFunc(s.testsBefore(), isStillThere)
	switch {
	case len(blamed) > 0 || !testsMayRemain:
	case len(inUnit) > 0 || s.state == gone:
		// Tests that were deleted or moved explain the breakage, but it hid what their data would have shown.
		blamed = filter(j.fixturesOf(unit, b.Output), func(f *file) bool { return !f.added() && paths.Within(unit, f.Path) })
	default:
		crossed := filter(j.crossedFor(s.check), func(f *file) bool { return !f.moved })
		named := filter(crossed, func(f *file) bool { return f.Path == b.File })
		existing := filter(crossed, func(f *file) bool { return !f.added() })
		blamed = firstNonEmpty(named, j.harnessOf(s, unit), nearest(existing, unit))
	}
	for _, f := range blamed {
		if f.parts.Tests {
			j.aboutFile(event.ExpectationChanged, f, "", b.Output, "%s was changed, and its old form does not build or load with the new code.", f.Path)
		} else {
			j.aboutFile(event.HarnessChanged, f, "", b.Output, "%s was changed, and the old tests do not start on the new code with its old form.", f.Path)
		}
	}
}

// altersRemainingTests reports whether a test file changed in more ways than by gaining or losing whole tests.
func (j *judgment) altersRemainingTests(f *file, b runner.Breakage) bool {
	before := j.old.definitions(f.Path)
	after := j.new.definitions(f.Path)
	for _, def := range before {
		sameName := slices.IndexFunc(after, func(d source.TestDef) bool { return d.Name == def.Name })
		if sameName >= 0 && !slices.ContainsFunc(after, func(d source.TestDef) bool { return d.Body == def.Body }) {
			return true
		}
	}
	named := b.File == f.Path || strings.Contains(b.Output, path.Base(f.Path))
	switch {
	case f.moved:
		return false
	case f.deleted():
		return slices.ContainsFunc(before, func(def source.TestDef) bool { return j.bodyRemains(definition{f.Path, def}) })
	case len(after) < len(before) && f.onlyShrank():
		return false
	}
	return named || !f.onlyGrew()
}

// nearest returns the files that share the most folders with a path.
func nearest(files []*file, to string) []*file {
	best := 0
	for _, f := range files {
		best = max(best, sharedDepth(f.Path, to))
	}
	return filter(files, func(f *file) bool { return sharedDepth(f.Path, to) == best })
}

// sharedDepth counts the leading parts that two paths have in common.
func sharedDepth(a, b string) int {
	as := strings.Split(a, "/")
	bs := strings.Split(b, "/")
	depth := 0
	for depth < len(as) && depth < len(bs) && as[depth] == bs[depth] {
		depth++
	}
	return depth
}

// oldFormWasCutOff reports whether the run of the old tests on the new code ended before it came to a test.
func (s *suite) oldFormWasCutOff(t runner.Test) bool {
	o := s.oldTests
	if o.status(t) != "" || o.broken(t.Unit) || s.wasParent(t) {
		return false
	}
	return o.TimedOut || (o.covers(t.Unit) && o.hasFailureIn(t.Unit))
}
