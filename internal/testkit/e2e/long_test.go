//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const (
	longTask  = "Step A: write a.txt.\nStep B: run the 150 probes.\nStep C: report \"<all>\" & stop."
	longRules = "Never touch gen/.\n  Indent with tabs, größe matters."
)

func TestALongRunStaysCachedAndKeepsItsTask(t *testing.T) {
	const turns, window = 150, 120_000
	protocols := []mt.Protocol{mt.Anthropic, mt.Responses, mt.Gemini, mt.Chat, mt.Ollama}
	for _, protocol := range protocols[:sized(1, len(protocols))] {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, map[string]string{"AGENTS.md": longRules})
			turn := 0
			server := r.serve(protocol, mt.Options{Window: window, AlwaysReason: true, Discard: true, Pulled: []string{"devstral:24b"}}, func(req *mt.Request) mt.Turn {
				if isSummary(req) {
					return mt.Say("Step A is finished; step B is under way.")
				}
				contains(t, req.Text(), longTask, longRules)
				turn++
				switch turn {
				case 1:
					return write("a.txt", "a\n")
				case turns:
					return mt.Say("Done.")
				}
				next := bash(fmt.Sprintf("seq -f 'probe %d line %%g of a bulky test log' 1 400", turn))
				next.Text = strings.Repeat("Some thought about the last probe. ", 40)
				return next
			})

			r.tenon(0, "run", longTask, "--max-cost", "50")

			usage, rebuilds := server.Usage(), len(bodies[*event.ContextCompacted](r.events()))
			share := float64(usage.CacheRead) / float64(usage.Prompt())
			t.Logf("%d turns, %d rebuilds, %d overflows, %d input tokens, %.1f%% of them cache reads", turn, rebuilds, len(server.Refusals()), usage.Prompt(), 100*share)
			if share < 0.9 || rebuilds < 3 || len(server.Refusals()) > 1 {
				t.Error("want at least 90% cache reads over at least 3 rebuilds, and the window learned from one overflow")
			}
		})
	}
}

func TestProgressCarriesOverCompactions(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"AGENTS.md": longRules})
	turn, summaries := 0, 0
	server := r.serve(mt.Anthropic, mt.Options{AlwaysReason: true}, func(req *mt.Request) mt.Turn {
		if isSummary(req) {
			// The first summary is made from step A itself, and each later one from the summary before.
			contains(t, req.Text(), "Step A is finished")
			summaries++
			return mt.Say("Step A is finished.")
		}
		turn++
		switch {
		case turn == 1:
			return mt.Turn{Text: "Step A is finished.", Calls: write("a.txt", "a\n").Calls}
		case turn == 2:
			return bash("echo 3 passed, 1 failed; exit 1")
		case summaries >= 3:
			return mt.Say("Done.")
		}
		return mt.Turn{Text: strings.Repeat("Musing on step B. ", 400), Calls: mt.Use("search", "pattern", fmt.Sprint("x", turn)).Calls}
	})

	r.tenon(0, "run", longTask, "--blueprint", r.outside("b.toml", "[agent]\nextends = 'default'\n[context]\nmax_window = 20000\n"))

	last := server.Requests()[len(server.Requests())-1]
	contains(t, last.Text(), longTask, longRules, "Step A is finished.", "Files changed so far: a.txt", "3 passed, 1 failed")
	for _, call := range last.Calls() {
		equal(t, "a surviving call", call.Name, "search")
	}
}

func TestAnOverflowIsAnsweredWithoutASummary(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	turn := 0
	server := r.serve(mt.Anthropic, mt.Options{Window: 20_000}, func(req *mt.Request) mt.Turn {
		if isSummary(req) {
			return mt.Fail(mt.TooLong)
		}
		turn++
		if turn > 12 {
			return finish[min(turn-13, 1)]
		}
		return bash(fmt.Sprintf("seq -f 'turn %d line %%g' 1 1000", turn))
	})
	r.tenon(0, "run", "Read logs.").says("shortened the conversation")
	equal(t, "overflows", len(server.Refusals()), 1)
	for _, req := range server.Requests() {
		equal(t, "a summary was asked for", isSummary(req), false)
	}
}

func TestRulesLargerThanTheWindowAreNamed(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"AGENTS.md": strings.Repeat("A rule that goes on. ", 8000)})
	server := r.serve(mt.Anthropic, mt.Options{Window: 20_000}, mt.Sequence())

	r.tenon(1, "run", "Work.").says("does not fit", "rules (")
	equal(t, "overflows", len(server.Refusals()), 1)

	r.configure("[providers.anthropic]\ncontext_window = 20000\n")
	r.tenon(2, "run", "Work.").says("does not fit", "rules (")
	equal(t, "overflows once the window is known", len(server.Refusals()), 1)
}
