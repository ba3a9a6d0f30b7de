//go:build unix

package e2e

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestALoopOfManyTasksStopsAtTheCeilingThatItShowed(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"README.md": "A shop.\n"})
	c := newCrew(r)
	r.configure("[prices.'anthropic/claude-opus-5-5']\ninput = 1\noutput = 250\n") // so that each task costs $8
	var tasks []string
	for i := range 300 {
		id := fmt.Sprint("t", i)
		tasks = append(tasks, id)
		c.cast(c.authors, id, func(*mt.Request) mt.Turn {
			return costing(mt.Use("give_up", "reason", "It cannot be done."), event.Usage{Input: 1000, Output: 32_000})
		})
	}
	r.tenon(0, "loop", "--backlog", c.backlog(tasks[:3]...), "--dry-run").says("$30.00", "at most $100.00")
	r.tenon(0, "loop", "--goal", "Build a shop.", "--dry-run").says("at most $100.00")
	backlog := c.backlog(tasks...)
	r.tenon(0, "loop", "--backlog", backlog, "--dry-run", "--max-cost", "700").says("$700.00")
	r.tenon(0, "loop", "--backlog", backlog, "--dry-run", "--json").says(`"max_cost_usd": 100`)

	p := r.tenon(1, "loop", "--backlog", backlog, "--lanes", "1").says("budget of $100.00 ran out")

	beforeWork, _, _ := strings.Cut(p.stderr.String(), "started, in run")
	contains(t, beforeWork, "limit $100.00")
	if cost := *c.board().CostUSD; cost > 100 || cost < 99 {
		t.Errorf("spent $%v of $100", cost)
	}
	calls := len(c.server.Requests())
	r.tenon(1, "resume", c.board().Loop).says("limit $100.00")
	equal(t, "requests after a plain resume", len(c.server.Requests()), calls)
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

	r.tenon(1, "run", "Spend.", "--model", "anthropic/claude-next", "--max-cost", "1").says("budget ran out", "of $1.00 at the dearest known rates", "cost unknown")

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

func TestAFloodOfStrayFilesIsNotPaidFor(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"README.md": "A shop.\n"})
	server := r.model(bash(strays(3000)), mt.Say("Done."))

	r.tenon(0, "run", "Write the result.").says("3000 new .log files in out/")

	equal(t, "reviews", len(server.Reviews()), 1)
	contains(t, server.Reviews()[0].Text(), "+done", `"out/f#.log" (3000 files)`)
	if cost := *r.receipt().CostUSD; cost > 0.15 {
		t.Errorf("it cost $%v", cost)
	}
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
