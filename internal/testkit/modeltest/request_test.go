package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// conversation is the same history in each protocol: a task with a picture, a call, its result and a remark.
func conversation(p Protocol) wire {
	const dataURL = "data:image/png;base64," + png
	system, remark, calls := says("system", "rules"), says("user", "go on"), `{"role":"assistant",`+chatCalls+`}`
	switch p {
	case Anthropic:
		return claude("claude-sonnet-5", blocks("user", textBlock("task"), imageBlock), blocks("assistant", useA), blocks("user", resultA), remark).
			plus(`"system":"rules","tools":[` + claudeTool + `]`)
	case Responses:
		return responses("gpt-5.5", blocks("user", `{"type":"input_text","text":"task"}`, `{"type":"input_image","image_url":"`+dataURL+`"}`),
			`{"type":"function_call","call_id":"a","name":"ls","arguments":"{}"}`, `{"type":"function_call_output","call_id":"a","output":"one"}`, remark).
			plus(`"instructions":"rules","tools":[{"type":"function","name":"ls"}]`)
	case Chat:
		return chat("local", system, blocks("user", textBlock("task"), `{"type":"image_url","image_url":{"url":"`+dataURL+`"}}`), calls, chatResult, remark).
			plus(`"tools":[` + nestedTool + `]`)
	case Gemini:
		return gemini("gemini-3.8-flash", parts("user", `{"text":"task"}`, `{"inlineData":{"mimeType":"image/png","data":"`+png+`"}}`),
			parts("model", `{"functionCall":{"name":"ls","args":{}}}`), parts("user", geminiResult), geminiText("go on")).
			plus(`"systemInstruction":{"parts":[{"text":"rules"}]},"tools":[{"functionDeclarations":[{"name":"ls"}]}]`)
	}
	return ollama("qwen3", system, `{"role":"user","content":"task","images":["`+png+`"]}`, calls, chatResult, remark).
		swap(`"{}"`, `{}`).plus(`"tools":[` + nestedTool + `]`)
}

func TestAScriptSeesEveryProtocolAlike(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p Protocol, _ layout) {
		s := start(t, always(Say("ok")), Options{})
		conversation(p).accepted(t, s)
		r := s.Requests()[0]
		equal(t, "messages", len(r.Messages), 3)
		equal(t, "Text", r.Text(), "rules\ntask\none\ngo on")
		equal(t, "LastText", r.LastText(), "go on")
		equal(t, "result", r.LastResults()[0].Tool+" "+r.LastResults()[0].Text, "ls one")
		equal(t, "call", r.Calls()[0].Name+string(r.Calls()[0].Args), "ls{}")
		equal(t, "Offers", r.Offers("ls") && !r.Offers("rm"), true)
		image := r.Messages[0].Blocks[1].Image
		equal(t, "image", image.MediaType+" "+string(image.Data[1:4]), "image/png PNG")
		contains(t, conversation(p).swap(png, "?").post(t, s).body, "Invalid image")
	})
}

func TestDiscardKeepsOnlyTheUsage(t *testing.T) {
	s := start(t, always(Say("ok")), Options{Discard: true})
	ask(Chat, userBlock(5)).accepted(t, s)
	equal(t, "requests", len(s.Requests()), 0)
	equal(t, "input", s.Usage().Input, 5)
}

// FuzzRequest checks that any body is either refused or answered, with a reply that can be read.
func FuzzRequest(f *testing.F) {
	for i, p := range protocols {
		f.Add(uint8(i), conversation(p).body)
	}
	for _, c := range allRuleCases(f, ruleServer(f)) {
		if i := slices.IndexFunc(protocols, func(p Protocol) bool { return ask(p).path == c.bad.path }); i >= 0 && len(c.bad.body) < 2000 {
			f.Add(uint8(i), c.bad.body)
		}
	}
	f.Fuzz(func(t *testing.T, protocol uint8, body string) {
		s, w := NewHandler(always(busyTurn()), Options{AlwaysReason: true}), ask(protocols[int(protocol)%len(protocols)])
		defer s.Close()
		w.body = body
		recorder := httptest.NewRecorder()
		s.ServeHTTP(recorder, w.request(t, s))
		equal(t, "outcomes", len(s.Requests())+len(s.Refusals()), 1)
		equal(t, "answered", recorder.Code == 200, len(s.Requests()) == 1)
		equal(t, "the reply is text", utf8.Valid(recorder.Body.Bytes()), true)
		equal(t, "no count is negative", min(s.Usage().Input, s.Usage().Output) >= 0, true)
	})
}

// FuzzParse checks the package's JSON reader against the standard one.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`"a\n\u00e9\ud83d\ude00\ud83d\u0041\\\"\/"`, ` [1, {"a" : null},[ ],true ]`, `-1e5`, `{`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		n := parse([]byte(data))
		equal(t, "parsed", n != nil, json.Valid([]byte(data)))
		var text string
		if json.Unmarshal([]byte(data), &text) == nil && utf8.ValidString(data) {
			equal(t, "string", n.str(), text)
		}
		var elements []json.RawMessage
		if json.Unmarshal([]byte(data), &elements) == nil {
			equal(t, "elements", slices.EqualFunc(n.list(), elements, func(a node, b json.RawMessage) bool { return a.raw == string(b) }), true)
		}
	})
}

func BenchmarkTurn(b *testing.B) {
	for _, turns := range []int{6, 150} {
		messages := []string{hello}
		for i := range turns {
			id := fmt.Sprintf(`"id%d"`, i)
			result := strings.NewReplacer(`"a"`, id, `"one"`, quote(strings.Repeat("\treturn errors.New(\"a line of source code\") // note\n", 88))).Replace(resultA)
			messages = append(messages, blocks("assistant", strings.Replace(useA, `"a"`, id, 1)), blocks("user", result))
		}
		w := claude("claude-sonnet-5", messages...).plus(`"stream":true,` + marker)
		b.Run(fmt.Sprintf("%dKB", len(w.body)/1000), func(b *testing.B) {
			s := NewHandler(always(Use("bash", "command", "true")), Options{Discard: true})
			for b.Loop() {
				s.ServeHTTP(httptest.NewRecorder(), w.request(b, s))
			}
			if refusals := s.Refusals(); len(refusals) > 0 {
				b.Fatal(refusals[0])
			}
		})
	}
}
