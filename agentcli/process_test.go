package agentcli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/lookup"
)

func stopAtSession(run *Run, body event.Body) {
	if _, ready := body.(*event.AgentSession); ready {
		run.Stop(event.StopByUser)
	}
}

// hardestChild is the one that this system must still find.
func hardestChild() string {
	if runtime.GOOS == "darwin" {
		return "child"
	}
	return "child bare"
}

func TestAServerLeftBehindDoesNotOutliveOrHoldUpARunThatEnded(t *testing.T) {
	r := newRig(t, Claude, hardestChild(), claudeDone)
	phone := r.phone()
	equal(t, "result", result(r.run()), "completed")
	equal(t, "the child lives", lives(phone.answer()), false)
}

func TestAStopEndsATreeThatIgnoresSignals(t *testing.T) {
	r := newRig(t, Claude, "on-term err no", hardestChild(), claudeInit, "hang")
	phone := r.phone()
	r.request.Limits.Grace = 100 * time.Millisecond
	equal(t, "result", result(r.runAnd(stopAtSession)), "stopped:user")
	equal(t, "the child lives", lives(phone.answer()), false)
}

func TestAStopLetsTheCLISaveItsConversationFirst(t *testing.T) {
	unixOnly(t, "a process with its own console cannot be asked to end")
	r := newRig(t, Claude, "on-term write saved yes && exit 143", claudeInit, "hang")
	home := r.lease()
	r.request.Limits.Grace = patience
	equal(t, "exit code", *r.runAnd(stopAtSession).ExitCode, 143)
	equal(t, "what it saved", r.read(filepath.Join(home.path, "saved")), "yes")
}

// startHost has another process start a run, and returns the way to kill that process.
func (r *rig) startHost(env ...string) (kill func()) {
	self, err := os.Executable()
	r.must(err)
	host := exec.Command(self)
	host.Env = slices.Concat(r.options.Environ, env, []string{roleVariable + "=host", "FAKE_STATE=" + r.options.StateDir})
	r.must(host.Start())
	return func() {
		r.must(host.Process.Kill())
		_ = host.Wait()
	}
}

func TestAKilledHostTakesTheWholeTreeWithIt(t *testing.T) {
	r := newRig(t, Claude, hardestChild(), "hang")
	phone := r.phone()
	kill := r.startHost()
	child := phone.answer()
	kill()
	endsSoon(t, child)
}

func TestASweepEndsOrphansAndNoOtherProcess(t *testing.T) {
	unixOnly(t, "a job leaves no orphans")
	r := newRig(t, Claude, "child", "hang")
	r.inHome(".claude/.credentials.json", claudeSignIn)
	phone := r.phone()
	kill := r.startHost("FAKE_UNGUARDED=1")
	orphan := phone.answer()
	equal(t, "swept while the host lives", New(r.options).Sweep(), 0)

	// The same program, name and arguments, which is all that a reused process id could have in common with it.
	killOther := r.startHost("FAKE_UNGUARDED=1")
	bystander := phone.answer()
	kill()
	equal(t, "the orphan lives until the sweep", lives(orphan), true)
	equal(t, "swept", New(r.options).Sweep(), 1)
	endsSoon(t, orphan)
	equal(t, "the bystander lives", lives(bystander), true)

	killOther()
	r.script(0, claudeDone)
	r.run()
	endsSoon(t, bystander)
	left, _ := filepath.Glob(filepath.Join(r.options.StateDir, "live", "*"))
	equal(t, "what the run's own sweep left", left, nil)
	equal(t, "the sign-in", r.read(filepath.Join(r.home, ".claude", ".credentials.json")), claudeSignIn)
}

func TestAFailingKillFunctionIsFollowedByTheTreeKill(t *testing.T) {
	skipIfShort(t, "it waits for seconds")
	unixOnly(t, "that is taskkill's, whose /T Wine lacks")
	for name, kill := range map[string]func() error{"none": nil, "error": func() error { return errors.ErrUnsupported }, "panic": func() error { panic("bug") }} {
		r := newRig(t, Claude, "child", claudeInit, "hang")
		phone := r.phone()
		r.options.Spawn = func(l Launch) (*Process, error) {
			p, err := plainSpawn(l)
			p.Kill = kill
			return p, err
		}
		equal(t, name, result(r.runAnd(stopAtSession)), "stopped:user")
		endsSoon(t, phone.answer())
	}
}

func TestDecoratorsNestAndMayReject(t *testing.T) {
	r := newRig(t, Claude)
	amend := func(word string) Decorator {
		return func(next Spawner) Spawner {
			return func(l Launch) (*Process, error) {
				l.Args = append(l.Args, word)
				return next(l)
			}
		}
	}
	r.options.Decorators = []Decorator{amend("outer"), amend("inner")}
	r.run()
	contains(t, r.seen().line(), " outer inner ")

	home := r.lease()
	r.options.Decorators = append(r.options.Decorators, func(Spawner) Spawner {
		return func(Launch) (*Process, error) { return nil, errors.New("not on a Friday") }
	})
	r.refused("not on a Friday")
	equal(t, "the lease survives a failed start", []any{lookup.Exists(home.path), home.Dispose()}, []any{true, nil})
}

