package workspace

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func (f *fixture) imported(w *Workspace, rev string) string {
	f.t.Helper()
	tree, err := w.Import(f.t.Context(), rev)
	check(f.t, err)
	f.wantSound(w, tree)
	return tree
}

// checkOutAgain makes git write every file, with whatever conversion is configured.
func (f *fixture) checkOutAgain() {
	f.git("rm", "-rq", "--cached", ".")
	f.git("reset", "-q", "--hard")
}

func (f *fixture) head() string { return strings.TrimSpace(f.git("rev-parse", "HEAD")) }

func TestImportEqualsASnapshotOfTheCleanCheckout(t *testing.T) {
	for name, setUp := range map[string]func(*fixture){
		"plain":    func(*fixture) {},
		"autocrlf": func(f *fixture) { f.git("config", "core.autocrlf", "true"); f.checkOutAgain() },
		"autocrlf on many files": func(f *fixture) {
			f.write(numbered(askIndexAbove + 10))
			f.commit()
			f.git("config", "core.autocrlf", "true")
			f.checkOutAgain()
			f.git("update-index", "--assume-unchanged", "dir/edited")
		},
		"line endings that only the clean side converts": func(f *fixture) {
			f.write(files{".gitattributes": "* text=auto\n", "same": "windows\r\n"})
			f.commit()
		},
		"filter": func(f *fixture) {
			f.git("config", "filter.rot.clean", "tr a-z n-za-m")
			f.git("config", "filter.rot.smudge", "tr a-z n-za-m")
			f.write(files{".git/info/attributes": "* filter=rot\n"})
			f.checkOutAgain()
		},
		"no file modes": func(f *fixture) {
			f.git("config", "core.fileMode", "false")
			check(f.t, os.Chmod(f.path("same"), 0o755))
		},
		"no symlinks":    func(f *fixture) { f.git("config", "core.symlinks", "false"); f.remove("link"); f.checkOutAgain() },
		"sparse":         func(f *fixture) { f.git("sparse-checkout", "set", "--sparse-index", "dir") },
		"split index":    func(f *fixture) { f.git("config", "core.splitIndex", "true"); f.git("update-index", "--split-index") },
		"assumed intact": func(f *fixture) { f.git("update-index", "--assume-unchanged", "dir/edited") },
		"skipped":        func(f *fixture) { f.git("update-index", "--skip-worktree", "dir/edited", "removed") },
		"sha256": func(f *fixture) {
			f.remove(".git")
			f.git("init", "-q", "--object-format=sha256")
			f.commit()
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newRepo(t, files{"same": "same\n", "dir/edited": "one\n", "removed": "two\n", "far/away": "x\n", "odd \"\n": "odd\n", "run": "run\n"})
			f.link("same", "link")
			check(t, os.Chmod(f.path("run"), 0o755))
			f.commit()
			setUp(f)
			w := f.open()
			clean := f.snapshot(w)
			equal(t, "a clean checkout", f.imported(w, "HEAD"), clean)

			f.write(files{"dir/edited": "changed\n", "odd \"\n": "changed\n", "new/file": "new\n"})
			f.remove("removed")
			f.write(files{"removed/now a folder": "x"})
			if name != "no file modes" {
				check(t, os.Chmod(f.path("run"), 0o644))
			}
			f.state = tempDir(t) + "/a:b" // a store that has not seen the clean files
			w, before := f.open(), gitDirState(f)
			equal(t, "a changed checkout", f.imported(w, "HEAD"), clean)
			for path, modified := range gitDirState(f) {
				// Merely reading a split or a sparse index makes git renew the time of what that depends on.
				renewed := strings.Contains(path, "sharedindex") || name == "sparse" && strings.Contains(path, "objects")
				if was, known := before[path]; !known || was != modified && !renewed {
					t.Errorf("%s was written", path)
				}
			}
		})
	}
}

