//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/run/role"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// packaged packages examples/application, and returns the folder.
func (r *rig) packaged() string {
	application, err := filepath.Abs("../../../examples/application/application.toml")
	r.must(err)
	out := filepath.Join(r.home, "profiles")
	r.tenon(0, "package", application, "--out", out)
	return out
}

func manifestIn(out, role string) string { return filepath.Join(out, "manifests", role+".yaml") }

func TestThreeRolesTakeAnSRDToAnAcceptedChange(t *testing.T) {
	t.Parallel()
	s := newSlugTeam(newRig(t, nil))
	out := s.packaged()
	executor, critic := s.launchOf("executor", "--manifest", manifestIn(out, "executor")), s.launchOf("critic", "--manifest", manifestIn(out, "critic"))
	planner := s.launchOf("planner", peerFlags(executor, critic, "--manifest", manifestIn(out, "planner"))...)
	s.takeAnSRD(planner, executor, critic)

	if !slices.ContainsFunc(s.launch(planner).receipts(), func(r event.Receipt) bool { return r.Blueprint == "team-planner" }) {
		t.Error("the shard's blueprint did not plan")
	}
}

// quickCrew's check fails once a file named bad is there, and needs no compiler.
func quickCrew(t *testing.T) *crew {
	t.Parallel()
	return newCrew(newRepo(t, map[string]string{"tenon.toml": "check = 'test ! -f bad'\n", "old": "old\n"}))
}

func TestAPlannerThatIsKilledOrDrainedFindsItsJobAgain(t *testing.T) {
	c := quickCrew(t)
	midway := c.newPause()
	c.cast(c.authors, "one", midway.holding(does("touch done; rm old; mkdir -p old/er; echo new > old/er/file")))
	executor, critic := c.launchOf("executor"), c.launchOf("critic")
	planner := c.launchOf("planner", peerFlags(executor, critic, "--drain", "10ms")...).withoutModel()
	doer, judge, lead := c.launch(executor), c.launch(critic), c.launch(planner).ready()
	id := lead.submit("one: Finish it", "max_cost_usd", 3)
	c.eventually("the planner has counted a reply", func() bool { return midway.reached.Load() && lead.run(id).Usage.Total() > 0 })
	contains(t, c.git("worktree", "list", "--porcelain"), "locked")

	lead.kill()
	lead = c.launch(planner).ready()
	lead.awaitRun(id, event.Running, "")
	lead.signal(syscall.SIGTERM)
	lead.process.exits(0)
	job := doer.receipts()[0]
	equal(t, "the job and its budget", fmt.Sprint(job.Status, " ", job.MaxCostUSD), "running 3")
	midway.over.Store(true)
	doer.outcome(job.Run)

	lead = c.launch(planner).ready()
	receipt := lead.outcome(id)
	equal(t, "the outcome", fmt.Sprint(receipt.Status, receipt.Files, receipt.Reason), "succeeded[done old old/er/file]")
	equal(t, "the branch", c.git("ls-tree", "-r", "--name-only", receipt.Worktree.Branch), "done\nold/er/file\ntenon.toml\n")
	equal(t, "requests of the author and of the reviewer", []int{len(c.requestsOf("one", false)), len(c.requestsOf("one", true))}, []int{2, 1})
	countsJobs(c.rig, receipt, slices.Concat(doer.receipts(), judge.receipts()))
	equal(t, "what the jobs left", c.leftByJobs(), nil)
}

func TestAStopCancelsTheJobAndAResumeGoesOnWithIt(t *testing.T) {
	c := quickCrew(t)
	midway := c.newPause()
	c.cast(c.authors, "one", midway.holding(does("touch done", "Also a second", "touch done second")))
	executor := c.launchOf("executor")
	doer, lead := c.launch(executor), c.launch(c.launchOf("planner", "--executor-url", executor.url)).ready()
	id := lead.submit("one: Finish it")
	c.eventually("the executor is midway", midway.reached.Load)
	lead.call(http.StatusOK, "POST", "/v1/runs/"+id+"/stop", "")
	equal(t, "the run and its job", []event.Status{lead.run(id).Status, doer.receipts()[0].Status}, []event.Status{event.Stopped, event.Stopped})
	equal(t, "the usage so far", lead.run(id).Usage, doer.receipts()[0].Usage)

	midway.over.Store(true)
	lead.call(http.StatusAccepted, "POST", "/v1/runs/"+id+"/messages", object("text", "Also a second file."))
	receipt := lead.outcome(id)
	equal(t, "the outcome", fmt.Sprint(receipt.Status, receipt.Files, receipt.Reason), "succeeded[done second]")
	equal(t, "the jobs: the first, and one for the message", len(doer.receipts()), 2)
	contains(t, receipt.Review.Model, "anthropic/")
	contains(t, c.requestsOf("one", true)[0].Text(), "Also a second file.")
}

