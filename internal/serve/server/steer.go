package server

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
)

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
		return badRequest(`the answer is missing; send {"answer": "yes"}`)
	}
	defer s.runLocks.Lock(id)()
	receipt, err := s.receipt(id)
	switch {
	case err != nil:
		return err
	case receipt.Question == nil, receipt.Status != event.Waiting:
		return conflict("run %s has no open question, as its status is %s; to tell it something, use /messages", id, receipt.Status)
	case body.Prompt != "" && body.Prompt != receipt.Question.Prompt, body.Seq != 0 && body.Seq != s.lastQuestion(id, body.Seq):
		return conflict("that question has been answered, and run %s now asks another", id)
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
		return badRequest(`the message is empty; send {"text": "what to say"}`)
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

func (s *Server) resumeRun(w http.ResponseWriter, r *http.Request, id string) error {
	var body struct {
		MaxCostUSD *float64 `json:"max_cost_usd"`
	}
	flags := map[string]string{}
	if r.ContentLength != 0 {
		if err := readBody(w, r, &body); err != nil {
			return err
		}
	}
	if err := s.addBudgetFlag(body.MaxCostUSD, flags); err != nil {
		return err
	}
	receipt, err := s.receipt(id)
	if err != nil {
		return err
	}
	if receipt.Status != event.Running {
		if !receipt.Resumable() {
			return conflict("run %s has ended, and there is nothing to resume; a message makes it go on", id)
		}
		if err := s.resumeStoredRun(id, flags); err != nil && !errors.Is(err, store.ErrOwned) {
			return err
		}
	}
	return s.replyWithReceipt(w, http.StatusAccepted, id)
}

// resumeStoredRun resumes a run for a request, and makes this server responsible for it.
func (s *Server) resumeStoredRun(id string, flags map[string]string, mail ...store.Mail) error {
	receipt, err := s.store.Receipt(id)
	switch {
	case err != nil:
		return err
	case receipt.Loop != "":
		return conflict("run %s belongs to %s, and goes on only with that", id, receipt.Loop)
	case receipt.Worktree == nil:
		return conflict("run %[1]s works in your own checkout, which the server never changes; go on with it by tenon resume, respond or msg %[1]s", id)
	case !s.ready.Load():
		return errDraining
	case s.onCluster(id) && len(flags) > 0:
		return badRequest("on a cluster a run's budget is changed by tenon resume %s --max-cost", id)
	case s.onCluster(id):
		return s.requeue(id, mail)
	case s.Cluster != nil:
		return conflict("run %s was not started on the cluster, so only the machine that has its files can go on with it", id)
	}
	var inputs []event.Body
	for _, m := range mail {
		inputs = append(inputs, journal.Input(m))
	}
	opened, err := s.Host.Resume(context.Background(), id, host.Resumption{Overrides: flags, Inputs: inputs})
	if err != nil {
		return s.openError(err)
	}
	return s.dispatcher.dispatchRun(opened, store.Served{Server: s.name()})
}

func (s *Server) stopRun(w http.ResponseWriter, r *http.Request, id string) error {
	if err := s.Host.Stop(r.Context(), id); err != nil {
		return err
	}
	s.readers.wake(id)
	s.dispatcher.revisitIfServed(id)
	return s.replyWithReceipt(w, http.StatusOK, id)
}
