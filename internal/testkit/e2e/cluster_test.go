//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// hold keeps a lane's author waiting for its last reply, which comes after its one command.
type hold struct{ reached, open atomic.Bool }

func (f *fleet) hold(id, command string) *hold {
	h := &hold{}
	f.cast(f.authors, id, after(func() bool { h.reached.Store(true); return h.open.Load() }, does(command)))
	return h
}

func (f *fleet) await(h *hold) {
	f.Helper()
	for deadline := time.Now().Add(4 * patience); !h.reached.Load(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("the lane never came to its last reply: %v", states(f.board()))
		}
	}
}

// The sample has fewer tasks, and every fault.
func TestAClusterMergesEachTaskOnceWhateverDies(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"README.md": "Notes.\n"})
	count := sized(7, 20)
	var tasks []string
	subjects := []string{"Work\n"}
	for i := range count {
		fields := map[int][]string{1: {"needs: n0"}, 2: {"needs: n1"}, 3: {"needs: n2"}}[i]
		tasks, subjects = append(tasks, note(f.crew, fmt.Sprint("n", i), fields...)), append(subjects, fmt.Sprintf("Add n%d\n", i))
	}
	var holds []*hold
	for i := range 4 {
		holds = append(holds, f.hold(fmt.Sprint("n", i), fmt.Sprintf("echo lane >> n%d.md", i)))
	}
	f.env = append(f.env, "TENON_TASK_QUEUE=shop", "PGPASSWORD=another-password", "GITHUB_TOKEN=token-of-the-forge")
	f.cast(f.authors, "n4", does("env; echo lane >> n4.md"))
	for range 3 {
		f.addWorker("--max-runs", "3")
	}
	p := f.command("loop", "--merge", "local", "--push", "--check", "cat README.md", "--json", "--backlog", f.backlog(tasks...)).startFor(10 * patience)

	f.await(holds[0])
	f.must(f.workerOf(f.runOf("n0")).Process.Kill())
	holds[0].open.Store(true)

	f.await(holds[1])
	paused := f.workerOf(f.runOf("n1"))
	f.must(paused.Process.Signal(syscall.SIGSTOP))
	f.eventually("another worker has the run", func() bool { return f.workerOf(f.runOf("n1")) != paused })
	f.must(paused.Process.Signal(syscall.SIGCONT))
	holds[1].open.Store(true)

	f.await(holds[2])
	f.killTemporal()
	holds[2].open.Store(true)
	f.startTemporal()

	f.await(holds[3])
	holds[3].open.Store(true)
	f.database.Crash()

	events := parseEvents(t, p.exits(0).stdout.String())
	slices.Sort(subjects)
	equal(t, "the commits of the remote's main", slices.Sorted(strings.Lines(f.onRemote("log", "--format=%s", "main"))), subjects)
	equal(t, "merges in the journal", len(bodies[*event.LaneEnded](events)), count)
	moves := 0
	for _, lane := range f.board().Lanes {
		equal(t, lane.ID+"'s file", f.onRemote("show", "main:"+lane.ID+".md"), "lane\n")
		stored := parseEvents(t, f.tenon(0, "logs", lane.Run, "--json").stdout.String())
		f.askedNothingTwice(lane.ID, stored)
		moves += len(bodies[*event.RunMoved](stored))
	}
	t.Logf("%d tasks, %d moves between workers", count, moves)
	contains(t, f.lastPrompt("n0"), "The work has moved to a new checkout")
	contains(t, f.lastPrompt("n4"), "TENON_HEARTBEAT=")
	lacks(t, f.lastPrompt("n4"), "TENON_STORE", "PGPASSWORD", "GITHUB_TOKEN")
	contains(t, f.tenon(0, "diff", f.runOf("n0")).stdout.String(), "+lane")

	history := f.history(f.board().Loop)
	contains(t, history, "Author", "n0")
	lacks(t, history, "with a test", "Add n0", "n0.md", "echo lane", storePassword, f.requestsOf("n0", false)[0].Header.Get("X-Api-Key"))
	for _, w := range f.workers {
		if w.Process.Signal(syscall.SIGTERM) == nil && w.Wait() == nil {
			left, _ := filepath.Glob(filepath.Dir(w.Dir) + "/state/shared/*/worktrees/*")
			equal(t, "worktrees left on a worker", left, nil)
		}
	}
}

