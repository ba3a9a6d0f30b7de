//go:build unix

package e2e

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// dearTasks casts authors who each spend 32,000 output tokens, or as many as they are allowed, and give up.
func (c *crew) dearTasks(count int) (ids []string) {
	for i := range count {
		id := fmt.Sprint("t", i)
		ids = append(ids, id)
		c.cast(c.authors, id, func(*mt.Request) mt.Turn {
			return costing(mt.Use("give_up", "reason", "It cannot be done."), event.Usage{Input: 1000, Output: 32_000})
		})
	}
	return ids
}

// dearPrices makes each of dearTasks cost $8.
const dearPrices = "[prices.'anthropic/claude-opus-5-5']\ninput = 1\noutput = 250\n"

// spentNearly checks by the model server's own count that the tasks at dearPrices came within $1 of a limit, and did not pass it.
func (c *crew) spentNearly(limit float64) {
	c.Helper()
	used := c.server.Usage()
	if usd := float64(used.Prompt()+250*used.Output) / 1e6; usd > limit || usd < limit-1 {
		c.Errorf("spent $%v of $%v", usd, limit)
	}
}

func TestALoopOfManyTasksStopsAtTheCeilingThatItShowed(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"README.md": "A shop.\n"})
	c := newCrew(r)
	r.configure(dearPrices)
	tasks := c.dearTasks(300)
	r.tenon(0, "loop", "--backlog", c.backlog(tasks[:3]...), "--dry-run").says("$30.00", "at most $100.00")
	r.tenon(0, "loop", "--goal", "Build a shop.", "--dry-run").says("at most $100.00")
	backlog := c.backlog(tasks...)
	r.tenon(0, "loop", "--backlog", backlog, "--dry-run", "--max-cost", "700").says("$700.00")
	r.tenon(0, "loop", "--backlog", backlog, "--dry-run", "--json").says(`"max_cost_usd": 100`)

	p := r.tenon(1, "loop", "--backlog", backlog, "--lanes", "1").says("budget of $100.00 ran out")

	beforeWork, _, _ := strings.Cut(p.stderr.String(), "started, in run")
	contains(t, beforeWork, "limit $100.00")
	c.spentNearly(100)
	calls := len(c.server.Requests())
	r.configure("max_cost = 500\n" + dearPrices)
	r.tenon(1, "resume", c.board().Loop).says("limit $100.00")
	equal(t, "requests after a plain resume", len(c.server.Requests()), calls)
}

func TestAServedLoopStopsAtItsCeiling(t *testing.T) {
	t.Parallel()
	for ceiling, choice := range map[float64][]any{100: nil, 25: {"max_cost_usd", 25}} {
		c := newCrew(newRepo(t, map[string]string{"README.md": "A shop.\n"}))
		c.configure(dearPrices)
		backlog := c.read(c.backlog(c.dearTasks(30)...))
		a := c.serving()
		a.process.says("A run may spend $10.00, and a loop $100.00")
		contains(t, a.call(http.StatusBadRequest, "POST", "/v1/loops", object("backlog", backlog, "max_cost_usd", 101)), "at most $100.00")

		report := a.workLoop(object(append(choice, "backlog", backlog, "lanes", 1)...), func() {})

		equal(t, "the budget", report.MaxCostUSD, ceiling)
		equal(t, "the budget of a lane's run", a.run(report.Lanes[0].Run).MaxCostUSD, 10)
		path := "/v1/loops/" + report.Loop
		equal(t, "the budget in the first event", bodies[*event.LoopStarted](a.follow(path, 0, nil))[0].Setup.BudgetUSD, ceiling)
		a.call(http.StatusAccepted, "POST", path+"/resume", "")
		a.follow(path, 0, nil)
		c.spentNearly(ceiling)
	}
}

func TestAClustersLoopStopsAtTheCeilingThatItShowed(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"README.md": "A shop.\n"})
	f.outside("worker0/state/config.toml", dearPrices)
	f.addWorker()

	p := f.command("loop", "--backlog", f.backlog(f.dearTasks(20)...), "--lanes", "2").startFor(3 * patience).exits(1)

	beforeWork, _, _ := strings.Cut(p.stderr.String(), "started, in run")
	contains(t, beforeWork, "limit $100.00")
	f.spentNearly(100)
}

