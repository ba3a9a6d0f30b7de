package proof

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/git/scratch/ignored"
)

// Git will not commit an ignored file, so a change that needs one works here and nowhere else.

// withNewlyIgnored judges a failed change again, together with the ignored source files that the run wrote. It returns
// nil unless those make the difference.
func (p *Prover) withNewlyIgnored(ctx context.Context, req Request, s *packageSource) (*event.Proof, error) {
	edits, err := p.copies.NewlyIgnored(ctx, s.stock)
	if err != nil || len(edits) == 0 {
		return nil, err
	}
	whole := req
	if whole.Tree, err = p.opts.Workspace.Compose(ctx, req.Tree, edits); err != nil {
		return nil, err
	}
	var names []string
	for _, edit := range edits {
		names = append(names, edit.Path)
	}
	proof, err := p.prove(ctx, whole, s, names)
	if err != nil || proof.Verdict == event.ProofFailed {
		return nil, err
	}
	proof.Tree = req.Tree
	return proof, nil
}

// findNeededIgnored returns the ignored source files that the change begins to mention, if the new tests fail without
// them and the old ones do not.
func (t *trial) findNeededIgnored(ctx context.Context) ([]string, error) {
	stock := t.packageSource.stock
	candidates := slices.Clone(stock.Files)
	for _, f := range stock.Saved {
		candidates = append(candidates, f.Path)
	}
	candidates = filter(candidates, func(name string) bool { return ignored.IsSource(name) && t.change.mayNewlyNeed(name) })
	if len(candidates) == 0 {
		return nil, nil
	}
	for _, s := range filter(t.suites, (*suite).tested) {
		newNeeds, err := t.needs(ctx, s.new, candidates)
		if err != nil {
			return nil, err
		}
		oldNeeds := false
		if newNeeds && s.old.usable() {
			oldNeeds, err = t.needs(ctx, s.old, candidates)
		}
		if err != nil || (newNeeds && !oldNeeds) {
			return candidates, err
		}
	}
	return nil, nil
}

// needs reports whether a test that passed does not pass without some ignored files.
func (t *trial) needs(ctx context.Context, o *outcome, names []string) (bool, error) {
	j := o.job
	j.without = names
	j.what += ", without " + enumerate(names)
	bare, err := t.cachedOrRun(ctx, j, fromMemory)
	if err != nil {
		return false, err
	}
	stopsPassing := func(test runner.Test) bool { return o.passed(test) && !o.isFlaky(test) && !bare.passed(test) }
	return slices.ContainsFunc(o.Tests, stopsPassing), nil
}

// mayNewlyNeed reports whether a changed file of code or tests begins to name an ignored file, or shares its package. One
// that a manifest names is made by the build.
func (c *change) mayNewlyNeed(name string) bool {
	namesItAsManifest := func(f *file) bool {
		return ecosystem.IsManifest(f.Path) && strings.Contains(string(f.New), path.Base(name))
	}
	if c.new.has(name) || c.anyFile(namesItAsManifest) {
		return false
	}
	module := ecosystem.ImportName(name)
	return c.anyFile(func(f *file) bool {
		isSource := f.changesCode() || f.parts.Tests
		if !isSource || f.deleted() {
			return false
		}
		samePackage := path.Dir(f.Path) == path.Dir(name) && ecosystem.Covers(f.Path, []byte{}, name)
		beginsToNameIt := hasWord(string(f.New), module) && !hasWord(string(f.Old), module)
		return samePackage || beginsToNameIt
	})
}

func (j *judgment) reportIgnored(names []string) {
	if len(names) > 0 {
		message := fmt.Sprintf("The change needs %s, which git ignores and will not commit.", enumerate(names))
		j.add(event.Finding{Kind: event.IgnoredFile, File: names[0], Message: message, Detail: strings.Join(names, "\n")}, strings.Join(names, "\x00"))
	}
}
