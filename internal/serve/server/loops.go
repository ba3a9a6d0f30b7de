package server

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/backlog"
	"github.com/tenon/tenon/internal/loop/board"
)

// loopRequest is the body of a request to start a loop. It contains the work itself, never the name of a file.
type loopRequest struct {
	// Task is another name for Goal.
	Task    string `json:"task"`
	Goal    string `json:"goal"`
	Backlog string `json:"backlog"`
	SRD     string `json:"srd"`
	Issues  string `json:"issues"`
	Lanes   *int   `json:"lanes"`
	choices
}

func (s *Server) createLoop(w http.ResponseWriter, r *http.Request) error {
	var body loopRequest
	if err := readBody(w, r, &body); err != nil {
		return err
	}
	return s.startLoopOnce(w, r, body, func() (*loop.Loop, error) { return s.startLoop(r, body) })
}

// startLoopOnce is createOnce for a loop: it has start open the loop, dispatches that, and answers with its report.
func (s *Server) startLoopOnce(w http.ResponseWriter, r *http.Request, body any, start func() (*loop.Loop, error)) error {
	id, err := s.createOnce(r, body, func(row store.Served) (string, error) {
		opened, err := start()
		if err != nil {
			return "", s.openError(err)
		}
		return opened.ID(), s.dispatcher.dispatchLoop(opened, row)
	})
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/v1/loops/"+id)
	return s.replyWithReport(w, http.StatusAccepted, id)
}

func (s *Server) startLoop(r *http.Request, body loopRequest) (*loop.Loop, error) {
	work, err := s.workOf(body)
	if err != nil {
		return nil, err
	}
	if work.Blueprint, err = s.blueprintOf(body.choices); err != nil {
		return nil, err
	}
	flags := map[string]string{}
	if body.Lanes != nil {
		if most := s.Settings.Loop.Lanes; *body.Lanes < 1 || *body.Lanes > most {
			return nil, badField("lanes", "this server works from 1 to %d tasks at once", most)
		}
		flags["lanes"] = strconv.Itoa(*body.Lanes)
	}
	// A budget above that of a run is a ceiling for the tasks' budgets, so that no run gets more than the server allows it.
	if usd := body.MaxCostUSD; usd != nil {
		if err := checkBudget(*usd, loop.Ceiling(s.Settings)); err != nil {
			return nil, err
		}
		if *usd > s.Settings.MaxCost {
			work.CeilingUSD = *usd
			body.MaxCostUSD = nil
		}
	}
	options, err := s.optionsOf(r, body.choices, flags)
	if err != nil {
		return nil, err
	}
	return s.Host.StartLoop(context.WithoutCancel(r.Context()), work, options)
}

func (s *Server) workOf(body loopRequest) (work loop.Work, err error) {
	given := slices.DeleteFunc([]string{body.Task, body.Goal, body.Backlog, body.SRD, body.Issues}, func(text string) bool { return strings.TrimSpace(text) == "" })
	work.Dir = s.Dir
	if len(given) == 0 {
		return work, badRequest("the work is empty; give a goal, a backlog, requirements or a label of issues")
	}
	if len(given) > 1 {
		return work, badRequest("give exactly one of goal, backlog (Markdown), srd (YAML) and issues (a label)")
	}
	switch text := given[0]; text {
	case body.Backlog:
		work.Source = "a backlog"
		work.Tasks, err = backlog.Parse("backlog", text)
	case body.SRD:
		var specs *backlog.Specs
		if specs, err = backlog.ParseSRD("srd", text); err == nil {
			work.Source = "an SRD"
			work.Tasks, err = specs.Tasks(s.Settings.Loop.MaxWeight)
		}
	case body.Issues:
		work.Label = strings.TrimSpace(text)
		work.Source = "the issues labelled " + work.Label
	default:
		work.Source = "a goal"
		work.Goal = strings.TrimSpace(text)
	}
	return work, err
}

