package modeltest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
)

// layout says where a protocol's stream keeps each thing.
type layout struct {
	text, args, stop, output string
	// end is in a stream only if the stream is whole.
	end string
	// limit sets the output limit to 20.
	limit           string
	cutOff, refused string
}

func layoutOf(p Protocol) layout {
	return map[Protocol]layout{
		Anthropic: {"delta.text", "delta.partial_json", "delta.stop_reason", "usage.output_tokens", "message_delta", `"max_tokens":20`, "max_tokens", "refusal"},
		Responses: {"item.content.text", "item.arguments", "response.incomplete_details.reason", "response.usage.output_tokens", "response.completed",
			`"max_output_tokens":20`, "max_output_tokens", "content_filter"},
		Chat: {"choices.delta.content", "choices.delta.tool_calls.function.arguments", "choices.finish_reason", "usage.completion_tokens", `"finish_reason":"`,
			`"max_tokens":20`, "length", "content_filter"},
		Gemini: {"candidates.content.parts.text", "candidates.content.parts.functionCall.args", "candidates.finishReason", "usageMetadata.candidatesTokenCount", "finishReason",
			`"generationConfig":{"maxOutputTokens":20}`, "MAX_TOKENS", "SAFETY"},
		Ollama: {"message.content", "message.tool_calls.function.arguments", "done_reason", "eval_count", `"done":true`, `"options":{"num_predict":20}`, "length", "stop"},
	}[p]
}

func eachProtocol(t *testing.T, test func(*testing.T, Protocol, layout)) {
	for _, p := range protocols {
		t.Run(string(p), func(t *testing.T) { test(t, p, layoutOf(p)) })
	}
}

func busyTurn() Turn {
	return Turn{Text: "Größe: 世界 <ok>", Calls: []Call{NewCall("edit", "path", "a.go", "line", 7), NewCall("ls", "path", "é")}}
}

func TestStreamsAddUpToTheTurn(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p Protocol, at layout) {
		s := start(t, always(busyTurn()), Options{AlwaysReason: p != Gemini})
		r := ask(p, "hello").accepted(t, s)
		equal(t, "text", r.joined(at.text), busyTurn().Text)
		equal(t, "arguments", r.joined(at.args), `{"path":"a.go","line":7}{"path":"é"}`)
		equal(t, "output", r.joined(at.output), fmt.Sprint(s.Usage().Output))
		contains(t, r.body, at.end)

		whole := unstreamed(p, ask(p, "hello")).accepted(t, s)
		equal(t, "the plain answer is one JSON object", parse([]byte(whole.body)).isObject(), true)
		contains(t, whole.body, busyTurn().Text)
		contains(t, whole.body, "a.go")
	})
}

func TestATurnIsCutAtTheOutputLimit(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p Protocol, at layout) {
		long := Use("write", "content", filler(100))
		long.Text = filler(10)
		s := start(t, Sequence(long, Turn{Text: "x", Usage: &event.Usage{Output: 500}}), Options{})
		w := ask(p, "hello").plus(at.limit)
		for range 2 {
			r := w.accepted(t, s)
			equal(t, "stop", r.joined(at.stop), at.cutOff)
			equal(t, "output", r.joined(at.output), "20")
			equal(t, "a whole call was sent", isJSONObject(r.joined(at.args)), false)
		}
	})
}

func TestScriptedStops(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p Protocol, at layout) {
		s := start(t, Sequence(Turn{Stop: event.Refused}, Turn{Stop: event.CutOff, Calls: []Call{NewCall("ls", "path", "a")}}), Options{})
		equal(t, "refusal", ask(p, "hello").accepted(t, s).joined(at.stop), at.refused)
		r := ask(p, "hello").accepted(t, s)
		equal(t, "cut-off", r.joined(at.stop), at.cutOff)
		equal(t, "a whole call was sent", isJSONObject(r.joined(at.args)), false)
		contains(t, ask(p, "hello").post(t, s).body, "the script ran out after 2 turns")
	})
}

