package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const maxTitle, maxBody = 256, 65536

// item is an issue or, with a Head, a pull request. They share one series of numbers.
type item struct {
	Pull
	author, baseSHA string
	labels          []string
	history         []change
	reads           int
	queue           queueEntry
}

// change is an event of an issue: "labeled", "renamed", or "edited" for its body.
type change struct {
	at                 moment
	kind, login, label string
}

// AddIssue opens an issue as Login, who also puts on the labels, and returns its number.
func (s *Server) AddIssue(title, body string, labels ...string) int {
	return s.AddIssueAs(Login, title, body, labels...)
}

// AddIssueAs opens an issue. Its labels count as its author's, like those of an issue template.
func (s *Server) AddIssueAs(login, title, body string, labels ...string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	it := s.add(login, Pull{Title: title, Body: body})
	s.label(login, it, labels)
	return it.Number
}

func (s *Server) add(author string, p Pull) *item {
	p.Number = len(s.items) + 1
	p.State = "open"
	it := &item{Pull: p, author: author}
	s.items = append(s.items, it)
	return it
}

// Label adds labels to an issue or pull request, as Login.
func (s *Server) Label(number int, labels ...string) { s.LabelAs(Login, number, labels...) }

// LabelAs adds labels. One that is there already is taken off and put on again.
func (s *Server) LabelAs(login string, number int, labels ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.label(login, s.items[number-1], labels)
}

func (s *Server) label(login string, it *item, labels []string) {
	for _, label := range labels {
		if it.lacks(label) {
			it.labels = append(it.labels, label)
		}
		it.history = append(it.history, change{s.tick(), "labeled", login, label})
	}
}

// Unlabel takes a label off.
func (s *Server) Unlabel(number int, label string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	it := s.items[number-1]
	it.labels = slices.DeleteFunc(it.labels, func(l string) bool { return l == label })
}

// EditIssueAs replaces the body of an issue or pull request.
func (s *Server) EditIssueAs(login string, number int, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	it := s.items[number-1]
	it.Body = body
	it.history = append(it.history, change{at: s.tick(), kind: "edited", login: login})
}

// RenameAs replaces the title of an issue or pull request.
func (s *Server) RenameAs(login string, number int, title string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	it := s.items[number-1]
	it.Title = title
	it.history = append(it.history, change{at: s.tick(), kind: "renamed", login: login})
}

// Close closes an issue or pull request, as a person would.
func (s *Server) Close(number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sync()
	s.items[number-1].State = "closed"
}

// IsOpen reports whether an issue or pull request is open.
func (s *Server) IsOpen(number int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sync()
	return s.items[number-1].State == "open"
}

func (s *Server) item(number int) *item {
	if number >= 1 && number <= len(s.items) {
		return s.items[number-1]
	}
	return nil
}

// onItem gives a handler the issue or pull request that the path names.
func (s *Server) onItem(handle func(*http.Request, *item) reply) handler {
	return func(r *http.Request) reply {
		pull := pathNumber(r, "pull_number")
		it := s.item(cmp.Or(pull, pathNumber(r, "issue_number")))
		if it == nil || pull != 0 && it.Head == "" {
			return notFound()
		}
		return handle(r, it)
	}
}

// listed applies the state and direction that lists have in common: by default open ones, newest first.
func (s *Server) listed(r *http.Request) []*item {
	state := cmp.Or(r.FormValue("state"), "open")
	items := slices.DeleteFunc(slices.Clone(s.items), func(it *item) bool { return state != "all" && state != it.State })
	if r.FormValue("direction") != "asc" {
		slices.Reverse(items)
	}
	return items
}

func (it *item) issueJSON() object {
	labels := []object{}
	for _, name := range it.labels {
		labels = append(labels, object{"name": name})
	}
	issue := resource(it.Number, dated(0, object{
		"number": it.Number, "title": it.Title, "body": orNull(it.Body), "state": it.State, "user": user(it.author),
		"labels": labels, "locked": false, "comments": 0, "html_url": fmt.Sprintf("%s/issues/%d", webURL, it.Number),
	}), "comments events labels repository")
	if it.Head != "" {
		issue["pull_request"] = with(object{"html_url": it.URL}, unusedURL, "url diff_url patch_url")
	}
	return with(issue, nil, "assignee closed_at milestone")
}

func (s *Server) listIssues(r *http.Request) reply {
	wanted := strings.FieldsFunc(r.FormValue("labels"), func(r rune) bool { return r == ',' })
	var list []object
	for _, it := range s.listed(r) {
		if !slices.ContainsFunc(wanted, it.lacks) {
			list = append(list, it.issueJSON())
		}
	}
	return paged(r, list, "", nil)
}

func (it *item) lacks(label string) bool {
	return !slices.ContainsFunc(it.labels, func(l string) bool { return strings.EqualFold(l, label) })
}

func getIssue(_ *http.Request, it *item) reply { return ok(it.issueJSON()) }

// listEvents leaves out the edits of the body, which only GraphQL shows.
func listEvents(r *http.Request, it *item) reply {
	var list []object
	for _, c := range it.history {
		fields := with(object{"event": c.kind, "actor": user(c.login), "created_at": c.at.String()}, nil, "commit_id commit_url performed_via_github_app")
		switch c.kind {
		case "labeled":
			fields["label"] = object{"name": c.label, "color": "ededed"}
		case "renamed":
			fields["rename"] = object{"from": "", "to": it.Title}
		default:
			continue
		}
		list = append(list, resource(int(c.at), fields, ""))
	}
	return paged(r, list, "", nil)
}
