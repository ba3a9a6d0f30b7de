package runner

import (
	"context"
	"io"
	"io/fs"
	"slices"
)

// Kit tells this package about one ecosystem's tools. Every field but Name may be left out.
type Kit struct {
	// Name is the ecosystem's, as in the name of its launch script.
	Name    string
	Runners []Runner
	// Manifests are the names of the files that make a module of their folder.
	Manifests []string
	// Programs are well-known tools. If the shell cannot find one, the machine lacks it, whoever called it.
	Programs []string
	// Variables steer the tools, so that a result does not outlive a change to one.
	Variables []string

	// ForeignFolders name the folders of installed or generated code, in which no check is looked for.
	ForeignFolders []string
	// DataPaths are parts of a path that show a manifest to be a test's data, and no module.
	DataPaths []string
	// LibraryPaths are parts of a path that show a source file to be an installed package's.
	LibraryPaths []string
	// ProgramPaths are parts of a path that show a program to be an installed package's.
	ProgramPaths []string

	// Launcher counts the words with which a command begins that only find another program and run it, as "npx" does.
	Launcher func(words []string) int
	// LauncherFlags are the launchers' flags that take a value.
	LauncherFlags []string
	// Wrappers are programs that may start a runner which the command does not name.
	Wrappers []string
	// Classify tells whether a call only lints, type-checks or tests without a Runner, and leaves nothing that a later call could need.
	// The kind is empty for a call that has no place in a check, such as one that formats or uploads.
	Classify func(c Call) (Kind, bool)
	// WriteOut replaces the calls of the project's own tasks in a command with what those run.
	WriteOut func(tree fs.FS, dir, command string) string
	// Tasks reads the tasks with the given names from the task files in dir, in the order of the names.
	Tasks func(tree fs.FS, dir string, names []string) []Task
	// Follow leads the tracer through the task files that a call reads. It sees every call, and passes over others' calls.
	Follow func(t *Tracer, dir string, c Call)

	// Hooks holds a folder "hooks", whose files are written outside the tree for each test run that can reach them.
	// Its launch_NAME.sh is sourced with a runner's command in "$@", and starts that so that it reports: see launch.sh.
	Hooks fs.FS
	// Shims are the programs that go through the launch script even when make or a script calls them.
	Shims []string
	// Environment returns shell statements, each ending in "; ", that every command of any check begins with.
	Environment func(x *Execution) string
	// Reporting is like Environment, for the test commands that can reach the hooks.
	Reporting func(x *Execution) string
	// Noise begins the lines of output that are meant for a reader of logs, not for people.
	Noise []string

	// ReportPrefix begins the names of the JUnit files that are read even when another runner has reported through a hook.
	ReportPrefix string
	// ClassSource finds the file of a class that a JUnit report in dir names.
	ClassSource func(tree fs.FS, dir, class string) string
	// FrameworkFrames begin the lines of a JUnit report's stack traces that say nothing of the project.
	FrameworkFrames []string
	// InnermostLast lists the extensions of the source files whose stack traces end with the place of the fault.
	InnermostLast []string

	// Obstacles are phrases with which the tools say that they cannot fetch or find something outside the tree.
	Obstacles []string
	// MissingFilePhrases are the tools' own ways, in lower case, of saying that a file or a module is not there.
	MissingFilePhrases []string
	// CoverageShortfalls are the phrases, in lower case, with which a tool says that a run missed a coverage threshold.
	CoverageShortfalls []string
	// CoverageTools are the programs that measure coverage and lack "cov" in their names.
	CoverageTools []string
	// ProbesMayHide are words, in lower case, that a check's command or settings hold if probes could make it pass where it would
	// fail, as by shifting a share of covered lines.
	ProbesMayHide []string
	// CoverageSwitches are words, in lower case, with which settings have a runner measure coverage although its command does not ask.
	CoverageSwitches []string
	// IsFetchFailure recognises such a line that is less distinct. It is believed of a test's output,
	// and of a command's only if that has a known runner.
	IsFetchFailure func(line string) bool
	// MissingDependency says which declared package an output shows not to be installed, as a phrase.
	// It says nothing where the tree's own code could be at fault.
	MissingDependency func(p Place, output string) string
	// MissingForSkip is like MissingDependency for the reason of a skip, and names only a package that is not optional.
	MissingForSkip func(p Place, reason string) string
	// Unstartable finds the program that the output of a test says it could not start.
	Unstartable func(output string) string
}

