package php

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// maxNarrowedFiles bounds the files that are run one by one. Beyond it, one run of all is quicker.
const maxNarrowedFiles = 20

// phpunitSwitches are the usual flags that take no value.
var phpunitSwitches = strings.Fields("v verbose debug colors testdox no-coverage coverage-text no-configuration stop-on-failure strict-coverage")

// narrowPHPUnit runs each file by itself, since PHPUnit 9 takes only one. A method runs with all its data sets.
func narrowPHPUnit(_ context.Context, x *runner.Execution, c runner.Call, chosen runner.Choice) (runner.Narrowing, bool) {
	if len(chosen) > maxNarrowedFiles || c.HasFlag("filter") {
		return runner.Narrowing{}, false
	}
	var plan runner.Narrowing
	for _, unit := range chosen.Units() {
		if !runner.IsFile(x.Tree, unit) {
			return runner.Narrowing{}, false
		}
		filter := ""
		if names := chosen[unit]; len(names) > 0 {
			filter = "/" + methodsPattern(names) + "/"
		}
		plan.Passes = append(plan.Passes, fileEdits(x, c, unit, filter))
	}
	return plan, true
}

// methodsPattern matches the methods of the named tests as PHPUnit's filter sees them.
func methodsPattern(names []string) string {
	var methods []string
	for _, name := range names {
		name, _, _ = strings.Cut(name, "[")
		_, method, _ := strings.Cut(name, "::")
		methods = append(methods, regexp.QuoteMeta(method))
	}
	slices.Sort(methods)
	return "::(?:" + strings.Join(slices.Compact(methods), "|") + `)\b`
}

// fileEdits make a call run one file, and tell the launch script which it is.
func fileEdits(x *runner.Execution, c runner.Call, unit, filter string) []runner.Edit {
	edits := []runner.Edit{c.Prefix("env", "TENON_PHP_UNIT="+unit)}
	for _, operand := range c.Operands(phpunitSwitches...) {
		edits = append(edits, runner.Remove(operand))
	}
	if filter != "" {
		edits = append(edits, runner.InsertAt(c.End(), "--filter", filter))
	}
	return append(edits, runner.InsertAt(c.End(), runner.Relative(x.Dir, unit)))
}

// runRemainingFiles runs one by one the files that a fatal error kept from running, whether it came in a test or in loading a test file.
func runRemainingFiles(_ context.Context, x *runner.Execution, c runner.Call, last runner.Round) [][]runner.Edit {
	if c.HasFlag("filter", "testsuite") || last.Chosen != nil {
		return nil
	}
	reported := map[string][]string{}
	for _, t := range last.Found.Tests {
		reported[t.Unit] = append(reported[t.Unit], t.Name)
	}
	var passes [][]runner.Edit
	for _, unit := range last.Found.Crashed {
		passes = append(passes, fileEdits(x, c, unit, "/^(?!.*"+methodsPattern(reported[unit])+")/"))
	}
	if last.Number > 0 || len(passes) == 0 && !last.Found.IsBroken("") {
		return passes
	}
	files := testFilesOf(x, c)
	if len(passes) == 0 {
		output := last.Found.Broken[0].Output
		if !slices.ContainsFunc(files, func(file string) bool { return strings.Contains(output, file) }) {
			return nil
		}
		// The file that is at fault will be found broken by itself.
		last.Found.Broken = nil
	}
	for _, file := range files {
		if reported[file] == nil && !isAbstractCase().MatchString(runner.ReadText(x.Tree, file)) {
			passes = append(passes, fileEdits(x, c, file, ""))
		}
	}
	return passes
}

var isAbstractCase = runner.Pattern(`(?m)^(?:abstract class|trait|interface) \w+Test\b`)

func testFilesOf(x *runner.Execution, c runner.Call) []string {
	var files []string
	for _, operand := range c.Operands(phpunitSwitches...) {
		files = append(files, filesEndingIn(x.Tree, x.FromTop(x.Dir, operand.Text), "Test.php")...)
	}
	if len(files) > 0 {
		return files
	}
	named, _ := c.FlagValue("c", "configuration")
	return readTestSuites(x.Tree, x.Dir, named).files(x.Tree)
}
