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

// ItemFor finds what words to that name would answer: an open item, the item by which a lane was dropped, which they take up
// again, or for a lane that has landed an item with no id, whose answer becomes a follow-up.
func (b *Board) ItemFor(name string) (item event.InboxItem, found bool) {
	if item, found := b.OpenItem(name); found {
		return item, true
	}
	for _, l := range b.lanes {
		switch {
		case !strings.EqualFold(l.ID, name) && !slices.Contains(l.Runs, name):
		case l.Landed():
			return event.InboxItem{Lane: l.ID}, true
		default:
			return b.droppedBy(l)
		}
	}
	return item, false
}

// Hears reports whether a lane that is not blocked would act on a message: as it is at work, has landed, or was dropped by an answer.
func (b *Board) Hears(id string) bool {
	l := b.byID[id]
	if l.Status == event.LaneSkipped {
		_, isDropped := b.droppedBy(l)
		return isDropped
	}
	return l.Landed() || l.Status == event.LaneWorking && !b.Ended()
}

// droppedBy returns the item in answer to which a person dropped the lane, while it stays dropped.
func (b *Board) droppedBy(l *Lane) (item event.InboxItem, found bool) {
	for _, each := range b.inbox {
		if each.Lane == l.ID && !each.Decided {
			item = each
		}
	}
	return item, l.Status == event.LaneSkipped && readAnswer(item, item.Answer) == drops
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
