package forgetest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type review struct {
	id, number         int
	login, state, body string
	submitted          moment
	// comments are the IDs of its inline comments.
	comments []int
}

// AddReview submits a review whose state is "APPROVED", "CHANGES_REQUESTED", "COMMENTED" or "DISMISSED". The state
// "PENDING" starts a draft instead, which takes the account's inline comments until its next review submits them.
func (s *Server) AddReview(number int, login, state, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addReview(number, login, strings.ToUpper(state), body)
}

func (s *Server) addReview(number int, login, state, body string) *review {
	r := s.draft(number, login)
	if r == nil {
		r = &review{id: int(s.tick()), number: number, login: login}
		s.reviews = append(s.reviews, r)
	}
	r.state = state
	r.body = body
	r.submitted = s.tick()
	return r
}

func (s *Server) draft(number int, login string) *review {
	for _, r := range s.reviews {
		if r.number == number && r.login == login && r.state == "PENDING" {
			return r
		}
	}
	return nil
}

// AddReviewComment starts a thread at a line of a file, or at the whole file for line 0, and returns the comment's ID.
func (s *Server) AddReviewComment(number int, login, path string, line int, body string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addInline(Comment{Number: number, Author: login, Path: path, Line: line, Body: body}).ID
}

// ReplyAs adds a comment to the thread of the comment id, and returns its ID.
func (s *Server) ReplyAs(login string, id int, body string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addReply(*s.comment(id), login, body).ID
}

// Resolve marks the thread of the comment id as resolved.
func (s *Server) Resolve(id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resolved[s.comment(id).thread()] = true
}

func (s *Server) addReply(to Comment, login, body string) Comment {
	return s.addInline(Comment{Number: to.Number, Author: login, Path: to.Path, Line: to.Line, Body: body, InReplyTo: to.thread()})
}

// addInline puts the comment in its author's draft or, as GitHub does, in a review of its own.
func (s *Server) addInline(c Comment) Comment {
	r := s.draft(c.Number, c.Author)
	if r == nil {
		r = s.addReview(c.Number, c.Author, "COMMENTED", "")
	}
	c = s.addComment(c)
	r.comments = append(r.comments, c.ID)
	return c
}

func (s *Server) isVisible(r *review) bool { return r.state != "PENDING" || r.login == s.self() }

func (s *Server) reviewOf(c Comment) *review {
	return s.reviews[slices.IndexFunc(s.reviews, func(r *review) bool { return slices.Contains(r.comments, c.ID) })]
}

// verdicts counts the writers whose last word is an approval, and those whose last word is a request for changes.
func (s *Server) verdicts(number int) (approvals, objections int) {
	last := map[string]string{}
	for _, r := range s.reviews {
		writes := slices.Contains([]string{"admin", "maintain", "write"}, s.roles[r.login])
		if r.number == number && writes && r.state != "COMMENTED" && r.state != "PENDING" {
			last[r.login] = r.state
		}
	}
	counts := map[string]int{}
	for _, state := range last {
		counts[state]++
	}
	return counts["APPROVED"], counts["CHANGES_REQUESTED"]
}

func (s *Server) listReviews(req *http.Request, it *item) reply {
	var list []object
	for _, r := range s.reviews {
		if r.number != it.Number || !s.isVisible(r) {
			continue
		}
		fields := object{
			"user": user(r.login), "body": r.body, "state": r.state, "commit_id": nil, "author_association": "MEMBER",
			"html_url": fmt.Sprintf("%s#pullrequestreview-%d", it.URL, r.id), "_links": links("html pull_request"),
		}
		if r.state != "PENDING" {
			fields["submitted_at"] = r.submitted.String()
		}
		list = append(list, resource(r.id, fields, "pull_request"))
	}
	return paged(req, list, "", nil)
}

func (s *Server) inlineJSON(c Comment) object {
	fields := dated(moment(c.ID), object{
		"user": user(c.Author), "body": c.Body, "path": c.Path, "pull_request_review_id": s.reviewOf(c).id, "author_association": "MEMBER",
		"html_url": fmt.Sprintf("%s#discussion_r%d", pullURL(c.Number), c.ID), "_links": links("self html pull_request"),
		"subject_type": "file", "diff_hunk": "",
	})
	with(fields, strings.Repeat("7", 40), "commit_id original_commit_id")
	// GitHub shows line 1 for a comment on a whole file.
	with(fields, max(c.Line, 1), "line original_line")
	if c.Line > 0 {
		fields["subject_type"] = "line"
		fields["diff_hunk"] = fmt.Sprintf("@@ -%d +%d @@", c.Line, c.Line)
	}
	if c.InReplyTo != 0 {
		fields["in_reply_to_id"] = c.InReplyTo
	}
	return resource(c.ID, fields, "pull_request")
}

func (s *Server) listInline(r *http.Request, it *item) reply {
	var list []object
	for _, c := range s.comments {
		if c.Number == it.Number && c.Path != "" && s.isVisible(s.reviewOf(c)) {
			list = append(list, s.inlineJSON(c))
		}
	}
	return paged(r, list, "", nil)
}

func (s *Server) createReply(r *http.Request, it *item) reply {
	to := s.comment(pathNumber(r, "comment_id"))
	// Replies to replies are not supported.
	if to == nil || to.Number != it.Number || to.Path == "" || to.InReplyTo != 0 {
		return notFound()
	}
	return withBody(r, func(body string) reply {
		c := s.addReply(*to, s.self(), body)
		s.posted[c.ID] = true
		return reply{status: http.StatusCreated, body: s.inlineJSON(c)}
	})
}
