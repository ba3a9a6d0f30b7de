//go:build unix

package e2e

import (
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestGCKeepsARunAndItsAttemptsTogether(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"notes.txt": "One.\n"})
	server := r.serve(mt.Anthropic, mt.Options{}, after(func() bool { return false }, rivals("true", "echo Two. >> notes.txt")))
	p := r.command(attemptsArgs("--attempts", "2")...).start()
	r.eventually("both authors are about to finish", func() bool { return len(server.Requests()) == 4 })
	r.tenon(0, "stop", "last")
	_ = p.Wait()
	run := r.receipt().Run
	r.tenon(1, "gc", run).says("Kept "+run+".2: its worktree has", "Kept "+run+": its attempt "+run+".2 is kept")
	r.tenon(1, "gc", run+".1").says("goes only with its run")
	lacks(t, r.tenon(0, "gc", "--older-than", "0").all(), run+".1")
	r.tenon(0, "show", run+".1")
	equal(t, "the runs", len(r.runs()), 1)
}

func TestAnAttemptGetsAnUnspentShareAndItsIgnoredEditIsNamed(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"notes.txt": "One.\n", ".gitignore": "local.cfg\n"})
	r.write("local.cfg", "a\n")
	r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		if attemptIn(req) == 1 {
			return mt.Use("give_up", "reason", "Too hard.", "cure", "N/A")
		}
		turn := does("echo Two. >> notes.txt; echo b >> local.cfg")(req)
		if len(req.Calls()) == 0 {
			turn.Usage = &event.Usage{Input: 1000, Output: int64(req.MaxOutput)}
		}
		return turn
	})
	r.tenon(0, attemptsArgs("--attempts", "2", "--max-cost", "0.5")...).says("was not brought in: local.cfg")
	receipt := r.receipt()
	equal(t, "why the other ended", receipt.Attempts[1].Cause, event.CauseGaveUp)
	events := parseEvents(t, r.tenon(0, "logs", receipt.Attempts[0].Run, "--json").stdout.String())
	equal(t, "how often the best was taken up again", len(bodies[*event.RunResumed](events)), 1)
	r.tenon(0, "gc", "--older-than", "0").says("Removed 3 runs")
}

func TestAttemptsLeaveTimeForTheReview(t *testing.T) {
	t.Parallel()
	if !isFull() {
		t.Skip("it waits for most of a time limit, so only .ci/full runs it")
	}
	r := newRepo(t, map[string]string{"notes.txt": "One.\n"})
	r.serve(mt.Anthropic, mt.Options{}, rivals("sleep 100", "echo Two. >> notes.txt"))
	r.tenon(0, attemptsArgs("--attempts", "2", "--timeout", "30s")...)
	equal(t, "the other's cause, and the change", []any{r.receipt().Attempts[1].Cause, r.read("notes.txt")}, []any{event.CauseTimeout, "One.\nTwo.\n"})
}
