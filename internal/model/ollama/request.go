package ollama

import (
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

type request struct {
	Model  string `json:"model"`
	Stream bool   `json:"stream"`
	// Truncate and Shift are sent as false, to get an error rather than lose the start of the conversation.
	Truncate bool   `json:"truncate"`
	Shift    bool   `json:"shift"`
	Think    string `json:"think,omitempty"`
	Options  struct {
		Window    int `json:"num_ctx"`
		MaxOutput int `json:"num_predict,omitempty"`
	} `json:"options"`
	Tools    []wire.FunctionTool `json:"tools,omitempty"`
	Messages wire.Slot           `json:"messages"`
}

type message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	Thinking   string     `json:"thinking,omitempty"`
	Images     [][]byte   `json:"images,omitempty"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolName   string     `json:"tool_name,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string   `json:"id,omitempty"`
	Function function `json:"function"`
}

type function struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

func newRequest(req model.Request) *request {
	r := &request{Model: wire.ModelID(req.Model), Stream: true, Tools: wire.FunctionTools(req.Tools)}
	r.Options.Window = req.Window
	r.Options.MaxOutput = req.MaxOutput
	// Other models think by default if they can, and refuse a level.
	if strings.Contains(r.Model, "gpt-oss") {
		r.Think = wire.Effort(req.Effort, "low", "medium", "high")
	}
	return r
}

func conversationOf(req model.Request) wire.Conversation {
	var lead []message
	if !wire.Blank(req.System) {
		lead = []message{{Role: "system", Content: req.System}}
	}
	return wire.Conversation{Lead: lead, Items: func(messages []event.Message, _ bool) any {
		var items []message
		for _, m := range messages {
			items = append(items, itemsOf(wire.Readable(m, req.Model))...)
		}
		return items
	}}
}

// itemsOf converts a message. Each of its results is a message of its own.
func itemsOf(m event.Message) (items []message) {
	out := message{Role: string(m.Role), Content: m.Text()}
	for _, b := range m.Blocks {
		switch b.Kind {
		case event.ReasoningBlock:
			out.Thinking += b.Text
		case event.ImageBlock:
			out.Images = append(out.Images, b.Image.Data)
		case event.CallBlock:
			out.ToolCalls = append(out.ToolCalls, toolCall{b.Call.ID, function{b.Call.Name, wire.Args(b.Call)}})
		case event.ResultBlock:
			items = append(items, message{Role: "tool", Content: wire.FlaggedText(b.Result), ToolName: b.Result.Tool, ToolCallID: b.Result.CallID})
		}
	}
	if out.Content != "" || len(out.Images) > 0 || len(out.ToolCalls) > 0 {
		items = append(items, out)
	}
	return items
}
