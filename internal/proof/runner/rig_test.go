package runner

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tenon/tenon/internal/proc"
)

func TestMain(m *testing.M) {
	proc.Init()
	m.Run()
}

type files map[string]string

func (f files) tree() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o755}
	}
	return tree
}

func lacking(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing", what)
}

// project is a tree on disk, and a shell to run its checks in.
type project struct {
	*testing.T
	root, scratch string
	shell         *proc.Shell
}

// newProject writes the files under a folder whose name needs quoting.
func newProject(t *testing.T, f files, programs ...string) *project {
	t.Helper()
	t.Parallel()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			lacking(t, program)
		}
	}
	p := &project{T: t, root: filepath.Join(t.TempDir(), "my tree"), scratch: filepath.Join(t.TempDir(), "my scratch")}
	p.must(os.CopyFS(p.root, f.tree()))
	p.must(os.Mkdir(p.scratch, 0o700))
	p.shell = proc.NewShell(proc.ShellOptions{Env: append(os.Environ(), "GOPROXY=off", "GOFLAGS=", "CARGO_NET_OFFLINE=true", "RUST_TEST_THREADS=2",
		"GOLANGCI_LINT_CACHE="+t.TempDir())})
	t.Cleanup(func() { _ = p.shell.Close() })
	return p
}

func (p *project) withNodeModules() *project {
	p.Helper()
	modules := os.Getenv("TENON_TEST_NODE_MODULES")
	if modules == "" {
		lacking(p.T, "TENON_TEST_NODE_MODULES")
	}
	p.must(os.Symlink(modules, filepath.Join(p.root, "node_modules")))
	return p
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) write(name, text string) {
	p.Helper()
	p.must(os.WriteFile(filepath.Join(p.root, name), []byte(text), 0o644))
}

// job is for a command, or without one for the first check of that kind that is detected.
func (p *project) job(kind Kind, command string) Job {
	p.Helper()
	checks := Declare(os.DirFS(p.root), kind, ".", command)
	if command == "" {
		checks = Detect(os.DirFS(p.root))
	}
	at := slices.IndexFunc(checks, func(c Check) bool { return c.Kind == kind })
	if at < 0 {
		p.Fatalf("no %s check among %v", kind, checks)
	}
	return Job{Check: checks[at], Shell: p.shell, Root: p.root, Scratch: p.scratch}
}

func (p *project) run(job Job) Result {
	p.Helper()
	result, err := Run(p.Context(), job)
	p.must(err)
	data, err := json.Marshal(result)
	p.must(err)
	if containsAny(string(data), p.root, p.scratch) {
		p.Errorf("the result holds an absolute path: %s", data)
	}
	return result
}

func (p *project) test(command string) Result {
	p.Helper()
	return p.run(p.job(KindTest, command))
}

func (p *project) only(command string, s Selection) Result {
	p.Helper()
	job := p.job(KindTest, command)
	job.Select = s
	result := p.run(job)
	if !result.Narrowed {
		p.Errorf("the selection %v was not honoured", s)
	}
	return result
}

func outline(r Result) []string {
	var lines []string
	for _, t := range r.Tests {
		lines = append(lines, string(t.Status)+" "+t.Unit+" "+t.Name)
	}
	for _, b := range r.Broken {
		lines = append(lines, strings.TrimSpace("broken "+b.Unit))
	}
	return lines
}

// expect checks a result's tests and breakages, in any order.
func expect(t testing.TB, r Result, want ...string) {
	t.Helper()
	diff := cmp.Diff(want, outline(r), cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare))
	if diff != "" || !r.ByTest || r.NotSetUp != "" {
		t.Errorf("by test %v, not set up %q (-want +got):\n%s\n%+v\n%s", r.ByTest, r.NotSetUp, diff, r.Broken, r.Output)
	}
}

// expectFailure checks where a test is written and what it said.
func expectFailure(t testing.TB, r Result, name, file string, line int, message string) {
	t.Helper()
	at := slices.IndexFunc(r.Tests, func(test Test) bool { return test.Name == name })
	if at < 0 {
		t.Fatalf("%s is not among %q", name, outline(r))
	}
	if got := r.Tests[at]; got.File != file || got.Line != line || !strings.Contains(got.Output, message) {
		t.Errorf("got %+v, want %s:%d saying %q", got, file, line, message)
	}
}

func expectNotSetUp(t testing.TB, r Result, reason string) {
	t.Helper()
	if !strings.Contains(r.NotSetUp, reason) || len(r.Broken) > 0 {
		t.Errorf("got %+v, want it not set up because of %q", r, reason)
	}
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
