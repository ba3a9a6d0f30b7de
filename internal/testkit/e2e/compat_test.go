//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/host/blueprintfile"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// reference is the path of another runtime's seven-stage blueprint, which is not part of this repository.
func reference(t *testing.T) string {
	dir := os.Getenv("TENON_COMPAT_DIR")
	if dir == "" {
		t.Skip("TENON_COMPAT_DIR is not set")
	}
	return filepath.Join(dir, "coder.toml")
}

// withSummaries plays the turns in order, and answers summary requests aside from them.
func withSummaries(turns ...[]mt.Turn) mt.Script {
	rest := mt.Sequence(slices.Concat(turns...)...)
	return func(req *mt.Request) mt.Turn {
		if isSummary(req) {
			return mt.Say("A summary.")
		}
		return rest(req)
	}
}

func say(texts ...string) (turns []mt.Turn) {
	for _, text := range texts {
		turns = append(turns, mt.Say(text))
	}
	return turns
}

// busy is a visit with one call, followed by these replies.
func busy(call mt.Turn, replies ...string) []mt.Turn {
	return append([]mt.Turn{call}, say(replies...)...)
}

var (
	discover = []mt.Turn{
		mt.Use("context_write", "region", "discovery", "content", "A Go module."),
		mt.Use("context_write", "key", "workflow", "content", "TIER 3\nBASELINE: go test\nVERIFY: go test\nDONE WHEN: it passes"),
		mt.Say("Mapped."),
	}
	implement = busy(fixCart, "Fixed.")
	approve   = busy(bash("true"), "APPROVED", "DONE")
	breakDown = []mt.Turn{mt.Fail(mt.BadRequest)}
	recovery  = busy(read("cart.go"), "It was the request.")
)

func TestTheReferenceBlueprintValidatesCleanly(t *testing.T) {
	t.Parallel()
	newRig(t, nil).tenon(0, "validate", reference(t), "--deny-warnings").says("7 stages", "19 regions", "0 errors, 0 warnings")
}

func TestTheReferenceBlueprintFixesATestWithOneProvider(t *testing.T) {
	for protocol, models := range map[mt.Protocol][]string{
		mt.Anthropic: {"claude-sonnet-5", "claude-opus-5"},
		mt.Responses: {"gpt-5.4-mini", "gpt-5.5"},
		mt.Ollama:    {"qwen3.5:9b", "devstral:24b"},
	} {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, cart)
			server := r.serve(protocol, mt.Options{AlwaysReason: true}, withSummaries(
				discover, busy(read("cart.go"), "Make Total add.", "implement"),
				[]mt.Turn{bash("go test"), mt.Use("ask_user_confirm", "prompt", "Delete it all?")}, implement,
				busy(bash("go test"), "APPROVED", "DONE")))
			r.tenon(2, "run", "Fix Total.", "--blueprint", reference(t)).says("write_file", "bash", "--yes")

			r.tenon(0, "run", "Fix Total.", "--blueprint", reference(t), "--yes")

			receipt, requests := r.receipt(), server.Requests()
			equal(t, "stages", receipt.Stages, []string{"discover", "analyze", "implement", "review"})
			equal(t, "flags", flagsOf(receipt), nil)
			equal(t, "proof", receipt.Proof.Verdict, event.Proven)
			equal(t, "files", receipt.Files, []string{"cart.go"})
			equal(t, "models", []string{requests[0].Model, requests[len(requests)-1].Model}, models)
			contains(t, requests[0].Text(), "<repo_files>\ncart.go\n")
			contains(t, resultIn(server, 7), "got -1")
			contains(t, resultIn(server, 8), "No")
			contains(t, requests[len(requests)-1].Text(), "<plan>\nMake Total add.", "PASS")
		})
	}
}

