package board

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
)

// meaning is what an answer asks of a blocked lane.
type meaning int

const (
	instructs meaning = iota
	retries
	consents
	drops
)

func readAnswer(item event.InboxItem, answer string) meaning {
	switch word := strings.ToLower(strings.Trim(answer, " \t\r\n.!")); {
	case word == "skip", item.Cause == event.CauseSensitive && (word == "no" || word == "n"):
		return drops
	case item.Cause == event.CauseSensitive && slices.Contains([]string{"y", "yes", "ok", "approve", "merge"}, word):
		return consents
	case word == "retry":
		return retries
	}
	return instructs
}

// OpenItem finds the item that a name stands for: its own id, its lane's, or that of one of the lane's runs.
// Of a lane's items, the one that blocks it comes first.
func (b *Board) OpenItem(name string) (found event.InboxItem, ok bool) {
	for _, item := range b.inbox {
		named := strings.EqualFold(item.ID, name) || strings.EqualFold(item.Lane, name) || slices.Contains(b.byID[item.Lane].Runs, name)
		if named && !item.Closed && (!ok || !item.Decided) {
			found, ok = item, true
		}
	}
	return found, ok
}

// Answer makes the event for an answer to an item. It spells out an option that was chosen by its number or its name.
func Answer(item event.InboxItem, text string) event.ItemAnswered {
	if d := item.Decision; d != nil {
		for i, o := range d.Options {
			if text == strconv.Itoa(i+1) || strings.EqualFold(text, o.Name) {
				return event.ItemAnswered{Item: item.ID, Answer: fmt.Sprintf("On %q the choice is: %s", d.Question, o.Name)}
			}
		}
	}
	return event.ItemAnswered{Item: item.ID, Answer: text}
}

// Answered returns the events that follow from an answer. There are none for an item that is closed, so that an answer counts once.
func (b *Board) Answered(answer event.ItemAnswered) []event.Body {
	i := slices.IndexFunc(b.inbox, func(item event.InboxItem) bool { return item.ID == answer.Item && !item.Closed })
	if i < 0 {
		return nil
	}
	item := b.inbox[i]
	if item.Decided || readAnswer(item, answer.Answer) != drops {
		return []event.Body{&answer}
	}
	return []event.Body{&answer, &event.LaneEnded{
		Lane: item.Lane, Status: event.LaneSkipped, Cause: event.CauseDeclined, Commit: b.byID[item.Lane].Commit,
		Reason: "you dropped it: " + cmp.Or(item.Reason, string(item.Cause)),
	}}
}

func (b *Board) answered(body *event.ItemAnswered, at time.Time) {
	item := &b.inbox[slices.IndexFunc(b.inbox, func(item event.InboxItem) bool { return item.ID == body.Item })]
	item.Closed = true
	item.Answer = body.Answer
	if item.Decided {
		return
	}
	l := b.byID[item.Lane]
	passing := l.End.Passing
	b.reopen(l)
	switch readAnswer(*item, body.Answer) {
	case retries:
		if !passing && item.Cause != event.CauseSensitive {
			l.Answer = "Try again. The last attempt ended so: " + item.Reason
			l.AnsweredAt = at
		}
	case consents:
		l.consentedTo = l.Commit
	case instructs:
		l.Answer = body.Answer
		l.AnsweredAt = at
	}
}