func TestImportTakesSubmodulesAtTheirPinnedCommits(t *testing.T) {
	lib := newRepo(t, files{"lib.go": "one"})
	lib.commit()
	f := newRepo(t, files{"main.go": "main"})
	f.git("submodule", "add", "-q", lib.dir, "third_party/lib")
	f.git("submodule", "add", "-q", lib.dir, "unused")
	f.commit()
	f.git("submodule", "deinit", "-q", "unused")
	w := f.open()
	clean := f.snapshot(w)
	equal(t, "a clean checkout", f.imported(w, "HEAD"), clean)

	sub := f.in("third_party/lib")
	sub.write(files{"lib.go": "two", "new.go": "new"})
	sub.commit()
	f.commit()
	equal(t, "the commit before the bump", f.imported(w, "HEAD~"), clean)

	f.git("update-index", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",third_party/lib")
	f.git("commit", "-qm", "pin a commit that nobody has")
	if _, err := w.Import(t.Context(), "HEAD"); !errors.Is(err, ErrNoRevision) || !strings.Contains(err.Error(), "fetch origin") {
		t.Errorf("a missing commit: %v", err)
	}
}

func TestImportRunsNoHookOrMonitor(t *testing.T) {
	f := newRepo(t, numbered(askIndexAbove+10))
	f.commit()
	f.git("config", "core.autocrlf", "true")
	f.checkOutAgain()
	marks := newFolder(t, nil)
	for _, name := range []string{"post-index-change", "post-checkout", "monitor"} {
		f.write(files{".git/hooks/" + name: "#!/bin/sh\ntouch " + marks.path(name) + "\n"})
		check(t, os.Chmod(f.path(".git/hooks/"+name), 0o755))
	}
	f.git("config", "core.fsmonitor", f.path(".git/hooks/monitor"))
	f.remove("d1")
	f.imported(f.open(), "HEAD")
	equal(t, "what ran", marks.disk(), nil)
}

func TestImportSaysHowToGetARevision(t *testing.T) {
	origin := newRepo(t, files{"a": "1"})
	origin.commit()
	origin.write(files{"a": "2"})
	origin.commit()
	shallow := newFolder(t, nil)
	shallow.git("clone", "-q", "--depth=1", "file://"+origin.dir, ".")
	for _, c := range []struct {
		in       *fixture
		rev, fix string
	}{
		{origin, "nowhere", "git branch -a"}, {origin, "--all", "git branch -a"}, {origin, strings.Repeat("1", 40), "git fetch"},
		{shallow, "HEAD~", "--unshallow"}, {newFolder(t, nil), "HEAD", "not in a git repository"},
	} {
		if _, err := c.in.open().Import(t.Context(), c.rev); !errors.Is(err, ErrNoRevision) || !strings.Contains(err.Error(), c.fix) {
			t.Errorf("import %s: %v", c.rev, err)
		}
	}
	w := origin.open()
	equal(t, "no revision", origin.texts(w, origin.imported(w, "")), nil)
}

func TestDefaultBase(t *testing.T) {
	want := func(f *fixture, where, commit, name string) {
		t.Helper()
		gotCommit, gotName, err := f.open().DefaultBase(t.Context())
		check(t, err)
		equal(t, where, []string{gotCommit, gotName}, []string{commit, name})
	}
	commit := func(f *fixture, text string) string {
		f.write(files{"a": text})
		f.commit()
		return f.head()
	}
	want(newFolder(t, nil), "in a plain folder", "", "")
	origin := newRepo(t, nil)
	origin.git("checkout", "-qb", "develop")
	want(origin, "with no commits", "", "")
	first := commit(origin, "1")
	want(origin, "with no default branch", first, "HEAD")
	origin.git("branch", "main")
	second := commit(origin, "2")
	want(origin, "on a branch", first, "main")

	f := newFolder(t, nil)
	f.git("clone", "-q", origin.dir, ".")
	want(f, "on the remote's default branch", second, "HEAD")
	third := commit(origin, "3")
	f.git("fetch", "-q")
	f.git("checkout", "-qb", "topic", "origin/develop")
	commit(f, "4")
	want(f, "with a stale local default branch", third, "develop")
	f.git("checkout", "-q", "--detach")
	f.git("branch", "-qD", "develop")
	want(f, "detached", third, "origin/develop")

	origin.git("checkout", "-qb", "other", "main")
	commit(origin, "5")
	commit(origin, "6")
	shallow := newFolder(t, nil)
	shallow.git("clone", "-q", "--depth=1", "--no-single-branch", "file://"+origin.dir, ".")
	shallow.git("remote", "set-head", "origin", "main")
	if _, _, err := shallow.open().DefaultBase(t.Context()); !errors.Is(err, ErrNoRevision) || !strings.Contains(err.Error(), "--unshallow") {
		t.Errorf("in a shallow clone: %v", err)
	}
}