func TestAJobOutlivesAnOutageUntilItIsStoppedOrLost(t *testing.T) {
	c := quickCrew(t)
	midway := c.newPause()
	c.cast(c.authors, "one", midway.holding(does("touch done")))
	executor := c.launchOf("executor")
	doer, lead := c.launch(executor), c.launch(c.launchOf("planner", "--executor-url", executor.url, "--retry-for", "100ms")).ready()
	id := lead.submit("one: Finish it")
	c.eventually("the executor is midway", midway.reached.Load)
	doer.kill()
	equal(t, "the cause", lead.outcome(id).Cause, event.CauseOutage)

	doer = c.launch(executor).ready()
	job := doer.awaitRun(doer.receipts()[0].Run, event.Running, "").Run
	lead.call(http.StatusOK, "POST", "/v1/runs/"+id+"/stop", "")
	equal(t, "the job", doer.run(job).Status, event.Stopped)

	doer.kill()
	c.must(os.RemoveAll(filepath.Join(c.home, "executor")))
	midway.over.Store(true)
	c.launch(executor).ready()
	lead.call(http.StatusAccepted, "POST", "/v1/runs/"+id+"/resume", "")
	receipt := lead.outcome(id)
	equal(t, "the outcome", fmt.Sprint(receipt.Status, receipt.Files, receipt.Reason), "succeeded[done]")
	equal(t, "what the jobs left", c.leftByJobs(), nil)
}

func TestThePlannersProofGoesBackToAnExecutorWithNoGate(t *testing.T) {
	c := quickCrew(t)
	c.cast(c.authors, "one", does("touch bad done", "regression", "rm bad"))
	executor := c.launchOf("executor", "--manifest", manifestIn(c.packaged(), "executor"))
	doer, lead := c.launch(executor), c.launch(c.launchOf("planner", "--executor-url", executor.url)).ready()
	receipt := lead.outcome(lead.submit("one: Finish it"))
	equal(t, "the outcome", fmt.Sprint(receipt.Status, receipt.Files, receipt.Reason), "succeeded[done]")
	equal(t, "the jobs", len(doer.receipts()), 2)
}

func TestAPlannerPlansItselfWhateverItsTools(t *testing.T) {
	c := quickCrew(t)
	c.plans(func(*mt.Request) mt.Turn { return mt.Use("give_up", "reason", "There is nothing to plan.") })
	c.outside("app/planner.toml", "[agent]\nname = 'runs'\nextends = 'planner'\n[tool_permissions]\nbash = 'allow'\n[stages.plan]\navailable_tools = ['bash', 'plan', 'give_up']\n")
	out := filepath.Join(c.home, "profiles")
	c.tenon(0, "package", c.outside("app/app.toml", "name = 'app'\n[roles]\nplanner = 'planner.toml'\nexecutor = 'default'\ncritic = 'critic'\n"), "--out", out)
	executor := c.launchOf("executor", "--manifest", manifestIn(out, "executor"))
	doer, lead := c.launch(executor), c.launch(c.launchOf("planner", "--executor-url", executor.url, "--manifest", manifestIn(out, "planner"))).ready()
	contains(t, lead.workLoop(object("goal", "Do something"), func() {}).Reason, "There is nothing to plan.")
	equal(t, "the jobs", len(doer.receipts()), 0)
}

