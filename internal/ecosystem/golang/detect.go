package golang

import (
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// goChecks gives each module its own check, which is also right in a workspace: "./..." stops at a nested module.
func goChecks(s runner.Survey) []runner.Check {
	modules := s.DirsWith("go.mod")
	sources := s.Group(modules, func(file string) bool { return strings.HasSuffix(file, ".go") && !strings.Contains("/"+file, "/_") })
	var checks []runner.Check
	for _, dir := range modules {
		if len(sources[dir]) == 0 {
			continue
		}
		prefix := ""
		if _, ok := runner.Nearest(s.Tree, dir, "go.work"); ok && !inGoWorkspace(s, dir) {
			prefix = "GOWORK=off "
		}
		// "go test" also compiles the packages that have no tests.
		if slices.ContainsFunc(sources[dir], func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
			checks = append(checks, s.OwnTestsOr(s.Check(runner.KindTest, dir, prefix+"go test ./..."), goTest)...)
		} else {
			checks = append(checks, s.Check(runner.KindBuild, dir, prefix+"go build -o /dev/null ./..."))
		}
		if slices.ContainsFunc(runner.Upwards(dir), func(d string) bool { return s.HasAny(d, ".golangci.") }) {
			checks = append(checks, golangciCheck(s, dir, prefix))
		}
	}
	return checks
}

// golangciCheck lints the packages that the project's task names, or else all, and reports every issue in them.
func golangciCheck(s runner.Survey, dir, prefix string) runner.Check {
	const linter = "golangci-lint"
	program := prefix + linter + " run --allow-parallel-runners --max-issues-per-linter=0 --max-same-issues=0 --fix=false"
	return s.OwnLintOr(s.Check(runner.KindLint, dir, program+" ./..."), linter, func(c runner.Call) (runner.Adoption, bool) {
		args := c.Words[c.Program+1:]
		if c.Name() != linter || len(args) == 0 || args[0].Text != "run" {
			return runner.Adoption{}, false
		}
		switches := []string{"v", "verbose", "fix", "n", "new", "allow-parallel-runners", "allow-serial-runners"}
		valued := []string{"out-format", "color", "timeout", "new-from-rev", "new-from-merge-base", "issues-exit-code", "max-issues-per-linter", "max-same-issues"}
		return runner.Adoption{Program: program, Arguments: runner.WithoutFlags(args[1:], switches, valued)}, true
	})
}

func inGoWorkspace(s runner.Survey, dir string) bool {
	top, _ := runner.Nearest(s.Tree, dir, "go.work")
	return slices.ContainsFunc(modFileValues(s.Read(top, "go.work"), "use"), func(used string) bool { return path.Join(top, used) == dir })
}

// adoptGoTest keeps the flags that choose or build the tests, such as -tags, -short and -race.
func adoptGoTest(c runner.Call) (runner.Adoption, bool) {
	switches := []string{"v", "json", "cover", "failfast", "benchmem", "update"}
	valued := []string{"count", "coverprofile", "covermode", "coverpkg", "outputdir", "shuffle", "bench", "benchtime"}
	adoption := runner.Adoption{Program: "go test", Arguments: runner.WithoutFlags(c.Words[c.Args:], switches, valued)}
	if c.HasFlag("race") {
		adoption.Program = "CGO_ENABLED=1 go test"
	}
	// A call that names some tests is for a special purpose, and would leave the others unchecked.
	return adoption, !c.HasFlag("run", "fuzz", "c", "i", "list", "C")
}
