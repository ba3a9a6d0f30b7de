package wire

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/event"
)

// These functions put the parts of a conversation in the forms that several protocols share.

// Args returns a call's arguments as an object, which is empty for a malformed call.
func Args(c *event.Call) json.RawMessage {
	if !Present(c.Args) {
		return json.RawMessage("{}")
	}
	return c.Args
}

// ArgsText returns a call's arguments for protocols that carry them in a string.
func ArgsText(c *event.Call) string {
	text, err := Encode(Args(c))
	if err != nil {
		return "{}"
	}
	return string(text)
}

// CallName returns a name that every provider takes, even if the model made up one that is not.
func CallName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unsafeInName(r) {
			return '_'
		}
		return r
	}, name)
	return name[:min(len(name), 64)]
}

// ResultText returns a result's text, which is never blank.
func ResultText(r *event.Result) string {
	if Blank(r.Text) {
		return "(no output)"
	}
	return r.Text
}

// FlaggedText is ResultText for protocols that have no field for a failure.
func FlaggedText(r *event.Result) string {
	if r.Failed {
		return "Error: " + ResultText(r)
	}
	return ResultText(r)
}

// Blank reports whether text holds only white space. Providers refuse such blocks.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// DataURL returns an image as a URL that holds it.
func DataURL(img *event.Image) string {
	return "data:" + img.MediaType + ";base64," + base64.StdEncoding.EncodeToString(img.Data)
}

// Readable returns m as the named model may see it: whole if that model wrote it, and otherwise portable.
func Readable(m event.Message, name string) event.Message {
	if m.Role != event.Assistant || m.Model == name {
		return m
	}
	return m.Portable()
}

// Native decodes what a provider attached to b. It returns the zero value when there is nothing.
func Native[T any](b event.Block) T {
	var native T
	if len(b.Native) > 0 {
		_ = json.Unmarshal(b.Native, &native) // what cannot be read is not replayed
	}
	return native
}

// FunctionTool is a tool as Chat Completions and Ollama describe it.
type FunctionTool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters"`
	} `json:"function"`
}

// FunctionTools describes each tool as a FunctionTool.
func FunctionTools(specs []event.ToolSpec) []FunctionTool {
	tools := make([]FunctionTool, len(specs))
	for i, spec := range specs {
		tools[i].Type = "function"
		f := &tools[i].Function
		f.Name = spec.Name
		f.Description = spec.Description
		f.Parameters = spec.Schema
	}
	return tools
}
