package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/wording"
	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/git/scratch/deps"
)

// maxCompared bounds the commits of other branches that are searched for a squashed or rebased copy of the work.
const maxCompared = "500"

// Unmerged describes the work that removing the worktree would lose, or returns "". Ignored files are not work.
func Unmerged(ctx context.Context, tree event.Worktree) (what string, err error) {
	r, err := recordOrRebuilt(ctx, tree)
	if err != nil {
		return "", err
	}
	if exists(r.Path) && !exists(r.GitDir) {
		return "files that their repository no longer knows of", nil
	}
	if !exists(r.CommonDir) {
		return "", nil
	}
	tip, err := r.repository().CommitOf(ctx, "refs/heads/"+tree.Branch)
	if err != nil {
		return "", err
	}
	files, head, err := r.uncommittedWork(ctx, tip, tree.Base)
	if err != nil {
		return "", err
	}
	commits, err := r.unmergedCommits(ctx, tree, tip, head)
	var parts []string
	if commits > 0 {
		parts = append(parts, wording.Count(commits, "unmerged commit")+" on "+tree.Branch)
	}
	if len(files) > 0 {
		parts = append(parts, wording.Count(len(files), "uncommitted file")+" ("+firstFew(files)+")")
	}
	return strings.Join(parts, " and "), err
}

// uncommittedWork returns the worktree's uncommitted files and its HEAD, which someone may have moved off the branch.
func (r *record) uncommittedWork(ctx context.Context, tip, base string) (files []string, head string, err error) {
	if !exists(r.Path) {
		return nil, "", nil
	}
	if head, err = r.checkout().CommitOf(ctx, "HEAD"); err != nil {
		return nil, "", err
	}
	if files, err = r.uncommitted(ctx, r.checkout(), r.GitDir, "", cmp.Or(head, tip, base)); err != nil {
		return nil, "", err
	}
	inSubmodules, err := r.changedInSubmodules(ctx)
	return append(files, inSubmodules...), head, err
}

// otherBranches selects every branch but this one and its pushed copies.
func otherBranches(branch string) []string {
	return []string{"--exclude=" + branch, "--branches", "--exclude=*/" + branch, "--remotes"}
}

// unmergedCommits counts the commits of the tips that no other branch has, in their own form or in another.
func (r *record) unmergedCommits(ctx context.Context, tree event.Worktree, tips ...string) (int, error) {
	g := r.repository()
	unmerged := map[string]bool{}
	for _, tip := range slices.Compact(tips) {
		if tip == "" {
			continue
		}
		args := slices.Concat([]string{"rev-list", tip, "--not"}, otherBranches(tree.Branch), strings.Fields(tree.Base))
		out, err := g.Run(ctx, args...)
		if err != nil {
			return 0, err
		}
		if commits := strings.Fields(out); len(commits) > 0 && !wasRewritten(ctx, g, tree, commits) {
			for _, commit := range commits {
				unmerged[commit] = true
			}
		}
	}
	return len(unmerged), ctx.Err()
}

// wasRewritten reports whether another branch has the change of the commits, newest first: all in one commit, or one
// by one. In doubt it says no.
func wasRewritten(ctx context.Context, g git.Runner, tree event.Worktree, commits []string) bool {
	tip := commits[0]
	start, _ := g.CommitOf(ctx, commits[len(commits)-1]+"^")
	if start == "" {
		return false
	}
	files, _ := g.List(ctx, "diff-tree", "-r", "-z", "--name-only", start, tip)
	if len(files) == 0 {
		return false
	}
	const enoughFiles = 50 // to pick the candidates; their whole patches are compared
	args := slices.Concat([]string{"rev-list", "--no-merges", "--full-history", "--max-count=" + maxCompared, "^" + tip}, otherBranches(tree.Branch),
		[]string{"--"}, files[:min(len(files), enoughFiles)])
	candidates, _ := g.WithEnv("GIT_LITERAL_PATHSPECS=1").Run(ctx, args...)
	theirs := patchIDs(ctx, g, candidates)
	allIn := func(ours []string, count int) bool {
		return len(ours) == count && !slices.ContainsFunc(ours, func(id string) bool { return !slices.Contains(theirs, id) })
	}
	if squashed := patchIDs(ctx, g, tip+" "+start); allIn(squashed, 1) {
		return true
	}
	return allIn(patchIDs(ctx, g, strings.Join(commits, "\n")), len(commits))
}

// patchIDs returns ids that are the same for commits which make the same change. Each line of commits has a commit,
// followed perhaps by the one to compare it with.
func patchIDs(ctx context.Context, g git.Runner, commits string) (ids []string) {
	patches, _ := g.WithInput(commits+"\n").Run(ctx, "diff-tree", "--stdin", "-r", "--patch", "--full-index", "--unified=1")
	out, _ := g.WithInput(patches+"\n").Run(ctx, "patch-id", "--stable")
	for line := range strings.Lines(out) {
		id, _, _ := strings.Cut(line, " ")
		ids = append(ids, id)
	}
	return ids
}

// Remove deletes the worktree, git's record of it and its branch, whatever they hold: ask Unmerged first. A branch that
// is checked out elsewhere is kept. It is no error if some or all of them are gone already.
func Remove(ctx context.Context, tree event.Worktree) error {
	r, err := recordOrRebuilt(ctx, tree)
	if err == nil {
		err = r.remove(ctx, tree.Branch)
	}
	if err != nil {
		return fmt.Errorf("remove the worktree %s: %w", tree.Path, err)
	}
	return nil
}

// remove deletes the worktree, git's record of it and its branch. The home, with tenon's record, goes last, so that it
// can be run again after a failure.
func (r *record) remove(ctx context.Context, branch string) error {
	if r.home != "" {
		// Should this process die midway, files that are half deleted would look like work to keep.
		_ = os.Rename(r.Path, filepath.Join(r.home, ".removing")) // else they are deleted where they are
	}
	if err := deps.RemoveAll(r.Path); err != nil {
		return err
	}
	release, err := r.lockWorktrees(ctx)
	if err != nil {
		return err
	}
	defer release()
	isRegistered := r.GitDir != "" && filepath.Dir(r.GitDir) == filepath.Join(r.CommonDir, "worktrees")
	// After "git worktree prune", the git directory's name may have gone to another worktree.
	if isRegistered && isGitDirOf(r.GitDir, r.Path) {
		for _, dir := range []string{r.ownDir(), r.GitDir} {
			if err := os.RemoveAll(dir); err != nil {
				return err
			}
			_ = os.Remove(filepath.Dir(dir)) // this fails unless the folder is empty now
		}
	}
	if exists(r.CommonDir) {
		err = r.deleteBranch(ctx, branch)
	}
	return errors.Join(err, deps.RemoveAll(r.home))
}

func (r *record) deleteBranch(ctx context.Context, branch string) error {
	g := r.repository()
	ref := "refs/heads/" + branch
	checkouts, err := g.Run(ctx, "worktree", "list", "--porcelain")
	if err != nil || slices.Contains(strings.Split(checkouts, "\n"), "branch "+ref) {
		return err
	}
	_, err = g.Run(ctx, "update-ref", "-d", ref)
	return err
}
