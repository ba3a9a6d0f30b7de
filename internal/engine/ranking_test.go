package engine

import (
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

func TestAttemptsAreRankedByTheirEvidenceInEveryOrder(t *testing.T) {
	passed := func(run string, verdict event.Verdict, lines int, rivals ...event.RivalTests) event.Attempt {
		return event.Attempt{Run: run, Outcome: event.Outcome{Status: event.Succeeded}, Verdict: verdict, Lines: lines, Rivals: rivals}
	}
	failed := func(run string, findings int) event.Attempt {
		return event.Attempt{Run: run, Outcome: event.Outcome{Status: event.Failed}, Verdict: event.ProofFailed, Findings: findings}
	}
	type tests = event.RivalTests
	for name, c := range map[string]struct {
		// attempts has the best first.
		attempts []event.Attempt
		why      string
	}{
		"a pass beats a failure": {[]event.Attempt{passed("a", event.Clean, 90), failed("b", 1)}, "the only one that passed"},
		"the others' tests beat the verdict and the size": {[]event.Attempt{
			passed("a", event.Partial, 90, tests{Of: "b", Passed: 1}),
			passed("b", event.Proven, 1, tests{Of: "a", Passed: 1, Failed: 1}),
		}, "passes 1 of 1 of the other authors' tests, and that of b passes 1 of 2"},
		"many tests are one vote": {[]event.Attempt{
			passed("a", event.Proven, 9, tests{Of: "b", Passed: 90, Failed: 10}),
			passed("b", event.Proven, 1, tests{Of: "a", Passed: 1, Failed: 1}),
		}, "passes 90 of 100"},
		"tests of a private helper count against nobody": {[]event.Attempt{
			passed("a", event.Proven, 9, tests{Of: "b", NotRun: 5}),
			passed("b", event.Proven, 1, tests{Of: "a", Passed: 9, Failed: 1}),
		}, "passes 0 of 0"},
		"code that lacks what two others agree on loses": {[]event.Attempt{
			passed("a", event.Proven, 8, tests{Of: "b", Passed: 1}, tests{Of: "c", Passed: 1}),
			passed("b", event.Proven, 9, tests{Of: "a", Passed: 1}, tests{Of: "c", Passed: 1}),
			passed("c", event.Proven, 1, tests{Of: "a", NotRun: 1}, tests{Of: "b", NotRun: 1}),
		}, "fewer lines of code: 8 against 9"},
		"then the verdict":  {[]event.Attempt{passed("a", event.Proven, 9), passed("b", event.Suspect, 1)}, "that of b is suspect"},
		"then the findings": {[]event.Attempt{failed("a", 1), failed("b", 3)}, "fewer findings"},
	} {
		reversed := slices.Clone(c.attempts)
		slices.Reverse(reversed)
		for _, order := range [][]event.Attempt{c.attempts, reversed} {
			if ranked := Ranked(order); ranked.Attempts[0].Run != "a" || !strings.Contains(ranked.Why, c.why) {
				t.Errorf("%s: %s won, as %s", name, ranked.Attempts[0].Run, ranked.Why)
			}
		}
	}
}
