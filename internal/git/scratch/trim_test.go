package scratch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

func TestTrimTakesLargeDataOnlyFromIdleCopiesAndFollowsNoLink(t *testing.T) {
	content := map[string]string{"assets/film.bin": strings.Repeat("x", idleDataSize+1), "small.txt": "small"}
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
	idle, busy, linked := lease("idle"), lease("busy"), lease("linked")
	pt.Check(t, os.RemoveAll(filepath.Join(linked.Folder, "assets")))
	if err := os.Symlink(filepath.Join(p.dir, "assets"), filepath.Join(linked.Folder, "assets")); err != nil {
		t.Skip(err)
	}
	idle.Release()
	linked.Release()

	p.pool.Trim()
	want(idle.Folder, "assets/film.bin", false)
	want(idle.Folder, "0.png", true)
	want(idle.Folder, "4.png", false)
	want(idle.Folder, "4.go", true)
	want(idle.Folder, "small.txt", true)
	want(busy.Folder, "assets/film.bin", true)
	want(p.dir, "assets/film.bin", true)
	want(lease("idle").Folder, "assets/film.bin", true)
}
