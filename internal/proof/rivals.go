package proof

import (
	"context"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/git/workspace"
)

// namedFailures bounds the failing tests that one result names.
const namedFailures = 5

// Rival is one of several changes that were made for the same task.
type Rival struct {
	Name       string
	Base, Tree string
	// Proving is as in the change's own proof.
	Proving []string
}

// Exchange runs each rival's proving tests on the code of every other. It returns the results by the name of the code's rival.
func (p *Prover) Exchange(ctx context.Context, rivals []Rival) (map[string][]event.RivalTests, error) {
	var err error
	changes := make([]*change, len(rivals))
	for i, rival := range rivals {
		if changes[i], err = p.compare(ctx, rival.Base, rival.Tree); err != nil {
			return nil, err
		}
	}
	results := map[string][]event.RivalTests{}
	for i, tester := range rivals {
		if len(rivals) < 2 || len(tester.Proving) == 0 {
			continue
		}
		onEach, err := p.tryOnOthers(ctx, tester, changes[i], changes)
		if err != nil {
			return nil, err
		}
		for j, tests := range onEach {
			if tests.Total() > 0 {
				results[rivals[j].Name] = append(results[rivals[j].Name], *tests)
			}
		}
	}
	return results, nil
}

// tryOnOthers returns, for each of all the changes, how the tester's tests do on its code. That is nothing for the tester's own.
func (p *Prover) tryOnOthers(ctx context.Context, tester Rival, own *change, all []*change) ([]*event.RivalTests, error) {
	packages, err := p.newPackageSource(ctx, tester.Base, tester.Tree)
	if err != nil {
		return nil, err
	}
	t := &trial{Prover: p, packageSource: packages, change: own}
	results := make([]*event.RivalTests, len(all))
	for i := range results {
		results[i] = &event.RivalTests{Of: tester.Name}
	}
	for _, s := range p.policy.choose(own, nil) {
		home, tests, err := t.findProvingTests(ctx, s, tester)
		if err != nil {
			return nil, err
		}
		var runs []step
		for i, other := range all {
			if other != own && len(tests) > 0 {
				runs = append(runs, func(ctx context.Context) error { return t.tryOn(ctx, other, home, tests, results[i]) })
			}
		}
		if err := together(ctx, runs...); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// findProvingTests runs a suite on the tester's own tree, to learn which of its tests are the proving ones.
func (t *trial) findProvingTests(ctx context.Context, s *suite, tester Rival) (home *outcome, tests []runner.Test, err error) {
	if s.check.Kind != runner.KindTest || s.state == gone {
		return nil, nil, nil
	}
	if err := t.narrow(ctx, s); err != nil || s.units != nil && len(s.units) == 0 {
		return nil, nil, err
	}
	j := job{tree: tester.Tree, check: s.check, selection: runner.Selection{Units: s.units}, what: "on the code of " + tester.Name}
	if s.state == revised {
		j.check = s.revision
	}
	if home, err = t.cachedOrRun(ctx, j, fromMemory); err != nil {
		return nil, nil, err
	}
	isProving := func(test runner.Test) bool {
		return home.passed(test) && slices.Contains(tester.Proving, t.opts.Mask(test.Name))
	}
	return home, filter(home.leaves(), isProving), nil
}

// tryOn runs tests that passed at home on another change's code, and adds their results.
func (t *trial) tryOn(ctx context.Context, other *change, home *outcome, tests []runner.Test, results *event.RivalTests) error {
	tree, err := t.opts.Workspace.Compose(ctx, other.new.id, t.change.testEditsFor(other))
	if err != nil {
		return err
	}
	j := job{tree: tree, check: home.job.check, isCrossed: true, timeLimit: t.limitForHanging(home), what: "with the tests of " + results.Of + " on another attempt's code"}
	if home.ByTest {
		j.selection.Units = unitsOf(tests)
	}
	away, err := t.cachedOrRun(ctx, j, fromMemory)
	if err != nil {
		return err
	}
	if err := t.retry(ctx, away, filter(away.failures(), home.passed), 1); err != nil {
		return err
	}
	for _, test := range tests {
		// A test that fails before it reaches its subtests has no results for them.
		failsEarly := away.status(test) == "" && away.failed(home.rootOf(test))
		switch {
		case away.passed(test):
			results.Passed++
		case away.failed(test), failsEarly, away.TimedOut:
			results.Failed++
			if len(results.Failing) < namedFailures {
				results.Failing = append(results.Failing, t.opts.Mask(test.Name))
			}
		default:
			results.NotRun++
		}
	}
	return nil
}

// testEditsFor returns the edits that give the other change's tree this change's tests in place of its own.
func (c *change) testEditsFor(other *change) []workspace.Edit {
	itsOwn := other.where(func(f *file) bool { return f.parts.Tests })
	edits := crossEdits(itsOwn, other.old.id, func(f *file) (code, tests, harness []byte) { return f.New, f.Old, f.New })
	for _, f := range c.where((*file).crosses) {
		if f.role != source.Code && f.role != source.Mixed {
			edits = append(edits, workspace.Edit{Path: f.Path, From: c.new.id})
			continue
		}
		code := other.new.read(f.Path)
		if content, ok := ecosystem.Cross(f.Path, code, f.New, code); ok && code != nil {
			edits = append(edits, workspace.Edit{Path: f.Path, Content: nonNil(content)})
		}
	}
	return edits
}
