package modeltest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// ruleCase is an accepted request and a near twin that breaks one rule.
type ruleCase struct {
	rule      int
	fragment  string
	good, bad wire
}

func edited(rule int, fragment string, good wire, old, replacement string) ruleCase {
	return ruleCase{rule, fragment, good, good.swap(old, replacement)}
}

const (
	hello      = `{"role":"user","content":"hello"}`
	marker     = `"cache_control":{"type":"ephemeral"}`
	longMarker = `"cache_control":{"type":"ephemeral","ttl":"1h"}`
	useA       = `{"type":"tool_use","id":"a","name":"ls","input":{}}`
	useB       = `{"type":"tool_use","id":"b","name":"ls","input":{}}`
	resultA    = `{"type":"tool_result","tool_use_id":"a","content":"one"}`
	resultB    = `{"type":"tool_result","tool_use_id":"b","content":"two"}`
	claudeTool = `{"name":"ls","input_schema":{"type":"object"}}`
	nestedTool = `{"type":"function","function":{"name":"ls","parameters":{"type":"object"}}}`
	png        = "iVBORw0KGgo="
	imageBlock = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + png + `"}}`
)

func marked(text string) string { return `{"type":"text","text":` + quote(text) + `,` + marker + `}` }

func ruleServer(t testing.TB) *Server {
	turn := Turn{Reasoning: "hm", Calls: []Call{NewCall("ls")}}
	return start(t, always(turn), Options{Pulled: []string{"small"}, Capabilities: []string{"completion"}, Window: 5000})
}

func allRuleCases(t testing.TB, s *Server) []ruleCase {
	return slices.Concat(anthropicCases(), thinkingCases(t, s), responsesCases(t, s), chatCases(), geminiCases(t, s), ollamaCases())
}

func TestEachRuleRefusesOnlyTheBrokenTwin(t *testing.T) {
	s, covered := ruleServer(t), map[int]bool{}
	for _, c := range allRuleCases(t, s) {
		covered[c.rule] = true
		t.Run(fmt.Sprint(c.rule, " ", c.fragment), func(t *testing.T) {
			c.good.accepted(t, s)
			played := len(s.Requests())
			r := c.bad.post(t, s)
			if len(s.Requests()) != played {
				t.Fatalf("accepted %.600s", c.bad.body)
			}
			refusal, status := s.Refusals()[len(s.Refusals())-1], 400
			if strings.Contains(c.fragment, "not found") {
				status = 404
			}
			equal(t, "rule", refusal.Rule, c.rule)
			equal(t, "status", r.status, status)
			contains(t, refusal.Message, c.fragment)
			contains(t, r.joined("error"), c.fragment)
		})
	}
	for rule := 1; rule <= 31; rule++ {
		equal(t, fmt.Sprint("rule ", rule, " has a case"), covered[rule], true)
	}
}

