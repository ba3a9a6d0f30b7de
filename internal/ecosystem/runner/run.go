package runner

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/sandbox/proc"
)

// Query runs a command that describes the project, and returns what it printed if it succeeded.
func (x *Execution) Query(ctx context.Context, script string) (*bytes.Buffer, bool) {
	var out bytes.Buffer
	exit, err := x.shell(ctx, script, &out, nil)
	return &out, err == nil && exit.Code == 0
}

// Job is one run of a check.
type Job struct {
	Check Check
	Shell Shell
	// Root is the absolute path at which the Shell's commands see the tree. Outside their sandbox, other files may lie there.
	Root string
	// Files is the tree as the commands see it. If it is nil, the tree is read at Root.
	Files fs.FS
	// Scratch is a folder outside Root that both the caller and the Shell can write. It can be used again.
	Scratch string
	// Compiled, if set, is a folder in which a runner finds code that earlier runs compiled. With AddsCompiled, this run adds to it.
	Compiled     string
	AddsCompiled bool
	Select       Selection
	// Probed is set if the tree's code has probes, whose hits are to be read.
	Probed bool
	// Mutant, if set, is the mutant that a switched tree is to run.
	Mutant *int
	// Timeout covers Prepare and the command together. Zero means no limit.
	Timeout time.Duration
}

// place describes a run of the job whose own files lie in scratch.
func (j Job) place(scratch string) Place {
	p := newPlace(j.Root, j.Check.Dir, scratch)
	if j.Files != nil {
		p.Tree = j.Files
	}
	return p
}

// Execution is the state of one Run.
type Execution struct {
	Place
	table Table
	Job   Job
	Calls []Call
	// Wrapped is set if runners may be started where the command's text does not show it.
	Wrapped bool
	// scratch is this run's own folder.
	scratch string
	// hooks is the shell that puts the hooks to use.
	hooks string
	// limitsMemory is set if any command may run a mutant.
	limitsMemory bool
	deadline     time.Time
	console      *console
	Exit         proc.Exit
}

func (t Table) newExecution(job Job) *Execution {
	x := &Execution{Place: job.place(job.Scratch), table: t, Job: job, Calls: t.ReadCalls(job.Check.Command)}
	x.Wrapped = len(CallsOfRunners(x.Calls)) == 0 || slices.ContainsFunc(x.Calls, t.mayHideRunner)
	x.console = t.newConsole()
	if job.Timeout > 0 {
		x.deadline = time.Now().Add(job.Timeout)
	}
	return x
}

// mayHideRunner reports whether a call is to a wrapper or a script, which could start a runner unseen.
func (t Table) mayHideRunner(c Call) bool {
	isWrapper := t.any(func(kit Kit) bool { return slices.Contains(kit.Wrappers, c.Name()) })
	return c.Runner == "" && (isWrapper || strings.Contains(c.Words[c.Program].Text, "/"))
}

// Run runs a check, never from a test cache. Whatever the command does is told in the Result:
// an error means that ctx ended, or that the Shell or the scratch folder cannot be used.
func (t Table) Run(ctx context.Context, job Job) (Result, error) {
	x := t.newExecution(job)
	if !Exists(x.Tree, x.Dir) {
		// A module that is gone has no tests, which is for the caller to notice.
		return Result{ByTest: job.Check.Kind == KindTest, Output: "the folder " + x.Dir + " does not exist"}, ctx.Err()
	}
	var err error
	if x.scratch, err = os.MkdirTemp(job.Scratch, "run"); err != nil {
		return Result{}, fmt.Errorf("make a folder for the check's results: %w", err)
	}
	defer func() { _ = os.RemoveAll(x.scratch) }()
	x.Place = job.place(x.scratch)
	if job.Check.Kind != KindTest {
		x.console.complaints = NewComplaintReader(x.Place)
	}
	if job.Check.Prepare != "" {
		if err := x.Execute(ctx, job.Check.Prepare); err != nil {
			return Result{}, err
		}
		if x.Exit.Code != 0 {
			return x.unprepared(), nil
		}
	}
	if job.Check.Kind == KindTest {
		return x.runTests(ctx)
	}
	if err := x.Execute(ctx, job.Check.Command); err != nil {
		return Result{}, err
	}
	result := x.result()
	result.Complaints = x.console.complaints.Sorted()
	result.NotSetUp = x.whyNotSetUp(result)
	if job.Check.Kind == KindLint {
		x.dropSubmoduleComplaints(&result)
	}
	return result, nil
}

