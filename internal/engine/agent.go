package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/price"
)

const (
	// followUpPatience lets a CLI that is about to finish do so before it is interrupted for a message, which may lose its usage.
	followUpPatience = 10 * time.Second
	// answerTurns is what a CLI gets for a routing question or a last verdict.
	answerTurns = 3
	// leastAgentUSD is the smallest budget that counts as one.
	leastAgentUSD = 1e-6
)

// RunAgent runs an agent CLI on the open request: its events, up to AgentEnded.
type RunAgent struct {
	event.AgentRequested
	Stage *blueprint.Stage
	// Briefing is as for RunTool.
	Briefing int64
}

func (RunAgent) effect() {}

// agents is the state of the run's dealings with agent CLIs.
type agents struct {
	request *event.AgentRequested
	// talks are the conversations of the stages that are not fresh, by CLI.
	talks map[string]*talk
	// reports say why stages ended early since work was last done, for a conversation that begins next.
	reports []string
	// session is the id that the running CLI gave, and sent how many unsent notes its prompt holds.
	session string
	sent    int
	// usd is what has been counted for it.
	usd float64
	// calls are those of its turn that await a result.
	calls map[string]event.Call
	// mailAt is when the oldest message came that it has not been given.
	mailAt time.Time
	stalls int
	// ends is set from a peer's failed job until the run has ended by it.
	ends *event.Outcome
}

// talk is a conversation that a CLI keeps.
type talk struct {
	// id is empty until the model has answered in it, as only then is it sure to have been saved.
	id     string
	unsent []*event.NoteAdded
	cutOff bool
}

// agent names the CLI that does the stage, or is empty.
func (s *State) agent() string { return s.Setup.Agents[s.visit.stage.Name].Agent }

// talk is the stage's conversation, or an empty one that is not kept.
func (s *State) talk() *talk {
	if s.visit.stage.Fresh {
		return &s.visit.talk
	}
	return cmp.Or(s.agents.talks[s.agent()], &talk{})
}

// keepTalk is talk for those who change it.
func (s *State) keepTalk() *talk {
	t := s.talk()
	if !s.visit.stage.Fresh {
		s.agents.talks[s.agent()] = t
	}
	return t
}

// tellAgent keeps a note for the stage's CLI. What the user says, and why a stage ended early, is for every other CLI too.
func (s *State) tellAgent(b *event.NoteAdded) {
	if s.agent() != "" {
		t := s.keepTalk()
		t.unsent = append(t.unsent, b)
	}
	switch {
	case b.Kind == event.NoteProof, b.Kind == event.NoteLane, b.Kind == event.NoteHypothesis:
		s.visit.proofNote = b.Text
	case b.Region == blueprint.TaskRegion:
		s.tellOtherAgents(b.Region, b.Text)
	case b.Kind == event.NoteReport && !s.visit.stage.Fresh:
		s.tellOtherAgents(cmp.Or(b.Region, blueprint.ConversationRegion), b.Text)
		s.agents.reports = append(s.agents.reports, b.Text)
	}
}

// tellOtherAgents passes on what a conversation missed. It is labelled with the region from which a new conversation would have it.
func (s *State) tellOtherAgents(region, text string) {
	for name, t := range s.agents.talks {
		if name != s.agent() || s.visit.stage.Fresh {
			t.unsent = append(t.unsent, &event.NoteAdded{Region: region, Text: text})
		}
	}
}

