package scratch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/proc"
	pt "github.com/tenon/tenon/internal/scratch/projecttest"
	"github.com/tenon/tenon/internal/workspace"
)

func TestMain(m *testing.M) {
	proc.Init()
	pt.Isolate()
	os.Exit(m.Run())
}

type project struct {
	t          testing.TB
	dir, state string
	ws         *workspace.Workspace
	pool       *Pool
}

func open(t testing.TB, dir string, keep ...string) *project {
	return openWith(t, dir, pt.Folder(t), keep...)
}

func openWith(t testing.TB, dir, state string, keep ...string) *project {
	ws, err := workspace.Open(t.Context(), dir, state)
	pt.Check(t, err)
	t.Cleanup(func() { ws.Close() })
	return &project{t, dir, state, ws, NewPool(ws, state, Options{KeepIgnored: keep})}
}

// tree returns the user's files with these changes, where "" deletes. The user's files stay as they are.
func (p *project) tree(changes pt.Files) string {
	tree, err := p.ws.Snapshot(p.t.Context())
	pt.Check(p.t, err)
	var edits []workspace.Edit
	for name, content := range changes {
		edit := workspace.Edit{Path: name, Content: []byte(content)}
		if content == "" {
			empty, err := p.ws.Import(p.t.Context(), "")
			pt.Check(p.t, err)
			edit = workspace.Edit{Path: name, From: empty}
		}
		edits = append(edits, edit)
	}
	tree, err = p.ws.Compose(p.t.Context(), tree, edits)
	pt.Check(p.t, err)
	return tree
}

func (p *project) lease(changes pt.Files) *Copy {
	p.t.Helper()
	c, err := p.pool.Lease(p.t.Context(), "proof", p.tree(changes))
	pt.Check(p.t, err)
	p.t.Cleanup(c.Release)
	return c
}

const describe = `find . -name .git -prune -o -print | LC_ALL=C sort | while read -r f; do
	if [ -L "$f" ]; then echo "$f -> $(readlink "$f")"; elif [ -f "$f" ]; then echo "$f $(ls -l "$f" | cut -c4) $(cat "$f")"; else echo "$f/"; fi; done`

func TestALeaseUndoesWhatTheLastOneDid(t *testing.T) {
	p := open(t, pt.Repo(t, pt.Files{"a.txt": "one", "src/b.txt": "two", "run": "#!/bin/sh", "link": "-> a.txt"}))
	want, outside := pt.Sh(t, p.dir, describe), pt.Folder(t)
	pt.Write(t, outside, pt.Files{"b.txt": "not ours"})
	untouched := pt.Stamps(t, outside)
	for name, damage := range map[string]string{
		"same size and time":  "touch -r a.txt $OUT.time; printf eno >a.txt; touch -r $OUT.time a.txt",
		"new files":           "mkdir -p x/y src/__pycache__; touch conftest.py x/y/z src/__pycache__/b.pyc; mkfifo pipe",
		"deleted":             "rm -r src link",
		"modes":               "chmod +x a.txt; chmod -x run; mkdir -p shut/in; chmod 0 shut src",
		"folder becomes link": "rm -r src; ln -s $OUT src",
		"file becomes folder": "rm a.txt; mkdir a.txt; touch a.txt/x",
		"link is redirected":  "ln -sf run link",
		"git":                 "git config core.bare true; echo x >.git/hooks/pre-commit; rm .git/index",
		"all gone":            `rm -r "$PWD"`,
	} {
		c := p.lease(nil)
		pt.Sh(t, c.Root, damage, "OUT="+outside)
		c.Release()
		again := p.lease(nil)
		if got := pt.Sh(t, again.Root, describe+"; git status --porcelain; ls .git/hooks"); got != want || again.Root != c.Root {
			t.Errorf("after %q, %s holds\n%s\nwant\n%s", name, again.Root, got, want)
		}
		again.Release()
	}
	if pt.Stamps(t, outside) != untouched {
		t.Error("a lease wrote through a link")
	}
}

func TestAWriteRightAfterTheLeaseIsNoticed(t *testing.T) {
	p := open(t, pt.Repo(t, pt.Files{"a.txt": "one"}))
	for range 10 {
		c := p.lease(nil)
		file := filepath.Join(c.Root, "a.txt")
		if got, _ := os.ReadFile(file); string(got) != "one" {
			t.Fatalf("a.txt holds %q", got)
		}
		pt.Check(t, os.WriteFile(file, []byte("two"), 0o644))
		c.Release()
	}
}

