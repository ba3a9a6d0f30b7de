// Package runnertest runs checks in small projects on disk, with the real tools, for the tests of the ecosystems.
package runnertest

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// Summary describes each check in a line.
func Summary(checks []runner.Check) []string {
	var lines []string
	for _, c := range checks {
		line := fmt.Sprintf("%s/%s in %s: %s", c.Kind, c.Runner, c.Dir, strings.Replace(c.Command, "python ", "python3 ", 1))
		if c.Prepare != "" {
			line += " after " + c.Prepare
		}
		if len(c.Scripts) > 0 {
			line += " through " + strings.Join(c.Scripts, ",")
		}
		lines = append(lines, line)
	}
	return lines
}

// Main is the TestMain of a package that runs checks.
func Main(m *testing.M) {
	proc.Init()
	m.Run()
}

// Files are contents by path.
type Files map[string]string

// Tree holds the files in memory.
func (f Files) Tree() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o755}
	}
	return tree
}

// Lacking skips a test that needs what the machine lacks, or fails it where CI is true.
func Lacking(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing", what)
}

// Project is a tree on disk, and a shell to run its checks in.
type Project struct {
	*testing.T
	Root, scratch string
	shell         *proc.Shell
}

// NewProject writes the files under a folder whose name needs quoting. With -short it skips the test.
func NewProject(t *testing.T, f Files, programs ...string) *Project {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs outside programs")
	}
	t.Parallel()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Lacking(t, program)
		}
	}
	p := &Project{T: t, Root: filepath.Join(t.TempDir(), "my tree"), scratch: filepath.Join(t.TempDir(), "my scratch")}
	p.Must(os.CopyFS(p.Root, f.Tree()))
	p.Must(os.Mkdir(p.scratch, 0o700))
	p.openShell()
	return p
}

func (p *Project) openShell(settings ...string) {
	offline := []string{"GOPROXY=off", "GOFLAGS=", "CARGO_NET_OFFLINE=true", "RUST_TEST_THREADS=2", "GOLANGCI_LINT_CACHE=" + p.TempDir()}
	shell := proc.NewShell(proc.ShellOptions{Env: slices.Concat(os.Environ(), offline, settings)})
	p.Cleanup(func() { _ = shell.Close() })
	p.shell = shell
}

// Needing is for what the PATH cannot show, such as a library: the machine lacks it unless each probe, a shell command, succeeds.
func (p *Project) Needing(probes ...string) *Project {
	p.Helper()
	for _, probe := range probes {
		exit, err := p.shell.Run(p.Context(), proc.Command{Script: probe, Dir: p.scratch})
		p.Must(err)
		if exit.Code != 0 {
			Lacking(p.T, "what `"+probe+"` looks for")
		}
	}
	return p
}

// WithPythonTools puts $TENON_TEST_PYTHON first on the PATH: the programs of an environment, which must have the modules.
func (p *Project) WithPythonTools(modules ...string) *Project {
	p.Helper()
	programs := os.Getenv("TENON_TEST_PYTHON")
	if programs == "" {
		Lacking(p.T, "TENON_TEST_PYTHON")
	}
	p.openShell("PATH=" + programs + string(os.PathListSeparator) + os.Getenv("PATH"))
	return p.Needing("python3 -c " + runner.Quote("import "+strings.Join(modules, ", ")))
}

// WithNodeModules gives the project the packages in $TENON_TEST_NODE_MODULES, among which must be those named.
func (p *Project) WithNodeModules(packages ...string) *Project {
	p.Helper()
	modules := os.Getenv("TENON_TEST_NODE_MODULES")
	if modules == "" {
		Lacking(p.T, "TENON_TEST_NODE_MODULES")
	}
	for _, name := range packages {
		if !runner.Exists(os.DirFS(modules), name) {
			Lacking(p.T, "the package "+name)
		}
	}
	p.Must(os.Symlink(modules, filepath.Join(p.Root, "node_modules")))
	return p
}

// Must ends the test on an error.
func (p *Project) Must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// Write replaces a file.
func (p *Project) Write(name, text string) {
	p.Helper()
	p.Must(os.WriteFile(filepath.Join(p.Root, name), []byte(text), 0o644))
}

