package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// manyWorktrees is the number of worktrees from which git is slow to add one, as it reads all the others first.
const manyWorktrees = 64

func hasManyWorktrees(commonDir string) bool {
	dir, err := os.Open(filepath.Join(commonDir, "worktrees"))
	if err != nil {
		return false
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(manyWorktrees)
	return len(names) == manyWorktrees
}

// mayAddDirectly reports whether addDirectly is worth using and safe. Every repository in which a worktree needs more
// than gitrepository-layout(5) lists is left to git.
func (c *creation) mayAddDirectly(ctx context.Context) bool {
	if c.tree.Base == "" || !hasManyWorktrees(c.CommonDir) || exists(c.directGitDir()) {
		return false
	}
	special, err := c.user.Optional(ctx, "config", "--get-regexp", `^(extensions\.|worktree\.|core\.(sparsecheckout|sharedrepository))`)
	return err == nil && special == ""
}

func (c *creation) directGitDir() string {
	return filepath.Join(c.CommonDir, "worktrees", "tenon-"+filepath.Base(c.home))
}

// addDirectly does what "git worktree add --no-checkout" does, in a time that does not grow with their number. The new git directory
// appears whole, so it needs no lock. The branch is new, so no other worktree can have it.
func (c *creation) addDirectly(ctx context.Context) error {
	ref := "refs/heads/" + c.tree.Branch
	if _, err := c.user.Run(ctx, "update-ref", "-m", "branch: Created from "+c.tree.Base, ref, c.tree.Base, ""); err != nil {
		return err
	}
	c.GitDir = c.directGitDir()
	draft := c.ownDir() + ".new"
	link := filepath.Join(c.Path, ".git")
	defer os.RemoveAll(draft)
	err := errors.Join(os.MkdirAll(draft, 0o777), os.MkdirAll(c.Path, 0o777), writeLine(link, "gitdir: "+filepath.ToSlash(c.GitDir)))
	for name, line := range map[string]string{"gitdir": filepath.ToSlash(link), "commondir": "../..", "HEAD": "ref: " + ref} {
		err = errors.Join(err, writeLine(filepath.Join(draft, name), line))
	}
	if c.options.Shared {
		err = errors.Join(err, os.WriteFile(filepath.Join(draft, "locked"), nil, 0o666))
	}
	if err == nil {
		err = os.Rename(draft, c.GitDir)
	}
	return err
}

func writeLine(file, line string) error { return os.WriteFile(file, []byte(line+"\n"), 0o666) }
