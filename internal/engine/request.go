package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/model"
)

const (
	// usualOutput is enough for long reasoning and a large file. It doubles after each cut-off reply.
	usualOutput = 32_000
	// leastOutput is the smallest limit worth paying a request's input for.
	leastOutput = 1024
	// maxOverflows bounds the rejections in a row that a smaller request answers.
	maxOverflows = 3
	// maxLowerings bounds the rejections in a row that a lower output limit answers.
	maxLowerings = 5
	// maxCompactions bounds the rebuilds before one request.
	maxCompactions = 3
	// leastGuessedWindow is where a first overflow that names no limit stops lowering the window.
	leastGuessedWindow = 16_384
)

func (s *State) limits() window.Limits {
	name := s.stageModel()
	size := s.windowOf(name)
	size = min(size, cmp.Or(s.Blueprint.MaxWindow, size))
	paused := map[string]bool{}
	for region := range s.models.summaryPauses {
		paused[region] = true
	}
	return window.Limits{
		Window:         size,
		Reply:          min(size/10, usualOutput, s.outputOf(name)),
		Summary:        s.Blueprint.Compaction.MaxSummaryTokens,
		StaleAfter:     s.Blueprint.StaleAfter,
		Unsummarisable: paused,
	}
}

// prepare does what must come before a request, one step a call, and then records the request.
func (s *State) prepare(purpose event.Purpose) Effect {
	if s.agent() != "" {
		return s.askAgent(purpose)
	}
	name := s.stageModel()
	if effect := s.describe(name, purpose); effect != nil {
		return effect
	}
	if tools, reopen := s.toolsToOpen(name); reopen {
		return Record{&event.ContextOpened{Model: name, System: s.system(), Tools: tools, Progress: s.progressNote()}}
	}
	m := &s.models
	if m.overflows > maxOverflows {
		return s.tooLong(name)
	}
	if plan := s.plan(); plan != nil {
		return s.compact(plan)
	}
	size := s.window.Size()
	limit := s.windowOf(name)
	// Estimates run low, and some servers refuse a request whose input and output limit together pass the window.
	remaining := limit - size - size/20
	nothingWasDropped := m.overflows > 1 && m.compactions == 0
	if remaining < min(leastOutput, limit/16) || nothingWasDropped {
		return s.tooLong(name)
	}
	counted, estimated := s.window.Split()
	want := min(usualOutput<<s.visit.spoiled, s.outputOf(name), remaining, cmp.Or(m.room, remaining))
	if effect := s.declineReview(purpose, s.budgetPrice(name), size, want); effect != nil {
		return effect
	}
	return s.reserve(&event.ModelRequested{Model: name, Purpose: purpose, MaxOutput: want, InputTokens: size}, counted, estimated)
}

// plan returns the rebuild that is due within a visit.
func (s *State) plan() *window.Plan {
	m := &s.models
	if m.compactions >= maxCompactions {
		return nil
	}
	return s.window.Plan(s.limits(), m.overflow != nil && m.compactions == 0)
}

func (s *State) tooLong(name string) Effect {
	problem := fmt.Sprintf("the request does not fit %s: it needs about %d tokens and room to reply, the window is %d, and nothing more can be dropped. "+
		"The largest parts, in tokens: %s. Shorten those, or use a model with a larger window",
		name, s.window.Size(), s.windowOf(name), s.window.Bulkiest())
	if overflow := s.models.overflow; overflow != nil {
		problem += ". The provider said: " + overflow.Error
	}
	return s.stageError("%s", problem)
}

// toolsToOpen says whether a new prefix is needed, and with which tools. A stage that
// grants only tools already on offer keeps a cached prefix; the grant is enforced per call.
func (s *State) toolsToOpen(name string) (tools []event.ToolSpec, reopen bool) {
	w := s.window
	tools = s.offered()
	missing := slices.ContainsFunc(tools, func(t event.ToolSpec) bool { return !w.Offers(t.Name) })
	if len(tools) == 0 {
		// Calls in the history need their definitions.
		tools = w.Tools
	}
	surplus := len(tools) < len(w.Tools) && !w.Answered
	return tools, name != w.Model || s.models.unsigned || missing || surplus
}

