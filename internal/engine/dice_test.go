package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/tool"
)

// dice makes a run's choices from one seed. Drawing each from rapid would skew
// the odds toward its smallest values, and most runs would end in their first turns.
type dice struct{ *rand.Rand }

func newDice(seed uint64) *dice { return &dice{rand.New(rand.NewPCG(seed, 0))} }

func (d *dice) chance(percent int) bool { return d.IntN(100) < percent }

func pick[T any](d *dice, from ...T) T { return from[d.IntN(len(from))] }

// some keeps each item with that chance, in a random order.
func (d *dice) some(percent int, from ...string) []string {
	kept := slices.DeleteFunc(slices.Clone(from), func(string) bool { return !d.chance(percent) })
	d.Shuffle(len(kept), func(i, j int) { kept[i], kept[j] = kept[j], kept[i] })
	return kept
}

// maybe is a line of TOML with that chance, and otherwise empty.
func (d *dice) maybe(percent int, format string, args ...any) string {
	if !d.chance(percent) {
		return ""
	}
	return fmt.Sprintf(format+"\n", args...)
}

func tomlList(items []string) string {
	return strings.ReplaceAll(fmt.Sprintf("%q", items), `" "`, `", "`)
}

// blueprint writes TOML until the parser accepts it; some graphs have no way to complete.
func (d *dice) blueprint() (string, *blueprint.Blueprint) {
	for {
		regions := d.some(60, "conversation", "plan", "stuck_report", "error_report", "r1", "r2", "r3", "r4")
		stages := []string{"s1", "s2", "s3", "s4"}[:1+d.IntN(4)]
		source := "[agent]\n" + d.maybe(20, "require_changes = true") +
			"[compaction]\n" + d.maybe(40, "provider = 'b'\nmodel = 'cheap'") + d.maybe(50, "max_summary_tokens = %d", pick(d, 20, 200)) +
			"[context]\n" + d.maybe(40, "stale_after = %d", pick(d, 1, 3))
		for _, name := range regions {
			source += d.region(name)
		}
		regions = append(regions, "tool_results")
		for _, name := range stages {
			source += d.stage(name, stages, regions)
		}
		if b, err := parseBlueprint(source); err == nil {
			return source, b
		}
	}
}

func (d *dice) region(name string) string {
	kind := pick(d, "sliding_window", "compacting", "compacting", "clearable", "temporary")
	if name != "conversation" && d.chance(35) {
		kind = "pinned"
	}
	text := fmt.Sprintf("[context.regions.%s]\nkind = %q\n", name, kind) +
		d.maybe(70, "budget = '%d%%'", pick(d, 1, 10, 40, 100)) + d.maybe(30, "max_tokens = %d", pick(d, 10, 300, 5000)) +
		d.maybe(15, "seed = { literal = 'seed <%d>' }", pick(d, 10, 3000)) + d.maybe(20, "required = true")
	switch kind {
	case "sliding_window":
		text += d.maybe(80, "max_items = %d", 1+d.IntN(6)) + d.maybe(50, "strategy = 'bulk'\noverflow = %d", d.IntN(4))
	case "compacting":
		text += d.maybe(50, "compact_at = '50%%'") + d.maybe(40, "threshold_tokens = 200") +
			d.maybe(50, "[context.regions.%s_history]\nkind = 'compact_history'\nsource_region = %[1]q\nmax_tokens = %d", name, pick(d, 30, 2000))
	}
	return text
}

