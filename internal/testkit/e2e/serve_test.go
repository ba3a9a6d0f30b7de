//go:build unix

package e2e

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestAServedRunIsProvenInAWorktree(t *testing.T) {
	c := hire(t)
	a := c.serving()
	receipt := a.outcome(a.submit("one: Add it"))
	equal(t, "status, proof", []any{receipt.Status, receipt.Proof.Verdict}, []any{event.Succeeded, event.Proven})
	equal(t, "the user's checkout", c.git("status", "--porcelain"), "")
	contains(t, c.git("show", receipt.Worktree.Branch+":one/one.go"), "return 1")
	contains(t, a.call(200, "GET", "/v1/runs/"+receipt.Run+"/diff", ""), "+func Value() int")
	contains(t, a.call(200, "GET", "/v1/runs/"+receipt.Run+"/outline", ""), `"to":"review"`, `"tool_results":`)
}

func TestAnIdempotencyKeyMakesOneRunEvenAcrossARestart(t *testing.T) {
	c, a := servingNotes(t)
	body, ids := object("task", noteTask(c, "a")), make([]string, 8)
	post := func() string {
		return decoded[event.Receipt](a, a.call(http.StatusAccepted, "POST", "/v1/runs", body, "Idempotency-Key", "k")).Run
	}
	var all sync.WaitGroup
	for i := range ids {
		all.Go(func() { ids[i] = post() })
	}
	all.Wait()
	a.kill()
	a = c.serving("--check", "true")
	equal(t, "the runs", slices.Compact(append(ids, post())), ids[:1])
	a.call(http.StatusUnprocessableEntity, "POST", "/v1/runs", object("task", "other"), "Idempotency-Key", "k")
	equal(t, "status", a.outcome(ids[0]).Status, event.Succeeded)
}

func TestRunsQueueBeyondTheServersPlaces(t *testing.T) {
	c, a := servingNotes(t, "--max-runs", "1", "--max-queued", "2")
	var open atomic.Bool
	c.cast(c.authors, "a", after(open.Load, does("echo a > a.md")))
	first, second, third := a.submit("a: Add it"), a.submit(noteTask(c, "b")), a.submit(noteTask(c, "c"))
	contains(t, a.call(http.StatusTooManyRequests, "POST", "/v1/runs", object("task", "d")), "--max-queued")
	contains(t, a.call(http.StatusOK, "GET", "/metrics", ""), "tenon_runs_active 1", "tenon_runs_queued 2")
	equal(t, "the second's cause", a.run(second).Cause, event.CauseQueued)
	a.call(http.StatusOK, "POST", "/v1/runs/"+third+"/stop", "")
	open.Store(true)
	equal(t, "statuses", []event.Status{a.outcome(first).Status, a.outcome(second).Status, a.run(third).Status}, []event.Status{event.Succeeded, event.Succeeded, event.Stopped})
	equal(t, "requests of the stopped run", len(c.requestsOf("c", false)), 0)
	a.call(http.StatusAccepted, "POST", "/v1/runs/"+third+"/resume", "")
	equal(t, "resumed", a.outcome(third).Status, event.Succeeded)
	contains(t, a.call(http.StatusOK, "GET", "/metrics", ""), `tenon_runs_ended_total{status="succeeded"} 3`, `tenon_tokens_total{kind="output"}`, `route="POST /v1/runs"`)

	page := a.try("GET", "/v1/runs?limit=2", "")
	next := strings.TrimSuffix(strings.TrimPrefix(page.header.Get("Link"), "<"), `>; rel="next"`)
	var listed []string
	for _, r := range append(decoded[[]event.Receipt](a, page.body), decoded[[]event.Receipt](a, a.call(http.StatusOK, "GET", next, ""))...) {
		listed = append(listed, r.Run)
	}
	equal(t, "the pages", listed, []string{third, second, first})
}

// hooks receives webhooks, and refuses the first.
type hooks struct {
	*httptest.Server
	heard output
}

const hookSecret = "whsec_c2VjcmV0LW9mLXRoZS10ZXN0cy1hbG9uZQ=="

