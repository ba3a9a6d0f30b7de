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

// copyIgnored gives the worktree a copy or a loan of each of the user's ignored files, and the version files that lie above the checkout.
func (c *creation) copyIgnored(ctx context.Context) error {
	listed, err := c.ws.Ignored(ctx)
	if err != nil {
		return err
	}
	isHidden := func(path string) bool { return withheld.Covers(c.options.HiddenPaths, path) }
	rules := ignored.Rules{Checkout: c.Checkout, Tracked: os.DirFS(c.Path), Keep: c.options.KeepIgnored, Hidden: isHidden}
	inventory := rules.List(ignored.Start{Listed: listed}, false)
	// A file that only the checkout ignores, or that the worktree's commit has, is the project's here.
	wanted, err := c.ignoredHere(ctx, inventory.Files)
	if err != nil {
		return err
	}
	c.Carried = slices.DeleteFunc(slices.Concat(inventory.Packages, inventory.Data), func(name string) bool { return exists(filepath.Join(c.Path, name)) })
	copied, err := c.lend(ctx, func(name string) bool { return slices.Contains(inventory.Packages, name) && !rules.IsSmall(name) })
	if err != nil {
		return err
	}
	entries, err := c.move().Plan(slices.Concat(copied, wanted), ecosystem.IsCache)
	if err != nil {
		return err
	}
	var secrets []string
	if c.options.Unallowed != nil {
		secrets = withheld.NamesBelow(c.Checkout, c.options.Unallowed(c.secrets))
	}
	entries = slices.DeleteFunc(entries, func(e deps.Entry) bool {
		return slices.Contains(secrets, e.Path) || isHidden(filepath.Join(c.Checkout, e.Path))
	})
	entries = append(entries, rules.PublicParts(inventory.LeftOut)...)
	versionFiles := c.move().VersionFiles(ecosystem.VersionFiles())
	if err := errors.Join(createAll(ctx, c.Path, entries), createAll(ctx, c.home, versionFiles)); err != nil {
		return err
	}
	return c.ignoreCarried(ctx)
}

// lend makes a Loan of each carried folder that is worth one and can be mounted. It returns the others.
func (c *creation) lend(ctx context.Context, isWorth func(name string) bool) (others []string, err error) {
	for i, name := range c.Carried {
		l := c.loanOf(i)
		if c.options.CanLend == nil || !isRealFolder(l.Source) || !isWorth(name) || !c.options.CanLend(l.Source) {
			others = append(others, name)
			continue
		}
		if err := createAll(ctx, c.Path, append(deps.Parents(name), deps.Entry{Path: name})); err != nil {
			return nil, err
		}
		covered, err := c.ignoredHere(ctx, []string{name})
		if err != nil {
			return nil, err
		}
		if len(covered) == 0 || !isRealFolder(l.Path) {
			others = append(others, name)
		} else if err := os.MkdirAll(l.folder, 0o700); err != nil {
			return nil, err
		}
	}
	return others, nil
}

// isRealFolder reports whether there is a folder at an absolute path, with no link on the way to it.
func isRealFolder(dir string) bool {
	resolved, _ := filepath.EvalSymlinks(dir) // what cannot be followed is no folder
	info, err := os.Stat(resolved)
	return resolved == dir && err == nil && info.IsDir()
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
