package responses

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// Limits of the API.
const (
	minOutput = 16
	maxID     = 64
)

type request struct {
	Model        string     `json:"model"`
	Stream       bool       `json:"stream"`
	Store        bool       `json:"store"`
	MaxOutput    int        `json:"max_output_tokens,omitempty"`
	Include      []string   `json:"include,omitempty"`
	Reasoning    *reasoning `json:"reasoning,omitempty"`
	CacheKey     string     `json:"prompt_cache_key,omitempty"`
	Instructions string     `json:"instructions,omitempty"`
	Tools        []tool     `json:"tools,omitempty"`
	Input        wire.Slot  `json:"input"`
}

// reasoning sets the effort. It has no field for a summary, because OpenAI refuses that to unverified accounts.
type reasoning struct {
	Effort string `json:"effort"`
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      bool            `json:"strict"`
}

type item struct {
	Type      string          `json:"type"`
	ID        string          `json:"id,omitempty"`
	Role      event.Role      `json:"role,omitempty"`
	Status    string          `json:"status,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	Content   []content       `json:"content,omitempty"`
	Summary   json.RawMessage `json:"summary,omitempty"`
	Encrypted string          `json:"encrypted_content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Output    string          `json:"output,omitempty"`
}

type content struct {
	Type        string     `json:"type"`
	Text        string     `json:"text,omitempty"`
	Annotations []struct{} `json:"annotations,omitzero"`
	Refusal     string     `json:"refusal,omitempty"`
	ImageURL    string     `json:"image_url,omitempty"`
	Detail      string     `json:"detail,omitempty"`
}

// native is what the API wants back with an item.
type native struct {
	ID        string          `json:"id,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	Summary   json.RawMessage `json:"summary,omitempty"`
	Encrypted string          `json:"encrypted,omitempty"`
}

func newRequest(req model.Request) *request {
	r := &request{Model: wire.ModelID(req.Model), Stream: true, Instructions: req.System, CacheKey: req.CacheKey}
	if req.MaxOutput > 0 {
		r.MaxOutput = max(req.MaxOutput, minOutput)
	}
	if len(r.CacheKey) > maxID {
		r.CacheKey = fmt.Sprintf("%x", sha256.Sum256([]byte(r.CacheKey)))
	}
	if levels := efforts(r.Model); levels != nil && !req.Quirks.Has(model.NoReasoning) {
		r.Include = []string{"reasoning.encrypted_content"}
		if effort := wire.Effort(req.Effort, levels...); effort != "" {
			r.Reasoning = &reasoning{effort}
		}
	}
	for _, t := range req.Tools {
		r.Tools = append(r.Tools, tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Schema})
	}
	return r
}

func conversationOf(req model.Request) wire.Conversation {
	return wire.Conversation{Items: func(messages []event.Message, _ bool) any {
		var h history
		for _, m := range messages {
			if m.Role == event.Assistant {
				h.addReply(wire.Readable(m, req.Model))
			} else {
				h.addUser(m)
			}
		}
		return h.items
	}}
}

// history is a part of a conversation, in this protocol's items.
type history struct{ items []item }

// efforts returns the levels of a model, or nil if it does not reason.
func efforts(id string) []string {
	version := wire.Version(id, "gpt")
	switch {
	case version >= 506:
		return []string{"low", "medium", "high", "xhigh", "max"}
	case version >= 502:
		return []string{"low", "medium", "high", "xhigh"}
	case version > 0 && version < 500:
		return nil
	}
	return []string{"low", "medium", "high"}
}

func (h *history) addUser(m event.Message) {
	var parts []content
	for _, b := range m.Blocks {
		switch {
		case b.Kind == event.ResultBlock:
			h.items = append(h.items, item{Type: "function_call_output", CallID: b.Result.CallID, Output: wire.FlaggedText(b.Result)})
		case b.Kind == event.ImageBlock:
			parts = append(parts, content{Type: "input_image", ImageURL: wire.DataURL(b.Image), Detail: "auto"})
		case b.Kind == event.TextBlock && b.Text != "":
			parts = append(parts, content{Type: "input_text", Text: b.Text})
		}
	}
	if len(parts) > 0 {
		h.items = append(h.items, item{Type: "message", Role: event.User, Content: parts})
	}
}

// addReply adds a turn of the model's. It keeps item ids only if all of the turn's reasoning can go
// back with the items that followed it. The server refuses either without the other.
func (h *history) addReply(m event.Message) {
	var items []item
	keepIDs := true
	end := 0 // reasoning may not come last
	for _, b := range m.Blocks {
		it := itemOf(b)
		if it.Type == "" {
			keepIDs = false
			continue
		}
		if it.ID == "" || len(it.ID) > maxID {
			keepIDs = false
		}
		items = append(items, it)
		if b.Kind != event.ReasoningBlock {
			end = len(items)
		}
	}
	for _, it := range items[:end] {
		if !keepIDs {
			it.ID = ""
			it.Status = ""
		}
		if keepIDs || it.Type != "reasoning" {
			h.items = append(h.items, it)
		}
	}
}

// itemOf converts a block. It returns the zero item for a block that cannot be sent back.
func itemOf(b event.Block) item {
	n := wire.Native[native](b)
	switch {
	case b.Kind == event.ReasoningBlock && n.Encrypted != "":
		if !wire.Present(n.Summary) {
			n.Summary = json.RawMessage("[]")
		}
		return item{Type: "reasoning", ID: n.ID, Summary: n.Summary, Encrypted: n.Encrypted}
	case b.Kind == event.TextBlock && b.Text != "":
		text := content{Type: "output_text", Text: b.Text, Annotations: []struct{}{}}
		return item{Type: "message", ID: n.ID, Role: event.Assistant, Status: "completed", Phase: n.Phase, Content: []content{text}}
	case b.Kind == event.CallBlock:
		if !strings.HasPrefix(n.ID, "fc") {
			n.ID = ""
		}
		return item{Type: "function_call", ID: n.ID, CallID: b.Call.ID, Name: wire.CallName(b.Call.Name), Arguments: wire.ArgsText(b.Call)}
	}
	return item{}
}
