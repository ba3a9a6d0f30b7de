//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// serveChat is serve for a Chat Completions server that may refuse requests, with the model of that name.
func (r *rig) serveChat(id string, options mt.Options, script mt.Script) served {
	r.Helper()
	server, err := mt.Start(func(req *mt.Request) mt.Turn {
		if isReview(req) {
			return verdict("approve")
		}
		return script(req)
	}, options)
	r.must(err)
	r.Cleanup(server.Close)
	r.configure(fmt.Sprintf("model = 'local/%s'\nretry_for = '1ms'\n[providers.local]\nkind = 'chat'\nbase_url = '%s'\n", id, server.BaseURL(mt.Chat)))
	return served{server}
}

func TestAServerThatDemandsAlternatingRoles(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	var turns, summaries atomic.Int32
	server := r.serveChat("devstral-small-2", mt.Options{Alternating: true}, func(req *mt.Request) mt.Turn {
		if isSummary(req) {
			summaries.Add(1)
			return mt.Say("A summary.")
		}
		switch turn := turns.Add(1); {
		case turn == 1, turn == 3:
			return mt.Turn{}
		case turn == 2:
			return write("a.txt", "a\n")
		case turn == 5:
			return mt.Fail(mt.NoCredit)
		case summaries.Load() == 0:
			return mt.Turn{Text: strings.Repeat("Musing at length. ", 600), Calls: mt.Use("search", "pattern", fmt.Sprint("x", turn)).Calls}
		}
		return mt.Say("Done.")
	})
	r.tenon(3, "run", "Write.", "--blueprint", r.outside("b.toml", "[agent]\nextends = 'default'\n[context]\nmax_window = 16000\n"))
	r.tenon(0, "msg", "last", "Use tabs.").says("shortened the conversation")
	contains(t, server.Requests()[5].Text(), "Use tabs.")
	equal(t, "refusals", len(server.Refusals()), 0)
}

func TestARunStoredUnderALenientServerResumesUnderAStrictOne(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.serveChat("coder", mt.Options{}, mt.Sequence(bash("true"), mt.Turn{}, mt.Fail(mt.NoCredit)))
	r.tenon(3, "run", "Write.")
	strict := r.serveChat("coder", mt.Options{Alternating: true}, mt.Sequence(finish...))
	r.tenon(0, "resume", "last")
	equal(t, "refusals", len(strict.Refusals()), 1)
}

func TestACapOnRepliesIsLearnedFromOneRefusal(t *testing.T) {
	for _, c := range []struct {
		protocol mt.Protocol
		vendor   mt.Vendor
	}{{mt.Chat, mt.Groq}, {mt.Anthropic, ""}} {
		t.Run(string(c.protocol), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, nil)
			server := r.serve(c.protocol, mt.Options{MaxOutput: 4096, Chat: mt.ChatQuirks{Vendor: c.vendor}}, mt.Sequence(finish...))
			r.tenon(0, "run", "Write.")
			equal(t, "refusals", len(server.Refusals()), 1)
			equal(t, "the output limit", server.Requests()[1].MaxOutput, 4096)
			equal(t, "compactions", len(bodies[*event.ContextCompacted](r.events())), 0)
		})
	}
}

func TestASmallWindowThatCountsTheReply(t *testing.T) {
	// The tokenizer is denser than tenon's estimate, as those of open models are.
	for about, options := range map[string]mt.Options{
		"window":     {Window: 8192, BytesPerToken: 3, Chat: mt.ChatQuirks{OutputInWindow: true}},
		"rate limit": {TokensPerMinute: 8000, BytesPerToken: 3, Chat: mt.ChatQuirks{Vendor: mt.Groq}},
	} {
		t.Run(about, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, nil)
			var turns []mt.Turn
			for i := range 10 {
				turns = append(turns, bash(fmt.Sprintf("seq -f 'turn %d line %%g' 1 150", i)))
			}
			work := mt.Sequence(slices.Concat(turns, finish)...)
			server := r.serveChat("coder", options, func(req *mt.Request) mt.Turn {
				if isSummary(req) {
					return mt.Say("A summary.")
				}
				return work(req)
			})
			r.tenon(0, "run", "Read logs.").says("shortened the conversation")
			if refusals := server.Refusals(); len(refusals) > 2 {
				t.Errorf("refusals: %+v", refusals)
			}
		})
	}
}

func TestAFreeGeminiKeyGetsAModelThatItMayUse(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server, err := mt.Start(func(req *mt.Request) mt.Turn {
		if isReview(req) {
			return verdict("approve")
		}
		return finish[len(req.Calls())]
	}, mt.Options{PaidOnly: []string{"gemini-4-argon"}})
	r.must(err)
	defer server.Close()
	r.env = append(r.env, server.Env(mt.Gemini)...)
	r.tenon(0, "run", "Write.").says("Switching from gemini/gemini-4-argon to gemini/gemini-3.8-flash")
	r.tenon(1, "run", "Write.", "--model", "gemini/gemini-4-argon").says("plan", "--model")
}

func TestANewModelIsBudgetedLikeTheNewestOfItsFamily(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.serve(mt.Anthropic, mt.Options{}, spendsOn(event.Usage{Input: 1000, Output: 5000}, nil))
	r.tenon(1, "run", "Spend.", "--model", "anthropic/claude-sonnet-9", "--max-cost", "0.2").
		says("or else the rates of claude-sonnet-", "budgeted at the rates of claude-sonnet-", "cost unknown")
	used := server.Usage()
	near(t, "assumed", &r.receipt().Spending[0].AssumedUSD, float64(2*used.Input+10*used.Output)/1e6)
}
