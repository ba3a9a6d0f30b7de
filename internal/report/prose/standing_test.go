package prose

import (
	"testing"

	"github.com/tenon/tenon/event"
)

func TestALoopSaysHowItStands(t *testing.T) {
	lane := func(id string, status event.LaneStatus, cause event.Cause) event.LaneReport {
		return event.LaneReport{ID: id, Status: status, Cause: cause}
	}
	merged := lane("merged", event.LaneMerged, "")
	dropped := lane("dropped", event.LaneSkipped, event.CauseDeclined)
	heldUp := lane("held", event.LaneSkipped, event.CauseNeeds)
	inbox := []event.InboxItem{{Lane: "a"}, {Lane: "b"}, {Lane: "merged", Decided: true}, {Lane: "dropped", Closed: true}}
	for want, r := range map[string]event.LoopReport{
		"needs you: 1 merged, 2 need you, 1 held up": {Status: event.Failed, Lanes: []event.LaneReport{
			merged, heldUp, lane("a", event.LaneBlocked, event.CauseDecision), lane("b", event.LaneBlocked, event.CauseProof),
		}},
		"ended: 1 merged, 1 held up, 1 dropped": {Status: event.Failed, Lanes: []event.LaneReport{merged, dropped, heldUp}},
		"failed: 1 paused, 1 dropped":           {Status: event.Failed, Lanes: []event.LaneReport{dropped, lane("c", event.LaneSkipped, "")}},
		"stopped: 2 paused":                     {Status: event.Stopped, Lanes: []event.LaneReport{lane("a", event.LaneBlocked, event.CauseStopped), lane("c", event.LaneBlocked, "")}},
		"interrupted: 1 paused":                 {Status: event.Interrupted, Lanes: []event.LaneReport{lane("c", event.LaneWorking, "")}},
		"running: 1 at work, 1 to do, 1 needs you": {Status: event.Running, Lanes: []event.LaneReport{
			lane("a", event.LaneBlocked, event.CauseReview), lane("c", event.LaneLanding, ""), lane("d", event.LanePending, ""),
		}},
		"succeeded: no task was left to do": {Status: event.Succeeded},
	} {
		r.Inbox = inbox
		if got := string(LoopStanding(r)) + ": " + LaneTally(r); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
