// Package board holds a loop's rules. Like the engine, it touches no clock, disk or network.
//
// A Board is the fold of a loop's events. Its methods, and those of its Lanes, say what follows from how things stand,
// as events for the caller to store. A Coordinator says in which order the loop's steps are taken. Package loop performs
// the steps, on one machine or for a cluster.
package board

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/traceparent"
)

// Board is a loop, as far as its events go.
type Board struct {
	ID string
	// Started is nil until the first event.
	Started *event.LoopStarted
	Setup   event.LoopSetup
	// Span is the trace context of this stretch of the loop.
	Span string
	// Planning is the planner's run that is under way, or nil.
	Planning *event.PlannerStarted
	// Obstacle is what keeps a cluster's loop from starting lanes, and Stopping is set once it has been told to stop.
	Obstacle string
	Stopping bool

	// Day is the newest of a loop that stands by.
	Day event.DayBegan

	began time.Time
	// ended is set from the loop's end until it is resumed, and endedAt is its seq.
	ended   *event.LoopEnded
	endedAt int64
	lanes   []*Lane
	byID    map[string]*Lane
	inbox   []event.InboxItem
	// planners are the ids of the planner's runs.
	planners []string
	// broken holds, for each commit of main that has been checked, what fails there that passed at the start.
	broken map[string][]string
	// merges are the ids of the lanes that have merged, in that order.
	merges   []string
	released bool
}

// New returns the board of a loop that has no event yet.
func New(id string) *Board { return &Board{ID: id} }

// Apply folds an event in, and decides nothing.
func (b *Board) Apply(e event.Event) {
	switch body := e.Body.(type) {
	case *event.LoopStarted:
		b.Started = body
		b.Setup = body.Setup
		b.began = e.Time
		b.broken = map[string][]string{body.Base: nil}
		b.setTasks(body.Tasks)
		b.Span = traceparent.Of(b.Setup.Traceparent, b.ID, b.began, e.Seq)
	case *event.LoopResumed:
		b.resumed(body)
		b.Span = traceparent.Of(b.Setup.Traceparent, b.ID, b.began, e.Seq)
	case *event.LoopEnded:
		b.ended = body
		b.endedAt = e.Seq
	case *event.PlannerStarted:
		b.planners = append(b.planners, body.PlannerRun)
		b.Planning = body
	case *event.LoopPlanned:
		b.Planning = nil
		b.setTasks(body.Tasks)
	case *event.MainChecked:
		b.broken[body.Commit] = body.Broken
		if len(body.Broken) == 0 {
			b.dropFailedFixes()
		}
	case *event.LoopHeld:
		b.Obstacle = body.Reason
		b.Stopping = b.Stopping || body.Stopping
	case *event.LoopReleased:
		b.released = true
	case *event.DayBegan:
		b.dayBegan(body)
	case *event.ItemAnswered:
		b.answered(body, e.Time)
	default:
		b.applyToLane(e)
	}
}

// setTasks keeps the state of each lane that is there already.
func (b *Board) setTasks(tasks []event.Task) {
	old := b.byID
	b.lanes = nil
	b.byID = map[string]*Lane{}
	for _, task := range tasks {
		l := old[task.ID]
		if l == nil {
			l = &Lane{Status: event.LanePending}
		}
		l.Task = task
		b.lanes = append(b.lanes, l)
		b.byID[task.ID] = l
	}
}

// resumed gives another try to what the operator may have mended since the loop ended. After a crash nothing was mended.
func (b *Board) resumed(body *event.LoopResumed) {
	if b.ended != nil {
		b.reopenWhere(func(end *event.LaneEnded) bool { return end.Passing || slices.Contains(body.Reopens, end.Cause) })
		maps.DeleteFunc(b.broken, func(_ string, broken []string) bool { return len(broken) > 0 })
	}
	b.Setup = body.Setup
	b.ended = nil
	b.endedAt = 0
	b.Obstacle = ""
	b.Stopping = false
}

// Resumed returns the event with which the loop goes on under that setup.
func (b *Board) Resumed(setup event.LoopSetup) *event.LoopResumed {
	resumed := &event.LoopResumed{Setup: setup}
	hasChanged := func(key string) bool { return setup.Flags[key] != b.Setup.Flags[key] }
	if hasChanged("require") || hasChanged("accept") {
		resumed.Reopens = append(resumed.Reopens, event.CauseProof)
	}
	return resumed
}

