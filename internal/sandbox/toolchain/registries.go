package toolchain

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Registries returns the URLs that the user's package managers download from.
// A public default is left out where the user has put another in its place.
func (u User) Registries() []string {
	return slices.Concat(u.goRegistries(), u.nodeRegistries(), u.pythonRegistries(), u.cargoRegistries(), u.javaRegistries())
}

// urls returns the http and https URLs in text.
func urls(text string) (found []string) {
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"',|<>(){}", r) }) {
		if at := max(strings.Index(word, "http://"), strings.Index(word, "https://")); at >= 0 {
			found = append(found, word[at:])
		}
	}
	return found
}

// urlsOf returns the URLs in the settings whose key holds one of the words, and in the lines that continue them.
// It reads the ini, TOML, YAML and properties files of package managers alike.
func urlsOf(text string, words ...string) (found []string) {
	wanted := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		key, _, _ := strings.Cut(strings.ToLower(line), "://")
		if bare := strings.TrimLeft(key, `"'- `); bare != "http" && bare != "https" {
			wanted = !strings.Contains(key, "proxy") && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(key, word) })
		}
		if wanted {
			found = append(found, urls(line)...)
		}
	}
	return found
}

// variables returns the entries whose names start with one of the prefixes, in any case, as lines.
func (u User) variables(prefixes ...string) string {
	var text strings.Builder
	for _, entry := range u {
		if slices.ContainsFunc(prefixes, func(p string) bool { return len(entry) > len(p) && strings.EqualFold(entry[:len(p)], p) }) {
			text.WriteString(entry + "\n")
		}
	}
	return text.String()
}

func (u User) goRegistries() (found []string) {
	for _, proxy := range strings.FieldsFunc(cmp.Or(u.goEnv("GOPROXY"), "proxy.golang.org"), func(r rune) bool { return r == ',' || r == '|' }) {
		if strings.Contains(proxy, "://") {
			found = append(found, urls(proxy)...)
		} else if strings.ContainsAny(proxy, ".:") {
			found = append(found, "https://"+proxy)
		}
	}
	// GOSUMDB is "off", or NAME[+KEY] [URL].
	sumdb := cmp.Or(u.goEnv("GOSUMDB"), "sum.golang.org")
	if given := urls(sumdb); given != nil || sumdb == "off" {
		return append(found, given...)
	}
	name, _, _ := strings.Cut(sumdb, "+")
	return append(found, "https://"+name)
}

func (u User) nodeRegistries() []string {
	npm := u.npmSettings()
	others := read(u.Home(".yarnrc"), u.Home(".yarnrc.yml"), u.Home(".bunfig.toml")) + u.variables("npm_config_", "pnpm_config_", "yarn_", "corepack_npm_")
	found := urlsOf(npm+others, "registry")
	if cmp.Or(u.npmVariable("registry"), setting(npm, "registry")) == "" {
		found = append(found, "https://registry.npmjs.org", "https://registry.yarnpkg.com", "https://repo.yarnpkg.com")
	}
	return found
}

func (u User) pipFiles() []string {
	return []string{"/etc/pip.conf", "/etc/xdg/pip/pip.conf", u.Home(".pip/pip.conf"), u.Config("pip/pip.conf"),
		u.Home("Library/Application Support/pip/pip.conf"), u.absolute(u.Getenv("PIP_CONFIG_FILE"))}
}

func (u User) uvFiles() []string {
	return []string{"/etc/uv/uv.toml", u.Config("uv/uv.toml"), u.absolute(u.Getenv("UV_CONFIG_FILE"))}
}

func (u User) pythonRegistries() []string {
	pip, uv := read(u.pipFiles()...), read(u.uvFiles()...)
	found := urlsOf(pip+uv+u.variables("pip_", "uv_"), "index", "links", "url")
	pipIndex := cmp.Or(u.Getenv("PIP_INDEX_URL"), setting(pip, "index-url"), setting(pip, "index_url"))
	uvIndex := cmp.Or(u.Getenv("UV_DEFAULT_INDEX"), u.Getenv("UV_INDEX_URL"), setting(uv, "index-url"), setting(uv, "default"))
	if pipIndex == "" || uvIndex == "" && u.hasAny("uv poetry") || strings.Contains(strings.Join(found, " "), "//pypi.org") {
		found = append(found, "https://pypi.org", "https://files.pythonhosted.org")
	}
	return found
}

func (u User) cargoRegistries() []string {
	settings := read(u.Cargo("config"), u.Cargo("config.toml"))
	found := urlsOf(settings+u.variables("cargo_registries_"), "index", "registry")
	if setting(settings, "replace-with") == "" {
		found = append(found, "https://index.crates.io", "https://static.crates.io")
	}
	return found
}

func (u User) mavenSettings() string {
	text := read(u.Home(".m2/settings.xml"), under(u.Getenv("MAVEN_HOME"), "conf/settings.xml"), "/etc/maven/settings.xml")
	return regexp.MustCompile(`(?s)<!--.*?-->`).ReplaceAllString(text, "")
}

func (u User) javaRegistries() []string {
	found := []string{
		"https://repo.maven.apache.org", "https://repo1.maven.org",
		"https://plugins.gradle.org", "https://plugins-artifacts.gradle.org", "https://services.gradle.org",
	}
	for _, element := range regexp.MustCompile(`<url>[^<]*`).FindAllString(u.mavenSettings(), -1) {
		// Maven's own settings send plain HTTP to this address in order to block it.
		if !strings.Contains(element, "//0.0.0.0") {
			found = append(found, urls(element)...)
		}
	}
	scripts, _ := filepath.Glob(u.gradle("init.d/*"))
	for line := range strings.Lines(read(append(scripts, u.gradle("init.gradle"), u.gradle("init.gradle.kts"))...)) {
		if !strings.HasPrefix(strings.TrimSpace(line), "//") {
			found = append(found, urlsOf(line, "url", "maven")...)
		}
	}
	return found
}