// askedNothingTwice holds each request that the model got to one that the journal has, where each is answered at most once.
func (f *fleet) askedNothingTwice(lane string, stored []event.Event) {
	f.Helper()
	requests := append(f.requestsOf(lane, false), f.requestsOf(lane, true)...)
	for _, e := range stored {
		replied, ok := e.Body.(*event.ModelReplied)
		if !ok {
			continue
		}
		// A reply answers a conversation of its length, which no later request of that kind may have again.
		var answered *mt.Request
		for _, r := range requests {
			if r.Received.Before(e.Time) && (answered == nil || r.Received.After(answered.Received)) {
				answered = r
			}
		}
		for _, r := range requests {
			if r.Received.After(e.Time) && isReview(r) == isReview(answered) && len(r.Messages) <= len(answered.Messages) {
				f.Errorf("%s: the reply %v was stored, and asked for again", lane, replied.Message)
			}
		}
	}
}

func TestAClusterServesRunsAndKeepsALoopsRules(t *testing.T) {
	t.Parallel()
	f := newFleet(t, baseModule)
	hooks := f.receiveHooks()
	a := f.serving()
	f.tenon(2, "loop", "--goal", "Any.", "--merge", "local").says("needs --push")
	f.tenon(2, "worker", "--remote", "other").says("has none named other")

	keyless := f.command("worker")
	keyless.Env = append(slices.Clone(f.env), "ANTHROPIC_API_KEY=", "ANTHROPIC_BASE_URL=")
	keyless.start().exits(2).says("no model to work with")

	// A run waits in Temporal until there is a worker, and for a person on none.
	id := a.submit("one: Add it")
	equal(t, "with no worker", a.run(id).Cause, event.CauseQueued)
	f.write(filepath.Join(f.home, "worker0/state/config.toml"), "[tool_permissions]\nbash = 'ask'\n")
	first := f.addWorker("--drain", "1s")
	hooks.hears(f.rig, "run.waiting "+id)
	f.must(first.Process.Signal(syscall.SIGTERM))
	first.exits(0)
	a.call(http.StatusAccepted, "POST", "/v1/runs/"+id+"/respond", object("answer", "yes"))
	f.addWorker("--check", "go test ./...")
	f.addWorker()
	receipt := a.outcome(id)
	equal(t, "status, proof", []any{receipt.Status, receipt.Proof.Verdict}, []any{event.Succeeded, event.Proven})
	contains(t, f.onRemote("show", "tenon/"+id+":one/one.go")+a.call(http.StatusOK, "GET", "/v1/runs/"+id+"/diff", ""), "return 1", "+func Value() int")
	hooks.hears(f.rig, "run.ended "+id)
	f.cast(f.authors, "one", does(addPackage("one", 2)))
	a.call(http.StatusAccepted, "POST", "/v1/runs/"+id+"/messages", object("text", "Make it 2."))
	a.outcome(id)
	equal(t, "the branch", f.onRemote("rev-list", "--count", "tenon/"+id), "3\n")
	f.tenon(0, "gc", id)
	equal(t, "refs", f.onRemote("for-each-ref", "--format=%(refname)"), "refs/heads/main\nrefs/heads/tenon/"+id+"\n")

	poor := a.outcome(a.submit(noteTask(f.crew, "poor"), "max_cost_usd", 0.001))
	a.call(http.StatusAccepted, "POST", "/v1/runs/"+poor.Run+"/resume", object("max_cost_usd", 3))
	raised := a.outcome(poor.Run)
	equal(t, "cause before, status and budget after", []any{poor.Cause, raised.Status, raised.MaxCostUSD}, []any{event.CauseBudget, event.Succeeded, 3.0})

	// A plan, a stop and a resume, stacked branches, a block and its answer.
	f.plans(func(*mt.Request) mt.Turn {
		task := func(id string, needs ...string) map[string]any {
			return map[string]any{"id": id, "title": "Add " + id, "spec": "Write it.", "paths": []string{id + ".md"}, "kind": "docs", "needs": append([]string{}, needs...)}
		}
		return mt.Use("plan", "tasks", []map[string]any{task("a"), task("b", "a"), task("c")})
	})
	held := f.hold("a", "echo a >> a.md")
	f.cast(f.authors, "b", does("cp a.md b.md"))
	note(f.crew, "c")
	f.cast(f.reviewers, "c", func(*mt.Request) mt.Turn { return verdict("block") })
	loop := decoded[event.LoopReport](a, a.call(http.StatusAccepted, "POST", "/v1/loops", object("goal", "Write notes."))).Loop
	f.await(held)
	hooks.hears(f.rig, "lane.ended "+loop)
	f.tenon(0, "stop", loop)
	equal(t, "the loop, its run", []event.Status{f.board().Status, a.run(f.runOf("a")).Status}, []event.Status{event.Stopped, event.Stopped})
	f.tenon(0, "gc", "--older-than", "0").says("Kept " + f.runOf("c") + ": it holds work that no branch")
	held.open.Store(true)
	f.tenon(1, "resume", loop).says("2 ready")
	f.cast(f.reviewers, "c", nil)
	f.tenon(0, "respond", "c", "Try once more.").says("3 ready")
	equal(t, "the stacked branch", f.onRemote("show", "tenon/b:b.md"), "a\n")
}

