package runner

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands in a task's text for what only the task runner could work out.
const Unknown = "${TENON_UNKNOWN}"

// Task is a named job in one of the project's task files, such as a Makefile's target, with the tasks that it needs.
type Task struct {
	Name string
	// Files are those that it was read from.
	Files []string
	Steps []Step
}

// Step is a part of a task, in shell.
type Step struct {
	// Dir is where it runs, from the top of the tree.
	Dir string
	// Env holds its variables. In a value, "$PWD" is Dir.
	Env    map[string]string
	Script string
}

// Adoption is a task's call as a check makes it: without launchers, coverage, reports and flags that only change the looks.
type Adoption struct {
	// Program is the shell text that comes before the arguments.
	Program   string
	Arguments []Word
}

// TestTaskNames are the usual names of the task that runs a project's tests, the likeliest first.
var TestTaskNames = []string{"test", "tests", "unit", "test-unit", "test_unit", "test:unit", "unit-test", "unit-tests", "unit_tests", "unittest", "unittests", "pytest", "check"}

// taskCall is one simple command of a task.
type taskCall struct {
	Call
	dir    string
	env    map[string]string
	script string
	// conditional is set inside a loop, a condition or the like.
	conditional bool
}

// OwnTests returns the checks that the project's own test task in dir makes with one of the runners. Only the runners'
// calls are taken, so that nothing is installed, formatted or started. There are none if no task can be written out.
func (s Survey) OwnTests(dir string, runners ...string) []Check {
	for _, kit := range s.Table {
		if kit.Tasks == nil {
			continue
		}
		for _, task := range kit.Tasks(s.Tree, dir, TestTaskNames) {
			if checks := s.adoptTests(task, runners); len(checks) > 0 {
				return checks
			}
		}
	}
	return nil
}

// HasTask reports whether a task file in dir has a task with one of the names.
func (s Survey) HasTask(dir string, names ...string) bool {
	return s.any(func(kit Kit) bool { return kit.Tasks != nil && len(kit.Tasks(s.Tree, dir, names)) > 0 })
}

// adoptTests makes a check of each call of one of the runners in a task. It returns none if one of them cannot be written
// out.
func (s Survey) adoptTests(task Task, runners []string) []Check {
	var checks []Check
	for _, c := range s.callsOf(task) {
		adopt := s.Runner(c.Runner).Adopt
		if !slices.Contains(runners, c.Runner) || adopt == nil {
			continue
		}
		adoption, isTestRun := adopt(c.Call)
		if !isTestRun {
			continue
		}
		check, ok := s.writeOut(KindTest, task, c, adoption)
		if !ok {
			return nil
		}
		checks = append(checks, check)
	}
	return InOrder(checks)
}

// OwnTestsOr returns the project's own test checks for a module, or else the guess. The guess is also preferred where the
// project's command leaves the module's folder, or says no more than the guess.
func (s Survey) OwnTestsOr(guess Check, runners ...string) []Check {
	own := s.OwnTests(guess.Dir, runners...)
	leavesModule := slices.ContainsFunc(own, func(c Check) bool { return c.Dir != guess.Dir })
	isTheGuess := len(own) == 1 && own[0].Command == guess.Command
	if len(own) == 0 || leavesModule || isTheGuess {
		return []Check{guess}
	}
	return own
}

// lintTaskNames are the usual names of the tasks that call linters.
var lintTaskNames = []string{"lint", "lints", "linting", "linters", "style", "typing", "types", "type", "typecheck", "type-check", "type_check", "check-types", "static", "qa", "check", "test"}

// OwnLint returns the check that the project's tasks in dir make with a linter. Adopt picks out that linter's calls.
// Called is set if there is such a call, even one that cannot be written out.
func (s Survey) OwnLint(dir, linter string, adopt func(Call) (Adoption, bool)) (checks []Check, called bool) {
	for _, kit := range s.Table {
		if kit.Tasks == nil {
			continue
		}
		for _, task := range kit.Tasks(s.Tree, dir, append([]string{linter}, lintTaskNames...)) {
			for _, c := range s.callsOf(task) {
				adoption, isLinter := adopt(c.Call)
				if !isLinter {
					continue
				}
				called = true
				if check, ok := s.writeOut(KindLint, task, c, adoption); ok {
					return []Check{check}, true
				}
			}
		}
	}
	return nil, called
}

// OwnLintOr returns the project's own call of a linter, or else the guess. It suits a linter whose settings say what to
// leave out, since a guess then lints no more than the project does.
func (s Survey) OwnLintOr(guess Check, linter string, adopt func(Call) (Adoption, bool)) Check {
	own, _ := s.OwnLint(guess.Dir, linter, adopt)
	if len(own) == 0 || own[0].Dir != guess.Dir || own[0].Command == guess.Command {
		return guess
	}
	return own[0]
}

// writeOut makes a check of a task's call. It reports false if the call depends on something that only the task runner
// knows.
func (s Survey) writeOut(kind Kind, task Task, c taskCall, adoption Adoption) (Check, bool) {
	words := append(assignments(c.env), adoption.Program)
	for _, w := range adoption.Arguments {
		if !OneOf(w.Text, "$@", "${@}", "$*", "") {
			words = append(words, c.script[w.Start:w.End])
		}
	}
	command := strings.Join(words, " ")
	if c.conditional || !isKnown(command) || !fs.ValidPath(c.dir) || !Exists(s.Tree, c.dir) {
		return Check{}, false
	}
	check := s.Check(kind, c.dir, command)
	check.Scripts = slices.Concat(task.Files, check.Scripts)
	return check, true
}

// isKnown reports whether shell text means the same wherever it is run from a copy of the tree.
func isKnown(text string) bool {
	return !strings.ContainsAny(strings.ReplaceAll(text, "$PWD", ""), "$`")
}

// assignments writes variables as NAME=value words. It leaves out those whose values are not known, and those that would
// undo tenon's own.
func assignments(env map[string]string) []string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		value := strings.ReplaceAll(env[name], "${PWD}", "$PWD")
		isForTools := OneOf(name, "PATH", "HOME", "CI") || ContainsAny(name, "COLOR", "COVERAGE", "UPDATE", "TENON_")
		if isForTools || !isKnown(value) || !syntax.ValidName(name) {
			continue
		}
		parts := strings.Split(value, "$PWD")
		for i, part := range parts {
			if part != "" {
				parts[i] = Quote(part)
			}
		}
		words = append(words, name+"="+strings.Join(parts, `"$PWD"`))
	}
	return words
}
