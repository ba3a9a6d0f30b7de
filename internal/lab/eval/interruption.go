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
	var t faults
	for _, e := range events {
		_, body := event.Unwrap(e.Body)
		t.follow(body)
	}
	switch {
	case r.Cause != event.CauseTimeout:
		return cmp.Or(t.unanswered, t.endedStage)
	case !t.answered:
		return cmp.Or(t.latest, "the time limit ran out before the model's first answer")
	}
	return t.latest // waiting after a fault took some of the run's time
}

// faults are the faults of providers and CLIs in a run. Only unanswered outlasts a resume.
type faults struct {
	// unanswered is a fault that no answer has followed.
	unanswered string
	// latest is the newest fault, whether or not an answer has followed.
	latest string
	// endedStage is a fault that ended a stage.
	endedStage string
	// answered is set once a model has answered.
	answered bool
}

func (t *faults) follow(body event.Body) {
	switch b := body.(type) {
	case *event.RunResumed:
		*t = faults{unanswered: t.unanswered}
	case *event.ModelReplied, *event.TurnStarted:
		t.unanswered = ""
		t.answered = true
	case *event.ModelFailed:
		if b.Fault != event.FaultOverflow {
			t.unanswered = cmp.Or(b.Error, string(b.Fault))
			t.latest = t.unanswered
		}
	case *event.AgentEnded:
		t.unanswered = ""
		if b.Outcome == event.AgentFailed || b.Cause == event.StopSilence {
			t.unanswered = cmp.Or(b.Detail, string(b.Cause))
			t.latest = t.unanswered
		}
	case *event.StageEnded:
		if b.Ending == event.EndedInError {
			t.endedStage = cmp.Or(t.unanswered, t.endedStage)
		}
	}
}
