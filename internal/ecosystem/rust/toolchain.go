package rust

import "github.com/tenon/tenon/internal/sandbox/toolchain"

// Toolchain describes the user's set-up of Cargo.
func (Ecosystem) Toolchain() toolchain.Toolchain {
	return toolchain.Toolchain{
		Folders:    map[string]string{"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup"},
		Home:       func(u toolchain.User) string { return cargoHome(u, "") },
		Caches:     cargoCaches,
		Registries: cargoRegistries,
		Settings: func(u toolchain.User) []toolchain.SettingsFile {
			return []toolchain.SettingsFile{{Path: cargoHome(u, "config.toml")}}
		},
		Credentials: func(u toolchain.User) []string {
			return []string{cargoHome(u, "credentials"), cargoHome(u, "credentials.toml")}
		},
	}
}

// cargoHome returns a path under Cargo's home.
func cargoHome(u toolchain.User, path string) string {
	return toolchain.Under(u.Dir("CARGO_HOME", ".cargo"), path)
}

func cargoCaches(u toolchain.User) []toolchain.Cache {
	return []toolchain.Cache{
		{Programs: "cargo", Paths: []string{cargoHome(u, "registry"), cargoHome(u, "git")}},
		// These are files, which Cargo does without where they are missing.
		{Paths: []string{cargoHome(u, ".package-cache"), cargoHome(u, ".package-cache-mutate")}},
	}
}

func cargoRegistries(u toolchain.User) []string {
	settings := toolchain.Read(cargoHome(u, "config"), cargoHome(u, "config.toml"))
	found := toolchain.URLsOf(settings+u.Variables("cargo_registries_"), "index", "registry")
	if toolchain.Setting(settings, "replace-with") == "" {
		found = append(found, "https://index.crates.io", "https://static.crates.io")
	}
	return found
}
