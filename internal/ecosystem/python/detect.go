package python

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

var pytestStyle = runner.Pattern(`(?m)^(?:import pytest|from pytest |(?:async )?def test|class Test\w*(?:\(\)|\(object\))?:)`)

func isPythonTest(file string) bool {
	name := path.Base(file)
	stem, isPython := strings.CutSuffix(name, ".py")
	saysTest := strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test") || runner.OneOf(stem, "test", "tests")
	return isPython && saysTest
}

// pythonChecks gives each project its own checks. Tests that lie in no project belong to the top.
func pythonChecks(s runner.Survey) []runner.Check {
	projects, own := pythonProjects(s)
	tests := s.Group(projects, isPythonTest)
	var checks []runner.Check
	for _, dir := range projects {
		checks = append(checks, pythonLints(s, dir)...)
		ignored := s.SubmodulesIn(dir)
		for _, other := range slices.Sorted(maps.Keys(tests)) {
			if other != dir && paths.Within(dir, other) {
				ignored = append(ignored, runner.Relative(dir, other))
			}
		}
		for _, check := range own[dir] {
			if check.Runner == pytest && check.Dir == dir {
				check.Command = withIgnored(check.Command, ignored)
			}
			checks = append(checks, check)
		}
		if len(own[dir]) > 0 {
			continue
		}
		for _, command := range guessCommands(s, dir, tests[dir], ignored) {
			checks = append(checks, s.Check(runner.KindTest, dir, command))
		}
	}
	return checks
}

// pythonProjects lists the projects' folders, and the test commands that their task files give.
func pythonProjects(s runner.Survey) (projects []string, own map[string][]runner.Check) {
	own = map[string][]runner.Check{}
	marked := s.DirsWith("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "tox.toml", "noxfile.py", "manage.py", "requirements.txt")
	for _, dir := range slices.Compact(append([]string{"."}, marked...)) {
		isTestFolder := runner.OneOf(path.Base(dir), "test", "tests") && !s.Has(dir, "pytest.ini")
		// A folder that is no package, such as a site to test an app in, is run by the command above it or not at all.
		hasCommand := func(d string) bool { return len(own[d]) > 0 }
		isRunFromAbove := !s.Has(dir, "pyproject.toml", "setup.py") && slices.ContainsFunc(runner.Upwards(dir), hasCommand)
		// A task file above has already entered the folder.
		isEntered := slices.ContainsFunc(projects, func(d string) bool {
			return slices.ContainsFunc(own[d], func(c runner.Check) bool { return c.Dir == dir })
		})
		if !isTestFolder && !isRunFromAbove && !isEntered {
			projects = append(projects, dir)
			own[dir] = s.OwnTests(dir, pytest, unittest, django)
		}
	}
	return projects, own
}

// withIgnored keeps pytest out of some folders, except those that the command names.
func withIgnored(command string, folders []string) string {
	words := strings.Fields(command)
	for _, folder := range folders {
		if !slices.ContainsFunc(words, func(word string) bool { return paths.Within(folder, path.Clean(word)) }) {
			command += " " + runner.Quote("--ignore="+folder)
		}
	}
	return command
}

// guessCommands makes up test commands for a project whose task files give none, from its settings and the style of its
// tests.
func guessCommands(s runner.Survey, dir string, tests, ignored []string) []string {
	tests, auxiliary := separateAuxiliary(dir, tests)
	if len(tests) == 0 {
		return unittestScript(s, dir)
	}
	settings := ""
	for _, name := range []string{"pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"} {
		settings += s.Read(dir, name)
	}
	configuresPytest := s.Has(dir, "pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py") || runner.ContainsAny(settings, "tool.pytest", "pytest]", "pytest-django")
	inPytestStyle, usesDjango := false, false
	var cases []string
	for _, file := range tests {
		if configuresPytest || inPytestStyle {
			break
		}
		text := runner.ReadText(s.Tree, file)
		inPytestStyle = s.Has(path.Dir(file), "conftest.py") || pytestStyle().MatchString(text)
		usesDjango = usesDjango || runner.ContainsAny(text, "django.test", "rest_framework.test")
		if runner.ContainsAny(text, "TestCase", "unittest") {
			cases = append(cases, file)
		}
	}
	own := ownRunnerCommand(s, dir, usesDjango)
	switch {
	case configuresPytest, inPytestStyle, own == "" && strings.Contains(settings, "pytest"):
		return []string{withIgnored(pytest, slices.Concat(ignored, auxiliary, foreignFolders(s, dir)))}
	case len(cases) == 0:
		return unittestScript(s, dir)
	case own != "":
		return []string{own}
	}
	return discoverCommands(s, pythonProgram(), dir, cases)
}

// separateAuxiliary takes out the tests that lie among a project's examples, extras, documentation or benchmarks, and names those folders.
func separateAuxiliary(dir string, tests []string) (own, auxiliary []string) {
	for _, file := range tests {
		folder := runner.Relative(dir, path.Dir(file))
		// Deeper down, such a name is more likely a package's.
		if top, ok := runner.AuxiliaryFolder(folder); ok && path.Dir(top) == "." && !runner.ContainsAny(top, "template") {
			auxiliary = append(auxiliary, top)
		} else if runner.OneOf(folder, "extra", "extras") {
			auxiliary = append(auxiliary, folder)
		} else {
			own = append(own, file)
		}
	}
	return own, slices.Compact(auxiliary)
}

// runnerScripts are the usual names of a project's own script that starts its tests.
var runnerScripts = []string{"runtests.py", "run_tests.py", "tests/runtests.py"}

// unittestScript is for tests that discovery would not find by their names: a script of the project's that loads them.
func unittestScript(s runner.Survey, dir string) (commands []string) {
	for _, script := range runnerScripts {
		if runner.ContainsAny(s.Read(dir, script), "unittest", "django") {
			return []string{pythonProgram() + " " + script}
		}
	}
	return nil
}

// ownRunnerCommand finds the script or the settings that a project's tests are started with, as Django's need.
func ownRunnerCommand(s runner.Survey, dir string, usesDjango bool) string {
	python := pythonProgram()
	for _, script := range runnerScripts {
		if text := s.Read(dir, script); strings.Contains(text, "django") || text != "" && usesDjango {
			return python + " " + script
		}
	}
	if s.Has(dir, "manage.py") {
		return python + " manage.py test"
	}
	if !usesDjango {
		return ""
	}
	for _, file := range []string{"tests/settings.py", "tests/test_settings.py", "test_settings.py", "tests/testapp/settings.py", "test/settings.py"} {
		if strings.Contains(s.Read(dir, file), "INSTALLED_APPS") {
			return python + " -m django test --settings=" + strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", ".")
		}
	}
	if s.Has(dir, "tests/manage.py") {
		return python + " tests/manage.py test"
	}
	return ""
}

// foreignFolders are those near the top that detection passes over and pytest would not.
func foreignFolders(s runner.Survey, dir string) []string {
	return slices.DeleteFunc([]string{"vendor", "third_party", "testdata"}, func(name string) bool { return !runner.Exists(s.Tree, path.Join(dir, name)) })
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
