package php

import (
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// phpunitFiles are in the order in which PHPUnit looks for them.
var phpunitFiles = []string{"phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist"}

// Detect finds the tests of each PHP project.
func (Ecosystem) Detect(s runner.Survey) []runner.Check {
	var checks []runner.Check
	var covered []string
	for _, dir := range s.DirsWith(append([]string{"composer.json"}, phpunitFiles...)...) {
		isCovered := slices.ContainsFunc(covered, func(folder string) bool { return paths.Within(folder, dir) })
		if isCovered {
			continue
		}
		for _, check := range phpChecks(s, dir) {
			checks = append(checks, check)
			covered = append(covered, path.Join(dir, "tests"), path.Join(dir, "test"))
		}
		covered = append(covered, readTestSuites(s.Tree, dir, "").folders()...)
	}
	return checks
}

// phpChecks goes by Composer's test script, then by a task file, and then by the runner that is configured or required.
func phpChecks(s runner.Survey, dir string) []runner.Check {
	composer := readComposerFile(s.Tree, dir)
	steps := composer.scriptSteps("test")
	if len(steps) == 0 {
		steps = composer.scriptSteps("tests")
	}
	var checks []runner.Check
	for _, command := range withoutAnalysers(s, steps) {
		checks = append(checks, s.Check(runner.KindTest, dir, command))
	}
	if len(checks) > 0 {
		return checks
	}
	if guess := guessCommand(s, dir, composer); guess != "" {
		return s.OwnTestsOr(s.Check(runner.KindTest, dir, guess), phpunit)
	}
	return s.OwnTests(dir, phpunit)
}

func guessCommand(s runner.Survey, dir string, composer composerFile) string {
	switch {
	case composer.RequireDev["pestphp/pest"] != "":
		return "pest"
	case s.Has(dir, phpunitFiles...):
		return "phpunit"
	}
	for _, folder := range []string{"tests", "test"} {
		if s.Has(path.Join(dir, folder), phpunitFiles...) {
			return "phpunit -c " + folder
		}
		if composer.RequireDev["phpunit/phpunit"] != "" && runner.Exists(s.Tree, path.Join(dir, folder)) {
			return "phpunit " + folder
		}
	}
	return ""
}

// withoutAnalysers keeps a script's test commands, each with the variables that were set before it.
// The other steps are left out, so that none of them can keep the tests from running.
func withoutAnalysers(s runner.Survey, steps []string) []string {
	var known, others []string
	exports := ""
	for _, step := range steps {
		for _, link := range runner.Chain(step) {
			calls := s.ReadCalls(link)
			switch {
			case strings.HasPrefix(link, "export "):
				exports += link + " && "
			case len(runner.CallsOfRunners(calls)) > 0:
				known = append(known, exports+link)
			case slices.ContainsFunc(calls, startsOtherPHPRunner):
				others = append(others, exports+link)
			}
		}
	}
	return append(known, others...)
}

func startsOtherPHPRunner(c runner.Call) bool {
	return slices.ContainsFunc(c.Words, func(w runner.Word) bool {
		return runner.OneOf(runner.ProgramName(w.Text), "pest", "phpspec", "behat", "tester", "codecept", "atoum", "kahlan")
	})
}
