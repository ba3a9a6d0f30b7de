package python

import (
	"cmp"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// Toolchain describes the user's set-up of pip, uv and Poetry.
func (Ecosystem) Toolchain() toolchain.Toolchain {
	return toolchain.Toolchain{
		Caches:     pythonCaches,
		Registries: pythonRegistries,
		Settings: func(u toolchain.User) []toolchain.SettingsFile {
			return []toolchain.SettingsFile{
				{Path: u.Config("pip/pip.conf"), Variable: "PIP_CONFIG_FILE"},
				{Path: u.Config("uv/uv.toml"), Variable: "UV_CONFIG_FILE"},
				{Path: u.Home(".pip/pip.conf")},
			}
		},
		Credentials: func(u toolchain.User) []string {
			return []string{u.Home(".pypirc"), u.Config("pypoetry/auth.toml"), u.Home(".config/pypoetry/auth.toml"), u.Data("uv/credentials")}
		},
	}
}

func pipFiles(u toolchain.User) []string {
	return []string{"/etc/pip.conf", "/etc/xdg/pip/pip.conf", u.Home(".pip/pip.conf"), u.Config("pip/pip.conf"),
		u.Home("Library/Application Support/pip/pip.conf"), u.Absolute(u.Getenv("PIP_CONFIG_FILE"))}
}

func uvFiles(u toolchain.User) []string {
	return []string{"/etc/uv/uv.toml", u.Config("uv/uv.toml"), u.Absolute(u.Getenv("UV_CONFIG_FILE"))}
}

func poetryCache(u toolchain.User) string {
	return u.Pick(u.Getenv("POETRY_CACHE_DIR"), u.NativeCache("pypoetry"))
}

func pythonCaches(u toolchain.User) []toolchain.Cache {
	return []toolchain.Cache{
		{Programs: "pip pip3", Paths: []string{u.Pick(u.Getenv("PIP_CACHE_DIR"), toolchain.Setting(toolchain.Read(pipFiles(u)...), "cache-dir"), u.NativeCache("pip"))}},
		{Programs: "uv", Paths: []string{u.Pick(u.Getenv("UV_CACHE_DIR"), toolchain.Setting(toolchain.Read(uvFiles(u)...), "cache-dir"), u.XDGCache("uv"))}},
		{Programs: "poetry", Paths: []string{poetryCache(u)}},
	}
}

func pythonRegistries(u toolchain.User) []string {
	pip := toolchain.Read(pipFiles(u)...)
	uv := toolchain.Read(uvFiles(u)...)
	found := toolchain.URLsOf(pip+uv+u.Variables("pip_", "uv_"), "index", "links", "url")
	pipIndex := cmp.Or(u.Getenv("PIP_INDEX_URL"), toolchain.Setting(pip, "index-url"), toolchain.Setting(pip, "index_url"))
	uvIndex := cmp.Or(u.Getenv("UV_DEFAULT_INDEX"), u.Getenv("UV_INDEX_URL"), toolchain.Setting(uv, "index-url"), toolchain.Setting(uv, "default"))
	usesDefault := pipIndex == "" || (uvIndex == "" && u.HasAny("uv poetry"))
	if usesDefault || strings.Contains(strings.Join(found, " "), "//pypi.org") {
		found = append(found, "https://pypi.org", "https://files.pythonhosted.org")
	}
	return found
}
