package provider

import (
	"bytes"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestOptionalFieldsAreDroppedWhereTheyAreRefused(t *testing.T) {
	for name, field := range map[string]string{"openai/alias": "prompt_cache_key", "local/claude-opus-5-5": "cache_control", served: "stream_options"} {
		t.Run(name, func(t *testing.T) {
			srv := start(t, modeltest.Options{}, func(r *modeltest.Request) modeltest.Turn {
				if bytes.Contains(r.Body, []byte(field)) {
					return modeltest.Turn{Fault: &modeltest.Fault{Kind: modeltest.BadRequest, Message: "anthropic does not support parameters: ['" + field + "']"}}
				}
				return twoCalls
			})
			s, req := setAt(t, srv.URL()), ask(name, "")
			mustReply(t, s, answer(req, mustReply(t, s, req).Message))
			if n := len(srv.Requests()); n != 3 {
				t.Errorf("%d requests for two replies, want one refused", n)
			}
		})
	}
}

func TestClaudeIsCachedBehindAnyChatGateway(t *testing.T) {
	s, _ := play(t, modeltest.Options{}, twoCalls, twoCalls)
	req := ask("local/claude-opus-5-5", strings.Repeat("A long task. ", 3000))
	first := mustReply(t, s, req)
	if second := mustReply(t, s, answer(req, first.Message)); second.Usage.CacheRead != first.Usage.Prompt() {
		t.Errorf("%+v after a prompt of %d tokens", second.Usage, first.Usage.Prompt())
	}
}

func TestWhatLiteLLMSignsGoesBack(t *testing.T) {
	const call = `{"choices":[{"delta":{"tool_calls":[{"id":"c","function":{"name":"read_file","arguments":"{}"}}]},"finish_reason":"tool_calls"}]}`
	thinks := func(block string) string { return `{"choices":[{"delta":{"thinking_blocks":[` + block + `]}}]}` }
	for about, c := range map[string]struct {
		name     string
		events   []string
		replayed string
	}{
		"Claude's thinking": {served, []string{
			thinks(`{"type":"thinking","thinking":"a"}`), thinks(`{"type":"thinking","thinking":"b"}`), thinks(`{"type":"thinking","thinking":"","signature":"S"}`),
			thinks(`{"type":"redacted_thinking","data":"R"}`), thinks(`{"type":"thinking","thinking":"never signed"}`), call,
		}, `"thinking_blocks":[{"type":"thinking","thinking":"ab","signature":"S"},{"type":"redacted_thinking","data":"R"}]`},
		"thinking that is repeated with its signature": {served, []string{
			thinks(`{"type":"thinking","thinking":"ab"}`), thinks(`{"type":"thinking","thinking":"ab","signature":"S"}`), call,
		}, `"thinking_blocks":[{"type":"thinking","thinking":"ab","signature":"S"}]`},
		"hidden thinking": {served, []string{thinks(`{"type":"thinking","thinking":"","signature":"S"}`), call},
			`"thinking_blocks":[{"type":"thinking","thinking":"","signature":"S"}]`},
		"Gemini over chat": {served, []string{strings.Replace(call, `"id":"c"`, `"id":"c","provider_specific_fields":{"thought_signature":"S"}`, 1)},
			`"provider_specific_fields":{"thought_signature":"S"}`},
		"Gemini over Messages": {"anthropic/gemini-4-argon", []string{
			`{"type":"content_block_start","content_block":{"type":"tool_use","id":"c","name":"read_file","provider_specific_fields":{"signature":"S"}}}`,
			`{"type":"message_stop"}`,
		}, `"provider_specific_fields":{"signature":"S"}`},
	} {
		t.Run(about, func(t *testing.T) {
			s, received := canned(t, c.events...)
			req := ask(c.name, "")
			req = answer(req, mustReply(t, s, req).Message)
			mustReply(t, s, req)
			wantWords(t, *received, c.replayed)
			req.Model += "-other"
			mustReply(t, s, req)
			wantWords(t, *received, `!"S"`)
		})
	}
}
