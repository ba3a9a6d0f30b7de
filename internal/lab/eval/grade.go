package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/site"
)

// Grader runs hidden tests, each time in a fresh sandbox and on a copy inside the state folder, which no agent can read.
type Grader struct {
	guard site.Guard
	// goCache stands in for the user's, where an agent could find the compiled tests and solutions.
	scratch, goCache string
	// testSlots limits how many test commands run at once.
	testSlots chan struct{}
}

// NewGrader returns a Grader, and clears away the copies that a crash left long ago.
func NewGrader(guard site.Guard, stateDir string) *Grader {
	home := filepath.Join(stateDir, evalsFolder)
	g := &Grader{guard, filepath.Join(home, "scratch"), filepath.Join(home, "go-cache"), make(chan struct{}, runtime.GOMAXPROCS(0))}
	if s := guard.Confiner.Kind(); s != sandbox.Namespaces && s != sandbox.Bubblewrap {
		g.testSlots = make(chan struct{}, 1) // the tests share a network, and could ask for the same port
	}
	entries, _ := os.ReadDir(g.scratch)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = deps.RemoveAll(filepath.Join(g.scratch, entry.Name())) // the next start tries again
		}
	}
	return g
}

// requiredTests lists the tests that a solution must pass. It is empty without a reference, or without results test by test.
type requiredTests []runner.Test

// Check says why a task cannot tell a solution from a failure on this machine.
func (g *Grader) Check(ctx context.Context, t *Task) error {
	_, err := g.findRequiredTests(ctx, t)
	return err
}

// HasSolution reports whether grading has a reference to go by.
func (t *Task) HasSolution() bool { return len(t.reference) > 0 }

// findRequiredTests returns the tests that the reference solution passes. It fails if the task cannot tell that solution from its starting tree.
func (g *Grader) findRequiredTests(ctx context.Context, t *Task) (requiredTests, error) {
	wanted, err := g.testReference(ctx, t)
	if err != nil {
		return nil, err
	}
	result, err := g.test(ctx, t, t.start)
	switch {
	case err != nil:
		return nil, err
	case result.NotSetUp != "" && !t.HasSolution():
		return nil, errors.New(result.NotSetUp)
	case result.Unprepared && t.setup != "" && !t.HasSolution():
		return nil, fmt.Errorf("its setup fails on the starting tree: %s. If only the work can mend that, add a solution/", tailOf(result.Output))
	case wanted.whyUnsolved(result) == "":
		return nil, errors.New("its hidden tests pass on the starting tree")
	}
	return wanted, nil
}

func (g *Grader) testReference(ctx context.Context, t *Task) (wanted requiredTests, err error) {
	if !t.HasSolution() {
		return nil, nil
	}
	result, err := g.test(ctx, t, t.start.overlaidWith(t.reference))
	if err != nil {
		return nil, err
	}
	if why := wanted.whyUnsolved(result); why != "" {
		return nil, fmt.Errorf("its reference solution does not pass here: %s", why)
	}
	for _, test := range result.Tests {
		// Rust keeps tests beside the code. Those in the reference's own files are not required of another solution.
		_, unitInReference := t.reference[test.Unit]
		_, fileInReference := t.reference[test.File]
		if test.Status == runner.Passed && test.Parent == "" && !unitInReference && !fileInReference {
			wanted = append(wanted, test)
		}
	}
	return wanted, nil
}

// grade returns why the work does not solve the task, or "". An error means that this cannot be told.
func (g *Grader) grade(ctx context.Context, t *Task, wanted requiredTests, work files) (string, error) {
	result, err := g.test(ctx, t, work)
	if err != nil {
		return "", err
	}
	why := wanted.whyUnsolved(result)
	testsAnswered := len(result.Tests) > 0 && !result.TimedOut
	if why == "" || testsAnswered {
		return why, nil
	}
	// No test gave an answer. That is the work's fault only if the machine can still run them.
	if !t.HasSolution() && result.NotSetUp != "" {
		return "", errors.New(result.NotSetUp)
	}
	if !t.HasSolution() && result.Unprepared {
		_, err = g.findRequiredTests(ctx, t)
		return why, err
	}
	_, err = g.testReference(ctx, t)
	return why, err
}

