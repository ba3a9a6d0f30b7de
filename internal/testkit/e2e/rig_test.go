//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli"
	"github.com/tenon/tenon/internal/sandbox/proc"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// patience bounds every wait, so that a hang fails the test instead of the suite.
const patience = 3 * time.Minute

var (
	binary string
	// goEnv lets the projects under test share this machine's build cache.
	goEnv []string
)

func TestMain(m *testing.M) {
	// Many of these tests mostly wait. The command line, which is read later, overrides it.
	_ = flag.Set("test.parallel", fmt.Sprint(max(4, runtime.GOMAXPROCS(0))))
	flag.Parse()
	if testing.Short() {
		fmt.Println("skipped with -short: the end-to-end tests build the binary, and take minutes")
		return
	}
	dir, err := os.MkdirTemp("", "tenon-e2e-")
	if err == nil {
		err = errors.Join(os.Chmod(dir, 0o755), build(dir)) // some tests run the binary as another user
	}
	if detectsRaces() {
		goEnv = append(goEnv, raceOptions(dir))
	}
	code := 1
	if err == nil {
		code = m.Run()
		err = checkRaceReports(dir)
	}
	if err != nil {
		code = 1
		fmt.Fprintln(os.Stderr, err)
	}
	os.RemoveAll(dir)
	os.Exit(code)
}

func build(dir string) error {
	binary = filepath.Join(dir, "tenon")
	// Go keeps results by the test binary's content, so the product must be linked in for a change to it to void them.
	runtime.KeepAlive([]any{cli.Main, proc.Init})
	if given := os.Getenv("TENON_TEST_BINARY"); given != "" {
		binary = given
		return findGoCache()
	}
	cmd := exec.Command("go", "build", "-ldflags", "-s -w", "-o", binary, "../../../cmd/tenon")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if detectsRaces() {
		cmd.Args = slices.Insert(cmd.Args, 2, "-race")
		cmd.Env = append(cmd.Env, "CGO_ENABLED=1")
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build tenon: %w\n%s", err, out)
	}
	return findGoCache()
}

func findGoCache() error {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	goEnv = []string{"GOCACHE=" + strings.TrimSpace(string(cache)), "GOPROXY=off", "GOTOOLCHAIN=local", "CGO_ENABLED=0"}
	return err
}

func isFull() bool { return os.Getenv("TENON_TEST_FULL") != "" }

// sized picks the sample's size or the full one.
func sized(sample, full int) int {
	if isFull() {
		return full
	}
	return sample
}

// rig is a user's machine: a home, a project, and an environment that holds nothing of this process's.
type rig struct {
	testing.TB
	home, dir string
	env       []string
	reviewer  *atomic.Pointer[mt.Script]
	// serverLife lets its servers live longer than usual.
	serverLife time.Duration
	// beforeCommand, if set, is given each command of tenon's or git's before it starts.
	beforeCommand func(*exec.Cmd)
}

func newRig(t testing.TB, files map[string]string) *rig {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{TB: t, home: filepath.Join(base, "home"), dir: filepath.Join(base, "project"), reviewer: new(atomic.Pointer[mt.Script])}
	r.reviewsBy(func(*mt.Request) mt.Turn { return verdict("approve") })
	r.must(errors.Join(os.Mkdir(r.home, 0o755), os.Mkdir(r.dir, 0o755), os.Mkdir(filepath.Join(base, "tmp"), 0o755)))
	r.env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.home, "TENON_HOME=" + r.state(), "TMPDIR=" + filepath.Join(base, "tmp")}, goEnv...)
	for name, content := range files {
		r.write(name, content)
	}
	return r
}

// newRepo is a rig whose files are committed.
func newRepo(t testing.TB, files map[string]string) *rig {
	t.Helper()
	r := newRig(t, files)
	r.git("init", "-q", "-b", "main")
	r.commit()
	return r
}

func (r *rig) commit() {
	r.git("add", "-A")
	r.git("-c", "gc.auto=0", "-c", "user.name=test", "-c", "user.email=", "commit", "-q", "--allow-empty", "-m", "Work")
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) state() string { return filepath.Join(r.home, "state") }

