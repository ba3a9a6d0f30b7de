package server

import (
	"bytes"
	"context"
	"net/http"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/run/stored"
	"github.com/tenon/tenon/internal/serve/web"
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
		return badField("task", "the task is empty; say what to do")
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
	return reply(w, status, s.shownRunOf(receipt))
}

func (s *Server) showRun(w http.ResponseWriter, _ *http.Request, id string) error {
	return s.replyWithReceipt(w, http.StatusOK, id)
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

// file answers with the page that tenon show --html prints.
func (s *Server) file(w http.ResponseWriter, r *http.Request, id string) error {
	saved, _, err := web.Save(r.Context(), s.store, id, s.Host.Environ)
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := saved.WriteHTML(&page); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="tenon-`+id+`.html"`)
	_ = send(w, page.Bytes()) // an error means that the client has gone
	return nil
}
