package blueprint

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/tool"
)

const defaultGateAttempts = 3

func (d *decoder) readEdges(s *Stage, v *tomldoc.Value, later []string) {
	if v == nil && len(later) > 0 {
		s.Edges = []*Edge{{Target: later[0], Condition: Always, Implied: true}}
	}
	d.brokenGraph = d.brokenGraph || v != nil && !v.Is(tomldoc.Table)
	for _, entry := range d.Entries(v) {
		if entry.IsFalse() {
			d.Error(entry.Place, "nothing-to-remove", "false removes an inherited edge, and none leads there", "check the spelling, or remove the line")
		} else if e := d.edge(s, entry); e.Target != "" {
			s.Edges = append(s.Edges, e)
		}
	}
}

func (d *decoder) edge(s *Stage, v *tomldoc.Value) *Edge {
	t := d.Fields(v)
	e := &Edge{Target: d.stageNamed(v, v.Key), Hint: d.Text(t.Get("hint"))}
	condition := t.Get("condition")
	e.Condition = Condition(d.Choice(condition, string(Always), string(Always), "llm_choice", string(OnError), string(OnStuck),
		string(OnCap), string(DeadEnd), string(OnApproval), string(OnChanges), string(OnBlock)))
	misspelt := e.Condition == Always && condition != nil && tomldoc.Fold(condition.Text) != string(Always)
	d.brokenGraph = d.brokenGraph || misspelt
	if e.Condition == "llm_choice" {
		e.Condition = Always
	}
	d.readThresholds(s, e, t, misspelt)
	d.readTransform(e, t.Get("transform"), t.Get("transform_config"))
	e.Gate = d.gate(s, t.Get("gate"))
	d.finish(t, inEdge)

	d.require(v, e.Condition != OnStuck || e.Stuck != Thresholds{}, "stuck-without-threshold",
		"a stuck edge needs a threshold above 0", "add one, such as stuck_after_iterations = 20")
	d.require(v, e.Target != s.Name || s.MaxRevisits != nil, "unbounded-self-edge",
		"the stage leads to itself and could do so for ever", "give the stage max_revisits")
	d.require(v, s.Reviews() || !slices.Contains([]Condition{OnApproval, OnChanges, OnBlock}, e.Condition), "no-verdict",
		fmt.Sprintf("the edge waits for a verdict, and stage %q cannot give one", s.Name), `grant the tool verdict, with context = "fresh"`)
	if e.Condition == Always && s.AllowComplete && tomldoc.Fold(e.Target) == "done" {
		d.Warn(v.Place, "ambiguous-done", "the answer DONE would both end the run and name this stage", "rename the stage")
	}
	return e
}

func (d *decoder) readThresholds(s *Stage, e *Edge, t *tomldoc.Fields, conditionUnknown bool) {
	read := func(key string) int {
		v := t.Get(key)
		n := d.Count(v, 0)
		d.require(v, n == 0 || e.Condition == OnStuck || conditionUnknown, "misplaced-threshold",
			"only a stuck edge has thresholds", `set condition = "stuck", or remove the key`)
		return n
	}
	e.Stuck = Thresholds{
		SameFileEdits: read("stuck_after_same_file_edits"),
		Iterations:    read("stuck_after_iterations"),
		ToolCalls:     read("stuck_after_tool_calls"),
		Minutes:       read("stuck_after_minutes"),
		NoProgress:    read("stuck_after_no_progress"),
	}
	if s.MaxIterations > 0 && e.Stuck.Iterations >= s.MaxIterations {
		d.Warn(t.Get("stuck_after_iterations").Place, "stuck-after-cap",
			fmt.Sprintf("the stage reaches its cap of %d iterations first", s.MaxIterations), "lower the threshold, or raise max_iterations")
	}
}

// readTransform resolves a transform to the working regions that it empties and summarises.
func (d *decoder) readTransform(e *Edge, transform, config *tomldoc.Value) {
	name := d.Choice(transform, "direct", "direct", "compact", "summarize", "clear", "custom")
	t := d.Fields(config)
	carry := d.listOf(t.Get("carry"), d.regionRef)
	emptied := d.listOf(t.Get("clear"), d.workingRegionRef)
	summarised := d.listOf(t.Get("compact"), d.workingRegionRef)
	prompt := d.Text(t.Get("compact_prompt"))
	d.finish(t, inTransform)

	switch {
	case name == "custom" && config == nil:
		d.warnNoEffect(transform, nil, "with no transform_config, a custom transform changes nothing", "add transform_config with clear or compact")
	case name != "custom" && len(carry)+len(emptied)+len(summarised) > 0:
		d.warnNoEffect(config, transform, "only a custom transform reads these lists", `set transform = "custom"`)
	}
	for _, r := range d.blueprint.Regions {
		listed := name == "custom" && !slices.Contains(carry, r.Name)
		switch {
		case r.Durable():
		case name == "clear", listed && slices.Contains(emptied, r.Name):
			e.Clear = append(e.Clear, r.Name)
		case name == "compact", name == "summarize", listed && slices.Contains(summarised, r.Name):
			e.Compact = append(e.Compact, r.Name)
		}
	}
	if len(e.Compact) > 0 {
		e.CompactPrompt = prompt
	}
}

func (d *decoder) workingRegionRef(v *tomldoc.Value) string {
	name := d.regionRef(v)
	if r := d.blueprint.Region(name); r != nil && r.Durable() {
		d.Warn(v.Place, "durable-transformed", fmt.Sprintf("%q is %s, so it survives every transform", name, r.Kind), "take it off the list, or change its kind")
	}
	return name
}

func (d *decoder) gate(s *Stage, v *tomldoc.Value) *Gate {
	if !d.Expect(v, tomldoc.Table) {
		return nil
	}
	t := d.Fields(v)
	whenExhausted := "force"
	proof := d.Bool(t.Get("require_proof"), false)
	if proof {
		whenExhausted = "fail"
	}
	g := &Gate{
		RequireModifications: d.Bool(t.Get("require_modifications"), false),
		RequireProof:         proof,
		Region:               d.regionRef(t.Get("region")),
		MaxAttempts:          d.Count(t.Get("max_attempts"), defaultGateAttempts),
		Message:              d.Text(t.Get("message")),
		FailWhenExhausted:    d.Choice(t.Get("on_exhausted"), whenExhausted, "force", "fail") == "fail",
	}
	d.finish(t, inGate)

	d.listOf(v.Get("require_regions"), d.regionRef)
	for _, key := range []string{"require_region_updated", "require_no_open_items"} {
		if region := v.Get(key); region.Is(tomldoc.String) {
			d.regionRef(region)
		}
	}
	others := d.listOf(v.Get("tools"), d.toolRef)
	modifies := slices.ContainsFunc(s.Tools, tool.Writes) || slices.ContainsFunc(others, s.Grants)
	d.require(v, modifies || !g.RequireModifications, "gate-without-tool",
		fmt.Sprintf("the gate wants a modification, and stage %q has no tool that makes one", s.Name), "grant write_file or edit_file, or remove the gate")
	return g
}
