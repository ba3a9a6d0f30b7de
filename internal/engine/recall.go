package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/tool"
)

// readRegion answers context_read.
func (s *State) readRegion(call event.Call) Effect {
	var args struct{ Region, Key string }
	if json.Unmarshal(call.Args, &args) != nil {
		return s.answer(call, "Give `region`, a string.", true)
	}
	name := cmp.Or(args.Region, args.Key)
	if s.Blueprint.Region(name) == nil || name == blueprint.ConversationRegion {
		return s.answer(call, fmt.Sprintf("%q is not a region that you can read. These are: %s.", name, s.readableRegions()), true)
	}
	var parts []string
	for _, e := range s.window.Entries(name) {
		parts = append(parts, strings.TrimSpace(e.Title+"\n"+e.Text))
	}
	text := cmp.Or(strings.Join(parts, "\n\n"), "The region "+name+" is empty.")
	return s.answer(call, window.CutMiddle(text, s.resultLimit(tool.ContextRead)), false)
}

func (s *State) readableRegions() string {
	var names []string
	for _, r := range s.Blueprint.Regions {
		if r.Name != blueprint.ConversationRegion {
			names = append(names, r.Name)
		}
	}
	return strings.Join(names, ", ")
}
