package board

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/lazy"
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
	switch word := plainly(answer); {
	case word == "skip", needsConsent(item) && (word == "no" || word == "n"):
		return drops
	case needsConsent(item) && slices.Contains([]string{"y", "yes", "ok", "approve", "merge"}, word):
		return consents
	case word == "retry":
		return retries
	}
	return instructs
}

func plainly(answer string) string { return strings.ToLower(strings.Trim(answer, " \t\r\n.!")) }

func needsConsent(item event.InboxItem) bool {
	return item.Cause == event.CauseSensitive || item.Cause == event.CauseUntrusted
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
	answer := event.ItemAnswered{Item: item.ID, Answer: text}
	words := strings.FieldsFunc(plainly(text), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	wantsItLanded := slices.Contains(landingWords, strings.Join(words, " "))
	switch {
	case item.ID == "":
		answer.FollowsUp = item.Lane
	case wantsItLanded && needsConsent(item):
		answer.Answer = "yes"
	case wantsItLanded:
		answer.Waives = true
		answer.Accepts = event.AcceptableKinds()
	case len(words) == 1 && words[0] == "accept", slices.Equal(words, []string{"accept", "it"}):
		answer.Accepts = event.AcceptableKinds()
	case len(words) > 1 && words[0] == "accept" && namesFindings(item, words[1:]):
		answer.Accepts = words[1:]
	}
	return answer
}

var landingWords = []string{"merge", "merge it", "land", "land it", "ship it"}

// CheckAnswer refuses, for a lane that has landed, a text that is only one of the words with which an item is answered, and so is no task.
func CheckAnswer(item event.InboxItem, text string) error {
	others := []string{"skip", "retry", "accept", "accept it", "y", "yes", "ok", "approve", "n", "no"}
	if item.ID == "" && slices.Contains(slices.Concat(landingWords, others), strings.Join(strings.Fields(plainly(text)), " ")) {
		return fmt.Errorf("%s has landed, and waits for no answer. Any other text becomes a task that follows it up", item.Lane)
	}
	return nil
}

var findingID = lazy.Regexp(`^f[0-9a-f]{6}$`)

// namesFindings tells "accept 3fa9c1" from "accept negative prices too". The item's reason has each finding's id.
func namesFindings(item event.InboxItem, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool {
		isID := findingID().MatchString(word) && strings.Contains(item.Reason, word)
		return !isID && !slices.Contains(event.AcceptableKinds(), word)
	})
}

// Answered returns the events that follow from an answer. There are none for an item that is closed, so that an answer counts once,
// unless it takes a dropped lane up again.
func (b *Board) Answered(answer event.ItemAnswered) []event.Body {
	if answer.FollowsUp != "" {
		return b.followUp(answer.FollowsUp, answer.Answer)
	}
	i := slices.IndexFunc(b.inbox, func(item event.InboxItem) bool { return item.ID == answer.Item })
	if i < 0 {
		return nil
	}
	item := b.inbox[i]
	goesOn := readAnswer(item, answer.Answer) != drops
	dropping, isDropped := b.droppedBy(b.byID[item.Lane])
	takesUp := goesOn && isDropped && dropping.ID == item.ID
	if item.Closed && !takesUp {
		return nil
	}
	if item.Decided || goesOn {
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
	l.Rounds = 0
	if body.Accepts != nil {
		l.Accepted = slices.Concat(l.Accepted, body.Accepts)
		l.Waived = l.Waived || body.Waives
		l.waiverIsNew = true
		return
	}
	switch readAnswer(*item, body.Answer) {
	case retries:
		if !passing && !needsConsent(*item) {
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