func TestOnlyChangedFilesAreRewritten(t *testing.T) {
	p := open(t, pt.Repo(t, pt.Files{"same": "1", "changes": "1", "goes/away": "1", "turns": "file"}))
	first := p.lease(nil)
	stat := func(name string) os.FileInfo {
		info, err := os.Stat(filepath.Join(first.Root, name))
		pt.Check(t, err)
		return info
	}
	same, changes := stat("same"), stat("changes")
	first.Release()

	other := openWith(t, p.dir, p.state) // as a later process would
	pt.Sh(t, p.dir, "rm -r goes turns; mkdir turns; printf folder >turns/x; printf 2 >changes")
	second := other.lease(nil)
	pt.Want(t, pt.Sh(t, p.dir, describe), second.Root, describe)
	pt.Want(t, "changes\nsame\nturns/x", second.Root, "git status --porcelain; git ls-tree -r --name-only HEAD")
	if !stat("same").ModTime().Equal(same.ModTime()) || !stat("changes").ModTime().After(changes.ModTime()) {
		t.Error("want a new time on the changed file and on no other")
	}
}

func TestIgnoredFilesStayBehindUnlessTheyAreDependencies(t *testing.T) {
	dir := pt.Repo(t, pt.Files{
		".gitignore": "conftest.py\ndist/\nnode_modules/\n/vendor/\n.pnp.cjs\n.yarn/cache\n*.db\n.env\nsecrets\n", "web/app.js": "x", "data/tracked": "old",
	})
	pt.Write(t, dir, pt.Files{
		"conftest.py": "x", "dist/out.js": "x", "other.db": "x", "data/seed.db": "x", ".env": "KEY=1", "secrets": "-> " + pt.Folder(t),
		"web/node_modules/pad/index.js": "x", "web/node_modules/.cache/stale": "x", "new/node_modules/pad/index.js": "x",
		"vendor/lib/a.php": "x", ".pnp.cjs": "x", ".yarn/cache/a.zip": "x",
	})
	pt.Write(t, dir, pt.Files{"secrets/key": "x"})
	p := open(t, dir, "data", ".env", "secrets/key", "../outside")
	before := pt.Stamps(t, dir)
	c := p.lease(pt.Files{"data/tracked": ""})
	pt.Want(t, "./.gitignore ./.pnp.cjs ./.yarn/cache/a.zip ./data/seed.db ./vendor/lib/a.php ./web/app.js",
		c.Root, "echo $(find . -name .git -prune -o -type f -print | LC_ALL=C sort)")
	pt.Want(t, "./.env ./secrets ./web/node_modules/pad", c.Root, "echo $(find . -type l | LC_ALL=C sort)")
	pt.Sh(t, c.Root, "echo changed | tee data/seed.db vendor/lib/a.php; mkdir web/node_modules/.cache web/node_modules/.vite")
	c.Release()
	pt.Want(t, "xxpad", p.lease(nil).Root, "cat data/seed.db vendor/lib/a.php; ls -A web/node_modules")
	if pt.Stamps(t, dir) != before {
		t.Error("the user's files changed")
	}
}

func TestDependenciesFollowTheUsersFolders(t *testing.T) {
	p := open(t, pt.Repo(t, pt.Files{".gitignore": "node_modules\nvendor\n*.log\n"}))
	pt.Write(t, p.dir, pt.Files{"node_modules/pad/lib/deep.js": "1", "vendor/a": "1"})
	p.lease(nil).Release()
	first := p.pool.Dependencies(t.Context())
	pt.Write(t, p.dir, pt.Files{"run.log": "x", "node_modules/.cache/x": "x", "code.js": "x"})
	if p.pool.Dependencies(t.Context()) != first {
		t.Error("files that are no dependencies changed the fingerprint")
	}
	pt.Sh(t, p.dir, "printf 22 >node_modules/pad/lib/deep.js")
	if p.pool.Dependencies(t.Context()) == first {
		t.Error("a patched dependency left the fingerprint as it was")
	}
	pt.Write(t, p.dir, pt.Files{"node_modules/new/index.js": "3", "vendor/a": "44"})
	pt.Want(t, "22344", p.lease(nil).Root, "cat node_modules/pad/lib/deep.js node_modules/new/index.js vendor/a")
}

func TestGitSeesOnlyTheCopy(t *testing.T) {
	many := pt.Files{"sub/a.txt": "one"}
	for i := range packAbove + 1 {
		many[fmt.Sprint("many/", i)] = fmt.Sprint(i)
	}
	p := open(t, pt.Repo(t, many))
	c := p.lease(pt.Files{"sub/a.txt": "two"})
	if filepath.Base(c.Root) != "shop" {
		t.Errorf("the copy is %s", c.Root)
	}
	pt.Want(t, c.Root+"\na.txt\ntwo", filepath.Join(c.Root, "sub"),
		"git rev-parse --show-toplevel; git status --porcelain; git fsck; git ls-files; git show HEAD:sub/a.txt", c.Env...)
	pt.Sh(t, c.Root, "git tag v1; git -c user.name=T -c user.email=t@example.com commit --allow-empty -m test; ! grep -rl "+p.dir+" .git", c.Env...)
	pt.Want(t, "start", p.dir, "git tag; git log --format=%s")
}

