package python

import (
	"crypto/sha256"
	_ "embed" // for the start-up file
	"encoding/base64"
	"encoding/json"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

//go:embed install_redirect.py
var redirectHook string

// Footprint describes what Python's tools leave in a checkout.
func (Ecosystem) Footprint() install.Footprint {
	return install.Footprint{
		Programs: []string{"python*", "pytest", "py.test", "unittest", "django*", "coverage", "uv", "poetry", "ruff", "flake8", "mypy", "pylint"},

		Packages: []string{"__pypackages__"},
		Output:   []string{"htmlcov", "coverage.xml", ".eggs"},
		Caches: []string{
			"__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".coverage", ".coverage.*",
			".lock",
		},
		KindOf: func(checkout fs.FS, name string) install.Kind {
			stem := strings.TrimSuffix(name, path.Ext(name))
			switch {
			case isVirtualEnv(checkout, name):
				return install.Packages
			case install.Matches(name, "*.c", "*.cpp") && install.Has(checkout, stem+".pyx"):
				return install.Output
			}
			return install.Plain
		},
		PathManifests:       []string{"pyproject.toml", "requirements.txt"},
		ToolPathVariables:   []string{"VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"},
		SearchPathVariables: []string{"PYTHONPATH"},
		RecordsPaths:        recordsPaths,
		VersionFiles:        []string{".python-version"},
	}
}

func isVirtualEnv(files fs.FS, dir string) bool { return install.Has(files, dir, "pyvenv.cfg") }

// Enter activates the project's own environment, unless the user has activated one, and has any environment load the copy's code.
func (Ecosystem) Enter(c install.Copy, env *install.Env) {
	if !c.IsCheckout {
		originals, _ := json.Marshal(c.Originals) // plain data
		root, _ := json.Marshal(c.Root)
		call := "\n_redirect(" + string(originals) + ", " + string(root) + ")\n"
		env.Prepend("PYTHONPATH", c.Hook("python", "sitecustomize.py", redirectHook+call))
	}
	if env.Get("VIRTUAL_ENV") != "" {
		env.Set("UV_NO_SYNC", "1")
	} else if venv := nearestVirtualEnv(c.Files, c.Packages, c.Dir); venv != "" {
		activate(env, filepath.Join(c.Root, venv))
	} else if venv := poetryEnv(env.User, c.Originals[0], c.Files, c.Dir); venv != "" {
		activate(env, venv)
	}
}

func activate(env *install.Env, venv string) {
	env.Set("VIRTUAL_ENV", venv)
	env.Set("UV_PROJECT_ENVIRONMENT", venv)
	env.Set("UV_NO_SYNC", "1")
	env.Prepend("PATH", scriptsOf(venv))
}

func scriptsOf(venv string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(venv, "Scripts")
	}
	return filepath.Join(venv, "bin")
}

// nearestVirtualEnv chooses among a checkout's folders of packages: the nearest environment at or above dir, or else the only one.
func nearestVirtualEnv(files fs.FS, packages []string, dir string) string {
	venvs := slices.DeleteFunc(slices.Clone(packages), func(name string) bool { return !isVirtualEnv(files, name) })
	for _, above := range runner.Upwards(path.Clean(dir)) {
		if usual := path.Join(above, ".venv"); slices.Contains(venvs, usual) {
			return usual
		}
		if at := slices.IndexFunc(venvs, func(venv string) bool { return path.Dir(venv) == above }); at >= 0 {
			return venvs[at]
		}
	}
	if len(venvs) == 1 {
		return venvs[0]
	}
	return ""
}

// poetryEnv finds the environment that Poetry keeps outside the checkout. Its name holds a hash of the project's path.
func poetryEnv(user toolchain.User, checkout string, files fs.FS, dir string) string {
	for _, above := range runner.Upwards(path.Clean(dir)) {
		if !install.Has(files, above, "pyproject.toml") {
			continue
		}
		sum := sha256.Sum256([]byte(filepath.Join(checkout, above)))
		folder := user.Getenv("POETRY_VIRTUALENVS_PATH")
		if folder == "" {
			folder = filepath.Join(poetryCache(user), "virtualenvs")
		}
		if found, _ := filepath.Glob(filepath.Join(folder, "*-"+base64.URLEncoding.EncodeToString(sum[:])[:8]+"-py*")); len(found) > 0 {
			return found[len(found)-1]
		}
	}
	return ""
}

// recordsPaths reports whether a file is an environment's settings, or the record of an editable install.
func recordsPaths(file string) bool {
	return install.Matches(path.Base(file), "pyvenv.cfg", "direct_url.json", "*editable*", "*.pth", "*.egg-link")
}
