package event

import (
	"encoding/json"
	"strings"
)

// Role says who wrote a message.
type Role string

// The roles. Tool results travel in user messages.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn of a conversation, in no provider's format.
type Message struct {
	Role   Role    `json:"role"`
	Blocks []Block `json:"blocks"`
	// Model is the "provider/model" that wrote an assistant message.
	Model string `json:"model,omitempty"`
}

// BlockKind says which field of a Block holds its content.
type BlockKind string

// The kinds of block.
const (
	TextBlock      BlockKind = "text"
	ImageBlock     BlockKind = "image"
	ReasoningBlock BlockKind = "reasoning"
	CallBlock      BlockKind = "call"
	ResultBlock    BlockKind = "result"
)

// Block is one part of a message.
type Block struct {
	Kind   BlockKind `json:"kind"`
	Text   string    `json:"text,omitempty"`
	Image  *Image    `json:"image,omitempty"`
	Call   *Call     `json:"call,omitempty"`
	Result *Result   `json:"result,omitempty"`
	// Native is what the provider wants back with this block on later
	// requests: signatures, encrypted reasoning, item ids. Only that provider reads it.
	Native json.RawMessage `json:"native,omitempty"`
}

// Image is a picture shown to a model.
type Image struct {
	Name      string `json:"name,omitempty"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Call is a model's request to use a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is always a JSON object.
	Args json.RawMessage `json:"args"`
	// Malformed holds arguments that were no JSON object. Args is then empty,
	// and the call is answered with an error instead of being run.
	Malformed string `json:"malformed,omitempty"`
}

// Result answers one Call.
type Result struct {
	CallID string `json:"call_id"`
	Tool   string `json:"tool"`
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
}

// ToolSpec describes a tool to a model.
type ToolSpec struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Schema is the JSON Schema of the arguments; its root is an object.
	Schema json.RawMessage `json:"schema"`
}

// UserText returns a user message that holds only text.
func UserText(text string) Message {
	return Message{Role: User, Blocks: []Block{{Kind: TextBlock, Text: text}}}
}

// Text joins the message's text blocks. Reasoning is left out.
func (m Message) Text() string {
	var parts []string
	for _, b := range m.Blocks {
		if b.Kind == TextBlock && b.Text != "" {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n")
}

// Calls returns the message's tool calls in order.
func (m Message) Calls() []Call {
	var calls []Call
	for _, b := range m.Blocks {
		if b.Kind == CallBlock {
			calls = append(calls, *b.Call)
		}
	}
	return calls
}

// Portable returns the message without reasoning and without anything else
// that is tied to one provider or to the conversation it was written in.
func (m Message) Portable() Message {
	out := Message{Role: m.Role, Model: m.Model}
	for _, b := range m.Blocks {
		if b.Kind != ReasoningBlock {
			b.Native = nil
			out.Blocks = append(out.Blocks, b)
		}
	}
	return out
}
