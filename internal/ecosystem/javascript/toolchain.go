package javascript

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// Toolchain describes the user's set-up of npm, pnpm, Yarn, Bun and Deno.
func (Ecosystem) Toolchain() toolchain.Toolchain {
	return toolchain.Toolchain{
		Caches:     nodeCaches,
		Registries: nodeRegistries,
		Settings: func(u toolchain.User) []toolchain.SettingsFile {
			return []toolchain.SettingsFile{
				{Path: npmrc(u), Variable: "npm_config_userconfig"},
				{Path: u.Config("pnpm/rc")},
				{Path: u.Home(".yarnrc")},
				{Path: u.Home(".yarnrc.yml")},
			}
		},
	}
}

func npmrc(u toolchain.User) string {
	return cmp.Or(u.Absolute(npmVariable(u, "userconfig")), u.Home(".npmrc"))
}

func npmVariable(u toolchain.User, key string) string {
	return cmp.Or(u.Getenv("npm_config_"+key), u.Getenv("NPM_CONFIG_"+strings.ToUpper(key)))
}

// npmSettings returns the settings of npm and pnpm, weakest first.
func npmSettings(u toolchain.User) string {
	global := npmVariable(u, "globalconfig")
	if node, err := filepath.EvalSymlinks(u.Find("node")); global == "" && err == nil {
		global = toolchain.Under(cmp.Or(npmVariable(u, "prefix"), filepath.Dir(filepath.Dir(node))), "etc/npmrc")
	}
	return toolchain.Read("/etc/npmrc", global, u.Config("pnpm/rc"), npmrc(u))
}

func nodeCaches(u toolchain.User) []toolchain.Cache {
	settings := npmSettings(u)
	npm := func(key string) string {
		return cmp.Or(npmVariable(u, strings.ReplaceAll(key, "-", "_")), toolchain.Setting(settings, key))
	}
	pnpmHome := u.Pick(u.Getenv("PNPM_HOME"), u.Data("pnpm"))
	if _, err := os.Stat(u.Home("Library/pnpm")); err == nil && u.Getenv("PNPM_HOME") == "" {
		pnpmHome = u.Home("Library/pnpm")
	}
	return []toolchain.Cache{
		{Programs: "npm", Paths: []string{u.Pick(npm("cache"), u.Home(".npm")), u.NativeCache("node-gyp")}},
		{Programs: "pnpm corepack", Paths: []string{u.Pick(npm("store-dir"), toolchain.Under(pnpmHome, "store")), u.Pick(npm("cache-dir"), u.NativeCache("pnpm"))}},
		{Programs: "corepack", Paths: []string{u.Pick(u.Getenv("COREPACK_HOME"), u.XDGCache("node/corepack"))}},
		{Programs: "yarn", Paths: []string{u.Pick(u.Getenv("YARN_CACHE_FOLDER"), u.NativeCache("yarn")), u.Pick(u.Getenv("YARN_GLOBAL_FOLDER"), u.Home(".yarn/berry"))}},
		{Programs: "bun", Paths: []string{u.Pick(u.Getenv("BUN_INSTALL_CACHE_DIR"), u.Home(".bun/install/cache"))}},
		{Programs: "deno", Paths: []string{u.Pick(u.Getenv("DENO_DIR"), u.NativeCache("deno"))}},
	}
}

func nodeRegistries(u toolchain.User) []string {
	npm := npmSettings(u)
	others := toolchain.Read(u.Home(".yarnrc"), u.Home(".yarnrc.yml"), u.Home(".bunfig.toml")) + u.Variables("npm_config_", "pnpm_config_", "yarn_", "corepack_npm_")
	found := toolchain.URLsOf(npm+others, "registry")
	if cmp.Or(npmVariable(u, "registry"), toolchain.Setting(npm, "registry")) == "" {
		found = append(found, "https://registry.npmjs.org", "https://registry.yarnpkg.com", "https://repo.yarnpkg.com")
	}
	return found
}
