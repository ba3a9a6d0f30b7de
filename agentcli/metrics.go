package agentcli

import (
	"time"

	"github.com/tenon/tenon/event"
)

// Metrics are folded from a run's events alone. The zero value is ready to use.
type Metrics struct {
	// ToSession and ToOutput are the times from the start to the conversation's id and to the model's first output.
	ToSession, ToOutput time.Duration
	// Turns holds how long each took, with its tools and the wait for the next reply.
	Turns    []time.Duration
	Duration time.Duration
	Usage    event.Usage

	began, turnBegan time.Time
}

// Add takes the run's next event.
func (m *Metrics) Add(e event.Event) {
	if m.began.IsZero() {
		m.began = e.Time
	}
	m.Duration = e.Time.Sub(m.began)
	if len(m.Turns) > 0 {
		m.Turns[len(m.Turns)-1] = e.Time.Sub(m.turnBegan)
	}
	switch b := e.Body.(type) {
	case *event.AgentSession:
		if m.ToSession == 0 {
			m.ToSession = m.Duration
		}
	case *event.TurnStarted:
		if len(m.Turns) == 0 {
			m.ToOutput = m.Duration
		}
		m.Turns = append(m.Turns, 0)
		m.turnBegan = e.Time
	case *event.UsageReported:
		m.Usage = m.Usage.Add(b.Usage)
	}
}

// OutputRate is the output tokens a second over the whole run, or 0 before any time has passed.
func (m *Metrics) OutputRate() float64 {
	if m.Duration <= 0 {
		return 0
	}
	return float64(m.Usage.Output) / m.Duration.Seconds()
}
