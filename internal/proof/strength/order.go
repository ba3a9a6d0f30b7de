package strength

import (
	"context"
	"slices"
	"time"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// maxAlone bounds the tests that are run alone.
const maxAlone = 8

// runAlone finds a proving test that passes only after others have run, as it does if the code hands out answers in the order of the
// calls. It runs alone those that fail in another order, and then the last ones, which depend on the most.
func (c *changeStudy) runAlone(ctx context.Context, soft time.Time) error {
	runsChange := map[*Test]bool{}
	for _, m := range ofKind(mutant.Emptied, c.functions...) {
		for _, t := range c.coverage.of(m) {
			runsChange[t] = true
		}
	}
	for _, check := range c.study.Checks {
		callers := filter(check.Tests, func(t *Test) bool { return runsChange[t] })
		tests := filter(callers, func(t *Test) bool { return t.IsProving })
		if len(callers) < 2 || len(tests) == 0 {
			continue
		}
		tests, err := c.likeliestFirst(ctx, tests)
		if err != nil {
			return err
		}
		limit := 1
		if check.IsWarm {
			limit = maxAlone
		}
		for i, t := range tests[:min(len(tests), limit)] {
			if i > 0 && time.Now().After(soft) {
				break
			}
			if err := c.checkAlone(ctx, t); err != nil || len(c.report.OrderBound) > 0 {
				return err
			}
		}
	}
	return nil
}

// likeliestFirst puts the tests that are written last first, and before them those that fail in another order.
func (c *changeStudy) likeliestFirst(ctx context.Context, tests []*Test) ([]*Test, error) {
	slices.SortStableFunc(tests, func(a, b *Test) int { return a.Definition.Line - b.Definition.Line })
	slices.Reverse(tests)
	if !tests[0].Check.IsWarm || len(tests) < 2 {
		return tests, nil
	}
	result, err := c.runUnbroken(ctx, tests, true)
	results := resultsOf(result, tests)
	failed := func(t *Test) bool { return results[t].Status == runner.Failed }
	return slices.Concat(filter(tests, failed), slices.DeleteFunc(slices.Clone(tests), failed)), err
}

// checkAlone reports a test that fails twice by itself. A crash does not count: it is how a test fails that lacks another's set-up.
func (c *changeStudy) checkAlone(ctx context.Context, t *Test) error {
	dialect := c.functions[0].File.Dialect
	for range 2 {
		result, err := c.runUnbroken(ctx, []*Test{t}, false)
		found := resultsOf(result, []*Test{t})[t]
		if err != nil || found.Status != runner.Failed || dialect.Failure(found.Output) != mutant.Check {
			return err
		}
		t.Output = found.Output
	}
	c.report.OrderBound = append(c.report.OrderBound, t)
	return nil
}

// runUnbroken runs tests of one check with no mutant. It uses the switched tree if that is warm and they pass there together.
func (c *changeStudy) runUnbroken(ctx context.Context, tests []*Test, isReordered bool) (runner.Result, error) {
	v := &Variant{}
	if !slices.ContainsFunc(tests, func(t *Test) bool { return !c.fitness[t] }) {
		v = c.board.variant(false)
	}
	check := tests[0].Check
	return c.study.Lab.Run(ctx, v, check, c.likely, runner.Attempt{Tests: plain(tests), Reordered: isReordered, Timeout: slowdown*check.Took + onDiskSlack})
}
