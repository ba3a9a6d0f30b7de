//go:build unix

package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// ownerScript makes the test binary act as a program that owns a Shell and runs this script in it.
const ownerScript = "PROC_TEST_OWNER_SCRIPT"

func TestMain(m *testing.M) {
	Init()
	if script := os.Getenv(ownerScript); script != "" {
		actAsOwner(script)
		return
	}
	m.Run()
}

func actAsOwner(script string) {
	secrets := []string{"DUMMY_KEY"}
	HideOwnEnvironment(secrets)
	s := NewShell(ShellOptions{Env: CommandEnv(append(os.Environ(), "OWNER="+strconv.Itoa(os.Getpid())), secrets, nil)})
	if os.Getenv("PROC_TEST_LAUNCHER") == "groups" {
		s.launcher = &groupLauncher{}
	}
	defer s.Close()
	_, err := s.Run(context.Background(), Command{Script: script, Stdout: os.Stdout, Stderr: os.Stdout})
	fmt.Println("error:", err, "key length:", len(os.Getenv("DUMMY_KEY")))
}

func newShell(t testing.TB) *Shell {
	s := NewShell(ShellOptions{Env: CommandEnv(os.Environ(), nil, nil)})
	t.Cleanup(func() { s.Close() })
	return s
}

// eachLauncher runs a test with this system's launcher and with the one that only has process groups.
func eachLauncher(t *testing.T, test func(*testing.T, *Shell)) {
	t.Run("native", func(t *testing.T) { test(t, newShell(t)) })
	t.Run("groups", func(t *testing.T) {
		s := newShell(t)
		s.launcher = &groupLauncher{}
		test(t, s)
	})
}

func run(t *testing.T, s *Shell, script string) (string, Exit) {
	t.Helper()
	var out bytes.Buffer
	exit, err := s.Run(t.Context(), Command{Script: script, Dir: t.TempDir(), Timeout: time.Minute, Stdout: &out, Stderr: &out})
	if err != nil || exit.TimedOut {
		t.Fatalf("%.80s: %+v, %v\n%s", script, exit, err, &out)
	}
	return out.String(), exit
}

// runUntilReady cancels a script once it has printed "ready", and returns what came before.
func runUntilReady(t *testing.T, s *Shell, script string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	out := &trigger{fire: cancel}
	if _, err := s.Run(ctx, Command{Script: script, Dir: t.TempDir(), Stdout: out}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancellation; output: %s", err, out.text)
	}
	return strings.Replace(out.text, "ready", "", 1)
}

type trigger struct {
	text string
	fire func()
}

func (w *trigger) Write(p []byte) (int, error) {
	w.text += string(p)
	if strings.Contains(w.text, "ready") {
		w.fire()
	}
	return len(p), nil
}

func pidsIn(t *testing.T, text string, want int) []int {
	t.Helper()
	var pids []int
	for field := range strings.FieldsSeq(text) {
		if pid, err := strconv.Atoi(field); err == nil {
			pids = append(pids, pid)
		}
	}
	if len(pids) != want {
		t.Fatalf("want %d pids in %q", want, text)
	}
	return pids
}

func alive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !bytes.Contains(stat, []byte(") Z "))
}

func awaitEnd(t *testing.T, pids []int) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for _, pid := range pids {
		for alive(pid) {
			if time.Now().After(deadline) {
				t.Fatalf("process %d of %v lives on", pid, pids)
			}
			time.Sleep(2 * time.Millisecond)
		}
	}
}

func TestReportsBothStreamsAndHowTheShellEnded(t *testing.T) {
	eachLauncher(t, func(t *testing.T, s *Shell) {
		var stdout, stderr bytes.Buffer
		exit, err := s.Run(t.Context(), Command{Script: "echo a; echo b >&2; exit 3", Stdout: &stdout, Stderr: &stderr})
		if err != nil || exit != (Exit{Code: 3}) || stdout.String() != "a\n" || stderr.String() != "b\n" {
			t.Errorf("got %+v, %v, %q, %q", exit, err, &stdout, &stderr)
		}
		out, exit := run(t, s, "echo 1; echo 2 >&2; echo 3; kill -9 $$")
		if out != "1\n2\n3\n" || exit != (Exit{Code: 137, Signal: "SIGKILL"}) {
			t.Errorf("got %q, %+v", out, exit)
		}
	})
}

func TestInputIsAtItsEndAndThereIsNoTerminal(t *testing.T) {
	eachLauncher(t, func(t *testing.T, s *Shell) {
		out, _ := run(t, s, `read x || echo eof; (: </dev/tty) 2>/dev/null || echo no-tty; (: <&3) 2>/dev/null || echo no-socket`)
		if out != "eof\nno-tty\nno-socket\n" {
			t.Errorf("got %q", out)
		}
	})
}

func TestReturnsWithAllOutputThoughAChildHoldsThePipe(t *testing.T) {
	eachLauncher(t, func(t *testing.T, s *Shell) {
		for range 20 {
			if out, _ := run(t, s, `sleep 600 & printf '%0200000d' 7`); len(out) != 200000 {
				t.Fatalf("got %d bytes", len(out))
			}
		}
	})
}

func TestBackgroundServerKeepsPrintingAfterItsCommand(t *testing.T) {
	eachLauncher(t, func(t *testing.T, s *Shell) {
		dir := t.TempDir()
		run(t, s, fmt.Sprintf(`cd %q; (until [ -e go ]; do sleep 0.01; done; printf '%%02000000d' 7 && touch done) &`, dir))
		run(t, s, fmt.Sprintf(`cd %q; touch go; until [ -e done ]; do sleep 0.01; done`, dir))
	})
}

