package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
)

// readMail takes in what other processes sent, and stores it at once so that the sender learns of it.
func (r *Run) readMail() error {
	mail, err := r.journal.writer.Mail()
	if err != nil || len(mail) == 0 {
		return err
	}
	for _, m := range mail {
		r.journal.mail = append(r.journal.mail, m.ID)
		if m.Kind == store.Stop {
			r.halt(errStopped)
		} else if err := r.receive(Input(m.Kind, m.Text)); err != nil {
			return err
		}
	}
	return r.flush()
}

// Input is the event for a message or an answer.
func Input(kind store.MailKind, text string) event.Body {
	if kind == store.Answer {
		return &event.QuestionAnswered{Answer: text}
	}
	return &event.MessageReceived{Text: text}
}

// receive records a person's words. An answer that comes when no question is open is dropped.
func (r *Run) receive(inputs ...event.Body) error {
	for _, input := range inputs {
		switch b := input.(type) {
		case *event.MessageReceived:
			b.Text = r.guard.Mask(b.Text)
		case *event.QuestionAnswered:
			if !r.state.Asking() {
				continue
			}
			b.Answer = r.guard.Mask(b.Answer)
			if r.answered != nil {
				r.answered()
			}
		}
		if err := r.record(input); err != nil {
			return err
		}
	}
	return nil
}

// ErrAnswerLater is what Options.Ask returns to leave the run waiting. A resume brings the answer.
var ErrAnswerLater = errors.New("the answer will come later")

// awaitAnswer takes the first answer from the terminal or by mail, or none once the time is up.
func (r *Run) awaitAnswer(ctx context.Context, question event.QuestionAsked) error {
	if r.snapshot != nil {
		// The receipt that goes with the question must list every change so far.
		return r.awaitSnapshot(ctx)
	}
	if r.Parks {
		return r.park(ctx, event.CauseQuestion, question.Prompt, time.Now().Add(r.Settings.AnswerTimeout))
	}
	if r.Ask == nil && !r.Detached {
		return r.end(ctx, event.Outcome{Status: event.Waiting, Cause: event.CauseQuestion, Reason: question.Prompt})
	}
	if r.Ask == nil {
		if err := r.record(&event.RunWaiting{Cause: event.CauseQuestion, Reason: question.Prompt}); err != nil {
			return err
		}
	}
	wait, cancel := context.WithTimeout(ctx, r.Settings.AnswerTimeout)
	defer cancel()
	r.answered = cancel
	defer func() { r.answered = nil }()

	answer, later := &event.QuestionAnswered{Unanswered: true}, false
	err := r.wait(func() {
		if r.Ask == nil {
			<-wait.Done()
		} else if text, err := r.Ask(wait, question); err == nil {
			answer = &event.QuestionAnswered{Answer: text}
		} else {
			later = errors.Is(err, ErrAnswerLater)
		}
	})
	if err != nil {
		return err
	}
	if ctx.Err() != nil && r.state.Asking() {
		return r.perform(ctx, r.unlessHalted(ctx, nil))
	}
	if later && r.state.Asking() {
		return r.end(ctx, event.Outcome{Status: event.Waiting, Cause: event.CauseQuestion, Reason: question.Prompt})
	}
	return r.receive(answer)
}

// Send hands mail to the process that drives a run, and waits until it is
// taken. It reports false, and leaves nothing behind, if there is no such process.
func Send(ctx context.Context, s *store.Store, id string, kind store.MailKind, text string) (bool, error) {
	if !s.Alive(id) {
		return false, nil
	}
	mail, err := s.Post(id, kind, text)
	if err != nil {
		return false, err
	}
	err = poll(ctx, id, func() (bool, error) {
		waiting, err := s.Waiting(mail)
		return !waiting || !s.Alive(id), err
	})
	withdrawn, withdrawErr := s.Withdraw(mail)
	return !withdrawn, errors.Join(err, withdrawErr)
}

// ownerPatience is how long another process may take to act on mail.
const ownerPatience = 30 * time.Second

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
			return fmt.Errorf("the process of run %s has not reacted in %s. If it is suspended, bring it back with fg; if you kill it, the run can still be resumed", id, ownerPatience)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Stop stops a run, whether a process drives it or it is parked or interrupted. A run that has ended stays as it is.
func Stop(ctx context.Context, s *store.Store, id string) error {
	taken, err := Send(ctx, s, id, store.Stop, "")
	if err != nil {
		return err
	}
	if taken {
		return poll(ctx, id, func() (bool, error) { return !s.Alive(id), nil })
	}
	return endAtRest(ctx, s, id, event.Outcome(errStopped))
}

// atRest writes to a run that no process drives, without opening its files.
func atRest(s *store.Store, id string, last func(*Run) (event.Body, error)) error {
	writer, err := s.Claim(id)
	if err != nil {
		return err
	}
	r := &Run{Host: Host{Store: s}, journal: journal{run: id, writer: writer}}
	defer r.close()
	if _, err := r.replay(); err != nil {
		return err
	}
	body, err := last(r)
	if err != nil || body == nil {
		return err
	}
	return errors.Join(r.record(body), r.flush())
}

func endAtRest(ctx context.Context, s *store.Store, id string, outcome event.Outcome) error {
	return atRest(s, id, func(r *Run) (_ event.Body, err error) {
		if status := r.journal.tally.Receipt().Status; status != event.Running && status != event.Waiting {
			return nil, nil
		}
		if !r.state.Started.Portable {
			// A run whose folder is gone can still be ended.
			r.workspace, _ = r.openWorkspace(ctx, r.state.Started.Dir)
			if r.workspace != nil {
				err = r.catchUp(ctx, r.state.AtRest())
			}
		}
		return &event.RunEnded{Outcome: outcome}, err
	})
}
