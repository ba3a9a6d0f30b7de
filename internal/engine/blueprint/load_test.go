package blueprint

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

// Disk is set by disk_test.go, as only a test outside this package may import blueprintfile.
var Disk Files

// stage writes a stage that draws no warning, followed by more lines.
func stage(name string, lines ...string) string {
	return "[stages." + name + "]\nmode = 'autonomous'\nmodel.allow_user_default = true\nmax_iterations = 9\n" + strings.Join(lines, "\n") + "\n"
}

func parseClean(t *testing.T, source string) *Blueprint {
	t.Helper()
	b, findings := Parse(Disk, "test.toml", []byte(source))
	if len(findings) > 0 {
		t.Fatalf("findings: %v", findings)
	}
	return b
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		g, _ := json.Marshal(got)
		w, _ := json.Marshal(want)
		t.Errorf("%s:\n got %s\nwant %s", what, g, w)
	}
}

func TestBuiltinsAreCleanAndSurviveTheJournal(t *testing.T) {
	for _, name := range append(Builtins(), "Default") {
		b, findings := Load(Disk, name)
		if len(findings) > 0 {
			t.Fatalf("%s: %v", name, findings)
		}
		data, err := json.Marshal(b)
		stored := &Blueprint{Places: b.Places}
		if err != nil || json.Unmarshal(data, stored) != nil {
			t.Fatalf("%s does not encode: %v", name, err)
		}
		same(t, name, stored, b)
		same(t, name+" with no disk", Builtin(name), b)
	}
}

func TestCompatibleCoder(t *testing.T) {
	dir := os.Getenv("TENON_COMPAT_DIR")
	if dir == "" {
		t.Skip("TENON_COMPAT_DIR is not set")
	}
	b, findings := Load(Disk, filepath.Join(dir, "coder.toml"))
	if len(findings) > 0 || !strings.Contains(b.Outline(), "7 stages, 19 regions") {
		t.Fatalf("%v\n%s", findings, b.Outline())
	}
	codebase := b.Region("codebase")
	same(t, "sizes", []int{codebase.Budget(200_000), codebase.Threshold(200_000), codebase.Budget(32_768), codebase.Threshold(32_768)}, []int{40_000, 25_000, 8192, 6554})
	stuck := b.Stage("implement").Edges[1]
	same(t, "thresholds", stuck.Stuck, Thresholds{Iterations: 20, Minutes: 15, SameFileEdits: 5})
	same(t, "transform", [][]string{stuck.Clear, stuck.Compact}, [][]string{{"scratch"}, {"conversation"}})
}

func TestDefaults(t *testing.T) {
	b := parseClean(t, "[agent]\n"+stage("z")+stage("a", "tool_routing = {}"))
	b.Places = nil
	same(t, "blueprint", b, &Blueprint{
		Name: "unnamed", Version: "0.1.0", Entry: "z", Compaction: Compaction{MaxSummaryTokens: 2000},
		Stages: []*Stage{
			{Name: "z", AllowUserDefault: true, MaxIterations: 9, AcceptsMessages: true, ResultRegion: "conversation", Edges: []*Edge{{Target: "a", Condition: Always, Implied: true}}},
			{Name: "a", AllowUserDefault: true, MaxIterations: 9, AcceptsMessages: true, ResultRegion: "tool_results"},
		},
		Regions: []*Region{
			{Name: "task", Kind: Pinned, Seed: &Seed{Task: true}, Implicit: true},
			{Name: "conversation", Kind: SlidingWindow, MaxItems: 50, Overflow: 50, MaxTokens: 10_000, Implicit: true},
			{Name: "tool_results", Kind: Temporary, MaxTokens: 5000, Implicit: true},
		},
	})
}

func TestRegions(t *testing.T) {
	for line, want := range map[string]Region{
		`r = {}`:                          {Name: "r", Kind: Temporary},
		`Task = {}`:                       {Name: "task", Kind: Pinned, Seed: &Seed{Task: true}},
		`task = { seed = "input" }`:       {Name: "task", Kind: Pinned, Seed: &Seed{Task: true}},
		`r = { seed = "task_input" }`:     {Name: "r", Kind: Temporary, Seed: &Seed{Task: true}},
		`r = { seed.literal = "x" }`:      {Name: "r", Kind: Temporary, Seed: &Seed{Literal: "x"}},
		`r = { kind = "sliding_window" }`: {Name: "r", Kind: SlidingWindow, MaxItems: 10},
		`r = { kind = "sliding_window", strategy = "bulk" }`:                 {Name: "r", Kind: SlidingWindow, MaxItems: 10, Overflow: 10},
		`conversation = { kind = "sliding_window", max_items = 7 }`:          {Name: "conversation", Kind: SlidingWindow, MaxItems: 7, Overflow: 7},
		`r = { required_message = "fill {region}", volatility = "grows" }`:   {Name: "r", Kind: Temporary, RequiredMessage: "fill r"},
		`r = { keep_whole = true, seed.first_of = ['docs\a.md', "b"] }`:      {Name: "r", Kind: Temporary, KeepWhole: true, Seed: &Seed{FirstOf: []string{"docs/a.md", "b"}}},
		`r = { kind = "compacting", budget = "25 %", compact_at = "12,5%" }`: {Name: "r", Kind: Compacting, Percent: 25, CompactAt: 12.5},
		`r = { kind = "compact_history", source_region = "Conversation" }`:   {Name: "r", Kind: CompactHistory, Source: "conversation"},
		`r = { kind = "clearable", max_tokens = 12_000, min_tokens = 100 }`:  {Name: "r", Kind: Clearable, MaxTokens: 12_000, MinTokens: 100},
	} {
		b := parseClean(t, "[agent]\n"+stage("a")+"[context.regions]\n"+line)
		same(t, line, *b.Regions[0], want)
	}
}

