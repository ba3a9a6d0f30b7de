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

	"github.com/tenon/tenon/internal/files/stamp"
)

// maxRounds bounds how often a run is taken up again, after a crash or a build failure hid other tests.
const maxRounds = 8

// runTests runs a test check, in as many rounds as it takes to reach every test, and gathers what was reported.
func (x *Execution) runTests(ctx context.Context) (Result, error) {
	var err error
	if x.hooks, err = x.installHooks(); err != nil {
		return Result{}, fmt.Errorf("write the runners' hooks: %w", err)
	}
	var before map[string]stamp.Stamp
	if x.Wrapped || x.usesAny(func(r Runner) bool { return r.WritesJUnit }) {
		before = xmlFiles(x.Tree)
	}
	if x.Wrapped {
		x.console.tap = &tapReader{}
	}
	for _, r := range x.runners() {
		if r.Listen != nil {
			x.console.listeners = append(x.console.listeners, r.Listen(x))
		}
	}
	chosen := choose(x.Job.Select)
	plan, narrowed := x.narrow(ctx, chosen)
	if !narrowed {
		plan = OnePass()
		chosen = nil
	}
	found := x.table.newResults(x.Place)
	passes := plan.Passes
	for round := 0; len(passes) > 0 && round < maxRounds; round++ {
		if err := x.runPasses(ctx, passes, found); err != nil {
			return Result{}, err
		}
		passes = x.remainingPasses(ctx, Round{Number: round, Chosen: chosen, Found: found})
		found.Crashed = nil
	}
	x.readReports(found, before)
	for _, listener := range x.console.listeners {
		listener.AddTo(found)
	}
	result := x.testResult(found)
	result.Hits = x.readHits()
	if narrowed {
		plan.trim(&result, chosen)
	}
	return result, ctx.Err()
}

// runPasses runs the command once for each list of edits, and then reads its logs.
func (x *Execution) runPasses(ctx context.Context, passes [][]Edit, found *Results) error {
	for _, edits := range passes {
		command := ApplyEdits(x.Job.Check.Command, slices.Concat(x.instrument(), x.copyPipedTAP(), edits))
		if err := x.Execute(ctx, x.hooks+command); err != nil {
			return err
		}
	}
	x.readLogs(found)
	return nil
}

// readLogs reads and removes the logs that the hooks left.
func (x *Execution) readLogs(found *Results) {
	entries, _ := os.ReadDir(x.ResultsDir())
	for _, entry := range entries {
		if read := x.table.logReader(entry.Name()); read != nil {
			ReadRegular(os.DirFS(x.ResultsDir()), entry.Name(), func(in io.Reader) { read(found, in) })
			_ = os.Remove(filepath.Join(x.ResultsDir(), entry.Name()))
		}
	}
}

// ReadRegular reads a file that a command wrote, unless it is a link, which could lead out of the sandbox, or a pipe, which could block.
func ReadRegular(folder fs.FS, name string, read func(io.Reader)) {
	if info, err := fs.Lstat(folder, name); err != nil || !info.Mode().IsRegular() {
		return
	}
	if file, err := folder.Open(name); err == nil {
		defer file.Close()
		read(file)
	}
}

// logReader returns the reader of a file that a hook left, if it has one.
func (t Table) logReader(name string) func(*Results, io.Reader) {
	extension := strings.TrimPrefix(path.Ext(name), ".")
	if extension == "records" {
		return (*Results).readRecords
	}
	return t.Runner(extension).ReadLog
}

// readReports reads JUnit XML and TAP. A runner that has reported through a hook may have written those too, so then
// only the files with a kit's ReportPrefix are read. The tree is searched only if it was listed before the run.
func (x *Execution) readReports(found *Results, before map[string]stamp.Stamp) {
	unit := x.Dir
	hooked := len(found.Tests)+len(found.Broken) > 0
	if scripts := x.Job.Check.Scripts; len(scripts) == 1 && !strings.HasSuffix(strings.ToLower(scripts[0]), "makefile") {
		unit = scripts[0]
	}
	if !hooked {
		results := os.DirFS(x.ResultsDir())
		names, _ := fs.Glob(results, "*.xml") // the pattern is well formed
		for _, name := range names {
			ReadRegular(results, name, func(in io.Reader) { found.ReadJUnit(in, x.Dir, unit) })
		}
	}
	if before == nil {
		return
	}
	after := xmlFiles(x.Tree)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		isOwn := x.table.any(func(kit Kit) bool {
			return kit.ReportPrefix != "" && strings.HasPrefix(path.Base(name), kit.ReportPrefix)
		})
		if after[name] != before[name] && (!hooked || isOwn) {
			ReadRegular(x.Tree, name, func(in io.Reader) { found.ReadJUnit(in, path.Dir(name), unit) })
		}
	}
	if len(found.Tests) == 0 {
		found.ReadJUnit(&x.console.junit, x.Dir, unit)
	}
	if len(found.Tests) == 0 && x.console.tap != nil {
		x.readPipedTAP()
		x.console.tap.addTo(found, unit)
	}
}

// testResult makes the result of a test check from what was found, and corrects the exit codes that would mislead.
func (x *Execution) testResult(found *Results) Result {
	result := x.result()
	result.Output = LastPart(x.Scrub(found.Log.String())+"\n"+result.Output, MaxOutput)
	result.ByTest = x.reportsByTest(found)
	result.Tests, result.Broken = found.Sorted()
	result.NotSetUp = x.whyNotSetUp(result)
	if result.NotSetUp != "" {
		result.ByTest = false
		result.Tests = nil
		result.Broken = nil
		return result
	}

	foundNoTests := x.usesAny(func(r Runner) bool { return r.NoTestsCode == result.ExitCode })
	reportedNothing := result.ByTest && len(result.Tests)+len(result.Broken) == 0
	failed := result.ExitCode != 0 && !result.TimedOut && !foundNoTests
	if reportedNothing && failed {
		found.AddBroken(Breakage{Output: result.Output})
		result.Broken = found.Broken
	}
	if foundNoTests && !result.HasFailure() {
		result.ExitCode = 0
	}
	x.markObstacles(&result)
	if result.HasFailure() && x.usesAny(func(r Runner) bool { return r.HidesFailure }) {
		result.ExitCode = cmp.Or(result.ExitCode, 1)
	}
	return result
}

// reportsByTest reports whether the command gives results test by test, even if there were none this time.
func (x *Execution) reportsByTest(found *Results) bool {
	if !x.Wrapped || len(found.Tests)+len(found.Broken) > 0 {
		return true
	}
	// A hook leaves an empty report whenever a script starts an interpreter, so that alone shows nothing.
	return found.ByTest && (x.Job.Check.Runner != "" || x.console.tap.certain)
}
