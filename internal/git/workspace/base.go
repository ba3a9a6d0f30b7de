package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/git"
)

// ErrNoRevision means that the repository lacks a commit. It is returned wrapped in a message that says how to get it.
var ErrNoRevision = errors.New("no such revision")

const deepenAdvice = `This clone is shallow; fetch its history with "git fetch --unshallow"`

// DefaultBase returns the commit that a change is measured from, and a name for it: the merge base with the default
// branch, or HEAD on that branch and where there is none. Both are empty if there is no repository or no commit yet.
func (w *Workspace) DefaultBase(ctx context.Context) (commit, name string, err error) {
	if !w.IsRepo {
		return "", "", nil
	}
	head, err := findCommit(ctx, w.Root, "HEAD")
	if err != nil || head == "" {
		return "", "", err
	}
	refs, err := w.defaultBranch(ctx)
	if err != nil || len(refs) == 0 {
		return head, "HEAD", err
	}
	name = shortRef(refs[0])
	// Given several, git finds the newest commit that HEAD shares with any, so a stale copy of the branch does no harm.
	out, err := userGit(w.Root).Run(ctx, append([]string{"merge-base", head}, refs...)...)
	switch {
	case git.ExitCode(err) != 1: // 1 means that there is no such commit
		return out, name, err
	case isShallow(w.Root):
		return "", "", fmt.Errorf("%w: HEAD and %s have no commit in common here. %s", ErrNoRevision, name, deepenAdvice)
	}
	return "", "", fmt.Errorf("%w: HEAD and %s have no commit in common. Name a revision with --base", ErrNoRevision, name)
}

// defaultBranch returns the local and remote refs of the default branch, or none if HEAD is on it.
func (w *Workspace) defaultBranch(ctx context.Context) ([]string, error) {
	usual := []string{"main", "master", "trunk"}
	args := []string{"for-each-ref", "--format=%(refname) %(symref) %(HEAD)", "refs/remotes/*/HEAD", "refs/heads/"}
	for _, name := range usual {
		args = append(args, "refs/remotes/*/"+name)
	}
	out, err := userGit(w.Root).Output(ctx, args...)
	var refs, names []string
	current := ""
	for line := range strings.Lines(out) {
		ref, rest, _ := strings.Cut(line, " ")
		target, mark, _ := strings.Cut(rest, " ")
		switch {
		case target != "" && ref == "refs/remotes/origin/HEAD":
			ref = target
			names = slices.Insert(names, 0, branchOf(target)) // origin's default comes before any other remote's
		case target != "":
			ref = target
			names = append(names, branchOf(target))
		case strings.HasPrefix(mark, "*"):
			current = branchOf(ref)
		}
		refs = append(refs, ref)
	}
	for _, name := range append(names, usual...) {
		if name == current {
			break
		}
		found := slices.DeleteFunc(slices.Clone(refs), func(ref string) bool { return branchOf(ref) != name })
		if len(found) > 0 {
			return found, err
		}
	}
	return nil, err
}

func shortRef(ref string) string {
	return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/")
}

func branchOf(ref string) string {
	if remote, ok := strings.CutPrefix(ref, "refs/remotes/"); ok {
		_, name, _ := strings.Cut(remote, "/")
		return name
	}
	return shortRef(ref)
}

// findCommit returns the id of the commit that rev names in the repository at top, or "" if there is none.
func findCommit(ctx context.Context, top, rev string) (string, error) {
	if strings.HasPrefix(rev, "-") || strings.HasPrefix(rev, "^") {
		return "", nil
	}
	return userGit(top).CommitOf(ctx, rev)
}

func isShallow(top string) bool {
	_, err := os.Stat(filepath.Join(commonDir(gitDirOf(top)), "shallow"))
	return err == nil
}

// Commit returns the id of the commit that rev names, or an error that says how to get it.
func (w *Workspace) Commit(ctx context.Context, rev string) (string, error) {
	if !w.IsRepo {
		return "", fmt.Errorf("%w %q: %s is not in a git repository", ErrNoRevision, rev, w.Dir)
	}
	commit, err := findCommit(ctx, w.Root, rev)
	switch {
	case err != nil || commit != "":
		return commit, err
	case isShallow(w.Root):
		return "", fmt.Errorf("%w %q. %s", ErrNoRevision, rev, deepenAdvice)
	}
	return "", fmt.Errorf(`%w %q. Check the name with "git branch -a" or "git log", or get it with "git fetch"`, ErrNoRevision, rev)
}