func anthropicCases() []ruleCase {
	plain, old, binding := claude("claude-sonnet-5", hello), claude("claude-haiku-4-5-20251001", hello), claude("claude-opus-5-5", hello)
	text := claude("claude-sonnet-5", blocks("user", textBlock("hello")))
	calls := claude("claude-sonnet-5", hello, blocks("assistant", useA, useB), blocks("user", resultA, resultB, textBlock("go on")))
	failed := calls.swap(`"content":"one"`, `"is_error":true,"content":"one"`)
	tools := plain.plus(`"tools":[` + claudeTool + `]`)
	budget := old.plus(`"thinking":{"type":"enabled","budget_tokens":1024}`)
	markers := claude("claude-sonnet-5", blocks("user", marked("a"), marked("b"), marked("c"), marked("d"), textBlock("e")))
	return []ruleCase{
		{1, "anthropic-version", plain, plain.with("Anthropic-Version", "")},
		edited(1, "model: Field required", plain, `"model":"claude-sonnet-5",`, ""),
		edited(1, "max_tokens: Field required", plain, `"max_tokens":4000,`, ""),
		edited(1, "maximum allowed", plain.swap("4000", "128000"), "128000", "128001"),
		edited(1, "at least one message", plain, hello, ""),
		edited(1, "type: Field required", text, `"type":"text",`, ""),
		edited(1, "Extra inputs are not permitted", plain.plus(`"metadata":{}`), "metadata", "extra"),
		edited(2, "without `tool_result` blocks immediately after: b", calls, resultB+",", ""),
		edited(3, "unexpected `tool_use_id`", calls, `"tool_use_id":"b"`, `"tool_use_id":"c"`),
		edited(3, "single result", calls, resultB, resultB+","+resultB),
		edited(4, "must come first", calls, resultA, textBlock("first")+","+resultA),
		edited(5, "ids must be unique", calls, useB, useA),
		edited(5, "should match pattern", calls, `"id":"a"`, `"id":"a:1"`),
		edited(5, "valid dictionary", calls, `"input":{}`, `"input":null`),
		edited(6, "text content blocks must be non-empty", text, "hello", ""),
		edited(6, "non-whitespace", text, "hello", ` \n`),
		edited(6, "non-empty content", text, textBlock("hello"), ""),
		edited(7, "cannot be empty", failed, "one", ""),
		edited(7, "must be type `text`", failed, `"one"`, list(imageBlock)),
		edited(8, "must be unique", tools, claudeTool, claudeTool+","+claudeTool),
		edited(8, "should match pattern", tools, `"ls"`, `"fs.ls"`),
		edited(8, "at the top level", tools, `"object"`, `"object","anyOf":[]`),
		edited(8, "should be 'object'", tools, `"object"`, `"array"`),
		edited(9, "does not support assistant message prefill", claude("claude-opus-4-5", hello, says("assistant", "So")), "4-5", "4-6"),
		edited(12, "thinking.type.enabled", budget, "haiku-4-5-20251001", "opus-4-7"),
		edited(12, "adaptive thinking", plain.plus(`"thinking":{"type":"adaptive"}`), "sonnet-5", "opus-4-5"),
		edited(12, "thinking.type.disabled", plain.plus(`"thinking":{"type":"disabled"}`), "sonnet-5", "sonnet-5-5"),
		edited(12, "1024", budget, "1024", "1023"),
		edited(12, "must be greater than `thinking.budget_tokens`", budget, "1024", "4000"),
		edited(13, "temperature", plain.plus(`"temperature":1`), ":1,", ":0.2,"),
		{13, "top_k", old.plus(`"top_k":5`), old.plus(`"top_k":5`).with("Anthropic-Version", "2026-10-21")},
		edited(14, "tool_choice", binding.plus(`"tool_choice":{"type":"auto"}`), "auto", "any"),
		edited(15, "A maximum of 4", markers, textBlock("e"), marked("e")),
		{15, "Found 5", markers, markers.plus(marker)},
		edited(15, "empty text", markers, marked("a"), marked("")),
		{15, "must not come after", markers.swap(marker, longMarker), markers.swap(`"b",`+marker, `"b",`+longMarker)},
		edited(15, "within `tool_result.content`", calls.swap(`"one"`, list(textBlock("one"))), textBlock("one"), marked("one")),
		edited(16, "Unexpected role", claude("claude-opus-5-5", hello, says("system", "Be brief.")), "opus-5-5", "sonnet-4-6"),
		edited(16, "prompt is too long: 5001 tokens > 5000 maximum", plain.swap("hello", filler(4999)), "word", "wordword"),
	}
}

