//go:build unix

package e2e

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const fanOutBlueprint = `[tool_permissions]
bash = "allow"
[stages.split]
mode = "fan_out"
worker_stage = "part"
merge_stage = "merge"
max_workers = 2
[stages.part]
allow_as_worker = true
available_tools = ["bash"]
[stages.merge]
available_tools = ["read_file"]`

// itemOf names the item whose worker sent the request, or is empty.
func itemOf(req *mt.Request) string {
	_, rest, _ := strings.Cut(req.Text(), "Do item ")
	id, _, _ := strings.Cut(rest, " ")
	return id
}

// fanOutModel splits the work into an item for each command. Its worker runs that, and says what came of it.
func (r *rig) fanOutModel(commands map[string]string) served {
	return r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		switch id := itemOf(req); {
		case id != "" && len(req.Calls()) == 0:
			return bash(commands[id])
		case id != "" && len(req.LastResults()) == 0:
			return mt.Say("I have no more to say.")
		case id != "":
			return mt.Say("Result of " + id + ": " + req.LastResults()[0].Text)
		case len(req.Calls()) > 0:
			return mt.Say("Merged.")
		}
		var items []map[string]any
		for _, id := range slices.Sorted(maps.Keys(commands)) {
			items = append(items, map[string]any{"id": id, "context": map[string]string{"task": "Part " + id}})
		}
		return mt.Use("fan_out", "items", items)
	})
}

func TestFanOutWorksAtOnceAndIsPaidAndProvedAsOneRun(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	server := r.fanOutModel(map[string]string{
		"a": "touch a; until [ -e b ]; do sleep 0.02; done",
		"b": "touch b; until [ -e a ]; do sleep 0.02; done",
		"c": "touch c",
	})

	r.tenon(0, "run", "The whole job.", "--blueprint", r.blueprintOf(fanOutBlueprint), "--check", "true").says("split into 3 items", "[c]", "3 of 3 items done")

	requests, receipt := server.Requests(), r.receipt()
	var usage event.Usage
	for _, req := range requests {
		usage = usage.Add(req.Usage)
		if itemOf(req) != "" {
			contains(t, req.Text(), "Part "+itemOf(req))
			lacks(t, req.Text(), "The whole job.")
		}
	}
	contains(t, requests[len(requests)-1].Text(), "Result of a", "Result of b", "Result of c", "Stage: merge")
	equal(t, "usage", receipt.Usage, usage)
	equal(t, "turns", receipt.Turns, 8)
	equal(t, "files", receipt.Files, []string{"a", "b", "c"})
	equal(t, "proofs", len(bodies[*event.ProofFinished](r.events())), 1)
	equal(t, "runs", len(r.runs()), 1)
	var own float64
	for _, reply := range bodies[*event.ModelReplied](r.events()) {
		own += *reply.CostUSD
	}
	equal(t, "the workers cost something", math.Abs(*receipt.CostUSD-own) > 1e-6, true)
	r.tenon(0, "undo", "last")
	equal(t, "a worker's file is left after an undo", r.exists("c"), false)
}

func TestFanOutGoesOnAfterAKillOrAStopAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"kill", "stop"} {
		r := newRepo(t, nil)
		server := r.fanOutModel(map[string]string{"a": "echo once >>a", "b": "echo once >>b; sleep 500", "c": "echo once >>c; sleep 500"})
		p := r.command("run", "Work.", "--blueprint", r.blueprintOf(fanOutBlueprint)).start()
		r.eventually("a is done, and b and c are at work", func() bool { return r.exists("b") && r.exists("c") })
		if how == "kill" {
			r.must(p.Process.Kill())
			p.exits(-1)
		} else {
			r.tenon(0, "stop", "last")
			p.exits(130)
		}

		r.tenon(0, "resume", "last")

		equal(t, "files after a "+how, r.read("a")+r.read("b")+r.read("c"), strings.Repeat("once\n", 3))
		equal(t, "requests after a "+how, len(server.Requests()), 8)
		equal(t, "workers after a "+how, len(r.receipt().Workers), 3)
	}
}