// HasWorkToResume reports whether a plain resume would start a lane, go on with one or try one again.
func (b *Board) HasWorkToResume() bool {
	return len(b.starts()) > 0 || slices.ContainsFunc(b.lanes, func(l *Lane) bool {
		return l.Status == event.LaneWorking || l.Status == event.LaneLanding || l.Status == event.LaneBlocked && l.End.Passing
	})
}

func (b *Board) reopenWhere(mayGoOn func(*event.LaneEnded) bool) {
	for _, l := range b.lanes {
		if l.Status == event.LaneBlocked && mayGoOn(l.End) {
			b.reopen(l)
		}
	}
}

// reopen makes a blocked lane pending again, and closes the inbox item that blocked it.
func (b *Board) reopen(l *Lane) {
	l.Status = event.LanePending
	l.End = nil
	for i, item := range b.inbox {
		if item.Lane == l.ID && !item.Decided {
			b.inbox[i].Closed = true
		}
	}
}

func (b *Board) applyToLane(e event.Event) {
	switch body := e.Body.(type) {
	case *event.LaneStarted:
		b.byID[body.Lane].started(body)
	case *event.LaneClaimed:
		l := b.byID[body.Lane]
		l.claimed = append(l.claimed, body.Paths...)
	case *event.LaneApproved:
		l := b.byID[body.Lane]
		l.Status = event.LaneLanding
		l.Commit = body.Commit
		l.Answer = ""
		l.waiverIsNew = false
		if !l.Adopted {
			l.OwnCommit = body.Commit
		}
	case *event.LaneAdopted:
		b.byID[body.Lane].adopted(body)
	case *event.LanePushing:
		b.byID[body.Lane].Pushing = body
	case *event.LanePushed:
		l := b.byID[body.Lane]
		l.Head = body.Commit
		l.pushed = l.Commit
	case *event.LaneWaiting:
		b.byID[body.Lane].WaitsFor = body.Reason
	case *event.LaneHandedOver:
		b.byID[body.Lane].handedOver(body)
	case *event.LaneMerging:
		b.byID[body.Lane].Merging = body
	case *event.LanePublished:
		b.byID[body.Lane].published(body)
	case *event.LaneDecided:
		b.byID[body.Lane].decisionsFiled++
		b.addToInbox(event.InboxItem{Lane: body.Lane, Filed: e.Time, Cause: event.CauseDecision, Decision: &body.Decision, Decided: true})
	case *event.LaneEnded:
		b.laneEnded(body, e.Time)
	}
}

func (b *Board) laneEnded(end *event.LaneEnded, at time.Time) {
	l := b.byID[end.Lane]
	l.Status = end.Status
	l.End = end
	l.Answer = ""
	l.WaitsFor = ""
	l.waiverIsNew = false
	l.conflicted = end.Cause == event.CauseConflict
	switch end.Status {
	case event.LaneMerged:
		b.merges = append(b.merges, l.ID)
	case event.LaneBlocked:
		b.addToInbox(event.InboxItem{Lane: l.ID, Filed: at, Cause: end.Cause, Reason: end.Reason, Decision: end.Decision})
	}
}

func (b *Board) addToInbox(item event.InboxItem) {
	item.ID = fmt.Sprint("D-", len(b.inbox)+1)
	b.inbox = append(b.inbox, item)
}

// Lane returns a copy of a lane as it now stands.
func (b *Board) Lane(id string) Lane { return *b.byID[id] }

// Lanes returns a copy of each lane that is to be worked, in order.
func (b *Board) Lanes() (lanes []Lane) {
	for _, l := range b.lanes {
		if !l.omitted() {
			lanes = append(lanes, *l)
		}
	}
	return lanes
}

// Tasks returns all the tasks, those too that are done or cut.
func (b *Board) Tasks() (tasks []event.Task) {
	for _, l := range b.lanes {
		tasks = append(tasks, l.Task)
	}
	return tasks
}

// Runs lists every run that the loop has named.
func (b *Board) Runs() []string {
	runs := slices.Clone(b.planners)
	for _, l := range b.lanes {
		runs = append(runs, l.Runs...)
	}
	return runs
}

// Ended reports whether the loop has ended, and has not been resumed since.
func (b *Board) Ended() bool { return b.ended != nil }

// EndedAt is the seq of the loop's end, or 0 unless it has Ended.
func (b *Board) EndedAt() int64 { return b.endedAt }
