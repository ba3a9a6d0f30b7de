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
	usualPage, largestPage = 50, 500
)

// idHandler is given a run or a loop that is stored, and of this server's folder.
type idHandler func(w http.ResponseWriter, r *http.Request, id string) error

func (s *Server) ofRun(next idHandler) handler  { return s.of(false, "run", next) }
func (s *Server) ofLoop(next idHandler) handler { return s.of(true, "loop", next) }

func (s *Server) of(isLoop bool, noun string, next idHandler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		id := r.PathValue("id")
		if found, err := s.has(id); err != nil {
			return err
		} else if !found || store.IsLoop(id) != isLoop {
			return refuse(http.StatusNotFound, "not_found", "this server has no %[1]s %.40[2]q; GET /v1/%[1]ss lists them", noun, id)
		}
		return next(w, r, id)
	}
}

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
	id, err := s.once(r, body, func(row store.Served) (string, error) {
		opened, err := s.admit(r, body)
		if err != nil {
			return "", s.cannotOpen(err)
		}
		return opened.ID(), s.dispatcher.placeRun(opened, row)
	})
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/v1/runs/"+id)
	return s.replyWithReceipt(w, http.StatusAccepted, id)
}

func (s *Server) admit(r *http.Request, body runRequest) (*run.Run, error) {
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

// receipt does not call a run interrupted that this server is about to take up again.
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

// list answers with one page, newest first. One that is damaged, or has just been removed, is left out.
func list[T any](s *Server, w http.ResponseWriter, r *http.Request, loops bool, read func(id string) (T, error)) error {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(usualPage)))
	if err != nil || limit < 1 || limit > largestPage {
		return badRequest("limit must be a number from 1 to %d", largestPage)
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
	nextPage(w, r, ids, limit)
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