func TestALoopOfACLIPassesItsCeilingByOneReplyAtMost(t *testing.T) {
	t.Parallel()
	d := newDriven(t, agenttest.Named("codex"))
	d.outside(".gitconfig", "[user]\nname = test\nemail = test@example.com\n")
	d.configure(fmt.Sprintf("[prices.%q]\ninput = 1\noutput = 2000\n", d.cli.Model))
	const replyUSD = 8.001
	d.play(func(*mt.Request) mt.Turn {
		return costing(mt.Say("GIVE UP: it cannot be done."), event.Usage{Input: 1000, Output: 4000})
	})
	var tasks []string
	for i := range 20 {
		tasks = append(tasks, fmt.Sprint("t", i))
	}
	backlog := (&crew{rig: d.rig}).backlog(tasks...)

	d.command("loop", "--backlog", backlog, "--agent", "codex", "--lanes", "1").startFor(3*patience).exits(1).says("limit $100.00", "budget of $100.00 ran out")

	if usd := replyUSD * float64(len(d.requests(false))); math.Abs(usd-100) > replyUSD {
		t.Errorf("spent $%v of $100", usd)
	}
}

func TestThePageShowsALoopsCeilingBeforeAndAfterItsStart(t *testing.T) {
	t.Parallel()
	c := newCrew(newRepo(t, map[string]string{"README.md": "A shop.\n"}))
	for _, id := range []string{"t0", "t1"} {
		c.cast(c.authors, id, func(*mt.Request) mt.Turn {
			return costing(mt.Use("give_up", "reason", "It cannot be done."), event.Usage{Input: 1000, Output: 4000}) // $0.21 at the dearest rates
		})
	}
	backlog := c.read(c.backlog("t0", "t1"))
	a := c.serving("--model", "anthropic/claude-next")
	a.browse(a.url, "ceiling.mjs", backlog)
	equal(t, "the ceiling", c.board().CeilingUSD, 45)
	c.tenon(0, "board").says("cost unknown, counted as $0.42 of $20.00")
}

func TestADryRunRefusesACheckThatItsLaneWouldRefuse(t *testing.T) {
	t.Parallel()
	c := newCrew(newRepo(t, map[string]string{"README.md": "A shop.\n"}))
	c.tenon(2, "loop", "--dry-run", "--backlog", c.backlog("a|check: `pytest -k “a b”`")).says("BACKLOG.md:5:", "U+201C")
	c.tenon(0, "loop", "--dry-run", "--backlog", c.backlog("a|check: `grep '“a”' a/a.md`")).says("start  a")
}

func TestADetachedAndAPlannedLoopShowTheirCeiling(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"README.md": "A shop.\n"})
	c := newCrew(r)
	c.plans(func(*mt.Request) mt.Turn { return mt.Use("give_up", "reason", "It cannot be done.") })

	r.tenon(0, "loop", "--goal", "Build a shop.", "--detach").says("a limit of $10.00 (at most $100.00 if tasks are added)")

	r.eventually("the loop's end", func() bool { return c.board().Status != event.Running })
	equal(t, "the ceiling on the board", c.board().CeilingUSD, 100)
}

func spendsOn(usage event.Usage, bill map[string]any) mt.Script {
	return func(req *mt.Request) mt.Turn {
		turn := costing(write(fmt.Sprint(len(req.Calls())), "x"), usage)
		turn.Bill = bill
		return turn
	}
}

func TestAHostedModelWithNoPriceIsBudgetedAtTheDearestRates(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.serve(mt.Anthropic, mt.Options{}, spendsOn(event.Usage{Input: 1000, Output: 5000}, nil))

	r.tenon(1, "run", "Spend.", "--model", "anthropic/claude-next", "--max-cost", "1").says("budget ran out", "counted as", "dearest known rates", "cost unknown")

	used := server.Usage()
	atDearest := float64(10*used.Input+50*used.Output) / 1e6
	if atDearest > 1 || atDearest < 0.7 {
		t.Errorf("used $%v of $1", atDearest)
	}
	receipt := r.receipt()
	equal(t, "cost", receipt.CostUSD, nil)
	near(t, "assumed", &receipt.Spending[0].AssumedUSD, atDearest)
	calls := len(server.Requests())
	r.tenon(1, "resume", "last").says("budget ran out")
	equal(t, "requests after a plain resume", len(server.Requests()), calls)
}

func TestTheCostThatAProviderReportsBindsAndIsOnTheReceipt(t *testing.T) {
	t.Parallel()
	// One model is far cheaper than the dearest that tenon knows, and one far dearer.
	for usd, limit := range map[float64]float64{0.01: 0.2, 2: 15} {
		r := newRig(t, nil)
		server := r.serve(mt.Chat, mt.Options{}, spendsOn(event.Usage{Input: 3000, Output: 1000}, map[string]any{"cost": usd}))

		r.tenon(1, "run", "Spend.", "--max-cost", fmt.Sprint(limit)).says("budget ran out")

		spent := usd * float64(len(server.Requests()))
		near(t, "cost", r.receipt().CostUSD, spent)
		if share := spent / limit; math.Abs(share-0.75) > 0.25 {
			t.Errorf("spent $%v of $%v", spent, limit)
		}
	}
}

