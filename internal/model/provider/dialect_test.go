package provider

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestChatDialects(t *testing.T) {
	twins := modeltest.Turn{Calls: []modeltest.Call{modeltest.NewCall("read_file", "path", "a"), modeltest.NewCall("read_file", "path", "b")}}
	for i, quirks := range []modeltest.ChatQuirks{
		{WholeCalls: true}, {IndexZero: true}, {NoDone: true}, {NoUsage: true}, {UsageInChoice: true}, {StopWithCalls: true},
		{MissingIDs: true}, {RepeatedIDs: true}, {OnlyMaxTokens: true},
		{IndexZero: true, MissingIDs: true}, {IndexZero: true, MissingIDs: true, WholeCalls: true},
		{Vendor: modeltest.LlamaCpp}, {Vendor: modeltest.LMStudio},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			s, _ := play(t, modeltest.Options{Chat: quirks, AlwaysReason: true}, twins, twins, twins)
			req, ids := ask(served, ""), map[string]bool{}
			for range 3 {
				reply := mustReply(t, s, req)
				calls := reply.Message.Calls()
				if len(calls) != 2 || string(calls[1].Args) != `{"path":"b"}` || (reply.Usage == nil) != quirks.NoUsage {
					t.Fatalf("%+v: calls = %+v, usage = %+v", quirks, calls, reply.Usage)
				}
				ids[calls[0].ID], ids[calls[1].ID], req = true, true, answer(req, reply.Message)
			}
			if len(ids) != 6 {
				t.Errorf("%+v: ids = %v", quirks, ids)
			}
		})
	}
}

func TestReasoningIsRefusedOnlyOnce(t *testing.T) {
	s, srv := play(t, modeltest.Options{AlwaysReason: true, Chat: modeltest.ChatQuirks{RefuseReasoning: true}}, twoCalls, twoCalls, twoCalls)
	req := ask(served, "")
	for range 3 {
		req = answer(req, mustReply(t, s, req).Message)
	}
	wantRefusals(t, srv, 1)
}

func TestPrintedCalls(t *testing.T) {
	each(t, []string{served, pulled}, func(t *testing.T, name string) {
		const call = `<tool_call>{"name":"read_file","arguments":{"path":"a"}}</tool_call>`
		s, srv := play(t, modeltest.Options{}, modeltest.Say("Reading.\n"+call), modeltest.Say(call[:50]), modeltest.Turn{Text: call, Stop: event.CutOff})
		req := ask(name, "")
		reply := mustReply(t, s, req)
		if calls := reply.Message.Calls(); len(calls) != 1 || string(calls[0].Args) != `{"path":"a"}` || reply.Message.Text() != "Reading." {
			t.Fatalf("reply = %+v", reply)
		}
		req = answer(req, reply.Message)
		for _, want := range []event.Stop{event.Garbled, event.CutOff} {
			if reply := mustReply(t, s, req); reply.Stop != want || len(reply.Message.Calls()) > 0 {
				t.Errorf("reply = %+v, want %s", reply, want)
			}
		}
		if len(srv.Requests()[1].LastResults()) != 1 {
			t.Error("the recovered call's result did not arrive")
		}
	})
}

func TestSilentTruncation(t *testing.T) {
	for name, opts := range map[string]modeltest.Options{served: {Chat: modeltest.ChatQuirks{KeepPromptTokens: 4096}}, pulled: {OldOllama: true}} {
		for _, turns := range []int{0, 12} {
			t.Run(fmt.Sprint(name, "/", turns), func(t *testing.T) {
				s, _ := play(t, opts, modeltest.Say("What task?"))
				req := ask(name, strings.Repeat("word", 12_000/(turns+1)))
				for range turns {
					req = answer(req, event.Message{Role: event.Assistant, Blocks: req.Messages[0].Blocks})
				}
				_, err := s.Reply(t.Context(), req)
				if fault := wantFault(t, err, event.FaultOverflow, "OLLAMA_CONTEXT_LENGTH"); fault.Window != 4096 || fault.Usage == nil {
					t.Errorf("fault = %+v", fault)
				}
			})
		}
	}
}

func TestUncountedCacheIsNoTruncation(t *testing.T) {
	srv := start(t, modeltest.Options{OldOllama: true}, always(modeltest.Say("Fine.")))
	s, req := setAt(t, srv.URL()), ask(pulled, strings.Repeat("word", 3500))
	first := mustReply(t, s, req)
	if second := mustReply(t, s, answer(req, first.Message)); second.Usage.Prompt() > first.Usage.Prompt()/10 {
		t.Errorf("the server counted its cache, so this shows nothing: %+v", second.Usage)
	}
}

