package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/stamp"
)

// headCache is git's last answer on HEAD, with the state of the files that it came from.
type headCache struct {
	mu      sync.Mutex
	head    event.Head
	sources string
}

// Head says what is checked out. It is the zero Head in a plain folder, and the last known one if git cannot tell.
// It starts git only if one of the files that say so has changed.
func (w *Workspace) Head(ctx context.Context) event.Head {
	c := &w.head
	c.mu.Lock()
	defer c.mu.Unlock()
	gitDir := gitDirOf(w.Root)
	if !w.IsRepo || gitDir == "" {
		return c.head
	}
	sources := headSources(gitDir)
	if sources == c.sources {
		return c.head
	}
	ref, err := userGit(w.Root).Optional(ctx, "symbolic-ref", "--quiet", "HEAD")
	if err != nil {
		return c.head
	}
	commit, err := findCommit(ctx, w.Root, "HEAD")
	if err != nil {
		return c.head
	}
	c.head = event.Head{Commit: commit, Branch: shortRef(ref)}
	c.sources = sources
	return c.head
}

// headSources is a text that changes whenever HEAD does, in each of git's ways to store refs.
func headSources(gitDir string) string {
	common := commonDir(gitDir)
	head := string(readIfRegular(filepath.Join(gitDir, "HEAD")))
	ref := strings.TrimSpace(strings.TrimPrefix(head, "ref:"))
	var packed stamp.Stamp
	if info, err := os.Stat(filepath.Join(common, "packed-refs")); err == nil {
		packed = stamp.Of(info)
	}
	return fmt.Sprint(head, packed,
		string(readIfRegular(filepath.Join(common, ref))),
		string(readIfRegular(filepath.Join(common, "reftable", "tables.list"))),
		string(readIfRegular(filepath.Join(gitDir, "reftable", "tables.list"))))
}

// ChangedBetween returns the paths, from Root, that differ between two commits. The commit "" has no files.
func (w *Workspace) ChangedBetween(ctx context.Context, from, to string) (map[string]bool, error) {
	g := userGit(w.Root)
	before, err := g.TreeOf(ctx, from)
	if err != nil {
		return nil, err
	}
	after, err := g.TreeOf(ctx, to)
	if err != nil {
		return nil, err
	}
	changes, err := g.Changes(ctx, before, after)
	paths := map[string]bool{}
	for _, c := range changes {
		paths[c.Path] = true
	}
	return paths, err
}

// GitHas reports whether the user's repository holds the content of one side of a change.
func (w *Workspace) GitHas(ctx context.Context, side string) bool {
	_, id, _ := strings.Cut(side, ":")
	_, err := userGit(w.Root).Run(ctx, "cat-file", "-e", id)
	return err == nil
}
