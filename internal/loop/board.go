package loop

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/schedule"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/journal/traceparent"
)

// Board is a loop, as far as its events go. Folding them decides nothing and does no I/O.
type Board struct {
	ID      string
	Started *event.LoopStarted
	Setup   event.LoopSetup

	began time.Time
	seq   int64
	// ended is set from the loop's end until it is resumed.
	ended   *event.LoopEnded
	endedAt int64
	// span is the trace context of this stretch of the loop.
	span  string
	lanes []*lane
	byID  map[string]*lane
	inbox []event.InboxItem
	// planners are the planner's runs. The last is under way while planning is set.
	planners []string
	planning *event.PlannerStarted
	// broken holds, for each commit of main whose state is known, what fails there that passed at the start.
	broken map[string][]string
	// merges are the ids of the lanes that have merged, in that order.
	merges   []string
	released bool
	// obstacle is what keeps a loop on a cluster from starting lanes.
	obstacle string
	stopping bool
}

// lane is one task. Its slices are only ever replaced or appended to, so a copy is safe to read.
type lane struct {
	event.Task
	status event.LaneStatus
	// runs are all that it has had. run is the one to go on with, or empty when a new one is due.
	runs      []string
	run, base string
	// handover is why that run is not the first.
	handover *event.LaneHandedOver
	rebases  int
	salvaged bool
	// conflicted is set while it is parked, or just answered, for not fitting main.
	conflicted bool
	claimed    []string
	// decided counts the run's decisions that are in the inbox.
	decided int

	// commit is the approved one; consent, the one that a person let through although it is sensitive.
	commit, consent string
	merging         *event.LaneMerging
	pull            *event.LanePublished
	end             *event.LaneEnded
	// answer is what a person said to the author, until it has been dealt with.
	answer     string
	answeredAt time.Time
}

func (l *lane) branch() string { return "tenon/" + l.ID }

// omitted tasks are no lanes. They are on the board for those that need them.
func (l *lane) omitted() bool { return l.Done || l.Cuttable }

func (l *lane) lastRun() string {
	if len(l.runs) == 0 {
		return ""
	}
	return l.runs[len(l.runs)-1]
}

func (l *lane) paths() []string {
	if len(l.Paths) == 0 {
		return []string{"."}
	}
	return l.Paths
}

// Read folds a stored loop.
func Read(s *store.Store, id string) (*Board, error) {
	b := &Board{ID: id}
	err := b.readOn(s)
	if err == nil && b.Started == nil {
		err = fmt.Errorf("%s is not a loop: %w", id, store.ErrMissing)
	}
	return b, err
}

func (b *Board) readOn(s *store.Store) error {
	return s.Each(b.ID, b.seq, func(r store.Record) error {
		if unknown, ok := r.Event.Body.(*event.Unknown); ok {
			return fmt.Errorf("loop %s has a %q event, which a later tenon wrote; upgrade to read it", b.ID, unknown.Name)
		}
		b.apply(r.Event)
		return nil
	})
}

func (b *Board) apply(e event.Event) {
	b.seq = e.Seq
	switch body := e.Body.(type) {
	case *event.LoopStarted:
		b.Started = body
		b.Setup = body.Setup
		b.began = e.Time
		b.byID = map[string]*lane{}
		b.broken = map[string][]string{body.Base: nil}
		b.setTasks(body.Tasks)
		b.span = traceparent.Of(b.Setup.Traceparent, b.ID, b.began, e.Seq)
	case *event.LoopResumed:
		b.resumed(body)
		b.span = traceparent.Of(b.Setup.Traceparent, b.ID, b.began, e.Seq)
	case *event.LoopEnded:
		b.ended = body
		b.endedAt = e.Seq
	case *event.PlannerStarted:
		b.planners = append(b.planners, body.PlannerRun)
		b.planning = body
	case *event.LoopPlanned:
		b.planning = nil
		b.setTasks(body.Tasks)
	case *event.MainChecked:
		b.broken[body.Commit] = body.Broken
		if len(body.Broken) == 0 {
			b.mainIsGreen()
		}
	case *event.LoopHeld:
		b.obstacle = body.Reason
		b.stopping = b.stopping || body.Stopping
	case *event.LoopReleased:
		b.released = true
	case *event.ItemAnswered:
		b.answered(body, e.Time)
	default:
		b.applyToLane(e)
	}
}

func (b *Board) setTasks(tasks []event.Task) {
	old := b.byID
	b.lanes = nil
	b.byID = map[string]*lane{}
	for _, task := range tasks {
		l := old[task.ID]
		if l == nil {
			l = &lane{status: event.LanePending}
		}
		l.Task, b.lanes, b.byID[task.ID] = task, append(b.lanes, l), l
	}
}

func (b *Board) tasks() (tasks []event.Task) {
	for _, l := range b.lanes {
		tasks = append(tasks, l.Task)
	}
	return tasks
}

// snapshot returns a copy of every lane.
func (b *Board) snapshot() (lanes []lane) {
	for _, l := range b.lanes {
		lanes = append(lanes, *l)
	}
	return lanes
}

// resumed gives another try to what the operator may have mended. After a crash nothing was mended.
func (b *Board) resumed(body *event.LoopResumed) {
	for _, l := range b.lanes {
		if b.ended != nil && l.status == event.LaneBlocked && l.end.Passing {
			b.reopen(l)
		}
	}
	maps.DeleteFunc(b.broken, func(_ string, broken []string) bool { return b.ended != nil && len(broken) > 0 })
	b.Setup = body.Setup
	b.ended = nil
	b.endedAt = 0
	b.obstacle = ""
	b.stopping = false
}

