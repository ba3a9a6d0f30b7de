package javascript

import (
	"io/fs"
	"path"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/install"
)

// Footprint describes what package managers, compilers and runners leave in a checkout.
func (Ecosystem) Footprint() install.Footprint {
	return install.Footprint{
		Programs: []string{"node", "npm", "npx", "pnpm", "yarn", "bun", "jest", "vitest", "mocha", "ava", "tap", "tape", "uvu", "jasmine", "karma", "borp", "tsx", "tsc", "tsd", "eslint", "prettier", "biome", "standard", "xo", "c8", "nyc"},

		Packages: []string{"node_modules", "bower_components", ".yarn", ".pnp.*"},
		Output:   []string{".next", ".output", ".nyc_output", ".tap", "storybook-static"},
		Caches: []string{
			".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".turbo", ".nx", ".parcel-cache", ".eslintcache", "*.tsbuildinfo",
			".pnpm-workspace-state*.json",
		},
		KindOf:              compiledKind,
		UnsearchedFolders:   []string{"node_modules"},
		Builders:            map[string][]string{"out": {"package.json"}},
		PathManifests:       []string{"package.json", "pnpm-workspace.yaml", "tsconfig.json"},
		SearchPathVariables: []string{"NODE_PATH"},
		RecordsPaths:        recordsPaths,
		VersionFiles:        []string{".nvmrc", ".node-version"},
	}
}

// compiledKind finds a package's compiled folders, and the files that TypeScript writes beside their sources.
func compiledKind(checkout fs.FS, name string) install.Kind {
	if install.Matches(path.Base(name), "lib", "lib-*", "dist-*", "es", "esm", "cjs", "umd", "distribution") && install.Has(checkout, path.Dir(name), "package.json") {
		return install.Output
	}
	for _, ending := range []string{".js", ".js.map", ".d.ts", ".d.ts.map"} {
		if stem, ok := strings.CutSuffix(name, ending); ok && (install.Has(checkout, stem+".ts") || install.Has(checkout, stem+".tsx")) {
			return install.Output
		}
	}
	return install.Plain
}

// Enter changes nothing: Node finds packages from the path of the file that imports them.
func (Ecosystem) Enter(install.Copy, *install.Env) {}

// recordsPaths reports whether a file is an installed program, or one of the records at the top of node_modules.
func recordsPaths(file string) bool {
	return install.Matches(strings.ToLower(path.Base(path.Dir(file))), ".bin", "node_modules")
}
