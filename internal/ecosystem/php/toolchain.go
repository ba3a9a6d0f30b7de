package php

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// Toolchain describes the user's set-up of Composer.
func (Ecosystem) Toolchain() toolchain.Toolchain {
	return toolchain.Toolchain{
		Caches:     composerCaches,
		Registries: composerRegistries,
		Settings: func(u toolchain.User) []toolchain.SettingsFile {
			return []toolchain.SettingsFile{{Path: composerHome(u, "config.json"), Clean: withoutComposerLogins}}
		},
		Credentials: func(u toolchain.User) []string {
			return []string{composerHome(u, "auth.json"), u.Home(".composer/auth.json"), u.Home(".config/composer/auth.json")}
		},
	}
}

// composerHome prefers the XDG folder, unless only the older ~/.composer exists.
func composerHome(u toolchain.User, path string) string {
	home := u.Config("composer")
	if _, err := os.Stat(home); err != nil {
		home = u.Home(".composer")
	}
	return toolchain.Under(u.Pick(u.Getenv("COMPOSER_HOME"), home), path)
}

func composerCaches(u toolchain.User) []toolchain.Cache {
	return []toolchain.Cache{
		{Programs: "composer", Paths: []string{u.Pick(u.Getenv("COMPOSER_CACHE_DIR"), toolchain.Under(u.Getenv("COMPOSER_HOME"), "cache"), u.NativeCache("composer"))}},
		// Composer prefers this older place where it exists.
		{Paths: []string{u.Home(".composer/cache")}},
	}
}

// composerRegistries leaves out Packagist where the user's repositories replace it or turn it off.
func composerRegistries(u toolchain.User) []string {
	var settings struct{ Repositories any }
	_ = json.Unmarshal([]byte(toolchain.Read(composerHome(u, "config.json"))), &settings) // a missing or broken file names none
	var found []string
	replaced := false
	var visit func(key string, value any)
	visit = func(key string, value any) {
		replaced = replaced || isPackagist(key)
		switch value := value.(type) {
		case map[string]any:
			for name, inner := range value {
				visit(name, inner)
			}
		case []any:
			for _, inner := range value {
				visit("", inner)
			}
		case string:
			replaced = replaced || key == "name" && isPackagist(value)
			if key == "url" {
				found = append(found, toolchain.URLs(value)...)
			}
		}
	}
	visit("", settings.Repositories)
	slices.Sort(found)
	if !replaced {
		found = append(found, "https://repo.packagist.org", "https://packagist.org")
	}
	return found
}

func isPackagist(name string) bool { return name == "packagist" || name == "packagist.org" }

// withoutComposerLogins drops the tables of "config" that hold a login for each host.
func withoutComposerLogins(text string) string {
	var settings map[string]any
	if json.Unmarshal([]byte(text), &settings) != nil {
		return text
	}
	config, _ := settings["config"].(map[string]any)
	before := len(config)
	for key := range strings.FieldsSeq("http-basic bearer github-oauth gitlab-oauth gitlab-token bitbucket-oauth forgejo-token custom-headers") {
		delete(config, key)
	}
	if len(config) == before {
		return text
	}
	clean, _ := json.Marshal(settings) // it was decoded from JSON
	return string(clean)
}
