package engine

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/tool"
)

// firstStepOf describes what the engine first does about a patch in a stage with these settings.
func firstStepOf(t *testing.T, stage, sections string, adjust func(*State)) string {
	b, err := parseBlueprint("[stages.work]\n" + stage + "\n")
	if err != nil {
		t.Fatal(err)
	}
	sim := newSim(t, b, usualSetup(b), nil)
	sim.record(&event.StageEntered{Stage: "work", Visit: 1})
	s := sim.state
	s.Setup.Attended = true
	s.Setup.Yes = false
	s.Setup.Permissions = nil
	adjust(s)
	args, _ := json.Marshal(map[string]string{"input": "*** Begin Patch\n" + sections + "\n*** End Patch"})
	s.visit.calls = []event.Call{{Name: tool.ApplyPatch, Args: args}}
	recorded, isRecord := s.nextCall().(Record)
	if !isRecord {
		return "runs"
	}
	text, _ := json.Marshal(recorded[len(recorded)-1])
	return string(text)
}

func TestAPatchMayDoOnlyWhatTheWritingToolsMay(t *testing.T) {
	const (
		both     = "available_tools = ['write_file', 'edit_file']\n"
		allowed  = "tool_permissions = { write_file = 'allow', edit_file = 'allow' }\n"
		editOnly = "available_tools = ['edit_file']\ntool_permissions = { edit_file = 'allow' }"
		update   = "*** Update File: src/a\n+1"
		move     = update + "\n*** Update File: src/b\n*** Move to: lib/b"
	)
	asIs := func(*State) {}
	deniesWrites := func(s *State) { s.Setup.Permissions = map[string]event.Permission{tool.WriteFile: event.Deny} }
	inLane := func(s *State) { s.Started.Lane = &event.LaneRules{Task: "t", Paths: []string{"src"}} }
	for _, c := range []struct {
		stage, sections string
		adjust          func(*State)
		want            string
	}{
		{both + allowed, move, asIs, "runs"},
		{both + allowed, update, deniesWrites, "apply_patch is denied"},
		{"available_tools = ['apply_patch']\ntool_permissions = { apply_patch = 'allow' }", update, deniesWrites, "apply_patch is denied"},
		{both + "tool_permissions = { edit_file = 'allow' }", update, asIs, `Apply this patch?\n*** Begin Patch`},
		{both + "required_tools = ['edit_file']", update, func(s *State) { s.Setup.Yes = true }, "Apply this patch?"},
		{editOnly, update, asIs, "runs"},
		{editOnly, move, asIs, "not add, move or delete"},
		{"available_tools = ['bash']", update, asIs, "has no tool"},
		{both + allowed, update, inLane, "runs"},
		{both + allowed, move, inLane, "lib/b is not among this task's paths"},
	} {
		if got := firstStepOf(t, c.stage, c.sections, c.adjust); !strings.Contains(got, c.want) {
			t.Errorf("%q with %q: got %s, want %q", c.stage, c.sections, got, c.want)
		}
	}
}
