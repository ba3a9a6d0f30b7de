package runner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/proc"
)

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
	Select  Selection
	// Timeout covers Prepare and the command together. Zero means no limit.
	Timeout time.Duration
}

// place describes a run of the job whose own files lie in scratch.
func (j Job) place(scratch string) place {
	p := newPlace(j.Root, j.Check.Dir, scratch)
	if j.Files != nil {
		p.tree = j.Files
	}
	return p
}

// execution is the state of one Run.
type execution struct {
	place
	job   Job
	calls []call
	// wrapped is set if runners may be started where the command's text does not show it.
	wrapped bool
	// scratch is this run's own folder.
	scratch  string
	deadline time.Time
	console  *console
	exit     proc.Exit
}

func newExecution(job Job) *execution {
	x := &execution{place: job.place(job.Scratch), job: job, calls: readCalls(job.Check.Command)}
	x.wrapped = len(runnerCalls(x.calls)) == 0 || slices.ContainsFunc(x.calls, mayHideRunner)
	x.console = &console{output: tail{limit: maxOutput}}
	if job.Timeout > 0 {
		x.deadline = time.Now().Add(job.Timeout)
	}
	return x
}

func mayHideRunner(c call) bool {
	return c.runner == "" && (oneOf(c.name(), "make", "just", "task", "sh", "bash", "npm", "pnpm", "yarn", "tox", "gotestsum") || strings.Contains(c.words[c.program].text, "/"))
}

// Run runs a check, never from a test cache. Whatever the command does is told in the Result:
// an error means that ctx ended, or that the Shell or the scratch folder cannot be used.
func Run(ctx context.Context, job Job) (Result, error) {
	x := newExecution(job)
	if !exists(x.tree, x.dir) {
		// A module that is gone has no tests, which is for the caller to notice.
		return Result{ByTest: job.Check.Kind == KindTest, Output: "the folder " + x.dir + " does not exist"}, ctx.Err()
	}
	var err error
	if x.scratch, err = os.MkdirTemp(job.Scratch, "run"); err != nil {
		return Result{}, fmt.Errorf("make a folder for the check's results: %w", err)
	}
	defer func() { _ = os.RemoveAll(x.scratch) }()
	x.place = job.place(x.scratch)
	if job.Check.Kind != KindTest {
		x.console.complaints = newComplaintReader(x.place)
	}
	if job.Check.Prepare != "" {
		if err := x.execute(ctx, job.Check.Prepare); err != nil {
			return Result{}, err
		}
		if x.exit.Code != 0 {
			return x.unprepared(), nil
		}
	}
	if job.Check.Kind == KindTest {
		return x.runTests(ctx)
	}
	if err := x.execute(ctx, job.Check.Command); err != nil {
		return Result{}, err
	}
	result := x.result()
	result.Complaints = x.console.complaints.sorted()
	result.NotSetUp = x.whyNotSetUp(result)
	return result, nil
}

func (x *execution) result() Result {
	return Result{ExitCode: x.exit.Code, TimedOut: x.exit.TimedOut, Output: x.scrub(x.console.output.String())}
}

// unprepared is the result of a check whose Prepare failed.
func (x *execution) unprepared() Result {
	x.calls = readCalls(x.job.Check.Prepare)
	result := x.result()
	result.Unprepared = true
	if x.console.complaints != nil {
		result.Complaints = x.console.complaints.sorted()
	}
	if result.NotSetUp = x.whyNotSetUp(result); result.NotSetUp == "" && !result.TimedOut && x.job.Check.Kind == KindTest {
		found := newResults(x.place)
		found.addBroken(Breakage{Output: result.Output})
		result.Broken, result.ByTest = found.broken, x.job.Check.Runner != ""
	}
	return result
}

// execute runs a script in the check's folder. The first failure among several scripts stands.
func (x *execution) execute(ctx context.Context, script string) error {
	out := &lineWriter{each: x.console.read}
	exit, err := x.shell(ctx, script, out, out)
	out.flush()
	if x.exit.Code == 0 || exit.TimedOut {
		x.exit = exit
	}
	return err
}

func (x *execution) shell(ctx context.Context, script string, stdout, stderr io.Writer) (proc.Exit, error) {
	// The check's folder may exist only inside the sandbox, so the script enters it.
	enter := "cd " + quote("./"+x.dir) + " || exit; "
	command := proc.Command{Script: enter + x.environment() + script, Dir: x.job.Root, Stdout: stdout, Stderr: stderr}
	if !x.deadline.IsZero() {
		if command.Timeout = time.Until(x.deadline); command.Timeout <= 0 {
			return proc.Exit{Code: proc.TimeoutCode, TimedOut: true}, nil
		}
	}
	return x.job.Shell.Run(ctx, command)
}

func (x *execution) uses(runner string) bool {
	return x.job.Check.Runner == runner || slices.ContainsFunc(x.calls, func(c call) bool { return c.runner == runner })
}

// maxRounds bounds how often a run is taken up again, after a crash or a build failure hid other tests.
const maxRounds = 8