// whyUnsolved says why a result does not solve the task, or is empty if it does.
func (s requiredTests) whyUnsolved(r runner.Result) string {
	switch {
	case r.TimedOut:
		return "the tests ran out of time"
	case r.NotSetUp != "":
		return r.NotSetUp
	}
	passed := map[[2]string]bool{}
	var missed []string
	for _, test := range r.Tests {
		if test.Status == runner.Passed {
			passed[[2]string{test.Unit, test.Name}] = true
		} else if test.Status == runner.Failed && len(s) == 0 {
			missed = append(missed, test.Name)
		}
	}
	for _, test := range s {
		if !passed[[2]string{test.Unit, test.Name}] {
			missed = append(missed, test.Name)
		}
	}
	switch {
	case len(s) > 0 && missed == nil:
		return ""
	case len(r.Broken) > 0:
		return "the tests broke: " + tailOf(r.Broken[0].Output)
	case missed != nil:
		return prose.Count(len(missed), "hidden test") + " did not pass: " + prose.Line(strings.Join(missed, ", "), 200)
	case r.ExitCode != 0:
		return fmt.Sprintf("the tests exited with %d: %s", r.ExitCode, tailOf(r.Output))
	case r.ByTest && len(passed) == 0:
		return "no test ran"
	}
	return ""
}

// tailOf returns the last 300 characters of some output, on one line.
func tailOf(output string) string {
	text := []rune(strings.Join(strings.Fields(output), " "))
	return string(text[max(0, len(text)-300):])
}

// toGrade is the work with the hidden tests in the place of all others, whose names could clash with theirs.
// What decides how tests run is put back as it was at the start.
func (t *Task) toGrade(work files) files {
	notWork := hasRole(source.Test, source.Fixture, source.Harness)
	code := work.where(func(name string) bool { return !notWork(name) })
	harness := t.start.where(hasRole(source.Fixture, source.Harness))
	return code.overlaidWith(harness).overlaidWith(t.hidden)
}

// layOut writes the tree to grade. The checks are read from the starting tree, so that the agent's package scripts do not count.
func (t *Task) layOut(root string, work files) ([]runner.Check, error) {
	if err := t.toGrade(t.start).writeTo(root); err != nil {
		return nil, err
	}
	checks := ecosystem.Declare(os.DirFS(root), runner.KindTest, ".", t.command)
	return checks, cmp.Or(os.RemoveAll(root), t.toGrade(work).writeTo(root))
}

func (g *Grader) test(ctx context.Context, t *Task, work files) (result runner.Result, err error) {
	select {
	case g.testSlots <- struct{}{}:
		defer func() { <-g.testSlots }()
	case <-ctx.Done():
		return result, ctx.Err()
	}
	if err := os.MkdirAll(g.scratch, 0o700); err != nil {
		return result, err
	}
	dir, err := os.MkdirTemp(g.scratch, "")
	if err != nil {
		return result, err
	}
	defer func() { _ = deps.RemoveAll(dir) }() // NewGrader clears what is left
	// Exercism's CMake files take their name from the folder's.
	root := filepath.Join(dir, "tree", filepath.Base(t.dir))
	results := filepath.Join(dir, "results")
	checks, err := t.layOut(root, work)
	if err := cmp.Or(err, os.Mkdir(results, 0o700)); err != nil {
		return result, fmt.Errorf("copy the work: %w", err)
	}
	box, err := g.guard.Confiner.Open(sandbox.Area{
		Root: root, Writable: []string{results, g.goCache},
		Env: []string{"GOCACHE=" + g.goCache, "GOWORK=off", "CARGO_TARGET_DIR=" + filepath.Join(root, "target"), "CCACHE_DISABLE=1"},
	})
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	for i, check := range checks {
		if i == 0 && t.setup != "" {
			check.Prepare = t.setup
		}
		part, err := ecosystem.Run(ctx, runner.Job{Check: check, Shell: box.Shell, Root: root, Scratch: results, Timeout: t.timeout})
		if err != nil {
			return result, err
		}
		result = g.mergeResults(result, part)
	}
	return result, ctx.Err()
}

// mergeResults adds up the results of a command's parts, and masks what may be shown of them.
func (g *Grader) mergeResults(a, b runner.Result) runner.Result {
	for i := range b.Broken {
		b.Broken[i].Output = g.guard.Mask(b.Broken[i].Output)
	}
	return runner.Result{
		ExitCode:   cmp.Or(a.ExitCode, b.ExitCode),
		TimedOut:   a.TimedOut || b.TimedOut,
		NotSetUp:   cmp.Or(a.NotSetUp, g.guard.Mask(b.NotSetUp)),
		Unprepared: a.Unprepared || b.Unprepared,
		ByTest:     a.ByTest || b.ByTest,
		Tests:      slices.Concat(a.Tests, b.Tests),
		Broken:     slices.Concat(a.Broken, b.Broken),
		Output:     a.Output + g.guard.Mask(b.Output),
	}
}
