// Package toolchain reads how the user's package managers are set up: their
// caches, their registries, and the settings files that hold credentials.
// Each ecosystem describes its own in a [Toolchain], with the helpers here.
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

// Toolchain describes the package managers of one ecosystem. Any of its functions may be nil.
type Toolchain struct {
	// Folders maps variables to the folders in the user's home that they stand for when they are not set.
	Folders map[string]string
	// Home gives a folder of programs and settings, which no cache may hold.
	Home   func(User) string
	Caches func(User) []Cache
	// Registries gives the URLs to download from, without a public default that the user has replaced.
	Registries func(User) []string
	// Settings gives the files that the tools need and that may hold credentials too.
	Settings func(User) []SettingsFile
	// Credentials gives the files that exist to hold secrets.
	Credentials func(User) []string
}

// gather joins what one function of each toolchain gives.
func gather[T any](u User, toolchains []Toolchain, of func(Toolchain) func(User) []T) []T {
	var all []T
	for _, t := range toolchains {
		if list := of(t); list != nil {
			all = append(all, list(u)...)
		}
	}
	return all
}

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
func (u User) Home(path string) string { return Under(u.Getenv("HOME"), path) }

// Config returns a path under the XDG folder for settings.
func (u User) Config(path string) string { return Under(u.Dir("XDG_CONFIG_HOME", ".config"), path) }

// Data returns a path under the XDG folder for data.
func (u User) Data(path string) string { return Under(u.Dir("XDG_DATA_HOME", ".local/share"), path) }

// XDGCache returns a path under the XDG folder for caches.
func (u User) XDGCache(path string) string { return Under(u.Dir("XDG_CACHE_HOME", ".cache"), path) }

// NativeCache is XDGCache for the programs that follow macOS's own layout there.
func (u User) NativeCache(path string) string {
	if runtime.GOOS == "darwin" {
		return u.Home("Library/Caches/" + path)
	}
	return u.XDGCache(path)
}

// NativeConfig is Config for the programs that follow macOS's own layout there.
func (u User) NativeConfig(path string) string {
	if runtime.GOOS == "darwin" {
		return u.Home("Library/Application Support/" + path)
	}
	return u.Config(path)
}

// Dir returns the folder that a variable names, or else the one under the home folder.
func (u User) Dir(variable, underHome string) string {
	return cmp.Or(u.Absolute(u.Getenv(variable)), u.Home(underHome))
}

// Absolute fills in the home folder. It returns "" for a relative path, which would depend on the repository.
func (u User) Absolute(path string) string {
	for _, home := range []string{"~/", "${HOME}/", "${user.home}/"} {
		if rest, ok := strings.CutPrefix(path, home); ok {
			return u.Home(rest)
		}
	}
	return Under(path, "")
}

// Under joins a path to an absolute folder, and returns "" for any other.
func Under(dir, path string) string {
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

// Read returns the text of those of the files that can be read.
func Read(paths ...string) string {
	var text strings.Builder
	for _, path := range paths {
		if content, err := os.ReadFile(path); err == nil {
			text.Write(content)
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// Setting returns the last value of a key in "key = value" lines.
func Setting(text, key string) (value string) {
	for line := range strings.Lines(text) {
		if name, rest, ok := strings.Cut(line, "="); ok && strings.TrimSpace(name) == key {
			value = strings.Trim(rest, " \t\r\n\"'")
		}
	}
	return value
}
