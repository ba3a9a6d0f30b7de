package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run"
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
		named := strings.EqualFold(item.ID, name) || strings.EqualFold(item.Lane, name) || slices.Contains(b.byID[item.Lane].runs, name)
		if named && !item.Closed && (!ok || !item.Decided) {
			found, ok = item, true
		}
	}
	return found, ok
}

// Answer spells out an option that was chosen by its number or its name.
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

// Send hands an answer to the process that drives a loop. It reports false if there is none.
func Send(ctx context.Context, s *store.Store, id string, answer event.ItemAnswered) (bool, error) {
	text, err := json.Marshal(answer)
	if err != nil {
		return false, err
	}
	return run.Send(ctx, s, id, store.Answer, string(text))
}

func decodeAnswer(text string) (answer event.ItemAnswered) {
	_ = json.Unmarshal([]byte(text), &answer) // other mail answers no item
	return answer
}

// eventsOf is empty for an item that is closed, so that an answer counts once.
func (b *Board) eventsOf(answer event.ItemAnswered) []event.Body {
	i := slices.IndexFunc(b.inbox, func(item event.InboxItem) bool { return item.ID == answer.Item && !item.Closed })
	if i < 0 {
		return nil
	}
	item := b.inbox[i]
	if item.Decided || readAnswer(item, answer.Answer) != drops {
		return []event.Body{&answer}
	}
	return []event.Body{&answer, &event.LaneEnded{
		Lane: item.Lane, Status: event.LaneSkipped, Cause: event.CauseDeclined, Commit: b.byID[item.Lane].commit,
		Reason: "you dropped it: " + cmp.Or(item.Reason, string(item.Cause)),
	}}
}

// Note keeps an answer to a decision that was taken already, and starts no work.
func Note(s *store.Store, id string, answer event.ItemAnswered) error {
	return atRest(s, id, func(l *Loop) error { return l.record(l.board.eventsOf(answer)...) })
}

// atRest writes to a loop that no process drives.
func atRest(s *store.Store, id string, write func(*Loop) error) error {
	writer, err := s.Claim(id)
	if err != nil {
		return err
	}
	defer writer.Close()
	l := newLoop(run.Host{Store: s}, Options{}, id)
	if l.board, err = Read(s, id); err != nil {
		return err
	}
	l.writer = writer
	return write(l)
}