func thinkingCases(t testing.TB, s *Server) []ruleCase {
	replay := func(model string) (wire, string) {
		thinking := claude(model, hello).accepted(t, s).pick("content")[0].source()
		return claude(model, hello, blocks("assistant", thinking, useA), blocks("user", resultA)), thinking
	}
	loose, thinking := replay("claude-sonnet-5")
	bound, _ := replay("claude-sonnet-5-5")
	optOut := bound.swap("hello", "edited").plus(`"thinking":{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`)
	const rebound = "bound to a different conversation"
	return []ruleCase{
		edited(10, "Invalid `signature`", loose, `"thinking":""`, `"thinking":"x"`),
		edited(10, "Invalid `signature`", loose, `"signature":"`, `"signature":"AAAA`),
		edited(10, "Field required", loose, `"thinking":"",`, ""),
		edited(10, "cannot be modified", loose, thinking+","+useA, useA+","+thinking+","+textBlock("x")),
		edited(10, "final block", loose, ","+useA, ""),
		edited(15, "thinking.cache_control", loose, `"thinking":""`, `"thinking":"",`+marker),
		{11, rebound, loose.swap("hello", "edited"), bound.swap("hello", "edited")},
		{11, rebound, bound.swap(`"hello"`, list(marked("hello"))), bound.plus(`"system":"New."`)},
		{11, rebound, bound.swap("hello", "edited").swap("sonnet-5-5", "opus-5-5"), bound.plus(`"tools":[` + claudeTool + `]`)},
		{11, "block_binding", optOut.with("Anthropic-Beta", bindingBeta), optOut},
	}
}

func responsesCases(t testing.TB, s *Server) []ruleCase {
	plain := responses("gpt-6.1-sol", hello)
	items := plain.plus(`"include":["reasoning.encrypted_content"]`).accepted(t, s).pick("output")
	reasoning, call := items[0].source(), items[1].source()
	output := `{"type":"function_call_output","call_id":"` + items[1].str("call_id") + `","output":""}`
	replay := responses("gpt-6.1-sol", hello, reasoning, call, output)
	stripped := replay.swap(reasoning+",", "").swap(`"id":"`+items[1].str("id")+`",`, "")
	unsealed := replay.swap(items[0].str("encrypted_content"), "")
	strict := plain.plus(`"tools":[{"type":"function","name":"ls","strict":true,"parameters":{"type":"object","properties":{"p":{}},"required":["p"],"additionalProperties":false}}]`)
	return []ruleCase{
		edited(17, "No tool output found for function call", replay, ","+output, ""),
		edited(17, "No tool call found", replay, output, output+","+output),
		edited(18, "required following item", replay, call+","+output, hello),
		{18, "required 'reasoning' item", stripped, replay.swap(reasoning+",", "")},
		{19, "not found. Items are not persisted", unsealed.swap(`"store":false,`, ""), unsealed},
		edited(19, "summary", replay, `"summary":[],`, ""),
		edited(19, "could not be verified", replay, `"encrypted_content":"`, `"encrypted_content":"x`),
		edited(20, "maximum length 64", replay, `"call_id":"`, `"call_id":"`+filler(16)),
		edited(20, "begins with 'fc'", replay, `"id":"fc`, `"id":"call`),
		edited(21, "Missing 'p'", strict, `["p"]`, `[]`),
		edited(21, "additionalProperties", strict, `"additionalProperties":false`, `"title":"t"`),
		{21, "tools[0].name", strict, plain.plus(`"tools":[` + nestedTool + `]`)},
		edited(21, "input_text", responses("gpt-5.5", blocks("assistant", `{"type":"output_text","text":"x"}`), hello), "output_text", "input_text"),
		edited(21, ">= 16", plain.plus(`"max_output_tokens":16`), "16", "15"),
		edited(22, "temperature", responses("gpt-5.5", hello).plus(`"temperature":0,"reasoning":{"effort":"none"}`), "none", "low"),
		edited(22, "'none'", plain.plus(`"reasoning":{"effort":"low"}`), "low", "none"),
	}
}

const (
	chatCalls  = `"tool_calls":[{"id":"a","type":"function","function":{"name":"ls","arguments":"{}"}}]`
	chatResult = `{"role":"tool","tool_call_id":"a","content":"one"}`
)

