package chat

import (
	"cmp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model/wire"
)

// reasoning gathers a reply's reasoning. Its JSON is stored with the block, and read back as the type native.
type reasoning struct {
	Content  bool             `json:"content,omitempty"`
	Details  []map[string]any `json:"details,omitempty"`
	Thinking []thinkingBlock  `json:"thinking,omitempty"`
	Plain    bool             `json:"plain,omitempty"`
}

func (r *reasoning) add(d *wire.Draft, delta *delta) {
	d.Append(event.ReasoningBlock, cmp.Or(delta.ReasoningContent, delta.Reasoning, delta.ReasoningText))
	for _, detail := range delta.ReasoningDetails {
		d.Alive()
		last := len(r.Details) - 1
		if last >= 0 && continues(r.Details[last], detail) {
			extend(r.Details[last], detail)
		} else {
			r.Details = append(r.Details, detail)
		}
	}
	for _, fragment := range delta.ThinkingBlocks {
		d.Alive()
		r.Thinking = addThinking(r.Thinking, fragment)
	}
	r.Content = r.Content || delta.ReasoningContent != ""
	r.Plain = r.Plain || delta.Reasoning != ""
	if r.Content || r.Plain || len(r.Details) > 0 || len(r.Thinking) > 0 {
		d.Only(event.ReasoningBlock).Native = r
	}
}

// textField returns the field with the text of one of OpenRouter's reasoning_details. It is empty for a type that comes whole.
func textField(detail map[string]any) string {
	switch detail["type"] {
	case "reasoning.text":
		return "text"
	case "reasoning.summary":
		return "summary"
	}
	return ""
}

// continues reports whether a fragment belongs to the entry before it. A signature covers an entry's whole text, and so ends it.
func continues(entry, fragment map[string]any) bool {
	field := textField(fragment)
	if field == "" || field != textField(entry) {
		return false
	}
	index, _ := fragment["index"].(float64)
	entryIndex, _ := entry["index"].(float64)
	signature, _ := entry["signature"].(string)
	return index == entryIndex && signature == ""
}

// extend adds a fragment's text to the entry, and takes over its other fields.
func extend(entry, fragment map[string]any) {
	field := textField(fragment)
	before, _ := entry[field].(string)
	more, _ := fragment[field].(string)
	for key, value := range fragment {
		if value != nil && value != "" {
			entry[key] = value
		}
	}
	entry[field] = before + more
}
