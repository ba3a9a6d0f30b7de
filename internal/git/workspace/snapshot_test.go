package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/files/stamp"
)

func TestTreeIsTheOneGitWouldWrite(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			f := newFolder(t, numbered(300))
			f.git("init", "-q", "--object-format="+format)
			f.write(files{"a b": "", "new\nline": "", "数据.go": "", "-rf": "", "a.b": "", "a/b": "", "a0": "", "run": "#!",
				"large": strings.Repeat("x", streamAbove+1)})
			check(t, os.Chmod(f.path("run"), 0o755))
			check(t, os.Symlink("nowhere", f.path("link")))
			check(t, os.MkdirAll(f.path("empty/too"), 0o755))
			w := f.open()
			tree := f.snapshot(w)
			f.git("add", "-A")
			equal(t, "tree", tree+"\n", f.git("write-tree"))

			f.remove(".git")
			f.wantSound(w, tree)
			loose, err := filepath.Glob(filepath.Join(w.recorder.store.dir, "objects", "??", "*"))
			check(t, err)
			equal(t, "loose objects", len(loose), looseLimit+1)
		})
	}
}

func TestFiltersAndLineEndingsAreNotApplied(t *testing.T) {
	f := newRepo(t, files{".gitattributes": "* text=auto filter=upper ident\n", "a": "x\r\n$Id: 1 $\n"})
	f.git("config", "core.autocrlf", "true")
	f.git("config", "filter.upper.clean", "tr a-z A-Z")
	w := f.open()
	equal(t, "content", f.content(w, f.snapshot(w), "a"), "x\r\n$Id: 1 $\n")
}

func TestTouchedCountsOnlyWhatIsCovered(t *testing.T) {
	content := files{".gitignore": "*.log\nout/\n", "src/a": "1", "out/x": "", "out/deep/kept": "", "b.log": "", "cache/.gitignore": "*\n"}
	bothWays(t, content, func(t *testing.T, f *fixture) {
		f.git("add", "-f", "out/deep/kept")
		w := f.open()
		f.wantFiles(w, ".gitignore", "out/deep/kept", "src/a")
		f.wantTouched(w, true, "Open")
		f.snapshot(w)
		for _, step := range []struct {
			what    string
			do      func()
			touched bool
		}{
			{"nothing", func() {}, false},
			{"a commit", f.commit, false},
			{"ignored writes", func() { f.write(files{"b.log": "2", "src/c.log": "", "out/y/z": "", "cache/v": ""}) }, false},
			{"an edit", func() { f.write(files{"src/a": "2"}) }, true},
			{"an edit of a tracked, ignored file", func() { f.write(files{"out/deep/kept": "2"}) }, true},
			{"a forced add", func() { f.git("add", "-f", "out/y/z") }, true},
			{"an edit of that file", func() { f.write(files{"out/y/z": "2"}) }, true},
			{"a mode change", func() { check(t, os.Chmod(f.path("src/a"), 0o755)) }, true},
			{"a new folder", func() { f.write(files{"p/q/r": ""}) }, true},
			{"its move", func() { f.rename("p", "src/p") }, true},
			{"an edit in its new place", func() { f.write(files{"src/p/q/r": "2"}) }, true},
			{"its move out of sight", func() { f.rename("src/p", "out/p") }, true},
			{"an edit there", func() { f.write(files{"out/p/q/r": "3"}) }, false},
			{"the removal of an ignored .gitignore", func() { f.remove("cache/.gitignore") }, true},
		} {
			step.do()
			f.wantTouched(w, step.touched, step.what)
			_, err := w.Files(t.Context())
			check(t, err)
			f.wantTouched(w, step.touched, step.what+" and Files")
			f.snapshot(w)
			f.wantTouched(w, false, step.what+" and a snapshot")
		}
	})
}

func TestSameSizeEditsInOneTickAreSeen(t *testing.T) {
	bothWays(t, nil, func(t *testing.T, f *fixture) {
		w, previous, fixed := f.open(), "", time.Unix(1e9, 0)
		for i := range 100 {
			f.write(files{"a": fmt.Sprintf("%03d", i)})
			check(t, os.Chtimes(f.path("a"), fixed, fixed))
			f.wantTouched(w, true, "an edit")
			tree := f.snapshot(w)
			if tree == previous {
				t.Fatalf("edit %d was missed", i)
			}
			previous = tree
		}
	})
}

func TestFileAndFolderSwap(t *testing.T) {
	bothWays(t, files{"a": "", "b/c": ""}, func(_ *testing.T, f *fixture) {
		w := f.open()
		f.snapshot(w)
		f.rename("a", "t")
		f.rename("b", "a")
		f.rename("t", "b")
		f.wantInSnapshot(w, "a/c", "b")
	})
}

func TestNewlyIgnoredFileDoesNotLookDeleted(t *testing.T) {
	bothWays(t, files{"gen/a": "1", "b.txt": ""}, func(t *testing.T, f *fixture) {
		w := f.open()
		first := f.snapshot(w)
		f.write(files{".gitignore": "gen/\n*.txt\n", "gen/new": ""})
		f.wantInSnapshot(w, ".gitignore", "b.txt", "gen/a")
		f.wantFiles(w, ".gitignore")

		f.remove("gen")
		f.wantInSnapshot(w, ".gitignore", "b.txt")
		f.write(files{"gen/a": "2"})
		last := f.wantInSnapshot(w, ".gitignore", "b.txt", "gen/a")

		resumed := f.open()
		f.wantFiles(resumed, ".gitignore")
		check(t, resumed.Keep(t.Context(), first))
		equal(t, "tree of the next process", f.snapshot(resumed), last)
	})
}

