package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// savedTalk is a conversation as a simulated CLI keeps it.
type savedTalk struct {
	agent, prompts string
	fresh          bool
}

// cast gives some stages, or none, to CLIs.
func (w *chaos) cast(setup *event.Setup) {
	share := pick(w.dice, 0, 0, 50, 100)
	fansOut := slices.ContainsFunc(w.blueprint.Stages, func(s *blueprint.Stage) bool { return s.FanOut != nil })
	setup.Agents, w.talks = map[string]event.AgentInfo{}, map[string]*savedTalk{}
	for _, stage := range w.blueprint.Stages {
		if w.chance(share) && !fansOut {
			agent := pick(w.dice, "claude", "claude", "codex")
			setup.Agents[stage.Name], setup.Models[stage.Name] = event.AgentInfo{Agent: agent}, []string{agent}
		}
	}
}

// invoke plays a CLI. Its process may die at any turn, and take the run's with it.
func (w *chaos) invoke(s *sim, e RunAgent) {
	s.audit.require(e.MaxTurns > 0 && e.MaxCostUSD > 0 && e.MaxTokens > 0 && e.Prompt != "", "%+v lacks a limit or a prompt", e.AgentRequested)
	ended := &event.AgentEnded{Agent: e.Agent, Outcome: event.AgentCompleted, Conversation: w.hear(s, e)}
	s.record(&event.AgentSession{Conversation: ended.Conversation})
	for more := true; more && ended.Cause == ""; more = w.chance(60) {
		switch {
		case w.chance(2):
			s.resume()
			return
		case w.chance(w.faultPercent):
			ended.Outcome = event.AgentFailed
			ended.Cause = pick(w.dice, event.AgentSignIn, event.AgentQuota, event.AgentModel, event.AgentService, event.AgentConversation, event.AgentCrash)
		case w.chance(w.faultPercent / 3):
			ended.Outcome, ended.Cause = event.AgentStopped, event.StopSilence
		case ended.Turns == e.MaxTurns:
			ended.Outcome, ended.Cause = event.AgentStopped, event.StopTurns
		default:
			ended.Turns++
			ended.Cause = w.agentTurn(s, e)
			if ended.Cause != "" {
				ended.Outcome = event.AgentStopped
			}
		}
	}
	ended.Text = w.finalMessage(e)
	s.record(ended)
}

// hear adds the prompt to its conversation, which must then hold all that a request of the engine's would.
func (w *chaos) hear(s *sim, e RunAgent) (id string) {
	id = e.Conversation
	if id == "" {
		id = fmt.Sprint("talk", len(w.talks))
		w.talks[id] = &savedTalk{agent: e.Agent, fresh: e.Stage.Fresh}
	}
	t := w.talks[id]
	s.audit.require(t.agent == e.Agent && t.fresh == e.Stage.Fresh, "%s resumes another's conversation", e.Stage.Name)
	t.prompts += e.Prompt
	for _, want := range slices.Concat(s.audit.verbatim, s.audit.unseen, []string{e.Stage.Prompt, s.audit.held}) {
		s.audit.require(strings.Contains(t.prompts, want), "the conversation lacks %q:\n%s", want, t.prompts)
	}
	s.audit.unseen = nil
	s.audit.require(!t.fresh || !strings.Contains(t.prompts, "(visit "), "a fresh stage sees another's conversation")
	return id
}

func (w *chaos) agentTurn(s *sim, e RunAgent) (stop event.AgentCause) {
	s.calls++
	call := event.Call{ID: fmt.Sprint("c", s.calls), Name: "Shell", Args: []byte("{}")}
	s.record(&event.TurnStarted{}, &event.ToolStarted{Call: call})
	if !e.Stage.Fresh && w.chance(40) {
		s.disk[pick(w.dice, "a.go", "new.go")]++
	}
	if w.patience > 0 && w.chance(5) {
		w.message(s)
		s.now = s.now.Add(pick(w.dice, time.Second, time.Minute))
	}
	used := &event.UsageReported{Usage: event.Usage{Input: 2000}, CostUSD: pick(w.dice, nil, new(0.0), new(min(0.03, e.MaxCostUSD/float64(e.MaxTurns))))}
	// A CLI's report of a call need not show that it changed a file.
	s.record(&event.ToolFinished{Result: event.Result{CallID: call.ID, Text: w.filler()}, Touched: w.chance(70) && !maps.Equal(s.disk, s.recorded)}, used)
	if s.state.Touched() && w.chance(50) {
		s.snapshot()
	}
	return s.state.Pause()
}

func (w *chaos) finalMessage(e RunAgent) string {
	switch {
	case e.Purpose == event.ForRouting:
		return pick(w.dice, "DONE", "not done", w.stageName())
	case e.Stage.Reviews() && w.chance(85):
		return fmt.Sprintf("Read it.\n{\"verdict\":%q,\"summary\":\"Judged.\"}", pick(w.dice, "approve", "approve", "request_changes", "block", "perhaps"))
	}
	return pick(w.dice, "", "Finished.", "Finished.", "Finished.", giveUpMark+" it cannot be done")
}
