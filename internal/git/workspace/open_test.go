package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/git"
)

func TestEmptyFolderStaysEmpty(t *testing.T) {
	f := newFolder(t, nil)
	w := f.open()
	equal(t, "IsRepo", w.IsRepo, false)
	f.wantSound(w, f.wantInSnapshot(w))
	left, err := os.ReadDir(f.dir)
	check(t, err)
	equal(t, "entries in the folder", len(left), 0)
	info, err := os.Stat(w.recorder.store.dir)
	check(t, err)
	equal(t, "mode of the store", info.Mode().Perm(), 0o700)
}

func TestPlainFolderHasDefaultIgnoresThatGitignoreOverrides(t *testing.T) {
	f := newFolder(t, files{".gitignore": "*.log\n!venv/\n", "a.log": "", "a.py": "", "node_modules/x": "", "p/__pycache__/a": "", "venv/b": ""})
	f.wantInSnapshot(f.open(), ".gitignore", "a.py", "venv/b")
}

func TestGitInitMidway(t *testing.T) {
	f := newFolder(t, files{"a": "1"})
	w := f.open()
	before := f.snapshot(w)
	f.git("init", "-q")
	f.commit()
	equal(t, "tree", f.snapshot(w), before)
	f.write(files{".git/info/exclude": "b\n", "b": "", "c": ""})
	f.wantInSnapshot(w, "a", "c")
	equal(t, "store of the next process", f.open().Store(), w.Store())
}

func TestSubfolderCoversTheWholeRepository(t *testing.T) {
	f := newRepo(t, files{"top": "", "app/web/a": "", "app/b": ""})
	check(t, os.Symlink("app/web", f.path("link")))
	w := f.in("link").open()
	equal(t, "Dir, Root and IsRepo", []any{w.Dir, w.Root, w.IsRepo}, []any{f.path("app/web"), f.dir, true})
	f.wantFiles(w, "a")
	f.wantInSnapshot(w, "app/b", "app/web/a", "link", "top")
}

func TestFolderThatIsOpenedAsPlain(t *testing.T) {
	for name, prepare := range map[string]func(*testing.T, *fixture){
		"ignored":        func(_ *testing.T, f *fixture) { f.write(files{"x/.gitignore": "y/\n"}) },
		"parent ignored": func(_ *testing.T, f *fixture) { f.write(files{".git/info/exclude": "/x\n"}) },
		"home":           func(t *testing.T, f *fixture) { t.Setenv("HOME", f.dir) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newRepo(t, files{"top": "", "x/y/a": ""})
			prepare(t, f)
			w := f.in("x/y").open()
			equal(t, "Root and IsRepo", []any{w.Root, w.IsRepo}, []any{f.path("x/y"), false})
			f.wantInSnapshot(w, "a")
		})
	}
}

func TestLinkedWorktreeSharesStoreAndExcludes(t *testing.T) {
	f := newRepo(t, files{"a": "", ".git/info/exclude": "*.tmp\n"})
	f.commit()
	linked := &fixture{t: t, dir: filepath.Join(tempDir(t), "linked"), state: f.state}
	f.git("worktree", "add", "-q", linked.dir)
	linked.write(files{"b.tmp": "", "forced.tmp": ""})
	linked.git("add", "-f", "forced.tmp")
	w := linked.open()
	linked.wantInSnapshot(w, "a", "forced.tmp")
	equal(t, "Store", w.Store(), f.open().Store())
}

func TestSparseCheckout(t *testing.T) {
	f := newRepo(t, files{"in/a.log": "", "out/b": "", "top": ""})
	f.commit()
	f.git("sparse-checkout", "set", "--cone", "--sparse-index", "in")
	f.write(files{".git/info/exclude": "*.log\n"})
	f.wantInSnapshot(f.open(), "in/a.log", "top")
}

func TestSubmodulesAndNestedRepositoriesFollowTheirOwnRules(t *testing.T) {
	lib := newRepo(t, files{".gitignore": "*.o\n", "lib.c": "1", "kept.o": ""})
	lib.git("add", "-f", "kept.o")
	lib.commit()
	bothWays(t, files{".gitignore": "*.log\nvendor/\n", "nested/n.log": "", "vendor/junk": ""}, func(t *testing.T, f *fixture) {
		f.git("submodule", "add", "-q", "-f", lib.dir, "vendor/lib")
		f.in("nested").git("init", "-q")
		f.write(files{"vendor/lib/built.o": "", "vendor/lib/new.c": ""})
		w := f.open()
		before := f.wantInSnapshot(w, ".gitignore", ".gitmodules", "nested/n.log",
			"vendor/lib/.gitignore", "vendor/lib/kept.o", "vendor/lib/lib.c", "vendor/lib/new.c")
		f.write(files{"vendor/lib/lib.c": "2"})
		changes, err := w.Changes(t.Context(), before, f.snapshot(w))
		check(t, err)
		equal(t, "changes", []any{len(changes), changes[0].Path, changes[0].Tracked}, []any{1, "vendor/lib/lib.c", true})
		equal(t, "Root when opened inside", f.in("vendor/lib").open().Root, f.path("vendor/lib"))
	})
}

