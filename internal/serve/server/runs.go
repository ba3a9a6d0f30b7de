package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/run/stored"
)

const (
	defaultPageSize, maxPageSize = 50, 500
)

// idHandler is given a run or a loop that is stored, and of this server's folder.
type idHandler func(w http.ResponseWriter, r *http.Request, id string) error

func (s *Server) withRun(next idHandler) handler  { return s.withID(false, "run", next) }
func (s *Server) withLoop(next idHandler) handler { return s.withID(true, "loop", next) }

func (s *Server) withID(isLoop bool, noun string, next idHandler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		id := r.PathValue("id")
		found, err := s.has(id)
		if err != nil {
			return err
		}
		if !found || store.IsLoop(id) != isLoop {
			return refuse(http.StatusNotFound, "not_found", "this server has no %[1]s %.40[2]q; GET /v1/%[1]ss lists them", noun, id)
		}
		return next(w, r, id)
	}
}

// has reports whether the journal has a run or a loop of this id in the server's folder.
func (s *Server) has(id string) (bool, error) {
	if strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return false, nil
	}
	return s.store.HasIn(s.Dir, id)
}

type runRequest struct {
	Task string `json:"task"`
	choices
}

func (s *Server) createRun(w http.ResponseWriter, r *http.Request) error {
	var body runRequest
	if err := readBody(w, r, &body); err != nil {
		return err
	}
	body.Task = strings.TrimSpace(body.Task)
	if body.Task == "" {
		return badRequest(`the task is empty; send {"task": "what to do"}`)
	}
	id, err := s.startRunOnce(r, body, func() (*run.Run, error) { return s.startRun(r, body) })
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/v1/runs/"+id)
	return s.replyWithReceipt(w, http.StatusAccepted, id)
}

func (s *Server) startRun(r *http.Request, body runRequest) (*run.Run, error) {
	b, err := s.blueprintOf(body.choices)
	if err != nil {
		return nil, err
	}
	options, err := s.optionsOf(r, body.choices, map[string]string{})
	if err != nil {
		return nil, err
	}
	return s.Host.Start(context.WithoutCancel(r.Context()), run.Task{Text: body.Task, Dir: s.Dir, Blueprint: b}, options)
}

// receipt returns a run's receipt. An interrupted run that this server is about to drive is reported as queued.
func (s *Server) receipt(id string) (event.Receipt, error) {
	due := s.dispatcher.has(id)
	receipt, err := s.store.Receipt(id)
	if receipt.Status == event.Interrupted && (due || s.dispatcher.has(id)) {
		receipt.Status = event.Running
		receipt.Cause = event.CauseQueued
		receipt.Reason = "it goes on once the server has a free place"
	}
	return receipt, err
}

func (s *Server) replyWithReceipt(w http.ResponseWriter, status int, id string) error {
	receipt, err := s.receipt(id)
	if err != nil {
		return err
	}
	return reply(w, status, receipt)
}

func (s *Server) showRun(w http.ResponseWriter, _ *http.Request, id string) error {
	return s.replyWithReceipt(w, http.StatusOK, id)
}

func (s *Server) listRuns(w http.ResponseWriter, r *http.Request) error {
	return list(s, w, r, false, s.receipt)
}

// list answers with one page of runs or loops, newest first. It leaves out any that is damaged or has just been removed.
func list[T any](s *Server, w http.ResponseWriter, r *http.Request, loops bool, read func(id string) (T, error)) error {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultPageSize)))
	if err != nil || limit < 1 || limit > maxPageSize {
		return badRequest("limit must be a number from 1 to %d", maxPageSize)
	}
	if known, err := s.has(query.Get("before")); err == nil && !known && query.Has("before") {
		return badRequest("before must be an id from an earlier page; follow the Link header")
	}
	ids, err := s.store.List(store.Query{Loops: loops, Dir: s.Dir, Before: query.Get("before"), Limit: limit})
	if err != nil {
		return err
	}
	page := []T{}
	for _, id := range ids {
		if item, err := read(id); err == nil {
			page = append(page, item)
		} else if !errors.Is(err, store.ErrMissing) {
			s.Log.Print(err)
		}
	}
	linkNextPage(w, r, ids, limit)
	return reply(w, http.StatusOK, page)
}

func (s *Server) diff(w http.ResponseWriter, r *http.Request, id string) error {
	change, err := stored.ReadChange(r.Context(), s.store, id)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, change)
}

func (s *Server) outline(w http.ResponseWriter, _ *http.Request, id string) error {
	outline, err := stored.ReadOutline(s.store, id)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, outline)
}
