package deps

import (
	_ "embed" // for the Python hook
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

//go:embed sitecustomize.py
var pythonHook string

// PythonHook returns a start-up file for Python that redirects editable installs in environments that are not moved:
// an active one elsewhere, Poetry's, conda's or the user's own site-packages. Create it in a folder of its own.
func (m Move) PythonHook() Entry {
	from, _ := json.Marshal(m.From)
	to, _ := json.Marshal(m.To)
	return Entry{Path: "sitecustomize.py", Kind: Text, Mode: 0o644, Value: pythonHook + "\n_redirect(" + string(from) + ", " + string(to) + ")\n"}
}

// Env returns the variables that must differ from this process's once the move is made. hookDir holds PythonHook, and
// venv is the virtual environment to activate. Either may be empty.
func (m Move) Env(hookDir, venv string) []string {
	values := map[string][]string{}
	for _, name := range []string{"PATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "GOWORK", "BUNDLE_GEMFILE"} {
		values[name] = m.moveList(os.Getenv(name), exists) // a tool that stayed behind is better than none
	}
	for _, name := range []string{"PYTHONPATH", "NODE_PATH", "CLASSPATH", "RUBYLIB", "PERL5LIB"} {
		values[name] = m.moveList(os.Getenv(name), func(string) bool { return true })
	}
	// A git hook that starts tenon passes these down, and they lead to the user's repository.
	for name, file := range map[string]string{"GIT_DIR": ".git", "GIT_WORK_TREE": "."} {
		if os.Getenv(name) != "" {
			values[name] = []string{filepath.Join(m.To, file)}
		}
	}
	if hookDir != "" {
		values["PYTHONPATH"] = slices.Insert(values["PYTHONPATH"], 0, hookDir)
	}
	if venv != "" {
		values["VIRTUAL_ENV"] = []string{venv}
		values["PATH"] = slices.Insert(values["PATH"], 0, filepath.Join(venv, scriptsFolder()))
	}
	var env []string
	for name, list := range values {
		if value := strings.Join(list, string(filepath.ListSeparator)); value != os.Getenv(name) {
			env = append(env, name+"="+value)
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

func scriptsFolder() string {
	if runtime.GOOS == "windows" {
		return "Scripts"
	}
	return "bin"
}

// VirtualEnv chooses the environment under m.To for commands that run in dir: the nearest one at or above dir, or else
// the only one. It returns "" if there is none, or if the user has activated one already.
func (m Move) VirtualEnv(folders []Folder, dir string) string {
	if os.Getenv("VIRTUAL_ENV") != "" {
		return ""
	}
	var present []string
	for _, f := range folders {
		if f.IsVirtualEnv() && exists(onDisk(m.To, f.Path)) {
			present = append(present, onDisk(m.To, f.Path))
		}
	}
	for at := onDisk(m.To, dir); len(at) >= len(m.To); at = filepath.Dir(at) {
		if usual := filepath.Join(at, ".venv"); slices.Contains(present, usual) {
			return usual
		}
		if i := slices.IndexFunc(present, func(venv string) bool { return filepath.Dir(venv) == at }); i >= 0 {
			return present[i]
		}
	}
	if len(present) == 1 {
		return present[0]
	}
	return ""
}
