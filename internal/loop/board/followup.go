package board

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// followUpPrefix begins the id of a follow-up, as it does that of a fix. No backlog's id can.
const followUpPrefix = "_"

// isLoopsOwn reports whether the loop added the lane, so that no source has it.
func (l Lane) isLoopsOwn() bool { return strings.HasPrefix(l.ID, followUpPrefix) }

// LandedLane finds the lane that has landed and goes by that name: its own id, or that of one of its runs.
func (b *Board) LandedLane(name string) (id string, found bool) {
	for _, l := range b.lanes {
		if l.Landed() && (strings.EqualFold(l.ID, name) || slices.Contains(l.Runs, name)) {
			return l.ID, true
		}
	}
	return "", false
}

// followUp adds a task that goes on from a lane which has landed. It may change any path, as nobody has planned it.
func (b *Board) followUp(lane, text string) []event.Body {
	before := b.byID[lane]
	title, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	task := event.Task{
		Title: title,
		Spec:  strings.TrimSpace(fmt.Sprintf("%s\n\nThis follows up on a task that is done already, %s: %s\n%s", rest, before.ID, before.Title, before.Spec)),
		Paths: []string{"."},
		Needs: []string{before.ID},
		Locks: before.Locks,
		Kind:  event.AnyTask,
	}
	for n := 2; task.ID == "" || b.byID[task.ID] != nil; n++ {
		task.ID = fmt.Sprint(followUpPrefix, strings.TrimPrefix(before.ID, followUpPrefix), "-", n)
	}
	return []event.Body{&event.LoopPlanned{Tasks: append(b.Tasks(), task)}}
}
