package worktree

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/sandbox/proc"
	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

func TestMain(m *testing.M) {
	proc.Init()
	pt.Isolate()
	os.Exit(m.Run())
}

type fixture struct {
	event.Worktree
	t        *testing.T
	dir      string
	warnings []string
}

func create(t *testing.T, dir string, keep ...string) *fixture {
	t.Helper()
	tree, workDir, warnings, err := Create(t.Context(), dir, pt.Folder(t), "run1", Options{KeepIgnored: keep})
	pt.Check(t, err)
	return &fixture{tree, t, workDir, warnings}
}

// commit marks its shell with IN_SHELL, by which a hook can show how it was started.
func (l *fixture) commit() (string, error) {
	shell := proc.NewShell(proc.ShellOptions{Env: append(os.Environ(), "IN_SHELL=yes")})
	defer shell.Close()
	return Commit(l.t.Context(), l.Worktree, "Do the task", shell)
}

func (l *fixture) mustCommit() string {
	l.t.Helper()
	commit, err := l.commit()
	pt.Check(l.t, err)
	return commit
}

func (l *fixture) wantUnmerged(want string) {
	l.t.Helper()
	if got, err := Unmerged(l.t.Context(), l.Worktree); err != nil || got != want {
		l.t.Errorf("Unmerged = %q, %v; want %q", got, err, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

const branchChanges = "git diff --name-status --no-renames main tenon/run1"

func TestTheCommitHoldsOnlyTheTasksChange(t *testing.T) {
	t.Parallel()
	dir := pt.Repo(t, pt.Files{"a.go": "1", "pkg/b.go": "1", "old/c.go": "1", "turns": "file", ".gitignore": "*.log\n"})
	pt.Sh(t, dir, "git config branch.autoSetupMerge always; echo 2 >a.go; git add a.go; echo 3 >a.go; touch todo.txt; mkdir .venv; touch .venv/pyvenv.cfg")
	const usersState = "cksum .git/index .git/config .git/HEAD; git rev-parse main"
	files, state := pt.Stamps(t, dir), pt.Sh(t, dir, usersState)

	l := create(t, filepath.Join(dir, "pkg"))
	if l.Unseen != 3 || l.dir != filepath.Join(l.Path, "pkg") || filepath.Base(l.Path) != "shop" || OriginOf(l.Path) != dir || len(l.warnings) > 0 {
		t.Errorf("got %+v", l)
	}
	if commit := l.mustCommit(); commit != "" {
		t.Errorf("no change gave the commit %s", commit)
	}
	pt.Want(t, "1", l.Path, "cat a.go; echo 2 >pkg/b.go; touch 'new file' run.log; rm -r old turns; ln -s pkg old; mkdir turns; touch turns/x")
	commit := l.mustCommit()
	pt.Want(t, "A\tnew file\nA\told\nD\told/c.go\nM\tpkg/b.go\nD\tturns\nA\tturns/x", dir, branchChanges)
	pt.Want(t, commit+" Ada Do the task", l.Path, "git status --porcelain; git log --format='%H %an %s' main..")
	if again := l.mustCommit(); again != commit {
		t.Errorf("a second call gave %s after %s", again, commit)
	}
	pt.Sh(t, l.Path, "echo 3 >pkg/b.go")
	pt.Want(t, commit, dir, "git rev-parse "+l.mustCommit()+"^")
	if pt.Stamps(t, dir) != files || pt.Sh(t, dir, usersState) != state {
		t.Error("the user's checkout changed")
	}
}

func TestASparseCheckoutLosesNoFiles(t *testing.T) {
	t.Parallel()
	dir := pt.Repo(t, pt.Files{"in/a": "1", "out/b": "1"})
	pt.Sh(t, dir, "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),out/lib; git commit -m lib; git sparse-checkout set in")
	l := create(t, dir)
	l.wantUnmerged("")
	if len(l.warnings) > 0 {
		t.Errorf("warnings: %q", l.warnings)
	}
	pt.Sh(t, l.Path, "echo 2 >in/a")
	l.mustCommit()
	pt.Want(t, "M\tin/a", dir, branchChanges)
}

func TestCreateRefusesClearly(t *testing.T) {
	t.Parallel()
	_, _, _, err := Create(t.Context(), pt.Folder(t), pt.Folder(t), "run1", Options{})
	wantError(t, err, "git init")
	if !errors.Is(err, ErrNoRepository) {
		t.Errorf("got %v", err)
	}
	dir := pt.Repo(t, pt.Files{"a": "1"})
	for _, branch := range []string{"tenon", "tenon/run1"} {
		pt.Sh(t, dir, "git branch "+branch)
		_, _, _, err = Create(t.Context(), dir, pt.Folder(t), "run1", Options{})
		wantError(t, err, "git branch -m "+branch)
		pt.Sh(t, dir, "git branch -d "+branch)
	}
}

func TestARepositoryWithNoCommits(t *testing.T) {
	t.Parallel()
	dir := pt.Repo(t, nil)
	pt.Write(t, dir, pt.Files{".gitignore": "node_modules\n", "node_modules/pad/index.js": "x", ".git/hooks/pre-commit": "#!/bin/sh\ngit diff --cached --quiet || exit 0; exit 1"})
	l := create(t, dir)
	l.wantUnmerged("")
	pt.Want(t, "?? first", l.Path, "test -f node_modules/pad/index.js; touch first; git status --porcelain")
	commit := l.mustCommit()
	pt.Want(t, commit+"\nfirst", dir, "git rev-list --all; git ls-tree -r --name-only tenon/run1")
	l.wantUnmerged("1 unmerged commit on tenon/run1")
}

func TestNodeDependenciesAreTheWorktreesOwn(t *testing.T) {
	for _, manager := range []string{"npm", "pnpm"} {
		t.Run(manager, func(t *testing.T) {
			t.Parallel()
			dir := pt.NodeWorkspace(t, manager)
			before := pt.Stamps(t, dir)
			l := create(t, dir)
			pt.Write(t, l.Path, pt.Files{"packages/lib/index.js": `module.exports = "lane"`})
			pt.Want(t, "lane lane lane", l.Path, pt.ShowNode, envOf(t, l.Worktree)...)
			pt.Sh(t, l.Path, `cd packages/app; echo patched >>"$(node -p 'require.resolve("pad")')"`)
			l.mustCommit()
			pt.Want(t, "M\tpackages/lib/index.js", dir, branchChanges)
			remove := "npm remove pad --offline --no-audit --cache " + dir + "/../cache"
			if manager == "pnpm" {
				remove = "pnpm remove pad --config.offline=true --store-dir " + dir + "/../store"
			}
			pt.Sh(t, l.Path, "cd packages/app; "+remove+`; ! node -p 'require.resolve("pad")'`, "npm_config_update_notifier=false")
			if pt.Stamps(t, dir) != before {
				t.Error("the user's files changed")
			}
		})
	}
}

func TestTheVirtualEnvIsTheWorktreesOwn(t *testing.T) {
	t.Parallel()
	dir := pt.Repo(t, pt.Files{
		".gitignore": ".venv\n__pycache__\n*.db\nconftest.py\n", "src/cart.py": "WHOSE = 'user'\n", "go.mod": "replace money => ../money\n",
		"test_cart.py": "import cart\ndef test_whose():\n    assert cart.WHOSE == 'lane'\n",
	})
	pt.Write(t, pt.VirtualEnv(t, dir+"/.venv"), pt.Files{"cart.pth": dir + "/src\n", "third/__init__.py": "pass\n"})
	pt.Write(t, dir, pt.Files{"seed.db": "x", "conftest.py": "x", "../.python-version": "system", "../money/go.mod": "module money"})
	before := pt.Stamps(t, dir)
	l := create(t, dir)
	pt.Write(t, l.Path, pt.Files{"src/cart.py": "WHOSE = 'lane'\n"})
	pt.Sh(t, l.Path, ".venv/bin/pytest -q; test -f seed.db; test ! -e conftest.py; test -f ../.python-version; test -f ../money/go.mod")
	pt.Sh(t, l.Path, `python -c 'import third; open(third.__file__, "a").write("# upgraded")'`, envOf(t, l.Worktree)...)
	if readable := Readable(l.Worktree); len(readable) != 1 || readable[0] != filepath.Dir(l.Path) {
		t.Errorf("Readable = %q", readable)
	}
	pt.Check(t, Remove(t.Context(), l.Worktree))
	pt.Sh(t, dir, "test -f ../money/go.mod; test ! -e .git/tenon")
	if pt.Stamps(t, dir) != before {
		t.Error("the user's files changed")
	}
}

func withSubmodules(t *testing.T) string {
	const add = "git -c protocol.file.allow=always submodule "
	inner, lib, dir := pt.Repo(t, pt.Files{"deep": "deep"}), pt.Repo(t, pt.Files{"lib.c": "pinned"}), pt.Repo(t, pt.Files{"main.c": "1"})
	pt.Sh(t, lib, add+"add "+inner+" inner; git commit -m inner")
	pt.Sh(t, dir, add+"add "+lib+" third_party/lib; "+add+"update --init --recursive; git commit -m lib")
	pt.Sh(t, dir, "cd third_party/lib; git config user.name Ada; git config user.email ada@example.com; printf later >lib.c; git commit -am later")
	pt.Check(t, errors.Join(os.RemoveAll(inner), os.RemoveAll(lib)))
	return dir
}

func TestSubmodules(t *testing.T) {
	t.Parallel()
	dir := withSubmodules(t)
	const configs = "find .git -name config -not -path '*/worktrees/*' -exec cksum {} +"
	before := pt.Sh(t, dir, configs)

	l := create(t, dir)
	pt.Want(t, "pinneddeep", l.Path, "cat third_party/lib/lib.c third_party/lib/inner/deep; git status --porcelain")
	l.wantUnmerged("")
	pt.Sh(t, l.Path, "echo 2 >main.c; touch third_party/lib/inner/new")
	_, err := l.commit()
	wantError(t, err, "submodule", "third_party/lib/inner/new")
	l.wantUnmerged("2 uncommitted files (main.c, third_party/lib/inner/new)")
	pt.Sh(t, l.Path, "rm third_party/lib/inner/new")
	l.mustCommit()
	pt.Want(t, "M\tmain.c", dir, branchChanges)
	pt.Check(t, Remove(t.Context(), l.Worktree))

	inside := create(t, filepath.Join(dir, "third_party/lib"))
	pt.Want(t, "laterdeep"+inside.Path, inside.Path, "cat lib.c inner/deep; git rev-parse --show-toplevel; echo new >lib.c")
	inside.mustCommit()
	pt.Want(t, "newlater", inside.Origin, "printf $(git show tenon/run1:lib.c); cat lib.c")
	pt.Want(t, before, dir, configs)

	pt.Sh(t, dir, "git submodule deinit -f third_party/lib")
	state := pt.Folder(t)
	_, _, _, err = Create(t.Context(), dir, state, "run2", Options{})
	wantError(t, err, "third_party/lib", "git submodule update --init")
	pt.Want(t, "main", dir, "git branch --format='%(refname:short)'; test ! -e .git/worktrees; ls "+state+"/worktrees")
}

func TestARepositoryMadeInsideIsNotDroppedQuietly(t *testing.T) {
	t.Parallel()
	l := create(t, pt.Repo(t, pt.Files{"a": "1"}))
	pt.Sh(t, l.Path, "git init -q app; touch app/main.js")
	_, err := l.commit()
	wantError(t, err, "app is a git repository")
	l.wantUnmerged("1 uncommitted file (app)")
}

func TestUnmergedWorkIsNamed(t *testing.T) {
	t.Parallel()
	dir := pt.Repo(t, pt.Files{"a": "1\n2\n3\n4\n5\n6\n", ".gitignore": "*.log\n"})
	l := create(t, dir)
	pt.Sh(t, l.Path, "touch run.log")
	l.wantUnmerged("")
	for _, change := range []string{"echo 7 >>a", "echo new >b"} {
		pt.Sh(t, l.Path, change)
		l.mustCommit()
	}
	pt.Sh(t, l.Path, "touch notes.txt")
	l.wantUnmerged("2 unmerged commits on tenon/run1 and 1 uncommitted file (notes.txt)")
	pt.Sh(t, l.Path, "rm notes.txt; git update-ref refs/remotes/origin/tenon/run1 HEAD")

	pt.Sh(t, dir, "{ echo 0; git show HEAD:a; } >a; git commit -am moved; git tag moved")
	for script, want := range map[string]string{
		"git merge tenon/run1": "",
		"git merge --squash tenon/run1; git commit -m squashed; echo later >b; git commit -am later": "",
		"git cherry-pick main..tenon/run1": "",
		"git cherry-pick tenon/run1":       "2 unmerged commits on tenon/run1",
	} {
		pt.Sh(t, dir, "git reset --hard moved; "+script, "GIT_EDITOR=true")
		l.wantUnmerged(want)
	}
	pt.Sh(t, dir, "git reset --hard moved; git merge tenon/run1", "GIT_EDITOR=true")
	pt.Sh(t, l.Path, "git checkout --detach; echo more >b; git commit -am 'by hand'")
	l.wantUnmerged("1 unmerged commit on tenon/run1")
}

func TestRemove(t *testing.T) {
	t.Parallel()
	dir := pt.Repo(t, pt.Files{"a": "1"})
	const remains = "test ! -e .git/worktrees; git branch --format='%(refname:short)'"
	l := create(t, dir)
	for range 2 {
		pt.Check(t, Remove(t.Context(), l.Worktree))
		pt.Want(t, "main", dir, remains+"; test ! -e "+filepath.Dir(l.Path))
	}

	l = create(t, dir)
	pt.Sh(t, l.Path, "touch b")
	l.mustCommit()
	pt.Check(t, os.RemoveAll(filepath.Dir(l.Path)))
	l.wantUnmerged("1 unmerged commit on tenon/run1")
	pt.Sh(t, dir, "git checkout --ignore-other-worktrees tenon/run1")
	pt.Check(t, Remove(t.Context(), l.Worktree))
	pt.Want(t, "main\ntenon/run1", dir, remains)

	wantError(t, Remove(t.Context(), event.Worktree{Origin: dir, Path: dir, Branch: "main"}), "not a worktree that tenon made")

	l = create(t, pt.Repo(t, pt.Files{"a": "1"}))
	pt.Check(t, os.RemoveAll(l.Origin))
	l.wantUnmerged("files that their repository no longer knows of")
	pt.Check(t, Remove(t.Context(), l.Worktree))
}

func envOf(t *testing.T, tree event.Worktree) []string {
	t.Helper()
	env, err := Env(tree, ".")
	pt.Check(t, err)
	return env
}