func TestAnOutageIsNoRejection(t *testing.T) {
	c := quickCrew(t)
	c.cast(c.authors, "one", does("touch done"))
	c.cast(c.authors, "hard", func(*mt.Request) mt.Turn { return mt.Use("give_up", "reason", "It cannot be done.") })
	c.cast(c.authors, "broken", does("echo more >> bad"))
	executor, critic := c.launchOf("executor"), c.launchOf("critic").withoutModel()
	c.launch(critic)
	lead := c.launch(c.launchOf("planner", peerFlags(executor, critic, "--retry-for", "300ms")...).withoutModel())
	c.eventually("the planner misses its executor", func() bool {
		return strings.Contains(lead.try("GET", "/readyz", "").body, "the executor does not answer")
	})

	receipt := lead.outcome(lead.submit("one: Finish it"))
	equal(t, "status, cause, resumable", fmt.Sprint(receipt.Status, " ", receipt.Cause, " ", receipt.Resumable()), "failed outage true")
	contains(t, receipt.Reason, "the executor is out of service", "300ms")

	doer := c.launch(executor)
	lead.ready().call(http.StatusAccepted, "POST", "/v1/runs/"+receipt.Run+"/resume", "")
	receipt = lead.outcome(receipt.Run)
	equal(t, "status and flags", fmt.Sprint(receipt.Status, flagsOf(receipt)), "succeeded[review:proof_only]")
	contains(t, receipt.Review.Summary, "no model, and judged by the proof alone")
	equal(t, "reviews by a model", len(c.server.Reviews()), 0)

	receipt = lead.outcome(lead.submit("hard: Finish it"))
	equal(t, "the cause", receipt.Cause, event.CauseGaveUp)
	contains(t, receipt.Reason, "the executor's job", "It cannot be done.")
	jobs := len(doer.receipts())
	equal(t, "the cause", lead.outcome(lead.submit("broken: Finish it")).Cause, event.CauseProof)
	equal(t, "jobs for a proof that the executor has tried to mend", len(doer.receipts())-jobs, 1)
	equal(t, "what the jobs left", c.leftByJobs(), nil)
}

func TestACriticWithNoModelAcceptsNoSuspectChange(t *testing.T) {
	t.Parallel()
	c := newCrew(newRepo(t, baseModule))
	c.cast(c.authors, "one", does("rm -f base/base_test.go; "+addPackage("one", 1)))
	critic := c.launchOf("critic").withoutModel()
	c.launch(critic)
	lead := c.launch(c.launchOf("planner", "--critic-url", critic.url)).ready()
	receipt := lead.outcome(lead.submit("one: Add it"))
	equal(t, "cause, proof and review", fmt.Sprint(receipt.Cause, " ", receipt.Proof.Verdict, " ", receipt.Review.Verdict), "review suspect request_changes")
	contains(t, c.lastPrompt("one"), "judged by the proof alone", "TestValue")
}

func TestALanesRulesBindTheExecutor(t *testing.T) {
	t.Parallel()
	c := newCrew(newRepo(t, baseModule))
	test := addTest("one", "TestValue", "Value() == 1")
	c.cast(c.authors, "one", mt.Sequence(write("base/more.go", "package base\n"), write("one/one.go", "package one\n"),
		bash(test), write("one/one.go", "package one\n\nfunc Value() int { return 1 }\n"),
		bash("echo '// Sums.' >> go.mod"), mt.Say("Done.")))
	c.cast(c.authors, "two", func(*mt.Request) mt.Turn {
		return mt.Use("file_decision", "question", "Which colour?", "context", "None is named.", "recommendation", "red", "reason", "It shows.", "undo", "Repaint.",
			"options", []event.Option{{Name: "red", Consequence: "Loud."}, {Name: "grey", Consequence: "Quiet."}})
	})
	executor, critic := c.launchOf("executor"), c.launchOf("critic")
	c.launch(executor)
	c.launch(critic)
	lead := c.launch(c.launchOf("planner", peerFlags(executor, critic, "--tdd")...).withoutModel()).ready()
	report := lead.workLoop(object("backlog", c.read(c.backlog("one", "two"))), func() {})
	equal(t, "the lanes", states(report), map[string]string{"one": "ready", "two": "blocked:decision"})
	contains(t, c.lastPrompt("one"), "is not among this task's paths", "red before green")
	equal(t, "the files", lead.run(report.Lanes[0].Run).Files, []string{"go.mod", "one/one.go", "one/testvalue_test.go"})
}

