package run

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/git/worktree"
)

// envFiles are the .env files that a run hides, by absolute path. None ever leaves
// the list, or an edit of .gitignore would hand the model their values.
type envFiles struct {
	mu    sync.Mutex
	paths []string
}

// add returns the whole list.
func (e *envFiles) add(paths ...string) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.paths = slices.Compact(slices.Sorted(slices.Values(append(e.paths, paths...))))
	return slices.Clone(e.paths)
}

// secretFiles may be called from any goroutine.
func (r *Run) secretFiles() []string {
	return r.envFiles.add(r.workspace.IgnoredEnvFiles(context.Background())...)
}

// hideOriginSecrets adds the files of the user's checkout, under --worktree.
func (r *Run) hideOriginSecrets(ctx context.Context) error {
	if r.worktree == nil {
		return nil
	}
	origin, err := r.openWorkspace(ctx, worktree.OriginOf(r.worktree.Path))
	if err != nil {
		return err
	}
	r.envFiles.add(origin.IgnoredEnvFiles(ctx)...)
	return origin.Close()
}

// hideEarlierSecrets adds, for a resumed run, those that were ignored when it started.
func (r *Run) hideEarlierSecrets(ctx context.Context, events []event.Event) error {
	for _, e := range events {
		if saved, ok := e.Body.(*event.IgnoredSaved); ok {
			files, err := r.workspace.TreeFiles(ctx, saved.Tree)
			for _, f := range files {
				if workspace.IsEnvFile(path.Base(f.Path)) {
					r.envFiles.add(filepath.Join(r.workspace.Root, f.Path))
				}
			}
			return err
		}
	}
	return nil
}