func (r *rig) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.dir, name)
}

func (r *rig) write(name, content string) {
	r.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	r.must(os.WriteFile(r.path(name), []byte(content), 0o644))
}

// outside writes a file that is not part of the project, and returns its path.
func (r *rig) outside(name, content string) string {
	r.write(filepath.Join(r.home, name), content)
	return filepath.Join(r.home, name)
}

func (r *rig) configure(toml string) { r.outside("state/config.toml", toml) }

func (r *rig) read(name string) string {
	r.Helper()
	data, err := os.ReadFile(r.path(name))
	r.must(err)
	return string(data)
}

func (r *rig) exists(name string) bool {
	_, err := os.Lstat(r.path(name))
	return err == nil
}

func (r *rig) git(args ...string) string {
	r.Helper()
	cmd := exec.Command("git", args...)
	r.prepare(cmd)
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// served is a model's server. Its Requests are those of everyone but reviewers.
type served struct{ *mt.Server }

func (s served) Requests() []*mt.Request { return slices.DeleteFunc(s.Server.Requests(), isReview) }

func (s served) Reviews() []*mt.Request {
	return slices.DeleteFunc(s.Server.Requests(), func(r *mt.Request) bool { return !isReview(r) })
}

func isReview(r *mt.Request) bool { return r.Offers("verdict") }

func verdict(word string, more ...any) mt.Turn {
	return mt.Use("verdict", append([]any{"verdict", word, "summary", "Judged."}, more...)...)
}

// reviewsBy sets who plays the reviews, also once a model is serving. At first they approve, and accept nothing.
func (r *rig) reviewsBy(script mt.Script) { r.reviewer.Store(&script) }

// serve starts a model and sets its provider up. The test fails if it refuses anything but an overflow.
func (r *rig) serve(p mt.Protocol, options mt.Options, script mt.Script) served {
	r.Helper()
	server, err := mt.Start(func(req *mt.Request) mt.Turn {
		if isReview(req) {
			return (*r.reviewer.Load())(req)
		}
		return script(req)
	}, options)
	r.must(err)
	r.Cleanup(func() {
		server.Close()
		for _, refusal := range server.Refusals() {
			// A killed client leaves half a request.
			if !refusal.Overflow && !strings.Contains(refusal.Message, "body could not be read") {
				r.Errorf("the server refused a request: %+v", refusal)
			}
		}
	})
	r.env = append(r.env, server.Env(p)...)
	if p == mt.Chat {
		r.configure(fmt.Sprintf("model = 'local/coder'\n[providers.local]\nkind = 'chat'\nbase_url = '%s'\n", server.BaseURL(p)))
	}
	return served{server}
}

// model serves these turns, in order, as Anthropic.
func (r *rig) model(turns ...mt.Turn) served {
	return r.serve(mt.Anthropic, mt.Options{AlwaysReason: true}, mt.Sequence(turns...))
}

// output is a buffer that a test may read while a process writes it.
type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// process is one tenon command.
type process struct {
	*exec.Cmd
	rig            *rig
	stdout, stderr output
}

func (r *rig) command(args ...string) *process {
	p := &process{Cmd: exec.Command(binary, args...), rig: r}
	p.Stdout = &p.stdout
	p.Stderr = &p.stderr
	r.prepare(p.Cmd)
	return p
}

// prepare makes a command run in the project, as the rig's user.
func (r *rig) prepare(cmd *exec.Cmd) {
	cmd.Dir = r.dir
	cmd.Env = r.env
	if r.beforeCommand != nil {
		r.beforeCommand(cmd)
	}
}

func (p *process) start() *process { return p.startFor(patience) }

func (p *process) startFor(longest time.Duration) *process {
	p.rig.Helper()
	p.rig.must(p.Start())
	timer := time.AfterFunc(longest, func() { _ = p.Process.Kill() })
	p.rig.Cleanup(func() {
		timer.Stop()
		_ = p.Process.Kill()
	})
	return p
}

// exits waits for the process and checks its exit code.
func (p *process) exits(code int) *process {
	p.rig.Helper()
	_ = p.Wait()
	if got := p.ProcessState.ExitCode(); got != code {
		p.rig.Fatalf("tenon %s: exit code %d, want %d\n%s", strings.Join(p.Args[1:], " "), got, code, tailOf(p.all()))
	}
	return p
}

func tailOf(text string) string { return text[max(0, len(text)-6000):] }

func (p *process) all() string { return p.stderr.String() + p.stdout.String() }

// says checks that each fragment was printed, on either stream.
func (p *process) says(fragments ...string) *process {
	p.rig.Helper()
	contains(p.rig, p.all(), fragments...)
	return p
}

func (r *rig) tenon(code int, args ...string) *process {
	r.Helper()
	return r.command(args...).start().exits(code)
}

func (r *rig) decode(into any, args ...string) {
	r.Helper()
	r.must(json.Unmarshal([]byte(r.tenon(0, append(args, "--json")...).stdout.String()), into))
}

func (r *rig) receipt() (receipt event.Receipt) {
	r.Helper()
	r.decode(&receipt, "show", "last")
	return receipt
}

func (r *rig) runs() (receipts []event.Receipt) {
	r.Helper()
	r.decode(&receipts, "ls")
	return receipts
}

func (r *rig) events() []event.Event {
	r.Helper()
	return parseEvents(r, r.tenon(0, "logs", "last", "--json").stdout.String())
}

func parseEvents(t testing.TB, lines string) []event.Event {
	t.Helper()
	var events []event.Event
	for line := range strings.Lines(lines) {
		var e event.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		events = append(events, e)
	}
	return events
}

func bodies[T event.Body](events []event.Event) []T {
	var out []T
	for _, e := range events {
		if body, ok := e.Body.(T); ok {
			out = append(out, body)
		}
	}
	return out
}

func flagsOf(r event.Receipt) (flags []string) {
	for _, f := range r.Flags {
		flags = append(flags, f.Stage+":"+string(f.Flag))
	}
	return flags
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (r *rig) awaitStatus(status event.Status) {
	r.Helper()
	r.eventually("the run is "+string(status), func() bool { return r.receipt().Status == status })
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t testing.TB, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("%q is missing from:\n%s", fragment, tailOf(text))
		}
	}
}

