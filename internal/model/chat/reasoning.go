package chat

import (
	"cmp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model/wire"
)

// reasoning gathers a reply's reasoning. It encodes as a native.
type reasoning struct {
	Content bool             `json:"content,omitempty"`
	Details []map[string]any `json:"details,omitempty"`
	// oneWay is set when the server would refuse its own reasoning_content.
	oneWay bool
}

func (r *reasoning) add(d *wire.Draft, delta *delta) {
	d.Append(event.ReasoningBlock, cmp.Or(delta.ReasoningContent, delta.Reasoning, delta.ReasoningText))
	for _, detail := range delta.ReasoningDetails {
		d.Alive()
		if n := len(r.Details); n == 0 || !extend(r.Details[n-1], detail) {
			r.Details = append(r.Details, detail)
		}
	}
	r.Content = r.Content || delta.ReasoningContent != "" && !r.oneWay
	if r.Content || len(r.Details) > 0 {
		d.Only(event.ReasoningBlock).Native = r
	}
}

// extend joins a fragment of OpenRouter's reasoning_details to the entry that
// it continues, if it does. A signature covers the whole text, and ends it.
func extend(entry, fragment map[string]any) bool {
	kind, _ := fragment["type"].(string)
	field := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[kind]
	index, _ := fragment["index"].(float64)
	entryIndex, _ := entry["index"].(float64)
	if signature, _ := entry["signature"].(string); field == "" || entry["type"] != kind || index != entryIndex || signature != "" {
		return false
	}
	before, _ := entry[field].(string)
	more, _ := fragment[field].(string)
	for key, value := range fragment {
		if value != nil && value != "" {
			entry[key] = value
		}
	}
	entry[field] = before + more
	return true
}