// askAgent records the next invocation, with what is left of the run's limits, or ends the run if nothing is.
func (s *State) askAgent(purpose event.Purpose) Effect {
	r := &event.AgentRequested{
		Agent: s.agent(), Purpose: purpose, Conversation: s.talk().id, MaxTurns: answerTurns,
		MaxCostUSD: s.Setup.MaxCostUSD - s.purse.usd, MaxTokens: s.Setup.MaxTokens - s.purse.tokens,
	}
	switch {
	case r.MaxCostUSD < leastAgentUSD:
		return End(failed(event.CauseBudget, "the budget ran out: spent %s of %s", price.Format(s.purse.usd), price.Format(s.Setup.MaxCostUSD)))
	case r.MaxTokens <= 0:
		return End(failed(event.CauseTokens, "used %d of the %d tokens allowed for models without a price", s.purse.tokens, s.Setup.MaxTokens))
	case !s.visit.stage.Fresh && (s.files.touchedAt > 0 || s.files.tree == "" && !s.visit.reads()):
		return Snapshot{}
	case purpose == event.ForWork:
		r.MaxTurns = s.iterationCap() - s.visit.iterations
	}
	_, r.Model, _ = strings.Cut(s.stageModel(), "/")
	r.Prompt = s.agentPrompt()
	if event.IsPeer(r.Agent) {
		r.Prompt = s.peerPrompt()
	}
	return Record{r}
}

// Pause is why the running CLI should be stopped now that a call has ended, or is empty.
func (s *State) Pause() event.AgentCause {
	v, a := s.visit, &s.agents
	stuck := slices.ContainsFunc(edgesOf(v.stage, blueprint.OnStuck), func(e *blueprint.Edge) bool {
		return s.eligible(e) && v.stuckBy(e.Stuck) != "" || s.firstEligible(blueprint.OnStuck) == nil && v.stuckBy(blueprint.Thresholds{NoProgress: e.Stuck.NoProgress}) != ""
	})
	switch {
	case a.request == nil || a.request.Purpose != event.ForWork || len(a.calls) > 0:
	case stuck:
		return event.StopStuck
	case s.deliver() != nil && s.now.Sub(a.mailAt) >= followUpPatience:
		return event.StopFollowUp
	}
	return ""
}

// applyAgent reports whether the event was part of an invocation.
func (s *State) applyAgent(body event.Body) bool {
	a := &s.agents
	if b, ok := body.(*event.AgentRequested); ok {
		a.request, a.session, a.sent, a.calls, s.purse.used = b, b.Conversation, len(s.keepTalk().unsent), map[string]event.Call{}, true
		a.usd = 0
		return true
	}
	if a.request == nil {
		return false
	}
	switch b := body.(type) {
	case *event.AgentSession:
		a.session = b.Conversation
	case *event.TurnStarted:
		s.agentTurn()
	case *event.ToolStarted:
		if len(a.calls) == 0 {
			s.visit.progress.beginTurn()
		}
		a.calls[b.Call.ID] = b.Call
	case *event.ToolFinished:
		s.agentCallEnded(b)
	case *event.UsageReported:
		if b.CostUSD != nil && *b.CostUSD > 0 {
			s.purse.usd = s.purse.usd + *b.CostUSD
			a.usd = a.usd + *b.CostUSD
		} else {
			s.purse.tokens += b.Usage.Total()
		}
	case *event.AgentEnded:
		s.agentEnded(b)
	case *event.ModelReplied:
	default:
		return false
	}
	return true
}

// agentTurn is output of the model's, which shows that it has the prompt.
func (s *State) agentTurn() {
	a := &s.agents
	t := s.talk()
	t.id = a.session
	t.unsent = t.unsent[a.sent:]
	t.cutOff = true
	a.sent = 0
	clear(a.calls)
	s.models.answered[a.request.Agent] = true
	if a.request.Purpose == event.ForWork {
		s.countIteration()
	}
}

func (s *State) countIteration() {
	s.visit.iterations++
	if !s.visit.stage.Fresh {
		s.agents.reports = nil
	}
}

func (s *State) agentCallEnded(b *event.ToolFinished) {
	v, a := s.visit, &s.agents
	call := a.calls[b.CallID]
	delete(a.calls, b.CallID)
	v.mayQuote = v.mayQuote || verdictsIn(b.Text) > 0
	call.Name = tool.Bash // any call of a CLI's may be a command, whose timings differ from one run to the next
	v.progress.see(resultPrint(call, b.Text))
	v.toolCalls++
	s.models.attempts = 0
	a.stalls = 0
	if b.Touched {
		s.files.touchedAt = s.seq
	}
}