func TestAClusterHandsAMisfitBackAndSharesOneBudget(t *testing.T) {
	t.Parallel()
	f := newFleet(t, baseModule)
	f.addWorker("--max-runs", "2")
	f.addWorker("--max-runs", "2")
	var leftIsIn atomic.Bool
	f.cast(f.authors, "left", does(`sed -i.bak 's/return 1/return 2/' base/base.go; rm base/*.bak; `+addTest("base", "TestTwo", "Value() == 2")))
	f.cast(f.authors, "right", after(leftIsIn.Load, does(addPackage("right", 1)+"; "+addTest("right", "TestSum", "Value()+base.Value() == 2"),
		"has moved on", addTest("right", "TestSum", "Value()+base.Value() == 3"))))
	p := f.command("loop", "--merge", "local", "--push", "--backlog", f.backlog("left|paths: base/", "right")).startFor(3 * patience)
	f.eventually("left has merged", func() bool { return strings.Contains(p.all(), "left: merged") })
	f.tenon(2, "loop", "--backlog", f.backlog("right")).says("has the task right too")
	leftIsIn.Store(true)
	p.exits(0).says("2 merged")
	contains(t, f.onRemote("show", "main:right/testsum_test.go"), "== 3")

	var mu sync.Mutex
	asked := map[string]bool{}
	for _, id := range []string{"a", "b", "c"} {
		f.cast(f.authors, id, func(r *mt.Request) mt.Turn {
			mu.Lock()
			defer mu.Unlock()
			turn := bash(fmt.Sprintf("echo %d >> %s.md", len(r.Messages), id))
			turn.Usage, asked[id] = &event.Usage{Input: 1000, Output: int64(min(r.MaxOutput, 4000))}, true
			return turn
		})
	}
	docs := "|kind: docs"
	f.tenon(1, "loop", "--max-cost", "1.5", "--backlog", f.backlog("a|paths: a.md"+docs, "b|paths: b.md"+docs, "c|paths: c.md"+docs))
	board := f.board()
	if spent := *board.CostUSD; spent > 1.5 || spent < 1 {
		t.Errorf("the lanes %v spent $%.2f of $1.50", slices.Collect(maps.Keys(asked)), spent)
	}
	equal(t, "the lanes", states(board), map[string]string{"a": "blocked:budget", "b": "blocked:budget", "c": "blocked:budget"})
}
