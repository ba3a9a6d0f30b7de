package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
)

// criterion is one way in which an attempt can be better than another.
type criterion struct {
	// fault is lower for the better attempt.
	fault func(event.Attempt) float64
	// why says it of the best attempt and the next.
	why func(best, next event.Attempt) string
}

// verdictOrder is best first. An attempt with no proof has the empty verdict.
var verdictOrder = []event.Verdict{event.Proven, event.Partial, event.Clean, event.Suspect, event.Unverified, event.ProofFailed, ""}

// Ranked orders the attempts by their evidence. No model's word counts, and neither does the order in which they ended.
func Ranked(attempts []event.Attempt) *event.AttemptsRanked {
	criteria := criteriaFor(attempts)
	deciding := func(a, b event.Attempt) int {
		return slices.IndexFunc(criteria, func(c criterion) bool { return c.fault(a) != c.fault(b) })
	}
	ranked := slices.SortedStableFunc(slices.Values(attempts), func(a, b event.Attempt) int {
		if at := deciding(a, b); at >= 0 {
			return cmp.Compare(criteria[at].fault(a), criteria[at].fault(b))
		}
		return 0
	})
	best, next := ranked[0], ranked[1]
	why := fmt.Sprintf("the evidence does not tell it from %s, and it has the lower number", next.Run)
	if at := deciding(best, next); at >= 0 {
		why = criteria[at].why(best, next)
	}
	return &event.AttemptsRanked{Attempts: ranked, Why: why}
}

// criteriaFor lists the criteria, of which an earlier one outweighs all later ones.
func criteriaFor(attempts []event.Attempt) []criterion {
	rivalry := newRivalry(attempts)
	return []criterion{{
		func(a event.Attempt) float64 { return faultUnless(hasPassed(a)) },
		func(_, _ event.Attempt) string { return "it is the only one that passed its proof" },
	}, {
		rivalry.fault,
		func(best, next event.Attempt) string {
			return fmt.Sprintf("its code passes %s of the other authors' tests, and that of %s passes %s", rivalry.score(best), next.Run, rivalry.score(next))
		},
	}, {
		func(a event.Attempt) float64 { return float64(slices.Index(verdictOrder, a.Verdict)) },
		func(best, next event.Attempt) string {
			return fmt.Sprintf("its proof is %s, and that of %s is %s", best.Verdict, next.Run, cmp.Or(next.Verdict, "missing"))
		},
	}, {
		func(a event.Attempt) float64 { return float64(a.Findings) },
		func(best, next event.Attempt) string {
			return fmt.Sprintf("fewer findings stand against it: %d, and %d against %s", best.Findings, next.Findings, next.Run)
		},
	}, {
		func(a event.Attempt) float64 { return float64(a.Lines) },
		func(best, next event.Attempt) string {
			return fmt.Sprintf("the tests do not tell it from %s, and it changes fewer lines of code: %d against %d", next.Run, best.Lines, next.Lines)
		},
	}}
}

func faultUnless(good bool) float64 {
	if good {
		return 0
	}
	return 1
}

// rivalry marks the attempts whose tests all built with some other attempt's code. The tests of the rest may call what only their
// own author wrote, so it is no fault of other code that they do not build with it.
type rivalry map[string]bool

func newRivalry(attempts []event.Attempt) rivalry {
	portable := rivalry{}
	for _, a := range attempts {
		for _, tests := range a.Rivals {
			portable[tests.Of] = portable[tests.Of] || tests.NotRun == 0
		}
	}
	return portable
}

// missed counts the tests that speak against the code.
func (r rivalry) missed(tests event.RivalTests) int {
	if r[tests.Of] {
		return tests.Failed + tests.NotRun
	}
	return tests.Failed
}

// fault gives each other author one vote, however many tests it wrote: the share of them that the attempt's code misses.
func (r rivalry) fault(a event.Attempt) (votes float64) {
	for _, tests := range a.Rivals {
		votes += float64(r.missed(tests)) / float64(max(tests.Total(), 1))
	}
	return votes
}

func (r rivalry) score(a event.Attempt) string {
	passed, counted := 0, 0
	for _, tests := range a.Rivals {
		passed += tests.Passed
		counted += tests.Passed + r.missed(tests)
	}
	return fmt.Sprintf("%d of %d", passed, counted)
}
