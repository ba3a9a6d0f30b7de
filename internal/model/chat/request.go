package chat

import (
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

type request struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int                 `json:"max_tokens,omitempty"`
	MaxCompletionTokens int                 `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string              `json:"reasoning_effort,omitempty"`
	Reasoning           map[string]string   `json:"reasoning,omitempty"`
	Tools               []wire.FunctionTool `json:"tools,omitempty"`
	Messages            []message           `json:"messages"`
}

type message struct {
	Role string `json:"role"`
	// Content is a string, which every server takes, unless it needs parts.
	Content          any             `json:"content"`
	ReasoningContent *string         `json:"reasoning_content,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	ToolCalls        []toolCall      `json:"tool_calls,omitempty"`
	ToolCallID       string          `json:"tool_call_id,omitempty"`
}

type part struct {
	Type         string            `json:"type"`
	Text         string            `json:"text,omitempty"`
	ImageURL     map[string]string `json:"image_url,omitempty"`
	CacheControl map[string]string `json:"cache_control,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

// native is what a server wants back. Each field goes only to the model that sent it, as others may refuse it.
type native struct {
	// Content marks reasoning that came as reasoning_content.
	Content bool            `json:"content,omitempty"`
	Details json.RawMessage `json:"details,omitempty"`
	// Extra holds Gemini's signature of a call.
	Extra json.RawMessage `json:"extra,omitempty"`
}

func newRequest(req model.Request, openRouter bool) *request {
	r := &request{Model: wire.ModelID(req.Model), Stream: true, Tools: wire.FunctionTools(req.Tools)}
	r.StreamOptions.IncludeUsage = true
	r.setLimits(req, openRouter)
	if !wire.Blank(req.System) {
		r.Messages = append(r.Messages, message{Role: "system", Content: req.System})
	}
	for _, m := range req.Messages {
		if m.Role == event.Assistant {
			r.addReply(wire.Readable(m, req.Model))
		} else {
			r.addUser(m)
		}
	}
	if openRouter && req.CacheKey != "" && strings.HasPrefix(r.Model, "anthropic/") {
		r.markForCache()
	}
	return r
}

// setLimits sets the output limit and the effort, each in the field that this server and model take.
func (r *request) setLimits(req model.Request, openRouter bool) {
	effort := wire.Effort(req.Effort, "low", "medium", "high")
	gpt := wire.Version(r.Model, "gpt")
	oSeries := len(r.Model) > 1 && r.Model[0] == 'o' && r.Model[1] >= '1' && r.Model[1] <= '9'
	switch {
	case openRouter:
		r.MaxTokens = req.MaxOutput
		if effort != "" {
			r.Reasoning = map[string]string{"effort": wire.Effort(req.Effort, "low", "medium", "high", "xhigh")}
		}
	case gpt >= 504 && len(req.Tools) > 0: // on this route, these models take tools or reasoning but not both
		r.MaxCompletionTokens = req.MaxOutput
		r.ReasoningEffort = "none"
	case gpt >= 500 || oSeries:
		r.MaxCompletionTokens = req.MaxOutput
		r.ReasoningEffort = effort
	case gpt > 0:
		r.MaxTokens = req.MaxOutput
	default:
		r.MaxTokens = req.MaxOutput
		r.ReasoningEffort = effort
	}
}

func (r *request) addUser(m event.Message) {
	var parts []part
	images := false
	for _, b := range m.Blocks {
		switch {
		case b.Kind == event.ResultBlock:
			r.Messages = append(r.Messages, message{Role: "tool", ToolCallID: b.Result.CallID, Content: wire.FlaggedText(b.Result)})
		case b.Kind == event.ImageBlock:
			parts = append(parts, part{Type: "image_url", ImageURL: map[string]string{"url": wire.DataURL(b.Image)}})
			images = true
		case b.Kind == event.TextBlock && !wire.Blank(b.Text):
			parts = append(parts, part{Type: "text", Text: b.Text})
		}
	}
	if images {
		r.Messages = append(r.Messages, message{Role: "user", Content: parts})
	} else if len(parts) > 0 {
		r.Messages = append(r.Messages, message{Role: "user", Content: m.Text()})
	}
}

func (r *request) addReply(m event.Message) {
	out := message{Role: "assistant", Content: m.Text()}
	var thought string
	// DeepSeek demands reasoning_content with every call, even one that another model made.
	replay := strings.HasPrefix(r.Model, "deepseek-")
	for _, b := range m.Blocks {
		n := wire.Native[native](b)
		switch b.Kind {
		case event.ReasoningBlock:
			out.ReasoningDetails = n.Details
			if n.Content {
				thought = b.Text
				replay = true
			}
		case event.CallBlock:
			call := toolCall{ID: b.Call.ID, Type: "function", Extra: n.Extra}
			call.Function.Name = wire.CallName(b.Call.Name)
			call.Function.Arguments = wire.ArgsText(b.Call)
			out.ToolCalls = append(out.ToolCalls, call)
		}
	}
	if replay && len(out.ToolCalls) > 0 {
		out.ReasoningContent = &thought
	}
	if len(out.ToolCalls) > 0 || !wire.Blank(m.Text()) {
		r.Messages = append(r.Messages, out)
	}
}

// markForCache marks the system prompt, the end, and the end of the previous
// request. Markers need parts, and every message gets them so that none changes shape later.
func (r *request) markForCache() {
	last := len(r.Messages) - 1
	marked := 0
	for i := last; i >= 0; i-- {
		m := &r.Messages[i]
		if m.Role == "assistant" {
			continue
		}
		if text, ok := m.Content.(string); ok {
			m.Content = []part{{Type: "text", Text: text}}
		}
		endedARequest := i == last || r.Messages[i+1].Role == "assistant"
		if m.Role == "system" || (endedARequest && marked < 2) {
			parts := m.Content.([]part)
			parts[len(parts)-1].CacheControl = map[string]string{"type": "ephemeral"}
			marked++
		}
	}
}
