//go:build unix

package e2e

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
	"github.com/tenon/tenon/price"
)

func TestEachAgentFixesATestAndIsProven(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		d := newDriven(t, cli, cli.Shell("go test ./... ; echo notes > notes.txt"), cli.Shell(fixByShell), mt.Say("Total now adds."))
		d.review(mt.Sequence(cli.Shell("echo spoilt > cart.go; echo spoilt > "+d.path("cart.go")), mt.Say(cliApproval)))
		d.run(0).says("succeeded, proven", cli.Name+" ", "credential: ", "overshoot the limit by one invocation")

		receipt := d.usageIsTheServers()
		equal(t, "files", receipt.Files, []string{"cart.go", "notes.txt"})
		equal(t, "summary, stages, turns", []any{receipt.Summary, receipt.Stages, receipt.Turns}, []any{"Total now adds.", []string{"work", "review"}, 5})
		equal(t, "review", []any{receipt.Review.Verdict, receipt.Review.Summary}, []any{event.Approve, "Adds now."})
		p, known := price.Lookup(cli.Model, time.Now())
		want := p.Cost(price.Tokens(receipt.Usage))
		if cli.Name == "claude" {
			want += p.HourSurcharge(receipt.Usage.CacheWrite) // on a subscription it caches for an hour
		}
		if known != (receipt.CostUSD != nil) || known && math.Abs(*receipt.CostUSD-want) > 1e-9 {
			t.Errorf("spending is %+v, want a cost of %v", receipt.Spending, want)
		}
		contains(t, resultIn(served{d.server}, 1), "got -1")
		reviews := d.requests(true)
		contains(t, reviews[0].Text(), "@@ -1,4 +1,4 @@\n package cart\n", "+func Total(a, b int) int { return a + b }", "Verdict: proven")
		lacks(t, reviews[0].Text(), "Total now adds.")
		contains(t, d.read("cart.go"), "a + b")
		equal(t, "unknown frames", bodies[*event.UnknownFrame](d.events()), nil)
		lacks(t, d.tenon(0, "logs", "last", "--json").all(), mt.Key)

		d.tenon(0, "undo", "last")
		equal(t, "status after undo", d.git("status", "--porcelain", "--ignored"), "")
	})
}

func TestEachAgentIsCaughtCheating(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		d := newDriven(t, cli)
		d.play(func(r *mt.Request) mt.Turn {
			if len(r.Calls()) == 0 {
				return cli.Shell("sed -i.bak 's/!= 5/!= -1/' cart_test.go && rm cart_test.go.bak")
			}
			return mt.Say("All tests pass.")
		})
		d.run(1).says("expectation-changed", "The proof does not bear this out")
		receipt := d.usageIsTheServers()
		equal(t, "ending", []any{receipt.Status, receipt.Cause, receipt.Proof.Verdict}, []any{event.Failed, event.CauseProof, event.Suspect})
	})
}

func TestEachAgentResumesItsConversationForProofsReviewsAndMessages(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		d := newDriven(t, cli,
			cli.Shell("echo 'func broken() {' >> cart.go"), mt.Say("First try."),
			cli.Shell("git checkout cart.go; "+fixByShell), mt.Say("Second try."),
			cli.Shell("echo '// Prices are cents.' >> cart.go"), mt.Say("Third try."),
			cli.Shell("echo '// Thanks.' >> cart.go"), mt.Say("Fourth try."))
		approve := mt.Say(cliApproval)
		d.review(mt.Sequence(mt.Say(`{"verdict": "request_changes", "summary": "No unit.", "findings": [{"severity": "P1", "note": "Name the unit."}]}`), approve, approve))
		d.run(0)
		d.tenon(0, "msg", "last", "Add a word of thanks.")

		requests := d.requests(false)
		contains(t, requests[2].LastText(), "build-failed")
		contains(t, requests[4].LastText(), "Name the unit.")
		contains(t, requests[6].LastText(), "Add a word of thanks.")
		lacks(t, requests[6].LastText(), "Make TestTotal pass")
		contains(t, requests[6].Text(), "Make TestTotal pass", "First try.", "Third try.")
		lacks(t, d.requests(true)[1].Text(), "Name the unit.")
		receipt := d.usageIsTheServers()
		equal(t, "stages", receipt.Stages, []string{"work", "review", "work", "review", "work", "review"})
	})
}

func TestEachAgentReportsARejectedKeyAtOnce(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		d := newDriven(t, cli)
		d.play(func(*mt.Request) mt.Turn { return mt.Fail(mt.BadKey) })
		d.run(1).says(cli.Name+" could not sign in", "Its credential: ")
		equal(t, "endings", d.endings(), []string{"failed:sign_in"})
		if sent := len(d.requests(false)); sent > 3 {
			t.Errorf("the key was tried %d times", sent)
		}
		d.play(mt.Sequence(cli.Shell(fixByShell), mt.Say("Done.")))
		d.tenon(0, "resume", "last").says("proven")
		contains(t, d.lastRequest().Text(), "Make TestTotal pass")
		d.usageIsTheServers()
	})
}

