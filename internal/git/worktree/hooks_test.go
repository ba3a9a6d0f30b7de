package worktree

import (
	"errors"
	"testing"

	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

const refuseTodo = "#!/bin/sh\nif git diff --cached | grep -q '^+TODO'; then echo \"no TODO $IN_SHELL\"; exit 3; fi\n"

func TestAHooksRefusalIsShown(t *testing.T) {
	for name, setup := range map[string]struct {
		committed, ignored pt.Files
		hooksPath, run     string
	}{
		"in .git":    {ignored: pt.Files{".git/hooks/pre-commit": refuseTodo}},
		"tracked":    {committed: pt.Files{"hooks/pre-commit": "#!/bin/sh\ncd \"$(dirname \"$0\")/..\"; unset GIT_DIR GIT_INDEX_FILE\nif grep -q TODO a; then echo no TODO $IN_SHELL; exit 3; fi"}, hooksPath: "hooks"},
		"deleted":    {committed: pt.Files{"hooks/pre-commit": refuseTodo}, hooksPath: "hooks", run: "rm -r hooks"},
		"emptied":    {committed: pt.Files{"hooks/pre-commit": refuseTodo}, hooksPath: "hooks", run: "echo >hooks/pre-commit"},
		"like husky": {committed: pt.Files{".husky/pre-commit": refuseTodo}, hooksPath: ".husky/_", ignored: pt.Files{".husky/_/.gitignore": "*", ".husky/_/pre-commit": "#!/bin/sh\nsh \"$(dirname \"$0\")/../pre-commit\""}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := pt.Repo(t, pt.Files{"a": "1"})
			pt.Write(t, dir, setup.committed)
			pt.Sh(t, dir, "git add -A; git commit --allow-empty -m hooks")
			pt.Write(t, dir, setup.ignored)
			if setup.hooksPath != "" {
				pt.Sh(t, dir, "git config core.hooksPath "+setup.hooksPath)
			}
			l := create(t, dir)
			pt.Sh(t, l.Path, "echo TODO >a; "+setup.run)
			_, err := l.commit()
			if refusal, _ := errors.AsType[*HookError](err); refusal == nil || *refusal != (HookError{"pre-commit", "no TODO yes", 3}) {
				t.Fatalf("got %v", err)
			}
			pt.Want(t, "", dir, branchChanges)
			pt.Sh(t, l.Path, "echo done >a")
			pt.Want(t, "done", dir, "git show "+l.mustCommit()+":a")
		})
	}
}

func TestAHookThatReformatsCommitsNothing(t *testing.T) {
	for _, ending := range []string{"git add a", "exit 1"} {
		dir := pt.Repo(t, pt.Files{"a": "1"})
		pt.Write(t, dir, pt.Files{".git/hooks/pre-commit": "#!/bin/sh -e\ngrep -q tidy a && exit 0\necho tidy >a; " + ending})
		l := create(t, dir)
		pt.Sh(t, l.Path, "echo messy >a")
		if _, err := l.commit(); !errors.Is(err, ErrHookChanged) {
			t.Fatalf("got %v", err)
		}
		pt.Want(t, "", dir, branchChanges)
		pt.Want(t, "tidy", dir, "git show "+l.mustCommit()+":a")
	}
}

func TestHooksEditTheMessageButNotTheRepository(t *testing.T) {
	t.Parallel()
	dir := pt.Repo(t, pt.Files{"a": "1"})
	pt.Write(t, dir, pt.Files{
		".git/hooks/pre-commit":         "#!/bin/sh -e\necho noise; git stash store $(git stash create); git stash drop; git tag x; git config a.b c; git merge-base main HEAD",
		".git/hooks/prepare-commit-msg": "#!/bin/sh\nprintf '\\nBranch: %s\\n' $(git symbolic-ref --short HEAD) >>\"$1\"",
		".git/hooks/commit-msg":         "#!/bin/sh\necho \"By: $(git config user.name)\" >>\"$1\"",
	})
	config := pt.Sh(t, dir, "cat .git/config")
	l := create(t, dir)
	pt.Sh(t, l.Path, "echo 2 >a")
	pt.Want(t, "Do the task\n\nBranch: tenon/run1\nBy: Ada", dir, "git log -1 --format=%B "+l.mustCommit())
	pt.Want(t, config, dir, "git tag; git stash list; cat .git/config")

	pt.Write(t, dir, pt.Files{".git/hooks/commit-msg": "#!/bin/sh\necho needs a ticket; exit 1"})
	pt.Sh(t, l.Path, "echo 3 >a")
	_, err := l.commit()
	wantError(t, err, "commit-msg hook refused", "needs a ticket")
}

func TestNothingRunsOutsideTheShell(t *testing.T) {
	t.Parallel()
	marks := pt.Folder(t)
	mark := "#!/bin/sh\ntouch " + marks + "/$(basename \"$0\")\n"
	dir := pt.Repo(t, pt.Files{"a.txt": "1", "upper": "#!/bin/sh\ntr a-z A-Z", ".gitattributes": "*.txt filter=upper\n"})
	for _, name := range []string{"post-checkout", "reference-transaction", "post-index-change", "post-commit", "monitor"} {
		pt.Write(t, dir, pt.Files{".git/hooks/" + name: mark})
	}
	pt.Sh(t, dir, "git config core.fsmonitor "+dir+"/.git/hooks/monitor; git config filter.upper.clean ./upper")
	l := create(t, dir)
	other := pt.Repo(t, pt.Files{"other": "1"})
	pt.Write(t, l.Path, pt.Files{"a.txt": "quiet", "upper": mark, ".git": "gitdir: " + other + "/.git\n"})
	commit := l.mustCommit()
	l.wantUnmerged("1 unmerged commit on tenon/run1")
	pt.Check(t, Remove(t.Context(), l.Worktree))
	pt.Want(t, "QUIET", dir, "ls "+marks+"; git cat-file blob "+commit+":a.txt")
	pt.Want(t, "start", other, "git log --all --format=%s")
}