func TestALongPromptCannotDeadlockOrShowInTheProcessList(t *testing.T) {
	prompt := strings.Repeat("Zwölf \"Boxkämpfer\" & 日本語 %PATH% $(x)\r\n", 20_000)
	for _, agent := range Agents() {
		r := newRig(t, agent)
		r.script(0, "flood", r.read(filepath.Join(r.fake, "script-0")))
		r.request.Prompt, r.options.NoSubagents = prompt, true
		equal(t, "result", result(r.run()), "completed")
		equal(t, "the prompt arrived whole", r.seen().Prompt == prompt, true)
		lacks(t, r.seen().line(), "Zwölf")
	}
}

func TestQuotesAndBackslashesDoNotCorruptArguments(t *testing.T) {
	awkward := []string{`C:\a b\`, `say "hi"`, `\\"`, "two\nlines", "", "a&b|c^%PATH%", "日本語"}
	r := newRig(t, Codex)
	r.options.Decorators = []Decorator{func(next Spawner) Spawner {
		return func(l Launch) (*Process, error) {
			l.Args = awkward
			return next(l)
		}
	}}
	r.run()
	equal(t, "arguments", r.seen().Args, awkward)
}

func TestOutputInAnotherEncodingOrTooLongDoesNotBreakTheRun(t *testing.T) {
	const said = `{"type":"item.completed","item":{"type":"agent_message","text":"caf` + "\xe9" + ` 日本"}}`
	r := newRig(t, Codex, fmt.Sprintf("raw %q", "\ufeff"+codexInit+"\r\n"+said+"\r\n"), "huge", fmt.Sprintf("raw %q", codexDone))
	ended := r.run()
	equal(t, "result", []string{result(ended), ended.Conversation, ended.Text}, []string{"completed", someID, "caf\ufffd 日本"})
	contains(t, bodies[*event.Diagnostic](r.events)[0].Summary, "was dropped")
}

func TestLogsAreMaskedMergedAndClosedInTime(t *testing.T) {
	r := newRig(t, Claude, claudeInit, "err the key is sk-ant-0123456789", strings.Replace(claudeDone, "Done.", "It was sk-ant-0123456789.", 1))
	r.setenv("ANTHROPIC_API_KEY=sk-ant-0123456789")
	r.request.ID, r.options.LogDir = "logged", t.TempDir()
	var kept []Line
	ended := r.runAnd(func(run *Run, body event.Body) {
		if _, last := body.(*event.AgentEnded); last {
			kept = run.Output()
			logged, err := New(r.options).Log("logged")
			r.must(err)
			equal(t, "lines", []int{len(kept), len(logged)}, []int{3, 3})
			equal(t, "in order", slices.IsSortedFunc(logged, func(a, b Line) int { return a.Time.Compare(b.Time) }), true)
			lacks(t, fmt.Sprint(logged), "sk-ant")
			r.must(New(r.options).Forget("logged")) // Windows refuses while a file is open
		}
	})
	equal(t, "text", ended.Text, "It was [secret].")
	lacks(t, fmt.Sprint(kept, bodies[*event.Diagnostic](r.events)[0]), "sk-ant")
	equal(t, "the log is there", lookup.Exists(filepath.Join(r.options.LogDir, "logged")), false)
}

func TestAFloodOfOutputIsBounded(t *testing.T) {
	r := newRig(t, Codex, append(slices.Repeat([]string{"err noise 1", `{"type":"new_kind"}`}, 3000), codexDone)...)
	r.runAnd(func(run *Run, body event.Body) {
		if _, last := body.(*event.AgentEnded); last {
			equal(t, "lines in memory", len(run.Output()), keptLines)
		}
	})
	equal(t, "remarks", len(bodies[*event.Diagnostic](r.events))+len(bodies[*event.UnknownFrame](r.events)), maxRemarks)
}

func TestTheGitGuardLooksPastGlobalOptions(t *testing.T) {
	unixOnly(t, "TestBothShellsMeetTheGitGuard does this")
	r := newRig(t, Claude, "git init -q", "git -C . -c a.b=c --no-pager commit -m x", "git --git-dir .git reset --hard", "git config alias.commit x", "git status -s -b", claudeDone)
	r.options.GuardGit = true
	r.run()
	var said []string
	for _, d := range bodies[*event.Diagnostic](r.events) {
		said = append(said, d.Summary[:min(len(d.Summary), 13)])
	}
	equal(t, "what git said", said, []string{"git commit is", "git reset is ", "## No commits"})
}
