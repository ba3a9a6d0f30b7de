package board

import (
	"errors"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/schedule"
)

// View is what a Coordinator needs to know of a loop.
type View struct {
	Tasks []schedule.Task
	// Slots is how many lanes may be at work at once.
	Slots int
	// Serial is set when the coordinator must have lanes land one at a time.
	Serial bool
}

// View is empty for a loop that is stopping.
func (b *Board) View() View {
	if b.Stopping {
		return View{}
	}
	return View{Tasks: b.scheduled(), Slots: b.Setup.Lanes, Serial: b.Started.Merge == event.MergeLocal || b.Started.Merge == event.MergePRAuto}
}

func scheduleStatus(status event.LaneStatus) schedule.Status {
	switch status {
	case event.LaneWorking:
		return schedule.Running
	case event.LaneLanding:
		return schedule.Landing
	case event.LaneReady, event.LaneMerged:
		return schedule.Done
	case event.LaneBlocked, event.LaneSkipped:
		return schedule.Failed
	}
	return schedule.Pending
}

func (b *Board) scheduled() []schedule.Task {
	tasks := make([]schedule.Task, len(b.lanes))
	for i, l := range b.lanes {
		t := schedule.Task{ID: l.ID, Needs: l.Needs, Paths: l.heldPaths(), Locks: l.Locks, Status: scheduleStatus(l.Status)}
		switch {
		case l.Done:
			t.Status = schedule.Done
		case l.Cuttable:
			t.Status = schedule.Failed
		case l.FixesMain():
			t.Paths = nil // it shares the tree with all, since the lanes that own paths are waiting for it
		}
		tasks[i] = t
	}
	return tasks
}

// next asks the scheduler which lanes may start, and why the others wait.
func (b *Board) next() (start []string, waits []schedule.Wait) {
	return schedule.Next(b.scheduled(), b.Setup.Lanes)
}

// starts asks only which lanes may start, which is quicker in a long backlog.
func (b *Board) starts() []string { return schedule.Starts(b.scheduled(), b.Setup.Lanes) }

// MayPass reports whether a lane may start or land in spite of an obstacle. Only its fix gets past a red main,
// and main's CI holds back only new lanes.
func (l Lane) MayPass(obstacle error) bool {
	isBegun := len(l.Runs) > 0 || l.Pull != nil
	return obstacle == nil || errors.Is(obstacle, ErrRedMain) && l.FixesMain() || errors.Is(obstacle, ErrMainsCI) && isBegun
}

// Pick returns the first of the wanted lanes that may start now. There is none once a lane has merged beyond the given
// count, since the commit of main that the caller would start it from is then too old.
func (b *Board) Pick(wanted []string, merges int, obstacle error) (Lane, bool) {
	if len(b.merges) != merges {
		return Lane{}, false
	}
	for _, id := range b.starts() {
		l := b.Lane(id)
		awaitsPlanner := b.Started.Watches && len(l.Paths) == 0
		if slices.Contains(wanted, id) && l.MayPass(obstacle) && !awaitsPlanner {
			return l, true
		}
	}
	return Lane{}, false
}

// Start returns the event unless the lane may no longer start, as when another has claimed one of its files meanwhile.
func (b *Board) Start(started *event.LaneStarted) []event.Body {
	if !slices.Contains(b.starts(), started.Lane) {
		return nil
	}
	return []event.Body{started}
}

// ReadyNeeds returns the lanes that this one needs and that are not merged, on whose branches it is stacked.
func (b *Board) ReadyNeeds(of Lane) (ready []Lane) {
	for _, id := range of.Needs {
		if need := b.Lane(id); need.Status == event.LaneReady {
			ready = append(ready, need)
		}
	}
	return ready
}

// Claimable returns those of the files that no other lane at work owns.
func (b *Board) Claimable(id string, files []string) []string {
	var held schedule.Holdings
	for _, other := range b.lanes {
		if other.ID != id && (other.Status == event.LaneWorking || other.Status == event.LaneLanding) {
			held.Add(schedule.Task{ID: other.ID, Paths: other.heldPaths()})
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return held.Conflict(schedule.Task{Paths: []string{file}}) != "" })
}

// Forecast is what a loop would do first.
type Forecast struct {
	Start []string `json:"start"`
	Wait  []Delay  `json:"wait"`
	// Plan names what the planner would be asked about first, and so what may turn out otherwise.
	Plan []string `json:"plan"`
	// MaxCostUSD and CeilingUSD are as in the loop's report.
	MaxCostUSD float64 `json:"max_cost_usd"`
	CeilingUSD float64 `json:"ceiling_usd,omitempty"`
}

// Delay says why a task would not start.
type Delay struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// Forecast says what a loop that has just started would do first.
func (b *Board) Forecast() Forecast {
	start, waits := b.next()
	f := Forecast{Start: append([]string{}, start...), Wait: []Delay{}, Plan: []string{}, MaxCostUSD: b.Budget(), CeilingUSD: b.Setup.CeilingUSD}
	for _, w := range waits {
		f.Wait = append(f.Wait, Delay{w.ID, w.Reason})
	}
	for _, l := range b.lanes {
		switch {
		case l.Done:
			f.Wait = append(f.Wait, Delay{l.ID, "it is done"})
		case l.Cuttable:
			f.Wait = append(f.Wait, Delay{l.ID, "it is cuttable, and runs only with --cuttable"})
		case len(l.Paths) == 0:
			f.Plan = append(f.Plan, l.ID)
		}
	}
	if b.Started.Goal != "" {
		f.Plan = append(f.Plan, "the goal")
	}
	return f
}
