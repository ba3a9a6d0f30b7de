package prose

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

func TestABoardEndsWithOneNextStep(t *testing.T) {
	ready := event.LaneReport{ID: "a", Status: event.LaneReady, Branch: "tenon/a"}
	blocked := func(cause event.Cause) event.LaneReport {
		return event.LaneReport{ID: "b", Status: event.LaneBlocked, Cause: cause}
	}
	dropped := event.LaneReport{ID: "b", Status: event.LaneSkipped, Cause: event.CauseDeclined}
	open := []event.InboxItem{{ID: "D-1", Lane: "b"}}
	skipped := []event.InboxItem{{ID: "D-1", Lane: "b", Closed: true, Answer: "skip"}}
	for _, c := range []struct {
		status     event.Status
		lanes      []event.LaneReport
		inbox      []event.InboxItem
		next, also string
	}{
		{event.Succeeded, []event.LaneReport{ready}, nil, "tenon diff loop-1", "git merge tenon/a"},
		{event.Succeeded, nil, nil, "nothing to type", ""},
		{event.Running, []event.LaneReport{ready}, nil, "tenon logs loop-1 -f", "tenon stop loop-1"},
		{event.Running, []event.LaneReport{blocked(event.CauseReview)}, open, "tenon inbox loop-1", "tenon stop loop-1"},
		{event.Stopped, []event.LaneReport{ready, blocked(event.CauseStopped)}, nil, "tenon resume loop-1 ", "tenon diff loop-1"},
		{event.Failed, []event.LaneReport{ready, blocked(event.CauseReview)}, open, "tenon inbox loop-1", "tenon respond loop-1/D-1"},
		{event.Failed, []event.LaneReport{blocked(event.CauseBudget)}, open, "tenon resume loop-1 --max-cost 21", "tenon inbox loop-1"},
		{event.Failed, []event.LaneReport{dropped}, skipped, "nothing to type", "tenon respond loop-1/LANE retry"},
	} {
		var board strings.Builder
		Board(&board, false, event.LoopReport{Loop: "loop-1", Status: c.status, Merge: event.MergeNone, MaxCostUSD: 10, Lanes: c.lanes, Inbox: c.inbox})
		before, next, _ := strings.Cut(board.String(), "\n\n  next     ")
		_, also, _ := strings.Cut(before, "  also     ")
		if !strings.HasPrefix(next, c.next) || strings.Count(next, "\n") != 1 || !strings.Contains(also, c.also) {
			t.Errorf("want %q, and also %q:\n%s", c.next, c.also, &board)
		}
	}
}

func TestABoardShowsItsReasonUnlessThatIsATally(t *testing.T) {
	for _, isTally := range []bool{true, false} {
		var board strings.Builder
		Board(&board, false, event.LoopReport{Loop: "loop-1", Status: event.Failed, Reason: "some reason", ReasonIsTally: isTally})
		if strings.Contains(board.String(), "some reason") == isTally {
			t.Errorf("with ReasonIsTally %t:\n%s", isTally, &board)
		}
	}
}