func (s *State) agentEnded(b *event.AgentEnded) {
	a := &s.agents
	v := s.visit
	request := s.agents.request
	if b.Outcome == event.AgentCompleted && b.Turns == 0 {
		s.agentTurn()
	}
	if b.CostUSD == nil && b.ReportedUSD != nil {
		s.purse.usd += max(0, *b.ReportedUSD-a.usd) // the CLI knows a price that tenon does not
	}
	s.closeInvocation()
	switch {
	case b.Ends != nil:
		a.ends = b.Ends
	case b.Outcome == event.AgentCompleted:
		t := s.talk()
		t.id = cmp.Or(b.Conversation, t.id)
		t.cutOff = false
		a.stalls = 0
		s.failures = nil
		s.models.settle()
		s.agentAnswered(request.Purpose, b.Text)
	case b.Cause == event.StopTurns && request.Purpose != event.ForWork:
		s.agentAnswered(request.Purpose, "")
	case b.Cause == event.AgentConversation && request.Conversation != "":
		s.talk().id = ""
	case b.Outcome == event.AgentFailed, b.Cause == event.StopSilence:
		s.modelFailed(s.agentFailure(b, request.Purpose))
	}
	if v.stage.Reviews() && b.Outcome != event.AgentCompleted {
		v.final = ""
	}
}

// closeInvocation takes for granted that a CLI has changed files, whatever it reported.
func (s *State) closeInvocation() {
	if s.agents.request != nil && !s.visit.stage.Fresh && s.files.tree != "" {
		s.files.touchedAt = s.seq
	}
	s.agents.request = nil
}

func (s *State) agentAnswered(purpose event.Purpose, text string) {
	v := s.visit
	if text != "" {
		s.window.Reply(s.seq, event.Message{Role: event.Assistant, Model: s.stageModel(), Blocks: []event.Block{{Kind: event.TextBlock, Text: text}}})
	}
	switch purpose {
	case event.ForRouting:
		v.exit.answer = &text
	case event.ForClosing:
		v.closed = true
		v.final = text
	default:
		v.final = text
		v.finalTurn = s.seq
		v.replied = true
	}
}

// agentFailure puts a CLI's failure under the one retry policy. A silent CLI is resumed once.
func (s *State) agentFailure(b *event.AgentEnded, purpose event.Purpose) *event.ModelFailed {
	f := &event.ModelFailed{Model: s.stageModel(), Purpose: purpose, Fault: event.FaultRequest}
	what := "crashed"
	switch b.Cause {
	case event.AgentSignIn:
		f.Fault = event.FaultAccess
		what = "could not sign in"
	case event.AgentQuota:
		f.Fault = event.FaultQuota
		what = "is out of quota or rate limited"
		f.RetrySeconds = max(0, b.ResetsAt.Sub(s.now).Seconds())
	case event.AgentModel:
		f.Fault = event.FaultModel
		what = "could not use its model"
	case event.AgentService:
		f.Fault = event.FaultUnreachable
		what = "could not reach its service"
	case event.StopSilence:
		what = "stalled"
		s.agents.stalls++
		if s.agents.stalls == 1 {
			f.Fault = event.FaultTransient
		}
	}
	f.Error = fmt.Sprintf("%s %s: %s", b.Agent, what, b.Detail)
	return f
}

// resumeAgents forgets the invocation that was cut off, and a reviewer's conversation, whose home is gone. A peer's job goes on.
func (s *State) resumeAgents(setup event.Setup) {
	if s.visit != nil && (s.Peer() == "" || !setup.Casts(s.Peer())) {
		s.closeInvocation()
		s.visit.talk.id = ""
		s.agents.stalls = 0
	}
}
