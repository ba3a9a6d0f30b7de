package scratch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/git/scratch/ignored"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/sandbox/proc"
	pt "github.com/tenon/tenon/internal/testkit/projecttest"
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
	unconfined, err := sandbox.Plan(t.Context(), sandbox.Options{Settings: config.Sandbox{Off: true}})
	pt.Check(t, err)
	return &project{t, dir, state, ws, NewPool(ws, state, Options{Sandbox: unconfined, KeepIgnored: keep})}
}

func (p *project) stock() *Stock {
	p.t.Helper()
	stock, err := p.pool.Survey(p.t.Context())
	pt.Check(p.t, err)
	return stock
}

func (p *project) order(purpose, tree string) Order {
	return Order{Purpose: purpose, Tree: tree, Dir: ".", Stock: p.stock()}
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
	return p.leaseBy(p.order("proof", p.tree(changes)))
}

func (p *project) leaseBy(order Order) *Copy {
	p.t.Helper()
	c, err := p.pool.Lease(p.t.Context(), order)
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
		pt.Sh(t, c.Folder, damage, "OUT="+outside)
		c.Release()
		again := p.lease(nil)
		if got := pt.Sh(t, again.Folder, describe+"; git status --porcelain; ls .git/hooks"); got != want || again.Folder != c.Folder {
			t.Errorf("after %q, %s holds\n%s\nwant\n%s", name, again.Folder, got, want)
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
		file := filepath.Join(c.Folder, "a.txt")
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
		info, err := os.Stat(filepath.Join(first.Folder, name))
		pt.Check(t, err)
		return info
	}
	same, changes := stat("same"), stat("changes")
	first.Release()

	other := openWith(t, p.dir, p.state) // as a later process would
	pt.Sh(t, p.dir, "rm -r goes turns; mkdir turns; printf folder >turns/x; printf 2 >changes")
	second := other.lease(nil)
	pt.Want(t, pt.Sh(t, p.dir, describe), second.Folder, describe)
	pt.Want(t, "changes\nsame\nturns/x", second.Folder, "git diff --stat; git ls-files")
	if !stat("same").ModTime().Equal(same.ModTime()) || !stat("changes").ModTime().After(changes.ModTime()) {
		t.Error("want a new time on the changed file and on no other")
	}
}

func TestIgnoredFilesComeAlongUnlessThereIsAReason(t *testing.T) {
	dir := pt.Repo(t, pt.Files{
		".gitignore": "conftest.py\ndist/\nnode_modules/\n/vendor/\n*.db\n.env\n*.pem\n*.log\n_version.py\n.python-version\n/web/app.js\n/large/\n/lib/local.rb\n",
		"web/app.ts": "x", "lib/tracked.rb": "x", "package.json": "{}",
	})
	ignoredFiles := pt.Files{
		"conftest.py": "x", "dist/out.js": "x", "dist/page/index.html": "x", "data/seed.db": "x", ".env": "KEY=1", "server.pem": "x", "test.log": "x",
		"pkg/_version.py": "x", "pkg/__pycache__/a.pyc": "x", ".python-version": "x", "web/app.js": "x", "lib/local.rb": "x",
		"web/node_modules/pad/index.js": "x", "web/node_modules/pad/dist/key.pem": "x", "web/node_modules/.cache/stale": "x", "vendor/lib/a.php": "x",
	}
	for i := range 2001 {
		ignoredFiles[fmt.Sprint("large/", i)] = "x"
	}
	pt.Write(t, dir, ignoredFiles)
	p := open(t, dir, "dist/page", "large/7", "../outside")
	before := pt.Stamps(t, dir)
	c := p.lease(nil)
	pt.Want(t, ".gitignore .python-version data/seed.db dist/page/index.html large/7 lib/local.rb lib/tracked.rb package.json pkg/_version.py vendor/lib/a.php "+
		"web/app.ts web/node_modules/pad/dist/key.pem web/node_modules/pad/index.js",
		c.Folder, "echo $(find . -name .git -prune -o -type f -print | cut -c3- | LC_ALL=C sort)")
	want := []ignored.LeftOut{
		{Path: ".env", Why: ignored.Secret}, {Path: "conftest.py", Why: ignored.Harness}, {Path: "dist", Why: ignored.Output},
		{Path: "large", Why: ignored.Large}, {Path: "server.pem", Why: ignored.Secret}, {Path: "web/app.js", Why: ignored.Output},
	}
	if got := p.stock().LeftOut; !slices.Equal(got, want) {
		t.Errorf("left out %v, want %v", got, want)
	}
	pt.Sh(t, c.Folder, "echo changed | tee data/seed.db web/node_modules/pad/index.js; mkdir web/node_modules/.vite")
	c.Release()
	pt.Want(t, "xxpad", p.lease(nil).Folder, "cat data/seed.db web/node_modules/pad/index.js; ls -A web/node_modules")
	if pt.Stamps(t, dir) != before {
		t.Error("the user's files changed")
	}
}

