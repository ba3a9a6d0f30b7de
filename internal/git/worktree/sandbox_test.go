package worktree

import (
	"testing"

	"github.com/tenon/tenon/internal/sandbox"
	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

func TestAWorktreeWorksInTheSandbox(t *testing.T) {
	dir, state, venv := withSubmodules(t), pt.Folder(t), pt.Folder(t)
	pt.Write(t, dir, pt.Files{"src/cart.py": "print('user')", "neighbour": "-> ../neighbour", "../neighbour/a": "near"})
	pt.Sh(t, dir, "git add src neighbour; git commit -m cart")
	pt.Write(t, pt.VirtualEnv(t, venv), pt.Files{"cart.pth": dir + "/src\n"})
	pt.Write(t, dir, pt.Files{".git/hooks/commit-msg": "#!/bin/sh -e\nif touch " + dir + "/escaped; then exit 1; fi\n" +
		`git stash store $(git stash create); git diff --cached --name-only >>"$1"; git config user.name >>"$1"`})
	tree, _, _, err := Create(t.Context(), dir, state, "run1", Options{})
	pt.Check(t, err)

	shell := pt.Sandbox(t, state, sandbox.Area{Root: tree.Path, Origin: dir, Readable: Readable(tree), Env: envOf(t, tree)})
	pt.WantIn(t, shell, "lane\n M src/cart.py\nnear", tree.Path,
		`echo 'print("lane")' >src/cart.py; `+venv+"/bin/python -Bc 'import cart'; git status --porcelain; cat neighbour/a")
	commit, err := Commit(t.Context(), tree, "Do the task", shell)
	pt.Check(t, err)
	pt.Want(t, "Do the task\nsrc/cart.py\nAda", dir, "git stash list; git log -1 --format=%B "+commit)
}
