package printed

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

var tools = []event.ToolSpec{
	{Name: "read", Schema: json.RawMessage(`{"properties":{"path":{"type":"string"},"limit":{"type":["integer","null"]},"all":{"type":"boolean"}}}`)},
}

const (
	call    = `{"name":"read","arguments":{"path":"a"}}`
	found   = `read{"path":"a"}`
	garbled = "garbled"
)

var essay = strings.Repeat("This sentence explains something. ", 30)

// cases map a text to the calls in it, to garbled, or to nothing for an ordinary answer.
var cases = map[string]string{
	call:                                   found,
	"```json\n" + call + "\n```":           found,
	"I'll look: " + call:                   found,
	"<tool_call>\n" + call:                 found,
	"<tools>" + call + "</tools>":          found,
	"[TOOL_CALLS][" + call + "]":           found,
	"[\n" + call + ",\n" + call + "\n]":    found + found,
	"<think>" + call + "</think>" + call:   found,
	essay + call + "\n</think>\n\n" + call: found,
	"`" + call + "`":                       found,

	`{"name":"read","parameters":{"path":"a"}}`:                                    found,
	`{"arguments":{"path":"a"},"name":"read"}`:                                     found,
	`{"tool_calls":[{"function":{"name":"read","arguments":"{\"path\":\"a\"}"}}]}`: found,
	`{"name":"read"}`:                 "read",
	`{"name":"fetch","arguments":{}}`: "fetch{}",
	`{"name":"read","arguments":{"path":"</think> ` + "```" + `"}}`:                            `read{"path":"</think> ` + "```" + `"}`,
	"<function=read>\n<parameter=path>\n 12\n\n</parameter>\n</function>":                      `read{"path":" 12\n"}`,
	"<function=read><parameter=limit>12</parameter><parameter=all>True</parameter></function>": `read{"limit":12,"all":true}`,
	"<function=read><parameter=limit>many</parameter></function>":                              `read{"limit":"many"}`,

	call[:len(call)-1]:                            garbled,
	call + "\n" + call[:30]:                       garbled,
	`{'name': 'read', 'arguments': {}}`:           garbled,
	"<tool_call>read(path='a')</tool_call>":       garbled,
	"[TOOL_CALLS]read[ARGS]{}":                    garbled,
	"<function=read><parameter=path>a":            garbled,
	essay + "\n" + call:                           garbled,
	essay + "\n" + call[:30]:                      garbled,
	"<tool_call>" + call + "</tool_call>" + essay: garbled,

	"All done.":                            "",
	`{"name":"cart","version":"1.0"}`:      "",
	"Call it as `" + call + "` to read.":   "",
	"The parser now reads `<tool_call>`.":  "",
	"For example:\n" + call + "\n" + essay: "",
	"<think>" + call + "</think>Done.":     "",
	"<think>" + call:                       "",
	`{"name":"read","description":"Reads.","parameters":{"type":"object"}}`: "",
}

func TestRead(t *testing.T) {
	for text, want := range cases {
		reading, got := Read(text, tools), ""
		for _, c := range reading.Calls {
			got += c.Name + c.Args
		}
		if reading.Problem != "" {
			got += garbled
		}
		if got != want {
			t.Errorf("%s\ngot %q, want %q", text, got, want)
		}
	}
	if reading := Read(call, nil); len(reading.Calls) > 0 {
		t.Error("a call was recovered although no tool was offered")
	}
}

func FuzzRead(f *testing.F) {
	for text := range cases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reading := Read(text, tools)
		if len(reading.Calls) > 0 && (reading.Problem != "" || len(reading.Prose) > maxProse) {
			t.Errorf("calls came with %+v", reading)
		}
		// Whatever an argument holds, the call around it is recovered whole.
		args := `{"path":` + quote(text) + `}`
		if got := Read(`<tool_call>{"name":"read","arguments":`+args+`}</tool_call>`, tools); len(got.Calls) != 1 || got.Calls[0].Args != args {
			t.Errorf("the call with %s became %+v", args, got)
		}
	})
}
