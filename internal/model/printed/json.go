package printed

import (
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/event"
)

// jsonCall covers a bare call, one nested as in Chat Completions, and a list of those.
type jsonCall struct {
	Name                  string
	Arguments, Parameters json.RawMessage
	// Description marks a tool's definition, which looks much like a call.
	Description json.RawMessage
	Function    *jsonCall
	ToolCalls   []jsonCall `json:"tool_calls"`
}

// readJSON reads the JSON value at the start of text. Its length is 0 if it is not valid.
func readJSON(text string, tools []event.ToolSpec) (calls []Call, length int) {
	var raw json.RawMessage
	if err := json.NewDecoder(strings.NewReader(text)).Decode(&raw); err != nil {
		return nil, 0
	}
	var c jsonCall
	if err := json.Unmarshal(raw, &c); err != nil {
		return nil, len(raw)
	}
	return c.calls(tools), len(raw)
}

func (c jsonCall) calls(tools []event.ToolSpec) []Call {
	if c.Function != nil {
		return c.Function.calls(tools)
	}
	var calls []Call
	for _, inner := range c.ToolCalls {
		calls = append(calls, inner.calls(tools)...)
	}
	args := string(c.Arguments)
	if args == "" {
		args = string(c.Parameters)
	}
	isDefinition := c.Description != nil
	merelyHasAName := args == "" && offered(tools, c.Name) == nil
	if c.Name == "" || isDefinition || merelyHasAName {
		return calls
	}
	_ = json.Unmarshal([]byte(args), &args) // arguments may come inside a string
	return append(calls, Call{c.Name, args})
}
