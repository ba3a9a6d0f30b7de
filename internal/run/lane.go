package run

import (
	"bytes"
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/proof"
)

// claim asks the loop for files outside the lane's paths. It asks only for those that a command would write: lock files and generated ones.
func (r *Run) claim(ctx context.Context, c engine.Claim) error {
	var trees []fs.FS
	for _, tree := range []string{r.receipt().BaseTree, r.state.Tree()} {
		files, err := r.site.Files.TreeFS(ctx, tree)
		if err != nil {
			r.haltOn(err)
			return nil
		}
		trees = append(trees, files)
	}
	wanted := slices.DeleteFunc(c.Paths, func(file string) bool {
		return !ecosystem.IsWrittenByPackageManager(file) && !isGenerated(trees, path.Join(r.site.Files.Prefix(), file))
	})
	claimed := &event.PathsClaimed{Tree: r.state.Tree(), Granted: []string{}}
	if r.options.Claim != nil && len(wanted) > 0 {
		claimed.Granted = r.options.Claim(wanted)
	} else if r.state.Setup.Role != "" {
		claimed.Granted = wanted // a job has no loop to ask; its planner asks when the work comes back
	}
	return r.record(claimed)
}

// isGenerated goes by the first of the trees that has the file, so that writing the mark into an ordinary file gains nothing.
func isGenerated(trees []fs.FS, file string) bool {
	const headBytes = 1024
	for _, tree := range trees {
		content, err := fs.ReadFile(tree, file)
		if err != nil {
			continue
		}
		head := bytes.ToLower(content[:min(len(content), headBytes)])
		says := func(words string) bool { return bytes.Contains(head, []byte(words)) }
		return says("@generated") || says("generated") && says("do not edit")
	}
	return false
}

// failingKinds are the findings that show a test to be red.
var failingKinds = []event.FindingKind{event.Regression, event.NewTestFails, event.BuildFailed, event.StillFailing, event.PreExisting}

// checkRed runs a tree in which only tests have changed, for a lane that must see a test fail before it writes code.
func (r *Run) checkRed(ctx context.Context, c engine.CheckRed) error {
	p, err := r.awaitProof(ctx, proof.Request{Base: r.receipt().BaseTree, Tree: c.Tree, Scope: event.Full, LeavesChangeWhole: true})
	if p == nil {
		return err
	}
	red := &event.RedChecked{Tree: c.Tree, Failing: []string{}}
	for _, f := range p.Findings {
		switch {
		case !slices.Contains(failingKinds, f.Kind):
		case f.Test != "":
			red.Failing = append(red.Failing, f.Test)
		default:
			red.Unbuilt = true
		}
	}
	return r.record(red)
}
