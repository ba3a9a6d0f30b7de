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
	// conversations are those of the stages that are not fresh, by CLI.
	conversations map[string]*agentConversation
	// reports say why stages ended early since work was last done, for a conversation that begins next.
	reports []string
	// session is the id that the running CLI gave, and sent how many unsent notes its prompt contains.
	session string
	sent    int
	// usd is what has been counted for it so far.
	usd float64
	// lastUsage is the newest report of any CLI, and lastUser that CLI.
	lastUsage *event.UsageReported
	lastUser  string
	// calls are those of its turn that await a result.
	calls map[string]event.Call
	// oldestMessageAt is when the oldest message came that it has not been given.
	oldestMessageAt time.Time
	// stalls counts the invocations in a row that were stopped for their silence.
	stalls int
	// ends is set from a peer's failed job until the run has ended by it.
	ends *event.Outcome
}

// agentConversation is a conversation that a CLI keeps.
type agentConversation struct {
	// id is empty until the model has answered in it, as only then is it sure to have been saved.
	id string
	// unsent are the notes that its next prompt must carry.
	unsent []*event.NoteAdded
	// cutOff is set from the model's first turn until the invocation completes.
	cutOff bool
}

// agent names the CLI that does the stage, or is empty.
func (s *State) agent() string { return s.Setup.Agents[s.visit.stage.Name].Agent }

// conversation returns the stage's conversation for reading. If there is none yet it returns an empty one, and changes nothing.
func (s *State) conversation() *agentConversation {
	if s.visit.stage.Fresh {
		return &s.visit.conversation
	}
	return cmp.Or(s.agents.conversations[s.agent()], &agentConversation{})
}

// ownConversation returns the stage's conversation for changing, and begins one if there is none.
func (s *State) ownConversation() *agentConversation {
	t := s.conversation()
	if !s.visit.stage.Fresh {
		s.agents.conversations[s.agent()] = t
	}
	return t
}