// shownLoop returns a loop's report. An interrupted loop that this server is about to drive is reported as running.
func (s *Server) shownLoop(id string) (shownLoop, error) {
	due := s.dispatcher.has(id)
	b, err := loop.Read(s.store, id)
	if err != nil {
		return shownLoop{}, err
	}
	report := loop.Report(s.store, b)
	if report.Status == event.Interrupted && due {
		report.Status = event.Running
	}
	return shownLoop{report, s.loopDisplayOf(b, report)}, nil
}

func (s *Server) replyWithReport(w http.ResponseWriter, status int, id string) error {
	report, err := s.shownLoop(id)
	if err != nil {
		return err
	}
	return reply(w, status, report)
}

func (s *Server) showLoop(w http.ResponseWriter, _ *http.Request, id string) error {
	return s.replyWithReport(w, http.StatusOK, id)
}

func (s *Server) answerItem(w http.ResponseWriter, r *http.Request, id string) error {
	var body struct {
		Item   string `json:"item"`
		Answer string `json:"answer"`
	}
	if err := readBody(w, r, &body); err != nil {
		return err
	}
	if strings.TrimSpace(body.Item) == "" {
		return badField("item", "name an item of the inbox, such as D-1")
	}
	if strings.TrimSpace(body.Answer) == "" {
		return badField("answer", "the answer is empty")
	}
	b, err := loop.Read(s.store, id)
	if err != nil {
		return err
	}
	item, found := b.OpenItem(strings.TrimSpace(body.Item))
	if !found {
		return conflict("%s has no open item %.40q", id, body.Item)
	}
	return s.giveAnswer(w, r, id, item, body.Answer)
}

func (s *Server) giveAnswer(w http.ResponseWriter, r *http.Request, id string, item event.InboxItem, text string) error {
	if err := board.CheckAnswer(item, text); err != nil {
		return badField("text", "%v", err)
	}
	resume := func(answer event.ItemAnswered) error {
		return s.resumeStoredLoop(id, host.Resumption{Answers: []event.ItemAnswered{answer}})
	}
	if _, err := loop.Answer(r.Context(), s.store, id, item, strings.TrimSpace(text), resume); err != nil {
		return unlessCancelled(r, err)
	}
	return s.replyWithReport(w, http.StatusAccepted, id)
}

// messageLane sends a message to the author of one lane, or of every lane that is at work. The message answers the
// inbox item of a blocked lane, takes a dropped lane up again, and follows up one that has landed.
func (s *Server) messageLane(w http.ResponseWriter, r *http.Request, id string) error {
	var body struct {
		Lane string `json:"lane"`
		Text string `json:"text"`
	}
	if err := readBody(w, r, &body); err != nil {
		return err
	}
	body.Text = strings.TrimSpace(body.Text)
	if body.Text == "" {
		return errEmptyMessage
	}
	b, err := loop.Read(s.store, id)
	if err != nil {
		return err
	}
	if item, found := b.ItemFor(body.Lane); found && !item.Decided {
		return s.giveAnswer(w, r, id, item, body.Text)
	}
	heard := false
	for _, lane := range loop.Report(s.store, b).Lanes {
		if lane.Status == event.LaneWorking && (body.Lane == "" || strings.EqualFold(lane.ID, body.Lane)) {
			taken, err := journal.Send(r.Context(), s.store, lane.Run, store.Mail{Kind: store.Message, Text: body.Text})
			heard = heard || taken
			if err != nil {
				return err
			}
		}
	}
	if !heard {
		return conflict("no author of %s would hear that now: the task has not begun, is being landed, or is not there", id)
	}
	return s.replyWithReport(w, http.StatusAccepted, id)
}

func (s *Server) stopLoop(w http.ResponseWriter, r *http.Request, id string) error {
	if err := s.Host.Stop(r.Context(), id); err != nil {
		return err
	}
	s.dispatcher.revisitIfServed(id)
	return s.replyWithReport(w, http.StatusOK, id)
}
