package run

import (
	"context"
	"errors"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
)

// readMail takes in what other processes sent, and stores it at once so that the sender learns of it.
func (r *Run) readMail() error {
	mail, err := r.journal.Mail()
	if err != nil || len(mail) == 0 {
		return err
	}
	for _, m := range mail {
		r.journal.TakeMail(m)
		if m.Kind == store.Stop {
			r.halt(errStopped)
		} else if err := r.receive(journal.Input(m)); err != nil {
			return err
		}
	}
	return r.flush()
}

// receive records a person's words.
func (r *Run) receive(inputs ...event.Body) (err error) {
	for _, input := range inputs {
		switch b := input.(type) {
		case *event.MessageReceived:
			err = r.receiveMessage(b)
		case *event.QuestionAnswered:
			err = r.receiveAnswer(b)
		default:
			err = r.record(input)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// receiveMessage also sets an open question aside, so that the message need not wait for its answer.
func (r *Run) receiveMessage(message *event.MessageReceived) error {
	message.Text = r.mask(message.Text)
	if r.onMessage != nil {
		r.onMessage(message.Text)
	}
	if err := r.record(message); err != nil || !r.state.Asking() {
		return err
	}
	return r.receiveAnswer(r.state.SetAside(message.Text))
}

// receiveAnswer drops an answer that comes when no question is open.
func (r *Run) receiveAnswer(answer *event.QuestionAnswered) error {
	if !r.state.Asking() {
		return nil
	}
	answer.Answer = r.mask(answer.Answer)
	if r.onAnswer != nil {
		r.onAnswer()
	}
	return r.record(answer)
}

// ErrAnswerLater is what Options.Ask returns to leave the run waiting. A resume brings the answer.
var ErrAnswerLater = errors.New("the answer will come later")

// awaitAnswer waits for a person, or lets the run go if none can be waited for here.
func (r *Run) awaitAnswer(ctx context.Context, question event.QuestionAsked) error {
	o := r.options
	waiting := event.Outcome{Status: event.Waiting, Cause: event.CauseQuestion, Reason: question.Prompt}
	switch {
	case r.checkpoints.pending != nil:
		// The receipt that goes with the question must list every change so far.
		return r.awaitCheckpoint(ctx)
	case o.Parks:
		return r.park(ctx, waiting.Cause, waiting.Reason, time.Now().Add(o.Settings.AnswerTimeout))
	case o.Ask == nil && !o.Detached:
		return r.end(ctx, waiting)
	case o.Ask == nil:
		if err := r.record(&event.RunWaiting{Cause: waiting.Cause, Reason: waiting.Reason}); err != nil {
			return err
		}
	}
	answer, later, err := r.ask(ctx, question)
	switch {
	case err != nil || !r.state.Asking():
		return err
	case ctx.Err() != nil:
		return r.end(ctx, haltOutcome(ctx))
	case later:
		return r.end(ctx, waiting)
	}
	return r.receive(answer)
}

// ask returns the terminal's answer, or an unanswered one once the time is up or mail has answered first.
// It reports whether Ask has put the answer off until later.
func (r *Run) ask(ctx context.Context, question event.QuestionAsked) (answer *event.QuestionAnswered, later bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, r.options.Settings.AnswerTimeout)
	defer cancel()
	r.onAnswer = cancel
	defer func() { r.onAnswer = nil }()

	answer = &event.QuestionAnswered{Unanswered: true}
	err = r.awaitIdle(func() {
		if r.options.Ask == nil {
			<-ctx.Done()
			return
		}
		text, failure := r.options.Ask(ctx, question)
		if failure == nil {
			answer = &event.QuestionAnswered{Answer: text}
		}
		later = errors.Is(failure, ErrAnswerLater)
	})
	return answer, later, err
}
