package workspace

import (
	"os"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

func TestChangesAreRelativeToDir(t *testing.T) {
	f := newRepo(t, files{"app/web/größe\n.py": "1", "app/web/old": "m", "app/webby": "1", "top": "1"})
	f.commit()
	w := f.in("app/web").open()
	before := f.snapshot(w)
	f.write(files{"app/web/größe\n.py": "2", "app/webby": "2"})
	f.rename("app/web/old", "app/web/new")
	check(t, os.Chmod(f.path("top"), 0o755))
	after := f.snapshot(w)

	id := func(text string) string { return strings.TrimSpace(runGit(t, f.dir, text, "hash-object", "--stdin")) }
	want := []event.Change{
		{Path: "größe\n.py", Before: "100644:" + id("1"), After: "100644:" + id("2"), Tracked: true},
		{Path: "new", After: "100644:" + id("m")},
		{Path: "old", Before: "100644:" + id("m"), Tracked: true},
		{Path: "../webby", Before: "100644:" + id("1"), After: "100644:" + id("2"), Tracked: true},
		{Path: "../../top", Before: "100644:" + id("1"), After: "100755:" + id("1"), Tracked: true},
	}
	for _, asked := range []*Workspace{w, f.in("app/web").open()} {
		got, err := asked.Changes(t.Context(), before, after)
		check(t, err)
		equal(t, "changes", got, want)
	}
}

func TestDiffAppliesAfterTheFolderIsGone(t *testing.T) {
	original := files{"größe test.py": "a\n", "crlf": "a\r\nb", "image": "\x00\x01", "swap": "file\n", "run": "", "-gone": "x\n"}
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			f, twin := newFolder(t, original), newFolder(t, original)
			f.git("init", "-q", "--object-format="+format)
			twin.git("init", "-q", "--object-format="+format)
			w := f.open()
			before := f.snapshot(w)
			f.remove("swap")
			f.remove("-gone")
			f.write(files{"größe test.py": "b\n", "crlf": "a\r\nc", "image": "\x00\x02", "swap/in": "\n", "new\nline": "1\n"})
			check(t, os.Chmod(f.path("run"), 0o755))
			check(t, os.Symlink("run", f.path("link")))
			after := f.snapshot(w)
			f.remove("")

			diff := func(opts DiffOptions) string {
				var out strings.Builder
				check(t, Diff(t.Context(), f.state, w.Store(), before, after, opts, &out))
				return out.String()
			}
			patch, stat := diff(DiffOptions{}), diff(DiffOptions{Stat: true})
			runGit(t, twin.dir, patch, "apply")
			equal(t, "tree after the patch", twin.snapshot(twin.open()), after)
			equal(t, "true name in the patch", strings.Contains(patch, "b/größe test.py"), true)
			equal(t, "stat is a summary", strings.Contains(stat, "9 files changed") && !strings.Contains(stat, "@@"), true)
			equal(t, "only a file that did not change", diff(DiffOptions{Only: []string{"*"}}), "")
		})
	}
}

func TestDiffRefusesBadNames(t *testing.T) {
	f := newFolder(t, nil)
	w := f.open()
	tree := f.snapshot(w)
	for _, c := range []struct{ store, from, want string }{
		{"../x", tree, "does not name a snapshot store"},
		{"abcd", tree, "no longer in the state folder"},
		{w.Store(), "--stat", "not the id of a snapshot"},
		{w.Store(), strings.Repeat("1", 40), "compare snapshots"},
	} {
		err := Diff(t.Context(), f.state, c.store, c.from, tree, DiffOptions{}, &strings.Builder{})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("store %q, from %q: got %v, want %q", c.store, c.from, err, c.want)
		}
	}
}