func TestRareEvents(t *testing.T) {
	const long = 100_000
	for _, c := range []struct {
		about, name string
		events      []string
		stop        event.Stop
		text, args  string
		usage       *event.Usage
		// replayed is what the next request must hold.
		replayed []string
	}{
		{about: "redacted and empty thinking, unknown blocks, running totals", name: claude, events: []string{
			`{"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":50000,"cache_creation_input_tokens":2000,"output_tokens":1}}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"redacted_thinking","data":"R"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"thinking","thinking":"","signature":""}}`,
			`{"type":"content_block_delta","index":1,"delta":{"type":"signature_delta","signature":"S"}}`,
			`{"type":"content_block_start","index":2,"content_block":{"type":"novel"}}`,
			`{"type":"content_block_delta","index":2,"delta":{"text":"unseen"}}`, `{"type":"novel","delta":"a string"}`,
			`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"a.b","name":"read_file","input":{}}}`,
			`{"type":"content_block_delta","index":3,"delta":{"partial_json":"{\"path\":"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":null,"output_tokens":7}}`, `{"type":"message_stop"}`,
		}, stop: event.Finished, args: `{}{"path":`, usage: &event.Usage{Input: 10, CacheRead: 50000, CacheWrite: 2000, Output: 7},
			replayed: []string{`[{"type":"redacted_thinking","data":"R"},{"type":"thinking","thinking":"","signature":"S"},{"type":"tool_use"`, "!a.b"}},
		{about: "an unknown reason", name: claude, events: []string{`{"type":"message_delta","delta":{"stop_reason":"novel"}}`, `{"type":"message_stop"}`}, stop: event.Garbled},
		{about: "items only in the last event", name: gpt, events: []string{
			`{"type":"response.completed","response":{"error":null,"output":[{"type":"reasoning","id":"rs_1","summary":[]},{"type":"message","id":"msg_1","phase":"final_answer","content":[{"type":"output_text","text":"Hi"}]}]}}`,
		}, stop: event.Finished, text: "Hi", replayed: []string{`"phase":"final_answer"`, "!rs_1", "!msg_1"}},
		{about: "signatures inside a text", name: argon, events: []string{
			`{"candidates":[{"content":{"parts":[{"text":"a"},{"text":"b","thoughtSignature":"S1"},{"text":"c"}]}}]}`,
			`{"candidates":[{"content":{"parts":[{"text":"","thoughtSignature":"S2"}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":9,"cachedContentTokenCount":4,"candidatesTokenCount":2,"thoughtsTokenCount":3}}`,
		}, stop: event.Finished, text: "abc", usage: &event.Usage{Input: 5, CacheRead: 4, Output: 5},
			replayed: []string{`[{"text":"a"},{"text":"b","thoughtSignature":"S1"},{"text":"c"},{"text":"","thoughtSignature":"S2"}]`}},
		{about: "a blocked prompt", name: argon, events: []string{`{"promptFeedback":{"blockReason":"SAFETY"}}`}, stop: event.Refused},
		{about: "a malformed call", name: argon, events: []string{`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`}, stop: event.Garbled},
		{about: "reasoning details in fragments", name: routed, events: []string{
			`{"choices":[{"delta":{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a","index":0}]}}]}`,
			`{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"b","signature":"S","index":0},{"type":"reasoning.encrypted","data":"E"}]}}]}`,
			`{"choices":[{"delta":{"tool_calls":[{"id":"c","function":{"name":"read_file","arguments":{"path":"a"}}}]}}]}`, "[DONE]",
		}, stop: event.Finished, args: `{"path":"a"}`,
			replayed: []string{`[{"index":0,"signature":"S","text":"ab","type":"reasoning.text"},{"data":"E","type":"reasoning.encrypted"}]`}},
		{about: "a line beyond a scanner's default", name: served, events: []string{
			`{"choices":[{"message":{"content":"` + strings.Repeat("x", long) + `"},"finish_reason":"stop"}],"usage":{"prompt_tokens":0,"completion_tokens":0}}`,
		}, stop: event.Finished, text: strings.Repeat("x", long)},
		{about: "arguments that are a list", name: pulled, events: []string{
			`{"message":{"tool_calls":[{"function":{"name":"read_file","arguments":[1]}}]},"done":true,"done_reason":"stop"}`,
		}, stop: event.Finished, args: "{}[1]", replayed: []string{`"arguments":{}`, `"truncate":false`, `"num_ctx":65536`}},
		{about: "a call that Ollama cannot read", name: pulled, events: []string{`{"error":"error parsing tool call: raw='{'"}`}, stop: event.Garbled},
	} {
		t.Run(c.about, func(t *testing.T) {
			s, received := canned(t, c.events...)
			req := ask(c.name, "")
			reply, args := mustReply(t, s, req), ""
			for _, call := range reply.Message.Calls() {
				args += string(call.Args) + call.Malformed
			}
			if reply.Stop != c.stop || reply.Message.Text() != c.text || args != c.args || !reflect.DeepEqual(reply.Usage, c.usage) {
				t.Errorf("reply = %+v, arguments %s, usage %+v", reply, args, reply.Usage)
			}
			mustReply(t, s, answer(req, reply.Message))
			wantWords(t, *received, c.replayed...)
		})
	}
}

func TestFaultsInsideAStream(t *testing.T) {
	for _, c := range []struct {
		name, event string
		want        event.Fault
		billed      bool
	}{
		{claude, `{"type":"message_delta","delta":{"stop_reason":"model_context_window_exceeded"},"usage":{"output_tokens":5}}`, event.FaultOverflow, true},
		{gpt, `{"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"No"},"usage":{"input_tokens":5}}}`, event.FaultOverflow, true},
		{gpt, `{"type":"error","code":"insufficient_quota","message":"No"}`, event.FaultQuota, false},
		{routed, `{"choices":[{"error":{"code":401,"message":"No"},"finish_reason":"error"}]}`, event.FaultAccess, false},
		{served, `{"choices":[{"finish_reason":"error"}]}`, event.FaultTransient, false},
		{served, `{"choices":[{"delta":{"con`, event.FaultTransient, false},
		{argon, `{"candidates":[{"finishReason":"MISSING_THOUGHT_SIGNATURE"}]}`, event.FaultReasoning, false},
	} {
		s, _ := canned(t, c.event)
		_, err := s.Reply(t.Context(), ask(c.name, ""))
		if fault := wantFault(t, err, c.want); !fault.Began || (fault.Usage != nil) != c.billed {
			t.Errorf("%s: fault = %+v", c.event, fault)
		}
	}
}