func TestClaudeStopsWhereTheWindowEnds(t *testing.T) {
	s := start(t, always(Say(filler(50))), Options{Window: 100})
	r := ask(Anthropic, userBlock(90)).accepted(t, s)
	equal(t, "stop", r.joined("delta.stop_reason"), "model_context_window_exceeded")
	equal(t, "total", s.Usage().Total(), 100)
}

func TestFaultsHaveEachProtocolsStatus(t *testing.T) {
	for kind, statuses := range map[FaultKind][5]int{
		RateLimited: {429, 429, 429, 429, 429}, Overloaded: {529, 503, 503, 503, 503}, ServerError: {500, 500, 500, 500, 500},
		BadKey: {401, 401, 401, 400, 401}, Forbidden: {403, 403, 403, 403, 403}, NoCredit: {400, 429, 429, 402, 402},
		DailyQuota: {429, 429, 429, 429, 402}, UnknownModel: {404, 404, 404, 404, 404}, BadRequest: {400, 400, 400, 400, 400},
		TooLong: {400, 400, 400, 400, 400}, BadSignature: {400, 400, 400, 400, 400},
	} {
		s := start(t, always(Turn{Fault: &Fault{Kind: kind, Message: "scripted"}}), Options{})
		for i, p := range protocols {
			r := ask(p, "hello").post(t, s)
			equal(t, fmt.Sprint(p, " ", kind), r.status, statuses[i])
			contains(t, r.joined("error"), "scripted")
		}
		equal(t, "refusals", len(s.Refusals()), 0)
		equal(t, "usage", s.Usage(), event.Usage{})
	}
}

func TestRetryAfter(t *testing.T) {
	s := start(t, always(Turn{Fault: &Fault{Kind: RateLimited, RetryAfter: 1500 * time.Millisecond}}), Options{})
	header := ask(Anthropic, "hello").post(t, s).header
	equal(t, "headers", header.Get("Retry-After")+" "+header.Get("Retry-After-Ms"), "2 1500")
	equal(t, "Gemini's delay", ask(Gemini, "hello").post(t, s).joined("error.details.retryDelay"), "1.5s")
}

func TestSpoiledStreamsBeginButNeverEnd(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p Protocol, at layout) {
		for _, kind := range []FaultKind{CutStream, StreamError, DropConnection} {
			turn := busyTurn()
			turn.Fault = &Fault{Kind: kind, Message: "scripted"}
			s := start(t, always(turn), Options{})
			r := ask(p, "hello").accepted(t, s)
			contains(t, r.body, "<ok>")
			equal(t, "ended", strings.Contains(r.body, at.end), false)
			equal(t, "has an error", strings.Contains(r.body, "scripted"), kind == StreamError)
			equal(t, "transport failed", r.err != nil, kind == DropConnection)
			equal(t, "input was reported", s.Usage().Input > 0, p == Anthropic)
		}
	})
}

func TestStallsEndWithTheClientOrTheServer(t *testing.T) {
	for _, kind := range []FaultKind{Stall, KeepAlives} {
		for _, clientLeaves := range []bool{true, false} {
			s := NewHandler(always(Fail(kind)), Options{})
			front := httptest.NewServer(s)
			ctx, leave := context.WithCancel(t.Context())
			w := ask(Anthropic, "hello")
			w.path = front.URL + w.path
			res, err := http.DefaultClient.Do(w.request(t, s).WithContext(ctx))
			if err != nil {
				t.Fatal(err)
			}
			lines := bufio.NewScanner(res.Body)
			for pings := 0; kind == KeepAlives && pings < 3; pings += strings.Count(lines.Text(), "event: ping") {
				if !lines.Scan() {
					t.Fatal("the keep-alives stopped")
				}
			}
			if clientLeaves {
				leave()
			} else {
				s.Close()
			}
			front.Close() // It waits for the handler to return.
			_, err = io.ReadAll(res.Body)
			equal(t, "the stream broke", err != nil, true)
			res.Body.Close()
			leave()
		}
	}
}

