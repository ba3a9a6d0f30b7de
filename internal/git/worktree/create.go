package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/files/disk"
	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/sandbox/gitview"
)

// ErrNoRepository means that a folder is not in a git repository. It is returned wrapped in a message that gives the
// fix.
var ErrNoRepository = errors.New("not in a git repository")

// Options configures Create.
type Options struct {
	// KeepIgnored lists ignored paths, from the top of the repository, that the worktree gets although a rule would leave them out.
	KeepIgnored []string
	// HiddenPaths lists the absolute paths that commands may not read. The worktree gets none of them.
	HiddenPaths []string
	// Unallowed, if set, picks the secret files that commands may not read. The worktree gets none of those either.
	Unallowed func(files []string) []string
	// CanLend, if set, reports whether sandboxes can mount a folder of the user's, which then need not be copied.
	CanLend func(source string) bool
	// Branch and Base, if set, stand in for tenon/RUNID and HEAD.
	Branch, Base string
	// Shared locks the worktree, so that git does not prune it on a machine where its path does not exist.
	Shared bool
}

// Create makes a worktree of the repository that holds dir, on a new branch tenon/RUNID from HEAD. workDir is dir's
// counterpart in it. The warnings are sentences, each with its fix, on what would block the commit or is missing from
// the worktree. After an error nothing is left behind.
func Create(ctx context.Context, dir, stateDir, runID string, o Options) (tree event.Worktree, workDir string, warnings []string, err error) {
	ws, err := workspace.Open(ctx, dir, stateDir)
	if err != nil {
		return tree, "", nil, err
	}
	defer ws.Close()
	if !ws.IsRepo {
		return tree, "", nil, fmt.Errorf("--worktree: %s is %w, or in a folder that git ignores. Run \"git init\" there, or leave --worktree out",
			ws.Dir, ErrNoRepository)
	}
	c := &creation{ws: ws, options: o, user: gitIn(ws.Root), record: &record{Checkout: ws.Root}}
	c.tree = event.Worktree{Origin: ws.Dir, Branch: cmp.Or(o.Branch, BranchOf(runID))}
	workDir, err = c.create(ctx, stateDir, runID)
	if err != nil {
		return tree, "", nil, fmt.Errorf("make a worktree: %w", err)
	}
	return c.tree, workDir, append(c.warnings, c.commitWarnings(ctx)...), nil
}

// creation is a worktree that is being made.
type creation struct {
	*record
	ws      *workspace.Workspace
	options Options
	user    git.Runner
	tree    event.Worktree
	outside deps.Surroundings
	// secrets are the absolute paths of the checkout's secret files.
	secrets  []string
	warnings []string
}

// create makes the worktree, and removes what there is of it if that fails.
func (c *creation) create(ctx context.Context, stateDir, runID string) (workDir string, err error) {
	if err := c.inspect(ctx); err != nil {
		return "", err
	}
	if err := c.makeHome(stateDir, runID); err != nil {
		return "", err
	}
	workDir, err = c.build(ctx)
	if err == nil {
		return workDir, nil
	}
	// A full disk is the better explanation, and must be looked for before the removal frees some space.
	err = cmp.Or(disk.CheckSpace(c.CommonDir, c.home), err)
	c.GitDir = gitDirOf(c.CommonDir, c.Path)
	_ = c.remove(context.WithoutCancel(ctx), c.tree.Branch) // the first error is the one to report
	return "", err
}

// inspect reads what it needs of the user's repository, and checks that the branch can be made. It changes nothing.
func (c *creation) inspect(ctx context.Context) (err error) {
	if c.CommonDir, err = commonDirOf(ctx, c.Checkout); err != nil {
		return err
	}
	if c.tree.Base, err = c.user.CommitOf(ctx, cmp.Or(c.options.Base, "HEAD")); err != nil {
		return err
	}
	if _, err := c.user.Run(ctx, "check-ref-format", "refs/heads/"+c.tree.Branch); err != nil {
		return fmt.Errorf("%q cannot name a branch: %w", c.tree.Branch, err)
	}
	for _, branch := range []string{c.tree.Branch, strings.TrimSuffix(branchPrefix, "/")} {
		if taken, _ := c.user.CommitOf(ctx, "refs/heads/"+branch); taken != "" {
			return fmt.Errorf("the branch %s is in the way of %s. Rename it with \"git branch -m %s NEW\"", branch, c.tree.Branch, branch)
		}
	}
	uncommitted, err := c.user.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	if err != nil {
		return err
	}
	c.tree.Unseen = len(uncommitted)
	return c.readManifests(ctx)
}

