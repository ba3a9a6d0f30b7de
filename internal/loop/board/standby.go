package board

import (
	"reflect"
	"slices"

	"github.com/tenon/tenon/event"
)

// Take returns the event that brings the board in line with its source, which has those tasks now, or none if it is.
// A task that has been begun stays as it is, so that none is taken twice. One that waits and is gone from the source is dropped.
func (b *Board) Take(source []event.Task) []event.Body {
	tasks := b.Tasks()
	for i, l := range b.lanes {
		if !l.isUntouched() || l.isLoopsOwn() {
			continue
		}
		at := slices.IndexFunc(source, func(t event.Task) bool { return t.ID == l.ID })
		switch {
		case at < 0:
			tasks[i].Done = true
		case Fingerprint(source[at]) != Fingerprint(l.Task):
			tasks[i] = source[at]
		default:
			tasks[i].Done = source[at].Done // the planner may have given it paths
		}
	}
	for _, task := range source {
		if b.byID[task.ID] == nil {
			tasks = append(tasks, task)
		}
	}
	if reflect.DeepEqual(tasks, b.Tasks()) {
		return nil
	}
	return []event.Body{&event.LoopPlanned{Tasks: tasks}}
}

// dayBegan gives another try, once a day, to what may have passed meanwhile, such as the end of yesterday's budget.
func (b *Board) dayBegan(e *event.DayBegan) {
	if b.Day.Day != "" && b.Day.Day != e.Day {
		b.reopenWhere(func(end *event.LaneEnded) bool { return end.Passing })
	}
	b.Day = *e
}

// WithoutPlan returns the event that gives the whole tree to each task that has no paths, so that they are worked one at a time.
func (b *Board) WithoutPlan() []event.Body {
	tasks := b.Tasks()
	for i, task := range tasks {
		if len(task.Paths) == 0 {
			tasks[i].Paths = []string{"."}
		}
	}
	return []event.Body{&event.LoopPlanned{Tasks: tasks}}
}

// WouldTake reports whether Take would give the board that task of the source's, or a new text for it.
func (b *Board) WouldTake(source []event.Task, id string) bool {
	l := b.byID[id]
	task := source[slices.IndexFunc(source, func(t event.Task) bool { return t.ID == id })]
	return l == nil || l.isUntouched() && Fingerprint(task) != Fingerprint(l.Task)
}

func (l *Lane) isUntouched() bool {
	return l.Status == event.LanePending && len(l.Runs) == 0 && l.Pull == nil
}
