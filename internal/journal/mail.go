package journal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
)

const (
	// ownerPatience is how long another process may take to act on mail.
	ownerPatience = 30 * time.Second
	pollInterval  = 10 * time.Millisecond
)

var errNoReaction = errors.New("has not reacted")

// MailDue is signalled while mail waits for this writer. It and Mail may be used on any goroutine.
func (w *Writer) MailDue() <-chan struct{} { return w.claim.MailDue() }

// Mail returns what is waiting, oldest first.
func (w *Writer) Mail() ([]store.Mail, error) { return w.claim.Mail() }

// TakeMail has the next Flush remove a piece of mail, by which its sender learns that it has arrived.
func (w *Writer) TakeMail(m store.Mail) { w.takenMail = append(w.takenMail, m.ID) }

// Input is the event by which a run takes in a message or an answer.
func Input(m store.Mail) event.Body {
	if m.Kind == store.Answer {
		return &event.QuestionAnswered{Answer: m.Text}
	}
	return &event.MessageReceived{Text: m.Text}
}

// Send hands mail to the process that drives a run or a loop, and waits until it is taken.
// It reports false, and leaves nothing behind, if there is no such process. A stop that is not taken in time stays.
func Send(ctx context.Context, s *store.Store, id string, m store.Mail) (taken bool, err error) {
	if !s.Alive(id) {
		return false, nil
	}
	posted, err := s.Post(id, m.Kind, m.Text)
	if err != nil {
		return false, err
	}
	err = poll(ctx, id, func() (bool, error) {
		waiting, err := s.Waiting(posted)
		return !waiting || !s.Alive(id), err
	})
	if m.Kind == store.Stop && errors.Is(err, errNoReaction) {
		return false, fmt.Errorf("%w. The stop holds: it takes effect as soon as the run goes on", err)
	}
	withdrawn, withdrawErr := s.Withdraw(posted)
	return !withdrawn, errors.Join(err, withdrawErr)
}

// Deliver is Send with a second way: if no process drives the run or the loop, it calls atRest, which must claim it.
// Another process may claim it in between, and then gets the mail after all. Deliver reports whether the mail was taken.
func Deliver(ctx context.Context, s *store.Store, id string, m store.Mail, atRest func() error) (taken bool, err error) {
	for {
		taken, err = Send(ctx, s, id, m)
		if err != nil || taken {
			return taken, err
		}
		err = atRest()
		if !errors.Is(err, store.ErrOwned) || ctx.Err() != nil {
			return false, err
		}
	}
}

// AwaitRelease waits until no process drives a run.
func AwaitRelease(ctx context.Context, s *store.Store, id string) error {
	return poll(ctx, id, func() (bool, error) { return !s.Alive(id), nil })
}

func poll(ctx context.Context, id string, done func() (bool, error)) error {
	deadline := time.After(ownerPatience)
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-deadline:
			return fmt.Errorf("the process of run %s %w in %s. If it is suspended, bring it back with fg; if you kill it, the run can still be resumed", id, errNoReaction, ownerPatience)
		case <-time.After(pollInterval):
		}
	}
}