func (d *dice) stage(name string, stages, regions []string) string {
	tools := d.some(pick(d, 20, 70), tool.ReadFile, tool.ListDir, tool.WriteFile, tool.EditFile, tool.Bash, tool.ContextWrite, tool.ContextAppend, tool.AskUserConfirm)
	tools = append(tools, d.some(10, tool.GiveUp, tool.ContextRead, tool.ReadFiles, tool.AskUserText, tool.AskUserChoice, tool.EditDocument, tool.SubmitOutput)...)
	context, conditions := "shared", []string{"always", "always", "always", "always", "error", "error", "stuck", "stuck", "max_iterations", "dead_end"}
	if d.chance(25) {
		context, tools = "fresh", append(slices.DeleteFunc(tools, tool.Remembers), d.some(85, tool.Verdict)...)
	}
	if slices.Contains(tools, tool.Verdict) {
		conditions = []string{"always", "error", "approved", "changes_requested", "changes_requested", "blocked"}
	}
	text := fmt.Sprintf("[stages.%s]\nsystem_prompt = 'Do the work of %[1]s.'\navailable_tools = %s\ncontext = %q\nallow_as_worker = true\n", name, tomlList(tools), context) +
		d.maybe(70, "model.models = %s", tomlList(d.some(60, "a/big", "a/small", "b/mini"))) +
		d.mode(context, stages, regions) + d.maybe(20, "required_tools = %s", tomlList(d.some(50, tools...))) + d.maybe(70, "max_iterations = %d", 1+d.IntN(15)) + d.maybe(10, "on_cap = 'fail'") +
		d.maybe(80, "max_revisits = %d", d.IntN(4)) + d.maybe(40, "allow_complete = true") + d.maybe(20, "accepts_messages = false") +
		d.maybe(50, "tool_routing.default_region = %q", pick(d, regions...))
	for _, granted := range tools {
		text += d.maybe(20, "tool_permissions.%s = %q", granted, pick(d, "ask", "ask", "deny")) +
			d.maybe(30, "tool_routing.overrides.%s = %q", granted, pick(d, regions...))
	}
	for _, target := range d.some(65, stages...) {
		text += fmt.Sprintf("[stages.%s.transitions.%s]\n", name, target) + d.edge(regions, pick(d, conditions...))
		if slices.ContainsFunc(tools, tool.Writes) {
			text += d.maybe(40, "gate = { require_modifications = %t, require_proof = %t, region = %q, max_attempts = %d, on_exhausted = %q }",
				d.chance(70), d.chance(60), pick(d, regions...), d.IntN(4), pick(d, "force", "force", "fail"))
		}
	}
	return text
}

func (d *dice) mode(context string, stages, regions []string) string {
	switch n := d.IntN(100); {
	case n < 20:
		return "mode = 'interactive'\n"
	case n < 30:
		return "mode = 'output'\n"
	case n > 80 && context == "shared":
		return fmt.Sprintf("mode = 'fan_out'\nworker_stage = %q\nmax_workers = %d\n", pick(d, stages...), d.IntN(3)) + d.maybe(50, "merge_stage = %q", pick(d, stages...)) +
			d.maybe(40, "on_worker_failure = 'fail_all'") + d.maybe(50, "results_region = %q", pick(d, regions...))
	case n < 45 && context == "shared":
		point := func() string {
			return fmt.Sprintf("{ style = %q, unattended = %q, required = %t, options = ['yes', 'always', 'Try another way.'], edit_options = ['always'], "+
				"directives = { 'Try another way.' = 'Think again.' }, document_region = 'tool_results' }",
				pick(d, "free_text", "multiple_choice", "confirm"), pick(d, "auto_approve", "auto_approve", "ask"), d.chance(50))
		}
		return fmt.Sprintf("mode = 'interactive_points'\ninteraction_points = [%s, %s]\n", point(), point())
	}
	return ""
}

func (d *dice) edge(regions []string, condition string) string {
	transform := pick(d, "direct", "direct", "compact", "clear", "custom")
	text := fmt.Sprintf("condition = %q\ntransform = %q\n", condition, transform)
	if condition == "stuck" {
		text += fmt.Sprintf("stuck_after_%s = %d\n", pick(d, "iterations", "minutes", "same_file_edits", "tool_calls", "no_progress"), 1+d.IntN(4))
	}
	if transform == "custom" {
		for _, list := range []string{"carry", "clear", "compact"} {
			text += fmt.Sprintf("transform_config.%s = %s\n", list, tomlList(d.some(40, regions...)))
		}
	}
	return text
}
