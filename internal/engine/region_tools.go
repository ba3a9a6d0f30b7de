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

// writeRegion answers context_write and context_append. A refused write changes nothing.
func (s *State) writeRegion(call event.Call, replace bool) Effect {
	var args struct {
		Region, Key string
		Content     *string
	}
	if json.Unmarshal(call.Args, &args) != nil || args.Content == nil {
		return s.answer(call, "Give `region` and `content`, both strings.", true)
	}
	name := cmp.Or(args.Region, args.Key)
	r := s.Blueprint.Region(name)
	if r == nil || !r.Writable() {
		return s.answer(call, fmt.Sprintf("%q is not a region that you can write. These are: %s.", name, s.writableRegions()), true)
	}
	size := window.Tokens(*args.Content)
	budget := r.Budget(s.limits().Window)
	if !replace && r.Kind == blueprint.Pinned {
		size += s.window.RegionTokens(name)
	}
	if size > budget {
		return s.answer(call, fmt.Sprintf("Nothing was written: %s would hold %d bytes, and its limit is %d. Say it more briefly.", name, window.Bytes(size), window.Bytes(budget)), true)
	}
	text := "Added to " + name + "."
	switch {
	case replace && s.window.Empty(name):
		text = "Wrote " + name + "."
	case replace:
		text = "Wrote " + name + ", replacing what it held."
	}
	written := &event.RegionWritten{Region: name, Source: event.FromTool, Text: *args.Content, Replace: replace}
	return Record{&event.ToolStarted{Call: call}, written, s.result(call, text, false)}
}

func (s *State) writableRegions() string {
	var names []string
	for _, r := range s.Blueprint.Regions {
		if r.Writable() {
			names = append(names, r.Name)
		}
	}
	return strings.Join(names, ", ")
}
