// Package withheld keeps hidden files from being read through git's objects.
//
//	history, err := withheld.Open(ctx, withheld.Options{StateDir: state, Checkout: top, Root: top, Hidden: paths})
//
// If git has ever recorded a hidden file, commands get a folder of objects of tenon's own. It has all that the refs and
// the index lead to, with a notice in place of each version of a hidden file. So commits keep their ids, and "git log -p"
// works. The files' names stay visible. A repository that never held a hidden file is used as it is.
package withheld

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/sandbox/gitview"
)

// Options are the inputs of Open.
type Options struct {
	StateDir string
	// Checkout is the top of the user's folder. Root is the same, or the top of a run's worktree.
	Checkout, Root string
	// Hidden lists absolute paths, in the checkout or elsewhere.
	Hidden []string
	// Commit, if set, is needed beside those that the refs lead to.
	Commit string
}

// Open finds out which repositories have recorded a hidden file, and prepares the objects for commands in Root.
func Open(ctx context.Context, o Options) (sandbox.History, error) {
	history, err := o.open(ctx)
	if err != nil {
		return sandbox.History{}, fmt.Errorf("keep hidden files out of git's history: %w", err)
	}
	return history, nil
}

func (o Options) open(ctx context.Context) (history sandbox.History, err error) {
	names := NamesBelow(o.Checkout, o.Hidden)
	if history.Hidden, err = o.inOtherRepositories(ctx, names); err != nil {
		return history, err
	}
	found, isRepo := gitview.Find(o.Root)
	if !isRepo || len(names) == 0 {
		return history, nil
	}
	r := newRepository(found, o.StateDir)
	versions, err := r.versionsOf(ctx, names, o.Commit)
	if err != nil {
		return history, err
	}
	for _, name := range versions.submodules {
		history.Hidden = append(history.Hidden, contentFoldersAt(filepath.Join(o.Checkout, name), filepath.Join(o.Root, name))...)
	}
	if versions.inIndex {
		history.Mark = func(index string) error { return Mark(ctx, r.git.WithEnv("GIT_INDEX_FILE="+index), names) }
	}
	hidden, err := r.onlyAt(ctx, names, sortedSet(append(r.looseCopies(o.Checkout, names), versions.blobs...)))
	if err != nil || len(hidden) == 0 {
		return history, err
	}
	history.Hidden = append(history.Hidden, found.ContentFolders()...)
	history.Objects, history.Lock, err = r.openStore(ctx, hidden, versions.tips)
	return history, err
}

func contentFoldersAt(tops ...string) (folders []string) {
	for _, top := range tops {
		if r, found := gitview.Find(top); found {
			folders = append(folders, r.ContentFolders()...)
		}
	}
	return folders
}

// inOtherRepositories returns the content folders of the other repositories that have recorded a hidden file, such as a
// submodule or one of dotfiles. names are the hidden paths of the checkout.
func (o Options) inOtherRepositories(ctx context.Context, names []string) (folders []string, err error) {
	hidden := slices.Clone(o.Hidden)
	for _, name := range names {
		hidden = append(hidden, filepath.Join(o.Root, name))
	}
	visited := map[string]bool{o.Checkout: true, o.Root: true}
	for _, path := range hidden {
		for top := filepath.Dir(path); !visited[top]; top = filepath.Dir(top) {
			visited[top] = true
			found, isRepo := gitview.Find(top)
			if !isRepo {
				continue
			}
			versions, err := newRepository(found, o.StateDir).versionsOf(ctx, NamesBelow(top, hidden), "")
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			// One that cannot be searched may hold anything.
			if err != nil || len(versions.blobs) > 0 {
				folders = append(folders, found.ContentFolders()...)
			}
		}
	}
	return folders, nil
}

// NamesBelow returns, sorted and with slashes, the paths from top of those that lie below it, outside git's own folder.
func NamesBelow(top string, absolute []string) (names []string) {
	for _, path := range absolute {
		if name, ok := paths.Below(top, path); ok && name != "." && !paths.Within(".git", name) {
			names = append(names, filepath.ToSlash(name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Covers reports whether a path is one of the names, or lies below one.
func Covers(names []string, path string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return paths.Within(name, path) })
}

// Mark has git pass over the files at and below the names, as in a sparse checkout. They then stay as they are committed.
func Mark(ctx context.Context, g git.Runner, names []string) error {
	if len(names) == 0 {
		return nil
	}
	entries, err := indexEntries(ctx, g, names)
	var files []string
	for _, e := range entries {
		if !e.conflicted {
			files = append(files, e.path)
		}
	}
	if err != nil || len(files) == 0 {
		return err
	}
	// A split index would write into the real git directory.
	g = g.WithSettings("core.splitIndex=false").WithInput(strings.Join(files, "\x00"))
	_, err = g.Run(ctx, "update-index", "--skip-worktree", "-z", "--stdin")
	return err
}

// repository is one whose history is searched.
type repository struct {
	git     git.Runner
	objects string
	// folder is for what tenon keeps about it. It lies among the copies, where gc finds what is no longer used.
	folder string
}

func newRepository(r gitview.Repository, stateDir string) repository {
	return repository{
		git:     git.Runner{Dir: r.Root, Env: []string{"GIT_DIR=" + r.Dir, "GIT_WORK_TREE=" + r.Root, "GIT_NO_REPLACE_OBJECTS=1"}},
		objects: filepath.Join(r.Common, "objects"),
		folder:  filepath.Join(stateDir, "copies", "history-"+digest([]string{r.Common})),
	}
}

func digest(lines []string) string {
	sum := sha256.Sum256([]byte(strings.Join(lines, "\x00")))
	return hex.EncodeToString(sum[:8])
}
