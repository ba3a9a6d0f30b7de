package board

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/event"
)

// world drives a Coordinator on a real Board. Chance decides when each lane's step ends, and how.
type world struct {
	*rapid.T
	board       *Board
	coordinator *Coordinator
	underWay    map[string]LaneStep
	signals     Signals
}

func drawWorld(t *rapid.T) *world {
	started := &event.LoopStarted{
		Merge: rapid.SampledFrom([]event.MergeMode{event.MergeNone, event.MergeLocal}).Draw(t, "merge"),
		Setup: event.LoopSetup{Lanes: rapid.IntRange(1, 3).Draw(t, "lanes")},
	}
	for i := range rapid.IntRange(1, 7).Draw(t, "tasks") {
		task := event.Task{ID: fmt.Sprint("t", i), Paths: []string{rapid.SampledFrom([]string{"a", "b", "c", "d"}).Draw(t, "path")}}
		if need := rapid.IntRange(-3, i-1).Draw(t, "need"); need >= 0 {
			task.Needs = []string{fmt.Sprint("t", need)}
		}
		started.Tasks = append(started.Tasks, task)
	}
	w := &world{T: t, board: New("loop"), coordinator: NewCoordinator(), underWay: map[string]LaneStep{}}
	w.store(started)
	return w
}

func (w *world) store(bodies ...event.Body) {
	for _, body := range bodies {
		w.board.Apply(event.Event{Body: body})
	}
}

// endOneStep ends the step of some lane. After a stop it ends with nothing done.
func (w *world) endOneStep() {
	if len(w.underWay) == 0 {
		w.Fatal("the coordinator waits, and nothing is under way")
	}
	id := rapid.SampledFrom(slices.Sorted(maps.Keys(w.underWay))).Draw(w.T, "lane")
	lane := w.board.Lane(id)
	switch {
	case w.signals.Stopped:
	case rapid.IntRange(0, 9).Draw(w.T, "luck") == 9:
		w.store(lane.Blocked(event.CauseError, errors.New("bad luck")))
	case w.underWay[id] == Author:
		w.store(&event.LaneApproved{Lane: id, Commit: "approved"})
	default:
		w.store(lane.Merged("merged"))
	}
	delete(w.underWay, id)
	w.coordinator.Apply(LaneRested{id})
}

func (w *world) launch(l Launch) {
	if w.underWay[l.Lane] != "" || !w.board.Lane(l.Lane).IsDueFor(l.Step) {
		w.Fatalf("%v is launched while the lane is %s, with the step %q under way", l, w.board.Lane(l.Lane).Status, w.underWay[l.Lane])
	}
	alike := 0
	for _, step := range w.underWay {
		if step == l.Step {
			alike++
		}
	}
	view := w.board.View()
	if l.Step == Author && alike >= view.Slots || l.Step == Land && view.Serial && alike > 0 {
		w.Fatalf("%v is launched beside %v", l, w.underWay)
	}
	w.underWay[l.Lane] = l.Step
}

func (w *world) admit(step Admit) (admitted Admitted) {
	for _, id := range step.Picked {
		started := w.board.Start(&event.LaneStarted{Lane: id, LaneRun: "run-" + id})
		admitted.Changed = admitted.Changed || started != nil
		w.store(started...)
	}
	admitted.MayLand = step.Landing
	return admitted
}

// perform returns nil for a step that has no outcome.
func (w *world) perform(step Step) Outcome {
	switch step := step.(type) {
	case Plan:
		return Planned{OK: true}
	case Survey:
		w.coordinator.Apply(SurveyBegan{})
		view := w.board.View()
		if len(w.underWay) > 0 && rapid.Bool().Draw(w.T, "a step ends during the survey") {
			w.endOneStep()
		}
		if w.signals.Stopped {
			return CutOff{}
		}
		return Surveyed{view}
	case Admit:
		return w.admit(step)
	case Launch:
		w.launch(step)
		return Launched{}
	case Wait:
		w.endOneStep()
	case Drain:
		for !w.coordinator.Idle() {
			w.endOneStep()
		}
		return Drained{}
	case Renew:
		w.coordinator = NewCoordinator()
		w.signals.Renew = false
	case Finish:
		return Finished{}
	case End:
		last := w.board.End(Ending{Stopped: step.Stopped}, func(string) event.Receipt { return event.Receipt{} })
		w.store(last...)
		return Ended{OK: last != nil}
	}
	return nil
}

func TestWhateverTheTimingEachLaneIsWorkedOnceAndTheLoopEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		stopAt := rapid.IntRange(0, 200).Draw(t, "stop")
		renewAt := rapid.IntRange(0, 60).Draw(t, "renewal")
		for taken := 0; !w.board.Ended(); taken++ {
			if taken > 1000 {
				t.Fatal("the loop does not end")
			}
			w.signals.Stopped = taken >= stopAt
			w.signals.Renew = w.signals.Renew || taken == renewAt
			if outcome := w.perform(w.coordinator.Next(w.signals)); outcome != nil {
				w.coordinator.Apply(outcome)
			}
		}
		if step := w.coordinator.Next(w.signals); step != nil || len(w.underWay) > 0 {
			t.Fatalf("after the end, the next step is %T, and %v are under way", step, w.underWay)
		}
		for _, lane := range w.board.ended.Lanes {
			rested := lane.Status == event.LaneMerged || lane.Cause == event.CauseError || lane.Cause == event.CauseNeeds
			if !rested && !w.signals.Stopped {
				t.Fatalf("the loop ended with %s %s: %s", lane.ID, lane.Status, lane.Reason)
			}
		}
	})
}