// readManifests finds the paths outside the repository that its manifests and links name.
func (c *creation) readManifests(ctx context.Context) error {
	staged, err := c.user.List(ctx, "ls-files", "-z", "--stage")
	for _, line := range staged {
		_, name, _ := strings.Cut(line, "\t")
		file := filepath.Join(c.Checkout, name)
		if strings.HasPrefix(line, git.LinkMode) {
			target, _ := os.Readlink(file)
			c.outside.ReadLink(c.Checkout, name, filepath.ToSlash(target))
		} else if ecosystem.MayNamePaths(name) {
			text, _ := os.ReadFile(file)
			c.outside.ReadManifest(c.Checkout, name, string(text))
		}
	}
	c.warnings = append(c.warnings, c.outside.Notes...)
	return err
}

func (c *creation) makeHome(stateDir, runID string) error {
	homes, err := filepath.Abs(filepath.Join(stateDir, homesFolder))
	if err == nil {
		err = os.MkdirAll(homes, 0o700)
	}
	if err == nil {
		homes, err = filepath.EvalSymlinks(homes)
	}
	if err != nil {
		return err
	}
	c.home = filepath.Join(homes, runID)
	return os.Mkdir(c.home, 0o700)
}

func (c *creation) build(ctx context.Context) (workDir string, err error) {
	top, around := c.outside.Layout(c.Checkout)
	c.Path = filepath.Join(c.home, filepath.FromSlash(top))
	c.tree.Path = c.Path
	for _, e := range around {
		if err := e.Create(c.home); err != nil {
			return "", err
		}
	}
	for _, step := range []func(context.Context) error{c.register, c.checkOut, c.addSubmodules, c.removeHidden, c.copyIgnored} {
		if err := step(ctx); err != nil {
			return "", err
		}
	}
	workDir = filepath.Join(c.Path, filepath.FromSlash(c.ws.Prefix()))
	return workDir, errors.Join(os.MkdirAll(workDir, 0o755), c.save())
}

// checkOut writes the worktree's files. It first links the filters' keys into the worktree's own git directory, where
// some filters look for them.
func (c *creation) checkOut(ctx context.Context) error {
	for _, name := range gitview.FilterData() {
		if path.Dir(name) == "." && exists(filepath.Join(c.CommonDir, name)) {
			link := deps.Entry{Path: name, Kind: deps.Link, Value: filepath.Join(c.CommonDir, name)}
			if err := link.Create(c.GitDir); err != nil {
				return err
			}
		}
	}
	if c.tree.Base == "" {
		return nil
	}
	const oneForEachCore = "checkout.workers=0"
	_, err := c.checkout().WithSettings(oneForEachCore).Run(ctx, "reset", "--hard", "--quiet", "--no-recurse-submodules")
	return err
}

// register makes the branch and the worktree's git directory.
func (c *creation) register(ctx context.Context) (err error) {
	if c.options.Shared {
		if err := c.markShared(); err != nil {
			return err
		}
	}
	if c.mayAddDirectly(ctx) {
		return c.addDirectly(ctx)
	}
	release, err := c.lockWorktrees(ctx)
	if err != nil {
		return err
	}
	defer release()
	if c.tree.Base == "" {
		err = c.addUnborn(ctx)
	} else {
		add := []string{"worktree", "add", "--quiet", "--no-track", "--no-checkout"}
		if c.options.Shared {
			add = append(add, "--lock")
		}
		_, err = c.user.Run(ctx, append(add, "-b", c.tree.Branch, c.Path, c.tree.Base)...)
	}
	if err != nil {
		return err
	}
	c.GitDir = gitDirOf(c.CommonDir, c.Path)
	if c.GitDir == "" {
		return fmt.Errorf("git kept no record of %s", c.Path)
	}
	if c.tree.Base == "" {
		_, err = c.checkout().Run(ctx, "symbolic-ref", "HEAD", "refs/heads/"+c.tree.Branch)
	}
	return err
}

// addUnborn adds a worktree to a repository that has no commit. It starts from an empty commit that nothing keeps,
// since "worktree add --orphan" needs git 2.42.
func (c *creation) addUnborn(ctx context.Context) error {
	empty, err := c.user.Run(ctx, "mktree")
	if err != nil {
		return err
	}
	start, err := c.user.WithEnv(standInIdentity()...).Run(ctx, "commit-tree", "--no-gpg-sign", "-m", "empty", empty)
	if err != nil {
		return err
	}
	_, err = c.user.Run(ctx, "worktree", "add", "--quiet", "--detach", c.Path, start)
	return err
}