func TestTransformsResolveToWorkingRegions(t *testing.T) {
	const regions = "[context.regions]\np.kind = 'pinned'\nx = {}\ny = {}\nz = {}"
	working := []string{"x", "y", "z", "conversation", "tool_results"}
	for edge, want := range map[string]Edge{
		`transform = "direct"`:    {},
		`transform = "clear"`:     {Clear: working},
		`transform = "summarize"`: {Compact: working},
		`transform = "compact", transform_config.compact_prompt = "short"`:                                          {Compact: working, CompactPrompt: "short"},
		`transform = "custom", transform_config = { carry = ["x"], clear = ["x", "y"], compact = ["x", "y", "z"] }`: {Clear: []string{"y"}, Compact: []string{"z"}},
	} {
		want.Target, want.Condition = "b", Always
		b := parseClean(t, "[agent]\n"+stage("a", "transitions.b = { "+edge+" }")+stage("b")+regions)
		same(t, edge, *b.Stages[0].Edges[0], want)
	}
}

func TestSpellingAndAliasesDoNotMatter(t *testing.T) {
	b := parseClean(t, strings.ReplaceAll("\uFEFF"+`
[Agent]
Entry-Stage = "WORK"
[TOOL_PERMISSIONS]
Shell = "Deny"
bash = "allow"
[Stages.work]
Mode = " Interactive "
Max-Iterations = 3
Model.Models = [{ Provider = "Google", Model = "G-1" }, "openrouter/a/b"]
Available-Tools = ["Shell", "bash", "Edit-File"]
tool_routing.overrides.shell = "Tool-Results"
transitions.Next = { condition = "LLM_CHOICE", gate = { require_modifications = true, on_exhausted = "Fail" } }
`+stage("next"), "\n", "\r\n"))
	same(t, "entry", b.Entry, "work")
	same(t, "permissions", b.Permissions, map[string]event.Permission{"bash": event.Deny})
	same(t, "stage", b.Stages[0], &Stage{
		Name: "work", Interactive: true, MaxIterations: 3, Models: []string{"gemini/G-1", "openrouter/a/b"}, AllowUserDefault: true,
		Tools: []string{"bash", "edit_file"}, AcceptsMessages: true, ResultRegion: "tool_results", ResultRegions: map[string]string{"bash": "tool_results"},
		Edges: []*Edge{{Target: "next", Condition: Always, Gate: &Gate{RequireModifications: true, MaxAttempts: 3, FailWhenExhausted: true}}},
	})
}

func TestABareWordIsNeverAFile(t *testing.T) {
	t.Chdir(writeFiles(t, map[string]string{"mine": "[agent]\n" + stage("a"), "default": "not TOML"}))
	for name, want := range map[string]string{"mine": "write ./mine", "defaultt": `did you mean "default"?`, "gone.toml": "cannot read gone.toml", ".": "is a folder"} {
		if b, findings := Load(Disk, name); b != nil || findings.RunError() == nil || !strings.Contains(findings.RunError().Error(), want) {
			t.Errorf("%s: %v", name, findings)
		}
	}
	for _, name := range []string{"./mine", "default"} {
		if _, findings := Load(Disk, name); len(findings) > 0 {
			t.Errorf("%s: %v", name, findings)
		}
	}
}

func BenchmarkLoadDefault(b *testing.B) {
	for b.Loop() {
		if _, findings := Load(Disk, "default"); len(findings) > 0 {
			b.Fatal(findings)
		}
	}
}

// FuzzParse checks that whatever is fit to run names only stages and regions that exist.
func FuzzParse(f *testing.F) {
	f.Add("[agent]\nextends = 'coder'\n[stages]\nprototype = false\n[context.regions]\nx = {}")
	for _, c := range findingCases {
		f.Add("[agent]\n" + c.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		b, findings := Parse(Disk, filepath.Join("nowhere", "f.toml"), []byte(source))
		if b != nil {
			b.Notes(nil, func(*Stage) string { return b.Outline() + b.Mermaid() })
		}
		if findings.RunError() != nil {
			return
		}
		stages, regions := []string{b.Entry}, []string{TaskRegion, ConversationRegion, ToolResultsRegion}
		for _, s := range b.Stages {
			stages, regions = append(stages, s.targets()...), append(regions, s.ResultRegion)
			for _, e := range s.Edges {
				regions = append(append(regions, e.Clear...), e.Compact...)
			}
		}
		for _, name := range stages {
			if b.Stage(name) == nil {
				t.Fatalf("no stage %q", name)
			}
		}
		for _, name := range regions {
			if r := b.Region(name); r == nil || r.Kind == "" {
				t.Fatalf("no region %q", name)
			}
		}
	})
}
