package provider

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/modeltest"
)

var picture = event.Block{Kind: event.ImageBlock, Image: &event.Image{Name: "a.png", MediaType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n")}}

func wantRefusals(t *testing.T, srv *modeltest.Server, want int) {
	t.Helper()
	if got := srv.Refusals(); len(got) != want {
		t.Errorf("%d refusals, want %d: %+v", len(got), want, got)
	}
}

// A seeded walk through what a run can add to a conversation: calls, text, empty replies, notes and images.
func TestStrictServersTakeAnyHistoryAndItOnlyGrows(t *testing.T) {
	mistral := modeltest.ChatQuirks{Vendor: modeltest.Mistral, RepeatedIDs: true}
	for about, c := range map[string]struct {
		name     string
		opts     modeltest.Options
		refusals int
	}{
		"template":           {"local/Devstral-Small-2", modeltest.Options{Alternating: true}, 0},
		"API":                {"local/mistral-large-latest", modeltest.Options{Chat: mistral}, 0},
		"template, an alias": {"local/coder", modeltest.Options{Alternating: true}, 1},
		"API, an alias":      {"local/coder", modeltest.Options{Chat: mistral}, 1},
		"Ollama":             {"ollama/coder", modeltest.Options{Alternating: true}, 1},
	} {
		t.Run(about, func(t *testing.T) {
			dice := rand.New(rand.NewPCG(16, 4))
			srv := start(t, c.opts, func(*modeltest.Request) modeltest.Turn {
				return []modeltest.Turn{twoCalls, twoCalls, modeltest.Say("Done."), {}}[dice.IntN(4)]
			})
			s, req := setAt(t, srv.URL()), ask(c.name, "")
			req.Messages = append(req.Messages, event.UserText("Stage: work."))
			ids := map[string]bool{}
			for turn := range 30 {
				reply := mustReply(t, s, req).Message
				for _, call := range reply.Calls() {
					if ids[call.ID] {
						t.Fatalf("the id %s came twice", call.ID)
					}
					ids[call.ID] = true
				}
				req = answer(req, reply)
				if last := &req.Messages[len(req.Messages)-1]; len(reply.Calls()) > 0 && dice.IntN(3) == 0 {
					last.Blocks = append(last.Blocks, picture)
				}
				if dice.IntN(2) == 0 {
					req.Messages = append(req.Messages, event.UserText(fmt.Sprint("Note ", turn)))
				}
			}
			wantRefusals(t, srv, c.refusals)
			requests := srv.Requests()
			for i := 1; i < len(requests) && strings.HasPrefix(c.name, "local/"); i++ {
				if before := bytes.TrimRight(requests[i-1].Body, `"]}`); !bytes.HasPrefix(requests[i].Body, before) && c.refusals == 0 {
					t.Fatalf("request %d does not extend the one before:\n%s\n%s", i, before, requests[i].Body)
				}
			}
			if last := requests[len(requests)-1]; !strings.Contains(last.Text(), "Stage: work.") || !strings.Contains(last.Text(), "Note 2") {
				t.Errorf("text was lost: %s", last.Text())
			}
		})
	}
}

func TestLlamaCppsTemplateIsReadBeforeItRefuses(t *testing.T) {
	opts := modeltest.Options{Alternating: true, Listed: []string{"coder"}, Chat: modeltest.ChatQuirks{Vendor: modeltest.LlamaCpp}}
	s, srv := play(t, opts, twoCalls, twoCalls)
	req := ask("local/coder", "")
	describe(t, s, req.Model)
	req = answer(req, mustReply(t, s, req).Message)
	req.Messages = append(req.Messages, event.UserText("A note."))
	mustReply(t, s, req)
	wantRefusals(t, srv, 0)
}

func TestACopyOfTheTurnBeforeAnImageIsNoAnswer(t *testing.T) {
	srv := start(t, modeltest.Options{Alternating: true}, func(r *modeltest.Request) modeltest.Turn {
		if len(r.Messages) == 1 {
			return twoCalls
		}
		return modeltest.Say(r.Messages[len(r.Messages)-2].Text())
	})
	s, req := setAt(t, srv.URL()), ask("local/devstral", "")
	req = answer(req, mustReply(t, s, req).Message)
	req.Messages = append(req.Messages, event.Message{Role: event.User, Blocks: []event.Block{picture}})
	if text := mustReply(t, s, req).Message.Text(); text != "" {
		t.Errorf("%q would end the stage", text)
	}
}

// A small model copies whatever stands in its own turns.
func TestANoteAfterResultsPutsNoWordsInTheModelsMouth(t *testing.T) {
	each(t, append([]string{"local/devstral"}, everyRoute...), func(t *testing.T, name string) {
		s, srv := play(t, modeltest.Options{}, twoCalls, twoCalls)
		req := ask(name, "")
		req = answer(req, mustReply(t, s, req).Message)
		req.Messages = append(req.Messages, event.UserText("A note."))
		mustReply(t, s, req)
		if got := srv.Requests()[1].Messages; len(got) != 3 || !strings.Contains(srv.Requests()[1].Text(), "A note.") {
			t.Errorf("messages = %+v", got)
		}
	})
}

func TestARefusalThatNoChangeCuresIsFinal(t *testing.T) {
	fault := &modeltest.Fault{Kind: modeltest.ServerError, Message: "Conversation roles must alternate user/assistant/user/assistant/..."}
	srv := start(t, modeltest.Options{}, always(modeltest.Turn{Fault: fault}))
	_, err := setAt(t, srv.URL()).Reply(t.Context(), ask(served, ""))
	wantFault(t, err, event.FaultRequest, "must alternate")
	if n := len(srv.Requests()); n != 2 {
		t.Errorf("%d requests", n)
	}
}

func TestAnEffortIsRefusedOnlyOnce(t *testing.T) {
	s, srv := play(t, modeltest.Options{Chat: modeltest.ChatQuirks{Vendor: modeltest.Mistral}}, twoCalls, twoCalls)
	req := ask("local/devstral-latest", "")
	req.Effort = "low" // as for every summary
	mustReply(t, s, req)
	mustReply(t, s, req)
	wantRefusals(t, srv, 1)
}

func TestOneRefusedEffortLeavesTheOthers(t *testing.T) {
	srv := start(t, modeltest.Options{}, func(r *modeltest.Request) modeltest.Turn {
		if r.Effort == "low" {
			return modeltest.Turn{Fault: &modeltest.Fault{Kind: modeltest.BadRequest, Message: "reasoning_effort must be 'none' or 'high'"}}
		}
		return twoCalls
	})
	s, req := setAt(t, srv.URL()), ask(served, "")
	for _, req.Effort = range []string{"low", "high"} {
		mustReply(t, s, req)
	}
	if got := srv.Requests()[2].Effort; got != "high" {
		t.Errorf("effort = %q", got)
	}
}

func TestAnAzureDeploymentThatDoesNotReason(t *testing.T) {
	srv := start(t, modeltest.Options{}, func(r *modeltest.Request) modeltest.Turn {
		switch {
		case r.Effort != "":
			return modeltest.Turn{Fault: &modeltest.Fault{Kind: modeltest.BadRequest, Message: "Unsupported parameter: 'reasoning.effort' is not supported with this model."}}
		case bytes.Contains(r.Body, []byte("encrypted_content")):
			return modeltest.Turn{Fault: &modeltest.Fault{Kind: modeltest.BadRequest, Message: "Encrypted content is not supported with this model."}}
		}
		return twoCalls
	})
	req := ask("azure/production", "")
	req.Effort = "low"
	mustReply(t, setAt(t, srv.URL()), req)
}

func TestATextOnlyModelGoesOnWithoutAToolsImage(t *testing.T) {
	each(t, protocols, func(t *testing.T, name string) {
		srv := start(t, modeltest.Options{TextOnly: true}, always(twoCalls))
		s, req := setAt(t, srv.URL()), ask(name, "")
		for range 3 {
			req = answer(req, mustReply(t, s, req).Message)
			last := &req.Messages[len(req.Messages)-1]
			last.Blocks = append(last.Blocks, picture)
		}
		wantRefusals(t, srv, 1)
		wantWords(t, srv.Requests()[2].LastText(), "cannot see images")

		// Work that goes on without an image of the user's would miss its point.
		req.Messages[0].Blocks = append(req.Messages[0].Blocks, picture)
		_, err := s.Reply(t.Context(), req)
		wantFault(t, err, event.FaultRequest, "multimodal")
	})
}

func TestReasoningGoesBackWithEveryTurn(t *testing.T) {
	for name, quirks := range map[string]modeltest.ChatQuirks{
		"local/deepseek-v4-pro": {}, "local/kimi-k3": {}, "local/glm-5": {}, "local/qwen3.6": {PlainReasoning: true},
	} {
		t.Run(name, func(t *testing.T) {
			s, srv := play(t, modeltest.Options{AlwaysReason: true, Chat: quirks}, twoCalls, modeltest.Say("Done."), twoCalls)
			req := ask(name, "")
			for range 3 {
				req = answer(req, mustReply(t, s, req).Message)
			}
			for _, m := range srv.Requests()[2].Messages {
				if m.Role == event.Assistant && m.Blocks[0].Kind != event.ReasoningBlock {
					t.Errorf("no reasoning came back with %q", m.Text())
				}
			}
			wantRefusals(t, srv, 0)
		})
	}
}

func TestTurnsThatLostTheirReasoningStillHaveTheField(t *testing.T) {
	for name, c := range map[string]struct {
		quirks   modeltest.ChatQuirks
		refusals int
	}{
		"local/deepseek-v4-pro": {}, "local/kimi-k3": {},
		"local/alias":               {modeltest.ChatQuirks{Vendor: modeltest.DeepSeek}, 1},
		"local/deepseek-r1-distill": {modeltest.ChatQuirks{Vendor: modeltest.Groq, RefuseReasoning: true}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s, srv := play(t, modeltest.Options{AlwaysReason: true, Chat: c.quirks}, twoCalls, modeltest.Say("Done."), twoCalls)
			req := ask(name, "")
			for range 3 {
				req = answer(req, mustReply(t, s, req).Message.Portable()) // as after a compaction
			}
			wantRefusals(t, srv, c.refusals)
		})
	}
}

func TestDeepSeekGetsItsHighestEffort(t *testing.T) {
	s, srv := play(t, modeltest.Options{}, twoCalls)
	req := ask("local/deepseek-v4-pro", "")
	req.Effort = "max"
	mustReply(t, s, req)
	if got := srv.Requests()[0].Effort; got != "max" {
		t.Errorf("effort = %q", got)
	}
}

func TestAGPTThatAlwaysReasonsWorksOverAChatTable(t *testing.T) {
	each(t, []string{"local/gpt-6-astra", "local/gpt-6.1-sol", "local/gpt-6.2-astra"}, func(t *testing.T, name string) {
		for isGateway, want := range map[bool]modeltest.Protocol{true: modeltest.Chat, false: modeltest.Responses} {
			s, srv := play(t, modeltest.Options{AlwaysReason: true, Chat: modeltest.ChatQuirks{ToolsWithReasoning: isGateway}}, twoCalls, twoCalls)
			req := ask(name, "")
			req.Effort = "xhigh"
			mustReply(t, s, answer(req, mustReply(t, s, req).Message))
			if got := srv.Requests()[1]; got.Protocol != want || got.Effort != "xhigh" || len(srv.Refusals()) > 1 {
				t.Errorf("%s at %q after %+v", got.Protocol, got.Effort, srv.Refusals())
			}
		}
	})
}

func TestTheCloudsGetAVersionThatEveryClaudeHas(t *testing.T) {
	for name, version := range map[string]string{
		"bedrock/global.anthropic.claude-sonnet-4-6": "bedrock-2023-05-31", "vertex/claude-sonnet-4-6": "vertex-2023-10-16",
	} {
		t.Run(name, func(t *testing.T) {
			s, srv := play(t, modeltest.Options{}, twoCalls)
			mustReply(t, s, ask(name, ""))
			wantWords(t, string(srv.Requests()[0].Body), version)
		})
	}
}

func TestAKeyThatBelongsToNoWorkspace(t *testing.T) {
	settings, vars := pointAt(t, start(t, modeltest.Options{Workspace: "wrkspc_01"}, always(twoCalls)).URL())
	_, err := New(settings, vars.get).Reply(t.Context(), ask(claude, ""))
	wantFault(t, err, event.FaultAccess, "Set ANTHROPIC_WORKSPACE_ID")
	vars["ANTHROPIC_WORKSPACE_ID"] = "wrkspc_01"
	mustReply(t, New(settings, vars.get), ask(claude, ""))
}

func TestClaudeShowsWhatItSaysBetweenCalls(t *testing.T) {
	each(t, []string{claude, "anthropic/claude-opus-4-8", "bedrock/global.anthropic.claude-sonnet-5-5"}, func(t *testing.T, name string) {
		turn := twoCalls
		turn.Reasoning = "Now the cart."
		s, _ := play(t, modeltest.Options{}, turn)
		reply := mustReply(t, s, ask(name, ""))
		if !slices.ContainsFunc(reply.Message.Blocks, func(b event.Block) bool { return b.Text == turn.Reasoning }) {
			t.Errorf("reply = %+v", reply.Message)
		}
	})
}

func TestAModelOutsideTheKeysPlanIsNoQuotaToWaitFor(t *testing.T) {
	s, _ := play(t, modeltest.Options{PaidOnly: []string{"gemini-4-argon"}})
	_, err := s.Reply(t.Context(), ask(argon, ""))
	wantFault(t, err, event.FaultModel, "plan", "name another model")
}

func TestAFinalErrorInsideAStreamIsNotRetried(t *testing.T) {
	each(t, []string{gpt, served}, func(t *testing.T, name string) {
		turn := twoCalls
		turn.Fault = &modeltest.Fault{Kind: modeltest.PolicyStop}
		s, _ := play(t, modeltest.Options{}, turn)
		_, err := s.Reply(t.Context(), ask(name, ""))
		wantFault(t, err, event.FaultRequest, "flagged")
	})
}
