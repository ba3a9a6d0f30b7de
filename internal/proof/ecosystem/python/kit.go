package python

import (
	"embed"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/proof/runner"
)

//go:embed hooks/*.sh hooks/*.py
var hookFiles embed.FS

// Detect finds the checks of each Python project.
func (Ecosystem) Detect(s runner.Survey) []runner.Check { return pythonChecks(s) }

// The names of the runners.
const (
	pytest   = "pytest"
	unittest = "unittest"
)

// noTestsCode is how pytest and unittest exit when they find no test.
const noTestsCode = 5

var pythonLinters = []string{"ruff", "flake8", "mypy", "pylint", "pyright"}

// Kit describes Python's runners and linters.
func (Ecosystem) Kit() runner.Kit {
	extensions := []string{".py"}
	return runner.Kit{
		Name: "python",
		Runners: []runner.Runner{{
			Name: pytest, Recognise: recognisePytest, Programs: []string{"python3", "pytest"},
			Extensions: extensions, NoTestsCode: noTestsCode, Narrow: runner.NarrowInHook,
		}, {
			Name: unittest, Recognise: recogniseModule(unittest), Programs: []string{"python3"},
			Extensions: extensions, NoTestsCode: noTestsCode, Narrow: runner.NarrowInHook,
		}},
		Manifests:     []string{"pyproject.toml", "setup.py"},
		Programs:      append([]string{"python", "python3", "pytest", "coverage", "uv", "poetry", "tox"}, pythonLinters...),
		Variables:     []string{"PYTEST_ADDOPTS", "PYTHONPATH", "VIRTUAL_ENV"},
		Launcher:      pythonLauncher,
		LauncherFlags: []string{"--with", "--extra", "--group", "--python", "--package"},
		Wrappers:      []string{"tox"},
		Classify: func(c runner.Call) (runner.Kind, bool) {
			return runner.KindLint, runner.OneOf(c.Name(), pythonLinters...)
		},
		Hooks:             hookFiles,
		Shims:             []string{"pytest", "python", "python3", "coverage", "uv", "poetry"},
		Environment:       func(*runner.Execution) string { return "export PYTHONDONTWRITEBYTECODE=1; " },
		Reporting:         pytestOptions,
		InnermostLast:     extensions,
		Obstacles:         []string{"Missing required plugins:", "error: unrecognized arguments: --cov", "error: unrecognized arguments: -n"},
		MissingDependency: missingPythonDependency,
	}
}

func pythonLauncher(words []string) int {
	if runner.OneOf(runner.ProgramName(words[0]), "uv", "poetry", "pdm", "pipenv", "hatch") && words[1] == "run" {
		return 2
	}
	return 0
}

func recognisePytest(program string, args []string) (int, bool) {
	if runner.OneOf(program, "pytest", "py.test") {
		return 0, true
	}
	return recogniseModule(pytest)(program, args)
}

// recogniseModule recognises "python -m module", also under coverage.
func recogniseModule(module string) func(string, []string) (int, bool) {
	return func(program string, args []string) (int, bool) {
		at := slices.Index(args, "-m")
		isPython := strings.HasPrefix(program, "python") || program == "coverage"
		return at + 2, isPython && at >= 0 && at+1 < len(args) && args[at+1] == module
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
