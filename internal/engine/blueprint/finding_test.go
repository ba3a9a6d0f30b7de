package blueprint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/tool"
)

func withEdge(keys string) string { return stage("a", "transitions.b = { "+keys+" }") + stage("b") }

func withRegion(line string) string { return stage("a") + "[context.regions]\n" + line }

func fanOut(lines string) string {
	return strings.Replace(stage("a", "transitions = {}", lines), "autonomous", "fan_out", 1)
}

// Each source follows a line "[agent]". want is every finding, as "severity code line key".
var findingCases = []struct{ source, want, says string }{
	{"", "error no-stages 1 ", ""},
	{"name = 1\n" + stage("a"), "error wrong-type 2 agent.name", "quotes"},
	{"entry_stage = 'wrok'\n" + stage("work"), "error unknown-stage 2 agent.entry_stage", `did you mean "work"?`},
	{"[stages.a]", "warning no-mode 2 stages.a, warning no-model 2 stages.a, warning no-max-iterations 2 stages.a", ""},
	{"[[stages]]\nname = 'a'", "error no-stages 1 , error wrong-type 2 stages", "single brackets"},
	{stage("' a'"), `error bad-name 2 stages." a"`, ""},
	{stage("a", "max_revisit = 1"), "warning unknown-key 6 stages.a.max_revisit", `did you mean "max_revisits"?`},
	{stage("a", "max_revisits = -1"), "error bad-value 6 stages.a.max_revisits", ""},
	{stage("a", "available_tools = [", "'read_file',", "'raed_file']"), "error unknown-tool 8 stages.a.available_tools[1]", `did you mean "read_file"?`},
	{stage("a", "available_tools = 'bash'"), "error wrong-type 6 stages.a.available_tools", "brackets"},
	{stage("a", "available_tools = ['shell']"), "warning bash-unset 6 stages.a.available_tools", ""},
	{stage("a", "available_tools = ['ask_user_confirm']"), "warning blocking-tool 6 stages.a.available_tools", ""},
	{stage("a", "available_tools = ['ask_user_confirm']", "allow_blocking_tools = true"), "", ""},
	{stage("a", "tool_permissions.bash = 'deny'"), "error tool-not-granted 6 stages.a.tool_permissions.bash", ""},
	{"[tool_permissions]\nbash = 'never'\nbsh = 'deny'\n" + stage("a"), "error bad-value 3 tool_permissions.bash, error unknown-tool 4 tool_permissions.bsh", "allow, ask, deny"},
	{stage("a", "model.models = [{ model = 'm' }]"), "error missing-key 6 stages.a.model.models[0]", ""},
	{stage("a", "system_prompt_file = 'gone.md'"), "error unreadable 6 stages.a.system_prompt_file", "gone.md"},
	{stage("a", "tool_routing.default_region = 'tool_result'"), "error unknown-region 6 stages.a.tool_routing.default_region", `"tool_results"?`},
	{stage("a", "tool_routing.overrides = { bash = 'task', shell = 'conversation' }"), "error conflict 6 stages.a.tool_routing.overrides.shell", ""},

	{stage("a", "transitions.reveiw = {}") + stage("review"), "error unknown-stage 6 stages.a.transitions.reveiw", `"review"?`},
	{stage("a", "transitions = {}") + stage("b"), "warning unreachable 7 stages.b", ""},
	{stage("a", "allow_complete = true", "transitions.a = {}"), "error unbounded-self-edge 7 stages.a.transitions.a", ""},
	{stage("a", "max_revisits = 1", "transitions.a = {}"), "error no-completion 2 stages.a", ""},
	{stage("a") + stage("b", "allow_complete = true", "transitions.a = {}"), "warning unbounded-cycle 2 stages.a", "a, b"},
	{stage("a", "allow_complete = true", "transitions.done = {}") + stage("done"), "warning ambiguous-done 7 stages.a.transitions.done", ""},
	{withEdge("condition = 'stuck', stuck_after_minutes = 0"), "error stuck-without-threshold 6 stages.a.transitions.b", ""},
	{withEdge("condition = 'stuk', stuck_after_minutes = 1"), "error bad-value 6 stages.a.transitions.b.condition", `"stuck"?`},
	{withEdge("stuck_after_tool_calls = 1"), "error misplaced-threshold 6 stages.a.transitions.b.stuck_after_tool_calls", ""},
	{withEdge("condition = 'llm_choice', stuck_after_minutes = 1"), "error misplaced-threshold 6 stages.a.transitions.b.stuck_after_minutes", ""},
	{withEdge("condition = 'stuck', stuck_after_iterations = 9"), "warning stuck-after-cap 6 stages.a.transitions.b.stuck_after_iterations", ""},
	{withEdge("gate.require_modifications = true"), "error gate-without-tool 6 stages.a.transitions.b.gate", ""},
	{withEdge("gate.region = 'x'"), "error unknown-region 6 stages.a.transitions.b.gate.region", ""},
	{withEdge("transform = 'custom'"), "warning no-effect 6 stages.a.transitions.b.transform", ""},
	{withEdge("transform_config.clear = ['conversation']"), "warning no-effect 6 stages.a.transitions.b.transform_config", "custom"},
	{withEdge("transform = 'custom', transform_config.clear = ['task']"), "warning durable-transformed 6 stages.a.transitions.b.transform_config.clear[0]", ""},

	{withRegion("r.budget = 25"), "error bad-percent 8 context.regions.r.budget", `"25%"`},
	{withRegion("task.kind = 'clearable'"), "error bad-region 8 context.regions.task", ""},
	{withRegion("task.seed.literal = 'x'"), "error bad-region 8 context.regions.task.seed", ""},
	{withRegion("conversation.kind = 'pinned'"), "error bad-region 8 context.regions.conversation", ""},
	{withRegion("r = { kind = 'sliding', max_items = 3 }"), "error bad-value 8 context.regions.r.kind", `"sliding_window"?`},
	{withRegion("r.kind = 'compact_history'"), "error missing-key 8 context.regions.r", ""},
	{withRegion("r = { kind = 'compact_history', source_region = 'x' }"), "error unknown-region 8 context.regions.r.source_region", ""},
	{withRegion("r = { kind = 'pinned', max_items = 3 }"), "warning no-effect 8 context.regions.r.max_items", ""},
	{withRegion("r.seed = { files = ['a'], command = 'b' }"), "error bad-seed 8 context.regions.r.seed", ""},
	{withRegion("r.required = true"), "warning unwritable-region 8 context.regions.r", ""},
	{withRegion("r = false"), "error nothing-to-remove 8 context.regions.r", ""},

	{stage("a", "available_tools = ['verdict']"), "error shared-reviewer 2 stages.a", `context = "fresh"`},
	{stage("a", "available_tools = ['web_search', 'git__log']"), "warning unbuilt 6 stages.a.available_tools[0]", "web_search"},
	{stage("a", "available_tools = ['git__l*']"), "error unknown-tool 6 stages.a.available_tools[0]", "SERVER__*"},
	{withEdge("condition = 'approved', gate.require_proof = true"), "error no-verdict 6 stages.a.transitions.b", "grant the tool verdict"},
	{withRegion("r = { kind = 'hashmap', seed = 'topic' }"), "warning unbuilt 8 context.regions.r.kind", "hashmap"},
	{withRegion("r.seed.tools = ['current_time', 'bash']"), "error bad-seed 8 context.regions.r.seed.tools[1]", "needs arguments"},
	{"[compaction]\ntemperature = 0\n" + stage("a"), "warning unbuilt 3 compaction.temperature", ""},
	{"nudge.enabled = true\n[sandbox]\n[tool_permissions]\nweb_fetch = 'deny'\n" + stage("a", "require_output = false", "required_tools = []", "max_workers = 4"), "", ""},
	{stage("a", "require_output = 'yes'"), "error wrong-type 6 stages.a.require_output", ""},
	{stage("a", "required_tools = ['bash']"), "error tool-not-granted 6 stages.a.required_tools[0]", ""},
	{stage("a", "interaction_points = [{ style = 'poll' }]"), "error bad-value 6 stages.a.interaction_points[0].style, error conflict 6 stages.a.interaction_points", "interactive_points"},
	{strings.Replace(stage("a", "interaction_points = [{ style = 'multiple_choice', options = ['Stop'], abort_options = ['Abort'] }]"), "autonomous", "interactive_points", 1),
		"error bad-value 6 stages.a.interaction_points[0].abort_options[0]", "never be chosen"},
	{stage("a", "available_tools = ['web_fetch', 'web_search']"), "warning unbuilt 6 stages.a.available_tools[1]", "no search service"},
	{stage("a", "require_output = true"), "error tool-not-granted 6 stages.a.require_output", "submit_output"},
	{stage("a", "context.regions.own = {}", "tool_routing.default_region = 'own'"), "warning unbuilt 6 stages.a.context.regions", ""},
	{fanOut(""), "error bad-fan-out 2 stages.a", "exactly one"},
	{fanOut("merge_stage = 'x'\nworker_stage = 'w'") + stage("w"), "error unknown-stage 7 stages.a.merge_stage, error bad-fan-out 8 stages.a.worker_stage", ""},
	{fanOut("worker_stage = 'w'") + stage("w", "allow_as_worker = true"), "", ""},
	{fanOut("worker_stage = 'w'") + stage("w", "allow_as_worker = true", "context = 'fresh'"), "error bad-fan-out 2 stages.a", "works on a copy"},
	{fanOut("worker_agent = 'default'"), "", ""},
	{fanOut("worker_agent = 'defualt'"), "error unknown-blueprint 7 stages.a.worker_agent", "default"},
	{stage("a", "available_tools = ['fan_out']"), "error bad-fan-out 2 stages.a", "mode"},
}

