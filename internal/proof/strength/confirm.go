package strength

import (
	"context"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// confirm empties on disk, all at once, the functions that seem to be untested. Probes and the switch miss a process that a test
// starts with an environment of its own, a test that uses what another has computed, and code that runs during the build.
func (c *changeStudy) confirm(ctx context.Context) error {
	doubted := filter(ofKind(mutant.Emptied, c.functions...), func(m *mutant.Mutant) bool {
		isWanted := !needsNoTest(m.Target) || slices.ContainsFunc(c.coverage.all, func(t *Test) bool { return t.IsProving && c.isInDoubt(t) })
		return isWanted && !c.isTargetNoticed(m.Target) && !c.isUnclear(m.Target)
	})
	for _, check := range c.study.Checks {
		tests := filter(check.Tests, func(t *Test) bool {
			isWorthIt := check.Took <= usualTime || t.isFocus() || c.isUnfit(t)
			// A test that probes disturbed reads the source, and would take the written mutants for a change.
			return isWorthIt && slices.ContainsFunc(doubted, func(m *mutant.Mutant) bool { return c.board.holds(m) && !t.IsBlind || !c.hasResults(m, []*Test{t}) })
		})
		if len(tests) == 0 {
			continue
		}
		if err := c.confirmWith(ctx, doubted, tests); err != nil {
			return err
		}
	}
	return nil
}

// confirmWith runs tests of one check with all the mutants at once. If any fails, it halves the mutants to find the cause.
func (c *changeStudy) confirmWith(ctx context.Context, mutants []*mutant.Mutant, tests []*Test) error {
	if len(mutants) == 1 {
		return c.confirmOne(ctx, mutants[0], tests)
	}
	result, err := c.attemptOnDisk(ctx, tests, mutants)
	if err != nil {
		return err
	}
	// Where they do not build together, the probes are believed.
	results := resultsOf(result, tests)
	unsettled := filter(tests, func(t *Test) bool { return results[t].Status == runner.Failed || result.TimedOut })
	for _, m := range mutants {
		c.records[m].isContested = len(unsettled) > 0
		for _, t := range filter(tests, func(t *Test) bool { return results[t].Status == runner.Passed }) {
			c.records[m].results[t] = 0
		}
	}
	if len(unsettled) == 0 {
		return nil
	}
	half := len(mutants) / 2
	if err := c.confirmWith(ctx, mutants[:half], unsettled); err != nil {
		return err
	}
	return c.confirmWith(ctx, mutants[half:], unsettled)
}

// confirmOne keeps what was known of a mutant if it does not build on disk.
func (c *changeStudy) confirmOne(ctx context.Context, m *mutant.Mutant, tests []*Test) error {
	rec := c.records[m]
	known := maps.Clone(rec.results)
	err := c.runOnDisk(ctx, tests, m)
	if rec.isUnbuilt {
		rec.results = known
		rec.isUnbuilt = false
	}
	rec.isContested = err != nil
	c.credit(m)
	return err
}
