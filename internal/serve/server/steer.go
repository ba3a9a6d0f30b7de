package server

import (
	"net/http"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
)

var errEmptyMessage = badField("text", "the message is empty")

func (s *Server) respond(w http.ResponseWriter, r *http.Request, id string) error {
	var body struct {
		Answer *string `json:"answer"`
		// Prompt, if given, must be that of the open question.
		Prompt string `json:"prompt"`
		// Seq, if given, must be that of its event.
		Seq int64 `json:"seq"`
	}
	if err := readBody(w, r, &body); err != nil {
		return err
	}
	if body.Answer == nil {
		return badField("answer", "the answer is missing")
	}
	defer s.runLocks.Lock(id)()
	receipt, err := s.receipt(id)
	switch {
	case err != nil:
		return err
	case receipt.Question == nil, receipt.Status != event.Waiting:
		return conflict("run %s has no open question, as its status is %s; to tell it something, send a message", id, receipt.Status)
	case body.Prompt != "" && body.Prompt != receipt.Question.Prompt, body.Seq != 0 && body.Seq != s.lastQuestion(id, body.Seq):
		return conflict("that question has been answered, and run %s now asks another", id)
	case receipt.Question.Kind == event.AskAccept && strings.TrimSpace(*body.Answer) == "":
		return badField("answer", "the answer is empty; say yes, no, or what to change")
	}
	return s.deliverMail(w, r, id, store.Mail{Kind: store.Answer, Text: *body.Answer})
}

// lastQuestion returns the seq of a run's newest question from that event on, or 0.
func (s *Server) lastQuestion(id string, from int64) (seq int64) {
	_ = s.store.Each(id, from-1, func(r store.Record) error { // a journal that cannot be read shows no question
		if _, asked := r.Event.Body.(*event.QuestionAsked); asked {
			seq = r.Event.Seq
		}
		return nil
	})
	return seq
}

func (s *Server) message(w http.ResponseWriter, r *http.Request, id string) error {
	var body struct {
		Text string `json:"text"`
	}
	if err := readBody(w, r, &body); err != nil {
		return err
	}
	body.Text = strings.TrimSpace(body.Text)
	if body.Text == "" {
		return errEmptyMessage
	}
	return s.deliverMail(w, r, id, store.Mail{Kind: store.Message, Text: body.Text})
}

// deliverMail gives a run a person's words, through its process if it has one and otherwise by taking it up.
func (s *Server) deliverMail(w http.ResponseWriter, r *http.Request, id string, mail store.Mail) error {
	resume := func() error { return s.resumeStoredRun(id, nil, mail) }
	if _, err := journal.Deliver(r.Context(), s.store, id, mail, resume); err != nil {
		return unlessCancelled(r, err)
	}
	return s.replyWithReceipt(w, http.StatusAccepted, id)
}

// unlessCancelled returns err, or errDraining if the request has been cancelled, so that this is not logged as the server's fault.
func unlessCancelled(r *http.Request, err error) error {
	if r.Context().Err() != nil {
		return errDraining
	}
	return err
}

func (s *Server) stopRun(w http.ResponseWriter, r *http.Request, id string) error {
	if err := s.Host.Stop(r.Context(), id); err != nil {
		return err
	}
	s.readers.wake(id)
	s.dispatcher.revisitIfServed(id)
	return s.replyWithReceipt(w, http.StatusOK, id)
}
