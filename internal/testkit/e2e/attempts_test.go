//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const clampTask = "clamp: Keep Percent between 0 and 100."

var clampModule = map[string]string{
	"go.mod":              "module shop\n\ngo 1.22\n",
	"clamp/clamp.go":      "package clamp\n\nfunc Percent(n int) int {\n\treturn n\n}\n",
	"clamp/clamp_test.go": "package clamp\n\nimport \"testing\"\n\nfunc TestInside(t *testing.T) {\n\tif Percent(5) != 5 {\n\t\tt.Fatal(Percent(5))\n\t}\n}\n",
}

// Each is one author's work. The wrong ones do half of the task, in fewer lines, and test only that half.
var (
	clampsLow  = clampTo(`return max(n, 0)`) + addTest("clamp", "TestLow", "Percent(-1) == 0")
	clampsHigh = clampTo(`return min(n, 100)`) + addTest("clamp", "TestHigh", "Percent(101) == 100")
	clampsBoth = clampTo(`n = max(n, 0)\n\treturn min(n, 100)`) + addTest("clamp", "TestLow", "Percent(-7) == 0") + "; " + addTest("clamp", "TestTop", "Percent(200) == 100")
)

func clampTo(body string) string {
	return `printf 'package clamp\n\nfunc Percent(n int) int {\n\t` + body + `\n}\n' > clamp/clamp.go; `
}

var attemptsFolder = regexp.MustCompile(`/worktrees/\w+\.(\d)`)

// attemptIn returns the number of the attempt that sent a request, or 0.
func attemptIn(r *mt.Request) (number int) {
	if found := attemptsFolder.FindStringSubmatch(r.System + r.Text()); found != nil {
		number, _ = strconv.Atoi(found[1])
	}
	return number
}

// rivals has each attempt run its own command.
func rivals(commands ...string) mt.Script {
	return func(r *mt.Request) mt.Turn { return does(commands[attemptIn(r)-1])(r) }
}

func attemptsArgs(more ...string) []string {
	return append([]string{"run", clampTask, "--attempts", "3", "--strength-time", "0"}, more...)
}

// adoptedTheRightOne checks the end of a run whose attempt of that number did the whole task.
func (r *rig) adoptedTheRightOne(number int) event.Receipt {
	r.Helper()
	receipt := r.receipt()
	equal(r, "the best", receipt.Attempts[0].Run, event.AttemptID(receipt.Run, number))
	equal(r, "the files", receipt.Files, []string{"clamp/clamp.go", "clamp/testlow_test.go", "clamp/testtop_test.go"})
	equal(r, "the verdict", receipt.Proof.Verdict, event.Proven)
	equal(r, "what is left of the attempts", r.git("branch", "--list", "tenon/*.*"), "")
	equal(r, "the runs that are listed", len(r.runs()), 1)
	return receipt
}

func TestAttemptsPickTheRightAuthorInEveryOrder(t *testing.T) {
	t.Parallel()
	orders := [][]string{
		{clampsLow, clampsHigh, clampsBoth}, {clampsHigh, clampsBoth, clampsLow}, {clampsBoth, clampsLow, clampsHigh},
		{clampsHigh, clampsLow, clampsBoth}, {clampsLow, clampsBoth, clampsHigh}, {clampsBoth, clampsHigh, clampsLow},
	}
	for _, order := range orders[:sized(1, len(orders))] {
		r := newRepo(t, clampModule)
		r.write("notes.txt", "The user's own.\n")
		for i := range order {
			order[i] = "grep -q own notes.txt && " + order[i]
		}
		server := r.serve(mt.Anthropic, mt.Options{}, rivals(order...))
		r.tenon(0, attemptsArgs("--max-cost", "2")...).says("succeeded, proven", "is the best: its code passes 2 of 2 of the other authors' tests", "passes 1 and fails 2")
		receipt := r.adoptedTheRightOne(1 + slices.IndexFunc(order, func(command string) bool { return strings.HasSuffix(command, clampsBoth) }))
		equal(t, "usage", receipt.Usage, server.Usage())
		equal(t, "turns and reviews", []int{receipt.Turns, len(server.Reviews())}, []int{7, 1})
		lacks(t, server.Reviews()[0].Text(), "Done.", "TestHigh")
		equal(t, "within the budget", *receipt.CostUSD < 2, true)

		loser := receipt.Attempts[2].Run
		r.tenon(0, "diff", loser).says("+\treturn m")
		r.tenon(2, "msg", loser, "Go on.").says("is an attempt of run " + receipt.Run)
		r.tenon(0, "undo", "last")
		equal(t, "after the undo", r.git("status", "--porcelain"), "?? notes.txt\n")
		r.tenon(0, "gc", receipt.Run).says(loser)
	}
}

