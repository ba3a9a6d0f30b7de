// Package printed recovers tool calls that a model wrote as text, which happens
// when its server has no parser for that model's way of calling tools. Give [Read] the text of a
// reply that made no real call, and it returns the calls in it, or says why they cannot be used.
package printed

import (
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
	onlyTheTag := len(calls) == 0 && tagged && endsInCall(text)
	switch {
	case broken, onlyTheTag:
		return Reading{Problem: "the reply holds a tool call, written as text, that cannot be read"}
	case len(calls) == 0:
		return Reading{}
	case len(prose) <= maxProse && len(after) <= maxProseAfter:
		return Reading{Calls: calls, Prose: prose}
	case tagged, after == "" && offered(tools, calls[len(calls)-1].Name) != nil:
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
	if !closed {
		if opened {
			return ""
		}
		return text
	}
	// A closing tag alone, in the middle of a line and after the start of a call, is part of that call's arguments.
	insideCall := !opened && !strings.HasSuffix(thought, "\n") && opener().MatchString(thought)
	if insideCall {
		return text
	}
	return rest
}

// unwrap removes what models put around calls, which leaves the prose.
func unwrap(text string) string { return strings.TrimSpace(wrapping().ReplaceAllString(text, "")) }

// scan splits text into calls and the pieces around them, of which there is at
// least one. It stops at something that begins like a call and cannot be read.
func scan(text string, tools []event.ToolSpec) (calls []Call, around []string, broken bool) {
	from := 0
	for {
		at := opener().FindStringIndex(text[from:])
		if at == nil {
			return calls, append(around, text), false
		}
		start := from + at[0]
		before := text[:start]
		rest := text[start:]
		read := readJSON
		if rest[0] == '<' {
			read = readTagged
		}
		found, length := read(rest, tools)
		quoted := opensInlineCode(before)
		switch {
		case !quoted && len(found) > 0:
			calls = append(calls, found...)
			around = append(around, before)
			text = rest[length:]
			from = 0
		case !quoted && length == 0 && meantAsCall(before, rest, tools):
			return calls, append(around, before), true
		default:
			from = start + max(length, 1)
		}
	}
}

// opensInlineCode reports whether text is prose that ends in a single backtick. A call after it is only being quoted.
func opensInlineCode(text string) bool {
	opensFence := strings.HasSuffix(text, "```")
	hasProse := strings.TrimSpace(text) != "`"
	return strings.HasSuffix(text, "`") && !opensFence && hasProse
}

// meantAsCall reports whether text that cannot be read was an attempt at a call.
// After much prose it counts as an example, unless it names an offered tool.
func meantAsCall(before, text string, tools []event.ToolSpec) bool {
	head := callHead().FindStringSubmatch(text)
	if head == nil {
		return false
	}
	name := head[1] + head[2] // only one of the two forms matches
	return len(before) <= maxProse || offered(tools, name) != nil
}

// offered returns the tool of that name, or nil.
func offered(tools []event.ToolSpec, name string) *event.ToolSpec {
	if i := slices.IndexFunc(tools, func(t event.ToolSpec) bool { return t.Name == name }); i >= 0 {
		return &tools[i]
	}
	return nil
}
