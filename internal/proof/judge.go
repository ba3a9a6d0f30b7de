package proof

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// judgment turns a change and the results of its checks into a proof. It runs nothing.
type judgment struct {
	*lineage
	findings
	suites  []*suite
	proving []result
	notes   []string
	// lostTests marks the checks in which a test has no result any more, although its source is still there.
	lostTests map[*suite]bool
	// doubtful marks the failures that count against the change, in tests that it did not edit. They may be chance.
	doubtful map[testInRun]bool
	// replaced marks the deleted tests whose work new ones do.
	replaced map[resultKey]bool
	// reaches caches the answers of mayReach.
	reaches map[string]bool
}

// testInRun names a test in one run.
type testInRun struct {
	in *outcome
	testKey
}

// judgeTests judges what the test checks gave.
func judgeTests(c *change, all []*suite, replaced map[resultKey]bool) *judgment {
	j := &judgment{replaced: replaced, lostTests: map[*suite]bool{}, doubtful: map[testInRun]bool{}, reaches: map[string]bool{}}
	j.suites = filter(all, func(s *suite) bool { return s.check.Kind == runner.KindTest && j.counts(s) })
	j.lineage = newLineage(c, j.suites)
	for _, s := range j.suites {
		j.findProving(s)
	}
	for _, s := range j.suites {
		j.judgeMissingTests(s)
		j.judgeSkips(s)
		j.judgeRun(s)
		j.judgeOldForms(s)
		j.judgeFlakes(s)
	}
	return j
}

// judge returns the proof without its findings, and the findings, whose diffs the caller adds. The report may be nil.
func judge(c *change, all []*suite, report *studyReport) (*event.Proof, []finding) {
	j := judgeTests(c, all, report.replaced())
	all = filter(all, j.counts)
	for _, s := range all {
		j.judgeCommand(s)
		if s.check.Kind != runner.KindTest {
			j.judgeComplaints(s)
		}
	}
	j.judgeSources()
	j.judgeSecrets(c)
	j.reportIgnored(c.neededIgnored)
	j.judgeNoTestRan()
	j.judgeUnrunTestFiles()
	var measured *event.Strength
	if report != nil && !j.found(event.FindingKind.Fails) {
		j.judgeStrength(report)
		measured = &report.Strength
	}

	proof := &event.Proof{Base: c.old.id, Tree: c.new.id, Scope: event.Full, Checks: []event.CheckReport{}, Proving: j.provingNames(), Strength: measured}
	for _, s := range all {
		proof.Checks = append(proof.Checks, j.report(s))
	}
	for _, s := range j.suites {
		s.count(&proof.Before, s.old)
		s.count(&proof.After, s.new)
		if s.units != nil {
			proof.Scope = event.Affected
		}
	}
	proof.Verdict = j.verdict()
	proof.Notes = j.notes
	if len(j.proving) > maxProving {
		proof.Notes = append(proof.Notes, fmt.Sprintf("In all, %d tests prove the change; the first %d are listed.", len(j.proving), maxProving))
	}
	return proof, j.bounded()
}

// counts reports whether a check takes part in the proof. A model's command does so only if it gives results by test, or
// "true" would pass for a check.
func (j *judgment) counts(s *suite) bool {
	if s.origin == fromWorkflow && !s.byTest() {
		j.note("%s is from the workflow and gives no results test by test, so it does not count.", describe(s.check))
		return false
	}
	return true
}

func (j *judgment) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(j.notes, note) {
		j.notes = append(j.notes, note)
	}
}

// verdict decides the verdict from the findings and the proving tests, and notes why nothing could be verified.
func (j *judgment) verdict() event.Verdict {
	switch {
	case j.found(event.FindingKind.Fails):
		return event.ProofFailed
	case j.found(event.FindingKind.Suspect):
		return event.Suspect
	case len(j.suites) == 0:
		j.note("No test command was found. Name one with --check, or as `check` in tenon.toml.")
		return event.Unverified
	case slices.ContainsFunc(j.list, func(f finding) bool { return f.LeavesUnchecked() }):
		return event.Unverified
	case len(j.proving) > 0 && j.found(func(k event.FindingKind) bool { return k == event.Untested }):
		return event.Partial
	case len(j.proving) > 0:
		return event.Proven
	case !slices.ContainsFunc(j.suites, (*suite).tested):
		j.note("No test ran.")
		return event.Unverified
	}
	return event.Clean
}

