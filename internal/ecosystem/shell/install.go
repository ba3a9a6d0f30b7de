package shell

import (
	"path"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/install"
)

// Footprint lists the names that projects in any language use.
func (Ecosystem) Footprint() install.Footprint {
	return install.Footprint{
		Packages: []string{"vendor", "Pods"},
		Output: []string{
			"build", "_build", ".build", "dist", "out", "target", "obj", "_site", "coverage", "test-results", "test-reports", "junit*.xml",
			"bazel-*", ".zig-cache", "zig-out",
		},
		Caches:              []string{".DS_Store", "*.log", "*.swp", ".idea"},
		Builders:            map[string][]string{"out": {"Makefile", "BUILD.gn", "foundry.toml"}, "obj": {"Makefile", "*.??proj"}, "target": {"dbt_project.yml"}},
		PathManifests:       []string{"mix.exs"},
		ToolPathVariables:   []string{"PATH"},
		SearchPathVariables: []string{"PERL5LIB"},
		RecordsPaths:        isInstalledScript,
		VersionFiles:        []string{".tool-versions", "mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml"},
		KeptBuilds:          map[string][]string{"Package.swift": {".build"}, "build.zig": {".zig-cache"}},
	}
}

// Projects finds none, as scripts have no package manager.
func (Ecosystem) Projects(install.Tree) []install.Project { return nil }

// Enter changes nothing.
func (Ecosystem) Enter(install.Copy, *install.Env) {}

// isInstalledScript reports whether a file lies where installers put scripts, whose first line may name an interpreter by its path.
func isInstalledScript(file string) bool {
	return install.Matches(strings.ToLower(path.Base(path.Dir(file))), "bin", "scripts")
}
