package strength

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
)

const (
	// maxSecondChances is how many fine mutants are tried before the soft limit counts, where they can still change a verdict.
	maxSecondChances = 8
	// maxHunks is how many places outside functions are taken back for a verdict.
	maxHunks = 8
)

// changeStudy breaks the changed code, and runs the new tests.
type changeStudy struct {
	*rig
	functions, outside []*mutant.Target
	// noticing marks the tests that have noticed some mutant.
	noticing map[*Definition]bool
}

func newChangeStudy(study Study, report *Report) *changeStudy {
	c := &changeStudy{noticing: map[*Definition]bool{}}
	for _, t := range study.Plan.targets {
		if t.Function != nil {
			c.functions = append(c.functions, t)
		} else {
			c.outside = append(c.outside, t)
		}
	}
	// Beside a function, imports and exports only serve that.
	if len(c.functions) > 0 {
		c.outside = filter(c.outside, func(t *mutant.Target) bool { return !t.Excused })
	}
	c.rig = newRig(study, report, newCoverage(study.Plan, study.Checks), mutantsOf(study.Plan.targets))
	return c
}

// isInDoubt reports whether a test may turn out hollow: it is fresh or would prove the change, and has noticed nothing yet.
func (c *changeStudy) isInDoubt(t *Test) bool { return t.isFocus() && !c.noticing[t.Definition] }

// isProven reports whether some proving test has noticed a mutant.
func (c *changeStudy) isProven() bool {
	return slices.ContainsFunc(c.coverage.all, func(t *Test) bool { return t.IsProving && c.noticing[t.Definition] })
}

// attempt tries a mutant with the given tests, and credits those that notice it.
func (c *changeStudy) attempt(ctx context.Context, m *mutant.Mutant, tests []*Test) error {
	err := c.try(ctx, m, tests, c.isInDoubt)
	c.credit(m)
	return err
}

func (c *changeStudy) credit(m *mutant.Mutant) {
	for _, t := range c.noticers(m) {
		c.noticing[t.Definition] = true
	}
}

// attemptEach tries the mutants, the switched ones first, since each other one needs a tree of its own. A mutant whose
// target is settled is run only by the tests that are still in doubt.
func (c *changeStudy) attemptEach(ctx context.Context, mutants []*mutant.Mutant, isSettled func(*mutant.Target) bool) error {
	for _, m := range slices.Concat(filter(mutants, c.board.holds), filter(mutants, func(m *mutant.Mutant) bool { return !c.board.holds(m) })) {
		tests := c.coverage.of(m)
		if isSettled(m.Target) {
			tests = filter(tests, c.isInDoubt)
		}
		if err := c.attempt(ctx, m, tests); err != nil {
			return err
		}
	}
	return nil
}

// judge finds out which functions are noticed, and which tests notice.
func (c *changeStudy) judge(ctx context.Context) error {
	isSettled := func(t *mutant.Target) bool { return t.Excused || c.isTargetNoticed(t) }
	for _, kind := range []mutant.Kind{mutant.Emptied, mutant.TakenBack, mutant.Refilled} {
		if err := c.attemptEach(ctx, ofKind(kind, c.functions...), isSettled); err != nil {
			return err
		}
	}
	c.creditOldCode()
	if err := c.giveSecondChances(ctx); err != nil {
		return err
	}
	var hunks []*mutant.Mutant
	if slices.ContainsFunc(c.coverage.all, func(t *Test) bool { return t.IsProving && c.isInDoubt(t) }) {
		hunks = ofKind(mutant.TakenBack, c.outside...)
	}
	if err := c.attemptEach(ctx, hunks[:min(len(hunks), maxHunks)], func(*mutant.Target) bool { return true }); err != nil {
		return err
	}
	return c.confirm(ctx)
}

// creditOldCode lets the run on the old code stand in for an old body that does not build in its new surroundings, as after a
// parameter was renamed.
func (c *changeStudy) creditOldCode() {
	for _, m := range filter(ofKind(mutant.TakenBack, c.functions...), func(m *mutant.Mutant) bool { return c.records[m].isUnbuilt }) {
		for _, t := range filter(c.coverage.of(m), func(t *Test) bool { return t.OldOutput != nil }) {
			c.records[m].results[t] = m.Target.File.Dialect.Failure(*t.OldOutput)
		}
		c.credit(m)
	}
}

// isTargetNoticed applies the rule for a function. A fine mutant counts only where emptying it gave no clear answer.
func (c *changeStudy) isTargetNoticed(t *mutant.Target) bool {
	return slices.ContainsFunc(t.Mutants, func(m *mutant.Mutant) bool {
		return (m.Kind != mutant.Fine || c.isUnclear(t)) && c.isNoticed(m)
	})
}

// isUnclear reports whether a function cannot be emptied, or only tests that seem to check no value then fail.
func (c *changeStudy) isUnclear(t *mutant.Target) bool {
	return !slices.ContainsFunc(ofKind(mutant.Emptied, t), func(m *mutant.Mutant) bool { return !c.records[m].isUnbuilt && !c.hasFailure(m) })
}

// giveSecondChances tries fine mutants for the functions that are unclear, and for the proving tests while none has noticed
// anything: a test that expects nothing to happen passes when a function is emptied.
func (c *changeStudy) giveSecondChances(ctx context.Context) error {
	isSettled := func(t *mutant.Target) bool { return needsNoTest(t) || !c.isUnclear(t) || c.isTargetNoticed(t) }
	tried := 0
	for _, m := range inTurns(c.functions) {
		tests := c.coverage.of(m)
		mayProve := !c.isProven() && slices.ContainsFunc(tests, func(t *Test) bool { return t.IsProving && t.Definition.Assertions == mutant.OfValues })
		if len(tests) == 0 || isSettled(m.Target) && !mayProve || tried == maxSecondChances {
			continue
		}
		tried++
		if err := c.attemptEach(ctx, []*mutant.Mutant{m}, isSettled); err != nil {
			return err
		}
	}
	return nil
}

// tryFine tries the mutants that only show gaps. An untested function needs none.
func (c *changeStudy) tryFine(ctx context.Context) error {
	targets := filter(c.functions, func(t *mutant.Target) bool { return !t.Excused && (c.isTargetNoticed(t) || c.isUnclear(t)) })
	if len(c.functions) == 0 {
		targets = filter(c.outside, func(t *mutant.Target) bool { return !t.Excused })
	}
	mutants := slices.Concat(inTurns(targets), ofKind(mutant.TakenBack, targets...))
	if len(c.functions) == 0 {
		mutants = slices.Concat(ofKind(mutant.TakenBack, targets...), inTurns(targets))
	}
	return c.attemptEach(ctx, mutants, func(*mutant.Target) bool { return false })
}