func TestEveryEdgeOfTheReferenceBlueprintIsTaken(t *testing.T) {
	path := reference(t)
	edits := func(n int) []mt.Turn { return repeat(n, edit("cart.go", "not there", "x")) }
	toImplement, toPrototype := say("A plan.", "implement"), say("A plan.", "prototype")
	replan := busy(mt.Use("context_write", "region", "plan", "content", "A new plan."), "Replanned.")
	var listings []mt.Turn
	for i := range 20 {
		listings = append(listings, bash(fmt.Sprint("echo ", i)))
	}
	taken := map[string]bool{}
	for _, c := range []struct {
		stages string
		turns  [][]mt.Turn
		flags  []string
		code   int
		seen   string
	}{
		{stages: "discover analyze prototype analyze prototype implement review implement review", seen: "numbered list of required fixes", turns: [][]mt.Turn{
			discover, toPrototype, busy(bash("true"), "Wrong.", "analyze"), toPrototype, busy(bash("true"), "Right.", "**Implement**."),
			implement, busy(bash("true"), "NEEDS CHANGES", "not done: implement"), busy(write("NOTES", "n"), "Mended."), approve}},
		{stages: "discover analyze prototype reassess implement reassess implement review", seen: "4 edits of cart.go", turns: [][]mt.Turn{
			discover, toPrototype, edits(4), replan, edits(5), replan, implement, approve}},
		{stages: "discover analyze implement reassess error_recovery implement review", seen: "20 iterations", turns: [][]mt.Turn{
			discover, toImplement, listings, breakDown, recovery, implement, approve}},
		{stages: "discover error_recovery implement review", seen: "[error_report] Stage discover, visit 1", turns: [][]mt.Turn{
			discover[:2], breakDown, recovery, implement, approve}},
		{stages: "discover analyze error_recovery implement error_recovery implement review error_recovery implement review", turns: [][]mt.Turn{
			discover, breakDown, recovery, breakDown, recovery, implement, breakDown, recovery, busy(bash("true"), "Nothing more."), approve}},
		{stages: "discover analyze prototype error_recovery implement review", turns: [][]mt.Turn{
			discover, toPrototype, breakDown, recovery, implement, approve}},
		// The gate: it holds and is then met; a write by another stage does not meet it; a shell edit does.
		{stages: "discover analyze implement review", seen: "No change to any file", turns: [][]mt.Turn{
			discover, toImplement, busy(bash("touch untracked; rm untracked"), "Done, I think."), implement, approve}},
		{stages: "discover analyze prototype implement review", flags: []string{"implement:gate_forced"}, turns: [][]mt.Turn{
			discover, toPrototype, busy(fixCart, "Right.", "implement"), edits(1), say("1", "2", "3", "4"), approve}},
		{stages: "discover analyze implement review", flags: []string{"implement:shell_edits"}, turns: [][]mt.Turn{
			discover, toImplement, busy(bash("sed -i.bak 's/a - b/a + b/' cart.go; rm cart.go.bak"), "Fixed."), approve}},
		{stages: "discover analyze" + strings.Repeat(" implement review", 4), code: 1, turns: slices.Concat(
			[][]mt.Turn{discover, toImplement}, slices.Repeat([][]mt.Turn{implement, busy(bash("true"), "NEEDS CHANGES", "implement")}, 4))},
	} {
		r := newRepo(t, cart)
		server := r.serve(mt.Anthropic, mt.Options{AlwaysReason: true}, withSummaries(c.turns...))
		r.tenon(c.code, "run", "Fix Total.", "--blueprint", path, "--yes")

		receipt := r.receipt()
		equal(t, "stages", strings.Join(receipt.Stages, " "), c.stages)
		equal(t, "flags of "+c.stages, flagsOf(receipt), c.flags)
		if !slices.ContainsFunc(server.Requests(), func(req *mt.Request) bool { return strings.Contains(req.Text(), c.seen) }) {
			t.Errorf("%s: no request held %q", c.stages, c.seen)
		}
		for _, ended := range bodies[*event.StageEnded](r.events()) {
			taken[ended.Stage+" to "+ended.Next] = true
		}
	}
	b, _ := blueprintfile.Load(path)
	for _, stage := range b.Stages {
		for _, edge := range stage.Edges {
			equal(t, "taken: "+stage.Name+" to "+edge.Target, taken[stage.Name+" to "+edge.Target], true)
		}
	}
}
