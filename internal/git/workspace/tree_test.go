package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func (f *fixture) link(target, name string) { check(f.t, os.Symlink(target, f.path(name))) }

// oversize makes a sparse file of that many bytes and one more.
func (f *fixture) oversize(name string, limit int64) {
	f.write(files{name: "begins"})
	check(f.t, os.Truncate(f.path(name), limit+1))
}

// texts reads a whole tree back through git.
func (f *fixture) texts(w *Workspace, tree string) files {
	content := files{}
	for path := range treeContent(f, w, tree) {
		content[path] = f.content(w, tree, path)
	}
	return content
}

func TestTreeFSIsAFileSystem(t *testing.T) {
	content := numbered(2 * looseLimit) // some objects are packed
	content["a.b"], content["a/b"], content["large"] = "dot", "slash", strings.Repeat("x", streamAbove+1)
	f := newRepo(t, content)
	f.link("../a.b", "a/link")
	reader := f.open()
	_, err := reader.Import(t.Context(), "") // opens the store before the pack is there
	check(t, err)
	view, err := reader.TreeFS(t.Context(), f.snapshot(f.open()))
	check(t, err)
	content["a/link"] = "dot"
	for name, want := range content {
		got, err := fs.ReadFile(view, name)
		check(t, err)
		equal(t, name, string(got), want)
	}

	f.remove("large")
	view, err = reader.TreeFS(t.Context(), f.snapshot(reader))
	check(t, err)
	check(t, fstest.TestFS(view, "a.b", "a/b", "a/link", "d1/f1.txt"))
}

func TestTreeFSStaysInsideTheTree(t *testing.T) {
	f := newRepo(t, files{"dir/a": "a"})
	f.link("dir", "to-dir")
	f.link("../"+f.dir, "up")
	f.link(f.path("dir/a"), "absolute")
	f.link("loop", "loop")
	w := f.open()
	view, err := w.TreeFS(t.Context(), f.snapshot(w))
	check(t, err)
	got, err := fs.ReadFile(view, "to-dir/a")
	check(t, err)
	equal(t, "a file behind a link", string(got), "a")
	for _, name := range []string{"up", "absolute", "loop", "dir/a/b", "none"} {
		if _, err := fs.ReadFile(view, name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("read %s: %v", name, err)
		}
	}
	if _, err := w.TreeFS(t.Context(), strings.Repeat("1", 40)); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a tree that is not stored: %v", err)
	}
}

func TestCompose(t *testing.T) {
	f := newRepo(t, files{"run": "old", "swap/in": "1", "other": "file", "gone/only": "1"})
	check(t, os.Chmod(f.path("run"), 0o755))
	w := f.open()
	old := f.snapshot(w)
	f.remove("swap")
	f.remove("other")
	f.remove("gone")
	f.write(files{"swap": "2", "other/in": "2", "run": "new", "a-b/empty": ""})
	current := f.snapshot(w)

	tree, err := w.Compose(t.Context(), old, []Edit{
		{Path: "swap", From: current}, {Path: "other/in", From: current}, {Path: "other", From: current},
		{Path: "gone/only"}, {Path: "run", Content: []byte("new")}, {Path: "a-b/empty", Content: []byte{}},
	})
	check(t, err)
	equal(t, "the composed tree", tree, current)

	tree, err = w.Compose(t.Context(), current, []Edit{{Path: "run", From: old}, {Path: "a-b/empty", From: old}})
	check(t, err)
	equal(t, "a crossed tree", f.texts(w, tree), files{"swap": "2", "other/in": "2", "run": "old"})
	f.wantSound(w, tree)
	for _, path := range []string{"", "../x", "a//b", ".git/config", "a/"} {
		if _, err := w.Compose(t.Context(), old, []Edit{{Path: path, Content: []byte("x")}}); err == nil {
			t.Errorf("%q was taken for a path", path)
		}
	}
}

func TestExportReplacesWhatIsInTheWay(t *testing.T) {
	f := newRepo(t, files{"dir/a": "a\r\n", "file": "f", "run": "r", "shared": "s"})
	check(t, os.Chmod(f.path("run"), 0o755))
	f.link("dir/a", "link")
	w := f.open()
	list, err := w.TreeFiles(t.Context(), f.snapshot(w))
	check(t, err)

	outside, to := newFolder(t, files{"a": "outside"}), newFolder(t, files{"file/in": "x", "link": "x"})
	to.link(outside.dir, "dir")
	to.link(outside.path("a"), "run")
	check(t, os.Link(outside.path("a"), to.path("shared")))
	check(t, w.Export(t.Context(), list, to.dir))
	equal(t, "the copy", to.disk(), f.disk())
	equal(t, "the file outside", outside.read("a"), "outside")
}

func TestExportCopiesAFileThatIsTooLargeToRecord(t *testing.T) {
	f := newRepo(t, nil)
	f.oversize("big", MaxFileSize)
	w, to := f.open(), newFolder(t, nil)
	list, err := w.TreeFiles(t.Context(), f.snapshot(w))
	check(t, err)
	check(t, w.Export(t.Context(), list, to.dir))
	equal(t, "size of the copy", len(to.read("big")), MaxFileSize+1)
}

func TestPatch(t *testing.T) {
	f := newRepo(t, files{"text": "one\n", "binary": "\x00a", "t*": "star\n"})
	w := f.open()
	from := f.snapshot(w)
	f.write(files{"text": "two\n", "binary": "\x00b", "t*": "moon\n"})
	to := f.snapshot(w)
	patch, err := w.Patch(t.Context(), from, to, nil)
	check(t, err)
	for _, want := range []string{"-one\n+two\n", "Binary files a/binary and b/binary differ"} {
		equal(t, "the patch holds "+want, strings.Contains(patch, want), true)
	}
	many := []string{"t*"}
	for i := range 5000 {
		many = append(many, fmt.Sprint("no/such/file", i))
	}
	patch, err = w.Patch(t.Context(), from, to, many)
	check(t, err)
	equal(t, "only the named file", strings.Count(patch, "diff --git") == 1 && strings.Contains(patch, "+moon"), true)
}

func TestSweepSparesAStoreThatIsOpen(t *testing.T) {
	f := newRepo(t, files{"a": "a"})
	sweep := func(dryRun, spare bool) int {
		stores, _, err := SweepStores(f.state, dryRun, func(string, time.Time) (bool, error) { return spare, nil })
		check(t, err)
		return stores
	}
	w := f.open()
	tree := f.snapshot(w)
	equal(t, "stores swept while open", sweep(false, true), 0)
	check(t, w.Close())
	equal(t, "stores swept while needed", sweep(false, false), 0)
	equal(t, "stores in a dry run", sweep(true, true), 1)
	f.wantSound(w, tree)
	equal(t, "stores swept", sweep(false, true), 1)
	equal(t, "bytes left", DiskUse(f.state), 0)

	again := f.open()
	f.wantSound(again, f.snapshot(again))
}
