package engine

import (
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/schedule"
)

// laneRules makes some of the random runs a loop's.
func (w *chaos) laneRules() *event.LaneRules {
	if !w.chance(30) {
		return nil
	}
	return &event.LaneRules{
		Task: "t1", Paths: pick(w.dice, []string{"."}, []string{"a.go", "b.go"}, []string{"a.go"}),
		Kind: pick(w.dice, event.TaskKinds()...), TDD: w.chance(25), Decides: w.chance(50),
	}
}

func (w *chaos) checkLane(s *sim, effect Effect) event.Body {
	switch e := effect.(type) {
	case Claim:
		return &event.PathsClaimed{Tree: s.state.Tree(), Granted: w.some(20, e.Paths...)}
	case CheckRed:
		return &event.RedChecked{Tree: e.Tree, Failing: w.some(50, "TestCart", "TestOther")}
	default:
		return &event.TutorialRun{Tree: s.state.Tree(), By: effect.(RunTutorial).By, Failure: pick(w.dice, "", "", "A step failed.")}
	}
}

// keptToItsLane holds a run that succeeds to its paths and, for a tutorial, to a good run of its last tree.
func (a *audit) keptToItsLane(r event.Receipt) {
	if a.lane == nil || len(r.Files) == 0 {
		return
	}
	for _, file := range r.Files {
		a.require(schedule.Covers(a.lane.Paths, file) || slices.Contains(a.claimed, file), "the run succeeded with a change to %s", file)
	}
	a.require(a.lane.Kind != event.TutorialTask || slices.Contains(a.followed, r.Tree), "the run succeeded with a tutorial that did not run")
}
