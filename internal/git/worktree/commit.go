package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/wording"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// Commit commits all that is in the worktree and not ignored, and returns the branch's last commit. If the branch holds
// those files already it adds none, and returns "" if there is still nothing beyond the base.
//
// The user's hooks run through shell. If one changes a file the error is ErrHookChanged, and if one refuses it is a
// *HookError. After any error the files are kept, and Commit may be called again.
func Commit(ctx context.Context, tree event.Worktree, message string, shell *proc.Shell) (commit string, err error) {
	r, ok := findRecord(tree.Path)
	if !ok || !exists(tree.Path) {
		return "", fmt.Errorf("commit to %s: the worktree %s is gone", tree.Branch, tree.Path)
	}
	if commit, err = r.commit(ctx, tree, message, shell); err != nil {
		return "", fmt.Errorf("commit to %s: %w", tree.Branch, err)
	}
	if commit == tree.Base {
		return "", nil
	}
	return commit, nil
}

// commit commits the worktree's files, with the user's hooks, and returns the branch's last commit.
func (r *record) commit(ctx context.Context, tree event.Worktree, message string, shell *proc.Shell) (string, error) {
	g := r.checkout()
	ref := "refs/heads/" + tree.Branch
	tip, err := g.CommitOf(ctx, ref)
	if err != nil {
		return "", err
	}
	parent := cmp.Or(tip, tree.Base)
	before, err := g.TreeOf(ctx, parent)
	if err != nil {
		return "", err
	}
	s, err := r.newStage(ctx, g, r.GitDir, "", parent)
	if err != nil {
		return "", err
	}
	defer s.close()
	after, err := r.writeTree(ctx, s)
	if err != nil {
		return "", err
	}
	commit := parent
	if after != before {
		h := &hooks{record: r, stage: s, shell: shell, tree: tree, staged: after, before: before}
		if message, err = h.run(ctx, message); err != nil {
			return "", err
		}
		if commit, err = r.writeCommit(ctx, after, message, strings.Fields(parent)...); err != nil {
			return "", err
		}
		if _, err := g.Run(ctx, "update-ref", "-m", "tenon: commit", ref, commit, tip); err != nil {
			return "", err
		}
	}
	return commit, os.Rename(s.index, filepath.Join(r.GitDir, "index"))
}

// writeTree stages the worktree. It fails rather than leave out files that one commit cannot hold.
func (r *record) writeTree(ctx context.Context, s *stage) (string, error) {
	inSubmodules, err := r.changedInSubmodules(ctx)
	if err != nil {
		return "", err
	}
	if len(inSubmodules) > 0 {
		return "", fmt.Errorf("a submodule has changes (%s), which a commit of this repository cannot hold. Commit them there yourself, or run tenon inside the submodule",
			firstFew(inSubmodules))
	}
	if err := s.update(ctx); err != nil {
		return "", err
	}
	if len(s.nested) > 0 {
		return "", fmt.Errorf("%s is a git repository of its own, so git will not add its files. Delete its .git, or ignore the folder", firstFew(s.nested))
	}
	return s.Run(ctx, "write-tree")
}

// firstFew lists a few of the names for a message, and counts the rest.
func firstFew(names []string) string { return wording.List(names, 3) }
