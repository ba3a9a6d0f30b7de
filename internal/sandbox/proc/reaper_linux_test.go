package proc

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// escapees starts four sleepers, each harder to trace than the last, and prints their pids.
const escapees = `
sleep 600 & echo $!
(env -i sleep 600 & echo $!)
echo $(setsid sh -c 'echo $$; exec sleep 600 >&-' &)
echo $(env -i setsid sh -c 'trap "" TERM; echo $$; exec sleep 600 >&-' &)
`

func needProgram(t *testing.T, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

func TestEndingACommandTakesItsDaemonsAndNoOthers(t *testing.T) {
	needProgram(t, "setsid")
	s := newShell(t)
	out, _ := run(t, s, escapees)
	earlier := pidsIn(t, out, 4)
	if own := pidsIn(t, runUntilReady(t, s, escapees+"echo ready; sleep 600"), 4); slices.ContainsFunc(own, alive) {
		t.Errorf("some of %v outlived their command", own)
	}
	for _, pid := range earlier {
		if !alive(pid) {
			t.Errorf("%d of the earlier servers %v was ended", pid, earlier)
		}
	}
	s.Close()
	if slices.ContainsFunc(earlier, alive) {
		t.Errorf("some of %v outlived the shell", earlier)
	}
}

func TestEndedCommandMayCleanUp(t *testing.T) {
	if out := runUntilReady(t, newShell(t), "trap 'echo cleaned; exit' TERM; echo ready; while :; do :; done"); !strings.Contains(out, "cleaned") {
		t.Errorf("got %q", out)
	}
}

func TestNothingOutlivesAnOwnerThatIsKilled(t *testing.T) {
	needProgram(t, "setsid")
	awaitEnd(t, pidsIn(t, killOwnerWhenReady(t, escapees+"echo $$ $PPID ready; sleep 600"), 6))
}

func TestRecoversWhenACommandKillsTheReaper(t *testing.T) {
	needProgram(t, "setsid")
	s := newShell(t)
	out, exit := run(t, s, `echo $(setsid sh -c 'echo $$; exec sleep 600 >&-' &) $$; kill -9 $PPID; sleep 600`)
	if left := pidsIn(t, out, 2); exit.Signal != "SIGKILL" || slices.ContainsFunc(left, alive) {
		t.Errorf("got %+v; processes %v should be gone", exit, left)
	}
	if out, _ := run(t, s, "echo again"); out != "again\n" {
		t.Errorf("got %q", out)
	}
}

func TestRecoversWhenACommandStopsTheReaper(t *testing.T) {
	awaitEnd(t, pidsIn(t, runUntilReady(t, newShell(t), "kill -STOP $PPID; echo $$ ready; sleep 600"), 1))
}

func TestKeysAreInNoEnvironmentThatACommandCanRead(t *testing.T) {
	out, err := owner("env; cat /proc/$OWNER/environ /proc/$PPID/environ", "DUMMY_KEY=dummy-key-0001", "COPY=x dummy-key-0001", "KEPT=yes").Output()
	if text := string(out); err != nil || strings.Contains(text, "dummy-key-0001") ||
		!strings.Contains(text, "KEPT=yes\x00") || !strings.HasSuffix(text, "error: <nil> key length: 14\n") {
		t.Errorf("%v: the key leaked, or too much was hidden; the output ends %q", err, text[max(len(text)-60, 0):])
	}
}

// A new import could put off the takeover until the program's costly packages have started.
func TestReaperImportsNothingThatStartsLate(t *testing.T) {
	needProgram(t, "go")
	out, err := exec.Command("go", "list", "-f", "{{.Imports}}", "./reaper").Output()
	if got := strings.TrimSpace(string(out)); err != nil || got != "[runtime strconv sync syscall unsafe]" {
		t.Errorf("got %s, %v", got, err)
	}
}
