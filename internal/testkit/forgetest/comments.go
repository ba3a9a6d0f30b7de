package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Comment is a comment on the issue or pull request Number. The server sets its ID.
type Comment struct {
	Number       int
	Author, Body string
	ID           int
	// Path and Line place an inline comment, and InReplyTo is the ID of the first in its thread.
	Path            string
	Line, InReplyTo int
}

// AddComment adds an ordinary comment, as from another account, and returns its ID.
func (s *Server) AddComment(c Comment) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addComment(c).ID
}

func (s *Server) addComment(c Comment) Comment {
	c.ID = int(s.tick())
	s.comments = append(s.comments, c)
	return c
}

// Comments lists the ordinary comments of an issue or pull request, oldest first.
func (s *Server) Comments(number int) []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.comments), func(c Comment) bool { return c.Number != number || c.Path != "" })
}

// Replies lists the answers that came through the API, oldest first: replies in threads, and ordinary comments
// that link to another comment or to a review.
func (s *Server) Replies(number int) []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.comments), func(c Comment) bool {
		isAnswer := c.InReplyTo != 0 || strings.Contains(c.Body, pullURL(number)+"#")
		return c.Number != number || !s.posted[c.ID] || !isAnswer
	})
}

// DeleteComment deletes an ordinary or an inline comment.
func (s *Server) DeleteComment(id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.comments = slices.DeleteFunc(s.comments, func(c Comment) bool { return c.ID == id })
}

func (s *Server) comment(id int) *Comment {
	if i := slices.IndexFunc(s.comments, func(c Comment) bool { return c.ID == id }); i >= 0 {
		return &s.comments[i]
	}
	return nil
}

func pullURL(number int) string { return fmt.Sprintf("%s/pull/%d", webURL, number) }

func (c Comment) thread() int { return cmp.Or(c.InReplyTo, c.ID) }

func (c Comment) json() object {
	return resource(c.ID, dated(moment(c.ID), object{
		// GitHub calls readers of an organization's repository members too.
		"body": c.Body, "user": user(c.Author), "author_association": "MEMBER",
		"html_url": fmt.Sprintf("%s#issuecomment-%d", pullURL(c.Number), c.ID),
	}), "issue")
}

func (s *Server) listComments(r *http.Request, it *item) reply {
	var list []object
	for _, c := range s.comments {
		if c.Number == it.Number && c.Path == "" {
			list = append(list, c.json())
		}
	}
	return paged(r, list, "", nil)
}

func (s *Server) createComment(r *http.Request, it *item) reply {
	return withBody(r, func(body string) reply {
		c := s.addComment(Comment{Number: it.Number, Author: s.self(), Body: body})
		s.posted[c.ID] = true
		return reply{status: http.StatusCreated, body: c.json()}
	})
}

func (s *Server) updateComment(r *http.Request) reply {
	c := s.comment(pathNumber(r, "comment_id"))
	if c == nil || c.Path != "" {
		return notFound()
	}
	return withBody(r, func(body string) reply {
		c.Body = body
		return ok(c.json())
	})
}

func pathNumber(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.PathValue(name))
	return n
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
