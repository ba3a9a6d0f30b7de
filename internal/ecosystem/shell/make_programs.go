package shell

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// makeTestTargets are the usual names of the target that runs the tests, the likeliest first.
var makeTestTargets = []string{"test", "tests", "check", "run_tests", "run-tests", "runtests"}

// makeTestCommand returns the command that runs a Makefile's tests, or "". Many a target named test only compiles a
// program, which would pass whatever that program finds. Then another target is taken, or the program is run after it.
func makeTestCommand(tree fs.FS, dir string) string {
	tasks := makeTasks(tree, dir, makeTestTargets)
	if len(tasks) == 0 {
		return ""
	}
	for i, task := range tasks {
		hasRecipe := slices.ContainsFunc(task.Steps, func(step runner.Step) bool { return step.Script != "" })
		hasSource := fileAmong(tree, dir, task.Name+".c", task.Name+".cc", task.Name+".cpp") != ""
		if !hasRecipe && hasSource && !isPhony(tree, dir, task.Name) {
			tasks[i].Steps = []runner.Step{{Script: "cc -o " + task.Name}} // as make's own rule does
		}
	}
	if at := slices.IndexFunc(tasks, func(task runner.Task) bool { return !onlyCompiles(task) }); at >= 0 {
		return "make " + tasks[at].Name
	}
	command := "make " + tasks[0].Name
	for _, program := range testProgramsOf(tasks[0]) {
		command += " && ./" + runner.Quote(program)
	}
	return command
}

func isPhony(tree fs.FS, dir, target string) bool {
	rule := readMakefile(tree, makefileIn(tree, dir)).rules[".PHONY"]
	return rule != nil && slices.Contains(strings.Fields(rule.needs), target)
}

var compilerCall = runner.Pattern(`^(?:[\w-]+-)?(?:cc|c\+\+|gcc|g\+\+|clang|clang\+\+)(?:-\d+)?$`)

// onlyCompiles reports whether a task links a test program, and calls nothing that could run one.
func onlyCompiles(task runner.Task) bool {
	for _, step := range task.Steps {
		for _, c := range runner.ReadCalls(step.Script) {
			// A compiler that is chosen under a condition is known by its flags.
			isCompiler := compilerCall().MatchString(c.Name()) || c.Words[0].Text == runner.Unknown && c.HasFlag("o", "c")
			if !isCompiler && !runner.OneOf(c.Name(), "ar", "ranlib", "mkdir", "rm", "echo") {
				return false
			}
		}
	}
	return len(testProgramsOf(task)) > 0
}

// testProgramsOf lists the programs named for tests that a task's compilers write.
func testProgramsOf(task runner.Task) (programs []string) {
	for _, step := range task.Steps {
		for _, c := range runner.ReadCalls(step.Script) {
			output, _ := c.FlagValue("o")
			isProgram := runner.OneOf(path.Ext(output), "", ".out", ".exe") && fs.ValidPath(path.Clean(output)) && !strings.Contains(output, "$")
			if isProgram && strings.Contains(strings.ToLower(output), "test") {
				programs = append(programs, path.Clean(output))
			}
		}
	}
	return programs
}