func TestDependenciesFollowTheUsersFolders(t *testing.T) {
	p := open(t, pt.Repo(t, pt.Files{".gitignore": "node_modules\nvendor\n*.log\n"}))
	pt.Write(t, p.dir, pt.Files{"node_modules/pad/lib/deep.js": "1", "vendor/a": "1"})
	p.lease(nil).Release()
	first := p.stock().Fingerprint
	pt.Write(t, p.dir, pt.Files{"run.log": "x", "node_modules/.cache/x": "x", "code.js": "x"})
	if p.stock().Fingerprint != first {
		t.Error("files that are no dependencies changed the fingerprint")
	}
	pt.Sh(t, p.dir, "printf 22 >node_modules/pad/lib/deep.js")
	if p.stock().Fingerprint == first {
		t.Error("a patched dependency left the fingerprint as it was")
	}
	pt.Write(t, p.dir, pt.Files{"node_modules/new/index.js": "3", "vendor/a": "44"})
	pt.Want(t, "22344", p.lease(nil).Folder, "cat node_modules/pad/lib/deep.js node_modules/new/index.js vendor/a")
}

func TestVersionFilesAboveTheCheckoutLieAboveTheCopy(t *testing.T) {
	dir := pt.Repo(t, pt.Files{"a": "1"})
	pt.Write(t, dir, pt.Files{"../.python-version": "3.9", "../.nvmrc": "18"})
	pt.Want(t, "3.918", open(t, dir).lease(nil).Folder, "cat ../.python-version ../.nvmrc")
}

func TestGitHasTheHistoryAndTheCopysIndex(t *testing.T) {
	p := open(t, pt.Repo(t, pt.Files{"sub/a.txt": "one", "gone": "x"}))
	old := p.tree(nil)
	pt.Sh(t, p.dir, "git tag v1; git commit -q --allow-empty -m second; git tag v2")
	c := p.lease(pt.Files{"sub/a.txt": "two", "sub/new": "other", "gone": ""})
	if filepath.Base(c.Folder) != "shop" {
		t.Errorf("the copy is %s", c.Folder)
	}
	pt.Want(t, c.Folder+"\nv2\nsecond\nstart\nD  gone\nM  sub/a.txt\nA  sub/new\ntwo", filepath.Join(c.Folder, "sub"),
		"git rev-parse --show-toplevel; git describe --tags; git log --format=%s; git status --porcelain; git fsck --no-dangling; rm a.txt; git checkout -q a.txt; cat a.txt", c.Area.Env...)
	pt.Sh(t, c.Folder, "git tag v3; git commit -qm test", c.Area.Env...)
	pt.Want(t, "v1\nv2\nsecond\nstart", p.dir, "git tag; git log --format=%s")

	p.pool.Pin(old, pt.Sh(t, p.dir, "git rev-parse v1"))
	pt.Want(t, "v1", p.leaseBy(p.order("proof", old)).Folder, "git describe --tags --dirty")
}

func TestAHooksVariablesDoNotLeadToTheUsersRepository(t *testing.T) {
	dir := pt.Repo(t, pt.Files{"a": "1"})
	t.Setenv("GIT_DIR", dir+"/.git")
	t.Setenv("GIT_INDEX_FILE", dir+"/.git/index")
	c := open(t, dir).lease(pt.Files{"b": "1"})
	pt.Want(t, c.Folder+"/.git\na\nb", c.Folder, "git rev-parse --absolute-git-dir; git ls-files", c.Area.Env...)
}

