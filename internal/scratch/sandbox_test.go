package scratch

import (
	"testing"

	"github.com/tenon/tenon/internal/sandbox"
	pt "github.com/tenon/tenon/internal/scratch/projecttest"
	"github.com/tenon/tenon/internal/worktree"
)

func TestACopyWorksInTheSandbox(t *testing.T) {
	dir, state := pythonProject(t), pt.Folder(t)
	site := pt.VirtualEnv(t, dir+"/.venv")
	pt.Write(t, site, installs(dir)["pth"])
	pt.Write(t, site, pt.Files{"third/__init__.py": "pass\n"})
	pt.Write(t, dir, pt.Files{"neighbour": "-> ../neighbour", "../neighbour/a": "near"})
	pt.Sh(t, dir, "git add -A; git commit -m link")
	_, work, _, err := worktree.Create(t.Context(), dir, state, "run1", worktree.Options{})
	pt.Check(t, err)

	for _, source := range []string{dir, work} {
		before := pt.Stamps(t, source)
		c := openWith(t, source, state).lease(oldCart())
		shell := pt.Sandbox(t, state, sandbox.Area{Root: c.Root, Origin: dir, Readable: c.Readable, Writable: c.Writable, Env: c.Env})
		pt.WantIn(t, shell, "copy None\nWHOSE = 'copy'\nnear", c.Root,
			"python "+showCart+"; python -c 'import third'; git status --porcelain; git show HEAD:src/cart/__init__.py; cat neighbour/a")
		pt.WantIn(t, shell, "", c.Root, "! touch .venv/lib/*/site-packages/third/__init__.py 2>/dev/null")
		if pt.Stamps(t, source) != before {
			t.Errorf("%s changed", source)
		}
	}
}