func TestACostIsReadInEachProtocolThatCarriesOne(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		protocol mt.Protocol
		kind     string
		bill     map[string]any
	}{
		"OpenRouter with the user's key": {mt.Chat, "chat", map[string]any{"cost": 0.01, "is_byok": true, "cost_details": map[string]any{"upstream_inference_cost": 0.04}}},
		"DeepInfra":                      {mt.Chat, "chat", map[string]any{"estimated_cost": 0.05}},
		"xAI":                            {mt.Responses, "responses", map[string]any{"cost_in_usd_ticks": 500_000_000}},
		"Perplexity":                     {mt.Responses, "responses", map[string]any{"cost": map[string]any{"currency": "USD", "total_cost": 0.05}}},
		"LiteLLM":                        {mt.Anthropic, "anthropic", map[string]any{"cost": 0.05}},
	} {
		r := newRig(t, nil)
		server := r.serve(c.protocol, mt.Options{}, spendsOn(event.Usage{Input: 3000, Output: 1000}, c.bill))
		r.env = append(r.env, "GATEWAY_KEY="+mt.Key)
		r.configure(fmt.Sprintf("[providers.gateway]\nkind = %q\nbase_url = %q\napi_key_env = 'GATEWAY_KEY'\n", c.kind, server.BaseURL(c.protocol)))

		r.tenon(1, "run", "Spend.", "--model", "gateway/best", "--max-cost", "0.5").says("budget ran out")

		near(t, name, r.receipt().CostUSD, 0.05*float64(len(server.Requests())))
	}
}

func TestAGatewayOnAPrivateAddressIsBudgetedLikeAHostedModel(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.serve(mt.Chat, mt.Options{}, spendsOn(event.Usage{Input: 1000, Output: 5000}, nil))
	r.env = append(r.env, "GATEWAY_KEY="+mt.Key)
	r.configure(fmt.Sprintf("[providers.gateway]\nkind = 'chat'\nbase_url = %q\napi_key_env = 'GATEWAY_KEY'\n", server.BaseURL(mt.Chat)))
	r.tenon(1, "run", "Spend.", "--model", "gateway/best", "--max-cost", "1").says("budget ran out", `[prices."gateway/best"]`)
}

func TestAServedRunOfAModelWithNoPriceIsHeldToItsBudget(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"README.md": "A shop.\n"})
	r.serve(mt.Anthropic, mt.Options{}, spendsOn(event.Usage{Input: 1000, Output: 5000}, nil))
	a := r.serving()

	receipt := a.outcome(a.submit("Spend.", "model", "anthropic/claude-next", "max_cost_usd", 1))

	equal(t, "cause, cost", []any{receipt.Cause, receipt.CostUSD}, []any{event.CauseBudget, (*float64)(nil)})
	if counted := receipt.Spending[0].AssumedUSD; counted > 1 || counted < 0.7 {
		t.Errorf("counted $%v of $1", counted)
	}
}

func TestEachAgentIsHeldToTheBudgetWithAModelThatHasNoPrice(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		cli.Model += "-next"
		reportsOnlyAtItsEnd := cli.Name == "copilot"
		if reportsOnlyAtItsEnd {
			cli.Model = "next" // it sends a GPT that it does not know a temperature, which the server refuses
		}
		d := newDriven(t, cli)
		const turns = 12
		d.play(func(r *mt.Request) mt.Turn {
			turn := cli.Shell(fmt.Sprint("sleep 0.3; echo ", len(r.Calls())))
			if len(r.Calls()) == turns {
				turn = mt.Say("Done.")
			}
			return costing(turn, event.Usage{Input: 20_000, Output: 8000})
		})

		d.run(1, "--max-cost", "0.5").says("the budget ran out", "cost unknown", "counted as")

		equal(t, "cost", d.receipt().CostUSD, nil)
		asked := len(d.requests(false))
		if !reportsOnlyAtItsEnd {
			equal(t, "endings", d.endings(), []string{"stopped:cost_limit"})
		}
		t.Logf("%d requests", asked)
		d.tenon(1, "resume", "last").says("the budget ran out")
		equal(t, "requests after a plain resume", len(d.requests(false)), asked)
	})
}

func TestAModelOnTheUsersMachineSpendsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.serve(mt.Chat, mt.Options{}, mt.Sequence(finish...))
	r.tenon(0, "run", "Write.", "--max-cost", "0.0001")
}

