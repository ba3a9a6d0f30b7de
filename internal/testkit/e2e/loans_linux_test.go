package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// tooLargeToCopy is a size at which a folder of packages is lent to a worktree.
const tooLargeToCopy = 65 << 20

// installMany gives a project a node_modules that is worth lending, with a script and links that lead into the checkout.
func (r *rig) installMany() {
	r.outside(".gitconfig", "[user]\nname = test\nemail = test@example.com\n")
	r.write(".git/info/exclude", "node_modules/\n")
	r.write("node_modules/.store/pad/index.js", "the user's pad\n")
	r.write("node_modules/old/lib/index.js", "old\n")
	r.write("node_modules/.bin/where", "echo "+r.dir+"/lib\n")
	r.write("node_modules/.cache/stale", "")
	r.write("node_modules/.env", "PASSWORD=hunter2hunter2\n")
	for _, name := range []string{"1", "2", "large"} {
		r.write("node_modules/many/"+name, "")
	}
	r.must(os.Truncate(r.path("node_modules/many/large"), tooLargeToCopy))
	r.must(os.Symlink(".store/pad", r.path("node_modules/pad")))
	r.must(os.Symlink(r.path("lib"), r.path("node_modules/lib")))
}

func newBorrower(t *testing.T) *rig {
	t.Helper()
	r := newRepo(t, map[string]string{"lib/own.js": "committed\n"})
	r.installMany()
	r.keepsItsPackages()
	return r
}

// keepsItsPackages fails the test if, at its end, any file of the user's node_modules has been touched.
func (r *rig) keepsItsPackages() {
	const list = `find node_modules -printf '%p %s %m %n %C@\n' | sort | cksum`
	before, err := r.shell(list)
	r.must(err)
	r.Cleanup(func() {
		after, _ := r.shell(list)
		equal(r.TB, "the user's packages", after, before)
	})
}

// inWorktree runs a script in the last run's worktree, outside the sandbox.
func (r *rig) inWorktree(script string) string {
	out, _ := r.shell("cd " + r.receipt().Worktree.Path + " && " + script)
	return out
}

func giveUp() mt.Turn { return mt.Use("give_up", "reason", "Enough.") }

func TestAWorktreeUsesTheUsersPackagesWithoutCopyingThem(t *testing.T) {
	t.Parallel()
	r := newBorrower(t)
	server := r.model(
		bash("echo changed > lib/own.js"),
		bash("cat node_modules/pad/index.js node_modules/lib/own.js node_modules/.env; sh node_modules/.bin/where; ls node_modules/.cache; "+
			"mkdir node_modules/.vite && touch node_modules/.vite/a node_modules/.cache/b"),
		read("node_modules/pad/index.js"), read("node_modules/lib/own.js"), mt.Use("search", "pattern", "old", "path", "node_modules"),
		read("node_modules/.env"), giveUp())

	r.tenon(1, "run", "--worktree", "Look.")

	contains(t, resultIn(server, 2), "the user's pad\nchanged\n", r.receipt().Worktree.Path+"/lib")
	lacks(t, resultIn(server, 2)+resultIn(server, 6), "stale", "hunter2")
	contains(t, resultIn(server, 3), "the user's pad")
	contains(t, resultIn(server, 4), "changed")
	contains(t, resultIn(server, 5), "node_modules/old/lib/index.js")
	equal(t, "files in the worktree's home", r.inWorktree("find ../.tenon-loans node_modules -type f"), "")
}

func TestAChangeToLentPackagesIsTheWorktreesOwn(t *testing.T) {
	t.Parallel()
	const change = "rm -r node_modules/old && mkdir -p node_modules/old node_modules/new && echo new > node_modules/new/index.js && " +
		"rm node_modules/many/2 && echo more >> node_modules/pad/index.js"
	isRoot := os.Geteuid() == 0
	for _, c := range []confinement{{level: "namespaces"}, {level: "namespaces", asNobody: isRoot}, {level: "bubblewrap"}, {level: "landlock"}} {
		t.Run(c.level, func(t *testing.T) {
			t.Parallel()
			r := c.newRepo(t, map[string]string{"lib/own.js": "committed\n"})
			r.installMany()
			r.git("status") // which gives the files to the rig's user
			r.keepsItsPackages()
			server := r.model(bash(change), read("node_modules/new/index.js"),
				bash("cat node_modules/pad/index.js node_modules/.env; mv node_modules aside && mv aside node_modules && echo moved"), giveUp())

			r.tenon(1, "run", "--worktree", "Install.")

			contains(t, resultIn(server, 2), "new")
			contains(t, resultIn(server, 3), "the user's pad\nmore", "moved")
			lacks(t, resultIn(server, 3), "hunter2")
			equal(t, "packages", r.inWorktree("ls node_modules/many; ls node_modules/old; cat node_modules/new/* node_modules/lib/*; sh node_modules/.bin/where"),
				"1\nlarge\nnew\ncommitted\n"+r.receipt().Worktree.Path+"/lib\n")
		})
	}
}

