package javascript

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// dependencyEntries are the parts of a package.json that an install goes by.
type dependencyEntries struct {
	Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]any

	Overrides, Resolutions, Pnpm, DependenciesMeta, Bin any
	Name, PackageManager                                string
}

func readEntries(tree install.Tree, dir string) (e dependencyEntries) {
	_ = json.Unmarshal([]byte(tree.Read(dir, "package.json")), &e) // the package manager reports one that does not parse
	return e
}

// wanted maps each package that is installed for this one to its version or address.
func (e dependencyEntries) wanted() map[string]any {
	all := map[string]any{}
	for _, group := range []map[string]any{e.PeerDependencies, e.OptionalDependencies, e.DevDependencies, e.Dependencies} {
		maps.Copy(all, group)
	}
	return all
}

// nodeProject is a package, or a workspace with its members.
type nodeProject struct {
	tree install.Tree
	dir  string
	// packages holds the entries of the top and of each member, by folder.
	packages map[string]dependencyEntries
	// lock is the name of the lock file, if there is one.
	manager, lock string
}

// Projects finds each workspace, and each package that is in none.
func (Ecosystem) Projects(tree install.Tree) (projects []install.Project) {
	taken := map[string]bool{}
	for _, dir := range tree.DirsWith("package.json") {
		if taken[dir] {
			continue
		}
		p := &nodeProject{tree: tree, dir: dir, packages: map[string]dependencyEntries{}}
		for _, member := range append(readWorkspace(tree.Kits, tree.FS, dir).members(), dir) {
			p.packages[member] = readEntries(tree, member)
			taken[member] = true
		}
		if len(p.packages) == 1 && len(p.packages[dir].wanted()) == 0 {
			continue
		}
		p.chooseManager()
		projects = append(projects, install.Project{
			Dir: dir, Tool: p.manager, Digest: p.digest(), Inherited: true,
			Find: p.find, Recipe: p.recipe, Update: p.update(), Lacks: lacksPackages,
		})
	}
	return projects
}

// lockFiles pairs each lock file with its package manager. Where a project has several, the first one counts.
var lockFiles = []struct{ manager, name string }{
	{"pnpm", "pnpm-lock.yaml"},
	{"yarn", "yarn.lock"},
	{"npm", "npm-shrinkwrap.json"},
	{"npm", "package-lock.json"},
	{"bun", "bun.lock"},
	{"bun", "bun.lockb"},
}

func lockFileNames() string {
	var names []string
	for _, lock := range lockFiles {
		names = append(names, lock.name)
	}
	return strings.Join(names, " ")
}

// chooseManager sets the package manager and its lock file. It goes by the packageManager field, and then by the lock file.
func (p *nodeProject) chooseManager() {
	p.manager, _, _ = strings.Cut(p.packages[p.dir].PackageManager, "@")
	for _, lock := range lockFiles {
		fitsManager := p.manager == "" || p.manager == lock.manager
		if fitsManager && p.tree.Has(p.dir, lock.name) {
			p.manager = lock.manager
			p.lock = lock.name
			return
		}
	}
	switch {
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, p.manager):
	case p.tree.Has(p.dir, "pnpm-workspace.yaml"):
		p.manager = "pnpm"
	default:
		p.manager = "npm"
	}
}

func (p *nodeProject) digest() string {
	files := p.tree.Below(p.dir, "*.prisma", "*.patch")
	for _, name := range []string{".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", ".pnpmfile.cjs"} {
		files = append(files, path.Join(p.dir, name))
	}
	return p.tree.Digest(append(files, p.copiedSources()...), p.packages, p.lockedVersions())
}

// lockedVersions is the lock file, without the project's own version, which npm repeats there at each release.
func (p *nodeProject) lockedVersions() any {
	text := p.tree.Read(p.dir, p.lock)
	var lock struct{ Packages map[string]json.RawMessage }
	if p.manager != "npm" || json.Unmarshal([]byte(text), &lock) != nil || lock.Packages == nil {
		return text
	}
	maps.DeleteFunc(lock.Packages, func(place string, _ json.RawMessage) bool { return !strings.Contains(place, "node_modules/") })
	return lock.Packages
}