func (x *execution) runTests(ctx context.Context) (Result, error) {
	hooks, err := x.installHooks()
	if err != nil {
		return Result{}, fmt.Errorf("write the runners' hooks: %w", err)
	}
	onJVM := x.uses(maven) || x.uses(gradle)
	var before map[string]stamp
	if x.wrapped || onJVM {
		before = xmlFiles(x.tree)
	}
	if x.wrapped {
		x.console.tap = &tapReader{}
	}
	if onJVM {
		x.console.complaints = newComplaintReader(x.place)
	}
	chosen := choose(x.job.Select)
	plan, narrowed := x.narrow(ctx, chosen)
	if !narrowed {
		plan, chosen = onePass(), nil
	}
	found := newResults(x.place)
	for round, passes := 0, plan.passes; len(passes) > 0 && round < maxRounds; round++ {
		if err := x.runPasses(ctx, hooks, passes, found); err != nil {
			return Result{}, err
		}
		if passes = x.goSurvivors(found, chosen); round == 0 && !narrowed {
			passes = append(passes, x.cargoSurvivors(ctx, found)...)
		}
	}
	x.readReports(found, before)
	result := x.testResult(found)
	if narrowed {
		plan.trim(&result, chosen)
	}
	return result, ctx.Err()
}

func (x *execution) runPasses(ctx context.Context, hooks string, passes [][]edit, found *results) error {
	for _, edits := range passes {
		if err := x.execute(ctx, hooks+applyEdits(x.job.Check.Command, slices.Concat(x.instrument(), edits))); err != nil {
			return err
		}
	}
	readers := map[string]func(io.Reader){".go": found.readGo, ".cargo": found.readCargo, ".records": found.readRecords}
	entries, _ := os.ReadDir(x.resultsDir())
	for _, entry := range entries {
		if read := readers[path.Ext(entry.Name())]; read != nil {
			readRegular(os.DirFS(x.resultsDir()), entry.Name(), read)
			_ = os.Remove(filepath.Join(x.resultsDir(), entry.Name()))
		}
	}
	return nil
}

// readRegular reads a file that a command wrote, unless it is a link, which could lead out of the sandbox, or a pipe, which could block.
func readRegular(folder fs.FS, name string, read func(io.Reader)) {
	if info, err := fs.Lstat(folder, name); err != nil || !info.Mode().IsRegular() {
		return
	}
	if file, err := folder.Open(name); err == nil {
		defer file.Close()
		read(file)
	}
}

// readReports reads JUnit XML and TAP. A runner that has reported through a hook may have written those too, so then only the JVM's are read.
func (x *execution) readReports(found *results, before map[string]stamp) {
	if before == nil {
		return
	}
	unit, hooked := x.dir, len(found.tests)+len(found.broken) > 0
	if scripts := x.job.Check.Scripts; len(scripts) == 1 && !isMakefile(scripts[0]) {
		unit = scripts[0]
	}
	if !hooked {
		readRegular(os.DirFS(x.resultsDir()), fallbackReport, func(in io.Reader) { found.readJUnit(in, x.dir, unit) })
	}
	after := xmlFiles(x.tree)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if after[name] != before[name] && (!hooked || strings.HasPrefix(path.Base(name), "TEST-")) {
			readRegular(x.tree, name, func(in io.Reader) { found.readJUnit(in, path.Dir(name), unit) })
		}
	}
	if len(found.tests) == 0 {
		found.readJUnit(&x.console.junit, x.dir, unit)
	}
	if len(found.tests) == 0 && x.console.tap != nil {
		x.console.tap.addTo(found, unit)
	}
	if x.console.complaints != nil {
		found.addJVMBreakages(x.console)
	}
}

// noTestsCode is how pytest and unittest exit when they find no test.
const noTestsCode = 5

func (x *execution) testResult(found *results) Result {
	result := x.result()
	result.Output = lastPart(x.scrub(found.log.String())+"\n"+result.Output, maxOutput)
	// A wrapper's script that merely started Python has not shown that it reports its tests.
	result.ByTest = !x.wrapped || len(found.tests)+len(found.broken) > 0 || found.byTest && (x.job.Check.Runner != "" || x.console.tap.certain)
	result.Tests, result.Broken = found.sorted()
	if result.NotSetUp = x.whyNotSetUp(result); result.NotSetUp != "" {
		result.ByTest, result.Tests, result.Broken = false, nil, nil
		return result
	}
	foundNone := result.ExitCode == noTestsCode && (x.uses(pytest) || x.uses(unittest))
	if result.ByTest && len(result.Tests)+len(result.Broken) == 0 && result.ExitCode != 0 && !result.TimedOut && !foundNone {
		found.addBroken(Breakage{Output: result.Output})
		result.Broken = found.broken
	}
	if x.uses(maven) && (len(result.Broken) > 0 || slices.ContainsFunc(result.Tests, func(t Test) bool { return t.Status == Failed })) {
		// Maven was told to go on past failures, which also makes it exit 0.
		result.ExitCode = cmp.Or(result.ExitCode, 1)
	}
	return result
}