// result returns what any kind of check gives: how it ended, and what it printed.
func (x *Execution) result() Result {
	return Result{ExitCode: x.Exit.Code, TimedOut: x.Exit.TimedOut, Output: x.Scrub(x.console.output.String())}
}

// unprepared is the result of a check whose Prepare failed.
func (x *Execution) unprepared() Result {
	x.Calls = x.table.ReadCalls(x.Job.Check.Prepare)
	result := x.result()
	result.Unprepared = true
	if x.console.complaints != nil {
		result.Complaints = x.console.complaints.Sorted()
	}
	result.NotSetUp = x.whyNotSetUp(result)
	if result.NotSetUp == "" && !result.TimedOut && x.Job.Check.Kind == KindTest {
		found := x.table.newResults(x.Place)
		found.AddBroken(Breakage{Output: result.Output})
		result.Broken = found.Broken
		result.ByTest = x.Job.Check.Runner != ""
	}
	return result
}

// Execute runs a script in the check's folder. The first failure among several scripts stands.
func (x *Execution) Execute(ctx context.Context, script string) error {
	out := &lineWriter{each: x.console.read, noise: x.console.noise}
	exit, err := x.shell(ctx, script, out, out)
	out.flush()
	if x.Exit.Code == 0 || exit.TimedOut {
		x.Exit = exit
	}
	return err
}

// shell runs a script in the check's folder, for at most the time that the job has left.
func (x *Execution) shell(ctx context.Context, script string, stdout, stderr io.Writer) (proc.Exit, error) {
	command := proc.Command{Script: x.enter() + script, Dir: x.Job.Root, Stdout: stdout, Stderr: stderr}
	if !x.deadline.IsZero() {
		command.Timeout = time.Until(x.deadline)
		if command.Timeout <= 0 {
			return timedOut, nil
		}
	}
	return x.Job.Shell.Run(ctx, command)
}

// enter returns the shell that every script begins with. The check's folder may exist only inside the sandbox, so the script enters it.
func (x *Execution) enter() string {
	return "cd " + Quote("./"+x.Dir) + " || exit; " + x.environment() + x.mutantEnvironment()
}

// Kits returns the kits of all ecosystems.
func (x *Execution) Kits() Table { return x.table }

// Output is the end of what the check's commands have printed.
func (x *Execution) Output() string { return x.console.output.String() }

// StartOver forgets the exit code and the output of passes that did not get as far as the project.
func (x *Execution) StartOver() {
	x.Exit = proc.Exit{}
	x.console.output = Tail{limit: MaxOutput}
	x.console.obstacle = ""
}

// Uses reports whether the check is known to start the runner.
func (x *Execution) Uses(runner string) bool {
	return x.Job.Check.Runner == runner || slices.ContainsFunc(x.Calls, func(c Call) bool { return c.Runner == runner })
}

// runners lists the runners that the check is known to start.
func (x *Execution) runners() []Runner {
	var used []Runner
	for _, kit := range x.table {
		for _, r := range kit.Runners {
			if x.Uses(r.Name) {
				used = append(used, r)
			}
		}
	}
	return used
}

// usesAny reports whether the check is known to start a runner that matches.
func (x *Execution) usesAny(matches func(Runner) bool) bool {
	return slices.ContainsFunc(x.runners(), matches)
}
