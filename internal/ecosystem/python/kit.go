package python

import (
	"embed"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

//go:embed hooks/*.sh hooks/*.py
var hookFiles embed.FS

// Detect finds the checks of each Python project.
func (Ecosystem) Detect(s runner.Survey) []runner.Check { return pythonChecks(s) }

// noTestsCode is how pytest and unittest exit when they find no test.
const noTestsCode = 5

var pythonLinters = []string{"ruff", "flake8", "mypy", "pylint", "pyright"}

// Kit describes Python's runners and linters.
func (Ecosystem) Kit() runner.Kit {
	return runner.Kit{
		Name:               "python",
		Runners:            []runner.Runner{pythonRunner(pytest, adoptPytest), pythonRunner(django, adoptUnittest), pythonRunner(unittest, adoptUnittest)},
		Manifests:          []string{"pyproject.toml", "setup.py"},
		Programs:           append([]string{"python", "python3", "pytest", "coverage", "uv", "poetry", "tox", "nox", "django-admin"}, pythonLinters...),
		Variables:          []string{"PYTEST_ADDOPTS", "PYTHONPATH", "VIRTUAL_ENV"},
		Launcher:           pythonLauncher,
		LauncherFlags:      []string{"--with", "--extra", "--group", "--python", "--package"},
		Wrappers:           []string{"tox", "nox"},
		Tasks:              pythonTasks,
		Follow:             followPythonCall,
		Classify:           classifyPythonCall,
		Hooks:              hookFiles,
		Shims:              []string{"pytest", "python", "python3", "coverage", "django-admin", "uv", "poetry"},
		Environment:        func(*runner.Execution) string { return "export PYTHONDONTWRITEBYTECODE=1; " },
		Reporting:          func(x *runner.Execution) string { return pytestOptions(x) + compiledCode(x.Job) },
		InnermostLast:      []string{".py"},
		Obstacles:          []string{"Missing required plugins:", "error: unrecognized arguments: --cov", "error: unrecognized arguments: -n"},
		ForeignFolders:     []string{"venv", "site-packages", "__pycache__"},
		LibraryPaths:       []string{"site-packages/"},
		ProgramPaths:       []string{"venv/"},
		CoverageShortfalls: []string{"required test coverage of", "is less than fail-under"},
		ProbesMayHide:      []string{"fail_under", "fail-under"},
		CoverageSwitches:   []string{"--cov", "import coverage"},
		MissingFilePhrases: []string{"no module named"},
		MissingDependency:  missingPythonDependency,
		MissingForSkip:     missingForSkip,
		IsFetchFailure:     isPipFetchFailure,
		Unstartable:        runner.Finding(`(?s)subprocess.*FileNotFoundError: \[Errno 2\] No such file or directory: '([\w.+-]+)'`),
	}
}

// pytestOptions keeps pytest's cache out of the tree. A pytest that no hook reaches writes a JUnit report instead.
func pytestOptions(x *runner.Execution) string {
	results := filepath.ToSlash(x.ResultsDir())
	options := []string{"-o", "cache_dir=" + path.Join(results, "cache")}
	if x.Wrapped {
		options = append(options, "--continue-on-collection-errors", "-o", "junit_family=xunit1", "--junitxml="+path.Join(results, "pytest.xml"))
	}
	return runner.Extend("PYTEST_ADDOPTS", runner.QuoteAll(options))
}

// compiledCode tells tenon_compiled.py where its folder is.
func compiledCode(job runner.Job) string {
	script := "unset TENON_ADDS_COMPILED; " + runner.Export("TENON_COMPILED", filepath.ToSlash(job.Compiled))
	if job.AddsCompiled {
		script += runner.Export("TENON_ADDS_COMPILED", "1")
	}
	return script
}

func pythonRunner(name string, adopt func(runner.Call) (runner.Adoption, bool)) runner.Runner {
	return runner.Runner{
		Name: name, Programs: []string{"python3", "pytest"}, Extensions: []string{".py"}, NoTestsCode: noTestsCode, Traces: true, Filters: true,
		KeepsCompiled: true, Adopt: adopt, Narrow: runner.NarrowInHook, Warm: runner.ServeInHook,
		Recognise: func(program string, args []string) (int, bool) {
			found, skip := readEntryPoint(program, args).runner(args)
			return skip, found == name
		},
	}
}

func pythonTasks(tree fs.FS, dir string, names []string) []runner.Task {
	return slices.Concat(toxTasks(tree, dir, names), noxTasks(tree, dir, names))
}
