//go:build unix

package e2e

import (
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func costing(turn mt.Turn, usage event.Usage) mt.Turn {
	turn.Usage = &usage
	return turn
}

func near(t *testing.T, what string, got *float64, want float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is unknown, want %v", what, want)
	} else if math.Abs(*got-want) > 1e-9 {
		t.Errorf("%s: got %v, want %v", what, *got, want)
	}
}

func TestTheBudgetIsNeverPassedAndSurvivesAResume(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	var done atomic.Bool
	server := r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		if done.Load() {
			return mt.Say("Done.")
		}
		// Each reply wants $0.40 of output, and gets what its limit allows.
		return costing(write(fmt.Sprint(len(req.Calls())), "x"), event.Usage{Input: 1000, Output: 20_000})
	})
	p := r.command("run", "Spend.")
	p.Env = append(p.Env, "TENON_MAX_COST=1")
	p.start().exits(1).says("limit $1.00", "budget ran out", "--max-cost 2")

	spent, calls := r.receipt(), len(server.Requests())
	if *spent.CostUSD > 1 || *spent.CostUSD < 0.9 {
		t.Errorf("spent $%v of $1", *spent.CostUSD)
	}
	equal(t, "work kept", spent.Files, []string{"0", "1"})
	r.tenon(1, "resume", "last").says("budget ran out")
	equal(t, "requests after a plain resume", len(server.Requests()), calls)

	done.Store(true)
	r.tenon(0, "resume", "last", "--max-cost", "2")
	equal(t, "usage", r.receipt().Usage, server.Usage())
}

func TestABudgetTooSmallForOneReplyCallsNoModel(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.model(finish...)
	r.tenon(1, "run", "Write.", "--max-cost", "0.001").says("budget ran out")
	equal(t, "requests", len(server.Requests()), 0)
	r.tenon(0, "resume", "last", "--max-cost", "1")
}

func TestEachKindOfTokenAndEveryCallIsPricedOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	b := r.outside("b.toml", `
[agent]
[stages.first]
available_tools = ["list_dir"]
model = { models = ["anthropic/claude-sonnet-5"] }
transitions.second = { transform = "compact" }
[stages.second]
model = { models = ["anthropic/claude-opus-5"] }
[compaction]
provider = "anthropic"
model = "claude-haiku-5-5"
`)
	r.model(
		costing(mt.Say("First."), event.Usage{Input: 10, CacheRead: 50_000, CacheWrite: 2000, Output: 100}),
		costing(mt.Say("A summary."), event.Usage{Input: 1000, Output: 100}),
		costing(mt.Say("Second."), event.Usage{Input: 1000, Output: 100}))

	r.tenon(0, "run", "Think.", "--blueprint", b)

	const sonnet, haiku, opus = (10*2 + 50_000*0.2 + 2000*2.5 + 100*10) / 1e6, (1000*0.1 + 100*0.5) / 1e6, (1000*5.0 + 100*25) / 1e6
	receipt := r.receipt()
	near(t, "the run", receipt.CostUSD, sonnet+haiku+opus)
	equal(t, "the summary's purpose", receipt.Spending[1].Purpose, event.ForSummary)

	type row struct {
		Day, Model, Run string
		Cost            *float64 `json:"cost_usd"`
	}
	var report struct {
		row
		ByDay   []row `json:"by_day"`
		ByModel []row `json:"by_model"`
		ByRun   []row `json:"by_run"`
	}
	r.decode(&report, "cost")
	near(t, "total", report.Cost, sonnet+haiku+opus)
	near(t, report.ByModel[0].Model, report.ByModel[0].Cost, haiku)
	near(t, report.ByRun[0].Run, report.ByRun[0].Cost, sonnet+haiku+opus)
	r.tenon(0, "cost").says(report.ByDay[0].Day, "anthropic/claude-opus-5", receipt.Run, "$0.02")
	lacks(t, r.tenon(0, "cost", "--since", "2999-01-01").all(), receipt.Run)
}

func TestAnUnknownPriceIsUnknownAndATokenLimitBinds(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.serve(mt.Chat, mt.Options{}, func(req *mt.Request) mt.Turn { return write(fmt.Sprint(len(req.Calls())), "x") })

	p := r.tenon(1, "run", "Spend.", "--max-tokens", "20000").says("no known price", "cost unknown", "--max-tokens")

	lacks(t, p.stdout.String(), "$0.00")
	contains(t, r.tenon(0, "show", "last", "--json").all(), `"cost_usd": null`)
	r.tenon(0, "cost").says("unknown")
	if used := server.Usage().Total(); used > 20_000 || used < 10_000 {
		t.Errorf("used %d of 20000 tokens", used)
	}
}

func TestAUsersPriceMakesTheBudgetBind(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.model(costing(finish[0], event.Usage{Input: 1000, Output: 10}), costing(finish[1], event.Usage{Input: 1000, Output: 10}))
	r.reviewsBy(mt.Sequence(costing(verdict("approve"), event.Usage{Input: 1000, Output: 10})))
	r.configure(strings.Join([]string{"model = 'anthropic/claude-next'", "[prices.'anthropic/claude-next']", "input = 3", "output = 100"}, "\n"))
	r.tenon(0, "run", "Write.")
	near(t, "cost, with the review", r.receipt().CostUSD, 3*(1000*3.0+10*100)/1e6)
}
