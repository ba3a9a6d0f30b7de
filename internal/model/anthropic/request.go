package anthropic

import (
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// defaultMaxTokens stands in when a request sets no limit, because the API demands one.
const defaultMaxTokens = 8192

type request struct {
	Version      string        `json:"anthropic_version,omitempty"`
	Model        string        `json:"model,omitempty"`
	MaxTokens    int           `json:"max_tokens"`
	Stream       bool          `json:"stream,omitempty"`
	Thinking     *thinking     `json:"thinking,omitempty"`
	OutputConfig *outputConfig `json:"output_config,omitempty"`
	Tools        []tool        `json:"tools,omitempty"`
	System       []block       `json:"system,omitempty"`
	Messages     wire.Slot     `json:"messages"`
	// Betas and UserProfile are for Bedrock. The other hosts take them as headers.
	Betas       []string `json:"anthropic_beta,omitempty"`
	UserProfile string   `json:"user_profile_id,omitempty"`
}

// typed is an object that has only a type, such as a cache marker.
type typed struct {
	Type string `json:"type"`
}

type thinking struct {
	Type    string `json:"type"`
	Display string `json:"display,omitempty"`
}

type outputConfig struct {
	Effort string `json:"effort"`
}

type tool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description,omitempty"`
	Schema       json.RawMessage `json:"input_schema"`
	CacheControl *typed          `json:"cache_control,omitempty"`
}

type message struct {
	Role    event.Role `json:"role"`
	Content []block    `json:"content"`
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	// Thinking is a pointer because an empty one must still be sent.
	Thinking     *string         `json:"thinking,omitempty"`
	Signature    string          `json:"signature,omitempty"`
	Data         string          `json:"data,omitempty"`
	Source       *imageSource    `json:"source,omitempty"`
	ID           string          `json:"id,omitempty"`
	Name         string          `json:"name,omitempty"`
	Input        json.RawMessage `json:"input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	Content      string          `json:"content,omitempty"`
	IsError      bool            `json:"is_error,omitempty"`
	CacheControl *typed          `json:"cache_control,omitempty"`
	Specific     json.RawMessage `json:"provider_specific_fields,omitempty"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// native is what the API wants back with a reasoning block: its signature, or its encrypted content if it was redacted.
type native struct {
	Signature string `json:"signature,omitempty"`
	Redacted  string `json:"redacted,omitempty"`
	// Specific goes with a call. It holds Gemini's signature, when LiteLLM serves that model in this protocol.
	Specific json.RawMessage `json:"specific,omitempty"`
}

func newRequest(req model.Request) *request {
	r := &request{Model: wire.ModelID(req.Model), MaxTokens: req.MaxOutput, Stream: true}
	if r.MaxTokens <= 0 {
		r.MaxTokens = defaultMaxTokens
	}
	r.setEffort(req.Effort)
	for _, t := range req.Tools {
		r.Tools = append(r.Tools, tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	if !wire.Blank(req.System) {
		r.System = []block{{Type: "text", Text: req.System}}
	}
	if req.CacheKey != "" {
		r.markStartForCache()
	}
	return r
}

func conversationOf(req model.Request) wire.Conversation {
	return wire.Conversation{Items: func(messages []event.Message, atEnd bool) any {
		var items []message
		for _, m := range messages {
			if content := contentOf(wire.Readable(m, req.Model)); len(content) > 0 {
				items = append(items, message{Role: m.Role, Content: content})
			}
		}
		if atEnd && req.CacheKey != "" {
			markEndsForCache(items)
		}
		return items
	}}
}

// setEffort asks for the nearest effort that the model has. It leaves thinking off before Claude 4.6,
// where that needs a budget that would change with the output limit and so spoil the cache.
func (r *request) setEffort(wanted string) {
	version := wire.Version(r.Model, "claude")
	var effort string
	switch {
	case version >= 407:
		effort = wire.Effort(wanted, "low", "medium", "high", "xhigh", "max")
	case version == 406:
		effort = wire.Effort(wanted, "low", "medium", "high", "max")
	case version == 405 && strings.Contains(r.Model, "opus"):
		effort = wire.Effort(wanted, "low", "medium", "high")
	}
	if effort != "" {
		r.OutputConfig = &outputConfig{effort}
	}
	if version >= 406 {
		r.Thinking = &thinking{Type: "adaptive"}
	}
	if version >= 407 {
		// These hide their thinking unless asked, and from 5.5 their words between calls with it. A long silence would also pass for a stall.
		r.Thinking.Display = "summarized"
	}
}

// contentOf converts a message's blocks. It drops thinking at the end, where the API refuses it.
func contentOf(m event.Message) []block {
	content := make([]block, 0, len(m.Blocks))
	end := 0
	for _, b := range m.Blocks {
		if converted := blockOf(b); converted.Type != "" {
			content = append(content, converted)
			if b.Kind != event.ReasoningBlock {
				end = len(content)
			}
		}
	}
	return content[:end]
}

// blockOf converts a block. It returns the zero block for one that the API would refuse.
func blockOf(b event.Block) block {
	switch b.Kind {
	case event.TextBlock:
		if !wire.Blank(b.Text) {
			return block{Type: "text", Text: b.Text}
		}
	case event.ImageBlock:
		return block{Type: "image", Source: &imageSource{"base64", b.Image.MediaType, b.Image.Data}}
	case event.CallBlock:
		return block{Type: "tool_use", ID: b.Call.ID, Name: wire.CallName(b.Call.Name), Input: wire.Args(b.Call), Specific: wire.Native[native](b).Specific}
	case event.ResultBlock:
		return block{Type: "tool_result", ToolUseID: b.Result.CallID, Content: wire.ResultText(b.Result), IsError: b.Result.Failed}
	case event.ReasoningBlock:
		s := wire.Native[native](b)
		text := b.Text
		if s.Redacted != "" {
			return block{Type: "redacted_thinking", Data: s.Redacted}
		}
		if s.Signature != "" {
			return block{Type: "thinking", Thinking: &text, Signature: s.Signature}
		}
	}
	return block{}
}

var cacheMarker = &typed{"ephemeral"}

// markStartForCache marks what every request of the conversation begins with.
func (r *request) markStartForCache() {
	if len(r.System) > 0 {
		r.System[0].CacheControl = cacheMarker
	} else if len(r.Tools) > 0 {
		r.Tools[len(r.Tools)-1].CacheControl = cacheMarker
	}
}

// markEndsForCache marks the end, and the end of the previous request, which a wide turn can push further back than the server looks.
func markEndsForCache(messages []message) {
	last := len(messages) - 1
	marked := 0
	for i := last; i >= 0 && marked < 2; i-- {
		m := messages[i]
		endedARequest := i == last || messages[i+1].Role == event.Assistant
		if m.Role == event.User && endedARequest {
			m.Content[len(m.Content)-1].CacheControl = cacheMarker
			marked++
		}
	}
}