func chatCases() []ruleCase {
	calls := chat("local", hello, `{"role":"assistant",`+chatCalls+`}`, chatResult)
	longID := calls.swap(`"a"`, quote(filler(11))).swap(`"a"`, quote(filler(11)))
	thinking := calls.swap("local", "deepseek-reasoner").swap(chatCalls, `"reasoning_content":"",`+chatCalls)
	tools := chat("gpt-5.4-mini", hello).plus(`"tools":[` + nestedTool + `]`)
	return []ruleCase{
		edited(23, "must be followed by tool messages", calls, chatResult, hello+","+chatResult),
		edited(23, "must be a response to", calls, chatResult, chatResult+","+chatResult),
		edited(24, "either 'content' or 'tool_calls'", calls, chatCalls, `"content":null`),
		edited(24, "empty array", calls, chatCalls, `"content":"x","tool_calls":[]`),
		edited(24, "messages[2].content", calls, `,"content":"one"`, ""),
		edited(24, "expected a string", calls, `"{}"`, `{}`),
		edited(24, "Failed to parse", calls, `"{}"`, `"{"`),
		edited(25, "maximum length 40", longID, "local", "gpt-5.5"),
		edited(25, "stream_options", ask(Chat, "hello"), `"stream":true,`, ""),
		edited(25, "Use 'max_completion_tokens'", chat("gpt-5.5", hello).plus(`"max_completion_tokens":99`), "_completion", ""),
		edited(26, "must be passed back", thinking, `"reasoning_content":"",`, ""),
		{27, "reasoning_effort", tools, tools.plus(`"reasoning_effort":"low"`)},
		edited(27, "reasoning_effort", tools.swap("5.4-mini", "5.6-sol").plus(`"reasoning_effort":"none"`), `"reasoning_effort":"none",`, ""),
	}
}

const geminiResult = `{"functionResponse":{"name":"ls","response":{"output":"one"}}}`

func geminiCases(t testing.TB, s *Server) []ruleCase {
	const model = "gemini-3.8-flash"
	first := geminiText("hello")
	plain := gemini(model, first)
	call := plain.accepted(t, s).pick("candidates.content.parts")[0]
	signature, answered := call.str("thoughtSignature"), parts("user", geminiResult)
	replay := gemini(model, first, parts("model", call.source()), answered)
	unsigned := replay.swap(signature, "")
	schema := plain.plus(`"tools":[{"functionDeclarations":[{"name":"ls","parametersJsonSchema":{"properties":{"p":{"additionalProperties":false}}}}]}]`)
	budget := plain.plus(`"generationConfig":{"thinkingConfig":{"thinkingBudget":99}}`)
	return []ruleCase{
		edited(28, "number of function response parts", replay, geminiResult, geminiResult+","+geminiResult),
		edited(28, "number of function response parts", replay, ","+answered, ""),
		edited(28, "immediately after a user turn", replay, first+",", ""),
		{28, "name and id", replay.swap(`"functionResponse":{`, `"functionResponse":{"id":"a",`), replay.swap(`"functionCall":{`, `"functionCall":{"id":"a",`)},
		edited(28, "must not be empty", plain, first, parts("user")),
		{29, "missing a thought_signature", unsigned.swap(answered, answered+","+first), unsigned},
		{29, "Corrupted", replay.swap(signature, skipSignature), replay.swap(signature, "AAAA")},
		edited(30, "cannot both be set", schema, `"name":"ls"`, `"name":"ls","parameters":{}`),
		edited(30, "additionalProperties", schema, "parametersJsonSchema", "parameters"),
		{30, "thinking_level", budget, wire{gemini("gemini-4-argon").path, budget.body, budget.headers}},
	}
}

func ollamaCases() []ruleCase {
	plain := ollama("small:latest", hello)
	calls := ollama("small", hello, `{"role":"assistant",`+chatCalls+`}`, chatResult)
	return []ruleCase{
		{31, "cannot unmarshal string", calls.swap(`"{}"`, `{}`), calls},
		{31, "does not support tools", plain, plain.plus(`"tools":[` + nestedTool + `]`)},
		edited(31, "does not support thinking", plain.plus(`"think":false`), "false", "true"),
		edited(31, "not found", plain, "small", "large"),
	}
}
