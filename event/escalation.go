package event

import (
	"maps"
	"slices"
)

// Casting says who does each stage, in the way of a Setup's Models and Agents.
type Casting struct {
	Models map[string][]string  `json:"models"`
	Agents map[string]AgentInfo `json:"agents,omitempty"`
}

// Escalation says that a stronger model took over from the author, and why.
type Escalation struct {
	From string `json:"from"`
	To   string `json:"to"`
	Why  string `json:"why"`
}

// resumedWith names the stronger model that a resume has put in the place of the first. The escalation may be nil.
func (e *Escalation) resumedWith(s Setup) *Escalation {
	if e == nil || s.Stronger == nil {
		return e
	}
	for _, stage := range slices.Sorted(maps.Keys(s.Stronger.Models)) {
		if models := s.Stronger.Models[stage]; len(models) > 0 && !slices.Equal(models, s.Models[stage]) {
			return &Escalation{From: e.From, To: models[0], Why: e.Why}
		}
	}
	return e
}

// Escalated begins a new conversation, with the stronger model. That is given the task and the Handover.
type Escalated struct {
	Escalation
	Handover string `json:"handover"`
}

// Type implements Body.
func (*Escalated) Type() string { return "run.escalated" }

// Escalated returns the setup as it is once the stronger model has taken over. With none, it stays as it is.
func (s Setup) Escalated() Setup {
	if s.Stronger != nil {
		s.Models = s.Stronger.Models
		s.Agents = s.Stronger.Agents
	}
	return s
}

// BlamesAuthor reports whether a better author might have avoided a failure with this cause.
func (c Cause) BlamesAuthor() bool {
	switch c {
	case CauseStuck, CauseCap, CauseExhausted, CauseGate, CauseUnchanged, CauseGaveUp, CauseProof, CauseReview,
		CauseAttempts, CausePaths, CauseTDD, CauseTutorial:
		return true
	}
	return false
}
