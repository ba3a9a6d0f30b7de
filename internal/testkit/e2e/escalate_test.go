//go:build unix

package e2e

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const cheapModel, strongModel = "anthropic/claude-haiku-5-5", "anthropic/claude-opus-5-5"

func isStrong(r *mt.Request) bool { return strings.Contains(r.Model, "opus") }

func cheapThenStrong(cheap, strong mt.Script) mt.Script {
	return func(r *mt.Request) mt.Turn {
		if isStrong(r) {
			return strong(r)
		}
		return cheap(r)
	}
}

// insists makes a wrong change, and then only says that it is done.
func insists(r *mt.Request) mt.Turn {
	if len(r.Calls()) == 0 {
		return bash(clampTo("return 0"))
	}
	return mt.Say("Zero is always in range.")
}

func firstStrong(requests []*mt.Request) *mt.Request {
	return requests[slices.IndexFunc(requests, isStrong)]
}

func TestAStrongerModelTakesOverWhenProofsKeepFailingAndStaysAfterAKill(t *testing.T) {
	t.Parallel()
	r := newRepo(t, clampModule)
	var mayFinish atomic.Bool
	server := r.serve(mt.Anthropic, mt.Options{}, cheapThenStrong(insists, after(mayFinish.Load, does(clampsBoth))))
	p := r.command("run", clampTask, "--model", cheapModel, "--escalate", strongModel, "--strength-time", "0").start()
	r.eventually("the stronger model has made its change", func() bool {
		return slices.ContainsFunc(server.Requests(), func(r *mt.Request) bool { return isStrong(r) && len(r.Calls()) > 0 })
	})
	r.must(p.Process.Kill())
	_ = p.Wait()
	mayFinish.Store(true)
	r.tenon(0, "resume", "last").says("succeeded, proven", "takeover "+strongModel+" took over from "+cheapModel+": the proof failed")

	requests := server.Requests()
	first := firstStrong(requests)
	contains(t, first.Text(), clampTask, "<the project>", "It said: Zero is always in range.", "TestInside", "+\treturn 0")
	equal(t, "the calls that the new conversation holds", len(first.Calls()), 0)
	equal(t, "the last author is the stronger", isStrong(requests[len(requests)-1]), true)
	equal(t, "the reviewer is the stronger", isStrong(server.Reviews()[0]), false)
	lacks(t, server.Reviews()[0].Text(), "Zero is always")
}

func TestAStrongerModelTakesOverFromAStuckLaneAndFromFailedAttempts(t *testing.T) {
	t.Parallel()
	c := newCrew(newRepo(t, clampModule))
	c.cast(c.authors, "clamp", cheapThenStrong(func(*mt.Request) mt.Turn { return read("go.mod") }, does(clampsBoth)))
	flags := []string{"--model", cheapModel, "--escalate", strongModel, "--strength-time", "0"}
	c.tenon(0, append([]string{"loop", "--backlog", c.backlog("clamp")}, flags...)...)
	contains(t, firstStrong(c.server.Requests()).Text(), "stuck: in stage work", "- read_file go.mod", "hold no change of its")
	lacks(t, firstStrong(c.server.Requests()).Text(), "The files hold its change")

	r := newRepo(t, clampModule)
	server := r.serve(mt.Anthropic, mt.Options{}, cheapThenStrong(insists, does(clampsBoth)))
	r.tenon(0, append([]string{"run", clampTask, "--attempts", "2"}, flags...)...).says("took over", "none of the 2 attempts passed")
	contains(t, firstStrong(server.Requests()).Text(), "Another attempt, whose change is not here", "+\treturn 0")
}

func TestAFailedRunIsResumedWithAStrongerModelWhichTakesOverOnlyOnce(t *testing.T) {
	t.Parallel()
	r := newRepo(t, clampModule)
	server := r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn { return mt.Use("give_up", "reason", "Too hard for "+req.Model) })
	r.tenon(1, "run", clampTask, "--model", cheapModel).says("--escalate MODEL")
	p := r.tenon(1, "resume", "last", "--escalate", strongModel).says("took over", "gave up: Too hard for claude-opus")
	lacks(t, p.all(), "--escalate MODEL")
	equal(t, "requests, and the cause", []any{len(server.Requests()), r.receipt().Cause}, []any{2, event.CauseGaveUp})

	const other = "anthropic/claude-opus-5-6"
	r.tenon(1, "resume", "last", "--escalate", other).says("only one takeover")
	r.tenon(1, "msg", "last", "Try again.", "--escalate", other).says(other+" took over", "Too hard for claude-opus-5-6")
}

func TestAnAgentEscalatesToItsStrongerModel(t *testing.T) {
	t.Parallel()
	cli := agenttest.All()[0]
	d := newDriven(t, cli)
	d.play(cheapThenStrong(
		func(*mt.Request) mt.Turn { return mt.Say("GIVE UP: The sign is a mystery.") },
		mt.Sequence(cli.Shell(fixByShell), mt.Say("Done."))))
	d.run(0, "--model", "claude-haiku-5-5", "--escalate", "claude-opus-5-5", "--strength-time", "0").says("claude/claude-opus-5-5 took over")
	contains(t, firstStrong(d.requests(false)).Text(), "<the handover>", "The sign is a mystery.")
}

func TestEvalComparesWaysToSpend(t *testing.T) {
	t.Parallel()
	r := newRig(t, answerTasks("one"))
	r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		if isStrong(req) || attemptIn(req) == 2 {
			return answering(rightAnswer)(req)
		}
		return mt.Use("give_up", "reason", "Too hard.")
	})
	report := r.eval(0, "--model", cheapModel, "--escalate", "none,"+strongModel, "--attempts", "1,2", "--max-cost", "1", "--budget", "4")
	solved := map[string]int{}
	for _, c := range report.Configurations {
		solved[strings.TrimPrefix(c.Configuration, cheapModel+", ")] = c.Solved
	}
	equal(t, "solved", solved, map[string]int{
		"default": 0, "default, best of 2": 1, "default, then " + strongModel: 1, "default, best of 2, then " + strongModel: 1,
	})
}
