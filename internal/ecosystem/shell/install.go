package shell

import "github.com/tenon/tenon/internal/ecosystem/install"

// Footprint holds the names that projects in any language use.
func (Ecosystem) Footprint() install.Footprint {
	return install.Footprint{
		Packages: []string{"vendor", "Pods"},
		Output: []string{
			"build", "_build", ".build", "dist", "out", "target", "obj", "_site", "coverage", "test-results", "test-reports", "junit*.xml",
			"bazel-*", ".zig-cache", "zig-out",
		},
		Caches:       []string{".DS_Store", "*.log", "*.swp", ".idea"},
		VersionFiles: []string{".tool-versions", "mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml"},
		KeptBuilds:   map[string][]string{"Package.swift": {".build"}, "build.zig": {".zig-cache"}},
	}
}

// Projects finds none, as scripts have no package manager.
func (Ecosystem) Projects(install.Tree) []install.Project { return nil }

// Enter changes nothing.
func (Ecosystem) Enter(install.Copy, *install.Env) {}
