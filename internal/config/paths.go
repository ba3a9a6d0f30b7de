package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/files/lookup"
)

// RepoFile is the name of a repository's settings file.
const RepoFile = "tenon.toml"

// Paths are where tenon keeps its own files. They need not exist yet.
type Paths struct {
	// State is the folder of the journal and the runs.
	State string
	// ConfigFile is the user's config.toml.
	ConfigFile string
}

// Locate returns absolute paths: under TENON_HOME if that is set, else in the XDG folders.
func Locate(getenv func(string) string) (Paths, error) {
	if dir := getenv("TENON_HOME"); dir != "" {
		dir, err := filepath.Abs(expandHome(dir, getenv))
		if err != nil {
			return Paths{}, fmt.Errorf("resolve TENON_HOME: %w", err)
		}
		return Paths{State: dir, ConfigFile: filepath.Join(dir, "config.toml")}, nil
	}
	state := xdgDir(getenv, "XDG_STATE_HOME", ".local/state")
	config := xdgDir(getenv, "XDG_CONFIG_HOME", ".config")
	if state == "" || config == "" {
		return Paths{}, errors.New("there is no home folder to keep runs and settings in; set TENON_HOME or HOME")
	}
	return Paths{State: state, ConfigFile: filepath.Join(config, "config.toml")}, nil
}

// xdgDir ignores a relative path, as the XDG rules ask. It returns "" if there is no home either.
func xdgDir(getenv func(string) string, variable, underHome string) string {
	if dir := getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "tenon")
	}
	if dir := home(getenv); filepath.IsAbs(dir) {
		return filepath.Join(dir, filepath.FromSlash(underHome), "tenon")
	}
	return ""
}

func home(getenv func(string) string) string { return cmp.Or(getenv("HOME"), getenv("USERPROFILE")) }

// expandHome does for a leading ~ what a shell would have done.
func expandHome(path string, getenv func(string) string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/"); ok && home(getenv) != "" {
		return filepath.Join(home(getenv), rest)
	}
	return path
}

// Absolute rewrites the paths in the text of a flag or a variable so that they mean the same from any folder.
// A path is taken from the current folder, unless it exists only in dir. Other options' text is left as it is.
func (o Option) Absolute(text, dir string, getenv func(string) string) string {
	if !o.Path {
		return text
	}
	return eachPath(text, func(path string) string {
		path = expandHome(path, getenv)
		onlyInDir := !filepath.IsAbs(path) && !lookup.IsTaken(path) && lookup.IsTaken(filepath.Join(dir, path))
		if onlyInDir {
			path = filepath.Join(dir, path)
		}
		if absolute, err := filepath.Abs(path); err == nil {
			return absolute
		}
		return path
	})
}

// eachPath rewrites the lines that name a path.
func eachPath(text string, rewrite func(string) string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		line = tomldoc.Trim(line)
		if line != "" && !isNone(line) {
			lines[i] = rewrite(line)
		}
	}
	return strings.Join(lines, "\n")
}

// findRepoFile returns the nearest tenon.toml from dir up to the repository's
// top, or "". Outside a repository only dir counts: its parents are not the project's.
func findRepoFile(dir string) string { return findFrom(dir, lookup.IsTaken) }

// findFrom is findRepoFile with another test of whether a file counts.
func findFrom(dir string, counts func(file string) bool) string {
	start, err := filepath.Abs(dir)
	if err != nil {
		return ""
	}
	if resolved, err := filepath.EvalSymlinks(start); err == nil {
		start = resolved
	}
	nearest := ""
	for dir = start; ; dir = filepath.Dir(dir) {
		if file := filepath.Join(dir, RepoFile); nearest == "" && counts(file) {
			nearest = file
		}
		if lookup.IsTaken(filepath.Join(dir, ".git")) || filepath.Dir(nearest) == start {
			return nearest
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}
