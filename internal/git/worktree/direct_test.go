package worktree

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

func withManyWorktrees(t *testing.T) string {
	dir := pt.Repo(t, pt.Files{"a.go": "1\n", "b/b.go": "2\n", ".gitattributes": "a.go text eol=crlf\n"})
	pt.Sh(t, dir, fmt.Sprintf("for n in $(seq %d); do git worktree add -q --detach --no-checkout %q/$n; done", manyWorktrees, pt.Folder(t)))
	return dir
}

func TestAWorktreeAmongManyIsAsGitMakesIt(t *testing.T) {
	pt.SkipIfShort(t, "it makes many worktrees")
	t.Parallel()
	dir := withManyWorktrees(t)
	ours, theirs := create(t, dir), filepath.Join(pt.Folder(t), "theirs")
	pt.Sh(t, dir, fmt.Sprintf("git worktree add -q -b theirs %q; git worktree prune; git fsck --no-dangling", theirs))
	const describe = `cat a.go b/b.go; git status --porcelain; git ls-files --stage --eol; git rev-parse HEAD --git-common-dir; ls "$(git rev-parse --git-dir)"`
	if got, want := pt.Sh(t, ours.Path, describe), pt.Sh(t, theirs, describe); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := pt.Sh(t, ours.Path, "git rev-parse --git-dir; git branch --show-current"); !strings.Contains(got, "worktrees/tenon-run1\ntenon/run1") {
		t.Errorf("it was not added directly: %s", got)
	}
	pt.Sh(t, ours.Path, "echo 3 > c.go")
	ours.mustCommit()
	ours.wantUnmerged("1 unmerged commit on tenon/run1")
	pt.Check(t, Remove(t.Context(), ours.Worktree))
	if left := pt.Sh(t, dir, "git worktree list; git branch; ls .git/worktrees"); strings.Contains(left, "run1") {
		t.Errorf("it was not removed:\n%s", left)
	}

	pt.Sh(t, dir, "git sparse-checkout set other")
	if sparse := create(t, dir); exists(filepath.Join(sparse.Path, "b")) {
		t.Error("the sparse checkout was not passed on")
	}
}
