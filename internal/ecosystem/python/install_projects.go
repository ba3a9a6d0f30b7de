package python

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// dependencyEntries are the parts of a pyproject.toml that an install goes by.
type dependencyEntries struct {
	Project *struct {
		Dependencies any
		Extras       map[string][]string `toml:"optional-dependencies"`
		Scripts      any
		EntryPoints  any `toml:"entry-points"`
	}
	Groups      map[string][]any `toml:"dependency-groups"`
	BuildSystem any              `toml:"build-system"`
	Tool        struct {
		Poetry *struct {
			Dependencies, Extras, Source any
			Group                        map[string]struct{ Dependencies map[string]any }
			DevDependencies              map[string]any `toml:"dev-dependencies"`
		}
		Uv struct {
			Sources, Index, Workspace any
			IndexURL                  any      `toml:"index-url"`
			ExtraIndexURL             any      `toml:"extra-index-url"`
			DevDependencies           []string `toml:"dev-dependencies"`
		}
		Pdm struct {
			Source          any
			DevDependencies map[string][]string `toml:"dev-dependencies"`
		}
		Rye struct {
			Sources         any
			DevDependencies []string `toml:"dev-dependencies"`
		}
		Hatch hatchSettings
	}
}

// pythonProject is a folder with one environment: a package, an application or a uv workspace.
type pythonProject struct {
	tree    install.Tree
	dir     string
	entries dependencyEntries
	// tool is uv, Poetry or pip.
	tool string
}

// Projects finds each folder that declares dependencies, but for the members of a uv workspace.
func (Ecosystem) Projects(tree install.Tree) (projects []install.Project) {
	var workspaces []string
	for _, dir := range tree.DirsWith("pyproject.toml", "setup.py", "*requirements*.txt") {
		p := &pythonProject{tree: tree, dir: dir, entries: readEntries(tree, dir), tool: "pip"}
		switch {
		case tree.Has(dir, uvLockFile):
			p.tool = "uv"
		case slices.ContainsFunc(workspaces, func(top string) bool { return paths.Within(top, dir) }):
			continue
		case tree.Has(dir, poetryLockFile), p.entries.Tool.Poetry != nil && p.entries.Project == nil:
			p.tool = "Poetry"
		case !p.isPackage() && (p.requirementFiles() == nil || len(projects) > 0 && isAuxiliary(dir)):
			continue
		}
		if p.tool == "uv" && p.entries.Tool.Uv.Workspace != nil {
			workspaces = append(workspaces, dir)
		}
		projects = append(projects, install.Project{
			Dir: dir, Tool: p.tool, Digest: p.digest(),
			Find: p.find, Recipe: p.recipe, Update: p.update(), Lacks: p.lacks,
		})
	}
	return projects
}

func readEntries(tree install.Tree, dir string) (e dependencyEntries) {
	_ = toml.Unmarshal([]byte(tree.Read(dir, "pyproject.toml")), &e)        // the installer reports one that does not parse
	_ = toml.Unmarshal([]byte(tree.Read(dir, "hatch.toml")), &e.Tool.Hatch) // one that does not parse declares nothing
	return e
}

// isAuxiliary reports whether a folder's requirements are those of the project above it.
func isAuxiliary(dir string) bool {
	return install.Matches(path.Base(dir), "test", "tests", "requirements", "doc", "docs", "ci")
}

func (p *pythonProject) isPackage() bool {
	return p.entries.Project != nil || p.entries.BuildSystem != nil || p.tree.Has(p.dir, "setup.py")
}

// requirementFiles returns the project's main file of requirements, and those for its tests or else for its developers.
func (p *pythonProject) requirementFiles() []string {
	find := func(names ...string) []string {
		return slices.DeleteFunc(names, func(name string) bool { return !p.tree.Has(p.dir, name) })
	}
	named := func(words ...string) (found []string) {
		for _, word := range words {
			found = append(found, find("requirements-"+word+".txt", "requirements_"+word+".txt", word+"-requirements.txt", word+"_requirements.txt",
				"requirements/"+word+".txt", word+"/requirements.txt")...)
		}
		return found
	}
	forTests := named(testGroups...)
	if forTests == nil {
		forTests = named(developerGroups...)
	}
	return append(forTests, find("requirements.txt", "requirements/base.txt")...)
}

// The usual names of extras, groups and files of requirements.
var (
	testGroups      = []string{"test", "tests", "testing"}
	developerGroups = []string{"dev", "develop", "development"}
)

var (
	setupEntries = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)\w*(?:requires?|requirements|deps|extras)\w*["']?\s*[=:]\s*(?:\[[^=]*?(?:[<>~!=]=[^=]*?)*\]\s*,?\s*\n|\{.*?\})`)
	})
	setupSections = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(?:install_requires|tests_require|\[options\.(?:extras_require|entry_points)\]).*\n(?:[^\[\n].*\n|\n)*`)
	})
	includedFile = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^-[rc]\s*(\S+)`) })
)

