package blueprint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config/tomldoc"
)

const unbuiltCode = "unbuilt"

// A scope is a table that has keys, or a key that has named values.
type scope int

const (
	inFile scope = iota
	inAgent
	inContext
	inStage
	inStageContext
	inModel
	inModelEntry
	inRouting
	inEdge
	inTransform
	inGate
	inRegion
	inSeed
	inCompaction
	ofKind
	ofStrategy
	ofTool
)

// A feature is a key or a value that the format has and tenon cannot run.
type feature struct {
	scope scope
	name  string
	// kind is a key's type, or empty if it may have several.
	kind tomldoc.Kind
	// idle is the value at which a key has no effect. An empty string, list or table has none either.
	idle string
	// choices are the values that a string may have.
	choices []string
	// fields are the keys of a table, or of each table in a list.
	fields []feature
}

// unbuilt lists every such feature. To build one, read it in the decoder and delete its line.
var unbuilt = []feature{
	{scope: inFile, name: "security", kind: tomldoc.Table},
	{scope: inFile, name: "sandbox", kind: tomldoc.Table},
	{scope: inFile, name: "read_paths", kind: tomldoc.Table},
	{scope: inFile, name: "safe_commands", kind: tomldoc.Table},
	{scope: inFile, name: "repetition_detection", kind: tomldoc.Table},
	{scope: inFile, name: "transforms", kind: tomldoc.Array},

	{scope: inAgent, name: "max_child_depth", kind: tomldoc.Integer},
	{scope: inAgent, name: "dynamic_tools", kind: tomldoc.Bool, idle: "false"},
	{scope: inAgent, name: "batch_tool_hint", kind: tomldoc.Bool, idle: "false"},
	{scope: inAgent, name: "shell_hint", kind: tomldoc.Bool, idle: "false"},
	{scope: inAgent, name: "nudge", kind: tomldoc.Table, fields: nudgeFields},

	{scope: inContext, name: "file_tracking", kind: tomldoc.Table},

	{scope: inStage, name: "worker_query", kind: tomldoc.String},
	{scope: inStage, name: "requires_children", kind: tomldoc.Bool, idle: "false"},
	{scope: inStage, name: "nudge", kind: tomldoc.Table, fields: nudgeFields},
	{scope: inStage, name: "security", kind: tomldoc.Table},
	{scope: inStage, name: "sandbox", kind: tomldoc.Table},
	{scope: inStage, name: "hooks"},
	{scope: inStage, name: "available_connectors", kind: tomldoc.Array},
	{scope: inStage, name: "max_attempts", kind: tomldoc.Integer},
	{scope: inStage, name: "batch_tool_hint", kind: tomldoc.Bool, idle: "false"},
	{scope: inStage, name: "shell_hint", kind: tomldoc.Bool, idle: "false"},
	{scope: inStageContext, name: "regions", kind: tomldoc.Table},

	{scope: inModel, name: "provider", kind: tomldoc.String},
	{scope: inModel, name: "model", kind: tomldoc.String},
	{scope: inModel, name: "fallbacks", kind: tomldoc.Array},
	{scope: inModel, name: "parameters", kind: tomldoc.Table},
	{scope: inModel, name: "request_timeout_secs", kind: tomldoc.Integer},

	{scope: inRouting, name: "persist", kind: tomldoc.Bool, idle: "true"},
	{scope: inRouting, name: "max_result_tokens", kind: tomldoc.Integer},
	{scope: inRouting, name: "max_result_tokens_per_tool", kind: tomldoc.Table},

	{scope: inGate, name: "tools", kind: tomldoc.Array},
	{scope: inGate, name: "require_regions", kind: tomldoc.Array},
	{scope: inGate, name: "require_region_updated", idle: "false"},
	{scope: inGate, name: "require_no_open_items", idle: "false"},

	{scope: inRegion, name: "compact_count", kind: tomldoc.Integer},
	{scope: inRegion, name: "max_entries", kind: tomldoc.Integer},
	{scope: inRegion, name: "script", kind: tomldoc.String},
	{scope: inRegion, name: "persistent", kind: tomldoc.Bool, idle: "false"},
	{scope: inRegion, name: "summarizable", kind: tomldoc.Bool, idle: "true"},
	{scope: inRegion, name: "admission"},
	{scope: inRegion, name: "description", kind: tomldoc.String},

	{scope: inSeed, name: "glob"},
	{scope: inSeed, name: "caller"},
	{scope: inSeed, name: "rhai", kind: tomldoc.String},

	{scope: inCompaction, name: "temperature", kind: tomldoc.Float},

	{scope: ofKind, name: "hashmap"},
	{scope: ofKind, name: "checklist"},
	{scope: ofKind, name: "custom"},
	{scope: ofStrategy, name: "compact"},

	{scope: ofTool, name: "context_list"},
	{scope: ofTool, name: "context_delete"},
	{scope: ofTool, name: "present_for_review"},
	{scope: ofTool, name: "system_info"},
	{scope: ofTool, name: "environment_info"},
	{scope: ofTool, name: "runtime_info"},
	{scope: ofTool, name: "which_command"},
	{scope: ofTool, name: "web_search"},
	{scope: ofTool, name: "todo_add"},
	{scope: ofTool, name: "todo_done"},
	{scope: ofTool, name: "todo_note"},
	{scope: ofTool, name: "spawn_agent"},
	{scope: ofTool, name: "check_agent"},
	{scope: ofTool, name: "wait_for_agent"},
	{scope: ofTool, name: "send_to_agent"},
	{scope: ofTool, name: "kill_agent"},
}