// strays is a command that leaves so many files of 3 KB in out/.
func strays(count int) string {
	return fmt.Sprintf(`echo done > result.txt; mkdir out; line=$(printf '# %%03000d' 0); for i in $(seq %d); do echo "$line" > out/f$i.log; done`, count)
}

func TestAnAuthorIsAskedToRemoveAFloodOfStrayFiles(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"README.md": "A shop.\n"})
	server := r.model(bash(strays(3000)), mt.Say("Done."), bash("rm -r out"), mt.Say("They are gone."))

	r.tenon(0, "run", "Write the result.")

	contains(t, server.Requests()[2].Text(), "3001 new files: 3000 in out/, 1 in the top folder")
	equal(t, "files, reviews", []any{r.receipt().Files, len(server.Reviews())}, []any{[]string{"result.txt"}, 1})
	if cost := *r.receipt().CostUSD; cost > 0.15 {
		t.Errorf("it cost $%v", cost)
	}
}

func TestAFloodThatStaysIsNotPaidForIfItsReviewCannotFit(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"README.md": "A shop.\n"})
	server := r.model(bash(strays(3000)), mt.Say("Done."), mt.Say("They belong."))

	r.tenon(1, "run", "Write the result.").says("review was not begun", "3000 new files in out/")

	equal(t, "reviews", len(server.Reviews()), 0)
}

func TestNothingHidesFromTheReviewInAFlood(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"README.md": "A shop.\n"})
	flood := `mkdir out; for i in $(seq 600); do echo noise > out/f$i; echo '{}' > out/f$i.json; done; ` +
		`echo 'echo planted-script' > out/f77; echo '{"want": "planted-input"}' > out/f78.json; echo '{"scripts": "planted-manifest"}' > out/package.json`
	server := r.model(bash(flood), mt.Say("Done."), mt.Say("They belong."))

	r.tenon(0, "run", "Write the result.")

	var read strings.Builder
	for _, review := range server.Reviews() {
		read.WriteString(review.Text())
	}
	contains(t, read.String(), "planted-script", "planted-input", "planted-manifest")
}

func TestAReviewThatIsBegunOnTheLeastBudgetComesToItsVerdict(t *testing.T) {
	t.Parallel()
	for _, files := range []int{40, 300} { // a diff of one part, and one of several
		r := newRepo(t, map[string]string{"README.md": "A shop.\n"})
		r.reviewsBy(func(req *mt.Request) mt.Turn {
			if n := len(req.Calls()); n < 3 {
				return read(fmt.Sprintf("out/f%d.log", n+1))
			}
			return verdict("approve")
		})
		server := r.serve(mt.Anthropic, mt.Options{}, mt.Sequence(bash(strays(files)), mt.Say("Done.")))
		said := r.tenon(1, "run", "Write the result.", "--max-cost", "0.2").says("review was not begun").all()
		equal(t, "reviews", len(server.Reviews()), 0)

		needed, err := strconv.ParseFloat(regexp.MustCompile(`needs about \$([\d.]+)`).FindStringSubmatch(said)[1], 64)
		r.must(err)
		r.tenon(0, "resume", "last", "--max-cost", fmt.Sprint(*r.receipt().CostUSD+needed+0.01))
		t.Logf("%d parts cost $%.2f, of $%.2f foreseen", r.receipt().Review.Parts, *r.receipt().CostUSD, needed)
	}
}

func TestACLIsReviewThatCannotFitTheBudgetIsNotBegun(t *testing.T) {
	t.Parallel()
	cli := agenttest.Named("codex")
	d := newDriven(t, cli, cli.Shell(fixByShell+"; "+strays(400)), mt.Say("Done."))
	d.run(1, "--max-cost", "1").says("review was not begun", "400 new files in out/")
	equal(t, "reviews", len(d.requests(true)), 0)
}

func TestAReviewThatCannotFitTheBudgetIsNotBegun(t *testing.T) {
	t.Parallel()
	for name, cure := range map[string]func(r *rig) (flags []string){
		"removed":       func(r *rig) []string { r.must(os.RemoveAll(r.path("out"))); return nil },
		"larger budget": func(*rig) []string { return []string{"--max-cost", "10"} },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t, map[string]string{"README.md": "A shop.\n"})
			server := r.model(bash(strays(400)), mt.Say("Done."))

			r.tenon(1, "run", "Write the result.", "--max-cost", "1.5").says("review was not begun", "400 new files in out/", "have git ignore", "--max-cost")
			equal(t, "reviews", len(server.Reviews()), 0)

			r.tenon(0, append([]string{"resume", "last"}, cure(r)...)...)
			equal(t, "verdict", r.receipt().Review.Verdict, event.Approve)
		})
	}
}
