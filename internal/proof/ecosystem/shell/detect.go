package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/proof/runner"
)

// scriptChecks falls back on a Makefile's test target, and then on test scripts, in folders that no runner covers.
func scriptChecks(s runner.Survey, known []runner.Check) []runner.Check {
	covered := slices.DeleteFunc(slices.Clone(known), func(c runner.Check) bool { return c.Kind != runner.KindTest })
	var checks []runner.Check
	for _, dir := range s.DirsWith("GNUmakefile", "makefile", "Makefile") {
		if slices.ContainsFunc(slices.Concat(covered, checks), func(c runner.Check) bool { return runner.Within(c.Dir, dir) || runner.Within(dir, c.Dir) }) {
			continue
		}
		rules := readMakefile(s.Tree, makefileIn(s.Tree, dir)).rules
		targets := []string{"test", "tests", "check"}
		if at := slices.IndexFunc(targets, func(target string) bool { return rules[target] != nil }); at >= 0 {
			checks = append(checks, s.Check(runner.KindTest, dir, "make "+targets[at]))
		}
	}
	covered = append(covered, checks...)
	// A script that runs all tests comes first, and then stands for those beside and below it.
	for _, runsAll := range []bool{true, false} {
		for _, file := range s.Files {
			isTest, isMain := isTestScript(path.Base(file))
			dir := scriptHome(file)
			if !isTest || isMain != runsAll || slices.ContainsFunc(covered, func(c runner.Check) bool { return runner.Within(c.Dir, dir) || isMain && runner.Within(dir, c.Dir) }) {
				continue
			}
			check := s.Check(runner.KindTest, dir, interpreter(s, file)+" "+runner.Quote(runner.Relative(dir, file)))
			if checks = append(checks, check); isMain {
				covered = append(covered, check)
			}
		}
	}
	return checks
}

func isTestScript(name string) (isTest, runsAll bool) {
	stem, ok := strings.CutSuffix(name, ".sh")
	runsAll = ok && runner.OneOf(strings.ReplaceAll(stem, "-", "_"), "test", "tests", "run_tests", "runtests")
	isHelper := runner.ContainsAny(stem, "helper", "lib", "common", "util", "setup")
	return runsAll || ok && (strings.HasSuffix(stem, "_test") || strings.HasSuffix(stem, ".test") || strings.HasPrefix(stem, "test_") && !isHelper), runsAll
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
