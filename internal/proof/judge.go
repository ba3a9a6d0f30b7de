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
	// vanished holds the checks that lost a test whose source is still there.
	vanished map[*suite]bool
	// alarms holds the failures that stand against the change although it left their tests as they were.
	alarms map[alarm]bool
	// reaches spares working out again whether a file's tests may reach the change.
	reaches map[string]bool
}

// alarm is a test's failure in one run.
type alarm struct {
	in *outcome
	testKey
}

// judgeTests judges what the test checks gave.
func judgeTests(c *change, all []*suite) *judgment {
	j := &judgment{vanished: map[*suite]bool{}, alarms: map[alarm]bool{}, reaches: map[string]bool{}}
	j.suites = filter(all, func(s *suite) bool { return s.check.Kind == runner.KindTest && j.counts(s) })
	j.lineage = trace(c, j.suites)
	for _, s := range j.suites {
		j.findProving(s)
	}
	for _, s := range j.suites {
		j.judgeDepartures(s)
		j.judgeSkips(s)
		j.judgeRun(s)
		j.judgeOldForms(s)
		j.judgeFlakes(s)
	}
	return j
}

// judge returns the proof without its findings, and the findings, whose diffs the caller adds.
func judge(c *change, all []*suite) (*event.Proof, []finding) {
	j := judgeTests(c, all)
	all = filter(all, j.counts)
	for _, s := range all {
		j.judgeCommand(s)
		if s.check.Kind != runner.KindTest {
			j.judgeComplaints(s)
		}
	}
	j.judgeSources()
	j.reportIgnored(c.neededIgnored)
	j.judgeSilence()
	j.judgeUntakenTests()

	proof := &event.Proof{Base: c.old.id, Tree: c.new.id, Scope: event.Full, Checks: []event.CheckReport{}, Proving: j.provingNames()}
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

// counts sets aside a model's command that gives no results by test: "true" would pass for a check.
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
	case len(j.proving) > 0:
		return event.Proven
	case !slices.ContainsFunc(j.suites, (*suite).tested):
		j.note("No test ran.")
		return event.Unverified
	}
	return event.Clean
}

// tested reports whether some test ran on the new code.
func (s *suite) tested() bool {
	return s.new.usable() && slices.ContainsFunc(s.new.Tests, func(t runner.Test) bool { return s.new.ran(t) && t.Obstacle == "" })
}

// judgeSilence fails a proof in which no test ran although the user named a check or the change brings tests.
// In a project that simply has none, the proof is unverified.
func (j *judgment) judgeSilence() {
	if slices.ContainsFunc(j.suites, (*suite).tested) {
		return
	}
	for i, f := range j.list {
		j.list[i].Reaches = f.Reaches || f.Kind == event.NotRun && j.anyFile((*file).matters)
	}
	if j.found(func(k event.FindingKind) bool { return k == event.StillFailing }) && !j.found(event.FindingKind.Fails) {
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

func (j *judgment) findProving(s *suite) {
	if !s.new.usable() || !s.byTest() && s.check.Runner != "" {
		return // a known runner that reports no tests has run none
	}
	for _, t := range s.new.leaves() {
		if now := (result{s, t}); t.Status == runner.Passed && !s.flaked(t) && j.failsOnOldCode(now) {
			j.proving = append(j.proving, now)
		}
	}
}

func (s *suite) flaked(t runner.Test) bool {
	return slices.ContainsFunc(s.outcomes(), func(o *outcome) bool { return o.isFlaky(t) })
}

// failsOnOldCode reports whether a test that passes now fails on the old code, in a form that passes on the new.
func (j *judgment) failsOnOldCode(now result) bool {
	s := now.suite
	before, existed := j.predecessor(now)
	if !existed {
		before = now
	}
	baseline := before.suite.old
	failedBefore := baseline.usable() &&
		(baseline.failed(before.Test) || baseline.broken(before.Unit) && baseline.status(before.Test) == "")
	crossed := s.newTests != nil && (s.newTests.covers(now.Unit) || !s.newTests.usable())
	switch {
	case failedBefore && before.suite.oldTests.passed(before.Test) && !before.suite.flaked(before.Test):
		return true
	case !crossed:
		return failedBefore && !j.rewritten(now)
	case s.newTests.status(now.Test) != "" && (s.newTests.usable() || s.newTests.TimedOut && j.rewritten(now)):
		return s.newTests.failed(now.Test)
	case s.newTests.broken(now.Unit) || s.fate == added && !s.newTests.TimedOut:
		return j.rewritten(now) || failedBefore
	}
	// A test inside a new file of code has no place in the old tree.
	f := j.byPath[j.define(j.new, now.Test).file]
	return f != nil && f.added() && f.parts.Code && j.rewritten(now)
}

func (j *judgment) provingNames() []string {
	names := []string{}
	for _, r := range j.proving[:min(len(j.proving), maxProving)] {
		names = append(names, r.Name)
	}
	return names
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

func (j *judgment) aboutCheck(kind event.FindingKind, s *suite, detail, format string, args ...any) {
	j.add(event.Finding{Kind: kind, Message: fmt.Sprintf(format, args...), Detail: detail}, s.check.Dir+"\x00"+s.check.Command)
}

func (s *suite) count(total *event.Counts, o *outcome) {
	if !o.byTest() {
		return
	}
	for _, t := range o.leaves() {
		switch {
		case !s.inScope(t.Unit):
		case t.Status == runner.Passed:
			total.Passed++
		case t.Status == runner.Failed && !s.isHindered(t):
			total.Failed++
		default:
			total.Skipped++
		}
	}
}

func (j *judgment) report(s *suite) event.CheckReport {
	r := event.CheckReport{
		Kind: string(s.check.Kind), Command: s.check.Command, Dir: s.check.Dir, Runner: s.check.Runner,
		Origin: s.origin, ByTest: s.byTest(), NotCompared: s.notCompared(),
	}
	switch idle := s.new != nil && s.new.NotSetUp != ""; {
	case idle && s.check.Kind != runner.KindTest:
		j.note("%s was left out: %s.", describe(s.check), firstLine(s.new.NotSetUp))
	case r.NotCompared != "" && s.fate != gone && !idle:
		j.note("%s was not compared: %s.", describe(s.check), r.NotCompared)
	}
	if s.check.Kind == runner.KindTest && !r.ByTest && s.new.usable() {
		j.note("%s was judged by its exit code alone, so a test that it no longer runs may go unseen.", describe(s.check))
	}
	return r
}

func (s *suite) notCompared() string {
	if s.fate == gone {
		return "its module is no longer there"
	}
	if s.old != nil && s.old.NotSetUp != "" && s.new != nil && s.new.NotSetUp != "" {
		return "neither tree could be set up: " + firstLine(s.new.NotSetUp)
	}
	for i, side := range []string{"the old tree", "the new tree", "the old tests on the new code", "the new tests on the old code"} {
		switch o := s.outcomes()[i]; {
		case o == nil, s.fate == added && o != s.new:
		case o.NotSetUp != "":
			return side + " could not be set up: " + firstLine(o.NotSetUp)
		case o.TimedOut:
			return side + " ran out of time"
		}
	}
	return ""
}
