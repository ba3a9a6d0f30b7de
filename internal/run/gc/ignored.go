package gc

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/git/worktree"
)

// Ignored is the ignored output that went with a worktree. No commit holds it.
type Ignored struct {
	Worktree string `json:"worktree"`
	// Paths are files and topmost folders ("dir/"), from the top of the worktree. Caches and installed dependencies are left out.
	Paths []string `json:"paths"`
}

// removeWorktree removes a worktree that holds no work, and reports the ignored output that goes with it.
func (c *collector) removeWorktree(ctx context.Context, tree event.Worktree) error {
	paths, err := c.ignoredOutput(ctx, tree.Path)
	if err == nil && !c.DryRun {
		err = worktree.Remove(ctx, tree)
	}
	// A removal can fail after the files have gone.
	if len(paths) > 0 && (err == nil || !lookup.Exists(tree.Path)) {
		c.report.Ignored = append(c.report.Ignored, Ignored{tree.Path, paths})
	}
	return err
}

func (c *collector) ignoredOutput(ctx context.Context, dir string) ([]string, error) {
	if !lookup.Exists(dir) {
		return nil, nil
	}
	files, err := workspace.Open(ctx, dir, c.store.Dir)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	paths, err := files.Ignored(ctx)
	return slices.DeleteFunc(paths, func(path string) bool {
		kind := ecosystem.KindOf(os.DirFS(dir), strings.TrimSuffix(path, "/"))
		return kind == install.Cache || kind == install.Packages
	}), err
}