// copiedSources lists the project's own files that the install copies into node_modules, where it might have linked them.
func (p *nodeProject) copiedSources() (files []string) {
	injects := strings.Contains(p.tree.Read(p.dir, p.lock), "injected: true") || strings.Contains(p.tree.Read(p.dir, p.lock), "injectWorkspacePackages: true")
	for dir, entries := range p.packages {
		if injects && dir != p.dir {
			files = append(files, p.tree.Below(dir, "*")...)
		}
		for _, wanted := range entries.wanted() {
			source, isLocal := strings.CutPrefix(fmt.Sprint(wanted), "file:")
			if isLocal && (p.manager != "npm" || strings.HasSuffix(source, "gz")) {
				files = append(files, p.tree.Below(path.Join(dir, source), "*")...)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func (p *nodeProject) find(m install.Machine) (found install.Found) {
	for _, folder := range m.Packages {
		for dir := range p.packages {
			name := strings.TrimPrefix(folder, dir+"/")
			top, _, _ := strings.Cut(name, "/")
			if paths.Within(dir, folder) && install.Matches(top, "node_modules", ".yarn", ".pnp.*") {
				found.Folders = append(found.Folders, folder)
			}
		}
	}
	found.Missing = len(found.Folders) == 0 && !slices.ContainsFunc(runner.Upwards(p.dir), func(dir string) bool {
		return p.tree.Has(dir, "node_modules") || slices.Contains(m.Packages, path.Join(dir, "node_modules"))
	})
	return found
}

// lacksPackages catches an install that is older than the manifest, as after a pull.
func lacksPackages(_ install.Found, r runner.Result) bool { return len(r.Obstacles()) > 0 }

func (p *nodeProject) recipe(m install.Machine, t install.Target) (install.Recipe, error) {
	program := p.manager
	if m.User.Find(program) == "" {
		if p.packages[p.dir].PackageManager == "" || m.User.Find("corepack") == "" {
			return install.Recipe{}, fmt.Errorf("%s is not installed", program)
		}
		program = "corepack " + program
	}
	recipe := install.Recipe{Replaces: true, Toolchain: []string{m.User.Find("node")}}
	for _, dir := range runner.Upwards(p.dir) {
		for _, name := range []string{".npmrc", ".yarnrc", ".yarnrc.yml"} {
			if _, err := os.Stat(filepath.Join(m.Checkout, dir, name)); err == nil && !p.tree.Has(dir, name) {
				recipe.Settings = append(recipe.Settings, path.Join(dir, name))
			}
		}
	}
	if p.lock == "" && !t.Tainted {
		recipe.Seeds = t.Found.Folders
	}
	// Yarn does not check what it has unpacked into its cache, so that must be one which no model can write.
	command := program + " " + p.arguments(filepath.Join(t.Downloads, "yarn"))
	recipe.Script = unattended + command + " || " + withoutDrivers + command
	return recipe, nil
}

// unattended keeps an install from asking, reporting home and adding git hooks.
const unattended = "export HUSKY=0 COREPACK_ENABLE_DOWNLOAD_PROMPT=0 YARN_ENABLE_TELEMETRY=0; "

// withoutDrivers skips the programs that packages fetch from their makers' own hosts for tests in a browser, which the
// usual test command seldom needs.
const withoutDrivers = "CHROMEDRIVER_SKIP_DOWNLOAD=true GECKODRIVER_SKIP_DOWNLOAD=true CYPRESS_INSTALL_BINARY=0 SAUCE_CONNECT_DOWNLOAD_ON_INSTALL=false "

func (p *nodeProject) update() string {
	switch {
	case p.manager == "npm":
		return unattended + "npm " + p.arguments("")
	case p.lock == "":
		return "" // the others would write one
	case p.manager == "pnpm":
		return unattended + "pnpm install --frozen-lockfile --prefer-offline --config.confirmModulesPurge=false"
	}
	return unattended + p.manager + " install --frozen-lockfile"
}

// arguments keep to the lock file wherever it satisfies the manifests, as the user's own install would.
func (p *nodeProject) arguments(yarnCache string) string {
	switch {
	case p.manager == "npm":
		return "install --include=dev --no-audit --no-fund --no-save --prefer-offline"
	case p.manager == "pnpm":
		return "install --no-frozen-lockfile --prefer-offline --config.confirmModulesPurge=false"
	case p.manager == "yarn" && (p.tree.Has(p.dir, ".yarnrc.yml") || strings.Contains(p.tree.Read(p.dir, p.lock), "__metadata:")):
		return "install --no-immutable"
	case p.manager == "yarn":
		// Two installs at once would corrupt the cache.
		return "install --pure-lockfile --non-interactive --production=false --ignore-engines " +
			install.Quote("--cache-folder", yarnCache, "--mutex", "file:"+yarnCache+".mutex")
	}
	return "install"
}
