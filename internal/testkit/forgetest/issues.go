package forgetest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxTitle, maxBody = 256, 65536

// item is an issue or, with a Head, a pull request. They share one series of numbers.
type item struct {
	Pull
	labels []string
	reads  int
}

// Comment is an ordinary comment on the issue or pull request Number.
type Comment struct {
	Number       int
	Author, Body string
}

// AddIssue opens an issue and returns its number.
func (s *Server) AddIssue(title, body string, labels ...string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.add(Pull{Title: title, Body: body}, labels).Number
}

func (s *Server) add(p Pull, labels []string) *item {
	p.Number = len(s.items) + 1
	p.State = "open"
	it := &item{Pull: p, labels: labels}
	s.items = append(s.items, it)
	return it
}

// Label adds labels to an issue or pull request.
func (s *Server) Label(number int, labels ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items[number-1].labels = append(s.items[number-1].labels, labels...)
}

// Close closes an issue or pull request, as a person would.
func (s *Server) Close(number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sync()
	s.items[number-1].State = "closed"
}

// AddComment adds a comment, as from another account.
func (s *Server) AddComment(c Comment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.comments = append(s.comments, c)
}

// Comments lists those of an issue or pull request, oldest first.
func (s *Server) Comments(number int) []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.comments), func(c Comment) bool { return c.Number != number })
}

func (s *Server) find(r *http.Request) *item {
	if n, _ := strconv.Atoi(r.PathValue("number")); n >= 1 && n <= len(s.items) {
		return s.items[n-1]
	}
	return nil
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

func (s *Server) listIssues(r *http.Request) reply {
	wanted := strings.FieldsFunc(r.FormValue("labels"), func(r rune) bool { return r == ',' })
	var list []object
	for _, it := range s.listed(r) {
		if slices.ContainsFunc(wanted, it.lacks) {
			continue
		}
		issue := object{"number": it.Number, "title": it.Title, "body": orNull(it.Body), "state": it.State}
		if it.Head != "" {
			issue["pull_request"] = object{"html_url": it.URL}
		}
		list = append(list, issue)
	}
	return paged(r, list, "", nil)
}

func (it *item) lacks(label string) bool {
	return !slices.ContainsFunc(it.labels, func(l string) bool { return strings.EqualFold(l, label) })
}

func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

func (s *Server) commentJSON(i int) object {
	return object{"id": i + 1, "body": s.comments[i].Body, "user": user(s.comments[i].Author)}
}

func (s *Server) listComments(r *http.Request) reply {
	it := s.find(r)
	if it == nil {
		return notFound()
	}
	var list []object
	for i, c := range s.comments {
		if c.Number == it.Number {
			list = append(list, s.commentJSON(i))
		}
	}
	return paged(r, list, "", nil)
}

func (s *Server) createComment(r *http.Request) reply {
	it := s.find(r)
	if it == nil {
		return notFound()
	}
	return withBody(r, func(body string) reply {
		author := Login
		if s.settings.App {
			author = "github-actions[bot]"
		}
		s.comments = append(s.comments, Comment{it.Number, author, body})
		return reply{status: http.StatusCreated, body: s.commentJSON(len(s.comments) - 1)}
	})
}

func (s *Server) updateComment(r *http.Request) reply {
	id, _ := strconv.Atoi(r.PathValue("id"))
	if id < 1 || id > len(s.comments) {
		return notFound()
	}
	return withBody(r, func(body string) reply {
		s.comments[id-1].Body = body
		return ok(s.commentJSON(id - 1))
	})
}

func withBody(r *http.Request, store func(body string) reply) reply {
	var in struct{ Body string }
	switch {
	case !decode(r, &in):
		return badJSON()
	case strings.TrimSpace(in.Body) == "":
		return validationFailure("Body cannot be blank")
	case utf8.RuneCountInString(in.Body) > maxBody:
		return validationFailure("Body is too long (maximum is %d characters)", maxBody)
	}
	return store(in.Body)
}
