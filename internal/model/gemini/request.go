package gemini

import (
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// unsigned stands in for the signature of a call that this model did not make.
const unsigned = "skip_thought_signature_validator"

type request struct {
	Config   generationConfig `json:"generationConfig"`
	System   *content         `json:"systemInstruction,omitempty"`
	Tools    []tool           `json:"tools,omitempty"`
	Contents wire.Slot        `json:"contents"`
}

type generationConfig struct {
	MaxOutput int             `json:"maxOutputTokens,omitempty"`
	Thinking  *thinkingConfig `json:"thinkingConfig,omitempty"`
}

type thinkingConfig struct {
	IncludeThoughts bool   `json:"includeThoughts"`
	Level           string `json:"thinkingLevel,omitempty"`
	Budget          int    `json:"thinkingBudget,omitempty"`
}

type tool struct {
	Functions []declaration `json:"functionDeclarations"`
}

type declaration struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"parametersJsonSchema"`
}

type content struct {
	Role  string `json:"role,omitempty"`
	Parts []part `json:"parts"`
}

type part struct {
	// Text is a pointer because a signature may sit on an empty one.
	Text      *string   `json:"text,omitempty"`
	Thought   bool      `json:"thought,omitempty"`
	Image     *blob     `json:"inlineData,omitempty"`
	Call      *function `json:"functionCall,omitempty"`
	Result    *function `json:"functionResponse,omitempty"`
	Signature string    `json:"thoughtSignature,omitempty"`
}

type blob struct {
	MediaType string `json:"mimeType"`
	Data      []byte `json:"data"`
}

type function struct {
	ID       string            `json:"id,omitempty"`
	Name     string            `json:"name"`
	Args     json.RawMessage   `json:"args,omitempty"`
	Response map[string]string `json:"response,omitempty"`
}

// native is what Gemini wants back with a block.
type native struct {
	// ID is Gemini's own id for a call, if it gave one.
	ID        string `json:"id,omitempty"`
	Signature string `json:"signature,omitempty"`
	// Signed are the pieces of a text that came with a signature, and must go back as parts of their own.
	Signed []span `json:"signed,omitempty"`
}

type span struct {
	From      int    `json:"from"`
	To        int    `json:"to"`
	Signature string `json:"signature"`
}

// history converts messages, remembering the calls that the next results answer.
type history struct {
	contents []content
	calls    map[string]*function
	// needsSignature is set for models that demand a signature on each step's first call.
	needsSignature bool
	// sendsIDs is unset for Vertex AI, which has refused the ids of calls.
	sendsIDs bool
}

func newRequest(req model.Request) *request {
	id := wire.ModelID(req.Model)
	version := wire.Version(id, "gemini")
	r := &request{Config: generationConfig{MaxOutput: req.MaxOutput, Thinking: thinking(id, version, req.Effort)}}
	if !wire.Blank(req.System) {
		r.System = &content{"user", []part{{Text: &req.System}}}
	}
	if len(req.Tools) > 0 {
		r.Tools = make([]tool, 1)
	}
	for _, t := range req.Tools {
		r.Tools[0].Functions = append(r.Tools[0].Functions, declaration{t.Name, t.Description, t.Schema})
	}
	return r
}

func conversationOf(req model.Request, vertex bool) wire.Conversation {
	version := wire.Version(wire.ModelID(req.Model), "gemini")
	return wire.Conversation{Items: func(messages []event.Message, _ bool) any {
		h := history{calls: map[string]*function{}, needsSignature: version == 0 || version >= 300, sendsIDs: !vertex}
		for _, m := range messages {
			h.add(wire.Readable(m, req.Model))
		}
		return h.contents
	}}
}

// thinking sets the effort in the way that the model's generation takes it. It also asks for
// summaries of thoughts, so that a long spell of thinking is not taken for a stall.
func thinking(id string, version int, effort string) *thinkingConfig {
	levels := []string{"low", "medium", "high"}
	switch {
	case version < 205:
		return nil
	case version < 300:
		budgets := map[string]int{"low": 2048, "medium": 8192, "high": 24576}
		return &thinkingConfig{IncludeThoughts: true, Budget: budgets[wire.Effort(effort, levels...)]}
	case version == 300 && strings.Contains(id, "pro"):
		levels = []string{"low", "high"}
	}
	return &thinkingConfig{IncludeThoughts: true, Level: strings.ToUpper(wire.Effort(effort, levels...))}
}

func (h *history) add(m event.Message) {
	var parts []part
	first := true
	for _, b := range m.Blocks {
		n := wire.Native[native](b)
		switch b.Kind {
		case event.TextBlock, event.ReasoningBlock:
			parts = append(parts, textParts(b, n.Signed)...)
		case event.ImageBlock:
			parts = append(parts, part{Image: &blob{b.Image.MediaType, b.Image.Data}})
		case event.CallBlock:
			parts = append(parts, h.call(b.Call, n, first))
			first = false
		case event.ResultBlock:
			parts = append(parts, h.result(b.Result))
		}
	}
	if len(parts) == 0 {
		return
	}
	last := len(h.contents) - 1
	switch {
	case m.Role == event.User:
		h.contents = append(h.contents, content{"user", parts})
	case last >= 0 && h.contents[last].Role == "model": // a turn with calls must follow a user's
		h.contents[last].Parts = append(h.contents[last].Parts, parts...)
	default:
		h.contents = append(h.contents, content{"model", parts})
	}
}

func (h *history) call(c *event.Call, n native, first bool) part {
	p := part{Call: &function{Name: wire.CallName(c.Name), Args: wire.Args(c)}, Signature: n.Signature}
	if h.sendsIDs {
		p.Call.ID = n.ID
	}
	if first && h.needsSignature && p.Signature == "" {
		p.Signature = unsigned
	}
	h.calls[c.ID] = p.Call
	return p
}

func (h *history) result(r *event.Result) part {
	key := "output"
	if r.Failed {
		key = "error"
	}
	answer := &function{Name: r.Tool, Response: map[string]string{key: wire.ResultText(r)}}
	if call := h.calls[r.CallID]; call != nil {
		answer.ID = call.ID
		answer.Name = call.Name
	}
	return part{Result: answer}
}

// textParts splits a text at its signed pieces. Of reasoning, only those go back.
func textParts(b event.Block, signed []span) []part {
	var parts []part
	thought := b.Kind == event.ReasoningBlock
	at := 0
	add := func(to int, signature string) {
		text := b.Text[at:to]
		visible := text != "" && !thought
		if visible || signature != "" {
			parts = append(parts, part{Text: &text, Thought: thought, Signature: signature})
		}
		at = to
	}
	for _, s := range signed {
		if at <= s.From && s.From <= s.To && s.To <= len(b.Text) {
			add(s.From, "")
			add(s.To, s.Signature)
		}
	}
	add(len(b.Text), "")
	return parts
}
