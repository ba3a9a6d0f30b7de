package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/textfile"
	"github.com/tenon/tenon/internal/tomldoc"
)

// Sources are where settings come from.
type Sources struct {
	// Getenv reads the environment, where an empty variable counts as unset. Nil is an empty environment.
	Getenv func(string) string
	// Dir is where the search for tenon.toml starts. If it is empty, none is read.
	Dir string
	// Flags maps an Option's Key to its text, for only the flags that were given.
	Flags map[string]string
	// Tools are the names that [tool_permissions] may use. If it is empty, any name passes.
	Tools []string
}

// Load gathers the settings. The error lists every mistake, each with its place
// and its fix. The warnings, one line each, name what was ignored.
func Load(from Sources) (settings Settings, warnings []string, err error) {
	if from.Getenv == nil {
		from.Getenv = func(string) string { return "" }
	}
	l := &loader{Sources: from, options: Options()}
	for _, o := range l.options {
		if o.Default != "" {
			l.set(&l.settings, o, tomldoc.Place{File: "default"}, o.Default)
		}
	}
	// With no home folder there is no user's file. A command that needs the folder says so itself.
	if paths, err := Locate(from.Getenv); err == nil {
		l.userFile = paths.ConfigFile
		l.readFile(paths.ConfigFile, true)
	}
	if from.Dir != "" {
		l.readFile(findRepoFile(from.Dir), false)
	}
	l.readEnvironment()
	l.readFlags()
	return l.result()
}

type loader struct {
	Sources
	tomldoc.Report
	options  []Option
	settings Settings
	userFile string
}

func (l *loader) set(s *Settings, o Option, at tomldoc.Place, text string) bool {
	err := o.set(s, text)
	if err != nil {
		l.Error(at, "bad-value", err.Error(), "")
	}
	return err == nil
}

func (l *loader) readFile(path string, trusted bool) {
	if path == "" || !exists(path) {
		return
	}
	// A repository could otherwise hang tenon with a link to a pipe or a terminal.
	if info, err := os.Stat(path); !trusted && err == nil && !info.Mode().IsRegular() {
		l.Error(tomldoc.Place{File: path}, "unreadable", "not a regular file", "replace it with one, or remove it")
		return
	}
	text, err := textfile.Read(path, tomldoc.MaxBytes)
	if err != nil {
		l.Error(tomldoc.Place{}, "unreadable", err.Error(), "")
		return
	}
	if root := l.Parse(path, text); root != nil {
		(&fileReader{loader: l, trusted: trusted}).read(root)
	}
}

func (l *loader) readEnvironment() {
	for _, o := range l.options {
		if text := l.Getenv(o.Env()); tomldoc.Trim(text) != "" {
			l.set(&l.settings, o, tomldoc.Place{File: o.Env()}, text)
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
		l.set(&l.settings, l.options[i], tomldoc.Place{File: "--" + l.options[i].Flag()}, l.Flags[key])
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