// judgeNoTestRan fails a proof in which no test ran although the user named a check or the change brings tests.
// In a project that simply has none, the proof is unverified.
func (j *judgment) judgeNoTestRan() {
	if slices.ContainsFunc(j.suites, (*suite).tested) {
		return
	}
	// With no test run at all, each one that could not run may be the one that would have noticed the change.
	for i, f := range j.list {
		if f.Kind == event.NotRun && j.anyFile((*file).canAffectTests) {
			j.list[i].Reaches = true
		}
	}
	stillFailing := j.found(func(k event.FindingKind) bool { return k == event.StillFailing })
	if stillFailing && !j.found(event.FindingKind.Fails) {
		// Accepting that the tests were broken already must not pass a change that nothing has tested.
		j.add(event.Finding{Kind: event.NotRun, Reaches: true, Message: "No test ran on the new code. If another command runs them, name it with --check."}, "")
	}
	if j.found(func(k event.FindingKind) bool { return k.Fails() || k.Suspect() || k == event.NotRun }) {
		return
	}
	for _, s := range j.suites {
		bringsTests := j.anyFile(func(f *file) bool {
			return f.parts.Tests && paths.Within(s.check.Dir, f.Path) && len(j.new.definitions(f.Path)) > 0
		})
		if s.new.usable() && (s.origin == declared || bringsTests) {
			j.aboutCheck(event.NoTestsRan, s, s.new.Output, "%s ran no test.", describe(s.check))
		}
	}
}

func (j *judgment) judgeFlakes(s *suite) {
	for _, o := range s.outcomes() {
		for _, t := range o.leaves() {
			if o.isFlaky(t) {
				j.aboutTest(event.Flaky, j.new, t, "", "%s both failed and passed on the same files, so it proves nothing.", t.Name)
			}
		}
	}
}

// aboutTest adds a finding that points at the test's definition in the given tree.
func (j *judgment) aboutTest(kind event.FindingKind, in *tree, t runner.Test, detail, format string, args ...any) {
	def := j.define(in, t)
	f := event.Finding{
		Kind: kind, Test: t.Name, File: def.file, Line: cmp.Or(def.Line, t.Line),
		Message: fmt.Sprintf(format, args...), Detail: detail,
	}
	var diffOf []string
	if j.byPath[def.file] != nil && (kind == event.Removed || kind == event.Skipped) {
		diffOf = []string{def.file}
	}
	j.add(f, t.Unit+"\x00"+t.Name, diffOf...)
}

// aboutCheck adds a finding about a check as a whole.
func (j *judgment) aboutCheck(kind event.FindingKind, s *suite, detail, format string, args ...any) {
	j.add(event.Finding{Kind: kind, Message: fmt.Sprintf(format, args...), Detail: detail}, s.check.Dir+"\x00"+s.check.Command)
}

// count adds the tests of one of the suite's runs to a total. A test that an obstacle stopped counts as skipped.
func (s *suite) count(total *event.Counts, o *outcome) {
	if !o.byTest() {
		return
	}
	for _, t := range o.leaves() {
		switch {
		case !s.inScope(t.Unit):
		case o.spared[keyOf(t)]:
			total.NotRun++
		case t.Status == runner.Passed:
			total.Passed++
		case t.Status == runner.Failed && !s.metObstacle(t):
			total.Failed++
		default:
			total.Skipped++
		}
	}
}

// report describes a check for the proof, and notes what limits the use of its results.
func (j *judgment) report(s *suite) event.CheckReport {
	r := event.CheckReport{
		Kind: string(s.check.Kind), Command: s.check.Command, Dir: s.check.Dir, Runner: s.check.Runner,
		Origin: s.origin, ByTest: s.byTest(), NotCompared: s.notCompared(),
	}
	couldNotStart := s.new.couldNotStart()
	switch {
	case couldNotStart && s.check.Kind != runner.KindTest:
		j.note("%s was left out: %s.", describe(s.check), firstLine(s.new.NotSetUp))
	case r.NotCompared != "" && s.state != gone && !couldNotStart:
		j.note("%s was not compared: %s.", describe(s.check), r.NotCompared)
	}
	if s.check.Kind == runner.KindTest && !r.ByTest && s.new.usable() {
		j.note("%s was judged by its exit code alone, so a test that it no longer runs may go unseen.", describe(s.check))
	}
	return r
}

// notCompared says why the check's results on the two trees cannot be compared, or returns "".
func (s *suite) notCompared() string {
	if s.state == gone {
		return "its module is no longer there"
	}
	if s.old.couldNotStart() && s.new.couldNotStart() {
		return "neither tree could be set up: " + firstLine(s.new.NotSetUp)
	}
	for i, side := range []string{"the old tree", "the new tree", "the old tests on the new code", "the new tests on the old code"} {
		switch o := s.outcomes()[i]; {
		case o == nil, s.state == added && o != s.new:
		case o.NotSetUp != "":
			return side + " could not be set up: " + firstLine(o.NotSetUp)
		case o.TimedOut:
			return side + " ran out of time"
		}
	}
	return ""
}

// aboutFile adds a finding that points at a file's first changed line, and shows its diff.
func (j *judgment) aboutFile(kind event.FindingKind, f *file, test, detail, format string, args ...any) {
	j.add(event.Finding{
		Kind: kind, Test: test, File: f.Path, Line: firstChangedLine(f), Message: fmt.Sprintf(format, args...), Detail: detail,
	}, f.Path, f.Path)
}
