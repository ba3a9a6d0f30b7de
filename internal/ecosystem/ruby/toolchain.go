package ruby

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// Toolchain describes the user's set-up of RubyGems and Bundler.
func (Ecosystem) Toolchain() toolchain.Toolchain {
	return toolchain.Toolchain{
		Caches:     gemCaches,
		Registries: gemRegistries,
		Settings: func(u toolchain.User) []toolchain.SettingsFile {
			return []toolchain.SettingsFile{
				{Path: bundlerConfig(u), Variable: "BUNDLE_USER_CONFIG", Clean: withoutBundlerLogins},
				{Path: u.Home(".gemrc")},
				{Path: u.Config("gem/gemrc")},
			}
		},
		Credentials: func(u toolchain.User) []string {
			return []string{u.Home(".gem/credentials"), u.Data("gem/credentials")}
		},
	}
}

func bundlerHome(u toolchain.User, path string) string {
	return toolchain.Under(u.Dir("BUNDLE_USER_HOME", ".bundle"), path)
}

func bundlerConfig(u toolchain.User) string {
	return u.Pick(u.Getenv("BUNDLE_USER_CONFIG"), bundlerHome(u, "config"))
}

// gemCaches holds downloads and indexes. Installed gems are programs, and stay read-only.
func gemCaches(u toolchain.User) []toolchain.Cache {
	return []toolchain.Cache{
		{Programs: "bundle bundler", Paths: []string{u.Pick(u.Getenv("BUNDLE_USER_CACHE"), bundlerHome(u, "cache"))}},
		{Programs: "gem", Paths: []string{u.Pick(u.Getenv("GEM_SPEC_CACHE"), u.XDGCache("gem"))}},
		// RubyGems prefers this older place where it exists.
		{Paths: []string{u.Home(".gem/specs")}},
	}
}

// gemRegistries leaves out rubygems.org only where Bundler has a mirror of it: a Gemfile names its
// own source, whatever the sources of the gem command are.
func gemRegistries(u toolchain.User) []string {
	found := toolchain.URLsOf(toolchain.Read("/etc/gemrc", u.Config("gem/gemrc"), u.Home(".gemrc"), u.Absolute(u.Getenv("GEMRC"))), "source")
	mirrored := false
	for line := range strings.Lines(toolchain.Read(bundlerConfig(u)) + u.Variables("BUNDLE_MIRROR__")) {
		key, value := cutBundlerSetting(line)
		origin, isMirror := strings.CutPrefix(key, "BUNDLE_MIRROR__")
		if mirrors := toolchain.URLs(value); isMirror && mirrors != nil {
			found = append(found, mirrors...)
			mirrored = mirrored || origin == "ALL" || strings.Contains(origin, "RUBYGEMS__ORG")
		}
	}
	if !mirrored {
		found = append(found, "https://rubygems.org", "https://index.rubygems.org")
	}
	return found
}

// cutBundlerSetting parts a line of Bundler's settings, or a variable. The key may hold a URL.
func cutBundlerSetting(line string) (key, value string) {
	key, value, inFile := strings.Cut(line, ": ")
	if !inFile {
		key, value, _ = strings.Cut(line, "=")
	}
	return strings.Trim(key, `" `), value
}

// withoutBundlerLogins drops the settings that are named after a host, whose value is the login for it.
func withoutBundlerLogins(text string) string {
	var clean strings.Builder
	for line := range strings.Lines(text) {
		key, _ := cutBundlerSetting(line)
		group, _, dotted := strings.Cut(key, "__")
		if !dotted || slices.Contains([]string{"BUNDLE_MIRROR", "BUNDLE_BUILD", "BUNDLE_LOCAL", "BUNDLE_PATH"}, group) {
			clean.WriteString(line)
		}
	}
	return clean.String()
}
