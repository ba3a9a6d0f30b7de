package tracing

import (
	"encoding/json"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/tenon/tenon/event"
)

// maxText bounds the text in one attribute, in bytes.
const maxText = 16 << 10

// message and part follow the conventions' JSON schemas.
type message struct {
	Role         event.Role `json:"role"`
	Parts        []part     `json:"parts"`
	FinishReason string     `json:"finish_reason,omitempty"`
}

type part struct {
	Type    string `json:"type"`
	Content string `json:"content,omitempty"`
	ID      string `json:"id,omitempty"`
	Name    string `json:"name,omitempty"`
}

// clip shortens text to about limit bytes. It also drops bytes that are not UTF-8, one of which would make a whole batch unsendable.
func clip(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

func textParts(text string) []part {
	if text == "" {
		return []part{}
	}
	return []part{{Type: "text", Content: clip(text, maxText)}}
}

func (h *history) captureText(span trace.Span, key, text string) {
	if h.capture && text != "" {
		span.SetAttributes(attribute.String(key, clip(text, maxText)))
	}
}

func (h *history) captureJSON(span trace.Span, key string, value any) {
	if h.capture {
		data, _ := json.Marshal(value) // it holds only strings
		span.SetAttributes(attribute.String(key, string(data)))
	}
}

func (h *history) captureSystem(span trace.Span, text string) {
	if text != "" {
		h.captureJSON(span, "gen_ai.system_instructions", textParts(text))
	}
}

func (h *history) captureInput(span trace.Span, texts ...string) {
	if len(texts) > 0 {
		h.captureJSON(span, "gen_ai.input.messages", []message{{Role: event.User, Parts: textParts(strings.Join(texts, "\n\n"))}})
	}
}

func (h *history) captureAnswer(span trace.Span, text string) {
	if text != "" {
		h.captureReply(span, event.Message{Blocks: []event.Block{{Kind: event.TextBlock, Text: text}}}, "stop")
	}
}

// captureReply records a reply's text and the names of its calls. It leaves out reasoning, and
// the arguments, which the calls' own spans have.
func (h *history) captureReply(span trace.Span, m event.Message, finish string) {
	parts := textParts(m.Text())
	for _, call := range m.Calls() {
		parts = append(parts, part{Type: "tool_call", ID: clip(call.ID, maxLabel), Name: clip(call.Name, maxLabel)})
	}
	h.captureJSON(span, "gen_ai.output.messages", []message{{event.Assistant, parts, finish}})
}
