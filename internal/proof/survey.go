package proof

import (
	"context"
	"io/fs"

	"github.com/tenon/tenon/internal/proof/ecosystem"
	"github.com/tenon/tenon/internal/proof/runner"
)

// TestRun is what one test check gave.
type TestRun struct {
	Check runner.Check
	runner.Result
}

// Picker says what to run of a check that was detected in a tree, or that nothing of it is wanted.
type Picker func(tree fs.FS, check runner.Check) (selection runner.Selection, wanted bool)

// RunTests runs one tree's test checks as a proof would, and judges nothing. A declared check is run whole.
// The notes say how the copy differs from the checkout, and what the sandbox denied.
func (p *Prover) RunTests(ctx context.Context, tree string, pick Picker) (runs []TestRun, notes []string, err error) {
	files, err := p.opts.Workspace.TreeFS(ctx, tree)
	if err != nil {
		return nil, nil, err
	}
	t := p.newTrial(ctx)
	checks, origin := p.policy.checks(files, runner.KindTest, ecosystem.Detect(files))
	for _, check := range checks {
		j, wanted := job{tree: tree, check: check, what: "on the working tree"}, true
		if origin == detected {
			j.selection, wanted = pick(files, check)
			wanted = wanted && p.policy.owns(check)
		}
		if !wanted {
			continue
		}
		o, err := t.recall(ctx, j, fromMemory)
		if err != nil {
			return nil, nil, err
		}
		check.Command = p.opts.Mask(check.Command)
		runs = append(runs, TestRun{check, o.Result})
	}
	notes = p.notes.all()
	for i, note := range notes {
		notes[i] = p.opts.Mask(note)
	}
	return runs, notes, nil
}