func TestTimeoutEndsTheCommandAndSparesEarlierServers(t *testing.T) {
	eachLauncher(t, func(t *testing.T, s *Shell) {
		out, _ := run(t, s, "sleep 600 & echo $!")
		server := pidsIn(t, out, 1)
		exit, err := s.Run(t.Context(), Command{Script: "yes", Timeout: 30 * time.Millisecond})
		if err != nil || exit != (Exit{Code: TimeoutCode, TimedOut: true}) {
			t.Errorf("got %+v, %v", exit, err)
		}
		awaitEnd(t, pidsIn(t, runUntilReady(t, s, "trap '' TERM; sleep 600 & echo $$ $! ready; wait"), 2))
		if !alive(server[0]) {
			t.Error("the earlier server was ended")
		}
		s.Close()
		awaitEnd(t, server)
		if _, err := s.Run(t.Context(), Command{Script: "true"}); !errors.Is(err, ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	})
}

func TestScriptLongerThanOneArgumentRuns(t *testing.T) {
	body := strings.Repeat("it's \"$1\" é \\ `x`\n", 15_000)
	if out, _ := run(t, newShell(t), "echo $#; cat <<'END'\n"+body+"END\n"); out != "0\n"+body {
		t.Errorf("got %d bytes: %.80q", len(out), out)
	}
}

func TestFallsBackToSh(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if out, _ := run(t, newShell(t), "echo $0"); out != "sh\n" {
		t.Errorf("got %q", out)
	}
}

func TestCommandThatCannotStartIsAnError(t *testing.T) {
	eachLauncher(t, func(t *testing.T, s *Shell) {
		if _, err := s.Run(t.Context(), Command{Script: "true", Dir: filepath.Join(t.TempDir(), "gone")}); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("missing folder: %v", err)
		}
		if _, err := s.Run(t.Context(), Command{Script: "true", Dir: os.DevNull}); !errors.Is(err, syscall.ENOTDIR) {
			t.Errorf("not a folder: %v", err)
		}
		if _, err := s.Run(t.Context(), Command{Script: "a\x00b"}); err == nil {
			t.Error("a NUL byte was accepted")
		}
	})
}

func TestConcurrentCommandsKeepTheirOwnResults(t *testing.T) {
	eachLauncher(t, func(t *testing.T, s *Shell) {
		s.Warm()
		var all sync.WaitGroup
		for i := range 32 {
			all.Go(func() {
				var out bytes.Buffer
				exit, err := s.Run(t.Context(), Command{Script: fmt.Sprintf("printf %d; exit %d", i, i), Stdout: &out})
				if err != nil || exit.Code != i || out.String() != strconv.Itoa(i) {
					t.Errorf("command %d: %+v, %v, %q", i, exit, err, &out)
				}
			})
		}
		all.Wait()
	})
}

func owner(script string, env ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(append(os.Environ(), ownerScript+"="+script), env...)
	return cmd
}

// killOwnerWhenReady runs script under an owner, kills that with SIGKILL, and returns the output.
func killOwnerWhenReady(t *testing.T, script string, env ...string) string {
	cmd := owner(script, env...)
	out := &trigger{fire: func() { _ = cmd.Process.Kill() }}
	cmd.Stdout = out
	if err := cmd.Run(); err == nil {
		t.Fatalf("the owner was not killed: %s", out.text)
	}
	return out.text
}

func TestWatchdogEndsGroupsWhenTheOwnerIsKilled(t *testing.T) {
	// The watchdog learns of a group just after it starts; a kill in between is a documented limit.
	awaitEnd(t, pidsIn(t, killOwnerWhenReady(t, "sleep 600 & sleep 0.5; echo $$ $! ready; wait", "PROC_TEST_LAUNCHER=groups"), 2))
}

func BenchmarkFirstCommandAndClose(b *testing.B) {
	for b.Loop() {
		s := NewShell(ShellOptions{})
		if _, err := s.Run(b.Context(), Command{Script: "true"}); err != nil {
			b.Fatal(err)
		}
		s.Close()
	}
}

func TestWatchdogEndsChildrenThatLeftTheirGroup(t *testing.T) {
	// One is known only by its parent, and one only by its environment.
	const script = `detach() { exec perl -MPOSIX -e 'setsid; exec @ARGV' "$@"; }
		detach env -i sleep 600 & echo $!; (detach sleep 600 & echo $!); sleep 0.5; echo ready; wait`
	awaitEnd(t, pidsIn(t, killOwnerWhenReady(t, script, "PROC_TEST_LAUNCHER=groups"), 2))
}

func TestAStartedProgramHasInputAndCanBeAskedToEnd(t *testing.T) {
	eachLauncher(t, func(t *testing.T, s *Shell) {
		p, err := s.Start([]string{"/bin/sh", "-c", `trap 'echo asked >&2; exit 7' TERM; read line; sleep 600 & echo $$ $line; wait`}, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer closeFiles(p.Stdin, p.Stdout, p.Stderr)
		fmt.Fprintln(p.Stdin, "hello")
		var pid int
		var echoed, last string
		if _, err := fmt.Fscan(p.Stdout, &pid, &echoed); err != nil || pid != p.PID || echoed != "hello" {
			t.Errorf("process %d said %d %q, %v", p.PID, pid, echoed, err)
		}
		p.Terminate()
		_, _ = fmt.Fscan(p.Stderr, &last)
		if exit, err := p.Wait(); exit != 7 || err != nil || last != "asked" {
			t.Errorf("got %+v, %v, %q", exit, err, last)
		}
		if _, err := s.Start([]string{"/no/such/program"}, ""); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a missing program: %v", err)
		}
	})
}