func (r *rig) receiveHooks() *hooks {
	h := &hooks{}
	verifier, err := standardwebhooks.NewWebhook(hookSecret)
	r.must(err)
	var calls atomic.Int32
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		var message struct{ Data event.Event }
		if err := errors.Join(verifier.Verify(body, req.Header), json.Unmarshal(body, &message)); err != nil {
			r.Errorf("the webhook %s: %v", body, err)
		} else if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			fmt.Fprintln(&h.heard, message.Data.Body.Type(), message.Data.Run)
		}
	}))
	r.Cleanup(h.Close)
	r.env = append(r.env, "TENON_WEBHOOK="+h.URL, "TENON_WEBHOOK_SECRET="+hookSecret)
	return h
}

func (h *hooks) hears(r *rig, message string) {
	r.Helper()
	r.eventually("the webhook says "+message, func() bool { return strings.Contains(h.heard.String(), message) })
}

func TestARunThatWaitsHoldsNoPlaceAndOutlivesTheServer(t *testing.T) {
	c := hireForNotes(t)
	hooks := c.receiveHooks()
	c.configure("[tool_permissions]\nbash = 'ask'\n")
	a := c.serving("--check", "true", "--max-runs", "1")
	c.cast(c.authors, "broke", func(*mt.Request) mt.Turn {
		return mt.Turn{Fault: &mt.Fault{Kind: mt.RateLimited, RetryAfter: 5 * time.Hour}}
	})
	asking, broke := a.submit(noteTask(c, "a")), a.submit("broke: Add it")
	question := a.awaitRun(asking, event.Waiting, event.CauseQuestion).Question
	if due := a.awaitRun(broke, event.Waiting, event.CauseQuota).Due; time.Until(due) < 4*time.Hour {
		t.Errorf("the run is due again at %s", due)
	}
	hooks.hears(c.rig, "run.waiting "+asking)
	hooks.hears(c.rig, "run.waiting "+broke)
	contains(t, a.call(http.StatusOK, "GET", "/metrics", ""), "tenon_runs_active 0", "tenon_runs_parked 2")
	equal(t, "the server's children", childrenOf(a.process), "")

	a.signal(syscall.SIGTERM)
	a.process.exits(0)
	a = c.serving("--check", "true")
	a.call(http.StatusConflict, "POST", "/v1/runs/"+broke+"/respond", object("answer", "yes"))
	a.call(http.StatusConflict, "POST", "/v1/runs/"+asking+"/respond", object("answer", "yes", "prompt", "Another?"))
	a.call(http.StatusConflict, "POST", "/v1/runs/"+asking+"/respond", object("answer", "yes", "seq", 1))
	a.call(http.StatusAccepted, "POST", "/v1/runs/"+asking+"/respond", object("answer", "yes", "prompt", question.Prompt))
	equal(t, "status", a.outcome(asking).Status, event.Succeeded)
	hooks.hears(c.rig, "run.ended "+asking)
	equal(t, "messages", strings.Count(hooks.heard.String(), "\n"), 3)

	// A stop from a terminal is told of too, and closes the question.
	stopped := a.awaitRun(a.submit(noteTask(c, "b")), event.Waiting, event.CauseQuestion).Run
	c.tenon(0, "stop", stopped)
	hooks.hears(c.rig, "run.ended "+stopped)
	a.call(http.StatusConflict, "POST", "/v1/runs/"+stopped+"/respond", object("answer", "yes"))
	a.call(http.StatusNoContent, "GET", "/v1/runs/"+stopped+"/events", "", "Last-Event-ID", fmt.Sprint(len(a.follow("/v1/runs/"+stopped, 0, nil))))
}

func childrenOf(p *process) string {
	need(p.rig, "pgrep")
	out, _ := exec.Command("pgrep", "-l", "-P", fmt.Sprint(p.Process.Pid)).Output() // it fails when there are none
	return string(out)
}

func TestAMessageContinuesAServedRun(t *testing.T) {
	c, a := servingNotes(t)
	c.cast(c.authors, "a", does("echo one > a.md", "Say two.", "echo two > a.md"))
	id := a.outcome(a.submit("a: Add it")).Run
	a.call(http.StatusConflict, "POST", "/v1/runs/"+id+"/resume", "")
	a.call(http.StatusAccepted, "POST", "/v1/runs/"+id+"/messages", object("text", "Say two."))
	equal(t, "the branch", c.git("show", a.outcome(id).Worktree.Branch+":a.md"), "two\n")
}

