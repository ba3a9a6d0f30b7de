package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git"
)

// AdvancePast is Advance for a change that was made in the checkout, and may still be in its files. Made is the commit of that
// change as it was made there. The change is merged into the index and into the files, so that all the user's other work stays,
// staged or not. If either merge has a conflict, nothing changes.
func (p *Repository) AdvancePast(ctx context.Context, branch string, move event.Patch, made string) error {
	return p.advance(ctx, branch, move.From, move.To, func(ctx context.Context, checkout string) error {
		if err := p.mergeIntoCheckout(ctx, gitIn(checkout), move, made); err != nil {
			return err
		}
		return p.moveRef(ctx, branch, move.From, move.To)
	})
}

// mergeIntoCheckout can be repeated, as a change that is there already merges to itself.
func (p *Repository) mergeIntoCheckout(ctx context.Context, checkout git.Runner, move event.Patch, made string) error {
	sinceMade := event.Patch{From: made, To: move.To}
	moved, err := p.Changed(ctx, move)
	if err != nil {
		return err
	}
	remade, err := p.Changed(ctx, sinceMade)
	if err != nil {
		return err
	}
	staged, err := checkout.Run(ctx, "write-tree")
	if err != nil {
		return err
	}
	newStaged, err := p.mergeIntoTree(ctx, move, staged)
	if err != nil {
		return err
	}
	scratch, discard, err := p.withIndex(ctx, checkout, staged)
	if err != nil {
		return err
	}
	defer discard()
	if _, err := scratch.WithInput(nulEnded(slices.Concat(moved, remade))).Run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return err
	}
	files, err := scratch.Run(ctx, "write-tree")
	if err != nil {
		return err
	}
	newFiles, err := p.mergeIntoTree(ctx, move, files)
	if err != nil {
		// The change's own lines have been edited since it was made, by the user or on its way here.
		if newFiles, err = p.mergeIntoTree(ctx, sinceMade, files); err != nil {
			return err
		}
	}
	if _, err := scratch.Run(ctx, "read-tree", "-m", "-u", files, newFiles); err != nil {
		return err
	}
	return takeFiles(ctx, checkout, newStaged, moved)
}

// mergeIntoTree is applyToTree for a tree that may have some or all of the patch already.
func (p *Repository) mergeIntoTree(ctx context.Context, patch event.Patch, tree string) (string, error) {
	changed, err := p.Changed(ctx, patch)
	if err != nil {
		return "", err
	}
	differing, err := p.Changed(ctx, event.Patch{From: tree, To: patch.To})
	if err != nil {
		return "", err
	}
	present := slices.DeleteFunc(changed, func(name string) bool { return slices.Contains(differing, name) })
	scratch, discard, err := p.withIndex(ctx, p.git(), patch.From)
	if err != nil {
		return "", err
	}
	defer discard()
	if err := takeFiles(ctx, scratch, patch.To, present); err != nil {
		return "", err
	}
	if patch.From, err = scratch.Run(ctx, "write-tree"); err != nil {
		return "", err
	}
	return p.applyToTree(ctx, patch, tree)
}

// withIndex returns a git with an index of its own, which holds the tree.
func (p *Repository) withIndex(ctx context.Context, g git.Runner, tree string) (_ git.Runner, discard func(), err error) {
	folder, err := os.MkdirTemp(p.r.home, "index-")
	if err != nil {
		return g, nil, err
	}
	discard = func() { _ = os.RemoveAll(folder) }
	g = g.WithEnv("GIT_INDEX_FILE=" + filepath.Join(folder, "index"))
	if _, err := g.Run(ctx, "read-tree", tree); err != nil {
		discard()
		return g, nil, err
	}
	return g, discard, nil
}

// takeFiles gives the index those files as the tree has them.
func takeFiles(ctx context.Context, g git.Runner, tree string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := g.WithInput(nulEnded(names)).Run(ctx, "--literal-pathspecs", "reset", "--quiet", tree, "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

func nulEnded(names []string) string { return strings.Join(append(names, ""), "\x00") }
