package blueprint

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/files/textfile/plaintext"
)

//go:embed builtin
var builtin embed.FS

// builtinPrefix starts the name of a file that is inside the program.
const builtinPrefix = "builtin:"

// Builtins lists the names of the blueprints that ship with tenon.
func Builtins() []string {
	entries, _ := builtin.ReadDir("builtin") // the compiler has checked that the folder exists
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".toml"); ok {
			names = append(names, name)
		}
	}
	return names
}

// Builtin returns a blueprint that ships with tenon, or nil if none has that name. Tests check that each is sound.
func Builtin(name string) *Blueprint {
	b, _ := Load(noFiles{}, name)
	return b
}

// Load reads and checks a built-in blueprint or a file. A bare word, with no
// dot or slash, is always a built-in name: a file in the repository cannot pose
// as one. The Blueprint is nil only when nothing could be read, and is fit to
// run only when the findings' RunError is nil.
func Load(files Files, nameOrPath string) (*Blueprint, Findings) {
	l := newLoader(files)
	var root *tomldoc.Value
	if file, text, ok := l.open(tomldoc.Place{}, nameOrPath); ok {
		root = l.flatten(file, text, nil)
	}
	return l.decode(root, 0), findingsOf(l.Report)
}

// Parse is Load for the content of a file called name. Paths in it are relative to that name.
func Parse(files Files, name string, source []byte) (*Blueprint, Findings) {
	l := newLoader(files)
	text, err := plaintext.Decode(source)
	if err != nil {
		l.Error(tomldoc.Place{File: name}, "unreadable", err.Error(), "")
		return nil, findingsOf(l.Report)
	}
	return l.decode(l.flatten(name, text, nil), 0), findingsOf(l.Report)
}

// loader reads a blueprint with all the files that it names, and gathers the findings about them in one report.
type loader struct {
	*tomldoc.Report
	files Files
	// workers has the blueprints that worker_agent keys have led to, by depth and file.
	workers map[string]*Blueprint
}

func newLoader(files Files) *loader {
	return &loader{Report: new(tomldoc.Report), files: files, workers: map[string]*Blueprint{}}
}

// open reads the blueprint that is named at a place; the zero place is the command line.
func (l *loader) open(at tomldoc.Place, nameOrPath string) (file, text string, ok bool) {
	file = beside(at.File, nameOrPath)
	if nameOrPath == "" || tomldoc.IsBare(nameOrPath) {
		name, ok := tomldoc.Match(nameOrPath, Builtins())
		if !ok {
			l.Error(at, "unknown-blueprint", fmt.Sprintf("there is no built-in blueprint %q", nameOrPath), l.adviceForUnknown(nameOrPath, file))
			return "", "", false
		}
		file = builtinPrefix + name + ".toml"
	}
	text, err := l.readText(file)
	if err != nil {
		l.Error(at, "unreadable", err.Error(), "name a blueprint's TOML file, or one of: "+strings.Join(Builtins(), ", "))
	}
	return file, text, err == nil
}

// openReferenced is open for a blueprint that another one names in the value v.
func (l *loader) openReferenced(v *tomldoc.Value, nameOrPath string) (file, text string, ok bool) {
	if err := l.refuseSpecial(beside(v.File, nameOrPath)); err != nil && !tomldoc.IsBare(nameOrPath) {
		l.Error(v.Place, "unreadable", err.Error(), "name a blueprint's TOML file")
		return "", "", false
	}
	return l.open(v.Place, nameOrPath)
}

// adviceForUnknown is the fix for a bare word that names no built-in blueprint. A file of that name may have been meant.
func (l *loader) adviceForUnknown(name, file string) string {
	for _, suffix := range []string{".toml", ""} {
		if info, err := l.files.Stat(file + suffix); err == nil && !info.IsDir() {
			return "for the file, write ./" + name + suffix
		}
	}
	return tomldoc.Advice(name, Builtins())
}

func (l *loader) readText(file string) (string, error) {
	name, ok := strings.CutPrefix(file, builtinPrefix)
	if !ok {
		return l.files.ReadText(file, tomldoc.MaxBytes)
	}
	data, err := fs.ReadFile(builtin, "builtin/"+name)
	if err != nil {
		return "", err
	}
	return plaintext.Decode(data)
}

// readReferenced is readText for a file that a blueprint names.
func (l *loader) readReferenced(file string) (string, error) {
	if err := l.refuseSpecial(file); err != nil {
		return "", err
	}
	return l.readText(file)
}

// refuseSpecial returns an error for a pipe or a device, with which a blueprint could hang its reader.
func (l *loader) refuseSpecial(file string) error {
	if strings.HasPrefix(file, builtinPrefix) {
		return nil
	}
	if info, err := l.files.Stat(file); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return fmt.Errorf("%s is not a regular file", file)
	}
	return nil
}

// beside resolves a path that is written in file.
func beside(file, name string) string {
	switch {
	case file == "":
		return name
	case strings.HasPrefix(file, builtinPrefix):
		return builtinPrefix + path.Clean(name)
	}
	// Blueprints travel between systems, so a backslash separates folders on all of them.
	name = filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(file), name)
}
