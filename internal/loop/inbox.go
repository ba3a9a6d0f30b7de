package loop

import (
	"context"
	"encoding/json"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
)

// Answer gives a loop the answer to an item of its inbox, and reports whether a process that drives the loop took it.
// If there is none, it calls resume, or only stores an answer to a decision that was taken already.
func Answer(ctx context.Context, s *store.Store, id string, item event.InboxItem, text string, resume func(event.ItemAnswered) error) (taken bool, err error) {
	answer := board.Answer(item, text)
	encoded, err := json.Marshal(answer)
	if err != nil {
		return false, err
	}
	return journal.Deliver(ctx, s, id, store.Mail{Kind: store.Answer, Text: string(encoded)}, func() error {
		if item.Decided {
			return remark(s, id, answer)
		}
		return resume(answer)
	})
}

// remark stores an answer and starts no work.
func remark(s *store.Store, id string, answer event.ItemAnswered) error {
	led, err := claimLedger(s, id)
	if err != nil {
		return err
	}
	defer led.close()
	return led.amend(led.board.Answered(answer)...)
}

// takeMail stores the events of an answer, and removes its mail. Any other mail is only removed.
func (l *ledger) takeMail(m store.Mail) error {
	var answer event.ItemAnswered
	_ = json.Unmarshal([]byte(m.Text), &answer) // other mail then answers no item
	return l.decide(func(b *board.Board) []event.Body { return b.Answered(answer) }, m.ID)
}
