package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git"
)

// ConflictError names the files in which a patch does not fit.
type ConflictError struct{ Files []string }

func (c *ConflictError) Error() string { return "it conflicts in " + firstFew(c.Files) }

// Rebase returns one commit on top of onto that makes the patch's change, with the message of its last commit.
func (p *Repository) Rebase(ctx context.Context, patch event.Patch, onto string) (string, error) {
	if parent, err := p.Parent(ctx, patch.To); err != nil || parent == onto {
		return patch.To, err
	}
	tree, err := p.applyToTree(ctx, patch, onto)
	if err != nil {
		return "", err
	}
	message, err := p.Message(ctx, patch.To)
	if err != nil {
		return "", err
	}
	return p.r.writeCommit(ctx, tree, message, onto)
}

// Join returns a commit that has both in its history.
func (p *Repository) Join(ctx context.Context, a, b, message string) (string, error) {
	base, err := p.git().Run(ctx, "merge-base", a, b)
	switch {
	case err != nil || base == b:
		return a, err
	case base == a:
		return b, nil
	}
	// The merge bases of branches that were joined before may be several, so git is asked first where it can be.
	tree, err := p.git().Run(ctx, "merge-tree", "--write-tree", a, b)
	if err != nil {
		if tree, err = p.applyToTree(ctx, event.Patch{From: base, To: b}, a); err != nil {
			return "", err
		}
	}
	return p.r.writeCommit(ctx, tree, message, a, b)
}

// applyToTree returns the tree that results from applying a patch to the commit onto. It touches no checkout.
func (p *Repository) applyToTree(ctx context.Context, patch event.Patch, onto string) (tree string, err error) {
	g, discard, err := p.withIndex(ctx, p.git(), onto)
	if err != nil {
		return "", err
	}
	defer discard()
	if err := applyPatch(ctx, g, patch, "--cached"); err != nil {
		return "", err
	}
	return g.Run(ctx, "write-tree")
}

// applyPatch merges all that it can of a patch, and names the rest in a *ConflictError.
func applyPatch(ctx context.Context, g git.Runner, patch event.Patch, where string) error {
	g = g.WithEnv("GIT_LITERAL_PATHSPECS=1").WithSettings("rerere.enabled=false")
	apply := func(files ...string) error {
		text, err := g.Run(ctx, append([]string{"diff-tree", "-r", "--patch", "--binary", "--full-index", "--no-renames", patch.From, patch.To, "--"}, files...)...)
		if err == nil && text != "" {
			_, err = g.WithInput(text+"\n").Run(ctx, "apply", "--3way", "--whitespace=nowarn", where)
		}
		return err
	}
	if err := apply(); err == nil || ctx.Err() != nil {
		return err
	}
	unmerged, err := g.List(ctx, "ls-files", "-z", "--unmerged")
	conflict := &ConflictError{}
	for _, line := range unmerged {
		_, name, _ := strings.Cut(line, "\t")
		conflict.Files = append(conflict.Files, name)
	}
	conflict.Files = slices.Compact(conflict.Files)
	if err == nil && conflict.Files == nil {
		// Where one file cannot be merged at all, as when it is gone, git applies none.
		var files []string
		files, err = g.List(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", patch.From, patch.To)
		for _, file := range files {
			if err := apply(file); err != nil {
				conflict.Files = append(conflict.Files, file)
			}
		}
	}
	if err != nil || len(conflict.Files) == 0 {
		return err
	}
	return conflict
}

// Apply brings a patch into a new worktree, uncommitted. After a *ConflictError its files hold markers, or lack their part.
func Apply(ctx context.Context, tree event.Worktree, patch event.Patch) error {
	r, ok := findRecord(tree.Path)
	if !ok {
		return fmt.Errorf("the worktree %s is gone", tree.Path)
	}
	failure := applyPatch(ctx, r.checkout(), patch, "--index")
	if _, err := r.checkout().Run(ctx, "reset", "--quiet"); err != nil {
		return err
	}
	return failure
}

// Save records a worktree's files, committed or not, in a commit that no branch holds. No hook sees it.
func Save(ctx context.Context, tree event.Worktree) (event.Patch, error) {
	r, ok := findRecord(tree.Path)
	if !ok || !exists(tree.Path) {
		return event.Patch{}, fmt.Errorf("the worktree %s is gone", tree.Path)
	}
	s, err := r.newStage(ctx, r.checkout(), r.GitDir, "", tree.Base)
	if err != nil {
		return event.Patch{}, err
	}
	defer s.close()
	files, err := r.writeTree(ctx, s)
	if err != nil {
		return event.Patch{}, err
	}
	commit, err := r.repository().WithEnv(standInIdentity()...).Run(ctx, "commit-tree", "--no-gpg-sign", "-m", "Work on "+tree.Branch, "-p", tree.Base, files)
	return event.Patch{From: tree.Base, To: commit}, err
}

// Release leaves a worktree's files and its branch as they are, and frees the branch to be checked out elsewhere.
func Release(ctx context.Context, tree event.Worktree) error {
	r, ok := findRecord(tree.Path)
	if !ok {
		return nil
	}
	_, err := r.checkout().Run(ctx, "update-ref", "--no-deref", "HEAD", "refs/heads/"+tree.Branch)
	return err
}

// IsAt reports whether a worktree is gone, or holds that commit and nothing more.
func IsAt(ctx context.Context, tree event.Worktree, commit string) bool {
	r, err := recordOrRebuilt(ctx, tree)
	if err != nil {
		return false
	}
	files, head, err := r.uncommittedWork(ctx, commit, tree.Base)
	return err == nil && len(files) == 0 && (head == commit || !exists(r.Path))
}