func TestAttemptsKeepToOneBudgetAndGoOnWithALargerOne(t *testing.T) {
	t.Parallel()
	r := newRepo(t, clampModule)
	var isDone atomic.Bool
	server := r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		switch calls := req.Calls(); {
		case !isDone.Load():
			turn := bash(fmt.Sprint("echo ", len(calls)))
			turn.Usage = &event.Usage{Input: 1000, Output: int64(min(req.MaxOutput, 4000))}
			return turn
		case strings.Contains(string(calls[len(calls)-1].Args), "echo"):
			return bash([]string{clampsLow, clampsBoth, clampsHigh}[attemptIn(req)-1])
		}
		return mt.Say("Done.")
	})
	r.tenon(1, attemptsArgs("--max-cost", "1")...).says("all 3 attempts broke off", "--max-cost 2")
	receipt := r.receipt()
	equal(t, "the cause, and the usage", []any{receipt.Cause, receipt.Usage}, []any{event.CauseBudget, server.Usage()})
	if cost := *receipt.CostUSD; cost > 0.8 || cost < 0.5 {
		t.Errorf("the attempts spent $%.2f of their $0.80", cost)
	}
	isDone.Store(true)
	r.tenon(0, "resume", "last", "--max-cost", "3")
	equal(t, "usage", r.adoptedTheRightOne(2).Usage, server.Usage())
}

func TestAttemptsSurviveKills(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(16, 3))
	for range sized(1, 12) {
		r := newRepo(t, clampModule)
		server := r.serve(mt.Anthropic, mt.Options{}, rivals(clampsHigh, clampsBoth, clampsLow))
		p := r.command(attemptsArgs("--json")...).start()
		r.eventually("the attempts have begun", func() bool { return strings.Contains(p.stdout.String(), "attempts.started") })
		kills := 0
		for ; kills < 8 && !strings.Contains(p.stdout.String(), `"run.ended"`); kills++ {
			time.Sleep(time.Duration(random.IntN(300*(kills+1))) * time.Millisecond)
			_ = p.Process.Kill()
			_ = p.Wait()
			p = r.command("resume", "last", "--json").start()
		}
		p.exits(0)
		receipt := r.adoptedTheRightOne(2)
		stored := 0
		for _, a := range receipt.Attempts {
			events := parseEvents(t, r.tenon(0, "logs", a.Run, "--json").stdout.String())
			equal(t, "the turns counted for "+a.Run, a.Turns, len(bodies[*event.ModelReplied](events)))
			stored += len(bodies[*event.ModelRequested](events))
		}
		if asked := len(server.Requests()); asked > stored {
			t.Errorf("the authors were asked %d times, and the journals have %d requests", asked, stored)
		}
	}
}

func TestAttemptsWorkInALaneAndAreSentBackByItsReviewer(t *testing.T) {
	t.Parallel()
	c := newCrew(newRepo(t, clampModule))
	c.cast(c.authors, "clamp", func(r *mt.Request) mt.Turn {
		if attemptIn(r) == 0 {
			return does("echo '// Percent is between 0 and 100.' >> clamp/clamp.go")(r)
		}
		return rivals(clampsLow, clampsBoth)(r)
	})
	c.cast(c.reviewers, "clamp", func(r *mt.Request) mt.Turn {
		if strings.Contains(r.Text(), "// Percent is") {
			return verdict("approve")
		}
		return verdict("request_changes")
	})
	c.tenon(0, "loop", "--merge", "local", "--attempts", "2", "--strength-time", "0", "--backlog", c.backlog("clamp"))
	board := c.board()
	equal(t, "the lanes", states(board), map[string]string{"clamp": "merged"})
	contains(t, c.read("clamp/clamp.go"), "n = max(n, 0)", "// Percent is")
	contains(t, c.lastPrompt("clamp"), "Files changed so far: clamp/clamp.go", "request_changes", "It said:\nDone.", "+\tn = max(n, 0)")
	equal(t, "the branches that are left", c.git("branch", "--list", "tenon/*"), "")
	receipt := c.runs()[0]
	equal(t, "usage, and the loop's cost", []any{receipt.Usage, board.CostUSD}, []any{c.server.Usage(), receipt.CostUSD})
}