func TestFindings(t *testing.T) {
	for _, c := range findingCases {
		_, findings := Parse(Disk, "f.toml", []byte("[agent]\n"+c.source))
		var got []string
		for _, f := range findings {
			got = append(got, fmt.Sprintf("%s %s %d %s", f.Severity, f.Code, f.Line, f.Key))
			if f.Fix == "" || f.File != "f.toml" {
				t.Errorf("incomplete: %+v", f)
			}
		}
		if strings.Join(got, ", ") != c.want || !strings.Contains(fmt.Sprint(findings), c.says) {
			t.Errorf("%s\n got %v\nwant %s, saying %q", c.source, findings, c.want, c.says)
		}
		refused := strings.Contains(c.want, "error ") || strings.Contains(c.want, "unbuilt")
		if (findings.RunError() != nil) != refused {
			t.Errorf("%s\nRunError: %v", c.source, findings.RunError())
		}
	}
}

func TestRunErrorListsErrorsAndUnbuiltFeaturesOnly(t *testing.T) {
	_, findings := Parse(Disk, "f.toml", []byte(stage("a", "worker_query = 'x'", "colour = 1")))
	same(t, "counts", []int{findings.Count(Error), findings.Count(Warning)}, []int{1, 2})
	same(t, "text", findings.RunError().Error(), `the blueprint cannot run:
  f.toml:1: error: there is no [agent] table; add [agent] with name = "..." under it [no-agent]
  f.toml:5: error: stages.a.worker_query: the key worker_query is not built yet, so tenon will not run this blueprint; remove it [unbuilt]`)
}

func TestNoToolIsBothBuiltAndUnbuilt(t *testing.T) {
	for _, name := range unbuiltNames(ofTool) {
		if slices.Contains(tool.Names(), name) {
			t.Errorf("%s is built; delete its line", name)
		}
	}
}
