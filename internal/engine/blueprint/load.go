package blueprint

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/files/textfile"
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

// Load reads and checks a built-in blueprint or a file. A bare word, with no
// dot or slash, is always a built-in name: a file in the repository cannot pose
// as one. The Blueprint is nil only when nothing could be read, and is fit to
// run only when the findings' RunError is nil.
func Load(nameOrPath string) (*Blueprint, Findings) {
	report := new(tomldoc.Report)
	var root *tomldoc.Value
	if file, text, ok := open(report, tomldoc.Place{}, nameOrPath); ok {
		root = flatten(report, file, text, nil)
	}
	return decode(report, root), findingsOf(report)
}

// Parse is Load for the content of a file called name. Paths in it are relative to that name.
func Parse(name string, source []byte) (*Blueprint, Findings) {
	report := new(tomldoc.Report)
	text, err := textfile.Decode(source)
	if err != nil {
		report.Error(tomldoc.Place{File: name}, "unreadable", err.Error(), "")
		return nil, findingsOf(report)
	}
	return decode(report, flatten(report, name, text, nil)), findingsOf(report)
}

// open reads the blueprint that is named at a place; the zero place is the command line.
func open(report *tomldoc.Report, at tomldoc.Place, nameOrPath string) (file, text string, ok bool) {
	file = beside(at.File, nameOrPath)
	if nameOrPath == "" || tomldoc.IsBare(nameOrPath) {
		name, ok := tomldoc.Match(nameOrPath, Builtins())
		if !ok {
			report.Error(at, "unknown-blueprint", fmt.Sprintf("there is no built-in blueprint %q", nameOrPath), blueprintAdvice(nameOrPath, file))
			return "", "", false
		}
		file = builtinPrefix + name + ".toml"
	}
	text, err := readText(file)
	if err != nil {
		report.Error(at, "unreadable", err.Error(), "name a blueprint's TOML file, or one of: "+strings.Join(Builtins(), ", "))
	}
	return file, text, err == nil
}

func blueprintAdvice(name, file string) string {
	for _, suffix := range []string{".toml", ""} {
		if info, err := os.Stat(file + suffix); err == nil && !info.IsDir() {
			return "for the file, write ./" + name + suffix
		}
	}
	return tomldoc.Advice(name, Builtins())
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

func readText(file string) (string, error) {
	name, ok := strings.CutPrefix(file, builtinPrefix)
	if !ok {
		return textfile.Read(file, tomldoc.MaxBytes)
	}
	data, err := fs.ReadFile(builtin, "builtin/"+name)
	if err != nil {
		return "", err
	}
	return textfile.Decode(data)
}

// readReferenced is readText for a file that a blueprint names, where a pipe or a device would hang the reader.
func readReferenced(file string) (string, error) {
	if err := refuseSpecial(file); err != nil {
		return "", err
	}
	return readText(file)
}

func refuseSpecial(file string) error {
	if strings.HasPrefix(file, builtinPrefix) {
		return nil
	}
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return fmt.Errorf("%s is not a regular file", file)
	}
	return nil
}

// Builtin returns a blueprint that ships with tenon, or nil if none has that name. Tests hold each to be sound.
func Builtin(name string) *Blueprint {
	b, _ := Load(name)
	return b
}