func TestAttributesDoNotAlterTheCopysIndex(t *testing.T) {
	c := open(t, pt.Repo(t, nil)).lease(pt.Files{".gitattributes": "* text\n*.ps1 working-tree-encoding=UTF-16\n", "a.ps1": "odd", "b": "x\r\n"})
	pt.Want(t, "3\n3", c.Folder, "git cat-file -s :a.ps1; git cat-file -s :b")
}

func TestSHA256Repository(t *testing.T) {
	dir := pt.Folder(t)
	pt.Sh(t, dir, "git init -q --object-format=sha256 .; printf one >a")
	pt.Want(t, "one", open(t, dir).lease(nil).Folder, "git diff; git show :a")
}

func TestACopyOfAPlainFolderFindsNoEnclosingRepository(t *testing.T) {
	dir, state := pt.Folder(t), filepath.Join(pt.Repo(t, nil), "state")
	c := openWith(t, dir, state).lease(nil)
	if out, err := pt.Try(c.Folder, "git rev-parse --show-toplevel", c.Area.Env...); err == nil {
		t.Errorf("git found %s", out)
	}
	c.Release()
	pt.Sh(t, dir, "git init -q; touch a")
	pt.Want(t, "a", openWith(t, dir, state).lease(nil).Folder, "git ls-files")
}

func TestTheNearestFreeSlotIsTaken(t *testing.T) {
	p := open(t, pt.Repo(t, pt.Files{"a": "0", "b": "0"}))
	old, changed := p.lease(nil), p.lease(pt.Files{"a": "1", "b": "1"})
	old.Release()
	changed.Release()
	if c := p.lease(pt.Files{"a": "1", "b": "2"}); c.Folder != changed.Folder || c.Folder == old.Folder {
		t.Errorf("got %s, want %s", c.Folder, changed.Folder)
	}
	review, err := p.pool.Lease(t.Context(), p.order("review", p.tree(nil)))
	pt.Check(t, err)
	defer review.Release()
	if review.Folder == old.Folder {
		t.Error("a review got a proof's slot")
	}
	if _, err := p.pool.Lease(t.Context(), p.order("../x", p.tree(nil))); err == nil {
		t.Error("a path was taken for a purpose")
	}
}

func TestLeasesAtOnceGetTheirOwnCopies(t *testing.T) {
	p := open(t, pt.Repo(t, pt.Files{"a": "start"}))
	var group sync.WaitGroup
	for i := range 4 {
		want := fmt.Sprint(i)
		order, pool := p.order("proof", p.tree(pt.Files{"a": want})), NewPool(p.ws, p.state, p.pool.options)
		group.Go(func() {
			for range 3 {
				c, err := pool.Lease(t.Context(), order)
				if err != nil {
					t.Error(err)
					return
				}
				if got, _ := pt.Try(c.Folder, "cat a; echo spoiled >a"); got != want {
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
	pt.Sh(t, p.pool.dir, "echo junk >>proof-1/ledger; echo two >proof-1/at/shop/a; touch proof-1/at/shop/.git/index.lock")
	pt.Want(t, "one", p.lease(nil).Folder, "cat a; git status --porcelain")
}

func TestSweepRemovesOnlyIdleCopies(t *testing.T) {
	p := open(t, pt.Repo(t, pt.Files{"a": strings.Repeat("x", 5000)}))
	busy, idle := p.lease(nil), p.lease(nil)
	idle.Release()
	for _, step := range []struct {
		unusedFor           time.Duration
		dryRun, frees, gone bool
	}{{time.Hour, false, false, false}, {0, true, true, false}, {0, false, true, true}} {
		freed, err := Sweep(p.state, step.unusedFor, step.dryRun)
		pt.Check(t, err)
		if _, err := os.Stat(idle.Folder); (freed >= 5000) != step.frees || (err != nil) != step.gone {
			t.Errorf("%+v: freed %d, and the copy gives %v", step, freed, err)
		}
	}
	pt.Sh(t, busy.Folder, "test -s a")
	pt.Sh(t, p.lease(nil).Folder, "test -s a")
}
