package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/withheld"
)

// Withheld returns the paths, from the top, that a worktree's commits leave as they are in its base.
func Withheld(tree event.Worktree) []string {
	if r, ok := findRecord(tree.Path); ok {
		return r.Withheld
	}
	return nil
}

// removeHidden takes the hidden files out of the worktree, so that no level of the sandbox has to hide them there.
// It also notes the checkout's secret files, which must not be committed if the run stops git from ignoring them.
func (c *creation) removeHidden(ctx context.Context) error {
	c.secrets = c.ws.IgnoredSecretFiles(ctx)
	c.Withheld = withheld.NamesBelow(c.Checkout, slices.Concat(c.secrets, c.options.HiddenPaths))
	if len(c.Withheld) == 0 {
		return nil
	}
	if err := withheld.Mark(ctx, c.checkout(), c.Withheld); err != nil {
		return err
	}
	root, err := os.OpenRoot(c.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range c.Withheld {
		err = errors.Join(err, removeContent(root, name))
	}
	return err
}

// removeContent removes a file, or empties a folder. The folder stays, so that the sandbox can refuse writes to it,
// and so does a submodule's link to its git directory.
func removeContent(root *os.Root, name string) error {
	info, err := root.Lstat(name)
	if err != nil {
		return nil //nolint:nilerr // the worktree does not have it
	}
	if !info.IsDir() {
		return root.Remove(name)
	}
	entries, err := fs.ReadDir(root.FS(), name)
	for _, entry := range entries {
		if entry.Name() != ".git" {
			err = errors.Join(err, root.RemoveAll(filepath.Join(name, entry.Name())))
		}
	}
	return err
}
