//go:build unix

package toolbox

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/tenon/tenon/internal/tool"
)

func TestEditKeepsModeAndLinks(t *testing.T) {
	b := newFixture(t, files{"build.sh": "a", "docs/notes.md": "a", "one": "a long text", "locked": "a"})
	b.must(os.Chmod(b.path("build.sh"), 0o755))
	b.must(os.Chmod(b.path("locked"), 0o444))
	b.must(os.Symlink("docs/notes.md", b.path("notes.md")))
	b.must(os.Symlink(b.path("docs/new.md"), b.path("new.md")))
	b.must(os.Link(b.path("one"), b.path("two")))

	b.edit("build.sh", "a", "b").is("Edited build.sh at line 1.")
	if info, err := os.Stat(b.path("build.sh")); err != nil || info.Mode() != 0o755 {
		t.Errorf("got %v, %v", info, err)
	}
	b.edit("notes.md", "a", "b").ok()
	b.contains("docs/notes.md", "b")
	b.write("new.md", "c").ok()
	b.contains("docs/new.md", "c")
	b.edit("one", "a long text", "b").ok()
	b.contains("two", "b")
	b.edit("locked", "a", "b").fails("read-only")
	b.call(tool.ListDir, nil).is("build.sh\t1 B\ndocs/\nlocked\t1 B\nnew.md -> " + b.path("docs/new.md") + "\nnotes.md -> docs/notes.md\none\t1 B\ntwo\t1 B")
}

func TestLinksOutOfTheWorkspaceAreRefusedByTarget(t *testing.T) {
	other := newFixture(t, files{"target": "a"})
	b := newFixture(t, nil, listing("out.txt", "away/target"))
	b.must(os.Symlink(other.path("target"), b.path("out.txt")))
	b.must(os.Symlink(other.path("absent"), b.path("dangling")))
	b.must(os.Symlink(other.dir, b.path("away")))
	b.must(os.Symlink("loop", b.path("loop")))

	b.edit("out.txt", "a", "b").fails(other.path("target"), "outside the workspace")
	b.read("out.txt").fails("outside")
	b.write("dangling", "b").fails(other.path("absent"))
	b.write("away/new/file", "b").fails("outside")
	b.call(tool.ListDir, arguments{"path": "away"}).fails("outside")
	b.call(tool.Search, arguments{"pattern": "a"}).ok("No matches")
	b.read("loop").fails("links")
	other.call(tool.ListDir, nil).is("target\t1 B")
}

func TestWriteIntoAnotherCheckoutIsOfferedTheWorkspacesPath(t *testing.T) {
	main, lane := newFixture(t, files{"src/app.go": "a"}), newFixture(t, files{"src/app.go": "a"})
	lane.edit(main.path("src/app.go"), "a", "b").fails("outside the workspace", lane.dir, "Did you mean src/app.go?")
	lane.write("../"+filepath.Base(main.dir)+"/new.go", "b").fails("outside the workspace")
	lane.write("~/x", "b").fails("outside the workspace")
	if out := lane.edit(lane.path("src/../src/app.go"), "a", "b").ok(); out.Path != "src/app.go" {
		t.Errorf("Path is %q", out.Path)
	}
	main.contains("src/app.go", "a")
}

func TestWorkspaceMayItselfBeALink(t *testing.T) {
	target := newFixture(t, files{"f": "a"})
	b := newFixture(t, nil, func(o *Options) {
		o.Dir = filepath.Join(o.Dir, "link")
		target.must(os.Symlink(target.dir, o.Dir))
	})
	for _, path := range []string{"f", b.path("f"), target.path("f")} {
		if out := b.read(path).ok(); out.Path != "f" {
			t.Errorf("%s: Path is %q", path, out.Path)
		}
	}
}

func TestGitsFolderIsReadableButNotWritable(t *testing.T) {
	b := newFixture(t, files{".git/config": "a"})
	b.must(os.Symlink(".git", b.path("alias")))
	b.read(".git/config").ok()
	for _, path := range []string{".git/config", ".git/hooks/pre-commit", "alias/config", "sub/.GIT/x", "sub/.git"} {
		b.write(path, "b").fails("inside .git")
	}
	b.write(".github/workflows/ci.yml", "b").ok("Created")
}

func TestPipesNeverHangATool(t *testing.T) {
	b := newFixture(t, nil, listing("pipe", "pipe/x"))
	b.must(syscall.Mkfifo(b.path("pipe"), 0o644))
	b.read("pipe").fails("named pipe")
	b.write("pipe", "a").fails("named pipe")
	b.edit("pipe", "a", "b").fails("named pipe")
	b.read("pipe/x").fails()
	b.call(tool.ListDir, arguments{"path": "pipe"}).fails()
	b.call(tool.Search, arguments{"pattern": "a", "path": "pipe"}).fails("named pipe")
	b.call(tool.Search, arguments{"pattern": "a"}).ok("No matches")
}
