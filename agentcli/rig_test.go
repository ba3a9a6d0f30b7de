package agentcli

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/agenttest"
)

// patience bounds every wait, so that a hang fails the test instead of the suite.
const patience = 2 * time.Minute

// Frames for the stand-ins.
const (
	someID       = "0cb916db-26aa-40f2-86b5-1ba81b225fd2"
	claudeInit   = `{"type":"system","subtype":"init","session_id":"` + someID + `","model":"claude-sonnet-5"}`
	claudeDone   = `{"type":"result","subtype":"success","is_error":false,"result":"Done.","usage":{"input_tokens":10,"output_tokens":2}}`
	claudeCall   = `{"type":"assistant","message":{"id":"m$N","model":"claude-sonnet-5","usage":{"input_tokens":100000},"content":[{"type":"tool_use","id":"t$N","name":"Bash","input":{"command":"ls"}}]}}`
	codexInit    = `{"type":"thread.started","thread_id":"` + someID + `"}`
	codexDone    = `{"type":"turn.completed","usage":{"input_tokens":10,"output_tokens":2}}`
	geminiDone   = `{"type":"result","status":"success","stats":{"input_tokens":10,"output_tokens":2}}`
	copilotDone  = `{"type":"result","exitCode":0}`
	claudeSignIn = `{"claudeAiOauth":{"accessToken":"stored-token-0123456789"}}`
)

// rig is a user's machine with stand-ins for the CLIs.
type rig struct {
	*testing.T
	home, dir, fake string
	options         Options
	request         Request
	events          []event.Event
}

// newRig makes the CLI follow a script. By default it succeeds at once.
func newRig(t *testing.T, agent Agent, script ...string) *rig {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	r := &rig{T: t, home: filepath.Join(base, "home"), dir: filepath.Join(base, "project"), fake: filepath.Join(base, "fake")}
	r.must(errors.Join(err, os.Mkdir(r.home, 0o755), os.MkdirAll(filepath.Join(r.dir, ".git"), 0o755)))
	if script == nil {
		script = []string{map[Agent]string{Claude: claudeDone, Codex: codexDone, Gemini: geminiDone, Copilot: copilotDone}[agent]}
	}
	r.script(0, script...)
	r.options = Options{StateDir: filepath.Join(base, "state"), Environ: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + r.home, "USERPROFILE=" + r.home, "FAKE_DIR=" + r.fake, "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"),
	}}
	r.request = Request{Agent: agent, Prompt: "Work.", Dir: r.dir, Permission: Unrestricted, Limits: Limits{Time: patience}}
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// script sets what the CLI does at its nth start, from 0.
func (r *rig) script(n int, lines ...string) {
	agenttest.WriteFiles(r, r.fake, map[string]string{fmt.Sprint("script-", n): strings.Join(lines, "\n")})
}

func (r *rig) inHome(name, content string) {
	agenttest.WriteFiles(r, r.home, map[string]string{name: content})
}

func (r *rig) inProject(name, content string) {
	agenttest.WriteFiles(r, r.dir, map[string]string{name: content})
}

func (r *rig) setenv(entries ...string) { r.options.Environ = append(r.options.Environ, entries...) }

func (r *rig) read(path string) string {
	r.Helper()
	content, err := os.ReadFile(path)
	r.must(err)
	return string(content)
}

func (r *rig) lease() *Home {
	r.Helper()
	home, err := New(r.options).Lease(r.request.Agent, filepath.Join(r.home, "..", "lease"))
	r.must(err)
	r.request.Home = home
	return home
}

func (r *rig) run() event.AgentEnded { return r.runAnd(func(*Run, event.Body) {}) }

// runAnd runs the request, and lets the test act on each event.
func (r *rig) runAnd(act func(*Run, event.Body)) event.AgentEnded {
	r.Helper()
	run, err := New(r.options).Start(r.Context(), r.request)
	r.must(err)
	r.events = nil
	for e := range run.Events() {
		r.events = append(r.events, e)
		act(run, e.Body)
	}
	return run.Wait()
}

// refused checks that the request starts no process, for that reason.
func (r *rig) refusal() error {
	r.Helper()
	before := r.starts()
	_, err := New(r.options).Run(r.Context(), r.request)
	if err == nil || r.starts() != before {
		r.Fatalf("a process was started, and the error is %v", err)
	}
	return err
}

func (r *rig) refused(fragments ...string) {
	r.Helper()
	contains(r, r.refusal().Error(), fragments...)
}

func (r *rig) starts() int {
	files, _ := filepath.Glob(filepath.Join(r.fake, "seen-*"))
	return len(files)
}

// seen is what the CLI was last started with.
func (r *rig) seen() (s seen) {
	r.Helper()
	r.must(json.Unmarshal([]byte(r.read(filepath.Join(r.fake, fmt.Sprint("seen-", r.starts()-1)))), &s))
	return s
}

func (s seen) getenv(name string) string { return newEnvironment(runtime.GOOS, s.Env).get(name) }

func (s seen) line() string { return " " + strings.Join(s.Args, " ") + " " }

// launch returns what would be spawned.
func (r *rig) launch() (launch Launch) {
	r.Helper()
	options := r.options
	options.Spawn = func(l Launch) (*Process, error) {
		launch = l
		return nil, errors.ErrUnsupported
	}
	if _, err := New(options).Run(r.Context(), r.request); !errors.Is(err, errors.ErrUnsupported) {
		r.Fatal(err)
	}
	return launch
}

// phone takes the calls of lingerers.
type phone struct {
	*testing.T
	listener *net.TCPListener
}

func (r *rig) phone() phone {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	r.must(err)
	r.Cleanup(func() { listener.Close() })
	r.setenv("FAKE_PHONE=" + listener.Addr().String())
	return phone{r.T, listener}
}

// answer returns the line to the next lingerer. Closing it ends one that the test has left alive.
func (p phone) answer() net.Conn {
	p.Helper()
	_ = p.listener.SetDeadline(time.Now().Add(patience))
	line, err := p.listener.Accept()
	if err != nil {
		p.Fatal("no child called: ", err)
	}
	p.Cleanup(func() { line.Close() })
	return line
}

// lives reports whether the lingerer still echoes.
func lives(line net.Conn) bool {
	_ = line.SetDeadline(time.Now().Add(patience))
	_, _ = line.Write([]byte{1})
	_, err := line.Read(make([]byte, 1))
	return err == nil
}

func endsSoon(t *testing.T, line net.Conn) {
	t.Helper()
	_ = line.SetDeadline(time.Now().Add(patience / 4))
	if _, err := line.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("a child of the CLI lives on")
	}
}

func bodies[T event.Body](events []event.Event) (out []T) {
	for _, e := range events {
		if body, ok := e.Body.(T); ok {
			out = append(out, body)
		}
	}
	return out
}

func result(e event.AgentEnded) string {
	return strings.TrimSuffix(fmt.Sprint(e.Outcome, ":", e.Cause), ":")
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
			t.Errorf("%q is missing from:\n%.3000s", fragment, text)
		}
	}
}

func lacks(t testing.TB, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if strings.Contains(text, fragment) {
			t.Errorf("%q should not be in:\n%.3000s", fragment, text)
		}
	}
}

func unixOnly(t *testing.T, why string) {
	if runtime.GOOS == "windows" {
		t.Skip("on Windows, " + why)
	}
}

func skipIfShort(t *testing.T, why string) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped with -short: " + why)
	}
}
