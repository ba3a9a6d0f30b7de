package python

import (
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/proof/runner"
)

var pytestStyle = runner.Pattern(`(?m)^(?:import pytest|from pytest |(?:async )?def test|class Test\w*(?:\(\)|\(object\))?:)`)

func isPythonTest(file string) bool {
	name := path.Base(file)
	return strings.HasSuffix(name, ".py") && (strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test.py") || runner.OneOf(name, "test.py", "tests.py"))
}

// pythonChecks gives each project its own check. Tests that lie in no project belong to the top.
func pythonChecks(s runner.Survey) []runner.Check {
	projects := append([]string{"."}, s.DirsWith("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py", "requirements.txt")...)
	projects = slices.DeleteFunc(slices.Compact(projects), func(dir string) bool {
		return runner.OneOf(path.Base(dir), "test", "tests") && !s.Has(dir, "pytest.ini")
	})
	tests := s.Group(projects, isPythonTest)
	var checks []runner.Check
	for _, dir := range projects {
		checks = append(checks, pythonLints(s, dir)...)
		if len(tests[dir]) == 0 {
			continue
		}
		var nested []string
		for _, other := range slices.Sorted(maps.Keys(tests)) {
			if other != dir && runner.Within(dir, other) {
				nested = append(nested, "--ignore="+runner.Relative(dir, other))
			}
		}
		for _, command := range pythonCommands(s, dir, tests[dir], nested) {
			check := s.Check(runner.KindTest, dir, command)
			if check.Runner == "" {
				check.Runner = unittest
			}
			checks = append(checks, check)
		}
	}
	return checks
}

func pythonCommands(s runner.Survey, dir string, tests, ignoreNested []string) []string {
	python := "python3"
	if runtime.GOOS == "windows" {
		python = "python"
	}
	settings := s.Read(dir, "pyproject.toml") + s.Read(dir, "setup.cfg") + s.Read(dir, "tox.ini") + s.Read(dir, "requirements.txt") + s.Read(dir, "requirements-dev.txt")
	usesPytest := s.Has(dir, "pytest.ini", ".pytest.ini", "conftest.py") || strings.Contains(settings, "pytest")
	var cases []string
	for _, file := range tests {
		if usesPytest {
			break
		}
		text := runner.ReadText(s.Tree, file)
		usesPytest = s.Has(path.Dir(file), "conftest.py") || pytestStyle().MatchString(text)
		if runner.ContainsAny(text, "TestCase", "unittest") {
			cases = append(cases, file)
		}
	}
	switch {
	case usesPytest:
		return []string{runner.QuoteAll(slices.Concat([]string{"pytest"}, ignoreNested, ignoreForeign(s, dir)))}
	case len(cases) == 0:
		return nil
	case s.Has(dir, "manage.py"):
		return []string{python + " manage.py test"}
	}
	return discoverCommands(s, python, dir, cases)
}

// ignoreForeign keeps pytest out of the folders near the top that Detect passes over and pytest would not.
func ignoreForeign(s runner.Survey, dir string) []string {
	var flags []string
	for _, name := range []string{"vendor", "third_party", "testdata"} {
		if runner.Exists(s.Tree, path.Join(dir, name)) {
			flags = append(flags, "--ignore="+name)
		}
	}
	return flags
}

// discoverCommands starts a discovery at each folder that another would not reach, as unittest enters only packages.
func discoverCommands(s runner.Survey, python, dir string, tests []string) []string {
	var commands []string
	for _, file := range tests {
		start := path.Dir(file)
		for start != dir && s.Has(start, "__init__.py") {
			start = path.Dir(start)
		}
		command := python + " -m unittest discover"
		if start != dir {
			command += " -s " + runner.Quote(runner.Relative(dir, start))
		}
		if !strings.HasPrefix(path.Base(file), "test") {
			command += " -p '*_test.py'"
		}
		commands = append(commands, command)
	}
	slices.Sort(commands)
	return slices.Compact(commands)
}

func pythonLints(s runner.Survey, dir string) []runner.Check {
	project, legacy := s.Read(dir, "pyproject.toml"), s.Read(dir, "setup.cfg")+s.Read(dir, "tox.ini")
	var checks []runner.Check
	if s.Has(dir, "ruff.toml", ".ruff.toml") || strings.Contains(project, "[tool.ruff") {
		checks = append(checks, s.Check(runner.KindLint, dir, "ruff check --no-fix --no-cache ."))
	}
	if s.Has(dir, ".flake8") || strings.Contains(legacy, "[flake8]") {
		checks = append(checks, s.Check(runner.KindLint, dir, "flake8 --extend-exclude=.venv,venv,node_modules"))
	}
	if s.Has(dir, "mypy.ini", ".mypy.ini") || strings.Contains(project, "[tool.mypy]") || strings.Contains(legacy, "[mypy]") {
		command := "mypy ."
		if runner.ContainsAny(project+legacy+s.Read(dir, "mypy.ini")+s.Read(dir, ".mypy.ini"), "\nfiles =", "\nfiles=") {
			command = "mypy"
		}
		checks = append(checks, s.Check(runner.KindLint, dir, command))
	}
	return checks
}