// Job is for a command, or without one for the first check of that kind that is detected.
func (p *Project) Job(kind runner.Kind, command string) runner.Job {
	p.Helper()
	checks := ecosystem.Declare(os.DirFS(p.Root), kind, ".", command)
	if command == "" {
		checks = ecosystem.Detect(os.DirFS(p.Root))
	}
	at := slices.IndexFunc(checks, func(c runner.Check) bool { return c.Kind == kind })
	if at < 0 {
		p.Fatalf("no %s check among %v", kind, checks)
	}
	return runner.Job{Check: checks[at], Shell: p.shell, Root: p.Root, Scratch: p.scratch}
}

// RunJob runs a job, and checks that its result holds no path of this run.
func (p *Project) RunJob(job runner.Job) runner.Result {
	p.Helper()
	result, err := ecosystem.Run(p.Context(), job)
	p.Must(err)
	data, err := json.Marshal(result)
	p.Must(err)
	if runner.ContainsAny(string(data), p.Root, p.scratch) {
		p.Errorf("the result holds an absolute path: %s", data)
	}
	return result
}

// Test runs a test command, or without one the first that is detected.
func (p *Project) Test(command string) runner.Result {
	p.Helper()
	return p.RunJob(p.Job(runner.KindTest, command))
}

// Only is Test with a selection, which must be honoured.
func (p *Project) Only(command string, s runner.Selection) runner.Result {
	p.Helper()
	job := p.Job(runner.KindTest, command)
	job.Select = s
	result := p.RunJob(job)
	if !result.Narrowed {
		p.Errorf("the selection %v was not honoured", s)
	}
	return result
}

func outline(r runner.Result) []string {
	var lines []string
	for _, t := range r.Tests {
		lines = append(lines, string(t.Status)+" "+t.Unit+" "+t.Name)
	}
	for _, b := range r.Broken {
		lines = append(lines, strings.TrimSpace("broken "+b.Unit))
	}
	return lines
}

// Expect checks a result's tests and breakages, in any order.
func Expect(t testing.TB, r runner.Result, want ...string) {
	t.Helper()
	diff := cmp.Diff(want, outline(r), cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare))
	if diff != "" || !r.ByTest || r.NotSetUp != "" {
		t.Errorf("by test %v, not set up %q (-want +got):\n%s\n%+v\n%s", r.ByTest, r.NotSetUp, diff, r.Broken, r.Output)
	}
}

// ExpectFailure checks where a test is written and what it said.
func ExpectFailure(t testing.TB, r runner.Result, name, file string, line int, message string) {
	t.Helper()
	at := slices.IndexFunc(r.Tests, func(test runner.Test) bool { return test.Name == name })
	if at < 0 {
		t.Fatalf("%s is not among %q", name, outline(r))
	}
	if got := r.Tests[at]; got.File != file || got.Line != line || !strings.Contains(got.Output, message) {
		t.Errorf("got %+v, want %s:%d saying %q", got, file, line, message)
	}
}

// ExpectNotSetUp checks that a run was kept from starting, and why.
func ExpectNotSetUp(t testing.TB, r runner.Result, reason string) {
	t.Helper()
	if !strings.Contains(r.NotSetUp, reason) || len(r.Broken) > 0 {
		t.Errorf("got %+v, want it not set up because of %q", r, reason)
	}
}

// Same compares two values, taking empty and nil for equal.
func Same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// FuzzLog checks that whatever a log of that name holds, each test has a status, a bounded output and a name of its own.
// The log is read as if it came from a run in /tree, which holds the files.
func FuzzLog(f *testing.F, tree Files, name, seed string) {
	job := runner.Job{Check: runner.Check{Dir: "."}, Root: "/tree", Files: tree.Tree()}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, text string) {
		tests, _ := ecosystem.Kits().ReadLog(job, name, strings.NewReader(text))
		if text == seed && len(tests) == 0 {
			t.Error("no test was read from the seed")
		}
		seen := map[[2]string]bool{}
		for _, test := range tests {
			key := [2]string{test.Unit, test.Name}
			hasStatus := slices.Contains([]runner.Status{runner.Passed, runner.Failed, runner.Skipped}, test.Status)
			if seen[key] || len(test.Output) > runner.MaxMessage || !hasStatus {
				t.Errorf("got %+v", test)
			}
			seen[key] = true
		}
	})
}

// Obstacles gives a result's obstacles by the name of the test, or of the broken unit.
func Obstacles(r runner.Result) map[string]string {
	found := map[string]string{}
	for _, t := range r.Tests {
		found[t.Name] = t.Obstacle
	}
	for _, b := range r.Broken {
		found[b.Unit] = b.Obstacle
	}
	maps.DeleteFunc(found, func(_, obstacle string) bool { return obstacle == "" })
	return found
}