func (b *Board) reopen(l *lane) {
	l.status = event.LanePending
	l.end = nil
	for i, item := range b.inbox {
		b.inbox[i].Closed = item.Closed || item.Lane == l.ID && !item.Decided
	}
}

func (b *Board) answered(body *event.ItemAnswered, at time.Time) {
	item := &b.inbox[slices.IndexFunc(b.inbox, func(item event.InboxItem) bool { return item.ID == body.Item })]
	item.Closed = true
	item.Answer = body.Answer
	if item.Decided {
		return
	}
	l := b.byID[item.Lane]
	passing := l.end.Passing
	b.reopen(l)
	switch readAnswer(*item, body.Answer) {
	case retries:
		if !passing && item.Cause != event.CauseSensitive {
			l.answer = "Try again. The last attempt ended so: " + item.Reason
			l.answeredAt = at
		}
	case consents:
		l.consent = l.commit
	case instructs:
		l.answer = body.Answer
		l.answeredAt = at
	}
}

func (b *Board) applyToLane(e event.Event) {
	switch body := e.Body.(type) {
	case *event.LaneStarted:
		l := b.byID[body.Lane]
		if l.run != body.LaneRun {
			l.runs = append(l.runs, body.LaneRun)
			l.decided = 0
		}
		l.status = event.LaneWorking
		l.run = body.LaneRun
		l.base = body.Base
		if body.Work != nil {
			edited := *l.handover
			edited.Work = *body.Work
			l.handover = &edited
		}
	case *event.LaneClaimed:
		l := b.byID[body.Lane]
		l.claimed = append(l.claimed, body.Paths...)
	case *event.LaneApproved:
		l := b.byID[body.Lane]
		l.status = event.LaneLanding
		l.commit = body.Commit
		l.answer = ""
	case *event.LaneHandedOver:
		l := b.byID[body.Lane]
		l.status = event.LanePending
		l.handover = body
		l.run = ""
		l.commit = ""
		l.merging = nil
		l.answer = ""
		l.claimed = nil
		l.conflicted = false
		if body.Why == event.Reverted {
			l.pull = nil
		}
		l.salvaged = l.salvaged || body.Why == event.Salvage
		if body.Why == event.Rebase {
			l.rebases++
		}
	case *event.LaneMerging:
		b.byID[body.Lane].merging = body
	case *event.LanePublished:
		b.byID[body.Lane].pull = body
	case *event.LaneDecided:
		b.byID[body.Lane].decided++
		b.file(event.InboxItem{Lane: body.Lane, Filed: e.Time, Cause: event.CauseDecision, Decision: &body.Decision, Decided: true})
	case *event.LaneEnded:
		l := b.byID[body.Lane]
		l.conflicted = body.Cause == event.CauseConflict
		if body.Status == event.LaneMerged {
			b.merges = append(b.merges, l.ID)
		}
		l.status = body.Status
		l.end = body
		l.answer = ""
		if body.Status == event.LaneBlocked {
			b.file(event.InboxItem{Lane: l.ID, Filed: e.Time, Cause: body.Cause, Reason: body.Reason, Decision: body.Decision})
		}
	}
}

// mainIsGreen makes the fixes that failed needless.
func (b *Board) mainIsGreen() {
	for _, l := range b.lanes {
		if l.fixesMain() && l.status == event.LaneBlocked {
			end := l.end
			b.reopen(l)
			l.Done = true
			l.end = end
		}
	}
}

func (b *Board) file(item event.InboxItem) {
	item.ID = fmt.Sprint("D-", len(b.inbox)+1)
	b.inbox = append(b.inbox, item)
}

// next asks the scheduler.
func (b *Board) next() (start []string, waits []schedule.Wait) {
	return schedule.Next(b.scheduled(), b.Setup.Lanes)
}

// scheduled lets a fix of main share the tree with all, since the lanes that hold paths are waiting for it.
func (b *Board) scheduled() (tasks []schedule.Task) {
	statuses := map[event.LaneStatus]schedule.Status{
		event.LaneWorking: schedule.Running, event.LaneLanding: schedule.Landing,
		event.LaneReady: schedule.Done, event.LaneMerged: schedule.Done, event.LaneBlocked: schedule.Failed, event.LaneSkipped: schedule.Failed,
	}
	for _, l := range b.lanes {
		t := schedule.Task{ID: l.ID, Needs: l.Needs, Paths: slices.Concat(l.paths(), l.claimed), Locks: l.Locks, Status: statuses[l.status]}
		switch {
		case l.Done:
			t.Status = schedule.Done
		case l.Cuttable:
			t.Status = schedule.Failed
		case l.fixesMain():
			t.Paths = nil
		}
		tasks = append(tasks, t)
	}
	return tasks
}

// claimable returns the files that no other lane holds.
func (b *Board) claimable(id string, files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return slices.ContainsFunc(b.lanes, func(other *lane) bool {
			holds := other.ID != id && (other.status == event.LaneWorking || other.status == event.LaneLanding)
			return holds && slices.ContainsFunc(slices.Concat(other.paths(), other.claimed), func(path string) bool { return schedule.Overlap(path, file) })
		})
	})
}

// budget is the whole loop's.
func (b *Board) budget() float64 {
	if !b.Setup.PerTask {
		return b.Setup.MaxCostUSD
	}
	return b.Setup.MaxCostUSD * float64(max(1, len(slices.DeleteFunc(slices.Clone(b.lanes), (*lane).omitted))))
}

// Runs lists every run that the loop has named.
func (b *Board) Runs() []string {
	runs := slices.Clone(b.planners)
	for _, l := range b.lanes {
		runs = append(runs, l.runs...)
	}
	return runs
}

// EndedAt is the seq of the loop's end, or 0 if it has not ended or has been resumed since.
func (b *Board) EndedAt() int64 { return b.endedAt }