func TestAHooksVariablesDoNotLeadToTheUsersRepository(t *testing.T) {
	dir := pt.Repo(t, pt.Files{"a": "1"})
	t.Setenv("GIT_DIR", dir+"/.git")
	t.Setenv("GIT_INDEX_FILE", dir+"/.git/index")
	c := open(t, dir).lease(pt.Files{"b": "1"})
	pt.Want(t, c.Root+"/.git\na\nb", c.Root, "git rev-parse --absolute-git-dir; git ls-files", c.Env...)
}

func TestAttributesDoNotAlterTheCopysCommit(t *testing.T) {
	c := open(t, pt.Repo(t, nil)).lease(pt.Files{".gitattributes": "* text\n*.ps1 working-tree-encoding=UTF-16\n", "a.ps1": "odd", "b": "x\r\n"})
	pt.Want(t, "3\n3", c.Root, "git status --porcelain; git cat-file -s HEAD:a.ps1; git cat-file -s HEAD:b")
}

func TestSHA256Repository(t *testing.T) {
	dir := pt.Folder(t)
	pt.Sh(t, dir, "git init -q --object-format=sha256 .; printf one >a")
	pt.Want(t, "one", open(t, dir).lease(nil).Root, "git status --porcelain; git show HEAD:a")
}

func TestACopyOfAPlainFolderFindsNoEnclosingRepository(t *testing.T) {
	dir, state := pt.Folder(t), filepath.Join(pt.Repo(t, nil), "state")
	c := openWith(t, dir, state).lease(nil)
	if out, err := pt.Try(c.Root, "git rev-parse --show-toplevel", c.Env...); err == nil {
		t.Errorf("git found %s", out)
	}
	c.Release()
	pt.Sh(t, dir, "git init -q; touch a")
	pt.Want(t, "a", openWith(t, dir, state).lease(nil).Root, "git ls-files")
}

func TestTheNearestFreeSlotIsTaken(t *testing.T) {
	p := open(t, pt.Repo(t, pt.Files{"a": "0", "b": "0"}))
	old, changed := p.lease(nil), p.lease(pt.Files{"a": "1", "b": "1"})
	old.Release()
	changed.Release()
	if c := p.lease(pt.Files{"a": "1", "b": "2"}); c.Root != changed.Root || c.Root == old.Root {
		t.Errorf("got %s, want %s", c.Root, changed.Root)
	}
	review, err := p.pool.Lease(t.Context(), "review", p.tree(nil))
	pt.Check(t, err)
	defer review.Release()
	if review.Root == old.Root {
		t.Error("a review got a proof's slot")
	}
	if _, err := p.pool.Lease(t.Context(), "../x", p.tree(nil)); err == nil {
		t.Error("a path was taken for a purpose")
	}
}

func TestLeasesAtOnceGetTheirOwnCopies(t *testing.T) {
	p := open(t, pt.Repo(t, pt.Files{"a": "start"}))
	var group sync.WaitGroup
	for i := range 4 {
		want := fmt.Sprint(i)
		tree, pool := p.tree(pt.Files{"a": want}), NewPool(p.ws, p.state, Options{})
		group.Go(func() {
			for range 3 {
				c, err := pool.Lease(t.Context(), "proof", tree)
				if err != nil {
					t.Error(err)
					return
				}
				if got, _ := pt.Try(c.Root, "cat a; echo spoiled >a"); got != want {
					t.Errorf("a holds %q, want %q", got, want)
				}
				c.Release()
			}
		})
	}
	group.Wait()
}

func TestADamagedLedgerCostsOnlyTime(t *testing.T) {
	p := open(t, pt.Repo(t, pt.Files{"a": "one"}))
	p.lease(nil).Release()
	pt.Sh(t, p.pool.dir, "echo junk >>proof-1/ledger; echo two >proof-1/at/shop/a; touch proof-1/git/index.lock")
	pt.Want(t, "one", p.lease(nil).Root, "cat a; git status --porcelain")
}

func TestSweepRemovesOnlyIdleCopies(t *testing.T) {
	p := open(t, pt.Repo(t, pt.Files{"a": strings.Repeat("x", 5000)}))
	held, idle := p.lease(nil), p.lease(nil)
	idle.Release()
	for _, step := range []struct {
		unusedFor           time.Duration
		dryRun, frees, gone bool
	}{{time.Hour, false, false, false}, {0, true, true, false}, {0, false, true, true}} {
		freed, err := Sweep(p.state, step.unusedFor, step.dryRun)
		pt.Check(t, err)
		if _, err := os.Stat(idle.Root); (freed >= 5000) != step.frees || (err != nil) != step.gone {
			t.Errorf("%+v: freed %d, and the copy gives %v", step, freed, err)
		}
	}
	pt.Sh(t, held.Root, "test -s a")
	pt.Sh(t, p.lease(nil).Root, "test -s a")
}
