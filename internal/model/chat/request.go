package chat

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/hosting"
	"github.com/tenon/tenon/internal/model/wire"
)

type request struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
	MaxTokens           int                 `json:"max_tokens,omitempty"`
	MaxCompletionTokens int                 `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string              `json:"reasoning_effort,omitempty"`
	Reasoning           map[string]string   `json:"reasoning,omitempty"`
	Tools               []wire.FunctionTool `json:"tools,omitempty"`
	Messages            wire.Slot           `json:"messages"`
}

type message struct {
	Role       string `json:"role"`
	ToolCallID string `json:"tool_call_id,omitempty"`
	// Content is a string, which every server takes, unless it needs parts.
	Content          any               `json:"content"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningDetails json.RawMessage   `json:"reasoning_details,omitempty"`
	ThinkingBlocks   []thinkingBlock   `json:"thinking_blocks,omitempty"`
	ToolCalls        []toolCall        `json:"tool_calls,omitempty"`
	CacheControl     map[string]string `json:"cache_control,omitempty"`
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
	Extra    json.RawMessage `json:"extra_content,omitempty"`
	Specific json.RawMessage `json:"provider_specific_fields,omitempty"`
}

// native is what a server wants back. Each field goes only to the model that sent it, as others may refuse it.
type native struct {
	// Content and Plain mark reasoning that came in the fields reasoning_content and reasoning.
	Content  bool            `json:"content,omitempty"`
	Plain    bool            `json:"plain,omitempty"`
	Details  json.RawMessage `json:"details,omitempty"`
	Thinking []thinkingBlock `json:"thinking,omitempty"`
	// Extra and Specific hold Gemini's signature of a call, as Google and LiteLLM send it.
	Extra    json.RawMessage `json:"extra,omitempty"`
	Specific json.RawMessage `json:"specific,omitempty"`
}

func newRequest(req model.Request, openRouter bool) *request {
	r := &request{Model: wire.ModelID(req.Model), Stream: true, Tools: wire.FunctionTools(req.Tools)}
	r.StreamOptions.IncludeUsage = !req.Quirks.Has(model.NoStreamOptions)
	r.setLimits(req, openRouter)
	return r
}

func conversationOf(req model.Request, openRouter bool) wire.Conversation {
	id := wire.ModelID(req.Model)
	// A model that was only trained on Claude's output may have that word in its name too.
	isClaude := strings.Contains(strings.ToLower(id), "claude") && !hosting.HasOpenWeights(id)
	isMarked := isClaude && req.CacheKey != ""
	var lead history
	if !wire.Blank(req.System) {
		lead.messages = []message{{Role: "system", Content: req.System}}
	}
	if isMarked {
		lead.markForCache(1, openRouter)
	}
	return wire.Conversation{Lead: lead.messages, Items: func(messages []event.Message, atEnd bool) any {
		if !isClaude {
			// Many chat templates refuse a role that follows itself. Claude takes it, and caches only whole messages.
			messages = wire.Joined(messages, req.Model)
		}
		h := historyOf(messages, req)
		switch {
		case isMarked && atEnd:
			h.markForCache(2, openRouter) // the end, and the end of the previous request
		case isMarked:
			h.markForCache(0, openRouter)
		}
		return h.messages
	}}
}

// history is a part of a conversation, in this protocol's messages.
type history struct{ messages []message }

func historyOf(messages []event.Message, req model.Request) *history {
	h := &history{}
	for _, m := range messages {
		if m.Role == event.Assistant {
			h.addReply(wire.Readable(m, req.Model), req.Quirks)
		} else {
			h.addUser(m)
		}
	}
	return h
}