func TestLentPackagesCanBeEditedRemovedAndMoved(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		turns       []mt.Turn
		look, found string
	}{
		"edited": {
			[]mt.Turn{read("node_modules/pad/index.js"), write("node_modules/pad/index.js", "own\n"), bash("cp node_modules/pad/index.js seen")},
			"cat seen node_modules/old/lib/index.js", "own\nold\n",
		},
		"removed": {[]mt.Turn{bash("rm -rf node_modules && mkdir -p node_modules/new")}, "ls -A node_modules", "new\n"},
		"removed by a script": {
			repeat(2, bash(`folder=node_modules; rm -rf "$folder" && echo removed >> seen`)), "cat seen; ls", "removed\nlib\nseen\n",
		},
		"changed in the background": {
			[]mt.Turn{bash("touch node_modules/first; (until [ -e go ]; do sleep 0.01; done; touch node_modules/second done; sleep 600) &"),
				bash("touch go; until [ -e done ]; do sleep 0.01; done")},
			"ls node_modules", "first\nlib\nmany\nold\npad\nsecond\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newBorrower(t)
			r.model(append(c.turns, giveUp())...)
			r.tenon(1, "run", "--worktree", "Change the packages.")
			equal(t, "the worktree", r.inWorktree(c.look), c.found)
		})
	}
}

func TestLentPackagesMoveWithTheirFolder(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"web/app.js": ""})
	r.installMany()
	r.must(os.Rename(r.path("node_modules"), r.path("web/node_modules")))
	r.model(bash("mv web site"), giveUp())

	r.tenon(1, "run", "--worktree", "Rename.")

	equal(t, "the worktree", r.inWorktree("ls; cat site/node_modules/pad/index.js"), "site\nthe user's pad\n")
}

func TestLentPackagesOutlastACrashAndAnotherSandbox(t *testing.T) {
	t.Parallel()
	r := newBorrower(t)
	server := r.model(bash("true"), giveUp(), bash("cat node_modules/pad/index.js; touch node_modules/new started; sleep 600"), bash("ls node_modules"), giveUp())
	r.tenon(1, "run", "--worktree", "Install.")
	started := filepath.Join(r.receipt().Worktree.Path, "started")
	p := r.command("msg", "last", "Go on.").start()
	r.eventually("the install", func() bool { return r.exists(started) })
	r.must(p.Process.Kill())
	_ = p.Wait()

	r.tenon(1, "resume", "last", "--sandbox", "off")

	contains(t, resultIn(server, 4), "new", "many")
	r.must(os.Remove(started))
	r.tenon(0, "gc", r.receipt().Run)
	homes, _ := os.ReadDir(filepath.Join(r.state(), "worktrees"))
	equal(t, "worktrees left", len(homes), 0)
}

func TestALoanFollowsWhatTheUserInstalls(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"lib/own.js": ""})
	r.installMany()
	r.must(os.Remove(r.path("node_modules/.env"))) // a sandbox that hides a file stays as it is once that has been moved
	turns := mt.Sequence(bash("ls node_modules"), bash("sh node_modules/.bin/again"), giveUp())
	server := r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		if results := req.LastResults(); len(results) > 0 && strings.Contains(results[0].Text, "many") {
			_, _ = r.shell("mv node_modules ../before && mkdir -p node_modules/.bin && echo echo $PWD/lib > node_modules/.bin/again")
		}
		return turns(req)
	})

	r.tenon(1, "run", "--worktree", "Look.")

	contains(t, resultIn(server, 2), r.receipt().Worktree.Path+"/lib")
}

func TestAnAgentInstallsOverLentPackagesAndAHookFindsThem(t *testing.T) {
	t.Parallel()
	cli := agenttest.Named("codex")
	d := newDriven(t, cli, cli.Shell("cp node_modules/pad/index.js node_modules/new.js && "+fixByShell), mt.Say("Total now adds."))
	d.installMany()
	d.keepsItsPackages()
	d.hook("pre-commit", "grep pad node_modules/new.js && test -e node_modules/many/1")

	d.run(0, "--worktree")

	equal(t, "verdict", d.receipt().Proof.Verdict, event.Proven)
	equal(t, "committed", d.git("diff", "--name-only", "main", d.receipt().Worktree.Branch), "cart.go\n")
}

func TestALentPythonEnvironmentIsActiveAndLoadsTheWorktreesCode(t *testing.T) {
	t.Parallel()
	need(t, "python3")
	r := newCommitter(t, map[string]string{".gitignore": ".venv/\n", "pyproject.toml": "[project]\nname = 'shop'\n", "src/shop.py": "", "test_shop.py": "import unittest\n"})
	if out, err := r.shell(`python3 -m venv --without-pip .venv && cd .venv/lib/*/site-packages && echo "$OLDPWD/src" > shop.pth && touch dep.py && ` +
		fmt.Sprint("truncate -s ", tooLargeToCopy, " large.so")); err != nil {
		t.Fatal(err, out)
	}
	server := r.model(bash(`python -I -c 'import dep, shop, sys; print(sys.prefix, shop.__file__)'`), giveUp())

	r.tenon(1, "run", "--worktree", "Look.")

	top := r.receipt().Worktree.Path
	contains(t, server.Requests()[0].Text(), "Dependencies: installed in .venv")
	contains(t, resultIn(server, 1), top+"/.venv "+top+"/src/shop.py")
	equal(t, "files in the worktree's environment", r.inWorktree("ls -A .venv"), "")
}
