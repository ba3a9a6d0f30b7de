package provider

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
)

// drawTurn returns a reply and what follows it. Either may be empty, and a role may follow itself.
func drawTurn(t *rapid.T, name string, id string) []event.Message {
	text := func(s string) event.Block { return event.Block{Kind: event.TextBlock, Text: s} }
	words := []event.Block{text("if a < b {"), text("More."), text(" \n"), text("")}
	thought := event.Block{Kind: event.ReasoningBlock, Text: "Hm.", Native: []byte(`{"signature":"s","encrypted":"e","id":"r","content":true}`)}
	image := event.Block{Kind: event.ImageBlock, Image: &event.Image{MediaType: "image/png", Data: []byte("png")}}
	reply := event.Message{
		Role:   event.Assistant,
		Model:  rapid.SampledFrom([]string{name, name, "other/model"}).Draw(t, "author"),
		Blocks: rapid.SliceOfN(rapid.SampledFrom(append(slices.Clone(words), thought)), 0, 2).Draw(t, "reply"),
	}
	results := event.Message{Role: event.User}
	for i := range rapid.IntRange(0, 2).Draw(t, "calls") {
		call := &event.Call{ID: fmt.Sprint(id, i), Name: "read_file", Args: []byte(`{"messages":["\u0000"]}`)}
		reply.Blocks = append(reply.Blocks, event.Block{Kind: event.CallBlock, Call: call, Native: []byte(`{"id":"fc1"}`)})
		results.Blocks = append(results.Blocks, event.Block{Kind: event.ResultBlock, Result: &event.Result{CallID: call.ID, Text: id}})
	}
	turn := []event.Message{reply, results}
	for range rapid.IntRange(0, 2).Draw(t, "notes") {
		turn = append(turn, event.Message{Role: event.User, Blocks: []event.Block{rapid.SampledFrom(append(slices.Clone(words), image)).Draw(t, "note")}})
	}
	return turn
}

func TestAMemoChangesNoByteOfARequest(t *testing.T) {
	s, received := canned(t)
	routes := rapid.SampledFrom(append([]string{"local/claude-opus-5-5", "openrouter/anthropic/claude-opus-5-5", "local/devstral"}, everyRoute...))
	rapid.Check(t, func(t *rapid.T) {
		send := func(req model.Request, memo *model.Memo) string {
			*received = ""
			req.Memo = memo
			_, _ = s.Reply(t.Context(), req) // the server answers nothing
			return *received
		}
		req, memo := ask(routes.Draw(t, "route"), ""), &model.Memo{}
		for step := range rapid.IntRange(1, 6).Draw(t, "requests") {
			switch rapid.IntRange(0, 11).Draw(t, "upset") {
			case 8:
				req.Model = routes.Draw(t, "other route")
			case 9:
				req.CacheKey = ""
			case 10:
				req.Messages = append([]event.Message{event.UserText("A summary.")}, req.Messages[1:]...)
			case 11:
				req.Messages = slices.Clone(req.Messages[:1])
			}
			for turn := range rapid.IntRange(1, 5).Draw(t, "turns") {
				req.Messages = append(req.Messages, drawTurn(t, req.Model, fmt.Sprintf("c%d-%d-", step, turn))...)
			}
			if got, want := send(req, memo), send(req, nil); got != want || got == "" {
				t.Fatalf("with the memo:\n%s\nwithout:\n%s", got, want)
			}
		}
	})
}

func TestALongConversationIsEncodedOnlyAtItsEnd(t *testing.T) {
	each(t, protocols, func(t *testing.T, name string) {
		s, _ := canned(t)
		unsettled := func(turns int) int {
			req := ask(name, "")
			req.Memo = &model.Memo{}
			for i := range turns {
				call := &event.Call{ID: fmt.Sprint("c", i), Name: "read_file"}
				req = answer(req, event.Message{Role: event.Assistant, Model: name, Blocks: []event.Block{{Kind: event.CallBlock, Call: call}}})
			}
			_, _ = s.Reply(t.Context(), req) // the server answers nothing
			encoded := &req.Memo.Encoded[0]
			_, _ = s.Reply(t.Context(), req)
			if encoded != &req.Memo.Encoded[0] {
				t.Error("the conversation was encoded again")
			}
			return len(req.Messages) - len(req.Memo.Messages)
		}
		if few, many := unsettled(10), unsettled(100); few != many {
			t.Errorf("%v messages of 10 turns are encoded for each request, and %v of 100", few, many)
		}
	})
}
