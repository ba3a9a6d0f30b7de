package prose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// Standing is how a loop or a lane stands, in a person's words. A status is for programs, and one status covers several of these.
type Standing string

// The standings that are no status. A lane is otherwise merged or ready, and a loop has its status.
const (
	AtWork   Standing = "at work"
	ToDo     Standing = "to do"
	NeedsYou Standing = "needs you"
	// HeldUp is a lane that needs one which has not landed, and Paused one that goes on when its loop does.
	HeldUp  Standing = "held up"
	Paused  Standing = "paused"
	Dropped Standing = "dropped"
	// Ended is a loop in which all has landed but what a person dropped.
	Ended Standing = "ended"
)

// LaneStandings returns each lane's, by its id.
func LaneStandings(r event.LoopReport) map[string]Standing {
	asks := map[string]bool{}
	for _, item := range openItems(r) {
		asks[item.Lane] = asks[item.Lane] || !item.Decided
	}
	standings := map[string]Standing{}
	for _, l := range r.Lanes {
		standings[l.ID] = laneStanding(l, r.Status == event.Running, asks[l.ID])
	}
	return standings
}

func laneStanding(l event.LaneReport, loopRuns, asks bool) Standing {
	switch {
	case l.Status == event.LaneMerged, l.Status == event.LaneReady:
		return Standing(l.Status)
	case l.Cause == event.CauseDeclined:
		return Dropped
	case l.Cause == event.CauseNeeds:
		return HeldUp
	case asks && l.Cause != event.CauseStopped:
		return NeedsYou
	case loopRuns && l.Status == event.LanePending:
		return ToDo
	case loopRuns && (l.Status == event.LaneWorking || l.Status == event.LaneLanding):
		return AtWork
	}
	return Paused
}

func countStandings(r event.LoopReport) map[Standing]int {
	counts := map[Standing]int{}
	for _, standing := range LaneStandings(r) {
		counts[standing]++
	}
	return counts
}

// LoopStanding calls a loop failed only if no answer is wanted and more is left than a person dropped.
func LoopStanding(r event.LoopReport) Standing {
	counts := countStandings(r)
	switch {
	case r.Status != event.Failed:
	case counts[NeedsYou] > 0:
		return NeedsYou
	case counts[Dropped] > 0 && counts[Paused] == 0:
		return Ended
	}
	return Standing(r.Status)
}

// LaneTally is such as "5 merged, 3 need you". It is empty while a loop has no tasks yet.
func LaneTally(r event.LoopReport) string {
	if len(r.Lanes) == 0 && r.Status == event.Succeeded {
		return "no task was left to do"
	}
	counts := countStandings(r)
	order := []Standing{Standing(event.LaneMerged), Standing(event.LaneReady), AtWork, ToDo, NeedsYou, HeldUp, Paused, Dropped}
	var parts []string
	for _, standing := range slices.DeleteFunc(order, func(s Standing) bool { return counts[s] == 0 }) {
		words := string(standing)
		if standing == NeedsYou && counts[standing] > 1 {
			words = "need you"
		}
		parts = append(parts, fmt.Sprint(counts[standing], " ", words))
	}
	return strings.Join(parts, ", ")
}

// Obstacle is a loop's reason, unless that only counts its lanes as LaneTally does.
func Obstacle(r event.LoopReport) string {
	if r.ReasonIsTally {
		return ""
	}
	return r.Reason
}

// judgedCell is a lane's proof or review for a table.
func judgedCell[T ~string](verdict T, outdated bool) string {
	if outdated {
		return "outdated"
	}
	return cmp.Or(string(verdict), "-")
}

// IfUnanswered says what becomes of a run whose question nobody answers in time.
func IfUnanswered(q *event.QuestionAsked) string {
	switch {
	case q.Point != "", q.Kind == event.AskAccept:
		return "the run fails, and its work is kept"
	case q.Kind == event.AskPermission:
		return "this is refused, and the run goes on"
	case q.Kind == event.AskConfirm:
		return "that counts as no, and the run goes on"
	case q.Kind == event.AskReview:
		return "the run goes on as if you had approved"
	}
	return "the run goes on by its own judgment"
}
