package php

import (
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/proof/runner"
)

// phpunitFiles are in the order in which PHPUnit looks for them.
var phpunitFiles = []string{"phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist"}

// Detect finds the tests of each PHP project.
func (Ecosystem) Detect(s runner.Survey) []runner.Check {
	var checks []runner.Check
	var covered []string
	for _, dir := range s.DirsWith(append([]string{"composer.json"}, phpunitFiles...)...) {
		isCovered := slices.ContainsFunc(covered, func(folder string) bool { return runner.Within(folder, dir) })
		if isCovered {
			continue
		}
		for _, command := range phpTestCommands(s, dir) {
			checks = append(checks, s.Check(runner.KindTest, dir, command))
			covered = append(covered, path.Join(dir, "tests"), path.Join(dir, "test"))
		}
		covered = append(covered, readTestSuites(s.Tree, dir, "").folders()...)
	}
	return checks
}

func phpTestCommands(s runner.Survey, dir string) []string {
	composer := readComposerFile(s.Tree, dir)
	steps := composer.scriptSteps("test")
	if len(steps) == 0 {
		steps = composer.scriptSteps("tests")
	}
	if commands := withoutAnalysers(s, steps); len(commands) > 0 {
		return commands
	}
	switch {
	case composer.RequireDev["pestphp/pest"] != "":
		return []string{"pest"}
	case s.Has(dir, phpunitFiles...):
		return []string{"phpunit"}
	}
	for _, folder := range []string{"tests", "test"} {
		if s.Has(path.Join(dir, folder), phpunitFiles...) {
			return []string{"phpunit -c " + folder}
		}
		if composer.RequireDev["phpunit/phpunit"] != "" && runner.Exists(s.Tree, path.Join(dir, folder)) {
			return []string{"phpunit " + folder}
		}
	}
	return nil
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
			case len(runner.RunnerCalls(calls)) > 0:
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