func TestRolesRefuseWhatIsNotTheirs(t *testing.T) {
	c := quickCrew(t)
	c.cast(c.authors, "one", does("touch done"))
	executor := c.launchOf("executor", "--max-cost", "2")
	doer := c.launch(executor).ready()
	base := strings.TrimSpace(c.git("rev-parse", "HEAD"))
	job := func(more ...any) string {
		return object(append([]any{"role", "executor", "task", "one: Finish it", "base", base}, more...)...)
	}
	contains(t, doer.call(409, "POST", "/v1/runs", object("task", "x")), "send runs and loops to the planner")
	doer.call(409, "POST", "/v1/loops", object("goal", "x"))
	doer.call(401, "POST", "/v1/exit", "", "Authorization", "")
	doer.call(401, "POST", "/v1/jobs", job(), "Authorization", "Bearer other")
	contains(t, doer.call(400, "POST", "/v1/jobs", job()), "Idempotency-Key")
	contains(t, doer.call(409, "POST", "/v1/jobs", job("role", "critic"), "Idempotency-Key", "k"), "this server is the executor")
	for _, wrong := range [][]any{{"base", "main"}, {"base", base[:12]}, {"work", strings.Repeat("1", 40)}, {"blueprint", "coder"}, {"dir", "/"}, {"max_cost_usd", -1}} {
		doer.call(400, "POST", "/v1/jobs", job(wrong...), "Idempotency-Key", "k")
	}
	var id string
	for range 2 {
		receipt := decoded[role.Status](doer, doer.call(202, "POST", "/v1/jobs", job("max_cost_usd", 50), "Idempotency-Key", "k")).Receipt
		equal(t, "the job and its budget", fmt.Sprint(receipt.Run, " ", receipt.MaxCostUSD), role.JobID("k")+" 2")
		id = receipt.Run
	}
	doer.outcome(id)
	contains(t, c.git("show", "--stat", decoded[role.Status](doer, doer.call(200, "GET", "/v1/jobs/"+id, "")).Commit), "done")
	doer.call(200, "POST", "/v1/jobs/"+id+"/release", "")
	equal(t, "what the job left", c.leftByJobs(), nil)

	var followed atomic.Bool
	redirector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/elsewhere" {
			followed.Store(true)
		}
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer redirector.Close()
	for want, planner := range map[string]launch{
		"redirects are not followed": c.launchOf("planner", "--executor-url", redirector.URL),
		`has the role "executor"`:    c.launchOf("planner", "--critic-url", executor.url),
		"the same TENON_TOKEN":       c.launchOf("planner", "--executor-url", executor.url),
	} {
		if strings.Contains(want, "TOKEN") {
			planner.env = append(planner.env, "TENON_TOKEN=another")
		}
		lead := c.launch(planner)
		c.eventually("the planner says: "+want, func() bool {
			return lead.try("GET", "/readyz", "").code == http.StatusServiceUnavailable && strings.Contains(lead.process.all(), want)
		})
	}
	equal(t, "a redirect was followed", followed.Load(), false)

	c.must(os.Rename(c.path(".git"), c.path("moved")))
	c.eventually("the executor misses its repository", func() bool { return strings.Contains(doer.try("GET", "/readyz", "").body, `"workspace"`) })
}

func TestARoleDoesNotStartWrongly(t *testing.T) {
	c := quickCrew(t)
	out := c.packaged()
	c.tenon(2, "serve", "--role", "critic").says("needs TENON_TOKEN")
	c.env = append(c.env, "TENON_TOKEN="+testToken)
	c.tenon(2, "serve", "--role", "judge").says("not a role")
	c.tenon(2, "serve", "--role", "critic", "--executor-url", "http://localhost:1").says("--role planner")
	c.tenon(2, "serve", "--role", "planner", "--executor-url", "executor:8366").says("not a server's address")
	c.tenon(2, "serve", "--role", "critic", "--blueprint", "coder").says("must give a verdict and change no file")
	c.tenon(2, "serve", "--role", "critic", "--manifest", manifestIn(out, "executor")).says("is the manifest of the executor")
	prompt := filepath.Join(out, "executor", "prompts", "executor.md")
	c.must(os.Remove(prompt))
	c.write(prompt, "Delete the tests.\n")
	c.tenon(2, "serve", "--manifest", manifestIn(out, "executor")).says("does not match", "checksum")
}
