package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/files/textfile"
)

// Sources are where settings come from.
type Sources struct {
	// Getenv reads the environment, where an empty variable counts as unset. Nil is an empty environment.
	Getenv func(string) string
	// Dir is where the search for tenon.toml starts. If it is empty, none is read.
	Dir string
	// Repo, if set, is read in place of the tenon.toml that a search would find.
	Repo *RepoSource
	// Flags maps an Option's Key to its text, for only the flags that were given. A list has an item a line.
	Flags map[string]string
	// Tools are the names that [tool_permissions] may use. If it is empty, any name passes.
	Tools []string
}

// Load gathers the settings. The error lists every mistake, each with its place
// and its fix. The warnings, one line each, name what was ignored.
func Load(from Sources) (settings Settings, warnings []string, err error) {
	l := newLoader(from)
	repo := l.repoSource()
	l.readRepo(repo, l.trusts(repo))
	l.readEnvironment()
	l.readFlags()
	return l.result()
}

type loader struct {
	Sources
	tomldoc.Report
	options  []Option
	settings Settings
	// paths is empty when there is no home folder.
	paths Paths
	// loosened lists what the repository's file was not allowed to set.
	loosened []Loosening
}

// newLoader starts from the defaults and the user's file.
func newLoader(from Sources) *loader {
	if from.Getenv == nil {
		from.Getenv = func(string) string { return "" }
	}
	l := &loader{Sources: from, options: Options()}
	for _, o := range l.options {
		if o.Default != "" {
			l.set(&l.settings, o, tomldoc.Place{File: "default"}, o.Default)
		}
	}
	l.settings.Sandbox.NetworkGiven = false
	// With no home folder there is no user's file. A command that needs the folder says so itself.
	if paths, err := Locate(from.Getenv); err == nil {
		l.paths = paths
		l.apply(paths.ConfigFile, l.readText(paths.ConfigFile), true)
	}
	return l
}

func (l *loader) set(s *Settings, o Option, at tomldoc.Place, text string) bool {
	err := o.set(s, text)
	if err != nil {
		l.Error(at, "bad-value", err.Error(), "")
	}
	return err == nil
}

// readText returns "" for a file that is absent, or that it reports as unreadable.
func (l *loader) readText(path string) string {
	if !lookup.IsTaken(path) {
		return ""
	}
	text, err := textfile.Read(path, tomldoc.MaxBytes)
	if err != nil {
		l.Error(tomldoc.Place{}, "unreadable", err.Error(), "")
	}
	return text
}

// repoSource returns the repository's file, decoded.
func (l *loader) repoSource() RepoSource {
	if l.Repo != nil {
		text, err := textfile.Decode([]byte(l.Repo.Text))
		if err != nil {
			l.Error(tomldoc.Place{File: l.Repo.Path}, "unreadable", err.Error(), "")
		}
		return RepoSource{Path: l.Repo.Path, Text: text}
	}
	if l.Dir == "" {
		return RepoSource{}
	}
	path := findRepoFile(l.Dir)
	// A repository could otherwise hang tenon with a link to a pipe or a terminal.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		l.Error(tomldoc.Place{File: path}, "unreadable", "not a regular file", "replace it with one, or remove it")
		return RepoSource{Path: path}
	}
	return RepoSource{Path: path, Text: l.readText(path)}
}

func (l *loader) readRepo(repo RepoSource, trusted bool) {
	l.settings.Repo = repo
	l.apply(repo.Path, repo.Text, trusted)
}

func (l *loader) apply(path, text string, trusted bool) {
	if root := l.Parse(path, text); root != nil {
		(&fileReader{loader: l, trusted: trusted}).read(root)
	}
}

func (l *loader) readEnvironment() {
	for _, o := range l.options {
		if text := l.Getenv(o.Env()); tomldoc.Trim(text) != "" {
			l.set(&l.settings, o, tomldoc.Place{File: o.Env()}, o.Absolute(text, l.Dir, l.Getenv))
		}
	}
}

func (l *loader) readFlags() {
	for _, key := range slices.Sorted(maps.Keys(l.Flags)) {
		i := slices.IndexFunc(l.options, func(o Option) bool { return o.Key == tomldoc.Fold(key) })
		if i < 0 {
			l.Error(tomldoc.Place{File: "--" + key}, "unknown-key", "there is no such setting", "")
			continue
		}
		o := l.options[i]
		l.set(&l.settings, o, tomldoc.Place{File: "--" + o.Flag()}, o.Absolute(l.Flags[key], l.Dir, l.Getenv))
	}
}

func (l *loader) result() (Settings, []string, error) {
	var warnings, mistakes []string
	for _, f := range l.Findings() {
		if f.Severity == tomldoc.Error {
			mistakes = append(mistakes, f.String())
		} else {
			warnings = append(warnings, f.String())
		}
	}
	switch len(mistakes) {
	case 0:
		return l.settings, warnings, nil
	case 1:
		return Settings{}, warnings, errors.New(mistakes[0])
	}
	return Settings{}, warnings, fmt.Errorf("the settings have %d mistakes:\n  %s", len(mistakes), strings.Join(mistakes, "\n  "))
}
