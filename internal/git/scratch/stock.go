package scratch

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/tenon/tenon/internal/git/scratch/ignored"
	"github.com/tenon/tenon/internal/git/workspace"
)

// Start is how things stood when a run began.
type Start struct {
	// Tree is the workspace's. Ignored and Unsaved are what Workspace.SaveIgnored gave then.
	Tree, Ignored string
	Unsaved       []string
	// Outside lists, in order, the changes that someone else made to the ignored files while the run was at rest.
	Outside []IgnoredChange
	// During reports whether the run was under way at a time.
	During func(time.Time) bool
}

// IgnoredChange is the step between two trees that Workspace.SaveIgnored gave.
type IgnoredChange struct{ From, To string }

// Stock is what the user's checkout holds beside a tree, at one moment.
type Stock struct {
	*ignored.Inventory
	// TreeID names the checkout's tree, for which its packages are taken to have been installed.
	TreeID string
	// During is the Start's, or nil.
	During func(time.Time) bool
	// Mounts is set if copies appear at the checkout's own path.
	Mounts bool

	rules ignored.Rules
}

// Survey takes stock of the checkout. It visits every ignored file that copies get.
func (p *Pool) Survey(ctx context.Context) (*Stock, error) {
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return nil, err
	}
	s, files, err := p.beginStock(ctx)
	if err != nil {
		return nil, err
	}
	s.Mounts = p.options.Sandbox.CanOverlay(p.origin, p.dir)
	s.Inventory = s.rules.Take(files, s.Mounts)
	return s, ctx.Err()
}

// Packages returns the TreeID and the Packages of a Survey, without visiting them.
func (p *Pool) Packages(ctx context.Context) (tree string, packages []string, err error) {
	s, files, err := p.beginStock(ctx)
	if err != nil {
		return "", nil, err
	}
	return s.TreeID, s.rules.List(files, false).Packages, nil
}

// beginStock returns a Stock that has no Inventory yet, and the ignored files to make that from.
func (p *Pool) beginStock(ctx context.Context) (*Stock, ignored.Start, error) {
	var start Start
	if p.options.Start != nil {
		start = p.options.Start()
	}
	tree, files, err := p.atStart(ctx, start)
	if err != nil {
		return nil, files, err
	}
	tracked, err := p.ws.TreeFS(ctx, tree)
	rules := ignored.Rules{Checkout: p.origin, Tracked: tracked, Keep: p.options.KeepIgnored, Hidden: p.options.Sandbox.Hides}
	return &Stock{TreeID: tree, During: start.During, rules: rules}, files, err
}

// atStart returns the checkout's tree and ignored files. Only where a run works in the checkout do they come from its
// record: elsewhere it cannot have changed them.
func (p *Pool) atStart(ctx context.Context, start Start) (tree string, files ignored.Start, err error) {
	checkout := p.ws
	switch {
	case p.origin != p.ws.Root:
		if checkout, err = workspace.Open(ctx, p.origin, p.stateDir); err != nil {
			return "", files, err
		}
		defer func() { go checkout.Close() }() // the kernel takes about 10 ms to let go of its watches
	case start.Ignored != "":
		files = ignored.Start{Listed: start.Unsaved, During: start.During}
		files.Saved, err = p.savedAtStart(ctx, start)
		return start.Tree, files, err
	}
	if tree, err = checkout.Snapshot(ctx); err != nil {
		return "", files, err
	}
	files.Listed, err = checkout.Ignored(ctx)
	return tree, files, err
}

func (p *Pool) savedAtStart(ctx context.Context, start Start) ([]workspace.File, error) {
	var edits []workspace.Edit
	for _, outside := range start.Outside {
		changes, err := p.ws.RootChanges(ctx, outside.From, outside.To)
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			edits = append(edits, workspace.Edit{Path: c.Path, From: outside.To})
		}
	}
	tree, err := p.ws.Compose(ctx, start.Ignored, edits)
	if err != nil {
		return nil, err
	}
	return p.ws.TreeFiles(ctx, tree)
}

// NewlyIgnored returns edits that put into a tree the ignored source files which a run has made or changed in its workspace.
func (p *Pool) NewlyIgnored(ctx context.Context, s *Stock) (edits []workspace.Edit, err error) {
	if s.During == nil {
		return nil, nil
	}
	now, _, err := p.ws.SaveIgnored(ctx)
	if err != nil {
		return nil, err
	}
	files, err := p.ws.TreeFiles(ctx, now)
	if err != nil {
		return nil, err
	}
	rules := s.rules
	rules.Checkout = p.ws.Root
	for _, f := range rules.Take(ignored.Start{Saved: files}, false).Saved {
		if ignored.IsSource(f.Path) && !slices.Contains(s.Saved, f) && !p.isAsInCheckout(s, f.Path) {
			edits = append(edits, workspace.Edit{Path: f.Path, From: now})
		}
	}
	return edits, nil
}

// isAsInCheckout reports whether the workspace's file is the one that copies take from the checkout.
func (p *Pool) isAsInCheckout(s *Stock, name string) bool {
	if !slices.Contains(s.Files, name) {
		return false
	}
	here, _ := fs.ReadFile(os.DirFS(p.ws.Root), name)
	there, _ := fs.ReadFile(os.DirFS(p.origin), name)
	return slices.Equal(here, there)
}
