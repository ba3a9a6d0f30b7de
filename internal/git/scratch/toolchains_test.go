package scratch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/git/worktree"
	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

func TestNodeWorkspacesLoadTheCopysPackages(t *testing.T) {
	for _, manager := range []string{"npm", "pnpm"} {
		t.Run(manager, func(t *testing.T) {
			t.Parallel()
			p := open(t, pt.NodeWorkspace(t, manager))
			before := pt.Stamps(t, p.dir)
			c := p.lease(pt.Files{"packages/lib/index.js": `module.exports = "copy"`})
			pt.Want(t, "copy copy copy", c.Folder, pt.ShowNode, c.Area.Env...)
			pt.Want(t, "copy", filepath.Join(c.Folder, "packages/app"), manager+" exec lib-value", c.Area.Env...)
			if pt.Stamps(t, p.dir) != before {
				t.Error("the user's files changed")
			}
		})
	}
}

func pythonProject(t *testing.T) string {
	return pt.Repo(t, pt.Files{
		".gitignore": ".venv\n__pycache__\nconftest.py\n", "src/cart/__init__.py": "WHOSE = 'user'\n", "src/cart/added.py": "pass\n",
		"tests/test_cart.py": "import cart\ndef test_whose():\n    assert cart.WHOSE == 'copy'\n",
	})
}

// oldCart is a tree that has another value, and lacks a module that the user has.
func oldCart() pt.Files {
	return pt.Files{"src/cart/__init__.py": "WHOSE = 'copy'\n", "src/cart/added.py": ""}
}

const showCart = `-c 'import cart, importlib.util as u; print(cart.WHOSE, u.find_spec("cart.added"))'`

// installs gives what each kind of install leaves in site-packages.
func installs(dir string) map[string]pt.Files {
	return map[string]pt.Files{
		"pth":      {"__editable__.cart-1.0.pth": dir + "/src\n"},
		"egg-link": {"cart.egg-link": dir + "/src\n../", "easy-install.pth": dir + "/src\n"},
		"finder": {
			"__editable__.cart-1.0.pth": "import __editable___cart_finder\n",
			"__editable___cart_finder.py": `import importlib.util, sys
MAPPING = {'cart': '` + dir + `/src/cart'}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py')
sys.meta_path.append(Finder)
`},
		"not editable": {
			"cart/__init__.py": "WHOSE = 'installed'\n", "cart-1.0.dist-info/RECORD": "cart/__init__.py,,\n",
			"cart-1.0.dist-info/direct_url.json": `{"url": "file://` + dir + `", "dir_info": {}}`,
		},
	}
}

func TestAVirtualEnvLoadsTheCopysCode(t *testing.T) {
	for kind := range installs("") {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			dir := pythonProject(t)
			site := pt.VirtualEnv(t, dir+"/.venv")
			pt.Write(t, site, installs(dir)[kind])
			pt.Write(t, site, pt.Files{"third/__init__.py": "pass\n"})
			before := pt.Stamps(t, dir)
			c := open(t, dir).lease(oldCart())
			if kind != "not editable" {
				pt.Want(t, "copy None", c.Folder, ".venv/bin/python -IB "+showCart) // with no help from the environment
			}
			pt.Want(t, c.Folder+"/.venv\ncopy None", c.Folder, "python -c 'import sys, third; print(sys.prefix)'; python "+showCart, c.Area.Env...)
			if pt.Stamps(t, dir) != before {
				t.Error("the user's files changed")
			}
		})
	}
}

func TestPytestRunsOnTheTreeAlone(t *testing.T) {
	t.Parallel()
	dir := pythonProject(t)
	pt.Write(t, pt.VirtualEnv(t, dir+"/.venv"), installs(dir)["pth"])
	pt.Write(t, dir, pt.Files{"conftest.py": "import cart\ncart.WHOSE = 'copy'\n"})
	pt.Sh(t, dir, ".venv/bin/pytest -q")
	p := openWith(t, dir, filepath.Join(pt.Folder(t), "no shebang can hold this"))

	c := p.lease(nil)
	if out, err := pt.Try(c.Folder, ".venv/bin/pytest -q"); err == nil || !strings.Contains(out, "1 failed") {
		t.Errorf("an ignored conftest.py had an effect:\n%s", out)
	}
	c.Release()
	pt.Sh(t, p.lease(oldCart()).Folder, ".venv/bin/pytest -q") // same size, and the last run left bytecode
}