func TestFanOutThatWasKilledCanBeUndone(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	r.fanOutModel(map[string]string{"a": "touch a; sleep 500"})
	p := r.command("run", "Work.", "--blueprint", r.blueprintOf(fanOutBlueprint)).start()
	r.eventually("a is at work", func() bool { return r.exists("a") })
	r.must(p.Process.Kill())
	p.exits(-1)

	r.tenon(0, "undo", "last")

	equal(t, "the worker's file is left", r.exists("a"), false)
}

func TestFanOutWorkersHaveNoWiderPermissionsThanTheRun(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	server := r.fanOutModel(map[string]string{"a": "touch a"})
	const stage = "[stages.split]\nmode = 'fan_out'\nworker_agent = 'default'\n"

	r.tenon(2, "run", "Work.", "--blueprint", r.blueprintOf(stage)).says("the workers of stage split", "bash", "--yes")
	r.tenon(2, "run", "Work.", "--blueprint", r.blueprintOf(stage), "--agent", "claude", "--yes").says("fan_out", "claude")
	r.tenon(2, "run", "Work.", "--blueprint", r.blueprintOf(strings.Replace(stage, "default", "format.toml", 1))).says("nested more than 3 deep")
	r.tenon(0, "run", "Work.", "--yes", "--blueprint", r.blueprintOf("[tool_permissions]\nbash = 'deny'\n"+stage)).says("bash is denied")
	equal(t, "the denied command ran", r.exists("a"), false)

	r.tenon(0, "run", "Work.", "--detach", "--blueprint", r.blueprintOf(stage))
	t.Cleanup(func() { r.tenon(0, "stop", "last") })
	r.awaitQuestion(event.AskPermission)
	r.tenon(0, "show", "last").says("Item a: Run this command?")
	r.tenon(0, "respond", "last", "yes")
	r.awaitStatus(event.Succeeded)
	equal(t, "files", r.receipt().Files, []string{"a"})
	equal(t, "reviews", len(server.Reviews()), 0)
}

func TestFanOutFlagsItemsThatFailAndNeverEntersItsWorkersStage(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	r.fanOutModel(map[string]string{"a": "true"})
	owing := strings.NewReplacer("merge_stage = \"merge\"\n", "", "allow_as_worker = true", "allow_as_worker = true\nmode = 'output'").Replace(fanOutBlueprint)
	r.tenon(0, "run", "Split it", "--blueprint", r.outside("b.toml", "[agent]\n"+owing)).says("did not submit the answer")
	equal(t, "stages, flags", [][]string{r.receipt().Stages, flagsOf(r.receipt())}, [][]string{{"split", "merge"}, {"split:items_failed"}})
}

func TestFanOutEndsWhenAWorkersPointIsNotApproved(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	r.fanOutModel(map[string]string{"a": "true"})
	pausing := strings.Replace(fanOutBlueprint, "[stages.merge]", "mode = 'interactive_points'\n[[stages.part.interaction_points]]\nname = 'p'\nprompt = 'Right?'\n[stages.merge]", 1)
	r.tenon(0, "run", "Split it", "--detach", "--blueprint", r.outside("b.toml", "[agent]\n"+pausing))
	for _, answer := range []string{"No. Do not do this", "no"} {
		r.awaitStatus(event.Waiting)
		r.tenon(0, "respond", "last", answer)
	}
	r.awaitStatus(event.Failed)
	equal(t, "cause, stages", []any{r.receipt().Cause, r.receipt().Stages}, []any{event.CauseCancelled, []string{"split"}})
}

func TestFanOutWorkersWaitForAPersonWhereTheirParentWould(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	r.fanOutModel(map[string]string{"a": "touch a"})
	careful := "[stages.split]\nmode = 'fan_out'\nworker_agent = 'default'\navailable_tools = ['bash']\nrequired_tools = ['bash']\ntool_permissions = { bash = 'ask' }\n"
	r.tenon(0, "run", "Split it", "--yes", "--detach", "--blueprint", r.outside("b.toml", "[agent]\n"+careful))
	r.eventually("the run rests", func() bool { return r.receipt().Status != event.Running })
	equal(t, "status, the file", []any{r.receipt().Status, r.exists("a")}, []any{event.Waiting, false})
	r.tenon(0, "stop", "last")
}