// setLimits sets the output limit and the effort, each in the field that this server and model take.
func (r *request) setLimits(req model.Request, openRouter bool) {
	effort := wire.Effort(req.Effort, efforts(r.Model)...)
	gpt := wire.Version(r.Model, "gpt")
	oSeries := len(r.Model) > 1 && r.Model[0] == 'o' && r.Model[1] >= '1' && r.Model[1] <= '9'
	switch {
	case openRouter:
		r.MaxTokens = req.MaxOutput
		if effort != "" {
			r.Reasoning = map[string]string{"effort": wire.Effort(req.Effort, "low", "medium", "high", "xhigh")}
		}
	case gpt >= 504 && len(req.Tools) > 0 && !req.Quirks.Has(model.NoEffort):
		// On this route, OpenAI takes tools or reasoning but not both. Gateways that are told an effort use another route.
		r.MaxCompletionTokens = req.MaxOutput
		r.ReasoningEffort = "none"
		if alwaysReasons(r.Model) {
			r.ReasoningEffort = cmp.Or(effort, "medium")
		}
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

// efforts returns the levels that a model takes on this route.
func efforts(id string) []string {
	switch {
	case strings.HasPrefix(id, "deepseek-"):
		return []string{"low", "medium", "high", "max"}
	case strings.HasPrefix(id, "kimi-"):
		return []string{"low", "high", "max"}
	case wire.Version(id, "gpt") >= 502:
		return []string{"low", "medium", "high", "xhigh"}
	}
	return []string{"low", "medium", "high"}
}

// alwaysReasons reports whether a GPT refuses the effort "none".
func alwaysReasons(id string) bool {
	return wire.Version(id, "gpt") >= 601 || strings.Contains(id, "-astra")
}

func (h *history) addUser(m event.Message) {
	var parts []part
	images := false
	for _, b := range m.Blocks {
		switch {
		case b.Kind == event.ResultBlock:
			h.messages = append(h.messages, message{Role: "tool", ToolCallID: b.Result.CallID, Content: wire.FlaggedText(b.Result)})
		case b.Kind == event.ImageBlock:
			parts = append(parts, part{Type: "image_url", ImageURL: map[string]string{"url": wire.DataURL(b.Image)}})
			images = true
		case b.Kind == event.TextBlock && !wire.Blank(b.Text):
			parts = append(parts, part{Type: "text", Text: b.Text})
		}
	}
	if images {
		h.messages = append(h.messages, message{Role: "user", Content: parts})
	} else if len(parts) > 0 {
		h.messages = append(h.messages, message{Role: "user", Content: m.Text()})
	}
}

func (h *history) addReply(m event.Message, quirks model.Quirks) {
	out := message{Role: "assistant", Content: m.Text()}
	if quirks.Has(model.AllReasoning) {
		out.ReasoningContent = new("")
	}
	for _, b := range m.Blocks {
		n := wire.Native[native](b)
		switch b.Kind {
		case event.ReasoningBlock:
			out.setReasoning(b.Text, n)
		case event.CallBlock:
			call := toolCall{ID: b.Call.ID, Type: "function", Extra: n.Extra, Specific: n.Specific}
			call.Function.Name = wire.CallName(b.Call.Name)
			call.Function.Arguments = wire.ArgsText(b.Call)
			out.ToolCalls = append(out.ToolCalls, call)
		}
	}
	if quirks.Has(model.NoReasoning) {
		out.ReasoningContent = nil
		out.Reasoning = ""
		out.ThinkingBlocks = nil
	}
	if len(out.ToolCalls) > 0 || !wire.Blank(m.Text()) {
		h.messages = append(h.messages, out)
	}
}

// setReasoning puts reasoning back in the field that it came in. Details hold the text too.
func (m *message) setReasoning(text string, n native) {
	m.ReasoningDetails = n.Details
	m.ThinkingBlocks = signedThinking(n.Thinking)
	if n.Content {
		m.ReasoningContent = &text
	}
	if n.Plain && !wire.Present(n.Details) {
		m.Reasoning = text
	}
}

// markForCache gives each message the shape that a marker needs, and marks the last few that ended a request.
func (h *history) markForCache(markers int, openRouter bool) {
	last := len(h.messages) - 1
	marked := 0
	for i := last; i >= 0; i-- {
		m := &h.messages[i]
		if m.Role == "assistant" {
			continue
		}
		marker := m.markerField(openRouter)
		endedARequest := i == last || h.messages[i+1].Role == "assistant"
		if endedARequest && marked < markers {
			*marker = map[string]string{"type": "ephemeral"}
			marked++
		}
	}
}

// markerField returns the place for the message's cache marker. Where that is a part, the message gets parts
// whether or not it is marked, so that it never changes shape. LiteLLM wants a tool's marker on the message itself.
func (m *message) markerField(openRouter bool) *map[string]string {
	if m.Role == "tool" && !openRouter {
		return &m.CacheControl
	}
	if text, ok := m.Content.(string); ok {
		m.Content = []part{{Type: "text", Text: text}}
	}
	parts := m.Content.([]part)
	return &parts[len(parts)-1].CacheControl
}
