package scratch

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/git/withheld"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/sandbox/gitview"
)

// A copy of a repository has the user's history, refs and config, and an index that holds the copy's tree. Its .git is
// made anew for each lease. tenon runs git only on the user's own git directory, with the copy's index and objects, so no
// filter, hook or setting that a command could have written is ever obeyed outside the sandbox.

// addRepository gives the copy a .git, if the workspace is a repository.
func (l *lease) addRepository(ctx context.Context, c *Copy) error {
	l.pool.mu.Lock()
	commit := l.pool.commits[l.contents.tree]
	l.pool.mu.Unlock()
	objects, err := l.openHistory(ctx, c, commit)
	if err != nil {
		return err
	}
	repo, found := gitview.Find(l.pool.ws.Root)
	if !found || !l.pool.ws.IsRepo {
		return nil
	}
	repo.Objects = objects
	g := newTwin(repo, l.folder, l.pool.ws.Objects())
	g.hidden = l.hidden
	borrowed, err := repo.Twin(g.gitDir, l.root, l.slot.lent("git"))
	if err != nil {
		return err
	}
	for _, name := range borrowed {
		if err := l.lend(c, repo.Lent(name), l.slot.lent("git/"+name)); err != nil {
			return err
		}
	}
	return g.checkOut(ctx, commit, l.contents.tree)
}

// lend shows a folder of the user's at a path outside the project, since a mounted copy covers the real one.
func (l *lease) lend(c *Copy, folder, at string) error {
	if l.order.Stock.Mounts {
		c.Area.Mounts = append(c.Area.Mounts, sandbox.Mount{Path: at, Source: folder, Mode: sandbox.Sealed})
		return os.MkdirAll(at, 0o755)
	}
	c.Area.Readable = append(c.Area.Readable, folder)
	if err := os.MkdirAll(filepath.Dir(at), 0o755); err != nil {
		return err
	}
	return deps.Entry{Path: filepath.Base(at), Kind: deps.Link, Value: folder}.Create(filepath.Dir(at))
}

// twin is a copy's git directory, with the way to run git on it.
type twin struct {
	git.Runner
	gitDir string
	// hidden lists the paths that the copy lacks, and that stay as they are committed.
	hidden []string
}

// newTwin describes the git directory of the copy in folder. store is the folder of objects that has tenon's trees.
func newTwin(repo gitview.Repository, folder, store string) twin {
	gitDir := filepath.Join(folder, ".git")
	sources := git.QuotePath(filepath.Join(repo.Common, "objects")) + string(filepath.ListSeparator) + git.QuotePath(store)
	return twin{gitDir: gitDir, Runner: git.Runner{
		Dir: folder,
		Env: []string{
			"GIT_DIR=" + repo.Dir,
			"GIT_WORK_TREE=" + folder,
			"GIT_INDEX_FILE=" + filepath.Join(gitDir, "index"),
			"GIT_OBJECT_DIRECTORY=" + filepath.Join(gitDir, "objects"),
			"GIT_ALTERNATE_OBJECT_DIRECTORIES=" + sources,
		},
		// The index takes every path of the tree, and is made anew for each lease, so it need not survive a power cut.
		Settings:       []string{"core.sparseCheckout=false", "core.protectNTFS=false", "core.fsync=none"},
		UserAttributes: true,
	}}
}

// checkOut sets HEAD to a commit, if one is given, and stages what the tree changes.
func (g twin) checkOut(ctx context.Context, commit, tree string) error {
	base, err := g.setHead(ctx, commit)
	if err != nil {
		return err
	}
	if _, err := g.Run(ctx, "read-tree", base); err != nil {
		return err
	}
	if err := withheld.Mark(ctx, g.Runner, g.hidden); err != nil {
		return err
	}
	changes, err := g.changesToStage(ctx, base, tree)
	if err != nil || len(changes) == 0 {
		return err
	}
	return g.stage(ctx, changes)
}

// setHead moves HEAD to commit, unless that is "". It returns what the index starts from: the commit at HEAD, or the
// empty tree in a repository that has none yet.
func (g twin) setHead(ctx context.Context, commit string) (base string, err error) {
	head, _ := g.Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD") // it fails in a repository with no commit
	switch {
	case commit == "" && head == "":
		return g.TreeOf(ctx, "")
	case commit == "" || commit == head:
		return head, nil
	}
	if _, err := os.Stat(filepath.Join(g.gitDir, "reftable")); err == nil {
		return commit, nil // with reftables, the file HEAD is only a stub that git does not read
	}
	return commit, os.WriteFile(filepath.Join(g.gitDir, "HEAD"), []byte(commit+"\n"), 0o644)
}

// changesToStage lists how a tree differs from a commit. A tree has raw bytes and the files of submodules, so files
// that git converts, and submodules, are left out and stay as they are committed.
func (g twin) changesToStage(ctx context.Context, commit, tree string) ([]git.Change, error) {
	changes, err := g.Changes(ctx, commit, tree)
	if err != nil {
		return nil, err
	}
	var submodules, modified []string
	for _, c := range changes {
		if c.OldMode == git.SubmoduleMode {
			submodules = append(submodules, c.Path+"/")
		} else if c.Status == "M" {
			modified = append(modified, c.Path)
		}
	}
	converted, err := g.converted(ctx, modified)
	return slices.DeleteFunc(changes, func(c git.Change) bool {
		inSubmodule := slices.ContainsFunc(submodules, func(dir string) bool { return strings.HasPrefix(c.Path, dir) })
		return c.OldMode == git.SubmoduleMode || inSubmodule || converted[c.Path] || withheld.Covers(g.hidden, c.Path)
	}), err
}

// converted picks the paths whose attributes make git store other bytes than it checks out.
func (g twin) converted(ctx context.Context, paths []string) (map[string]bool, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	fields, err := g.WithInput(strings.Join(paths, "\x00")).List(ctx, "check-attr", "--cached", "-z", "--stdin", "filter", "eol", "ident", "working-tree-encoding")
	converted := map[string]bool{}
	// Each answer is a path, an attribute and its value.
	for ; len(fields) >= 3; fields = fields[3:] {
		if !slices.Contains([]string{"unspecified", "unset", "lf"}, fields[2]) {
			converted[fields[0]] = true
		}
	}
	return converted, err
}

// stage puts the changes in the index, and packs their content into the copy, since commands cannot read the store.
func (g twin) stage(ctx context.Context, changes []git.Change) error {
	var entries, ids strings.Builder
	for _, c := range changes {
		entries.WriteString(c.NewMode + " " + c.NewID + "\t" + c.Path + "\x00") // a mode of zeros removes the entry
		if c.Status != "D" {
			ids.WriteString(c.NewID + "\n")
		}
	}
	if _, err := g.WithInput(entries.String()).Run(ctx, "update-index", "--add", "--replace", "-z", "--index-info"); err != nil {
		return err
	}
	pack := filepath.Join(g.gitDir, "objects", "pack", "pack")
	_, err := g.WithInput(ids.String()).Run(ctx, "pack-objects", "--quiet", "--window=0", "--compression=0", pack)
	return err
}