func TestGlobalExcludes(t *testing.T) {
	home := newFolder(t, files{".config/git/ignore": "a\n", "mine": "b\n"})
	t.Setenv("HOME", home.dir)
	f := newRepo(t, files{"a": "", "b": ""})
	f.wantInSnapshot(f.open(), "b")
	f.git("config", "--global", "core.excludesFile", "~/mine")
	w := f.open()
	f.wantInSnapshot(w, "a")
	home.write(files{"mine": "c\n"})
	f.wantTouched(w, true, "an edit of the global excludes")
	f.wantInSnapshot(w, "a", "b")
}

func TestStateInsideTheFolderIsLeftOut(t *testing.T) {
	f := newRepo(t, files{"a": "", "var/b": ""})
	f.state = f.path("var/state")
	w := f.open()
	f.wantInSnapshot(w, "a", "var/b")
	f.write(files{"var/state/journal": ""})
	f.wantTouched(w, false, "a write to the state folder")
	f.wantInSnapshot(f.open(), "a", "var/b")
}

func TestInheritedGitVariablesAreIgnored(t *testing.T) {
	f := newRepo(t, files{"a": "1"})
	for _, name := range []string{"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY", "GIT_CONFIG", "GIT_EXTERNAL_DIFF"} {
		t.Setenv(name, filepath.Join(f.state, "missing"))
	}
	w := f.open()
	before := f.snapshot(w)
	f.write(files{"a": "2"})
	changes, err := w.Changes(t.Context(), before, f.snapshot(w))
	check(t, err)
	equal(t, "IsRepo and changes", []any{w.IsRepo, len(changes)}, []any{true, 1})
}

func TestOnlyOpenStartsGit(t *testing.T) {
	f := newRepo(t, files{".gitignore": "*.log\n", "a.log": "", "sub/a": ""})
	f.commit()
	log := filepath.Join(t.TempDir(), "calls")
	wrapGit(t, fmt.Sprintf("echo git >>%q", log))
	w := f.in("sub").open()
	f.wantFiles(w, "a")
	f.snapshot(w)
	f.write(files{"sub/a": "2"})
	f.wantTouched(w, true, "an edit")
	f.snapshot(w)
	equal(t, "processes", string(readIfRegular(log)), "git\n")
}

func wantError(t *testing.T, err, kind error, fix string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), fix) {
		t.Fatalf("got %v, want %q with %q", err, kind, fix)
	}
}

func TestMissingGit(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Open(t.Context(), t.TempDir(), t.TempDir())
	wantError(t, err, git.ErrNotInstalled, "Install it")
}

func TestDubiousOwnershipAndItsFix(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	f := newRepo(t, nil)
	wrapGit(t, "export GIT_TEST_ASSUME_DIFFERENT_OWNER=1")
	_, err := Open(t.Context(), f.dir, f.state)
	wantError(t, err, ErrDubiousOwnership, "git config --global --add safe.directory")
	f.git("config", "--global", "--add", "safe.directory", f.dir)
	equal(t, "IsRepo", f.open().IsRepo, true)
}

func TestTooManyFilesUntilTheyAreIgnored(t *testing.T) {
	bothWays(t, files{"a": ""}, func(t *testing.T, f *fixture) {
		w := f.open()
		w.scanner.maxFiles = 20
		f.snapshot(w)
		f.in("bulk").write(numbered(30))
		_, err := w.Snapshot(t.Context())
		wantError(t, err, ErrTooManyFiles, ".gitignore")
		f.write(files{".gitignore": "bulk/\n"})
		f.wantInSnapshot(w, ".gitignore", "a")
	})
}

func TestFolderThatIsRemovedAndMadeAgain(t *testing.T) {
	f := newFolder(t, files{"a": ""})
	w := f.open()
	f.snapshot(w)
	equal(t, "Present", w.Present(), true)
	f.remove("")
	equal(t, "Present", w.Present(), false)
	f.wantTouched(w, true, "the folder's removal")
	_, err := w.Snapshot(t.Context())
	wantError(t, err, os.ErrNotExist, "gone")
	f.write(files{"b": ""})
	f.wantInSnapshot(w, "b")
	f.write(files{"c": ""})
	f.wantInSnapshot(w, "b", "c")
}
