package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// cache is where some programs keep what they download and build.
type cache struct {
	programs string
	paths    []string
}

// Caches returns the caches that exist, after making those of the programs that are installed.
// None of them is a tool's whole home, which would hold its settings and programs too.
func (u User) Caches() []string {
	var found []string
	for _, c := range slices.Concat(u.goCaches(), u.nodeCaches(), u.pythonCaches(), u.otherCaches()) {
		paths := slices.DeleteFunc(c.paths, func(path string) bool { return !u.mayBeCache(path) })
		missing := func(path string) bool { _, err := os.Stat(path); return err != nil }
		if slices.ContainsFunc(paths, missing) && u.hasAny(c.programs) {
			for _, path := range paths {
				_ = os.MkdirAll(path, 0o755) // under a read-only home, the tool could not make it either
			}
		}
		found = append(found, slices.DeleteFunc(paths, missing)...)
	}
	return found
}

func (u User) hasAny(programs string) bool {
	return slices.ContainsFunc(strings.Fields(programs), func(program string) bool { return u.Find(program) != "" })
}

// mayBeCache turns down a variable that points at a folder with other uses.
func (u User) mayBeCache(path string) bool {
	holds := func(other string) bool {
		rel, err := filepath.Rel(path, other)
		return err == nil && filepath.IsLocal(rel)
	}
	return path != "" && !slices.ContainsFunc([]string{u.Home(""), u.Config(""), u.Cargo(""), "/tmp", "/usr"}, holds) && !slices.Contains(u.Path(), path)
}

// pick returns the first of the paths that is absolute.
func (u User) pick(paths ...string) string {
	for _, path := range paths {
		if path = u.absolute(path); path != "" {
			return path
		}
	}
	return ""
}

func (u User) goCaches() []cache {
	first, _, _ := strings.Cut(u.goEnv("GOPATH"), string(filepath.ListSeparator))
	gopath := u.pick(first, u.Home("go"))
	return []cache{
		{"go", []string{
			u.pick(u.goEnv("GOCACHE"), u.cache("go-build")),
			u.pick(u.goEnv("GOMODCACHE"), under(gopath, "pkg/mod")),
			under(gopath, "pkg/sumdb"),
		}},
		{"golangci-lint", []string{u.pick(u.Getenv("GOLANGCI_LINT_CACHE"), u.cache("golangci-lint"))}},
		{"staticcheck", []string{u.pick(u.Getenv("STATICCHECK_CACHE"), u.cache("staticcheck"))}},
	}
}

func (u User) nodeCaches() []cache {
	settings := u.npmSettings()
	npm := func(key string) string {
		return cmp.Or(u.npmVariable(strings.ReplaceAll(key, "-", "_")), setting(settings, key))
	}
	pnpmHome := u.pick(u.Getenv("PNPM_HOME"), u.Data("pnpm"))
	if _, err := os.Stat(u.Home("Library/pnpm")); err == nil && u.Getenv("PNPM_HOME") == "" {
		pnpmHome = u.Home("Library/pnpm")
	}
	return []cache{
		{"npm", []string{u.pick(npm("cache"), u.Home(".npm")), u.cache("node-gyp")}},
		{"pnpm corepack", []string{u.pick(npm("store-dir"), under(pnpmHome, "store")), u.pick(npm("cache-dir"), u.cache("pnpm"))}},
		{"corepack", []string{u.pick(u.Getenv("COREPACK_HOME"), u.xdgCache("node/corepack"))}},
		{"yarn", []string{u.pick(u.Getenv("YARN_CACHE_FOLDER"), u.cache("yarn")), u.pick(u.Getenv("YARN_GLOBAL_FOLDER"), u.Home(".yarn/berry"))}},
		{"bun", []string{u.pick(u.Getenv("BUN_INSTALL_CACHE_DIR"), u.Home(".bun/install/cache"))}},
		{"deno", []string{u.pick(u.Getenv("DENO_DIR"), u.cache("deno"))}},
	}
}

func (u User) pythonCaches() []cache {
	return []cache{
		{"pip pip3", []string{u.pick(u.Getenv("PIP_CACHE_DIR"), setting(read(u.pipFiles()...), "cache-dir"), u.cache("pip"))}},
		{"uv", []string{u.pick(u.Getenv("UV_CACHE_DIR"), setting(read(u.uvFiles()...), "cache-dir"), u.xdgCache("uv"))}},
		{"poetry", []string{u.pick(u.Getenv("POETRY_CACHE_DIR"), u.cache("pypoetry"))}},
	}
}

func (u User) otherCaches() []cache {
	var gradle []string
	for _, name := range []string{"caches", "wrapper", "daemon", "native", "notifications", "workers", ".tmp"} {
		gradle = append(gradle, u.gradle(name))
	}
	return []cache{
		{"cargo", []string{u.Cargo("registry"), u.Cargo("git")}},
		// These are files, which Cargo does without where they are missing.
		{"", []string{u.Cargo(".package-cache"), u.Cargo(".package-cache-mutate")}},
		// A project's wrapper script needs only java.
		{"mvn java", []string{u.pick(u.mavenRepository(), u.Home(".m2/repository")), u.Home(".m2/wrapper")}},
		{"gradle java", gradle},
		{"ccache", []string{u.pick(u.Getenv("CCACHE_DIR"), u.cache("ccache"))}},
		{"composer", []string{u.pick(u.Getenv("COMPOSER_CACHE_DIR"), u.cache("composer"))}},
		{"dotnet", []string{u.pick(u.Getenv("NUGET_PACKAGES"), u.Home(".nuget/packages"))}},
	}
}

func (u User) mavenRepository() string {
	text := u.Getenv("MAVEN_ARGS") + " " + u.Getenv("MAVEN_OPTS") + " " + u.mavenSettings()
	if found := regexp.MustCompile(`(?:-Dmaven\.repo\.local=|<localRepository>\s*)([^\s<]+)`).FindStringSubmatch(text); found != nil {
		return found[1]
	}
	return ""
}