// request builds the one that was last recorded.
func (s *State) request() model.Request {
	r := s.models.request
	w := s.window
	request := model.Request{Model: r.Model, MaxOutput: r.MaxOutput, Window: s.models.known[r.Model].Window}
	if r.Purpose == event.ForSummary {
		request.System, request.Messages = s.summaryRequest(s.nextJob(s.currentPlan()), r.Model)
		request.Effort = "low"
		return request
	}
	request.System = w.System
	request.Tools = w.Tools
	request.Messages = w.Messages
	request.Effort = s.Setup.Effort
	request.CacheKey = "tenon-" + s.run
	if s.sharedWindow != nil {
		request.CacheKey += fmt.Sprint("-", s.visit.briefedAt)
	}
	return request
}

// Replied turns the answer to the open request into its event.
func (s *State) Replied(reply model.Reply) *event.ModelReplied {
	r := s.models.request
	reply.Message.Role = event.Assistant
	reply.Message.Model = r.Model
	return &event.ModelReplied{
		Model: r.Model, Purpose: r.Purpose, Message: reply.Message, Stop: reply.Stop, Detail: reply.Detail,
		Usage: reply.Usage, CostUSD: s.cost(r.Model, reply.Usage, reply.CostUSD),
		AssumedUSD: s.assumedCost(r, reply.Usage, reply.CostUSD, window.MessageTokens(reply.Message)),
	}
}

// Failed turns the error of a request or a look-up into its event.
func (s *State) Failed(name string, purpose event.Purpose, err error) *event.ModelFailed {
	fault := &model.Error{Fault: event.FaultRequest, Message: err.Error()}
	errors.As(err, &fault)
	failure := &event.ModelFailed{
		Model: name, Purpose: purpose, Fault: fault.Fault, Error: fault.Message,
		RetrySeconds: fault.RetryAfter.Seconds(), Usage: fault.Usage, Unmetered: fault.Began && fault.Usage == nil,
	}
	if r := s.models.request; r != nil && fault.Usage != nil {
		failure.CostUSD = s.cost(name, fault.Usage, fault.CostUSD)
		failure.AssumedUSD = s.assumedCost(r, fault.Usage, fault.CostUSD, 0)
	}
	if r := s.models.request; r != nil {
		s.noteLimits(failure, r, fault)
	}
	return failure
}

// noteLimits adds to a failure what it teaches of the model's limits. A lower output limit is preferred
// to a smaller request, which would lose content and the cache.
func (s *State) noteLimits(failure *event.ModelFailed, rejected *event.ModelRequested, fault *model.Error) {
	mayLower := s.models.lowerings < maxLowerings
	room := rejected.MaxOutput - fault.Excess
	// A request is given its room only once, in case the provider's figures mean something else.
	hasRoom := fault.Excess > 0 && room >= leastOutput && s.models.room == 0 && rejected.Purpose != event.ForSummary
	switch {
	case fault.Fault == event.FaultOutputLimit && mayLower:
		failure.MaxOutput = lowerLimit(rejected.MaxOutput, fault.MaxOutput)
	case fault.Fault == event.FaultOverflow && mayLower && hasRoom:
		failure.Fault = event.FaultOutputLimit
		failure.Window = min(fault.Window, s.windowOf(rejected.Model))
		failure.MaxOutput = room
	case fault.Fault == event.FaultOverflow:
		failure.Window = s.smallerWindow(rejected, fault.Window)
	}
}

// lowerLimit returns the output limit to try after a rejected one: the stated cap, or else half. It is 0 if none is worth trying.
func lowerLimit(rejected, stated int) int {
	switch {
	case stated > 0 && stated < rejected:
		return stated
	case rejected/2 >= leastOutput:
		return rejected / 2
	}
	return 0
}

// Purpose is what the open request is for.
func (s *State) Purpose() event.Purpose { return s.models.request.Purpose }

// smallerWindow is the window to remember after a rejection. Where the stated
// limit does not explain it, the size of the rejected request is the best bound.
func (s *State) smallerWindow(rejected *event.ModelRequested, stated int) int {
	limit := s.windowOf(rejected.Model)
	switch {
	case stated > 0 && stated < limit:
		return stated
	case s.models.overflows == 0 && (rejected.Purpose != event.ForSummary || s.models.attempts == 0):
		return min(limit, max(rejected.InputTokens, leastGuessedWindow, stated/3))
	}
	return min(limit, rejected.InputTokens)
}
