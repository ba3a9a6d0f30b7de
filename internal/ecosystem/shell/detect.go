package shell

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// scriptChecks falls back on a task file's test task, and then on test scripts, in folders that no runner covers.
func scriptChecks(s runner.Survey, known []runner.Check) []runner.Check {
	covered := slices.DeleteFunc(slices.Clone(known), func(c runner.Check) bool { return c.Kind != runner.KindTest })
	var checks []runner.Check
	for _, dir := range s.DirsWith(slices.Concat(makefileNames, justfileNames, taskfileNames)...) {
		overlaps := func(c runner.Check) bool { return paths.Within(c.Dir, dir) || paths.Within(dir, c.Dir) }
		if slices.ContainsFunc(slices.Concat(covered, checks), overlaps) {
			continue
		}
		if command := testTaskCommand(s.Tree, dir); command != "" {
			checks = append(checks, s.Check(runner.KindTest, dir, command))
		}
	}
	covered = append(covered, checks...)
	// A script that runs all tests comes first, and then stands for those beside and below it.
	for _, runsAll := range []bool{true, false} {
		for _, file := range s.Files {
			isTest, isMain := isTestScript(path.Base(file))
			dir := scriptHome(file)
			overlaps := func(c runner.Check) bool { return paths.Within(c.Dir, dir) || (isMain && paths.Within(dir, c.Dir)) }
			if !isTest || isMain != runsAll || slices.ContainsFunc(covered, overlaps) {
				continue
			}
			check := s.Check(runner.KindTest, dir, interpreter(s, file)+" "+runner.Quote(runner.Relative(dir, file)))
			checks = append(checks, check)
			if isMain {
				covered = append(covered, check)
			}
		}
	}
	return checks
}

// isTestScript tells by its name whether a file is a shell script of tests, and whether it is the one that runs them all.
func isTestScript(name string) (isTest, runsAll bool) {
	stem, ok := strings.CutSuffix(name, ".sh")
	if !ok {
		return false, false
	}
	runsAll = runner.OneOf(strings.ReplaceAll(stem, "-", "_"), "test", "tests", "run_tests", "runtests")
	isHelper := runner.ContainsAny(stem, "helper", "lib", "common", "util", "setup")
	hasSuffix := strings.HasSuffix(stem, "_test") || strings.HasSuffix(stem, ".test")
	hasPrefix := strings.HasPrefix(stem, "test_") && !isHelper
	return runsAll || hasSuffix || hasPrefix, runsAll
}

// scriptHome is where a script expects to be run from: its own folder, or the one above a folder of scripts.
func scriptHome(file string) string {
	dir := path.Dir(file)
	if runner.OneOf(path.Base(dir), "test", "tests", "script", "scripts", "bin", "t") {
		return path.Dir(dir)
	}
	return dir
}

func interpreter(s runner.Survey, file string) string {
	first, _, _ := strings.Cut(runner.ReadText(s.Tree, file), "\n")
	for _, shell := range []string{"bash", "zsh"} {
		if strings.HasPrefix(first, "#!") && strings.Contains(first, shell) {
			return shell
		}
	}
	return "sh"
}

func testTaskCommand(tree fs.FS, dir string) string {
	names := []string{"test", "tests", "check"}
	if command := makeTestCommand(tree, dir); command != "" {
		return command
	}
	if tasks := justTasks(tree, dir, names); len(tasks) > 0 {
		return "just " + tasks[0].Name
	}
	if tasks := taskfileTasks(tree, dir, names); len(tasks) > 0 {
		return "task " + tasks[0].Name
	}
	return ""
}