func TestChatQuirks(t *testing.T) {
	const calls = "choices.delta.tool_calls"
	post := func(quirks ChatQuirks, w wire) reply {
		return w.post(t, start(t, always(busyTurn()), Options{Chat: quirks}))
	}
	under := func(quirks ChatQuirks) reply { return post(quirks, ask(Chat, "hello")) }
	usual := under(ChatQuirks{})
	equal(t, "usual indexes", usual.joined(calls+".index"), "00001111")
	equal(t, "usual finish", usual.joined("choices.finish_reason"), "tool_calls")
	contains(t, usual.body, "[DONE]")
	equal(t, "WholeCalls", under(ChatQuirks{WholeCalls: true}).joined(calls+".index"), "01")
	equal(t, "IndexZero", under(ChatQuirks{IndexZero: true}).joined(calls+".index"), "00000000")
	equal(t, "NoDone", strings.Contains(under(ChatQuirks{NoDone: true}).body, "[DONE]"), false)
	equal(t, "NoUsage", strings.Contains(under(ChatQuirks{NoUsage: true}).body, "usage"), false)
	equal(t, "usage unasked", strings.Contains(post(ChatQuirks{}, ask(Chat, "hello").swap(`_usage":true`, `_usage":false`)).body, "usage"), false)
	equal(t, "UsageInChoice", under(ChatQuirks{UsageInChoice: true}).joined("choices.usage"), usual.joined("usage"))
	equal(t, "StopWithCalls", under(ChatQuirks{StopWithCalls: true}).joined("choices.finish_reason"), "stop")
	equal(t, "MissingIDs", under(ChatQuirks{MissingIDs: true}).joined(calls+".id"), "")
	equal(t, "RepeatedIDs", under(ChatQuirks{RepeatedIDs: true}).joined(calls+".id"), "call_0call_1")
	equal(t, "RequireKey", under(ChatQuirks{RequireKey: true}).status, 401)
	equal(t, "OnlyMaxTokens", post(ChatQuirks{OnlyMaxTokens: true}, ask(Chat, "hello").plus(`"max_completion_tokens":99`)).status, 400)
	equal(t, "OutputInWindow", post(ChatQuirks{OutputInWindow: true}, ask(Chat, "hello").plus(`"max_tokens":200000`)).status, 400)
	equal(t, "RefuseReasoning", post(ChatQuirks{RefuseReasoning: true}, chat("local", `{"role":"assistant","content":"","reasoning_content":"x"}`, hello)).status, 400)
}

func TestOpenRouterWantsItsReasoningDetailsBack(t *testing.T) {
	s := start(t, always(Turn{Reasoning: "ponder", Text: "ok"}), Options{})
	w := chat("anthropic/claude-sonnet-5", hello)
	replay := w.swap(hello, hello+","+w.accepted(t, s).joined("choices.message")+","+hello)
	replay.accepted(t, s)
	contains(t, replay.swap(`"text":"ponder"`, `"text":"wonder"`).post(t, s).joined("error.metadata.raw"), "Invalid `signature`")
}

func TestGeminiOptions(t *testing.T) {
	const part = "candidates.content.parts."
	usual := ask(Gemini, "hello").accepted(t, start(t, always(busyTurn()), Options{}))
	equal(t, "ids", len(usual.pick(part+"functionCall.id")), 0)
	equal(t, "signatures", len(usual.pick(part+"thoughtSignature")), 1)

	s := start(t, always(busyTurn()), Options{GeminiCallIDs: true, AlwaysReason: true})
	w := ask(Gemini, "hello").plus(`"generationConfig":{"thinkingConfig":{"includeThoughts":true}}`)
	r := w.accepted(t, s)
	equal(t, "ids", len(r.pick(part+"functionCall.id")), 2)
	equal(t, "thoughts", len(r.pick(part+"thought")), 3)
	equal(t, "output", r.pick("usageMetadata.thoughtsTokenCount")[0].integer()+r.pick("usageMetadata.candidatesTokenCount")[0].integer(), int(s.Usage().Output))

	w.path = strings.TrimSuffix(w.path, "?alt=sse")
	equal(t, "the stream is one array", parse([]byte(w.accepted(t, s).body)).isArray(), true)
}
