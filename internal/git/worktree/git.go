package worktree

import (
	"context"
	"strings"

	"github.com/tenon/tenon/internal/git"
)

// gitIn runs git in dir as the user would: with their configuration, filters, identity and access to remotes.
// It runs no hook. Those go through the sandbox's shell; see hooks.go.
func gitIn(dir string) git.Runner {
	return git.Runner{Dir: dir, UserConfig: true, Credentials: true, LazyFetch: true}
}

// gitAt is gitIn with the git directory named, so that a .git which a model has written in workTree is never read.
func gitAt(gitDir, workTree string) git.Runner {
	return gitIn(workTree).WithEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+workTree)
}

// repository runs git on what all worktrees share.
func (r *record) repository() git.Runner { return gitAt(r.CommonDir, r.CommonDir) }

// checkout runs git on this worktree.
func (r *record) checkout() git.Runner { return gitAt(r.GitDir, r.Path) }

// inUsersFolder runs git on this worktree's git directory, but in the user's checkout. A program that the configuration
// names by a relative path is then the user's version of it, and not the model's.
func (r *record) inUsersFolder() git.Runner { return gitAt(r.GitDir, r.Checkout) }

// hasCommit reports whether id is the full id of a commit that the repository has.
func hasCommit(ctx context.Context, g git.Runner, id string) (bool, error) {
	if id == "" || strings.Trim(id, "0123456789abcdef") != "" {
		return false, nil
	}
	found, err := g.CommitOf(ctx, id)
	return found == id, err
}
