package runner

import (
	"path"
	"slices"
	"strings"
)

// whyNotSetUp names what the machine lacks, if that alone kept the check from running. Where the tree's own code could be
// at fault it says nothing: a check that is not set up fails nobody, so a broken change must never pass for one.
func (x *Execution) whyNotSetUp(result Result) string {
	if result.TimedOut || slices.ContainsFunc(result.Tests, func(t Test) bool { return t.Status != Skipped }) {
		return ""
	}
	if len(result.Broken) > 0 {
		return x.explainAll(result.Broken)
	}
	if why := x.missingProgram(result); why != "" || result.ExitCode == 0 {
		return why
	}
	if why := x.missingDependency(result.Output); why != "" {
		return why
	}
	if x.Job.Check.Kind == KindTest && x.Wrapped && x.Job.Check.Runner == "" && !x.table.isToolObstacle(x.console.obstacle) {
		return ""
	}
	return FirstPart(x.Scrub(x.console.obstacle), 400)
}

// explainAll gives the reason for the first breakage, if none of them is the code's own.
func (x *Execution) explainAll(broken []Breakage) (first string) {
	for _, b := range slices.Backward(broken) {
		if first = x.missingDependency(b.Output); first != "" {
			continue
		}
		for line := range strings.Lines(b.Output) {
			if first == "" && x.table.isObstacle(line) {
				first = FirstPart(line, 400)
			}
		}
		if first == "" {
			return ""
		}
	}
	return first
}

// isObstacle recognises a toolchain's report that it cannot fetch or find something.
func (t Table) isObstacle(line string) bool {
	return t.isToolObstacle(line) || t.any(func(kit Kit) bool { return kit.IsFetchFailure != nil && kit.IsFetchFailure(line) })
}

func (t Table) isToolObstacle(line string) bool {
	return t.any(func(kit Kit) bool { return ContainsAny(line, kit.Obstacles...) })
}

var notFound = Pattern(`(?m)(?:^|: )([^\s:]+): (?:command not found|not found|No such file or directory)$|env: .([^\s:]+?).: No such file`)

// missingProgram finds a program that the check calls and the machine lacks. A script's missing function looks the same
// to the shell, so a name counts only if the command itself or make calls it, or if it is a well-known tool.
func (x *Execution) missingProgram(result Result) string {
	for _, m := range notFound().FindAllStringSubmatch(result.Output, -1) {
		name := m[1] + m[2]
		isCalled := slices.ContainsFunc(x.Calls, func(c Call) bool { return c.Words[0].Text == name || c.Words[c.Program].Text == name })
		isInTree := strings.Contains(name, "/") && !path.IsAbs(name) && !ContainsAny(name, "node_modules/", "venv/")
		byMake := strings.Contains(result.Output, "make: "+name+": ") && strings.Contains(result.Output, "Error 127")
		if !isInTree && (isCalled || result.ExitCode != 0 && (byMake || x.table.isKnownTool(path.Base(name)))) {
			return name + " is not installed"
		}
	}
	return ""
}

func (t Table) isKnownTool(name string) bool {
	return t.any(func(kit Kit) bool { return slices.Contains(kit.Programs, name) })
}

// missingDependency finds a package that the project declares and that is not installed.
// A module that nothing declares is taken for the project's own, such as one that a new test expects and the old code lacks.
func (x *Execution) missingDependency(output string) string {
	for _, kit := range x.table {
		if kit.MissingDependency == nil {
			continue
		}
		if why := kit.MissingDependency(x.Place, output); why != "" {
			return why
		}
	}
	return ""
}

// NotInstalled is the phrase for a declared package that is missing.
func NotInstalled(dependency string) string {
	return "the dependency " + dependency + " is not installed"
}
