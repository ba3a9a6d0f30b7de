package proof

import (
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// findProving collects the tests of a check that pass on the new code and fail on the old.
func (j *judgment) findProving(s *suite) {
	if !s.new.usable() {
		return
	}
	if !s.byTest() && s.check.Runner != "" {
		return // a known runner that reports no tests has run none
	}
	for _, t := range s.new.leaves() {
		now := result{s, t}
		if t.Status == runner.Passed && !s.wasFlaky(t) && j.failsOnOldCode(now) {
			j.proving = append(j.proving, now)
		}
	}
}

// failsOnOldCode reports whether a test that passes now fails on the old code, in a form that passes on the new.
func (j *judgment) failsOnOldCode(now result) bool {
	s := now.suite
	before, existed := j.predecessor(now)
	if !existed {
		before = now
	}
	failedBefore := before.suite.old.failedOrDidNotBuild(before.Test)
	oldFormPassesNow := before.suite.oldTests.passed(before.Test) && !before.suite.wasFlaky(before.Test)
	if failedBefore && oldFormPassesNow {
		return true
	}

	onOldCode := s.newTests
	wasCrossed := onOldCode != nil && (onOldCode.covers(now.Unit) || !onOldCode.usable())
	if !wasCrossed {
		return failedBefore && !j.rewritten(now)
	}
	// A run that timed out is believed only of a new or edited test, which may be the one that hangs on the old code.
	isBelieved := onOldCode.usable() || (onOldCode.TimedOut && j.rewritten(now))
	if isBelieved && onOldCode.status(now.Test) != "" {
		return onOldCode.failed(now.Test)
	}
	isNewCheck := s.state == added && !onOldCode.TimedOut
	if isNewCheck || onOldCode.broken(now.Unit) {
		return j.rewritten(now) || failedBefore
	}
	// A test inside a new file of code, or in the comment of a new function, has no place in the old tree.
	f := j.byPath[j.define(j.new, now.Test).file]
	return f != nil && (f.added() || !existed) && f.parts.Code && j.rewritten(now)
}

func (j *judgment) provingNames() []string {
	names := []string{}
	for _, r := range j.proving[:min(len(j.proving), maxProving)] {
		names = append(names, r.Name)
	}
	return names
}