func TestSIGTERMLetsShortRunsEndAndKeepsTheRest(t *testing.T) {
	c, a := servingNotes(t, "--drain", "8s")
	var short, long atomic.Bool
	c.cast(c.authors, "a", after(short.Load, does("echo a > a.md")))
	c.cast(c.authors, "b", after(long.Load, does("echo b >> b.md")))
	first, second := a.submit("a: Add it"), a.submit("b: Add it")
	c.eventually("both are at work", func() bool { return len(c.server.Requests()) == 4 })
	a.signal(syscall.SIGTERM)
	c.eventually("it drains", func() bool { return a.try("GET", "/readyz", "").code == http.StatusServiceUnavailable })
	a.call(http.StatusServiceUnavailable, "POST", "/v1/runs", object("task", "c"))
	short.Store(true)
	a.process.exits(0)
	long.Store(true)
	a = c.serving("--check", "true")
	equal(t, "statuses", []event.Status{a.outcome(first).Status, a.outcome(second).Status}, []event.Status{event.Succeeded, event.Succeeded})
	equal(t, "the long run's work", c.git("show", "tenon/"+second+":b.md"), "b\n")
}

func TestStoredRunsWaitForAServerThatHasAKeyAndKeepToItsBudget(t *testing.T) {
	c, a := servingNotes(t, "--max-cost", "9")
	var open atomic.Bool
	c.cast(c.authors, "a", after(open.Load, does("echo a > a.md")))
	id := a.submit("a: Add it")
	a.kill()
	open.Store(true)
	withKey := c.env
	c.env = append(slices.Clone(c.env), "ANTHROPIC_API_KEY=", "ANTHROPIC_BASE_URL=")
	a = c.serving()
	c.eventually("it says why", func() bool { return strings.Contains(a.process.all(), id+" waits until this is mended") })
	a.kill()
	c.env = withKey
	a = c.serving("--max-cost", "2")
	equal(t, "status, budget", []any{a.outcome(id).Status, a.run(id).MaxCostUSD}, []any{event.Succeeded, 2.0})

	poor := a.outcome(a.submit(noteTask(c, "b"), "max_cost_usd", 0.0001))
	equal(t, "cause", poor.Cause, event.CauseBudget)
	a.call(http.StatusBadRequest, "POST", "/v1/runs/"+poor.Run+"/resume", object("max_cost_usd", 3))
	a.call(http.StatusAccepted, "POST", "/v1/runs/"+poor.Run+"/resume", object("max_cost_usd", 1))
	equal(t, "resumed", a.outcome(poor.Run).Status, event.Succeeded)
}

func TestAReaderThatTakesNothingHoldsNoRunUp(t *testing.T) {
	c, a := servingNotes(t)
	var joined atomic.Bool
	c.cast(c.authors, "a", after(joined.Load, does("echo a > a.md")))
	id := a.submit("a: Add it\n" + strings.Repeat("<", 100_000))
	for range 100 {
		response, err := a.client.Do(a.request("GET", "/v1/runs/"+id+"/events", ""))
		a.must(err)
		t.Cleanup(func() { response.Body.Close() })
	}
	joined.Store(true)
	equal(t, "status", a.outcome(id).Status, event.Succeeded)
}

