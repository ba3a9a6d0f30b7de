package site

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/git/worktree"
)

// envFiles are the .env files that a site hides, by absolute path. None ever leaves
// the list, or an edit of .gitignore would hand the model their values.
type envFiles struct {
	mu    sync.Mutex
	paths []string
}

// add returns the whole list.
func (e *envFiles) add(paths ...string) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.paths = append(e.paths, paths...)
	slices.Sort(e.paths)
	e.paths = slices.Compact(e.paths)
	return slices.Clone(e.paths)
}

// EnvFiles lists the .env files that git ignores here, or has ignored since the site was opened.
// It may be called from any goroutine.
func (s *Site) EnvFiles() []string {
	return s.envFiles.add(s.Files.IgnoredEnvFiles(context.Background())...)
}

// hideOriginEnvFiles adds those of the user's checkout, if the site is a worktree that was made from one.
func (s *Site) hideOriginEnvFiles(ctx context.Context) error {
	root := s.Files.Root
	if s.Worktree != nil {
		root = s.Worktree.Path
	}
	checkout := worktree.OriginOf(root)
	if checkout == root {
		return nil
	}
	origin, err := workspace.Open(ctx, checkout, s.machine.StateDir())
	if err != nil {
		return err
	}
	s.envFiles.add(origin.IgnoredEnvFiles(ctx)...)
	return origin.Close()
}

// HideEnvFilesOf adds those in a saved tree of ignored files, such as the one from the start of a run that is resumed.
func (s *Site) HideEnvFilesOf(ctx context.Context, ignoredTree string) error {
	files, err := s.Files.TreeFiles(ctx, ignoredTree)
	for _, f := range files {
		if workspace.IsEnvFile(path.Base(f.Path)) {
			s.envFiles.add(filepath.Join(s.Files.Root, f.Path))
		}
	}
	return err
}
