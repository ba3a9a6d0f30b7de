package runner

import (
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
)

var pytestStyle = pattern(`(?m)^(?:import pytest|from pytest |(?:async )?def test|class Test\w*(?:\(\)|\(object\))?:)`)

func isPythonTest(file string) bool {
	name := path.Base(file)
	return strings.HasSuffix(name, ".py") && (strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test.py") || oneOf(name, "test.py", "tests.py"))
}

// pythonChecks gives each project its own check. Tests that lie in no project belong to the top.
func (s survey) pythonChecks() []Check {
	projects := append([]string{"."}, s.dirsWith("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py", "requirements.txt")...)
	projects = slices.DeleteFunc(slices.Compact(projects), func(dir string) bool {
		return oneOf(path.Base(dir), "test", "tests") && !s.has(dir, "pytest.ini")
	})
	tests := s.group(projects, isPythonTest)
	var checks []Check
	for _, dir := range projects {
		checks = append(checks, s.pythonLints(dir)...)
		if len(tests[dir]) == 0 {
			continue
		}
		var nested []string
		for _, other := range slices.Sorted(maps.Keys(tests)) {
			if other != dir && within(dir, other) {
				nested = append(nested, "--ignore="+relative(dir, other))
			}
		}
		for _, command := range s.pythonCommands(dir, tests[dir], nested) {
			check := s.check(KindTest, dir, command)
			if check.Runner == "" {
				check.Runner = unittest
			}
			checks = append(checks, check)
		}
	}
	return checks
}

func (s survey) pythonCommands(dir string, tests, ignoreNested []string) []string {
	python := "python3"
	if runtime.GOOS == "windows" {
		python = "python"
	}
	settings := s.read(dir, "pyproject.toml") + s.read(dir, "setup.cfg") + s.read(dir, "tox.ini") + s.read(dir, "requirements.txt") + s.read(dir, "requirements-dev.txt")
	usesPytest := s.has(dir, "pytest.ini", ".pytest.ini", "conftest.py") || strings.Contains(settings, "pytest")
	var cases []string
	for _, file := range tests {
		if usesPytest {
			break
		}
		text := readText(s.tree, file)
		usesPytest = s.has(path.Dir(file), "conftest.py") || pytestStyle().MatchString(text)
		if containsAny(text, "TestCase", "unittest") {
			cases = append(cases, file)
		}
	}
	switch {
	case usesPytest:
		return []string{quoteAll(slices.Concat([]string{"pytest"}, ignoreNested, s.ignoreForeign(dir)))}
	case len(cases) == 0:
		return nil
	case s.has(dir, "manage.py"):
		return []string{python + " manage.py test"}
	}
	return s.discoverCommands(python, dir, cases)
}

// ignoreForeign keeps pytest out of the folders near the top that Detect passes over and pytest would not.
func (s survey) ignoreForeign(dir string) []string {
	var flags []string
	for _, name := range []string{"vendor", "third_party", "testdata"} {
		if exists(s.tree, path.Join(dir, name)) {
			flags = append(flags, "--ignore="+name)
		}
	}
	return flags
}

// discoverCommands starts a discovery at each folder that another would not reach, as unittest enters only packages.
func (s survey) discoverCommands(python, dir string, tests []string) []string {
	var commands []string
	for _, file := range tests {
		start := path.Dir(file)
		for start != dir && s.has(start, "__init__.py") {
			start = path.Dir(start)
		}
		command := python + " -m unittest discover"
		if start != dir {
			command += " -s " + quote(relative(dir, start))
		}
		if !strings.HasPrefix(path.Base(file), "test") {
			command += " -p '*_test.py'"
		}
		commands = append(commands, command)
	}
	slices.Sort(commands)
	return slices.Compact(commands)
}

func (s survey) pythonLints(dir string) []Check {
	project, legacy := s.read(dir, "pyproject.toml"), s.read(dir, "setup.cfg")+s.read(dir, "tox.ini")
	var checks []Check
	if s.has(dir, "ruff.toml", ".ruff.toml") || strings.Contains(project, "[tool.ruff") {
		checks = append(checks, s.check(KindLint, dir, "ruff check --no-fix --no-cache ."))
	}
	if s.has(dir, ".flake8") || strings.Contains(legacy, "[flake8]") {
		checks = append(checks, s.check(KindLint, dir, "flake8 --extend-exclude=.venv,venv,node_modules"))
	}
	if s.has(dir, "mypy.ini", ".mypy.ini") || strings.Contains(project, "[tool.mypy]") || strings.Contains(legacy, "[mypy]") {
		command := "mypy ."
		if containsAny(project+legacy+s.read(dir, "mypy.ini")+s.read(dir, ".mypy.ini"), "\nfiles =", "\nfiles=") {
			command = "mypy"
		}
		checks = append(checks, s.check(KindLint, dir, command))
	}
	return checks
}