func TestHugeFileGetsAStandInThatFollowsIt(t *testing.T) {
	bothWays(t, files{"huge": ""}, func(t *testing.T, f *fixture) {
		check(t, os.Truncate(f.path("huge"), MaxFileSize+1))
		w := f.open()
		before := f.snapshot(w)
		equal(t, "is a stand-in", strings.HasPrefix(f.content(w, before, "huge"), StandInPrefix), true)
		equal(t, "tree of the next process", f.snapshot(f.open()), before)

		file, err := os.OpenFile(f.path("huge"), os.O_WRONLY, 0)
		check(t, err)
		_, err = file.WriteString("x")
		check(t, err)
		check(t, file.Close())
		equal(t, "tree is the same after a write", f.snapshot(w) == before, false)
	})
}

func TestHardLinks(t *testing.T) {
	bothWays(t, files{"a": "1", "b": "1"}, func(t *testing.T, f *fixture) {
		outside := newFolder(t, nil)
		check(t, os.Link(f.path("a"), outside.path("a")))
		w := f.open()
		f.snapshot(w)
		f.wantTouched(w, false, "a snapshot")
		outside.write(files{"a": "2"})
		f.wantTouched(w, true, "a write through a link outside")
		equal(t, "a", f.content(w, f.snapshot(w), "a"), "2")

		check(t, os.Link(f.path("b"), f.path("c")))
		f.write(files{"c": "3"})
		equal(t, "b", f.content(w, f.snapshot(w), "b"), "3")
	})
}

func TestNextProcessUsesTheStampCacheOnlyWhereItHolds(t *testing.T) {
	f := newRepo(t, files{"same": "1", "edited": "2", "lost": "3"})
	time.Sleep(2 * stamp.FineTick)
	first := f.open()
	f.snapshot(first)
	f.write(files{"edited": "4"})
	store := first.recorder.store
	check(t, os.Remove(store.loosePath(hashObject(store.format, kindBlob, []byte("3")))))

	probe := f.open()
	p, err := probe.scanner.takePlan(t.Context())
	check(t, err)
	probe.recorder.loadStamps(p)
	equal(t, "cached mode", findEntry(probe.scanner.root.entries, "same").record.mode, modeFile)

	w := f.open()
	tree := f.snapshot(w)
	equal(t, "contents", f.content(w, tree, "same")+f.content(w, tree, "edited")+f.content(w, tree, "lost"), "143")

	check(t, os.Truncate(w.recorder.stampsPath(), 30))
	equal(t, "tree with a damaged cache", f.snapshot(f.open()), tree)
}

func TestFailedSnapshotLosesNothing(t *testing.T) {
	f := newRepo(t, files{"a": "1"})
	w := f.open()
	f.snapshot(w)
	f.write(numbered(200))

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := w.Snapshot(cancelled)
	wantError(t, err, context.Canceled, "")

	objects := filepath.Dir(w.recorder.store.packDir())
	check(t, os.Rename(w.recorder.store.packDir(), filepath.Join(objects, "aside")))
	check(t, os.WriteFile(w.recorder.store.packDir(), nil, 0o600))
	if _, err := w.Snapshot(t.Context()); err == nil {
		t.Fatal("a snapshot succeeded with nowhere to put its pack")
	}
	f.wantTouched(w, true, "a failed snapshot")
	check(t, os.Remove(w.recorder.store.packDir()))

	tree := f.snapshot(w)
	f.wantSound(w, tree)
	f.git("add", "-A")
	equal(t, "tree", tree+"\n", f.git("write-tree"))
}

func TestNamedGivesShallowestFirst(t *testing.T) {
	f := newRepo(t, files{"a/b/AGENTS.md": "", "z/agents.md": "", "AGENTS.md": "", "a/NOT-AGENTS.md": "",
		".gitignore": "out\n", "out/AGENTS.md": "", "d/AGENTS.md/x": ""})
	got, err := f.open().Named(t.Context(), "Agents.md")
	check(t, err)
	equal(t, "Named", got, []string{"AGENTS.md", "z/agents.md", "a/b/AGENTS.md"})
}

func TestFilesDoesNotWaitForHashing(t *testing.T) {
	f := newRepo(t, files{"a": ""})
	w := f.open()
	w.recorder.lock <- struct{}{}
	defer w.recorder.unlock()
	f.wantFiles(w, "a")
}

func TestUseWhileFilesComeAndGo(t *testing.T) {
	bothWays(t, numbered(20), func(t *testing.T, f *fixture) {
		w := f.open()
		churning, stop := context.WithCancel(t.Context())
		var users sync.WaitGroup
		for range 2 {
			users.Go(func() {
				for churning.Err() == nil {
					w.Touched()
					if _, err := w.Files(t.Context()); err != nil {
						t.Error(err)
					}
					if _, err := w.Snapshot(t.Context()); err != nil {
						t.Error(err)
					}
				}
			})
		}
		for i := range 100 {
			f.remove("moved")
			f.remove("swap")
			f.write(files{"new/x/a": fmt.Sprint(i), "new/b": "", []string{"swap", "swap/c"}[i%2]: ""})
			f.rename("new", "moved")
		}
		stop()
		users.Wait()
		tree := f.snapshot(w)
		f.wantSound(w, tree)
		f.git("add", "-A")
		equal(t, "tree", tree+"\n", f.git("write-tree"))
	})
}
