package deps

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/files/lookup"
)

// Env returns the variables of this process that lead into an original, as they must be once the move is made.
func (m Move) Env() (env []string) {
	set := func(name string, paths []string) {
		if value := strings.Join(paths, string(filepath.ListSeparator)); value != os.Getenv(name) {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range ecosystem.ToolPathVariables() {
		set(name, m.moveList(os.Getenv(name), lookup.IsTaken)) // a tool that stayed behind is better than none
	}
	for _, name := range ecosystem.SearchPathVariables() {
		set(name, m.moveList(os.Getenv(name), func(string) bool { return true }))
	}
	// A git hook that starts tenon passes these down, and they lead to the user's repository.
	for name, file := range map[string]string{"GIT_DIR": ".git", "GIT_WORK_TREE": "."} {
		if os.Getenv(name) != "" {
			set(name, []string{filepath.Join(m.To, file)})
		}
	}
	slices.Sort(env)
	return env
}

func (m Move) moveList(list string, accept func(moved string) bool) []string {
	paths := filepath.SplitList(list)
	for i, file := range paths {
		name, ours := m.inside(file)
		if moved := onDisk(m.To, name); ours && accept(moved) {
			paths[i] = moved
		}
	}
	return paths
}

// VersionFiles returns copies of the nearest files of these names in the folders above the original. Placed above the
// new folder, they make a version manager pick there what it picks in the original.
func (m Move) VersionFiles(names []string) (entries []Entry) {
	for _, name := range names {
		for dir := m.From[0]; dir != filepath.Dir(dir); {
			dir = filepath.Dir(dir)
			if text, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
				entries = append(entries, Entry{Path: name, Kind: Text, Value: string(text), Mode: 0o644})
				break
			}
		}
	}
	return entries
}
