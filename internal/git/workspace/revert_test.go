package workspace

import (
	"io/fs"
	"os"
	"strings"
	"testing"
)

const poem = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n"

func (f *fixture) replace(name, old, replacement string) {
	f.write(files{name: strings.Replace(f.read(name), old, replacement, 1)})
}

func (f *fixture) mode(name string) fs.FileMode {
	info, err := os.Lstat(f.path(name))
	check(f.t, err)
	return info.Mode()
}

func TestUndoKeepsChangesBetweenAndAfterSpans(t *testing.T) {
	f := newRepo(t, files{".gitignore": ".env\n", "poem": poem, "mine": "old", ".env": poem})
	w := f.open()
	first := f.during(w, func() { f.replace("poem", "one", "ONE"); f.replace(".env", "one", "ONE") })
	f.replace("poem", "three", "3")
	f.write(files{"mine": "new"})
	second := f.during(w, func() { f.replace("poem", "five", "FIVE"); f.write(files{"mine": "wiped"}) })
	f.replace("poem", "seven", "7")
	f.replace(".env", "seven", "7")
	check(t, os.Chmod(f.path("poem"), 0o750))

	f.undo(Refuse, first, second)
	equal(t, "poem", f.read("poem"), "one\ntwo\n3\nfour\nfive\nsix\n7\n")
	equal(t, "its mode", f.mode("poem"), 0o750)
	equal(t, ".env", f.read(".env"), strings.Replace(poem, "seven", "7", 1))
	equal(t, "mine", f.read("mine"), "new")
}

func TestUndoOnAClash(t *testing.T) {
	clashing := []string{"binary", "edited", "made", "remade", "removed"}
	setUp := func() (f *fixture, start map[string]string, run Span) {
		f = newRepo(t, files{"binary": "\x00" + poem, "edited": poem, "remade": "1", "removed": "1", "plain": "1"})
		start = f.disk()
		run = f.during(f.open(), func() {
			f.replace("binary", "one", "ONE")
			f.replace("edited", "one", "ONE")
			f.remove("remade")
			f.write(files{"made": "2", "removed": "2", "plain": "2"})
		})
		f.replace("binary", "seven", "7")
		f.replace("edited", "ONE", "uno")
		f.remove("removed")
		f.write(files{"made": "3", "remade": "3"})
		return f, start, run
	}

	f, _, run := setUp()
	want := f.disk()
	w, _, plan := f.plan(Refuse, run)
	equal(t, "clashes", remarkPaths(plan.Clashes), clashing)
	if _, err := w.Reverse(t.Context(), plan); err == nil {
		t.Error("a plan with clashes was carried out")
	}
	equal(t, "the files after a refusal", f.disk(), want)

	plan, _ = f.undo(KeepLater, run)
	want["plain"] = strings.Replace(want["plain"], `"2"`, `"1"`, 1)
	equal(t, "left", remarkPaths(plan.Left), clashing)
	equal(t, "the files, keeping later changes", f.disk(), want)

	f, start, run := setUp()
	mine := f.disk()
	_, redo := f.undo(Overwrite, run)
	equal(t, "the files, overwritten", f.disk(), start)
	f.undo(Refuse, redo)
	equal(t, "the files, with the overwriting undone", f.disk(), mine)
}

func TestUndoNeverWritesThroughALink(t *testing.T) {
	outside := newFolder(t, files{"a": "outside"})
	untouched := outside.disk()
	f := newRepo(t, files{"dir/a": "a", "file": "f", "later/a": "a"})
	start := f.disk()
	run := f.during(f.open(), func() {
		for name, target := range map[string]string{"dir": outside.dir, "file": outside.path("a")} {
			f.remove(name)
			f.link(target, name)
		}
		f.remove("later")
	})
	f.link(outside.dir, "later")
	_, _, plan := f.plan(Overwrite, run)
	equal(t, "clashes", plan.Clashes, []Remark{{"later/a", "later is in its way; move that aside"}})

	f.remove("later")
	w, _, plan := f.plan(Refuse, run)
	f.link(outside.dir, "later")
	left, err := w.Reverse(t.Context(), plan)
	check(t, err)
	equal(t, "left", remarkPaths(left), []string{"later/a"})
	f.remove("later")
	f.reverse(w, plan)
	equal(t, "the files", f.disk(), start)
	equal(t, "outside", outside.disk(), untouched)
}

