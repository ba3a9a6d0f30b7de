// Package printed recovers tool calls that a model wrote as text, which happens
// when its server has no parser for that model's way of calling tools.
package printed

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/event"
)

// With more prose than this around it, a call may be an example rather than a request.
const (
	maxProse      = 600
	maxProseAfter = 200
)

// Call is a recovered call. Args is as the model wrote it, and need not be an object.
type Call struct{ Name, Args string }

// Reading is what a reply's text turns out to be. With no Calls and no Problem, it is an ordinary answer.
type Reading struct {
	Calls []Call
	// Prose is the text around the calls.
	Prose string
	// Problem says why a text that is plainly meant as a call cannot be taken as one.
	Problem string
}

// The patterns are compiled at first use, which most runs never reach.
var (
	opener   = pattern(`<function=|\{\s*["'](?:name|type|id|function|tool_calls|arguments|parameters)["']\s*:`)
	callHead = pattern(`^(?:<function=([\w.-]*)|\{\s*["']name["']\s*:\s*["']([^"']*)["']\s*,\s*["'](?:arguments|parameters)["'])`)
	// wrapping is what models put around calls: tags, fences and the punctuation of a list.
	wrapping = pattern("(?m)</?(?:tool_call|tool_calls|tools|function_call)>|\\[TOOL_CALLS\\]|<\\|python_tag\\|>|```[a-z_]*|^\\s*[\\[\\],;]\\s*$")
	callTag  = pattern(`(?m)(?:^|[.:!] ?)\s*(?:<tool_call>|<function_call>|<function=|\[TOOL_CALLS\]|<\|python_tag\|>)|\A\s*<tools>`)
)

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// Read looks for calls in the text of a whole reply that made no real ones.
// A call to a tool that is not offered is returned too, to be answered with an error.
func Read(text string, tools []event.ToolSpec) Reading {
	if len(tools) == 0 || !strings.ContainsAny(text, "{<[") {
		return Reading{}
	}
	text = withoutThinking(text)
	calls, around, broken := scan(text, tools)
	prose := unwrap(strings.Join(around, "\n"))
	tagged := callTag().MatchString(text)
	after := unwrap(around[len(around)-1])
	switch {
	case broken, len(calls) == 0 && tagged && endsInCall(text):
		return Reading{Problem: "the reply holds a tool call, written as text, that cannot be read"}
	case len(calls) == 0:
		return Reading{}
	case len(prose) <= maxProse && len(after) <= maxProseAfter:
		return Reading{Calls: calls, Prose: prose}
	case tagged || after == "" && offered(tools, calls[len(calls)-1].Name) != nil:
		return Reading{Problem: "the reply holds a tool call written as text in the midst of prose, so it was not run"}
	}
	return Reading{}
}

// endsInCall reports whether a call's tag, once opened, is followed by little but the call.
func endsInCall(text string) bool {
	end := max(strings.LastIndex(text, "</tool_call>"), strings.LastIndex(text, "</function"))
	return end < 0 || len(text)-end <= maxProseAfter
}

// withoutThinking drops reasoning from the start. Some templates print only its closing tag.
func withoutThinking(text string) string {
	thought, rest, closed := strings.Cut(text, "</think>")
	opened := strings.HasPrefix(strings.TrimSpace(text), "<think>")
	switch {
	case closed && (opened || strings.HasSuffix(thought, "\n") || !opener().MatchString(thought)):
		return rest
	case opened:
		return ""
	}
	return text
}

func unwrap(text string) string { return strings.TrimSpace(wrapping().ReplaceAllString(text, "")) }

// scan splits text into calls and the pieces around them, of which there is at
// least one. It stops at something that begins like a call and cannot be read.
func scan(text string, tools []event.ToolSpec) (calls []Call, around []string, broken bool) {
	for from := 0; ; {
		at := opener().FindStringIndex(text[from:])
		if at == nil {
			return calls, append(around, text), false
		}
		start := from + at[0]
		before, rest := text[:start], text[start:]
		read := readJSON
		if rest[0] == '<' {
			read = readTagged
		}
		found, length := read(rest, tools)
		quoted := strings.HasSuffix(before, "`") && !strings.HasSuffix(before, "```") && strings.TrimSpace(before) != "`"
		switch {
		case !quoted && len(found) > 0:
			calls = append(calls, found...)
			around = append(around, before)
			text, from = rest[length:], 0
		case !quoted && length == 0 && meantAsCall(before, rest, tools):
			return calls, append(around, before), true
		default:
			from = start + max(length, 1)
		}
	}
}

// meantAsCall judges text that cannot be read. After much prose it is an example, unless it names an offered tool.
func meantAsCall(before, text string, tools []event.ToolSpec) bool {
	head := callHead().FindStringSubmatch(text)
	return head != nil && (len(before) <= maxProse || offered(tools, head[1]+head[2]) != nil)
}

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
	if json.NewDecoder(strings.NewReader(text)).Decode(&raw) != nil {
		return nil, 0
	}
	var c jsonCall
	if json.Unmarshal(raw, &c) != nil {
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
	if c.Name == "" || c.Description != nil || args == "" && offered(tools, c.Name) == nil {
		return calls
	}
	_ = json.Unmarshal([]byte(args), &args) // arguments may come inside a string
	return append(calls, Call{c.Name, args})
}

func offered(tools []event.ToolSpec, name string) *event.ToolSpec {
	if i := slices.IndexFunc(tools, func(t event.ToolSpec) bool { return t.Name == name }); i >= 0 {
		return &tools[i]
	}
	return nil
}
