package golang

import (
	"cmp"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"

	"github.com/tenon/tenon/internal/ecosystem/install"
)

// Footprint describes what the go command leaves in a checkout.
func (Ecosystem) Footprint() install.Footprint {
	return install.Footprint{
		Programs:          []string{"go", "gotestsum", "golangci-lint", "staticcheck"},
		Output:            []string{"*.test", "*.coverprofile", "coverage.out", "cover.out"},
		PathManifests:     strings.Fields(dependencyFiles),
		ToolPathVariables: []string{"GOWORK"},
		VersionFiles:      []string{".go-version"},
	}
}

// Projects finds each module. The go command fetches what a tree's go.mod names, but trusts what it has unpacked before.
func (Ecosystem) Projects(tree install.Tree) (projects []install.Project) {
	for _, dir := range tree.DirsWith("go.mod") {
		projects = append(projects, install.Project{
			Dir: dir, Tool: "Go", Fetches: true,
			Find: func(m install.Machine) install.Found {
				return install.Found{Outside: unpackedModules(moduleCache(m.User), tree.Read(dir, moduleLockFile))}
			},
			Recipe: func(m install.Machine, t install.Target) (install.Recipe, error) {
				return install.Recipe{Use: func(env *install.Env) {
					env.Set("GOMODCACHE", filepath.Join(t.Downloads, "go"))
					// The user's downloads save fetching again, and go.sum vouches for them.
					downloads := "file://" + filepath.ToSlash(filepath.Join(moduleCache(m.User), "cache", "download"))
					env.Set("GOPROXY", downloads+","+cmp.Or(goEnv(m.User, "GOPROXY"), "https://proxy.golang.org,direct"))
				}}, nil
			},
		})
	}
	return projects
}

// unpackedModules returns the folders in which the cache keeps the modules of a go.sum.
func unpackedModules(cache, sums string) (folders []string) {
	for line := range strings.Lines(sums) {
		fields := strings.Fields(line)
		if len(fields) != 3 || strings.HasSuffix(fields[1], "/go.mod") {
			continue
		}
		name, nameErr := module.EscapePath(fields[0])
		version, versionErr := module.EscapeVersion(fields[1])
		if nameErr == nil && versionErr == nil {
			folders = append(folders, filepath.Join(cache, name+"@"+version))
		}
	}
	return folders
}

// Enter changes nothing.
func (Ecosystem) Enter(install.Copy, *install.Env) {}