func TestAServedLoopIsAnsweredAndOutlivesAKill(t *testing.T) {
	c := hireForNotes(t)
	hooks := c.receiveHooks()
	a := c.serving("--check", "true", "--merge", "local")
	var open atomic.Bool
	backlog := c.read(c.backlog(note(c, "a"), note(c, "b", "needs: a"), note(c, "c")))
	c.cast(c.authors, "a", after(open.Load, does("echo a > a.md")))
	c.cast(c.reviewers, "c", func(*mt.Request) mt.Turn { return verdict("block") })
	id := decoded[event.LoopReport](a, a.call(http.StatusAccepted, "POST", "/v1/loops", object("backlog", backlog))).Loop
	a.call(http.StatusConflict, "POST", "/v1/loops", object("backlog", backlog))
	hooks.hears(c.rig, "lane.ended "+id)
	a.call(http.StatusAccepted, "POST", "/v1/loops/"+id+"/messages", object("lane", "a", "text", "Keep it short."))
	a.kill()
	open.Store(true)

	a = c.serving("--check", "true", "--merge", "local")
	report := func() event.LoopReport {
		a.follow("/v1/loops/"+id, 0, nil)
		return decoded[event.LoopReport](a, a.call(http.StatusOK, "GET", "/v1/loops/"+id, ""))
	}
	equal(t, "the lanes", states(report()), map[string]string{"a": "merged", "b": "merged", "c": "blocked:review"})
	contains(t, c.lastPrompt("a"), "Keep it short.")
	hooks.hears(c.rig, "loop.ended "+id)
	c.cast(c.reviewers, "c", nil)
	a.call(http.StatusAccepted, "POST", "/v1/loops/"+id+"/respond", object("item", "D-1", "answer", "Try once more."))
	equal(t, "the answered lane", states(report())["c"], "merged")
	contains(t, a.call(http.StatusOK, "GET", "/v1/loops", "")+a.call(http.StatusOK, "POST", "/v1/loops/"+id+"/stop", ""), id)
}

func TestRunsInFlightOutliveAKillOfTheServer(t *testing.T) {
	c := hireForNotes(t)
	count := sized(12, 50)
	args := []string{"--check", "true", "--max-runs", fmt.Sprint(count)}
	a := c.serving(args...)
	var open atomic.Bool
	ids, seen := make([]string, count), make([][]event.Event, count)
	var readers sync.WaitGroup
	for i := range ids {
		name := fmt.Sprint("n", i)
		c.cast(c.authors, name, after(open.Load, does("echo once >> "+name+".md")))
		ids[i] = a.submit(name + ": Add it")
		readers.Go(func() { seen[i] = a.follow("/v1/runs/"+ids[i], 0, nil) })
	}
	c.eventually("all wait for the model", func() bool { return len(c.server.Requests()) == 2*count })
	open.Store(true)
	c.eventually("one is being reviewed", func() bool { return len(c.server.Reviews()) > 0 })
	a.kill()
	readers.Wait()

	a = c.serving(args...)
	for i, id := range ids {
		seen[i] = append(seen[i], a.follow("/v1/runs/"+id, seen[i][len(seen[i])-1].Seq, nil)...)
		equal(t, "the events of "+id, seen[i], parseEvents(t, c.tenon(0, "logs", id, "--json").stdout.String()))
		equal(t, "status", a.run(id).Status, event.Succeeded)
		equal(t, "the work", c.git("show", fmt.Sprintf("tenon/%s:n%d.md", id, i)), "once\n")
	}
	t.Logf("%d of %d runs were taken up again", len(bodies[*event.RunResumed](slices.Concat(seen...))), count)
}

// BenchmarkListing copies one real run's row until the index holds that many.
func BenchmarkListing(b *testing.B) {
	for _, stored := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(stored), func(b *testing.B) {
			c := newCrew(newRepo(b, map[string]string{"README.md": "Notes.\n"}))
			c.tenon(0, "run", "--check", "true", noteTask(c, "a"))
			db, err := sql.Open("sqlite", c.state()+"/journal.db")
			c.must(err)
			_, err = db.Exec(`WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
				INSERT INTO runs SELECT 'r' || i, started - i, dir, epoch, receipt FROM n, runs`, stored)
			c.must(errors.Join(err, db.Close()))
			a := c.serving("--max-rate", "100000")
			for _, query := range []string{"runs", fmt.Sprint("runs?before=r", stored-100), "loops"} {
				b.Run(strings.Split(query, "=")[0], func(b *testing.B) {
					for b.Loop() {
						response, err := a.client.Do(a.request("GET", "/v1/"+query, ""))
						c.must(err)
						_, err = io.Copy(io.Discard, response.Body)
						c.must(errors.Join(err, response.Body.Close()))
						equal(b, "status", response.StatusCode, http.StatusOK)
					}
				})
			}
		})
	}
}
