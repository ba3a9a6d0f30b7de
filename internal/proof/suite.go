package proof

import (
	"slices"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

func (s *suite) outcomes() []*outcome { return []*outcome{s.old, s.new, s.oldTests, s.newTests} }

// byTest reports whether the check is known to give results test by test.
func (s *suite) byTest() bool { return slices.ContainsFunc(s.outcomes(), (*outcome).byTest) }

// align expects results by test of every run of the check, if any one of them gave such results.
func (s *suite) align() {
	if s.byTest() {
		for _, o := range s.outcomes() {
			o.expectResults()
		}
	}
}

// decidingOutcome chooses between the new tree's results under the old and the new command or scripts. The original decides,
// unless the delivered one only adds to it, or is the only one that still fits the tree.
func (s *suite) decidingOutcome() *outcome {
	original := s.original
	delivered := s.delivered
	switch {
	case !delivered.usable():
		return original
	case s.check.Kind != runner.KindTest:
		bothPass := original.succeeded() && delivered.succeeded()
		oldCommandComplains := s.state == revised && original.usable() && len(original.Complaints) > 0
		if bothPass || oldCommandComplains {
			return original
		}
		return delivered
	case !original.ByTest && !delivered.ByTest && s.state == unchanged:
		return delivered // an exit code cannot tell a broken change from an outdated Makefile
	case !delivered.ByTest || len(delivered.Tests) == 0:
		return original
	case !original.usable() || len(original.Tests) == 0 || len(original.Broken) > len(delivered.Broken):
		return delivered
	case len(s.hiddenTests()) == 0 && !original.unexplained():
		return delivered
	}
	return original
}

// hiddenTests returns the tests that the original command or scripts run or fail, and the delivered ones do not.
func (s *suite) hiddenTests() []runner.Test {
	if s.original == nil || s.delivered == nil {
		return nil
	}
	return filter(s.original.leaves(), func(t runner.Test) bool {
		stoppedRunning := t.Status != runner.Skipped && !s.delivered.ran(t)
		stoppedFailing := t.Status == runner.Failed && !s.delivered.failed(t)
		return stoppedRunning || stoppedFailing
	})
}

// suite is one check and what its runs gave. A run that did not happen is nil.
type suite struct {
	check  runner.Check
	origin string
	state  checkState
	// revision is the new tree's command, for a check that is revised.
	revision runner.Check

	// units are those that the proof is limited to. Nil means all.
	units []string
	// lacksNeighbours is set if those units may fail without the others.
	lacksNeighbours bool
	// old and new are each tree's own results. oldTests ran on the new code, and newTests on the old.
	old, new, oldTests, newTests *outcome
	// sparing is set for as long as some tests may be spared the run on the old code.
	sparing *sparing
	// oldAhead is the whole old tree, in case no test can be spared. oldTestsAhead began before its units were certain.
	oldAhead, oldTestsAhead *headStart
	// probed is the run of the new tree with probes, whose results may differ from those that stand.
	probed *outcome
	// original and delivered are the new tree's results under the old and the new command or scripts, if those
	// differ. One of them is new.
	original, delivered *outcome
}

func (s *suite) inScope(unit string) bool { return s.units == nil || slices.Contains(s.units, unit) }

// isRetiredLinter reports whether the change drops the settings by which a linter was detected.
func (s *suite) isRetiredLinter() bool {
	return s.check.Kind == runner.KindLint && s.origin == detected && s.state == dropped
}

// tested reports whether some test ran on the new code.
func (s *suite) tested() bool {
	return s.new.usable() && slices.ContainsFunc(s.new.Tests, func(t runner.Test) bool { return s.new.ran(t) && t.Obstacle == "" })
}

// wasFlaky reports whether a test was found flaky in any of the suite's runs.
func (s *suite) wasFlaky(t runner.Test) bool {
	return slices.ContainsFunc(s.outcomes(), func(o *outcome) bool { return o.isFlaky(t) })
}
