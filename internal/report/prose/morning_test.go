package prose

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tenon/tenon/event"
)

func TestTheBoardOfTwelveTalkativeLanesFitsAScreen(t *testing.T) {
	long := strings.Repeat("It leaves \x1b[2J something.\n", 40)
	r := event.LoopReport{Loop: "loop-1", Status: event.Failed, Merge: event.MergeLocal}
	for i := range 12 {
		lane := event.LaneReport{
			ID: fmt.Sprint("lane-", i), Title: long, Status: event.LaneMerged, Run: "ab12cd", Commit: "0123456789abc", Proof: event.Proven, Review: event.Approve,
			Caveats: []string{long}, MinorFindings: []event.Comment{{Severity: "P2", File: "a.go", Line: 3, Note: long}, {Severity: "P3", Note: "Last."}},
		}
		if i >= 10 {
			lane = event.LaneReport{ID: lane.ID, Status: event.LaneBlocked, Reason: "no", Caveats: lane.Caveats}
			r.Inbox = append(r.Inbox, event.InboxItem{ID: fmt.Sprint("D-", i), Lane: lane.ID, Cause: event.CauseSensitive})
		}
		r.Lanes = append(r.Lanes, lane)
	}
	var board, notes strings.Builder
	Board(&board, false, r)
	lines := strings.Split(board.String(), "\n")
	for _, line := range lines {
		if utf8.RuneCountInString(line) > 120 || strings.Contains(line, "\x1b") {
			t.Errorf("too wide, or not plain: %q", line)
		}
	}
	if len(lines) > 51 || strings.Count(board.String(), "author:") != 12 || strings.Count(board.String(), "(+1)") != 10 {
		t.Errorf("%d lines:\n%s", len(lines), &board)
	}
	Notes(&notes, false, r)
	if strings.Count(notes.String(), "review: P3 Last.") != 10 || strings.Contains(notes.String(), "\x1b") {
		t.Errorf("the notes:\n%s", &notes)
	}
}
