package rust

import (
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/files/paths"
)

// Footprint describes what Cargo leaves in a checkout.
func (Ecosystem) Footprint() install.Footprint {
	return install.Footprint{
		Programs: []string{"cargo", "nextest"},

		Builders:      map[string][]string{"target": {"Cargo.toml"}},
		PathManifests: []string{"Cargo.toml"},
		VersionFiles:  []string{"rust-toolchain", "rust-toolchain.toml"},
		KeptBuilds:    map[string][]string{"Cargo.toml": {"target"}},
	}
}

// Projects finds each package. Cargo fetches what a tree names, but trusts what it has unpacked before.
func (Ecosystem) Projects(tree install.Tree) (projects []install.Project) {
	for _, dir := range tree.DirsWith("Cargo.toml") {
		if len(projects) > 0 && paths.Within(projects[len(projects)-1].Dir, dir) {
			continue
		}
		projects = append(projects, install.Project{
			Dir: dir, Tool: "Cargo", Fetches: true,
			Find: func(m install.Machine) install.Found {
				return install.Found{Outside: unpackedCrates(m, tree.Read(dir, lockFile))}
			},
			Recipe: func(m install.Machine, t install.Target) (install.Recipe, error) {
				home := filepath.Join(t.Downloads, "cargo")
				// Cargo checks the archives against the lock file, so those and the index can stay the user's.
				err := install.LinkFrom(cargoHome(m.User, ""), home, "config", "config.toml", "bin", "registry/cache", "registry/index", "git/db")
				return install.Recipe{Use: func(env *install.Env) { env.Set("CARGO_HOME", home) }}, err
			},
		})
	}
	return projects
}

// unpackedCrates returns the folders in which Cargo keeps the sources that a lock file names, or without one, all of them.
func unpackedCrates(m install.Machine, lockText string) []string {
	folders := []string{cargoHome(m.User, "git/checkouts")}
	var lock struct {
		Package []struct{ Name, Version string }
	}
	if toml.Unmarshal([]byte(lockText), &lock) != nil || len(lock.Package) == 0 {
		return append(folders, cargoHome(m.User, "registry/src"))
	}
	registries, _ := os.ReadDir(cargoHome(m.User, "registry/src"))
	for _, registry := range registries {
		for _, p := range lock.Package {
			folders = append(folders, filepath.Join(cargoHome(m.User, "registry/src"), registry.Name(), filepath.Base(p.Name+"-"+p.Version)))
		}
	}
	return folders
}

// Enter gives the copy a target folder of its own, as Cargo would take what another checkout built for this one's. It
// also carries over a toolchain that "rustup override" ties to the checkout's path.
func (Ecosystem) Enter(c install.Copy, env *install.Env) {
	if c.IsCheckout {
		return
	}
	if env.Get("CARGO_TARGET_DIR") != "" || install.Has(c.Files, "Cargo.toml") {
		env.Set("CARGO_TARGET_DIR", filepath.Join(c.Root, "target"))
	}
	name := overriddenToolchain(env, filepath.Join(c.Originals[0], c.Dir))
	if name != "" && c.Root != c.Originals[0] && env.Get("RUSTUP_TOOLCHAIN") == "" {
		env.Set("RUSTUP_TOOLCHAIN", name)
	}
}

func overriddenToolchain(env *install.Env, dir string) string {
	home := env.Get("RUSTUP_HOME")
	if home == "" {
		home = env.User.Home(".rustup")
	}
	var settings struct{ Overrides map[string]string }
	text, _ := os.ReadFile(filepath.Join(home, "settings.toml"))
	_ = toml.Unmarshal(text, &settings) // rustup reports one that does not parse
	for settings.Overrides[dir] == "" && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return settings.Overrides[dir]
}
