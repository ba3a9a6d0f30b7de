package scratch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

func TestTrimLeavesIdleCopiesOnlyWhatIsSlowToMakeAndFollowsNoLink(t *testing.T) {
	content := map[string]string{"assets/film.bin": strings.Repeat("x", idleDataSize+1), "small.txt": "small", "Cargo.toml": ""}
	for i := range 5 {
		content[fmt.Sprint(i, ".go")] = strings.Repeat("x", idleDataSize/4)
		content[fmt.Sprint(i, ".png")] = strings.Repeat("\x00", idleDataSize/4)
	}
	p := open(t, pt.Folder(t))
	pt.Check(t, os.Mkdir(filepath.Join(p.dir, "assets"), 0o755))
	for name, text := range content {
		pt.Check(t, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644))
	}
	tree, err := p.ws.Snapshot(t.Context())
	pt.Check(t, err)
	lease := func(purpose string) *Copy {
		c, err := p.pool.Lease(t.Context(), p.order(purpose, tree))
		pt.Check(t, err)
		t.Cleanup(c.Release)
		return c
	}
	want := func(folder, name string, present bool) {
		t.Helper()
		if _, err := os.Stat(filepath.Join(folder, name)); (err == nil) != present {
			t.Errorf("%s in %s: %v; want it there: %v", name, folder, err, present)
		}
	}
	idle, busy, linked, unbuilt := lease("idle"), lease("busy"), lease("linked"), lease("unbuilt")
	pt.Check(t, os.Mkdir(filepath.Join(idle.Folder, "target"), 0o755))
	pt.Check(t, os.Mkdir(filepath.Join(linked.Folder, "target"), 0o755))
	pt.Check(t, os.RemoveAll(filepath.Join(linked.Folder, "assets")))
	if err := os.Symlink(filepath.Join(p.dir, "assets"), filepath.Join(linked.Folder, "assets")); err != nil {
		t.Skip(err)
	}
	pt.Check(t, os.Symlink(p.dir, filepath.Join(unbuilt.Folder, "link")))
	idle.Release()
	unbuilt.Release()
	linked.Release()

	var trimmer Trimmer
	trimmer.Add(p.pool)
	trimmer.Flush()
	want(idle.Folder, "assets/film.bin", false)
	want(idle.Folder, "0.png", true)
	want(idle.Folder, "4.png", false)
	want(idle.Folder, "4.go", true)
	want(idle.Folder, "small.txt", true)
	want(idle.Folder, "target", true)
	want(unbuilt.Folder, "small.txt", false)
	want(lease("unbuilt").Folder, "small.txt", true)
	want(busy.Folder, "assets/film.bin", true)
	want(p.dir, "assets/film.bin", true)
	want(lease("idle").Folder, "assets/film.bin", true)
}

func TestTrimKeepsClonedDependencies(t *testing.T) {
	s := &slot{dir: t.TempDir()}
	files := map[string]bool{"shop/web/node_modules/a/index.js": true, "shop/web/app.js": false, "shop/report.xml": false, "neighbour": false}
	s.ledger.lines = map[string]line{}
	for name := range files {
		pt.Check(t, os.MkdirAll(filepath.Dir(s.inFiles(name)), 0o755))
		pt.Check(t, os.WriteFile(s.inFiles(name), nil, 0o644))
		s.ledger.lines[name] = line{key: "G"}
	}

	s.keepOnlyPackages(leased{top: "shop", packages: []string{"web/node_modules"}})
	stored := readLedger(filepath.Join(s.dir, ledgerFile))
	for name, stays := range files {
		_, err := os.Stat(s.inFiles(name))
		if _, listed := stored.lines[name]; (err == nil) != stays || listed != stays {
			t.Errorf("%s: %v, in the ledger: %v; want it to stay: %v", name, err, listed, stays)
		}
	}
}

func TestCopiesStayWholeUntilTheirCheckoutHasRested(t *testing.T) {
	s := &slot{dir: filepath.Join(t.TempDir(), "proof-1")}
	pt.Check(t, os.MkdirAll(s.inFiles("shop"), 0o755))
	pt.Check(t, os.WriteFile(s.inFiles("shop/app.js"), nil, 0o644))
	synctest.Test(t, func(t *testing.T) {
		var trimmer Trimmer
		finishWork := func() {
			trimmer.Add(&Pool{dir: filepath.Dir(s.dir), leased: map[string]leased{s.dir: {purpose: "proof", top: "shop"}}})
		}
		isWholeAfter := func(wait time.Duration) bool {
			time.Sleep(wait)
			synctest.Wait()
			_, err := os.Stat(s.inFiles("shop/app.js"))
			return err == nil
		}
		for range 2 {
			finishWork()
			if !isWholeAfter(wholeFor - time.Second) {
				t.Fatal("the copy was trimmed early")
			}
		}
		if isWholeAfter(time.Second) {
			t.Error("the copy is still whole")
		}
	})
}