func TestAVirtualEnvElsewhereLoadsTheCopysCode(t *testing.T) {
	for _, kind := range []string{"pth", "finder", "not editable"} {
		t.Run(kind, func(t *testing.T) {
			dir, venv := pythonProject(t), pt.Folder(t)
			site := pt.VirtualEnv(t, venv)
			pt.Write(t, site, installs(dir)[kind])
			t.Setenv("VIRTUAL_ENV", venv)
			t.Setenv("PATH", venv+"/bin:"+os.Getenv("PATH"))
			pt.Write(t, dir, pt.Files{"tools/sitecustomize.py": "print('theirs')\n"})
			t.Setenv("PYTHONPATH", dir+"/tools")
			c := open(t, dir).lease(oldCart())
			pt.Want(t, "theirs\ncopy None", c.Folder, "python "+showCart, c.Area.Env...)
			pt.Sh(t, c.Folder, "pytest -q", c.Area.Env...)

			state := pt.Folder(t)
			_, work, _, err := worktree.Create(t.Context(), dir, state, "run1", worktree.Options{})
			pt.Check(t, err)
			c = openWith(t, work, state).lease(oldCart())
			pt.Want(t, "copy None", c.Folder, "python "+showCart, c.Area.Env...)
		})
	}
}

func TestEachFolderGetsItsNearestVirtualEnv(t *testing.T) {
	dir := pt.Repo(t, pt.Files{"api/a.py": "pass", "jobs/b.py": "pass"})
	for _, venv := range []string{"api/.venv", "jobs/env"} {
		pt.Write(t, filepath.Join(dir, venv), pt.Files{".gitignore": "*\n", "pyvenv.cfg": "home = /usr/bin", "bin/which-env": "#!/bin/sh\necho " + venv})
	}
	p := open(t, dir)
	for folder, want := range map[string]string{"api/deep": "api/.venv", "jobs": "jobs/env"} {
		order := p.order("proof", p.tree(nil))
		order.Dir = folder
		c := p.leaseBy(order)
		pt.Want(t, want, c.Folder, "which-env", c.Area.Env...)
	}
}

func TestPathsThatLeaveTheRepositoryResolve(t *testing.T) {
	t.Parallel()
	pt.Need(t, "go")
	dir := pt.Repo(t, pt.Files{
		"svc/go.mod":  "module svc\ngo 1.21\nrequire money v0.0.0\nreplace money => ../../money\n",
		"svc/main.go": "package main\nimport \"money\"\nfunc main() { println(money.Unit) }\n",
		"shared":      "-> ../../shared",
	})
	pt.Write(t, dir, pt.Files{"../money/go.mod": "module money\n", "../money/m.go": "package money\nconst Unit = \"cent\"\n", "../../shared/a": "far"})
	p := open(t, dir)
	c := p.lease(nil)
	pt.Want(t, "cent\nfar", filepath.Join(c.Folder, "svc"), "go build -buildvcs=true -o app . && ./app; cat ../shared/a", c.Area.Env...)
	if len(c.Notes) > 0 {
		t.Errorf("notes: %q", c.Notes)
	}
	c.Release()

	c = p.lease(pt.Files{"svc/go.mod": "module svc\nreplace lib => " + dir + "/lib\n", "shared": ""})
	if len(c.Notes) != 1 || !strings.Contains(c.Notes[0], "svc/go.mod") {
		t.Errorf("notes: %q", c.Notes)
	}
	pt.Want(t, "svc/go.mod\nsvc/main.go", c.Folder, "git diff; git ls-files")
	pt.Sh(t, dir, "test -s ../money/go.mod")
}

func TestCargoStaysWarmAndNeverStale(t *testing.T) {
	t.Parallel()
	pt.Need(t, "cargo")
	says := func(word string) pt.Files { return pt.Files{"src/main.rs": `fn main() { println!("` + word + `"); }`} }
	p := open(t, pt.Repo(t, pt.Files{
		".gitignore": "target\n", "Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\n", "java/pom.xml": "<project/>",
	}))
	c := p.lease(says("one"))
	pt.Want(t, "one", c.Folder, "cargo run -q --offline; mkdir java/target", c.Area.Env...)
	c.Release()
	c = p.lease(says("two"))
	pt.Want(t, "one\ntwo", c.Folder, "test ! -e java/target; target/debug/shop; cargo run -q --offline", c.Area.Env...)
}

func TestGradleKeepsItsBuildButNotItsResults(t *testing.T) {
	p := open(t, pt.Repo(t, pt.Files{"build.gradle": "plugins { id 'java' }"}))
	c := p.lease(nil)
	pt.Sh(t, c.Folder, "mkdir -p .gradle build/classes build/test-results/test")
	c.Release()
	pt.Want(t, "classes", p.lease(nil).Folder, "test -d .gradle; ls build")
}
