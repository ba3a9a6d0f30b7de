package prose

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// loopSteps lists what makes sense now for a loop. The first is the step to take, and there always is one.
func loopSteps(r event.LoopReport, areNotesCut bool) []Step {
	steps := slices.Concat(answerSteps(r), goOnSteps(r))
	if hasSpentItsBudget(r) { // no answer helps before there is money
		steps = slices.Concat(goOnSteps(r), answerSteps(r))
	}
	steps = append(steps, landedSteps(r)...)
	if areNotesCut {
		steps = append(steps, stepOf("read the caveats and findings in full", "board %s --notes", r.Loop))
	}
	if len(steps) == 0 {
		steps = []Step{{Why: "nothing to type: the loop has no work left"}}
	}
	return append(steps, reversingSteps(r)...)
}

func hasSpentItsBudget(r event.LoopReport) bool {
	isSpent := slices.ContainsFunc(r.Lanes, func(l event.LaneReport) bool { return l.Cause == event.CauseBudget })
	return isSpent && r.Status != event.Running && r.DailyUSD == 0
}

func answerSteps(r event.LoopReport) []Step {
	open := openItems(r)
	if len(open) == 0 {
		return nil
	}
	return []Step{
		stepOf("read what waits for you", "inbox %s", r.Loop),
		stepOf("answer one", "respond %s/%s ANSWER", r.Loop, open[0].ID),
	}
}

// goOnSteps are for a loop that has work left.
func goOnSteps(r event.LoopReport) []Step {
	switch {
	case r.Status == event.Running:
		return []Step{stepOf("follow it", "logs %s -f", r.Loop)}
	case r.Status == event.Succeeded:
		return nil
	case r.DailyUSD > 0:
		return []Step{stepOf("stand by again", "resume %s", r.Loop)}
	case hasSpentItsBudget(r):
		return []Step{stepOf("go on with a larger budget", "resume %s --max-cost %.0f", r.Loop, 2*r.MaxCostUSD+1)}
	case LoopStanding(r) == Ended:
		return nil
	}
	return []Step{stepOf("go on, and try again what may have passed", "resume %s", r.Loop)}
}

func landedSteps(r event.LoopReport) (steps []Step) {
	if len(lanesThatAre(r.Lanes, event.LaneMerged, event.LaneReady)) > 0 {
		steps = append(steps, stepOf("read what has landed", "diff %s", r.Loop))
	}
	if ready := lanesThatAre(r.Lanes, event.LaneReady); len(ready) > 0 && r.Merge == event.MergeNone {
		steps = append(steps, Step{"git merge " + ready[0].Branch, "take a change"})
	}
	return steps
}

// reversingSteps take back what a person has decided, so none of them is ever the step to take.
func reversingSteps(r event.LoopReport) []Step {
	wasSkipped := slices.ContainsFunc(r.Inbox, func(item event.InboxItem) bool { return strings.EqualFold(item.Answer, "skip") })
	switch {
	case r.Status == event.Running:
		return []Step{stepOf("stop it", "stop %s", r.Loop)}
	case wasSkipped && LoopStanding(r) == Ended:
		return []Step{stepOf("take up a lane that you dropped", "respond %s/LANE retry", r.Loop)}
	}
	return nil
}