// Runner describes one test runner. Every field but Name and Recognise may be left out.
type Runner struct {
	// Name is the value of Check.Runner.
	Name string
	// Recognise reports whether a program starts this runner, and counts the arguments that come before the runner's own.
	Recognise func(program string, args []string) (skip int, ok bool)
	// Programs are those whose versions can change a result.
	Programs []string
	// Isolates is set if each unit gets a process or a context of its own.
	Isolates bool
	// KeepsCompiled is set if the runner uses Job.Compiled.
	KeepsCompiled bool
	// StartsSlowly is set if starting the runner takes longer than the tests of a few files.
	StartsSlowly bool
	// Traces is set if a probe can tell which unit is running.
	Traces bool
	// Filters is set if a selection only leaves tests out, so that it may name files which the command would not run.
	Filters bool
	// Extensions are those of the test files, if each such file is a unit.
	Extensions []string
	// Packages is set if a unit is the files directly in a folder, and tests are top-level functions there.
	Packages bool
	// NoTestsCode is how the runner exits when it finds no test, unless that is 0.
	NoTestsCode int
	// HidesFailure is set if the runner, once instrumented, exits 0 although tests failed.
	HidesFailure bool
	// WritesJUnit is set if results come from JUnit files in the tree. Those in Execution.ResultsDir are always read.
	WritesJUnit bool

	// Adopt turns a call in one of the project's tasks into a check's. It refuses a call that runs no tests, such as a benchmark.
	Adopt func(c Call) (Adoption, bool)
	// Instrument returns the edits that make a call report. Without it, that is Execution.Launch.
	Instrument func(x *Execution, c Call) []Edit
	// ReadLog reads the files in Execution.ResultsDir whose extension is the runner's name.
	ReadLog func(found *Results, log io.Reader)
	// Listen returns a reader for what a test run prints.
	Listen func(x *Execution) Listener
	// HasUnit reports whether the tree has a unit. Without it, the unit's path must exist.
	HasUnit func(tree fs.FS, unit string) bool
	// ListTests finds, without running anything, all that a check in dir can select by name. It may list more than tests.
	ListTests func(tree fs.FS, dir string) []Test
	// Narrow works out how to run only what was chosen, if that can be done.
	Narrow func(ctx context.Context, x *Execution, c Call, chosen Choice) (Narrowing, bool)
	// RunRemaining returns, as edits, the further runs of the command that reach the tests which a crash or a build failure
	// kept from running. It is asked after each round.
	RunRemaining func(ctx context.Context, x *Execution, c Call, last Round) [][]Edit
	// Warm returns a way to run tests many times without starting the runner anew, or nil.
	Warm func(x *Execution, c Call) Warm
	// StartsAfresh is set if each warm run loads the project's code again.
	StartsAfresh bool
	// TakesForUnit reports whether a call runs a file as a unit, where that is certain. It is not needed if Filters is set.
	TakesForUnit func(c Call, file string) (is, certain bool)
	// Affected gives the units that the changed files can affect: see Table.Affected.
	Affected func(ctx context.Context, x *Execution, c Call, changed []string) (units []string, ok bool)
}

// Round is the state of a test run after one or more passes, each of which ran the command once.
type Round struct {
	// Number counts from 0.
	Number int
	// Chosen is nil unless the run is narrowed.
	Chosen Choice
	Found  *Results
}

// Listener reads a test run's output for what its reports cannot tell.
type Listener interface {
	Read(line string)
	// AddTo is called once, after the reports have been read.
	AddTo(found *Results)
}

// Table is the kits of all ecosystems.
type Table []Kit

// Runner returns the runner of that name, or the zero value.
func (t Table) Runner(name string) Runner {
	_, found := t.lookUp(name)
	return found
}

func (t Table) lookUp(runner string) (Kit, Runner) {
	for _, kit := range t {
		for _, r := range kit.Runners {
			if r.Name == runner {
				return kit, r
			}
		}
	}
	return Kit{}, Runner{}
}

// any reports whether one of the kits matches.
func (t Table) any(matches func(Kit) bool) bool { return slices.ContainsFunc(t, matches) }

// isInstalledProgram reports whether a path leads to a program that an installed package brought, and not to the project's own.
func (t Table) isInstalledProgram(file string) bool {
	return t.any(func(kit Kit) bool { return ContainsAny(file, kit.ProgramPaths...) })
}

// isLibraryFile reports whether a source file belongs to an installed package.
func (t Table) isLibraryFile(file string) bool {
	return t.any(func(kit Kit) bool { return ContainsAny(file, kit.LibraryPaths...) })
}

// Named returns a Runner.Recognise for a runner that is a program of its own.
func Named(programs ...string) func(string, []string) (int, bool) {
	return func(program string, _ []string) (int, bool) { return 0, slices.Contains(programs, program) }
}