// tellAgent keeps a note for the stage's CLI. What the user says, and why a stage ended early, is for every other CLI too.
func (s *State) tellAgent(b *event.NoteAdded) {
	if s.agent() != "" {
		t := s.ownConversation()
		t.unsent = append(t.unsent, b)
	}
	switch {
	case slices.Contains([]event.NoteKind{event.NoteProof, event.NoteStrength, event.NoteLane, event.NoteHypothesis, event.NoteFlood}, b.Kind):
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
	for name, t := range s.agents.conversations {
		if name != s.agent() || s.visit.stage.Fresh {
			t.unsent = append(t.unsent, &event.NoteAdded{Region: region, Text: text})
		}
	}
}

// askAgent records the next invocation, with what is left of the run's limits, or ends the run if nothing is.
func (s *State) askAgent(purpose event.Purpose) Effect {
	r := &event.AgentRequested{
		Agent: s.agent(), Purpose: purpose, Conversation: s.conversation().id, MaxTurns: answerTurns,
		MaxCostUSD: s.Setup.MaxCostUSD - s.spending.usd, MaxTokens: s.Setup.MaxTokens - s.spending.tokens,
	}
	lacksFirstTree := s.files.tree == "" && !s.visit.onlyReads()
	switch {
	case r.MaxCostUSD < leastAgentUSD:
		return End(failed(event.CauseBudget, "the budget ran out: spent %s of %s", price.Format(s.spending.usd), price.Format(s.Setup.MaxCostUSD)))
	case r.MaxTokens <= 0:
		return End(failed(event.CauseTokens, "used %d of the %d tokens allowed for models without a price", s.spending.tokens, s.Setup.MaxTokens))
	case !s.visit.stage.Fresh && (s.Touched() || lacksFirstTree):
		return Snapshot{}
	case purpose == event.ForWork:
		r.MaxTurns = s.iterationCap() - s.visit.iterations
	}
	_, r.Model, _ = strings.Cut(s.stageModel(), "/")
	r.Prompt = s.agentPrompt()
	if event.IsPeer(r.Agent) {
		r.Prompt = s.peerPrompt()
	}
	if effect := s.declineAgentsReview(r); effect != nil {
		return effect
	}
	return Record{r}
}

// Pause says why the running CLI should be stopped now that a call has ended. It is empty if the CLI may go on.
func (s *State) Pause() event.AgentCause {
	a := &s.agents
	betweenCalls := a.request != nil && a.request.Purpose == event.ForWork && len(a.calls) == 0
	switch {
	case !betweenCalls:
		return ""
	case slices.ContainsFunc(edgesOf(s.visit.stage, blueprint.OnStuck), s.stuckBy):
		return event.StopStuck
	case s.deliver() != nil && s.now.Sub(a.oldestMessageAt) >= followUpPatience:
		return event.StopFollowUp
	}
	return ""
}

// stuckBy reports whether checkStuck would end the visit for one of this edge's thresholds.
func (s *State) stuckBy(edge *blueprint.Edge) bool {
	if s.eligible(edge) {
		return s.visit.stuckBy(edge.Stuck) != ""
	}
	noWayOut := s.firstEligible(blueprint.OnStuck) == nil
	return noWayOut && s.visit.stuckBy(blueprint.Thresholds{NoProgress: edge.Stuck.NoProgress}) != ""
}

// applyAgent folds an event of a CLI's invocation, and reports whether it was one.
func (s *State) applyAgent(body event.Body) bool {
	a := &s.agents
	if b, ok := body.(*event.AgentRequested); ok {
		a.request = b
		a.session = b.Conversation
		a.sent = len(s.ownConversation().unsent)
		a.calls = map[string]event.Call{}
		s.spending.used = true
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
		s.chargeAgent(b)
	case *event.AgentEnded:
		s.agentEnded(b)
	case *event.ModelReplied:
	default:
		return false
	}
	return true
}

// chargeAgent counts a CLI's report against the budget.
func (s *State) chargeAgent(b *event.UsageReported) {
	a := &s.agents
	a.lastUsage = b
	a.lastUser = a.request.Agent
	if b.CostUSD != nil && *b.CostUSD > 0 {
		s.spending.usd += *b.CostUSD
		a.usd += *b.CostUSD
		return
	}
	s.spending.tokens += b.Usage.Total()
	s.spending.usd += b.AssumedUSD
	a.usd += b.AssumedUSD
}

// agentTurn counts a turn of the CLI's model. A turn shows that the prompt has arrived, so its notes are not sent again.
func (s *State) agentTurn() {
	a := &s.agents
	t := s.conversation()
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
	v := s.visit
	a := &s.agents
	call := a.calls[b.CallID]
	delete(a.calls, b.CallID)
	v.mayQuote = v.mayQuote || verdictsIn(b.Text) > 0
	call.Name = tool.Bash // any call of a CLI's may be a command, whose timings differ from one run to the next
	v.progress.see(resultFingerprint(call, b.Text))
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
		// The CLI may know a price that tenon does not. It may also guess, so its figure only raises the count.
		s.spending.usd += max(0, *b.ReportedUSD-a.usd)
	}
	s.closeInvocation()
	switch {
	case b.Ends != nil:
		a.ends = b.Ends
	case b.Outcome == event.AgentCompleted:
		t := s.conversation()
		t.id = cmp.Or(b.Conversation, t.id)
		t.cutOff = false
		a.stalls = 0
		s.failures = nil
		s.models.forgetFailures()
		s.agentAnswered(request.Purpose, b.Text)
	case b.Cause == event.StopTurns && request.Purpose != event.ForWork:
		s.agentAnswered(request.Purpose, "")
	case b.Cause == event.AgentConversation && request.Conversation != "":
		s.conversation().id = ""
	case b.Outcome == event.AgentFailed, b.Cause == event.StopSilence:
		s.modelFailed(s.agentFailure(b, request.Purpose))
	}
	if v.stage.Reviews() && b.Outcome != event.AgentCompleted {
		v.final = ""
	}
}

// closeInvocation forgets the open request. It assumes that the CLI has changed files, whatever that reported.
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
	jobGoesOn := s.Peer() != "" && setup.Casts(s.Peer())
	if s.visit != nil && !jobGoesOn {
		s.closeInvocation()
		s.visit.conversation.id = ""
		s.agents.stalls = 0
	}
}
