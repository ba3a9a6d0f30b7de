package audit

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// pick narrows a check to the claimed tests, where that cannot lose one. A runner that can list its tests gets those that
// the claims name. A runner whose units are files gets the files that the claims name, if every claim names one.
func (a *auditor) pick(tree fs.FS, check runner.Check) (selection runner.Selection, wanted bool) {
	testRunner := ecosystem.RunnerOf(check)
	if testRunner.ListTests != nil {
		selection.Tests = a.claimedAmong(testRunner.ListTests(tree, check.Dir))
		return selection, len(selection.Tests) > 0
	}
	for _, test := range a.Tests {
		if test.Status == Planned {
			continue
		}
		file, _, placed := strings.Cut(test.Name, placeMark)
		file = a.fromTop(file)
		switch {
		case !placed || !runner.IsFile(tree, file) || testRunner.Extensions == nil:
			return runner.Selection{}, true
		case paths.Within(check.Dir, file) && slices.Contains(testRunner.Extensions, path.Ext(file)):
			selection.Units = append(selection.Units, file)
		}
	}
	return selection, len(selection.Units) > 0
}

// claimedAmong keeps the tests that a claim names, itself, by one of its subtests or by a command.
func (a *auditor) claimedAmong(tests []runner.Test) []runner.Test {
	claimed := map[string]bool{}
	var commands []goCommand
	for _, test := range a.Tests {
		if test.Status == Planned {
			continue
		}
		if command, ok := a.goCommandOf(test.Name); ok {
			commands = append(commands, command)
		}
		for name := range strings.SplitSeq(test.Name, placeMark) {
			function, _, _ := strings.Cut(name, "/")
			claimed[function] = true
		}
	}
	return slices.DeleteFunc(tests, func(t runner.Test) bool {
		return !claimed[t.Name] && !slices.ContainsFunc(commands, func(c goCommand) bool { return c.selects(t) })
	})
}