func (p *pythonProject) digest() string {
	files := p.nativeSources()
	values := []any{p.entries}
	switch p.tool {
	case "uv":
		for _, member := range p.tree.DirsWith("pyproject.toml") {
			if p.entries.Tool.Uv.Workspace != nil && paths.Within(p.dir, member) {
				values = append(values, readEntries(p.tree, member))
			}
		}
		values = append(values, lockedPackages(p.tree.Read(p.dir, uvLockFile)))
	case "Poetry":
		values = append(values, lockedPackages(p.tree.Read(p.dir, poetryLockFile)))
	default:
		files = append(files, p.withIncludedFiles(p.requirementFiles())...)
		values = append(values, setupEntries().FindAllString(p.tree.Read(p.dir, "setup.py"), -1), setupSections().FindAllString(p.tree.Read(p.dir, "setup.cfg"), -1))
	}
	return p.tree.Digest(files, values...)
}

// lockedPackages is what a lock file pins, without the project's own version, which changes at each release.
func lockedPackages(text string) any {
	var lock struct {
		Package []struct {
			Name, Version string
			Source        map[string]any
		}
	}
	if toml.Unmarshal([]byte(text), &lock) != nil {
		return text
	}
	for i, locked := range lock.Package {
		if locked.Source["editable"] != nil || locked.Source["virtual"] != nil {
			lock.Package[i].Version = ""
		}
	}
	return lock
}

// withIncludedFiles returns files of requirements, and those that they name, from the top of the tree.
func (p *pythonProject) withIncludedFiles(names []string) (files []string) {
	for _, name := range names {
		files = append(files, path.Join(p.dir, name))
	}
	for i := 0; i < len(files); i++ {
		for _, found := range includedFile().FindAllStringSubmatch(p.tree.Read(files[i]), -1) {
			if included := path.Join(path.Dir(files[i]), found[1]); !slices.Contains(files, included) {
				files = append(files, included)
			}
		}
	}
	return files
}

// nativeSources lists the files from which an install compiles extension modules, if it does.
func (p *pythonProject) nativeSources() []string {
	build := p.tree.Read(p.dir, "setup.py") + p.tree.Read(p.dir, "pyproject.toml")
	marks := []string{"Extension", "ext_modules", "ext-modules", "cythonize", "cffi_modules", "maturin", "scikit_build", "mesonpy", "setuptools-rust"}
	if !slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(build, mark) }) {
		return nil
	}
	sources := p.tree.Below(p.dir, "*.c", "*.h", "*.cc", "*.cpp", "*.hpp", "*.pyx", "*.pxd", "*.pxi", "*.rs", "Cargo.toml", "Cargo.lock", "CMakeLists.txt", "meson.build")
	if len(sources) == 0 {
		return nil
	}
	return append(sources, path.Join(p.dir, "setup.py"))
}

// usersEnv returns the absolute path of the virtual environment that the user runs the tests in, or "".
func (p *pythonProject) usersEnv(m install.Machine) string {
	if active := m.User.Getenv("VIRTUAL_ENV"); active != "" {
		return active
	}
	if venv := nearestVirtualEnv(os.DirFS(m.Checkout), m.Packages, p.dir); venv != "" {
		return filepath.Join(m.Checkout, venv)
	}
	return poetryEnv(m.User, m.Checkout, p.tree, p.dir)
}

func (p *pythonProject) find(m install.Machine) (found install.Found) {
	venv := p.usersEnv(m)
	inside, _ := filepath.Rel(m.Checkout, venv)
	inside = filepath.ToSlash(inside)
	switch {
	case venv == "":
		found.Missing = p.tool != "pip" && m.User.Find(strings.ToLower(p.tool)) != ""
	case slices.Contains(m.Packages, inside):
		found.Folders = []string{inside}
	default:
		found.Outside = []string{venv}
	}
	return found
}

// lacks reports whether a result may be due to missing packages. Tests that do not load count too, if no environment was
// made for the project or it has compiled parts: only an install writes a version file or an extension module.
func (p *pythonProject) lacks(found install.Found, r runner.Result) bool {
	if len(r.Obstacles()) > 0 {
		return true
	}
	if len(found.Folders)+len(found.Outside) > 0 && p.nativeSources() == nil {
		return false
	}
	return len(r.Broken) > 0 || slices.ContainsFunc(r.Tests, func(t runner.Test) bool {
		return strings.Contains(t.Output, "PackageNotFoundError") || strings.Contains(t.Output, "ModuleNotFoundError")
	})
}

// chosen returns the names in a table of extras or groups that are for tests, or else those for developers.
func chosen[V any](table map[string]V) []string {
	for _, wanted := range [][]string{testGroups, developerGroups} {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(table)), func(name string) bool { return !slices.Contains(wanted, name) })
		if len(names) > 0 {
			return names
		}
	}
	return nil
}
