package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git"
)

// Depot is a git remote as the place where machines that share no disk leave commits for each other. They lie under
// refs/tenon/OWNER/, which no clone fetches and no CI builds.
type Depot struct {
	*Repository
	remote string
}

// Depot returns the Depot at one of the repository's remotes.
func (p *Repository) Depot(ctx context.Context, remote string) (*Depot, error) {
	address, err := p.RemoteURL(ctx, remote)
	if err != nil {
		return nil, err
	}
	if address == "" {
		return nil, fmt.Errorf("work travels between machines through a git remote, and %s has none named %s; add it, or name another with --remote", p.r.Checkout, remote)
	}
	return &Depot{p, remote}, nil
}

// list returns the remote's commits by ref.
func (d *Depot) listRefs(ctx context.Context, pattern string) (map[string]string, error) {
	out, err := d.overNetwork(ctx, d.git(), "ls-remote", "--", d.remote, pattern)
	commits := map[string]string{}
	for line := range strings.Lines(out) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		commits[ref] = commit
	}
	return commits, err
}

// overNetwork runs a command that talks to the remote, within networkTimeout.
func (d *Depot) overNetwork(ctx context.Context, g git.Runner, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	return g.Run(ctx, args...)
}

// Tip returns the commit of the remote's branch, or "". It fetches that commit if this clone lacks it.
func (d *Depot) Tip(ctx context.Context, branch string) (string, error) {
	commits, err := d.listRefs(ctx, "refs/heads/"+branch)
	tip := commits["refs/heads/"+branch]
	if err != nil || tip == "" || d.hasWhole(ctx, tip) {
		return tip, err
	}
	return d.Fetch(ctx, d.remote, branch)
}

// hasWhole reports whether this clone has a commit and every object that it leads to.
func (d *Depot) hasWhole(ctx context.Context, commit string) bool {
	// A commit can be there before all that it leads to, while another fetch is under way or after one was killed.
	_, err := d.git().Run(ctx, "rev-list", "--quiet", "--objects", commit, "--not", "--remotes")
	return err == nil
}

// Get fetches those of the commits that this clone lacks. It skips empty ones.
func (d *Depot) Get(ctx context.Context, commits ...string) error {
	var lacking []string
	for _, commit := range commits {
		if commit != "" && !d.hasWhole(ctx, commit) {
			lacking = append(lacking, commit)
		}
	}
	if lacking == nil {
		return nil
	}
	release, err := d.r.lockWorktrees(ctx)
	if err != nil {
		return err
	}
	defer release()
	_, err = d.overNetwork(ctx, d.git(), append([]string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", d.remote}, lacking...)...)
	return err
}

// Put pushes a commit for other machines to fetch.
func (d *Depot) Put(ctx context.Context, owner, commit string) error {
	return d.Push(ctx, Push{Remote: d.remote, Ref: "refs/tenon/" + owner + "/" + commit, Commit: commit})
}

// PutTree commits a tree from another folder of objects on top of parent, pushes that commit under the owner's name,
// and returns it.
func (d *Depot) PutTree(ctx context.Context, owner, name, objects, tree, parent string) (string, error) {
	g := d.git().WithEnv(standInIdentity()...).WithEnv("GIT_OBJECT_DIRECTORY="+objects, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+filepath.Join(d.r.CommonDir, "objects"))
	commit, err := g.Run(ctx, "commit-tree", "--no-gpg-sign", "-m", "Checkpoint of "+owner, "-p", parent, tree)
	if err == nil {
		_, err = d.overNetwork(ctx, g, "push", "--quiet", "--no-follow-tags", "--force", "--", d.remote, commit+":refs/tenon/"+owner+"/"+name)
	}
	return commit, err
}

// GetAll fetches every commit that an owner has pushed.
func (d *Depot) GetAll(ctx context.Context, owner string) error {
	refs, err := d.listRefs(ctx, "refs/tenon/"+owner+"/*")
	if err != nil {
		return err
	}
	var commits []string
	for _, commit := range refs {
		commits = append(commits, commit)
	}
	return d.Get(ctx, commits...)
}

// CopyTrees brings trees of this clone's into another folder of objects, with no deltas.
func (d *Depot) CopyTrees(ctx context.Context, objects string, trees ...string) error {
	folder, err := os.MkdirTemp(d.r.home, "pack-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	base := filepath.Join(folder, "trees")
	name, err := d.git().WithInput(strings.Join(trees, "\n")+"\n").WithSettings("pack.packSizeLimit=0").Run(ctx, "pack-objects", "--quiet", "--revs", "--window=0", base)
	if err != nil {
		return err
	}
	g := d.git().WithEnv("GIT_OBJECT_DIRECTORY=" + objects)
	if g.InputFile, err = os.Open(base + "-" + name + ".pack"); err != nil {
		return err
	}
	defer g.InputFile.Close()
	_, err = g.Run(ctx, "unpack-objects", "-q")
	return err
}

// Drop removes an owner's refs from the remote.
func (d *Depot) Drop(ctx context.Context, owner string) error {
	refs, err := d.listRefs(ctx, "refs/tenon/"+owner+"/*")
	if err != nil || len(refs) == 0 {
		return err
	}
	args := []string{"push", "--quiet", "--", d.remote}
	for ref := range refs {
		args = append(args, ":"+ref)
	}
	_, err = d.overNetwork(ctx, d.git(), args...)
	return err
}

// Restore puts a new worktree's branch at the commit that its run had made. The files stay as they are.
func Restore(ctx context.Context, tree event.Worktree) error {
	r, ok := findRecord(tree.Path)
	if !ok || tree.Commit == "" {
		return nil
	}
	_, err := r.checkout().Run(ctx, "reset", "--quiet", tree.Commit)
	return err
}
