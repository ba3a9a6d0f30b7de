package worktree

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/git/scratch/ignored"
	"github.com/tenon/tenon/internal/git/withheld"
)

// copiers is how many files are copied at once.
const copiers = 8

// copyIgnored gives the worktree its own copy of the user's ignored files, and the version files that lie above the checkout.
func (c *creation) copyIgnored(ctx context.Context) error {
	listed, err := c.ws.Ignored(ctx)
	if err != nil {
		return err
	}
	isHidden := func(path string) bool { return withheld.Covers(c.options.HiddenPaths, path) }
	rules := ignored.Rules{Checkout: c.Checkout, Tracked: os.DirFS(c.Path), Keep: c.options.KeepIgnored, Hidden: isHidden}
	inventory := rules.Take(ignored.Start{Listed: listed}, false)
	// A file that only the checkout ignores, or that the worktree's commit has, is the project's here.
	wanted, err := c.ignoredHere(ctx, inventory.Files)
	if err != nil {
		return err
	}
	c.Carried = slices.DeleteFunc(slices.Concat(inventory.Packages, inventory.Data), func(name string) bool { return exists(filepath.Join(c.Path, name)) })
	entries, err := c.move().Plan(slices.Concat(c.Carried, wanted), ecosystem.IsCache)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e deps.Entry) bool { return isHidden(filepath.Join(c.Checkout, e.Path)) })
	entries = append(entries, rules.PublicParts(inventory.LeftOut)...)
	versionFiles := c.move().VersionFiles(ecosystem.VersionFiles())
	if err := errors.Join(createAll(ctx, c.Path, entries), createAll(ctx, c.home, versionFiles)); err != nil {
		return err
	}
	return c.ignoreCarried(ctx)
}

// ignoredHere picks the paths that the worktree's own rules ignore.
func (c *creation) ignoredHere(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	out, err := c.checkout().WithInput(strings.Join(paths, "\x00")).Optional(ctx, "check-ignore", "--no-index", "-z", "--stdin")
	return git.SplitNul(out), err
}

// createAll makes the entries under root. It leaves out those whose place is taken, or that have no real folder to go
// in.
func createAll(ctx context.Context, root string, entries []deps.Entry) error {
	folders := map[string]bool{".": true}
	var isFolder func(name string) bool
	isFolder = func(name string) bool {
		if _, known := folders[name]; !known {
			info, err := os.Lstat(filepath.Join(root, name))
			folders[name] = err == nil && info.IsDir() && isFolder(path.Dir(name))
		}
		return folders[name]
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(copiers)
	for _, e := range entries {
		if running.Err() != nil || !isFolder(path.Dir(e.Path)) || exists(filepath.Join(root, e.Path)) {
			continue
		}
		if e.Kind != deps.Dir {
			group.Go(func() error { return e.Create(root) })
		} else if err := e.Create(root); err != nil {
			return errors.Join(err, group.Wait())
		}
	}
	return errors.Join(group.Wait(), ctx.Err())
}

// ignoreCarried writes a .gitignore into each copied folder that the worktree's own rules do not ignore. Only an
// uncommitted rule of the user's ignores such a folder, and here it would count as the project's.
func (c *creation) ignoreCarried(ctx context.Context) error {
	covered, err := c.ignoredHere(ctx, c.Carried)
	if err != nil {
		return err
	}
	for _, name := range c.Carried {
		dir := filepath.Join(c.Path, name)
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || slices.Contains(covered, name) {
			continue
		}
		rule := deps.Entry{Path: ".gitignore", Kind: deps.Text, Value: "*\n", Mode: 0o644}
		if err := createAll(ctx, dir, []deps.Entry{rule}); err != nil {
			return err
		}
	}
	return nil
}