func TestAttemptsOfAnAgent(t *testing.T) {
	t.Parallel()
	for _, cli := range agenttest.All()[:sized(1, 4)] {
		d := newDriven(t, cli)
		d.git("rm", "-q", "cart.go", "cart_test.go")
		for name, content := range clampModule {
			d.write(name, content)
		}
		d.commit()
		d.play(func(r *mt.Request) mt.Turn {
			if len(r.Calls()) > 0 {
				return mt.Say("Done.")
			}
			return cli.Shell(fmt.Sprintf(`case "$PWD" in *.2/*|*.2) %s;; *) %s;; esac`, clampsBoth, clampsLow))
		})
		d.tenon(0, attemptsArgs("--agent", cli.Name, "--attempts", "2")...)
		d.adoptedTheRightOne(2)
		d.usageIsTheServers()
	}
}

func TestAttemptsAreRefusedWhereTheyCannotWork(t *testing.T) {
	t.Parallel()
	r := newRig(t, clampModule)
	r.model()
	r.tenon(2, attemptsArgs()...).says("is not in a git repository", "leave out --attempts")
	r.tenon(2, "run", clampTask, "--attempts", "9").says("give one from 1 to 8")
	r.tenon(2, "run", clampTask, "--escalate", "nowhere/big").says("--escalate: ")
}

func TestAttemptsKeepAnEditThatTheUserMakesMeanwhile(t *testing.T) {
	t.Parallel()
	r := newRepo(t, clampModule)
	var hasEdited atomic.Bool
	server := r.serve(mt.Anthropic, mt.Options{}, after(hasEdited.Load, rivals(clampsBoth, "true")))
	p := r.command(attemptsArgs("--attempts", "2")...).start()
	r.eventually("both authors are about to finish", func() bool { return len(server.Requests()) == 4 })
	const users = "package clamp\n\nfunc Percent(n int) int {\n\treturn n + 0\n}\n"
	r.write("clamp/clamp.go", users)
	hasEdited.Store(true)
	p.exits(1).says("clamp/clamp.go was changed meanwhile", "it is the only one that passed")
	equal(t, "the checkout", []string{r.read("clamp/clamp.go"), r.git("status", "--porcelain")}, []string{users, " M clamp/clamp.go\n"})

	r.write("clamp/clamp.go", "// Package clamp is the user's.\n"+clampModule["clamp/clamp.go"])
	r.tenon(0, "resume", "last")
	r.adoptedTheRightOne(1)
	contains(t, r.read("clamp/clamp.go"), "is the user's", "n = max(n, 0)")
}

func TestAClusterWorksAttemptsWhoseWorkerDies(t *testing.T) {
	t.Parallel()
	if !isFull() {
		t.Skip("it waits for a lease to run out, so only .ci/full runs it")
	}
	f := newFleet(t, clampModule)
	var mayFinish atomic.Bool
	f.cast(f.authors, "clamp", func(r *mt.Request) mt.Turn {
		turn := rivals(clampsLow, clampsBoth)(r)
		if attemptIn(r) == 1 && len(turn.Calls) == 0 {
			turn.Until = mayFinish.Load
		}
		return turn
	})
	f.addWorker()
	f.addWorker()
	p := f.command("loop", "--merge", "local", "--push", "--attempts", "2", "--strength-time", "0", "--backlog", f.backlog("clamp")).start()
	f.eventually("the second attempt has passed", func() bool {
		return len(f.requestsOf("clamp", false)) == 4 && strings.Contains(f.tenon(0, "logs", f.runOf("clamp")).all(), ".2 proven")
	})
	f.must(f.workerOf(f.runOf("clamp")).Process.Kill())
	mayFinish.Store(true)
	p.exits(0)
	contains(t, f.onRemote("show", "main:clamp/clamp.go"), "n = max(n, 0)")
}