var nudgeFields = []feature{
	{name: "enabled", kind: tomldoc.Bool, idle: "true"},
	{name: "max", kind: tomldoc.Integer, idle: "3"},
	{name: "text", kind: tomldoc.String},
}

func unbuiltNames(in scope) []string {
	var names []string
	for i := range unbuilt {
		if unbuilt[i].scope == in {
			names = append(names, unbuilt[i].name)
		}
	}
	return names
}

// finish ends the reading of a table: it flags its unbuilt keys and warns of unknown ones.
func (d *decoder) finish(t *tomldoc.Fields, in scope) {
	for i := range unbuilt {
		if f := &unbuilt[i]; f.scope == in {
			if v := t.Get(f.name); d.hasEffect(v, f) {
				d.refuse(v, "the key "+f.name, "remove it")
			}
		}
	}
	d.warnUnknown(t)
}

func (d *decoder) warnUnknown(t *tomldoc.Fields) {
	for _, v := range t.Unknown() {
		d.WarnUnknown(v, t.Known())
	}
}

// hasEffect checks the type of an unbuilt key, and reports whether its value would change a run.
func (d *decoder) hasEffect(v *tomldoc.Value, f *feature) bool {
	switch {
	case v == nil:
		return false
	case f.kind == tomldoc.Float && v.Is(tomldoc.Integer):
	case f.kind == tomldoc.Integer && d.Count(v, -1) < 0:
		return false
	case f.kind != "" && !d.Expect(v, f.kind):
		return false
	case f.choices != nil:
		return d.Choice(v, f.idle, f.choices...) != f.idle
	case f.fields != nil && v.Is(tomldoc.Table):
		return d.fieldsHaveEffect(v, f.fields)
	case f.fields != nil:
		for _, item := range v.Items {
			d.fieldsHaveEffect(item, f.fields)
		}
	}
	return len(v.Items) > 0 || v.Text != "" && tomldoc.Fold(v.Text) != f.idle
}

func (d *decoder) fieldsHaveEffect(table *tomldoc.Value, fields []feature) bool {
	t := d.Fields(table)
	effect := false
	for i := range fields {
		effect = d.hasEffect(t.Get(fields[i].name), &fields[i]) || effect
	}
	d.warnUnknown(t)
	return effect
}

// choice reads a value that is one of built, the first being the default, or an unbuilt one of that scope.
func (d *decoder) choice(v *tomldoc.Value, of scope, built ...string) string {
	if v == nil {
		return built[0]
	}
	chosen := d.Choice(v, built[0], slices.Concat(built, unbuiltNames(of))...)
	if !slices.Contains(built, chosen) {
		d.refuse(v, fmt.Sprintf("%s = %q", tomldoc.Fold(v.Key), chosen), "use one of: "+strings.Join(built, ", "))
	}
	return chosen
}

func (d *decoder) refuse(v *tomldoc.Value, what, fix string) {
	d.Warn(v.Place, unbuiltCode, what+" is not built yet, so tenon will not run this blueprint", fix)
}