func lacks(t testing.TB, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if strings.Contains(text, fragment) {
			t.Errorf("%q should not be in:\n%s", fragment, tailOf(text))
		}
	}
}

func bash(command string) mt.Turn { return mt.Use("bash", "command", command) }

func write(path, content string) mt.Turn {
	return mt.Use("write_file", "path", path, "content", content)
}

func edit(path, old, replacement string) mt.Turn {
	return mt.Use("edit_file", "path", path, "old_str", old, "new_str", replacement)
}

func read(path string) mt.Turn { return mt.Use("read_file", "path", path) }

func repeat(n int, turns ...mt.Turn) []mt.Turn { return slices.Repeat(turns, n) }

// resultIn is the text of the results that the nth request, from 0, brought to the model.
func resultIn(server served, n int) string {
	var texts []string
	for _, result := range server.Requests()[n].LastResults() {
		texts = append(texts, result.Text)
	}
	return strings.Join(texts, "\n")
}

// isSummary tells a summary request from the others, all of which have tools.
func isSummary(r *mt.Request) bool { return len(r.Tools) == 0 }

// cart is a Go project with a failing test, and fixCart the edit that mends it.
var (
	cart = map[string]string{
		"go.mod":  "module cart\n\ngo 1.22\n",
		"cart.go": "package cart\n\n// Total adds two prices.\nfunc Total(a, b int) int { return a - b }\n",
		"cart_test.go": "package cart\n\nimport \"testing\"\n\nfunc TestTotal(t *testing.T) {\n" +
			"\tif got := Total(2, 3); got != 5 {\n\t\tt.Fatalf(\"got %d\", got)\n\t}\n}\n",
	}
	fixCart = edit("cart.go", "a - b", "a + b")
)
