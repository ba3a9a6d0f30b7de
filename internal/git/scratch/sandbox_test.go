package scratch

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/sandbox/proc"
	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

// confined has the project's copies made for a sandbox of one level, and returns a function that opens one on a copy.
func (p *project) confined(level string) func(*Copy) *proc.Shell {
	p.t.Helper()
	confiner := pt.Confiner(p.t, p.state, sandbox.LevelVariable+"="+level)
	if confiner.Kind() != level {
		pt.Lacking(p.t, "a sandbox of the kind "+level)
	}
	p.pool.options.Sandbox = confiner
	return func(c *Copy) *proc.Shell {
		box, err := confiner.Open(c.Area)
		pt.Check(p.t, err)
		p.t.Cleanup(func() { box.Close() })
		return box.Shell
	}
}

var levels = []string{sandbox.Namespaces, sandbox.Landlock}

func TestACopyWorksInTheSandbox(t *testing.T) {
	dir, state := pythonProject(t), pt.Folder(t)
	site := pt.VirtualEnv(t, dir+"/.venv")
	pt.Write(t, site, installs(dir)["pth"])
	pt.Write(t, site, pt.Files{"third/__init__.py": "pass\n"})
	pt.Write(t, dir, pt.Files{"neighbour": "-> ../neighbour", "../neighbour/a": "near"})
	pt.Sh(t, dir, "git add -A; git commit -m link; git tag v1")
	_, work, _, err := worktree.Create(t.Context(), dir, state, "run1", worktree.Options{})
	pt.Check(t, err)

	for _, level := range levels {
		for _, source := range []string{dir, work} {
			before := pt.Stamps(t, dir) + pt.Stamps(t, source)
			p := openWith(t, source, state)
			openShell := p.confined(level)
			c := p.lease(oldCart())
			if mounted := c.Area.Root == dir; mounted != (level == sandbox.Namespaces) {
				t.Errorf("under %s, the copy is seen at %s", level, c.Area.Root)
			}
			shell := openShell(c)
			pt.WantIn(t, shell, "copy None\nv1\nWHOSE = 'copy'\nnear", c.Area.Root,
				"python "+showCart+"; python -c 'import third'; git describe --tags; git show :src/cart/__init__.py; cat neighbour/a")
			pt.WantIn(t, shell, "", c.Area.Root, "echo spoiled | tee -a .venv/lib/*/site-packages/third/__init__.py src/cart/__init__.py >/dev/null")
			if pt.Stamps(t, dir)+pt.Stamps(t, source) != before {
				t.Errorf("under %s, %s changed", level, source)
			}
		}
	}
}

func TestWritesAtHomeAndInTmpAreThrownAway(t *testing.T) {
	home, shared := pt.Folder(t), pt.Folder(t)
	pt.Write(t, home, pt.Files{".toolrc": "mine", ".ssh/id_rsa": "secret", ".config/tool/settings": "mine"})
	pt.Write(t, shared, pt.Files{"seen": "there"})
	t.Setenv("HOME", home)
	for _, level := range levels {
		p := open(t, pt.Repo(t, pt.Files{"a": "1"}))
		openShell := p.confined(level)
		c := p.lease(nil)
		shell := openShell(c)
		pt.WantIn(t, shell, "mineminenew", c.Area.Root,
			`cat ~/.toolrc ~/.config/tool/settings; mkdir ~/.new ~/.config/new; printf new >~/.new/file; cat ~/.new/file; ! cat ~/.ssh/id_rsa 2>/dev/null`)
		if level == sandbox.Namespaces && strings.HasPrefix(shared, "/tmp/") {
			pt.WantIn(t, shell, "there", c.Area.Root, "cat "+shared+"/seen; rm "+shared+"/seen; touch "+shared+"/made; echo spoiled >~/.toolrc")
		}
		pt.Want(t, "mineseen", home, "test ! -e .new; test ! -e .config/new; cat .toolrc; ls "+shared)
	}
}

// encrypted returns a repository in which git-crypt keeps secret.txt.
func encrypted(t *testing.T) string {
	pt.Need(t, "git-crypt")
	dir := pt.Repo(t, pt.Files{".gitattributes": "secret.txt filter=git-crypt diff=git-crypt\n"})
	pt.Sh(t, dir, "git-crypt init; printf plain >secret.txt; git add -A; git commit -qm secret")
	return dir
}

func TestFiltersWorkInTheCheckoutACopyAndAWorktree(t *testing.T) {
	const restore = "git status --porcelain; echo spoiled >secret.txt; git checkout -q -- secret.txt; cat secret.txt"
	dir, state := encrypted(t), pt.Folder(t)
	tree, work, _, err := worktree.Create(t.Context(), dir, state, "run1", worktree.Options{})
	pt.Check(t, err)
	for _, level := range levels {
		for _, source := range []string{dir, work} {
			p := openWith(t, source, state)
			openShell := p.confined(level)
			c := p.lease(nil)
			pt.WantIn(t, openShell(c), "plain", c.Area.Root, restore)
			authors := &Copy{Area: sandbox.Area{Root: source, Readable: worktree.Readable(tree)}}
			pt.WantIn(t, openShell(authors), "plain", source, restore)
		}
	}
}