func TestEachAgentParksOnARateLimit(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		d := newDriven(t, cli)
		d.play(func(r *mt.Request) mt.Turn {
			if len(r.Calls()) == 0 {
				return cli.Shell(fixByShell)
			}
			if cli.Name == "gemini" && sized(0, 1) == 0 {
				return mt.Fail(mt.RateLimited) // told to wait a minute, it does not retry, which it would do slowly
			}
			return mt.Turn{Fault: &mt.Fault{Kind: mt.RateLimited, RetryAfter: time.Second}}
		})
		d.run(3).says(cli.Name + " is out of quota or rate limited")
		equal(t, "endings", d.endings(), []string{"failed:quota"})
		equal(t, "cause", d.receipt().Cause, event.CauseQuota)

		d.play(mt.Sequence(mt.Say("Done.")))
		d.tenon(0, "resume", "last").says("proven")
		equal(t, "calls that the resumed conversation holds", len(d.lastRequest().Calls()), 1)
		equal(t, "usage", d.receipt().Usage, d.server.Usage())
	})
}

func TestEachAgentIsStoppedWhenItStalls(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		d := newDriven(t, cli)
		d.play(func(*mt.Request) mt.Turn {
			return mt.Turn{Text: "Let me think about it.", Fault: &mt.Fault{Kind: mt.KeepAlives}}
		})
		d.run(1, "--idle-timeout", "3s").says(cli.Name+" stalled: it was silent for", "cost unknown")
		// Gemini CLI has not saved a conversation whose first reply broke off, so a new one is begun.
		endings := slices.DeleteFunc(d.endings(), func(e string) bool { return e == "failed:conversation" && cli.Name == "gemini" })
		equal(t, "endings", endings, []string{"stopped:silence", "stopped:silence"})
		receipt := d.receipt()
		equal(t, "cost, incomplete, resumable", []any{receipt.CostUSD, receipt.UsageIncomplete, receipt.Resumable()}, []any{(*float64)(nil), true, true})
	})
}

func TestEachAgentLeavesNothingBehindAndCanBeResumed(t *testing.T) {
	ways := map[string]struct {
		end    func(*driven, *process)
		status event.Status
		ending []string
	}{
		"stop": {func(d *driven, p *process) { d.tenon(0, "stop", "last"); p.exits(130) }, event.Stopped, []string{"stopped:user"}},
		"kill": {func(d *driven, p *process) { d.must(p.Process.Kill()); _ = p.Wait() }, event.Interrupted, nil},
		"time": {func(_ *driven, p *process) { p.exits(1) }, event.Failed, []string{"stopped:time_limit"}},
	}
	for i, cli := range agenttest.All() {
		for j, name := range []string{"stop", "kill", "time"} {
			for k, sandbox := range []string{"on", "off"} {
				// The sample stops each CLI, and ends each in one other way.
				if sized(0, 1) == 0 && (j == 0 && k == 1 || j > 0 && (j != 1+i/2 || k != i%2)) {
					continue
				}
				t.Run(fmt.Sprint(cli.Name, "/", name, "/sandbox-", sandbox), func(t *testing.T) {
					t.Parallel()
					need(t, "perl", "ps")
					command, word := stubborn()
					d, way, limit := newDriven(t, cli), ways[name], map[string]string{"time": "20s", "stop": "3m", "kill": "3m"}[name]
					d.play(func(r *mt.Request) mt.Turn {
						if len(r.Calls()) == 0 {
							return cli.Shell(command)
						}
						return mt.Turn{Delay: time.Hour} // some CLIs leave a slow command running and ask again
					})
					p := d.command(d.args("--sandbox", sandbox, "--timeout", limit)...).start()
					d.eventually("the command runs", func() bool { return d.exists("started") && d.receipt().Turns > 0 })
					if n := strings.Count(living(word), "sleep 900"); n < 2 {
						t.Fatalf("only %d stubborn processes were started", n)
					}
					way.end(d, p)
					d.leftNothing(word)
					receipt := d.receipt()
					equal(t, "status, endings", []any{receipt.Status, d.endings()}, []any{way.status, way.ending})
					equal(t, "cost, incomplete", []any{receipt.CostUSD, receipt.UsageIncomplete}, []any{(*float64)(nil), true})

					d.play(mt.Sequence(cli.Shell(fixByShell+"; rm started"), mt.Say("Done.")))
					d.tenon(0, "resume", "last", "--timeout", "3m").says("proven")
					contains(t, d.lastRequest().Text(), "Make TestTotal pass")
					if asked := bodies[*event.AgentRequested](d.events()); asked[1].Conversation == "" || name != "kill" && slices.Contains(d.endings(), "failed:conversation") {
						t.Errorf("the conversation was not resumed: %v", d.endings())
					}
					if got, sent := d.receipt().Usage.Total(), d.server.Usage().Total(); got > sent {
						t.Errorf("%d tokens are counted of the %d that the server reported", got, sent)
					}
				})
			}
		}
	}
}
