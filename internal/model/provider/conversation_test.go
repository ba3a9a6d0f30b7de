package provider

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/testkit/modeltest"
)

var twoCalls = modeltest.Turn{Text: "Two edits.", Calls: []modeltest.Call{
	modeltest.NewCall("write_file", "path", "é.go", "content", "a < b && \"c\"\n"),
	{Name: "read_file", Args: json.RawMessage(`{"path":"x","offset":9007199254740993}`)},
}}

func always(turn modeltest.Turn) modeltest.Script {
	return func(*modeltest.Request) modeltest.Turn { return turn }
}

func TestConversation(t *testing.T) {
	each(t, everyRoute, func(t *testing.T, name string) {
		s, srv := play(t, modeltest.Options{AlwaysReason: true, GeminiCallIDs: !strings.HasPrefix(name, "vertex")},
			twoCalls, modeltest.Use("read_file"), modeltest.Say("Done."), modeltest.Say("Really."))
		req := ask(name, "")
		req.Effort = "max"
		req.Messages[0].Blocks = append(req.Messages[0].Blocks, event.Block{Kind: event.ImageBlock, Image: &event.Image{MediaType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n")}})
		written := map[string]int{}
		req.Progress = func(p model.Progress) { written[p.Tool] += len(p.Text) }
		var billed event.Usage
		var replies []event.Message
		for range 4 {
			reply := mustReply(t, s, req)
			if reply.Stop != event.Finished || reply.Usage == nil || reply.Message.Model != name {
				t.Fatalf("reply = %+v", reply)
			}
			billed, replies, req = billed.Add(*reply.Usage), append(replies, reply.Message), answer(req, reply.Message)
		}
		calls := replies[0].Calls()
		if len(calls) != 2 || replies[0].Text() != "Two edits." || replies[2].Text() != "Done." {
			t.Fatalf("replies = %+v", replies)
		}
		wantWords(t, string(calls[0].Args)+string(calls[1].Args), `"a < b && \"c\"\n"`, "é.go", "9007199254740993")
		if args := replies[1].Calls()[0].Args; string(args) != "{}" {
			t.Errorf("a call without arguments has %s", args)
		}
		if billed != srv.Usage() {
			t.Errorf("usage = %+v, the server billed %+v", billed, srv.Usage())
		}
		if written["write_file"] == 0 || written[""] == 0 {
			t.Errorf("progress = %v", written)
		}
		last := srv.Requests()[3]
		if last.System != req.System || last.MaxOutput != req.MaxOutput || len(last.Calls()) != 3 ||
			!slices.ContainsFunc(last.Messages[0].Blocks, func(b event.Block) bool { return b.Kind == event.ImageBlock }) {
			t.Errorf("the server saw %s", last.Body)
		}
	})
}

func TestReasoningGoesBackToItsAuthorAlone(t *testing.T) {
	marks := map[string]string{
		claude: `"signature"`, gpt: `"encrypted_content":`, argon: `"thoughtSignature"`,
		routed: `"reasoning_details"`, pulled: `"thinking"`, "local/deepseek-reasoner": "Let me see",
	}
	for name, mark := range marks {
		t.Run(name, func(t *testing.T) {
			turn := twoCalls
			turn.Reasoning = "Let me see what is there."
			srv := start(t, modeltest.Options{}, always(turn))
			s, req := setAt(t, srv.URL()), ask(name, "")
			req.Effort = "high"
			req = answer(req, mustReply(t, s, req).Message)
			mustReply(t, s, req)
			wantWords(t, string(srv.Requests()[1].Body), mark, "!skip_thought")
			for _, other := range everyRoute {
				req.Model = other
				if other != name {
					mustReply(t, s, req)
					wantWords(t, string(srv.Requests()[len(srv.Requests())-1].Body), "!Let me see")
				}
			}
			req.Model, req.Messages[1] = name, req.Messages[1].Portable()
			req.Messages[0] = event.UserText("A summary of what went before.")
			mustReply(t, s, req)
		})
	}
}

func TestAwkwardHistoriesAreAccepted(t *testing.T) {
	s := setAt(t, start(t, modeltest.Options{}, always(modeltest.Say("Fine."))).URL())
	each(t, everyRoute, func(t *testing.T, name string) {
		from := func(blocks ...event.Block) event.Message {
			return event.Message{Role: event.Assistant, Model: name, Blocks: blocks}
		}
		req := ask(name, "")
		req.Messages = append(req.Messages, event.UserText("And this."))
		req = answer(req, from())
		req = answer(req, from(event.Block{Kind: event.TextBlock, Text: " \n"}))
		req = answer(req, from(event.Block{Kind: event.ReasoningBlock, Text: "never signed"}))
		req.Messages = append(req.Messages, from(event.Block{Kind: event.TextBlock, Text: "First."}))
		req = answer(req, from(event.Block{Kind: event.CallBlock, Call: &event.Call{ID: "a", Name: "no such.tool", Malformed: "{"}}))
		req.Messages = append(req.Messages, event.UserText("A reminder."))
		mustReply(t, s, req)
		req.Tools, req.System, req.CacheKey, req.Messages = nil, "", "", req.Messages[:1]
		mustReply(t, s, req)
	})
}

func TestRequestsAreTheSameBytesAfterTheJournal(t *testing.T) {
	each(t, everyRoute, func(t *testing.T, name string) {
		srv := start(t, modeltest.Options{AlwaysReason: true}, always(twoCalls))
		s, req := setAt(t, srv.URL()), ask(name, "")
		req = answer(req, mustReply(t, s, req).Message)
		mustReply(t, s, req)

		stored, _ := json.MarshalIndent([]any{req.Messages, req.Tools}, "", " ")
		req.Messages, req.Tools = nil, nil
		if err := json.Unmarshal(stored, &[]any{&req.Messages, &req.Tools}); err != nil {
			t.Fatal(err)
		}
		mustReply(t, s, req)
		before, after := srv.Requests()[1].Body, srv.Requests()[2].Body
		if !bytes.Equal(before, after) {
			t.Errorf("before: %s\nafter:  %s", before, after)
		}
		wantWords(t, string(after), `{"type":"object","properties":{"path":{"type":"string","description":"a <path> & no more"},"content"`)
	})
}

func TestCacheStaysWarmAcrossWideTurns(t *testing.T) {
	var wide modeltest.Turn
	for i := range 30 {
		wide.Calls = append(wide.Calls, modeltest.NewCall("read_file", "path", fmt.Sprint(i)))
	}
	each(t, []string{claude, routed, gpt, argon}, func(t *testing.T, name string) {
		srv := start(t, modeltest.Options{AlwaysReason: true}, always(wide))
		s, req := setAt(t, srv.URL()), ask(name, strings.Repeat("A long task. ", 3000))
		var previous int64
		for range 4 {
			reply := mustReply(t, s, req)
			if reply.Usage.CacheRead < previous*95/100 {
				t.Errorf("%+v after a prompt of %d tokens", reply.Usage, previous)
			}
			previous, req = reply.Usage.Prompt(), answer(req, reply.Message)
		}
		req.CacheKey = ""
		mustReply(t, s, req)
		wantWords(t, string(srv.Requests()[4].Body), "!cache_control", "!prompt_cache_key")
	})
}

func TestUnfinishedRepliesHoldNoCalls(t *testing.T) {
	each(t, protocols, func(t *testing.T, name string) {
		for _, stop := range []event.Stop{event.CutOff, event.Refused} {
			if stop == event.Refused && name == pulled {
				continue // Ollama has no way to say so
			}
			turn := twoCalls
			turn.Stop = stop
			s, _ := play(t, modeltest.Options{AlwaysReason: true}, turn, modeltest.Say("Again."))
			req := ask(name, "")
			reply := mustReply(t, s, req)
			if reply.Stop != stop || len(reply.Message.Calls()) > 0 || reply.Usage == nil || reply.Detail == "" {
				t.Errorf("%s: reply = %+v", stop, reply)
			}
			mustReply(t, s, answer(req, reply.Message))
		}
	})
}

func TestEmptyReplyIsPassedOn(t *testing.T) {
	each(t, protocols, func(t *testing.T, name string) {
		s, _ := play(t, modeltest.Options{}, modeltest.Turn{})
		if reply := mustReply(t, s, ask(name, "")); reply.Stop != event.Finished || reply.Message.Text() != "" {
			t.Errorf("reply = %+v", reply)
		}
	})
}

func TestEffortIsTheNearestThatTheModelHas(t *testing.T) {
	for _, c := range []struct{ name, wanted, sent string }{
		{claude, "", ""}, {claude, "xhigh", "xhigh"}, {"anthropic/claude-opus-4-6", "xhigh", "high"},
		{"anthropic/claude-haiku-4-5-20251001", "high", ""}, {gpt, "max", "max"}, {"openai/gpt-5.5", "max", "xhigh"},
		{"openai/gpt-4.1", "high", ""}, {argon, "max", "high"}, {"gemini/gemini-3-pro-preview", "medium", "low"},
		{"ollama/gpt-oss:20b", "max", "high"}, {pulled, "high", ""}, {routed, "low", "low"}, {"local/gpt-5.6-sol", "high", "none"},
	} {
		s, srv := play(t, modeltest.Options{}, modeltest.Say("Hello."))
		req := ask(c.name, "")
		req.Effort = c.wanted
		mustReply(t, s, req)
		if got := srv.Requests()[0].Effort; !strings.EqualFold(got, c.sent) {
			t.Errorf("%s at %q was sent %q, want %q", c.name, c.wanted, got, c.sent)
		}
	}
}

// BenchmarkReply measures a request with a history of 50 turns to a server that answers at once.
func BenchmarkReply(b *testing.B) {
	for _, name := range protocols {
		b.Run(name, func(b *testing.B) {
			turn := modeltest.Use("read_file", "path", "cart.go")
			turn.Text = "Now for the next file."
			srv := start(b, modeltest.Options{AlwaysReason: true}, always(turn))
			s, req := setAt(b, srv.URL()), ask(name, "")
			for range 50 {
				req = answer(req, mustReply(b, s, req).Message)
				req.Messages[len(req.Messages)-1].Blocks[0].Result.Text = strings.Repeat("\tif total < limit {\n", 80)
			}
			s = setAt(b, recording(b, srv))
			mustReply(b, s, req)
			b.ReportAllocs()
			for b.Loop() {
				mustReply(b, s, req)
			}
		})
	}
}

// recording returns a server that repeats srv's first answer, so that srv's own work is not measured.
func recording(t testing.TB, srv http.Handler) string {
	var once sync.Once
	first := httptest.NewRecorder()
	return listen(t, func(w http.ResponseWriter, r *http.Request) {
		once.Do(func() { srv.ServeHTTP(first, r) })
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = w.Write(first.Body.Bytes())
	})
}
