package proof

import (
	"context"
	"io/fs"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// TestRun is what one check gave.
type TestRun struct {
	Check runner.Check
	runner.Result
	// Declared is set for a command that the user named.
	Declared bool
}

// Picker says what to run of a check that was detected in a tree, or that nothing of it is wanted.
type Picker func(tree fs.FS, check runner.Check) (selection runner.Selection, wanted bool)

// RunTests runs one tree's test checks as a proof would, and judges nothing. A declared check is run whole.
// The notes say how the copy differs from the checkout, and what the sandbox denied.
func (p *Prover) RunTests(ctx context.Context, tree string, pick Picker) (runs []TestRun, notes []string, err error) {
	return p.runChecks(ctx, tree, pick, runner.KindTest)
}

// RunAll runs every test, build and lint of one tree, in the way of RunTests.
func (p *Prover) RunAll(ctx context.Context, tree string) (runs []TestRun, notes []string, err error) {
	all := func(fs.FS, runner.Check) (runner.Selection, bool) { return runner.Selection{}, true }
	return p.runChecks(ctx, tree, all, runner.KindTest, runner.KindBuild, runner.KindLint)
}

func (p *Prover) runChecks(ctx context.Context, tree string, pick Picker, kinds ...runner.Kind) (runs []TestRun, notes []string, err error) {
	files, err := p.opts.Workspace.TreeFS(ctx, tree)
	if err != nil {
		return nil, nil, err
	}
	t, err := p.newTrial(ctx)
	if err != nil {
		return nil, nil, err
	}
	found := ecosystem.Detect(files)
	for _, kind := range kinds {
		checks, origin := p.policy.checks(files, kind, found)
		for _, check := range checks {
			j := job{tree: tree, check: check, what: "on the working tree"}
			wanted := true
			if origin == detected {
				j.selection, wanted = pick(files, check)
				wanted = wanted && p.policy.owns(check)
			}
			if !wanted {
				continue
			}
			o, err := t.cachedOrRun(ctx, j, fromMemory)
			if err != nil {
				return nil, nil, err
			}
			check.Command = p.opts.Mask(check.Command)
			runs = append(runs, TestRun{check, o.Result, origin == declared})
		}
	}
	notes = t.notes.all()
	for i, note := range notes {
		notes[i] = p.opts.Mask(note)
	}
	return runs, notes, nil
}
