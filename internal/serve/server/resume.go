package server

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/price"
)

// resumeRequest has what a person may change about a run or a loop that goes on.
type resumeRequest struct {
	MaxCostUSD *float64 `json:"max_cost_usd"`
	Model      string   `json:"model"`
	// MoreTokens adds the server's max_tokens to the limit.
	MoreTokens bool `json:"more_tokens"`
}

// resumeOfferOf raises a run's budget by no more than a new run would get, so that one request commits no more than that.
func (s *Server) resumeOfferOf(r event.Receipt) *resumeOffer {
	offer := &resumeOffer{Spent: spentLimit(r.Cause), SpentUSD: r.Counted(), MostUSD: min(loop.Ceiling(s.Settings), r.MaxCostUSD+s.Settings.MaxCost)}
	offer.CanRaise = offer.MostUSD > max(r.MaxCostUSD, offer.SpentUSD)
	return offer
}

func spentByLoop(r event.LoopReport) float64 {
	if r.CostUSD == nil {
		return r.AssumedUSD
	}
	return *r.CostUSD
}

// readResume returns the flags that a request to resume asks for. It refuses any while the work is going, as they would change nothing.
func (s *Server) readResume(w http.ResponseWriter, r *http.Request, id string, status event.Status, offer *resumeOffer) (map[string]string, error) {
	var body resumeRequest
	if err := readOptionalBody(w, r, &body); err != nil {
		return nil, err
	}
	flags := map[string]string{}
	if err := addBudgetFlag(flags, body.MaxCostUSD, offer.MostUSD); err != nil {
		return nil, err
	}
	if body.MaxCostUSD != nil && *body.MaxCostUSD <= offer.SpentUSD {
		return nil, badField("max_cost_usd", "the budget is for all the work, and must be above the %s that is spent", price.Format(offer.SpentUSD))
	}
	if err := s.addModelFlag(flags, body.Model); err != nil {
		return nil, err
	}
	if body.MoreTokens {
		options, err := s.Host.ResumeOptions(id, host.Resumption{})
		if err != nil {
			return nil, s.openError(err)
		}
		flags["max_tokens"] = strconv.FormatInt(options.Settings.MaxTokens+s.Settings.MaxTokens, 10)
	}
	if status == event.Running && len(flags) > 0 {
		return nil, conflict("%s is going already, and its limits and its model change only while it rests; stop it first", id)
	}
	return flags, nil
}

func (s *Server) resumeRun(w http.ResponseWriter, r *http.Request, id string) error {
	receipt, err := s.receipt(id)
	if err != nil {
		return err
	}
	flags, err := s.readResume(w, r, id, receipt.Status, s.resumeOfferOf(receipt))
	if err != nil {
		return err
	}
	if receipt.Status != event.Running {
		if !receipt.Resumable() {
			return conflict("run %s has ended, and there is nothing to resume; a message makes it go on", id)
		}
		if err := s.resumeStoredRun(id, flags); err != nil && !isNeedless(err, flags) {
			return err
		}
	}
	return s.replyWithReceipt(w, http.StatusAccepted, id)
}

func (s *Server) resumeLoop(w http.ResponseWriter, r *http.Request, id string) error {
	shown, err := s.shownLoop(id)
	if err != nil {
		return err
	}
	flags, err := s.readResume(w, r, id, shown.Status, &resumeOffer{SpentUSD: spentByLoop(shown.LoopReport), MostUSD: loop.Ceiling(s.Settings)})
	if err != nil {
		return err
	}
	if flags["max_cost"] != "" && shown.DailyUSD > 0 {
		return badField("max_cost_usd", "%s stands by, and its budget is the one for each day that it was started with", id)
	}
	if err := s.resumeStoredLoop(id, host.Resumption{Overrides: flags}); err != nil && !isNeedless(err, flags) {
		return err
	}
	return s.replyWithReport(w, http.StatusAccepted, id)
}

// isNeedless reports whether a resume failed only because the work is going, and had nothing to change.
func isNeedless(err error, flags map[string]string) bool {
	return errors.Is(err, store.ErrOwned) && len(flags) == 0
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
	case s.onCluster(id):
		return s.requeue(id, flags, mail)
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

func (s *Server) resumeStoredLoop(id string, resumption host.Resumption) error {
	if !s.ready.Load() {
		return errDraining
	}
	opened, err := s.Host.ResumeLoop(context.Background(), id, resumption)
	if err != nil {
		return s.openError(err)
	}
	return s.dispatcher.dispatchLoop(opened, store.Served{Server: s.name()})
}
