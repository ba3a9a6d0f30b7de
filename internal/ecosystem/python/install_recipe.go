package python

import (
	"cmp"
	_ "embed" // for the script that layers environments
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

//go:embed install_layer.py
var layerScript string

// recipe makes a virtual environment in the target's folder, with the interpreter that the user's own has.
func (p *pythonProject) recipe(m install.Machine, t install.Target) (install.Recipe, error) {
	if program := strings.ToLower(p.tool); p.tool != "pip" && m.User.Find(program) == "" {
		return install.Recipe{}, fmt.Errorf("%s is not installed", program)
	}
	venv := filepath.Join(t.Folder, "env")
	users := p.usersEnv(m)
	python := install.Quote(filepath.Join(scriptsOf(venv), "python"))
	// uv links what it installs to its cache, so a model that edits a package would change that too.
	steps := []string{"export VIRTUAL_ENV=" + install.Quote(venv) + " UV_PROJECT_ENVIRONMENT=" + install.Quote(venv) + " UV_NO_SYNC=0" +
		" UV_CACHE_DIR=" + install.Quote(filepath.Join(t.Downloads, "uv")) + " POETRY_CACHE_DIR=" + install.Quote(filepath.Join(t.Downloads, "poetry")) +
		" PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHON_KEYRING_BACKEND=keyring.backends.null.Keyring"}
	makeEnv := install.Quote(baseInterpreter(users)) + " -m venv " + install.Quote(venv)
	addRunner := python + " -m pip install --quiet pytest"
	switch p.tool {
	case "uv":
		sync := "uv sync"
		if users != "" {
			sync += " --python " + install.Quote(baseInterpreter(users))
		}
		steps = append(steps, "{ "+sync+" --all-packages --all-extras"+p.uvGroups()+" || "+sync+p.uvGroups()+"; }")
		addRunner = "uv pip install --quiet pytest"
	case "Poetry":
		steps = append(steps, makeEnv, "{ poetry install --no-interaction --all-extras --all-groups || poetry install --no-interaction; }")
	default:
		arguments, err := p.pipArguments()
		if err != nil {
			return install.Recipe{}, err
		}
		steps = append(append(steps, makeEnv), carryOver(users, venv, t.Tainted)...)
		if sources := p.untranslatedCython(); sources != nil {
			steps = append(steps, "{ "+python+" -c 'import Cython' 2>/dev/null || "+python+" -m pip install --quiet Cython; }")
			steps = append(steps, python+" -m cython "+install.Quote(sources...))
		}
		steps = append(steps, python+" -m pip install "+arguments)
	}
	if p.namesPytest() {
		steps = append(steps, "{ "+python+" -c 'import pytest' 2>/dev/null || "+addRunner+"; }")
	}
	return install.Recipe{
		Script: strings.Join(steps, " && "), Generates: true, Toolchain: []string{m.User.Find("python3")},
		Use: func(env *install.Env) { activate(env, venv) },
	}, nil
}

// untranslatedCython lists the Cython sources whose C files setup.py compiles but leaves to the developer to make.
func (p *pythonProject) untranslatedCython() (sources []string) {
	setup := p.tree.Read(p.dir, "setup.py")
	if strings.Contains(setup, "cythonize") {
		return nil
	}
	for _, file := range p.tree.Below(p.dir, "*.pyx") {
		translated := strings.TrimSuffix(file, "pyx") + "c"
		isNamed := runner.ContainsAny(setup, path.Base(translated)+`"`, path.Base(translated)+"'")
		if isNamed && !p.tree.Has(translated) {
			sources = append(sources, runner.Relative(p.dir, file))
		}
	}
	return sources
}

// update adds to the active environment, and takes nothing out of it.
func (p *pythonProject) update() string {
	switch {
	case p.tool == "uv":
		return "UV_NO_SYNC=0 uv sync --frozen --inexact" + p.uvGroups()
	case p.tool == "Poetry" && p.tree.Has(p.dir, poetryLockFile):
		return "poetry install --no-interaction"
	case p.tool == "Poetry":
		return "" // it would write a lock file
	}
	arguments, err := p.pipArguments()
	if err != nil {
		return ""
	}
	return "python -m pip install " + arguments
}

// baseInterpreter returns the Python that an environment was made from, and never the one in it, which a run may have replaced.
func baseInterpreter(venv string) string {
	if venv == "" {
		return "python3"
	}
	python, err := filepath.EvalSymlinks(filepath.Join(scriptsOf(venv), "python"))
	if err != nil || strings.HasPrefix(python, venv) {
		return "python3"
	}
	return python
}

// carryOver gives a new environment the registries of the user's, and its packages too unless the run has changed them.
func carryOver(users, venv string, tainted bool) (steps []string) {
	python := "python3"
	if users != "" {
		python = filepath.Join(scriptsOf(users), "python")
		if _, err := os.Stat(filepath.Join(users, "pip.conf")); err == nil {
			steps = append(steps, "cp "+install.Quote(filepath.Join(users, "pip.conf"), venv))
		}
	}
	if !tainted {
		steps = append(steps, install.Quote(python, "-c", layerScript, venv))
	}
	return steps
}

func (p *pythonProject) uvGroups() (flags string) {
	for _, group := range chosen(p.entries.Groups) {
		flags += " --group " + install.Quote(group)
	}
	return flags
}

// namesPytest reports whether the tests need a pytest that the project may not declare.
func (p *pythonProject) namesPytest() bool {
	return slices.ContainsFunc(p.tree.Below(p.dir, "conftest.py", "pytest.ini", "test*.py", "*_test.py", "pyproject.toml", "tox.ini", "setup.cfg"), func(file string) bool {
		text := p.tree.Read(file)
		return strings.Contains(text, "pytest") || strings.Contains(text, "\ndef test")
	})
}

// pipArguments install the project and what its tests need.
func (p *pythonProject) pipArguments() (string, error) {
	if source := p.otherRegistry(); source != "" {
		return "", errors.New(source + " names a package source that pip would not use; install the project's packages yourself")
	}
	var words []string
	files := p.requirementFiles()
	for _, file := range files {
		words = append(words, "-r", file)
	}
	extras := p.testExtras()
	groups := chosen(p.entries.Groups)
	for _, group := range groups {
		words = append(words, p.groupRequirements(group, len(p.entries.Groups))...)
	}
	requirements, toolExtras := p.toolRequirements()
	if extras == nil && groups == nil {
		words = append(words, requirements...)
	}
	extras = slices.Compact(slices.Sorted(slices.Values(slices.Concat(extras, toolExtras))))
	installsItself := slices.ContainsFunc(p.withIncludedFiles(files), func(file string) bool { return strings.Contains("\n"+p.tree.Read(file), "\n-e .") })
	if p.isPackage() && !installsItself {
		words = append(words, "-e", strings.TrimSuffix(".["+strings.Join(extras, ",")+"]", "[]"))
	}
	return install.Quote(words...), nil
}

// otherRegistry names a file that sends the project's own install to a source of which pip knows nothing. Without that
// source, a private package's name would be looked up on the public index.
func (p *pythonProject) otherRegistry() string {
	tool := p.entries.Tool
	if cmp.Or(tool.Uv.Sources != nil, tool.Uv.Index != nil, tool.Uv.IndexURL != nil, tool.Uv.ExtraIndexURL != nil, tool.Pdm.Source != nil,
		tool.Rye.Sources != nil, tool.Poetry != nil && tool.Poetry.Source != nil) {
		return "pyproject.toml"
	}
	if tool.Hatch.namesIndex() {
		return "an environment of Hatch"
	}
	for _, name := range []string{"uv.toml", "pip.conf", "tox.ini", "noxfile.py", "Makefile", "justfile", "Dockerfile"} {
		text := strings.ToLower(p.tree.Read(p.dir, name))
		if strings.Contains(text, "index-url") || strings.Contains(text, "index_url") || strings.Contains(text, "[[index]]") || strings.Contains(text, "--find-links") {
			return name
		}
	}
	return ""
}

// testExtras goes by the names in setup.py and setup.cfg where pyproject.toml has none.
func (p *pythonProject) testExtras() []string {
	if p.entries.Project != nil && p.entries.Project.Extras != nil {
		return chosen(p.entries.Project.Extras)
	}
	declared := map[string]bool{}
	setup := p.tree.Read(p.dir, "setup.py")
	settings := p.tree.Read(p.dir, "setup.cfg")
	_, settings, _ = strings.Cut(settings, "[options.extras_require]")
	for _, name := range slices.Concat(testGroups, developerGroups) {
		inSetup := strings.Contains(setup, "extras_require") && (strings.Contains(setup, `"`+name+`":`) || strings.Contains(setup, "'"+name+"':"))
		if inSetup || strings.Contains(settings, "\n"+name+" =") {
			declared[name] = true
		}
	}
	return chosen(declared)
}

// groupRequirements writes a dependency group out, since only a recent pip reads them. depth ends a circle of includes.
func (p *pythonProject) groupRequirements(group string, depth int) (requirements []string) {
	for _, entry := range p.entries.Groups[group] {
		switch entry := entry.(type) {
		case string:
			requirements = append(requirements, entry)
		case map[string]any:
			if depth > 0 {
				requirements = append(requirements, p.groupRequirements(fmt.Sprint(entry["include-group"]), depth-1)...)
			}
		}
	}
	return requirements
}
