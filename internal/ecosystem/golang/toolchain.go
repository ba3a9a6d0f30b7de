package golang

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// Toolchain describes the user's set-up of Go.
func (Ecosystem) Toolchain() toolchain.Toolchain {
	return toolchain.Toolchain{
		Folders:    map[string]string{"GOPATH": "go"},
		Caches:     goCaches,
		Registries: goRegistries,
		Settings: func(u toolchain.User) []toolchain.SettingsFile {
			return []toolchain.SettingsFile{{Path: u.NativeConfig("go/env"), Variable: "GOENV"}}
		},
	}
}

// goEnv answers as "go env" would, but for its built-in defaults.
func goEnv(u toolchain.User, name string) string {
	if value := u.Getenv(name); value != "" {
		return value
	}
	return toolchain.Setting(toolchain.Read(cmp.Or(u.Getenv("GOENV"), u.NativeConfig("go/env"))), name)
}

// goPath returns a path under the first folder of GOPATH.
func goPath(u toolchain.User, path string) string {
	first, _, _ := strings.Cut(goEnv(u, "GOPATH"), string(filepath.ListSeparator))
	return toolchain.Under(u.Pick(first, u.Home("go")), path)
}

func moduleCache(u toolchain.User) string {
	return u.Pick(goEnv(u, "GOMODCACHE"), goPath(u, "pkg/mod"))
}

func goCaches(u toolchain.User) []toolchain.Cache {
	return []toolchain.Cache{
		{Programs: "go", Paths: []string{
			u.Pick(goEnv(u, "GOCACHE"), u.NativeCache("go-build")),
			moduleCache(u),
			goPath(u, "pkg/sumdb"),
		}},
		{Programs: "golangci-lint", Paths: []string{u.Pick(u.Getenv("GOLANGCI_LINT_CACHE"), u.NativeCache("golangci-lint"))}},
		{Programs: "staticcheck", Paths: []string{u.Pick(u.Getenv("STATICCHECK_CACHE"), u.NativeCache("staticcheck"))}},
	}
}

func goRegistries(u toolchain.User) (found []string) {
	for _, proxy := range strings.FieldsFunc(cmp.Or(goEnv(u, "GOPROXY"), "proxy.golang.org"), func(r rune) bool { return r == ',' || r == '|' }) {
		if strings.Contains(proxy, "://") {
			found = append(found, toolchain.URLs(proxy)...)
		} else if strings.ContainsAny(proxy, ".:") {
			found = append(found, "https://"+proxy)
		}
	}
	// GOSUMDB is "off", or NAME[+KEY] [URL].
	sumdb := cmp.Or(goEnv(u, "GOSUMDB"), "sum.golang.org")
	if given := toolchain.URLs(sumdb); given != nil || sumdb == "off" {
		return append(found, given...)
	}
	name, _, _ := strings.Cut(sumdb, "+")
	return append(found, "https://"+name)
}
