// Package runner finds a project's checks, runs them, and reads their results test by test. It judges nothing, and
// knows no language: each ecosystem describes its tools in a Kit, built from the helpers that this package exports.
//
// A Table is the kits of all ecosystems, and package ecosystem has the one that tenon uses:
//
//	checks := table.Declare(tree, runner.KindTest, ".", "make test")
//	result, err := table.Run(ctx, runner.Job{Check: checks[0], Shell: shell, Root: root, Scratch: scratch})
//
// Run reads the command into Calls (command.go), edits it so that each runner reports through a hook (hooks.go) and runs
// only the selected tests (narrow.go), and gathers the reports into Results (records.go, junit.go, tap.go). Last it tells
// what the machine lacks from what the code got wrong (setup.go). To detect checks, an ecosystem is given a Survey of
// the tree (detect.go), which can also read the project's own tasks (tasks.go).
package runner

import (
	"context"
	"time"

	"github.com/tenon/tenon/internal/sandbox/proc"
)

// Kind is what a check checks.
type Kind string

// The kinds of check.
const (
	KindTest  Kind = "test"
	KindBuild Kind = "build"
	KindLint  Kind = "lint"
)

// Check is one command in one folder. It is plain data, so it can be kept and be part of a cache key.
type Check struct {
	Kind Kind `json:"kind"`
	// Runner is the Name of a Runner, such as "go" or "pytest", or empty if none is recognised.
	Runner string `json:"runner,omitempty"`
	// Dir is relative to the top of the tree, with forward slashes; "." is the top.
	Dir string `json:"dir"`
	// Command is what a person would type. A package script is written out, so that a check found in one tree means the same in another.
	Command string `json:"command"`
	// Prepare, if set, runs first, for tests that need the project's own build output.
	Prepare string `json:"prepare,omitempty"`
	// Scripts are the tree's files that the command goes through, such as a Makefile or a shell script.
	Scripts []string `json:"scripts,omitempty"`
}

// Shell runs commands. *proc.Shell is one.
type Shell interface {
	Run(ctx context.Context, c proc.Command) (proc.Exit, error)
}

// Selection narrows a test run. The zero value runs everything.
type Selection struct {
	// Units are values of Test.Unit.
	Units []string `json:"units,omitempty"`
	// Tests are run alone, if the runner can do that, and otherwise with their units.
	Tests []Test `json:"tests,omitempty"`
}

// Result is what one run of a check gave. It is plain data, and holds no path of the folder that it ran in.
type Result struct {
	ExitCode int  `json:"exit_code"`
	TimedOut bool `json:"timed_out,omitempty"`
	// NotSetUp says why the check could not start, such as a missing program or dependency. It is never the code's own fault.
	NotSetUp string `json:"not_set_up,omitempty"`
	// Obstacle is as in a Test, for a run that failed and gave no result by test.
	Obstacle string `json:"obstacle,omitempty"`
	// Unprepared is set when the check's Prepare failed, so that its command never ran.
	Unprepared bool `json:"unprepared,omitempty"`
	// ByTest is set when results could be read test by test, even if there were none.
	ByTest bool `json:"by_test,omitempty"`
	// Narrowed is set when a Selection was honoured. Otherwise everything ran.
	Narrowed bool   `json:"narrowed,omitempty"`
	Tests    []Test `json:"tests,omitempty"`
	// Broken are the units that did not build or load, or that failed outside any test.
	Broken []Breakage `json:"broken,omitempty"`
	// Complaints are a build's or a linter's.
	Complaints []Complaint `json:"complaints,omitempty"`
	// Output is the end of what was printed.
	Output string `json:"output,omitempty"`
	// Hits are those of a probed tree.
	Hits []Hit `json:"hits,omitempty"`
	// Warm is set if the runner was not started anew.
	Warm bool `json:"warm,omitempty"`
	// Took is how long the commands ran.
	Took time.Duration `json:"took,omitempty"`
}

// Status is how a test ended.
type Status string

// The statuses. An expected failure, a todo and an ignored test count as skipped; a test that began and never ended, as failed.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Test is one test's result.
type Test struct {
	// Unit is the smallest thing that is built and run by itself: a package's folder or a test file, from the top of the tree.
	Unit string `json:"unit"`
	// Name is unique within the unit, and the same from run to run. It includes suites, subtests and parameters.
	Name string `json:"name"`
	// Parent is the name of the test that this one is a subtest of, if that has a result of its own.
	Parent string `json:"parent,omitempty"`
	// File and Line are where the test is written, from the top of the tree, where that can be told.
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Status Status `json:"status"`
	// Output is the end of a failure's message, or the reason for a skip.
	Output string `json:"output,omitempty"`
	// Obstacle names what outside the tree made the test fail or skip, if anything did. It is never the code's own fault.
	Obstacle string `json:"obstacle,omitempty"`
}

// Breakage is a unit's failure that belongs to no test.
type Breakage struct {
	// Unit is empty when everything is broken. For a Maven or Gradle module whose main source does not compile, it is the module's folder.
	Unit   string `json:"unit,omitempty"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Output string `json:"output"`
	// Obstacle is as in a Test.
	Obstacle string `json:"obstacle,omitempty"`
}

// Complaint is one diagnostic.
type Complaint struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Text holds no line number, so that an old complaint that has moved is known again.
	Text string `json:"text"`
}
