// Package toolchain reads how the user's package managers are set up: their
// caches, their registries, and the settings files that hold credentials.
// It reads the user's own files and variables, never a repository's, and runs nothing.
package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// User is a user's environment, as NAME=value entries of which the last wins.
type User []string

// Getenv returns a variable's value.
func (u User) Getenv(name string) string {
	for _, entry := range slices.Backward(u) {
		if len(entry) > len(name) && entry[len(name)] == '=' && entry[:len(name)] == name {
			return entry[len(name)+1:]
		}
	}
	return ""
}

// Home returns a path under the home folder, or "" if there is none.
func (u User) Home(path string) string { return under(u.Getenv("HOME"), path) }

// Config returns a path under the XDG folder for settings.
func (u User) Config(path string) string { return under(u.dir("XDG_CONFIG_HOME", ".config"), path) }

// Data returns a path under the XDG folder for data.
func (u User) Data(path string) string { return under(u.dir("XDG_DATA_HOME", ".local/share"), path) }

// Cargo returns a path under Cargo's home.
func (u User) Cargo(path string) string { return under(u.dir("CARGO_HOME", ".cargo"), path) }

func (u User) gradle(path string) string { return under(u.dir("GRADLE_USER_HOME", ".gradle"), path) }

func (u User) xdgCache(path string) string { return under(u.dir("XDG_CACHE_HOME", ".cache"), path) }

// cache and nativeConfig are for the programs that follow macOS's own layout there.
func (u User) cache(path string) string {
	if runtime.GOOS == "darwin" {
		return u.Home("Library/Caches/" + path)
	}
	return u.xdgCache(path)
}

func (u User) nativeConfig(path string) string {
	if runtime.GOOS == "darwin" {
		return u.Home("Library/Application Support/" + path)
	}
	return u.Config(path)
}

func (u User) dir(variable, underHome string) string {
	return cmp.Or(u.absolute(u.Getenv(variable)), u.Home(underHome))
}

// absolute fills in the home folder. It returns "" for a relative path, which would depend on the repository.
func (u User) absolute(path string) string {
	for _, home := range []string{"~/", "${HOME}/", "${user.home}/"} {
		if rest, ok := strings.CutPrefix(path, home); ok {
			return u.Home(rest)
		}
	}
	return under(path, "")
}

func under(dir, path string) string {
	if !filepath.IsAbs(dir) {
		return ""
	}
	return filepath.Join(dir, path)
}

// Path returns the absolute folders of PATH.
func (u User) Path() []string {
	return slices.DeleteFunc(filepath.SplitList(u.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// Find returns the path of a program on PATH, or "".
func (u User) Find(program string) string {
	for _, dir := range u.Path() {
		if info, err := os.Stat(filepath.Join(dir, program)); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return filepath.Join(dir, program)
		}
	}
	return ""
}

// read returns the text of those of the files that can be read.
func read(paths ...string) string {
	var text strings.Builder
	for _, path := range paths {
		if content, err := os.ReadFile(path); err == nil {
			text.Write(content)
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// setting returns the last value of a key in "key = value" lines.
func setting(text, key string) (value string) {
	for line := range strings.Lines(text) {
		if name, rest, ok := strings.Cut(line, "="); ok && strings.TrimSpace(name) == key {
			value = strings.Trim(rest, " \t\r\n\"'")
		}
	}
	return value
}

// goEnv answers as "go env" would, but for its built-in defaults.
func (u User) goEnv(name string) string {
	if value := u.Getenv(name); value != "" {
		return value
	}
	return setting(read(cmp.Or(u.Getenv("GOENV"), u.nativeConfig("go/env"))), name)
}

func (u User) npmrc() string {
	return cmp.Or(u.absolute(u.npmVariable("userconfig")), u.Home(".npmrc"))
}

func (u User) npmVariable(key string) string {
	return cmp.Or(u.Getenv("npm_config_"+key), u.Getenv("NPM_CONFIG_"+strings.ToUpper(key)))
}

// npmSettings returns the settings of npm and pnpm, weakest first.
func (u User) npmSettings() string {
	global := u.npmVariable("globalconfig")
	if node, err := filepath.EvalSymlinks(u.Find("node")); global == "" && err == nil {
		global = under(cmp.Or(u.npmVariable("prefix"), filepath.Dir(filepath.Dir(node))), "etc/npmrc")
	}
	return read("/etc/npmrc", global, u.Config("pnpm/rc"), u.npmrc())
}
