package runner

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/paths"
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
	if why := x.missingDependency("", result.Output); why != "" {
		return why
	}
	// The tests of an unknown runner may print a failure to fetch as their own output.
	hasUnknownRunner := x.Job.Check.Kind == KindTest && x.Wrapped && x.Job.Check.Runner == ""
	if hasUnknownRunner && !x.console.obstacles.in(x.console.obstacle) {
		return ""
	}
	return FirstPart(x.Scrub(x.console.obstacle), 400)
}

// explainAll gives the reason for the first breakage, if none of them is the code's own.
func (x *Execution) explainAll(broken []Breakage) string {
	if slices.ContainsFunc(broken, func(b Breakage) bool { return x.explainBreakage(b) == "" }) {
		return ""
	}
	return x.explainBreakage(broken[0])
}

// markObstacles says of each test and unit what outside the tree stopped it, if anything did.
func (x *Execution) markObstacles(result *Result) {
	for i, b := range result.Broken {
		result.Broken[i].Obstacle = cmp.Or(x.explainBreakage(b), x.unreachableService(cmp.Or(b.File, b.Unit), b.Output))
	}
	// Many tests stop for one reason, and finding it reads manifests.
	known := map[Test]string{}
	for i, t := range result.Tests {
		if t.Output == "" {
			continue
		}
		key := Test{Unit: t.Unit, File: t.File, Status: t.Status, Output: t.Output}
		if _, seen := known[key]; !seen {
			known[key] = x.explainTest(t)
		}
		result.Tests[i].Obstacle = known[key]
	}
}

func (x *Execution) explainBreakage(b Breakage) string {
	return cmp.Or(x.missingDependency(b.Unit, b.Output), x.unstartable(b.Output), firstLine(b.Output, x.console.isObstacle))
}

func (x *Execution) explainTest(t Test) string {
	if t.Status == Skipped {
		return x.askKits(t.Unit, t.Output, func(kit Kit) explainer { return kit.MissingForSkip })
	}
	return cmp.Or(
		x.missingDependency(t.Unit, t.Output),
		x.unstartable(t.Output),
		x.unreachableService(cmp.Or(t.File, t.Unit), t.Output),
		// A test may print any of the tools' phrases as its own, so only a registry's failure is believed.
		firstLine(t.Output, x.console.isFetchFailure),
	)
}

// firstLine returns the first line of the output that matches, or "".
func firstLine(output string, matches func(line string) bool) string {
	for line := range strings.Lines(output) {
		if matches(strings.TrimSpace(line)) {
			return FirstPart(line, 400)
		}
	}
	return ""
}

// unstartable finds a well-known program that a test could not start. Any other name may be the project's own, or a typo.
func (x *Execution) unstartable(output string) string {
	for _, kit := range x.table {
		if kit.Unstartable == nil {
			continue
		}
		if name := kit.Unstartable(output); x.table.isKnownTool(name) {
			return name + " is not installed"
		}
	}
	return ""
}

// Finding returns a Kit.Unstartable that gives the first group of a regular expression's match.
func Finding(expr string) func(output string) string {
	compiled := Pattern(expr)
	return func(output string) string {
		if m := compiled().FindStringSubmatch(output); m != nil {
			return m[1]
		}
		return ""
	}
}

var notFound = Pattern(`(?m)(?:^|: )([^\s:]+): (?:command not found|not found|No such file or directory)$|env: .([^\s:]+?).: No such file`)

// missingProgram finds a program that the check calls and the machine lacks. A script's missing function looks the same
// to the shell, so a name counts only if the command itself or make calls it, or if it is a well-known tool.
func (x *Execution) missingProgram(result Result) string {
	for _, m := range notFound().FindAllStringSubmatch(result.Output, -1) {
		name := m[1] + m[2]
		isCalled := slices.ContainsFunc(x.Calls, func(c Call) bool { return c.Words[0].Text == name || c.Words[c.Program].Text == name })
		isInTree := strings.Contains(name, "/") && !path.IsAbs(name) && !x.table.isInstalledProgram(name)
		byMake := strings.Contains(result.Output, "make: "+name+": ") && strings.Contains(result.Output, "Error 127")
		failedForIt := result.ExitCode != 0 && (byMake || x.table.isKnownTool(path.Base(name)))
		if !isInTree && (isCalled || failedForIt) {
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
func (x *Execution) missingDependency(unit, output string) string {
	return x.askKits(unit, output, func(kit Kit) explainer { return kit.MissingDependency })
}

type explainer = func(p Place, output string) string

// askKits returns the first kit's explanation of an output. They look from the unit upwards, to see its own manifest too.
func (x *Execution) askKits(unit, output string, pick func(Kit) explainer) string {
	p := x.Place
	if unit != "" && paths.Within(p.Dir, path.Dir(unit)) {
		p.Dir = path.Dir(unit)
	}
	for _, kit := range x.table {
		explain := pick(kit)
		if explain == nil {
			continue
		}
		if why := explain(p, output); why != "" {
			return why
		}
	}
	return ""
}

// NotInstalled is the phrase for a declared package that is missing.
func NotInstalled(dependency string) string {
	return "the dependency " + dependency + " is not installed"
}