func TestUndoKeepsAFolderThatHoldsLaterFiles(t *testing.T) {
	f := newRepo(t, files{"swap": "file"})
	run := f.during(f.open(), func() {
		f.remove("swap")
		f.write(files{"swap/made": "1", "new/made": "1"})
	})
	f.write(files{"swap/mine": "2", "new/mine": "2"})
	_, _, plan := f.plan(Refuse, run)
	equal(t, "clashes", plan.Clashes, []Remark{{"swap", "swap/mine is in its way; move that aside"}})
	f.undo(KeepLater, run)
	f.wantFiles(f.open(), "new/mine", "swap/mine")
}

func TestUndoSparesWhatItHasNoCopyOf(t *testing.T) {
	f := newRepo(t, files{"grown": "small"})
	f.oversize("big", MaxFileSize)
	f.oversize("cut", MaxFileSize)
	run := f.during(f.open(), func() {
		f.rename("big", "moved")
		f.write(files{"cut": "short"})
		f.oversize("grown", MaxFileSize)
	})
	_, _, plan := f.plan(Refuse, run)
	equal(t, "clashes", remarkPaths(plan.Clashes), []string{"grown"})
	plan, _ = f.undo(Overwrite, run)
	equal(t, "left", remarkPaths(plan.Left), []string{"big", "cut", "moved"})
	f.wantFiles(f.open(), "cut", "grown", "moved")
	equal(t, "contents", []string{f.read("cut"), f.read("grown")}, []string{"short", "small"})
}

func TestUndoOfIgnoredFilesPastTheLimits(t *testing.T) {
	f := newRepo(t, files{".gitignore": "/*/\n.env\n", ".env": "KEY=1", "grows/kept": "1", "grows/lost": "1"})
	for _, dir := range []string{"shrinks", "wiped", "shown"} {
		f.crowd(dir)
	}
	mode := f.mode(".env")
	w := f.open()
	run := f.during(w, func() {
		for _, name := range []string{"wiped", "shrinks/p0", "grows/lost", ".env"} {
			f.remove(name)
		}
		f.crowd("grows")
		f.crowd("made")
		f.write(files{"grows/kept": "2", ".gitignore": "/*/\n!/shown/\n"})
	})
	plan, _ := f.undo(Refuse, run)
	equal(t, "left", remarkPaths(plan.Left), []string{"grows/", "made/", "shown/", "shrinks/", "wiped/"})
	equal(t, "why", strings.Contains(plan.Left[4].Why, "gone"), true)
	for name, want := range (files{".env": "KEY=1", "grows/kept": "1", "grows/lost": "1", "shown/p0/f0": "", "shrinks/p1/f1": "", "made/p0/f0": ""}) {
		equal(t, name, f.read(name), want)
	}
	equal(t, "the mode of .env", f.mode(".env"), mode)
	equal(t, "the tree afterwards", plan.Result.Tree, run.Before.Tree)
}

func TestUndoIsNotRefusedOverToolOutput(t *testing.T) {
	f := newRepo(t, files{".gitignore": "*.pyc\n*.log\n", "__pycache__/a.pyc": "\x001", "a.py": "1"})
	run := f.during(f.open(), func() { f.write(files{"__pycache__/a.pyc": "\x002", "test.log": "2", "a.py": "2"}) })
	f.write(files{"__pycache__/a.pyc": "\x003", "test.log": "3"})
	plan, _ := f.undo(Refuse, run)
	equal(t, "left", remarkPaths(plan.Left), []string{"__pycache__/a.pyc", "test.log"})
	equal(t, "contents", f.read("a.py")+f.read("test.log"), "13")
}

func TestUndoNamesTheRepositoryThatARunMade(t *testing.T) {
	f := newRepo(t, files{"a": "a"})
	run := f.during(f.open(), func() {
		f.write(files{"clone/src/b": "b"})
		f.in("clone").git("init", "-q")
	})
	plan, _ := f.undo(Refuse, run)
	equal(t, "left", remarkPaths(plan.Left), []string{"clone/.git"})
	f.wantFiles(f.open(), "a")
}

func TestReverseAgainSkipsWhatMovedOnAndClearsUp(t *testing.T) {
	f := newRepo(t, files{"a": "1", "b": "1"})
	run := f.during(f.open(), func() { f.write(files{"a": "2", "b": "2", "c": "2"}) })
	w, _, plan := f.plan(Refuse, run)
	f.write(files{restoreTemp: "half", "b": "mine", "c": "mine"})
	left, err := w.Reverse(t.Context(), plan)
	check(t, err)
	equal(t, "left", remarkPaths(left), []string{"c", "b"})
	equal(t, "the files", f.texts(w, f.snapshot(w)), files{"a": "1", "b": "mine", "c": "mine"})
}
