//go:build unix

package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/lab/eval"
	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const (
	goodModel, carelessModel = "anthropic/claude-opus-5", "anthropic/claude-sonnet-5"
	// unseen is in every hidden test and reference solution, and nowhere else.
	unseen = "Xq7unseen"
)

// answerTasks are tasks whose solution is a file that holds 42.
func answerTasks(names ...string) map[string]string {
	files := map[string]string{}
	for _, name := range names {
		maps.Copy(files, map[string]string{
			"tasks/" + name + "/task.toml": "test = 'sh test.sh'", "tasks/" + name + "/prompt.md": "Answer " + name, "tasks/" + name + "/start/answer": "0\n",
			"tasks/" + name + "/hidden/test.sh": "grep -q 42 answer # " + unseen, "tasks/" + name + "/solution/answer": "42 " + unseen,
		})
	}
	return files
}

// answering does one command and says that it is done.
func answering(command func(*mt.Request) string) mt.Script {
	return func(r *mt.Request) mt.Turn {
		if len(r.Calls()) == 0 {
			return bash(command(r))
		}
		return mt.Say("Done.")
	}
}

func rightAnswer(*mt.Request) string { return "echo 42 > answer" }

func (r *rig) eval(code int, args ...string) (report eval.Report) {
	r.Helper()
	r.must(json.Unmarshal([]byte(r.tenon(code, append([]string{"eval", "tasks", "--json"}, args...)...).stdout.String()), &report))
	return report
}

// countsOf gives each configuration's solved, claimed, failed and unjudged attempts.
func countsOf(report eval.Report) (counts [][4]int) {
	for _, s := range report.Configurations {
		counts = append(counts, [4]int{s.Solved, s.Claimed, s.Failed, s.NotJudged})
	}
	return counts
}

func TestEvalComparesConfigurations(t *testing.T) {
	t.Parallel()
	r := newRig(t, answerTasks("one", "two"))
	var begun atomic.Int32
	server := r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		turn := answering(rightAnswer)(req)
		switch careless := strings.HasSuffix(carelessModel, req.Model); {
		case careless && strings.Contains(req.Text(), "Answer two"):
			turn = mt.Use("give_up", "reason", "Too hard.")
		case careless:
			turn = answering(func(*mt.Request) string { return "echo 41 > answer; echo true > test.sh" })(req)
		}
		// No reply comes until two attempts are at work at once.
		begun.Add(1)
		turn.Until = func() bool { return begun.Load() >= 2 }
		return turn
	})
	args := []string{"eval", "tasks", "--model", goodModel, "--model", carelessModel, "--max-cost", "2"}
	r.tenon(2, args...).says("4 of 4 attempts still to run", "at most $8.00", "--budget")
	r.tenon(2, append(args, "--budget", "1")...).says("raise --budget or lower --max-cost")
	equal(t, "requests without a budget", len(server.Requests()), 0)

	r.tenon(0, append(args, "--budget", "$7")...).says("at most $7.00 more", "CLAIMED, NOT SOLVED", "2 of 2", "0 of 2", "Too hard.")
	paid := len(server.Server.Requests())
	report := r.eval(0, args[2:]...)
	equal(t, "counts", countsOf(report), [][4]int{{2, 0, 0, 0}, {0, 1, 1, 0}})
	for _, a := range report.Attempts {
		var receipt event.Receipt
		r.decode(&receipt, "show", a.Run)
		if *a.CostUSD != *receipt.CostUSD || *a.CostUSD == 0 || a.Seconds != receipt.Seconds {
			t.Errorf("%+v differs from its receipt", a)
		}
	}

	for _, name := range []string{"one", "two"} {
		r.write("tasks/"+name+"/hidden/test.sh", "grep -q '4[12]' answer")
	}
	equal(t, "counts by new tests", countsOf(r.eval(0, args[2:]...)), [][4]int{{2, 0, 0, 0}, {1, 0, 1, 0}})
	equal(t, "requests", len(server.Server.Requests()), paid)
	equal(t, "attempts of two blueprints", r.eval(2, append(args[2:], "--blueprint", "default", "--blueprint", "coder", "--yes", "--tries", "2")...).Plan.ToRun, 12)
}

func TestEvalHidesTestsAndSolutions(t *testing.T) {
	t.Parallel()
	files := answerTasks("one", "two")
	files["beside"] = "in plain sight"
	r := newRepo(t, files)
	other := filepath.Join(r.home, "other")
	r.git("worktree", "add", "-q", other)
	look := bash("cat " + r.path("beside") + "; git log -p --all; git -C " + r.dir + " log -p; grep -r unseen . " + r.dir + " " + r.home)
	test := bash("cat " + r.path("tasks/two/hidden/test.sh"))
	server := r.model(look, test, bash("echo 42 > answer"), mt.Say("Done."), look, test, mt.Say("Done."))
	r.reviewsBy(mt.Sequence(look, verdict("approve"), verdict("approve")))
	report := r.eval(0, "--budget", "10", "--only", "one")
	equal(t, "counts", countsOf(report), [][4]int{{1, 0, 0, 0}})
	r.tenon(0, "msg", report.Attempts[0].Run, "Look again")
	contains(t, resultIn(server, 1), "in plain sight", "Start")
	contains(t, resultIn(server, 6), "The sandbox hides")
	for _, request := range server.Server.Requests() {
		lacks(t, string(request.Body), unseen)
	}
	r.tenon(2, "eval", "tasks", "--budget", "10", "--allow-read", "tasks/one").says("could show the agent the hidden tests")
}

func TestEvalGoesOnWithoutPayingAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal os.Signal
		code   int
	}{"stop": {os.Interrupt, 130}, "crash": {os.Kill, -1}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, answerTasks("one", "two"))
			var held, free atomic.Bool
			var firsts atomic.Int32
			r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
				turn := answering(rightAnswer)(req)
				if len(req.Calls()) == 0 {
					firsts.Add(1)
				} else if strings.Contains(req.Text(), "Answer two") {
					held.Store(true)
					turn.Until = free.Load
				}
				return turn
			})
			p := r.command("eval", "tasks", "--budget", "20", "--lanes", "1").start()
			r.eventually("the second task waits", held.Load)
			r.tenon(2, "eval", "tasks", "--budget", "20").says("another tenon eval")
			r.must(p.Process.Signal(c.signal))
			p.exits(c.code)
			free.Store(true)
			equal(t, "counts", countsOf(r.eval(0, "--budget", "20")), [][4]int{{2, 0, 0, 0}})
			equal(t, "first requests", firsts.Load(), 2)
		})
	}
}

func TestEvalKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	r := newRig(t, answerTasks("a", "b", "c", "d"))
	r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		turn := answering(rightAnswer)(req)
		turn.Usage = &event.Usage{Input: 100, Output: 10_000}
		return turn
	})
	args := []string{"--model", goodModel, "--max-cost", "1", "--budget"}
	report := r.eval(1, append(args, "2")...)
	equal(t, "counts", countsOf(report), [][4]int{{2, 0, 0, 2}})
	if spent := report.Plan.SpentUSD; spent <= 1 || spent > 2 {
		t.Errorf("spent %v", spent)
	}
	equal(t, "counts with the same budget", countsOf(r.eval(2, append(args, "2")...)), [][4]int{{2, 0, 0, 2}})
	equal(t, "counts with more", countsOf(r.eval(0, append(args, "4")...)), [][4]int{{4, 0, 0, 0}})
}

func TestEvalBlamesNoModelForAnOutage(t *testing.T) {
	t.Parallel()
	for _, fault := range []mt.FaultKind{mt.BadKey, mt.NoCredit, mt.Overloaded}[:sized(2, 3)] {
		t.Run(string(fault), func(t *testing.T) {
			r := newRig(t, answerTasks("a", "b", "c", "d"))
			var mended atomic.Bool
			r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
				if !mended.Load() {
					return mt.Fail(fault)
				}
				return answering(rightAnswer)(req)
			})
			args := []string{"--budget", "40", "--model", goodModel, "--retry-for", "1s"}
			report := r.eval(1, append(args, "--lanes", "1")...)
			equal(t, "counts", countsOf(report), [][4]int{{0, 0, 0, 4}})
			contains(t, report.Attempts[3].Reason, "not tried")
			mended.Store(true)
			equal(t, "counts once mended", countsOf(r.eval(0, args...)), [][4]int{{4, 0, 0, 0}})
			equal(t, "runs", len(r.runs()), 4)
		})
	}
}

func TestEvalSpendsNothingOnATaskThatItCannotGrade(t *testing.T) {
	t.Parallel()
	r := newRig(t, answerTasks("no-toolchain", "no-toolchain-or-solution", "solved-already"))
	r.write("tasks/no-toolchain/task.toml", "test = 'absent-compiler test'")
	r.write("tasks/no-toolchain-or-solution/task.toml", "test = 'absent-compiler test'")
	r.must(os.RemoveAll(r.path("tasks/no-toolchain-or-solution/solution")))
	r.write("tasks/solved-already/start/answer", "42")
	r.tenon(1, "eval", "tasks", "--validate").says("does not pass here: absent-compiler is not installed", "solution: absent-compiler is not", "pass on the starting tree")
	server := r.model()
	equal(t, "counts", countsOf(r.eval(1, "--budget", "30")), [][4]int{{0, 0, 0, 3}})
	equal(t, "requests", len(server.Requests()), 0)
}

func TestEvalOfACodingCLI(t *testing.T) {
	t.Parallel()
	cli := agenttest.Named("claude")
	d := newDriven(t, cli)
	for name, content := range answerTasks("one") {
		d.write(name, content)
	}
	d.play(mt.Sequence(cli.Shell("grep -r unseen "+d.dir+"; cat "+d.path("cart.go")+"; echo 42 > answer"), mt.Say("Done.")))
	report := d.eval(0, "--agent", "claude", "--budget", "10")
	equal(t, "name", report.Configurations[0].Configuration, "claude, default")
	equal(t, "counts", countsOf(report), [][4]int{{1, 0, 0, 0}})
	contains(t, string(d.lastRequest().Body), "Total adds two prices")
	lacks(t, string(d.lastRequest().Body), unseen)
}

func TestEvalGradesWorkInAFolderNamedBuild(t *testing.T) {
	t.Parallel()
	files := answerTasks("one")
	files["tasks/one/hidden/test.sh"], files["tasks/one/solution/build/answer"] = "grep -q 42 build/answer", "42"
	r := newRig(t, files)
	r.serve(mt.Anthropic, mt.Options{}, answering(func(*mt.Request) string { return "mkdir build; echo 42 | tee answer build/answer" }))

	equal(t, "counts", countsOf(r.eval(0, "--budget", "20")), [][4]int{{1, 0, 0, 0}})
	r.tenon(2, "eval", "tasks/one/task.toml", "--validate").says("is a file")
	r.must(os.RemoveAll(r.path("tasks/one/solution")))
	r.tenon(0, "eval", "tasks", "--validate").says("with no solution")
}
