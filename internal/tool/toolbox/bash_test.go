//go:build unix

package toolbox

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/tool"
)

const noInputNote = "[Commands have no input, terminal or editor."

func TestCommandResultHasBothStreamsAndTheExitCode(t *testing.T) {
	b := newFixture(t, nil)
	b.sh("true").ok().is("[exit code 0]")
	out := b.sh(`echo out; printf 'err\377' >&2; exit 3`).fails()
	out.is("out\nerr\uFFFD\n[exit code 3]")
	if out.ExitCode == nil || *out.ExitCode != 3 {
		t.Errorf("ExitCode is %v", out.ExitCode)
	}
	b.sh("kill -9 $$").fails("SIGKILL")
}

func TestPagersEditorsAndPromptsReturnAtOnce(t *testing.T) {
	needProgram(t, "git")
	b := newFixture(t, files{"f": "a"})
	b.sh(`git init -q && git config user.name n && git config user.email n@example.com && git config commit.gpgsign false &&
		git config core.pager 'sleep 600' && git config core.editor 'sleep 600' && git add f`).ok()
	b.sh("git commit").fails(noInputNote)
	b.sh("git commit -qm first && git --paginate log").ok("first")
	b.sh(`printf 'Go on? [y/n] '; read answer; echo "got:$answer."`).ok("got:.", noInputNote)
	b.sh("read answer </dev/tty").fails(noInputNote)
}

func TestTimeoutEndsTheWholeTreeButNotEarlierServers(t *testing.T) {
	b := newFixture(t, nil)
	b.sh("sleep 600 & echo $! >server; echo up").is("up\n[exit code 0]")
	b.call(tool.Bash, arguments{"command": "sleep 600 & echo $! >worker; echo so far; wait", "timeout_seconds": "1"}).
		fails("so far", "timed out after 1s", "Raise timeout_seconds")
	b.sh("kill -0 $(cat server) && ! kill -0 $(cat worker)").ok()
}

func TestInterruptedCommandIsReportedWithItsOutputSoFar(t *testing.T) {
	b := newFixture(t, nil)
	b.must(syscall.Mkfifo(b.path("started"), 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = os.ReadFile(b.path("started"))
		cancel()
	}()
	out := b.Run(ctx, callOf(tool.Bash, arguments{"command": "echo so far; echo >started; sleep 600"}), b.limit)
	(result{out, t}).fails("so far", "interrupted")
	if out.ExitCode != nil {
		t.Errorf("ExitCode is %d", *out.ExitCode)
	}
}

func TestModelCannotRaiseTheTimeoutPastTheLimit(t *testing.T) {
	b := newFixture(t, nil, func(o *Options) { o.CommandTimeout = 50 * time.Millisecond })
	b.call(tool.Bash, arguments{"command": "sleep 600", "timeout_seconds": 1e30}).fails("timed out after 50ms", "longest allowed")
}

func TestFloodOfOutputIsCappedInMemoryAndOnDisk(t *testing.T) {
	spills := t.TempDir()
	b := newFixture(t, nil, func(o *Options) { o.SpillDir = spills })
	b.sh("echo first "+secret+"; yes 123456789 | head -n 2000000; echo last; exit 1").
		fails("first [hidden]\n123456789\n", "lines) cut here", "first 8.0 MiB in "+spills, "123456789\nlast\n[exit code 1]")
	kept, _ := filepath.Glob(spills + "/*")
	if data, _ := os.ReadFile(kept[0]); len(data) != maxSpillSize || !bytes.HasPrefix(data, []byte("first [hidden]\n")) {
		t.Errorf("the file has %d bytes: %.40q", len(data), data)
	}
	for range maxSpillFiles + 1 {
		b.sh("printf %09995d 1").ok("whole output")
	}
	kept, _ = filepath.Glob(spills + "/*")
	if len(kept) != maxSpillFiles {
		t.Errorf("%d files are kept", len(kept))
	}

	c := newCapture(tool.MaxLimit, hideSecret, &spillStore{})
	screen := &cleaner{emit: c.add}
	for range 1000 {
		fmt.Fprint(screen, strings.Repeat("x", 30_000))
	}
	if held := cap(screen.text) + cap(c.pending) + cap(c.head) + cap(c.tail); held > 1<<20 {
		t.Errorf("%d bytes are held", held)
	}
}

func TestCutStatesExactlyHowMuchIsMissing(t *testing.T) {
	b := newFixture(t, nil)
	head, rest, _ := strings.Cut(b.sh("yes 123456789 | head -n 5000").ok().Text, "[")
	shown := strings.Count(head+rest, "123456789\n")
	if want := fmt.Sprintf("%d bytes (%d lines) cut here.]", (5000-shown)*10, 5000-shown); !strings.HasPrefix(rest, want) {
		t.Errorf("got %.60q, want %q", rest, want)
	}
}

func TestRedrawnProgressBarLeavesTheFailure(t *testing.T) {
	newFixture(t, nil).sh(`i=0; while [ $i -lt 9000 ]; do i=$((i+1)); printf '\r\033[32m[%d]\033[0m\033[K' $i; done; printf '\nFAIL: TestTotal\n'; exit 1`).
		is("[9000]\nFAIL: TestTotal\n[exit code 1]")
}

func TestEveryCommandStartsAtTheWorkspaceRoot(t *testing.T) {
	b := newFixture(t, files{"web/a": "", "root": ""})
	b.sh("cd web").ok()
	b.sh("rm -r web").ok()
	b.sh("ls").is("root\n[exit code 0]")
	b.must(os.RemoveAll(b.dir))
	b.sh("ls").fails("folder")
}

func TestCommandsDoNotInheritKeys(t *testing.T) {
	b := newFixture(t, files{"leak": secret})
	b.sh("env | grep -c DUMMY_KEY; cat leak").is("0\n[hidden]\n[exit code 0]")
}

// BenchmarkTrue compares the bash tool with the least that starting bash can
// cost. The two take turns, so other load on the machine falls on both alike.
func BenchmarkTrue(b *testing.B) {
	needProgram(b, "bash")
	bash, _ := exec.LookPath("bash")
	box, call := newFixture(b, nil), callOf(tool.Bash, arguments{"command": "true"})
	var viaTool, viaExec []time.Duration
	for b.Loop() {
		start := time.Now()
		out := box.Run(b.Context(), call, tool.MaxLimit)
		between := time.Now()
		_, err := exec.Command(bash, "--norc", "-c", "true").CombinedOutput()
		viaTool, viaExec = append(viaTool, between.Sub(start)), append(viaExec, time.Since(between))
		if out.Failed || err != nil {
			b.Fatal(out.Text, err)
		}
	}
	for unit, times := range map[string][]time.Duration{"tool-median-µs": viaTool, "exec-median-µs": viaExec} {
		slices.Sort(times)
		b.ReportMetric(float64(times[len(times)/2].Microseconds()), unit)
	}
}
