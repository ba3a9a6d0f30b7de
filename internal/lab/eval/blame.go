package eval

import (
	"cmp"

	"github.com/tenon/tenon/event"
)

// interruption says what other than the agent's own work ended a run. It is empty for a run that can be judged.
// A run that used up its own money, turns or time can be.
func interruption(r event.Receipt, events []event.Event) string {
	switch {
	case r.Status == event.Succeeded:
		return ""
	case r.Status != event.Failed, r.Cause == event.CauseWorkspace:
		return cmp.Or(r.Reason, "the run is "+string(r.Status))
	}
	var t troubles
	for _, e := range events {
		_, body := event.Unwrap(e.Body)
		t.follow(body)
	}
	switch {
	case r.Cause != event.CauseTimeout:
		return cmp.Or(t.open, t.derailed)
	case !t.answered:
		return cmp.Or(t.latest, "the time limit ran out before the model's first answer")
	}
	return t.latest // the waits took some of its time
}

// troubles are a run's faults of providers and CLIs. All but open are about the stretch since its last resume.
type troubles struct {
	// open is a fault that no answer has followed, and derailed one that ended a stage.
	open, latest, derailed string
	answered               bool
}

func (t *troubles) follow(body event.Body) {
	switch b := body.(type) {
	case *event.RunResumed:
		*t = troubles{open: t.open}
	case *event.ModelReplied, *event.TurnStarted:
		t.open = ""
		t.answered = true
	case *event.ModelFailed:
		if b.Fault != event.FaultOverflow {
			t.open = cmp.Or(b.Error, string(b.Fault))
			t.latest = t.open
		}
	case *event.AgentEnded:
		t.open = ""
		if b.Outcome == event.AgentFailed || b.Cause == event.StopSilence {
			t.open = cmp.Or(b.Detail, string(b.Cause))
			t.latest = t.open
		}
	case *event.StageEnded:
		if b.Ending == event.EndedInError {
			t.derailed = cmp.Or(t.open, t.derailed)
		}
	}
}
