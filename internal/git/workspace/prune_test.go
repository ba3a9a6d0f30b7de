package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func (f *fixture) prune(w *Workspace, dryRun bool, roots ...string) (int64, error) {
	return PruneStore(context.Background(), f.state, w.Store(), dryRun, func() ([]string, error) { return roots, nil })
}

// manyFiles returns enough files for a pack, all of which differ from those of another name.
func manyFiles(dir, name string) files {
	content := files{}
	for i := range 3 * looseLimit {
		content[fmt.Sprintf("%s/%d.txt", dir, i)] = fmt.Sprint(dir, name, i)
	}
	return content
}

func (f *fixture) storedObjects(w *Workspace) int {
	return len(strings.Fields(f.storeGit(w, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)")))
}

func TestPruningLeavesWhatTheRootsReachAndNoMore(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		f := newFolder(t, manyFiles("stays", ""))
		f.git("init", "-q", "--object-format="+format)
		f.write(manyFiles("changes", "old"))
		f.write(files{"named.txt": "only its blob is named"})
		w := f.open()
		old := f.snapshot(w)
		blob := strings.TrimSpace(f.storeGit(w, "rev-parse", old+":named.txt"))
		f.remove("named.txt")
		f.write(manyFiles("changes", "new"))
		tree := f.snapshot(w)
		check(t, w.Close())
		roots := []string{tree, blob, strings.Repeat("0", 40), strings.Repeat("1", 64)}

		before := f.storedObjects(w)
		foreseen, err := f.prune(w, true, roots...)
		check(t, err)
		equal(t, "objects after a dry run", f.storedObjects(w), before)
		freed, err := f.prune(w, false, roots...)
		check(t, err)
		equal(t, "bytes freed", freed, foreseen)
		equal(t, "objects: the files, three trees and the blob", f.storedObjects(w), 6*looseLimit+4)
		f.wantSound(w, tree)
		f.storeGit(w, "cat-file", "-e", blob)

		f.write(manyFiles("changes", "old"))
		f.write(files{"named.txt": "only its blob is named"})
		equal(t, "the tree that went, stored again", f.snapshot(f.open()), old)
		f.wantSound(w, old)
	}
}

func TestPruningKeepsWhatALiveWorkspaceHasWrittenOrFound(t *testing.T) {
	f := newRepo(t, files{"found.txt": "found", "goes.txt": "goes"})
	ended := f.open()
	f.snapshot(ended)
	check(t, ended.Close())
	f.remove("goes.txt")
	f.write(files{"written.txt": "written"})
	live := f.open()
	tree := f.snapshot(live)

	_, err := f.prune(live, false)
	check(t, err)
	equal(t, "objects: two files and their tree", f.storedObjects(live), 3)
	f.wantSound(live, tree)
}

func TestPruningLeavesAStoreWhoseUserHasNoPins(t *testing.T) {
	f := newRepo(t, files{"a.txt": "a"})
	w := f.open()
	tree := f.snapshot(w)
	check(t, w.Close())
	older, err := lockShared(w.recorder.store.dir)
	check(t, err)
	defer older.Close()

	_, err = f.prune(w, false)
	equal(t, "it is in use", errors.Is(err, ErrStoreInUse), true)
	f.wantSound(w, tree)
}

func TestSnapshotsStayWholeWhileTheStoreIsPruned(t *testing.T) {
	f := newRepo(t, manyFiles("stays", ""))
	first := f.open()
	f.snapshot(first)
	check(t, first.Close())
	var over atomic.Bool
	var pruning sync.WaitGroup
	defer pruning.Wait()
	defer over.Store(true)
	pruning.Go(func() {
		for !over.Load() {
			if _, err := f.prune(first, false); err != nil && !errors.Is(err, ErrStoreInUse) {
				t.Error(err)
			}
		}
	})
	// Each workspace comes upon what an earlier one left, and that nothing keeps.
	for round := range 30 {
		w := f.open()
		for step := range 3 {
			f.write(files{"a/b/c.txt": fmt.Sprint((round + step) % 4)})
			all, err := w.TreeFiles(t.Context(), f.snapshot(w))
			check(t, err)
			for _, file := range all {
				ids, err := w.recorder.store.parseIDs(file.ID)
				check(t, err)
				_, err = w.recorder.store.read(ids[0])
				check(t, err)
			}
		}
		check(t, w.Close())
	}
}

func TestWorkspacesThatStartTogetherStoreOnePack(t *testing.T) {
	f := newRepo(t, manyFiles("a", ""))
	first, second := f.open(), f.open()
	check(t, second.recorder.store.open())
	f.snapshot(first)
	f.wantSound(second, f.snapshot(second))
	packs, err := filepath.Glob(filepath.Join(first.recorder.store.packDir(), "*.pack"))
	check(t, err)
	equal(t, "packs", len(packs), 1)
}
