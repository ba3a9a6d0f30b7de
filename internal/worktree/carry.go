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

	"github.com/tenon/tenon/internal/scratch/deps"
)

// copiers is how many files are copied at once.
const copiers = 8

// carry gives the worktree its own copy of the user's ignored dependencies.
func (c *creation) carry(ctx context.Context) error {
	ignored, err := c.ws.Ignored(ctx)
	if err != nil {
		return err
	}
	folders := deps.Find(c.Checkout, ignored, c.options.KeepIgnored, c.ws.IgnoredEnvFiles(ctx))
	entries, err := c.move().Plan(folders)
	if err != nil {
		return err
	}
	if err := createAll(ctx, c.Path, entries); err != nil {
		return err
	}
	for _, f := range folders {
		if exists(filepath.Join(c.Path, f.Path)) {
			c.Carried = append(c.Carried, f.Path)
		}
	}
	c.VirtualEnv = c.move().VirtualEnv(folders, c.ws.Prefix())
	if c.HasPython {
		if err := errors.Join(os.MkdirAll(c.pythonHookDir(), 0o755), c.move().PythonHook().Create(c.pythonHookDir())); err != nil {
			return err
		}
	}
	return c.ignoreCarried(ctx)
}

// createAll leaves out the entries whose place is taken, or that have no real folder to go in.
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

// ignoreCarried hides the folders that only an uncommitted rule of the user's ignores, or they would count as the project's.
func (c *creation) ignoreCarried(ctx context.Context) error {
	out, err := c.checkout().withInput(strings.Join(c.Carried, "\x00")).optional(ctx, "check-ignore", "--no-index", "-z", "--stdin")
	if err != nil {
		return err
	}
	ignored := splitNul(out)
	for _, name := range c.Carried {
		dir := filepath.Join(c.Path, name)
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || slices.Contains(ignored, name) {
			continue
		}
		rule := deps.Entry{Path: ".gitignore", Kind: deps.Text, Value: "*\n", Mode: 0o644}
		if err := createAll(ctx, dir, []deps.Entry{rule}); err != nil {
			return err
		}
	}
	return nil
}
