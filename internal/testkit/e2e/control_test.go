//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

var nextMark atomic.Int64

// sleeper is a command that says it has begun and then hangs, with a child that has left its session.
// The odd durations make its processes easy to find.
func sleeper(t testing.TB) (turn mt.Turn, alive func() bool) {
	need(t, "perl", "pgrep")
	mark := fmt.Sprintf("600.%d", nextMark.Add(1)*1_000_000+int64(os.Getpid()))
	turn = bash(fmt.Sprintf("perl -MPOSIX -e 'setsid; exec q(sleep), q(%s)' & sleep 0.1; touch begun; sleep %[1]s", mark))
	return turn, func() bool { return exec.Command("pgrep", "-f", "^sleep "+mark).Run() == nil }
}

func TestARunEndsItsProcessesHoweverItStops(t *testing.T) {
	for name, c := range map[string]struct {
		stop   func(r *rig, p *process)
		flags  []string
		code   int
		status event.Status
		told   string
	}{
		"Ctrl-C":    {stop: func(r *rig, p *process) { r.must(p.Process.Signal(os.Interrupt)) }, code: 130, status: event.Stopped, told: "was interrupted"},
		"SIGTERM":   {stop: func(r *rig, p *process) { r.must(p.Process.Signal(syscall.SIGTERM)) }, code: 130, status: event.Stopped, told: "was interrupted"},
		"stop":      {stop: func(r *rig, _ *process) { r.tenon(0, "stop", "last").says("stopped", "tenon resume") }, code: 130, status: event.Stopped, told: "was interrupted"},
		"kill -9":   {stop: func(r *rig, p *process) { r.must(p.Process.Kill()) }, code: -1, status: event.Interrupted, told: "effect is unknown"},
		"--timeout": {stop: func(*rig, *process) {}, flags: []string{"--timeout", "5s"}, code: 1, status: event.Failed, told: "was interrupted"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, nil)
			hang, alive := sleeper(t)
			server := r.model(hang, mt.Say("Done."))
			p := r.command(append([]string{"run", "Wait."}, c.flags...)...).start()
			r.eventually("the command has begun", func() bool { return r.exists("begun") && alive() })

			c.stop(r, p)

			p.exits(c.code)
			r.eventually("the command's processes are gone", func() bool { return !alive() })
			equal(t, "status", r.receipt().Status, c.status)
			r.tenon(0, "resume", "last", "--timeout", "0")
			contains(t, resultIn(server, 1), c.told)
			equal(t, "files", r.receipt().Files, []string{"begun"})
			equal(t, "requests", len(server.Requests()), 2)
		})
	}
}

func TestADetachedRunWaitsForAnswers(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.configure("[tool_permissions]\nbash = 'ask'\n")
	server := r.model(bash("touch one"), bash("touch two"), bash("touch three"), mt.Say("Done."))
	asked := func(command string) {
		r.eventually("the run asks about "+command, func() bool {
			receipt := r.receipt()
			return receipt.Status == event.Waiting && strings.Contains(receipt.Question.Prompt, command)
		})
	}

	id := strings.TrimSpace(r.tenon(0, "run", "Touch files.", "--detach").stdout.String())
	t.Cleanup(func() { r.tenon(0, "stop", id) })
	r.tenon(0, "logs", id[:3], "-f").says("touch one", "tenon respond "+id)
	r.tenon(2, "resume", id).says("another process")
	r.tenon(0, "respond", id, "not that one")
	asked("touch two")
	r.tenon(0, "respond", id, "always")
	r.awaitStatus(event.Succeeded)

	contains(t, resultIn(server, 1), "not that one")
	equal(t, "files", r.receipt().Files, []string{"three", "two"})
	r.tenon(2, "respond", id, "yes").says("no open question")
}

func TestAQuestionOutlivesItsProcess(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.configure("[tool_permissions]\nbash = 'ask'\n")
	r.model(bash("touch one"), mt.Say("Done."))
	r.tenon(0, "run", "Touch a file.", "--detach")
	r.awaitStatus(event.Waiting)
	r.tenon(0, "stop", "last")

	events := parseEvents(t, r.tenon(3, "resume", "last", "--json").stdout.String())
	equal(t, "last event", events[len(events)-1].Body.Type(), "run.waiting")
	r.tenon(0, "respond", "last", "yes")
	r.awaitStatus(event.Succeeded)
	equal(t, "files", r.receipt().Files, []string{"one"})
}

func TestAnUnansweredQuestionIsARefusal(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.configure("answer_timeout = '50ms'\n[tool_permissions]\nbash = 'ask'\n")
	server := r.model(bash("touch one"), write("two", "2"), mt.Say("Done."))
	r.tenon(0, "run", "Touch a file.", "--detach")
	r.awaitStatus(event.Succeeded)
	contains(t, resultIn(server, 1), "nobody")
	equal(t, "files", r.receipt().Files, []string{"two"})
}

func TestMessagesReachARunningAndAnEndedRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.model(bash("touch begun; until [ -e go-on ]; do sleep 0.02; done"), mt.Say("Done."), write("more.txt", "more"), mt.Say("Added."))
	p := r.command("run", "Wait.").start()
	r.eventually("the command has begun", func() bool { return r.exists("begun") })

	r.tenon(2, "msg", "last", "Spend less.", "--max-cost", "1").says("cannot change", "tenon stop")
	r.tenon(0, "msg", "last", "Use tabs.").says("has the message")
	r.write("go-on", "")
	p.exits(0)
	r.write("mine.txt", "the user's own\n")
	r.tenon(0, "resume", "last").says("nothing to resume")
	r.tenon(0, "msg", "last", "Add more.")

	contains(t, server.Requests()[1].LastText(), "Use tabs.")
	contains(t, server.Requests()[2].Text(), "Use tabs.", "Add more.", "Done.")
	receipt := r.receipt()
	equal(t, "summary", receipt.Summary, "Added.")
	equal(t, "files", receipt.Files, []string{"begun", "go-on", "more.txt"})
	lacks(t, r.tenon(0, "diff", "last").says("more.txt").all(), "mine.txt")
}

func TestAResumeKeepsWhatTheModelHasReadAndTheCache(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"a.txt": strings.Repeat("a line <&> of text\n", 400), "b.txt": "b\n"})
	server := r.model(read("a.txt"), read("b.txt"), mt.Fail(mt.NoCredit), write("a.txt", "new\n"), write("b.txt", "new\n"), mt.Say("Done."))
	r.tenon(3, "run", "Rewrite both.")
	r.write("b.txt", "the user's edit\n")

	r.tenon(0, "resume", "last")

	equal(t, "the repeated request", string(server.Requests()[3].Body), string(server.Requests()[2].Body))
	equal(t, "a.txt", r.read("a.txt"), "new\n")
	equal(t, "b.txt", r.read("b.txt"), "the user's edit\n")
}

func TestProcessesShareOneStore(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		if n := len(req.Calls()); n < 10 {
			return write(fmt.Sprint("file", n), "x")
		}
		return mt.Say("Done.")
	})
	var all []*process
	for i := range 8 {
		r.write(fmt.Sprintf("%d/seed", i), "")
		all = append(all, r.command("run", "-C", fmt.Sprint(i), "Write files.").start())
	}
	for _, p := range all {
		p.exits(0)
	}
	equal(t, "runs", len(r.runs()), 8)
	var third event.Receipt
	r.decode(&third, "show", "last", "-C", "3")
	equal(t, "the last run of one folder", third.Dir, r.path("3"))
	equal(t, "its files", len(third.Files), 10)
}

func TestARunFailsWhenItsFolderGoes(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"sub/a.txt": "a"})
	server := r.model(bash(`touch begun; while [ -e "$PWD/a.txt" ]; do sleep 0.02; done; sleep 0.2`))
	p := r.command("run", "-C", "sub", "Wait.").start()
	r.eventually("the command has begun", func() bool { return r.exists("sub/begun") })
	r.must(os.Rename(r.path("sub"), r.path("moved")))
	r.must(os.Remove(r.path("moved/a.txt")))
	p.exits(1).says("is gone")
	equal(t, "requests", len(server.Requests()), 1)
}

func TestAReaderOfTheOutputCannotWedgeOrKillARun(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.serve(mt.Anthropic, mt.Options{Discard: true}, func(req *mt.Request) mt.Turn {
		return bash(fmt.Sprintf("touch %[1]d; seq %[1]d 3000; sleep 0.02", len(req.Calls())))
	})
	pipeInto := func(args ...string) (*process, *os.File) {
		reader, writer, err := os.Pipe()
		r.must(err)
		defer writer.Close()
		p := r.command(args...)
		p.Stdout = writer
		return p.start(), reader
	}

	p, unread := pipeInto("run", "Go on.", "--json")
	r.eventually("far more than a pipe holds has been printed", func() bool { return r.exists("15") })
	r.tenon(0, "stop", "last")
	unread.Close()
	p.exits(130)

	p, closed := pipeInto("resume", "last", "--json")
	closed.Close()
	p.exits(130)
	equal(t, "status", r.receipt().Status, event.Stopped)

	if full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0); err == nil {
		defer full.Close()
		p = r.command("show", "last")
		p.Stdout = full
		p.start().exits(1).says("the output was lost")
	}
}
