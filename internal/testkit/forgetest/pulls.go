package forgetest

import (
	"cmp"
	"net/http"
	"strings"
	"unicode/utf8"
)

// Pull is a pull request. Its HeadSHA follows the branch while it is open.
type Pull struct {
	Number                       int
	URL, Head, Base, Title, Body string
	// State is "open" or "closed".
	State             string
	Merged            bool
	HeadSHA, MergeSHA string
	// Method is how it was merged: "rebase", "squash" or "merge".
	Method          string
	Draft, FromFork bool
}

// OpenPull opens a pull request between two branches as a person would, and returns its number.
func (s *Server) OpenPull(login, head, base, title, body string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	it, refusal := s.openPull(login, Pull{Head: head, Base: base, Title: title, Body: body})
	if it == nil {
		s.t.Fatalf("forgetest: open a pull request: %v", refusal.body)
		return 0
	}
	return it.Number
}

// SetDraft makes a pull request a draft, or ready.
func (s *Server) SetDraft(number int, draft bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items[number-1].Draft = draft
}

// SetFromFork shows a pull request's head as a branch of a fork.
func (s *Server) SetFromFork(number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items[number-1].FromFork = true
}

// Pulls lists all pull requests, oldest first.
func (s *Server) Pulls() []Pull {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sync()
	var pulls []Pull
	for _, it := range s.items {
		if it.Head != "" {
			pulls = append(pulls, it.Pull)
		}
	}
	return pulls
}

// sync notices pushes, closes pull requests that have lost a branch, and returns the branches' tips.
func (s *Server) sync() map[string]string {
	tips := s.branches()
	for _, it := range s.items {
		if it.Head == "" || it.State != "open" {
			continue
		}
		it.HeadSHA = cmp.Or(tips[it.Head], it.HeadSHA)
		if tips[it.Head] == "" || tips[it.Base] == "" {
			it.State = "closed"
		}
		if it.State != "open" || it.queue.head != it.HeadSHA {
			it.queue.queued = false
		}
	}
	return tips
}

func (it *item) headOwner() string {
	if it.FromFork {
		return "fork"
	}
	return Owner
}

// listedJSON is a pull request as lists show it.
func (it *item) listedJSON() object {
	end := func(id int, owner, ref, sha string) object {
		return object{"ref": ref, "label": owner + ":" + ref, "sha": sha, "repo": repository(id, owner), "user": user(owner)}
	}
	headRepo := 1
	if it.FromFork {
		headRepo = 2
	}
	pull := resource(it.Number, dated(0, object{
		"number": it.Number, "html_url": it.URL, "state": it.State, "title": it.Title, "body": orNull(it.Body), "draft": it.Draft,
		"user": user(it.author), "author_association": "MEMBER", "locked": false, "labels": []object{},
		"head": end(headRepo, it.headOwner(), it.Head, it.HeadSHA), "base": end(1, Owner, it.Base, it.baseSHA),
		"_links": links("comments commits statuses html issue review_comments review_comment self"),
		// Before the merge, GitHub shows the commit of a trial merge here.
		"merge_commit_sha": cmp.Or(it.MergeSHA, strings.Repeat("7", 40)),
	}), "comments commits diff issue patch review_comment review_comments statuses")
	with(pull, nil, "assignee auto_merge closed_at merged_at milestone")
	if it.Merged {
		pull["merged_at"] = moment(0).String()
	}
	return pull
}

// pullJSON is a pull request in full, before its mergeability is known.
func (it *item) pullJSON() object {
	pull := it.listedJSON()
	pull["merged"] = it.Merged
	pull["mergeable_state"] = "unknown"
	with(pull, nil, "mergeable merged_by")
	with(pull, 0, "additions changed_files comments commits deletions review_comments")
	return with(pull, false, "maintainer_can_modify")
}

func (s *Server) listPulls(r *http.Request) reply {
	s.sync()
	head := r.FormValue("head")
	base := r.FormValue("base")
	var list []object
	for _, it := range s.listed(r) {
		// A head with no owner filters nothing.
		fitsHead := !strings.Contains(head, ":") || head == it.headOwner()+":"+it.Head
		fitsBase := base == "" || base == it.Base
		if it.Head != "" && fitsHead && fitsBase {
			list = append(list, it.listedJSON())
		}
	}
	return paged(r, list, "", nil)
}

func (s *Server) getPull(_ *http.Request, it *item) reply {
	tips := s.sync()
	pull := it.pullJSON()
	it.reads++
	if it.State == "open" && it.reads > s.settings.SlowMergeable {
		state, _ := s.mergeState(it, tips[it.Base])
		pull["mergeable"] = state != "dirty"
		pull["mergeable_state"] = state
		pull["commits"] = s.compare(tips[it.Base], it.HeadSHA).commits
	}
	return ok(pull)
}

func (s *Server) createPull(r *http.Request) reply {
	var in struct{ Head, Base, Title, Body string }
	if !decode(r, &in) {
		return badJSON()
	}
	it, refusal := s.openPull(s.self(), Pull{Head: strings.TrimPrefix(in.Head, Owner+":"), Base: in.Base, Title: in.Title, Body: in.Body})
	if it == nil {
		return refusal
	}
	return reply{status: http.StatusCreated, body: it.pullJSON()}
}

func (s *Server) openPull(author string, p Pull) (it *item, refusal reply) {
	tips := s.sync()
	if refusal, refused := s.validate(p, tips, true); refused {
		return nil, refusal
	}
	p.HeadSHA = tips[p.Head]
	p.URL = pullURL(len(s.items) + 1)
	it = s.add(author, p)
	it.baseSHA = tips[p.Base]
	return it, reply{}
}

func (s *Server) updatePull(r *http.Request, it *item) reply {
	tips := s.sync()
	in := struct{ Base, Title, Body string }{it.Base, it.Title, it.Body}
	if !decode(r, &in) {
		return badJSON()
	}
	p := it.Pull
	p.Base = in.Base
	p.Title = in.Title
	p.Body = in.Body
	if p.Base != it.Base && p.State != "open" {
		return validationFailure("Cannot change the base branch of a closed pull request.")
	}
	if refusal, refused := s.validate(p, tips, p.Base != it.Base); refused {
		return refusal
	}
	it.Pull = p
	return ok(it.pullJSON())
}

func (s *Server) validate(p Pull, tips map[string]string, newBranches bool) (refusal reply, refused bool) {
	field := func(name, code string) reply {
		return invalid(object{"resource": "PullRequest", "field": name, "code": code})
	}
	switch {
	case strings.TrimSpace(p.Title) == "":
		return field("title", "missing_field"), true
	case utf8.RuneCountInString(p.Title) > maxTitle:
		return validationFailure("title is too long (maximum is %d characters)", maxTitle), true
	case utf8.RuneCountInString(p.Body) > maxBody:
		return validationFailure("body is too long (maximum is %d characters)", maxBody), true
	case !newBranches:
		return reply{}, false
	case tips[p.Base] == "":
		return field("base", "invalid"), true
	case tips[p.Head] == "":
		return field("head", "invalid"), true
	case !s.succeeds("merge-base", tips[p.Head], tips[p.Base]):
		return validationFailure("The %s branch has no history in common with %s", p.Head, p.Base), true
	case s.succeeds("merge-base", "--is-ancestor", tips[p.Head], tips[p.Base]):
		return validationFailure("No commits between %s and %s", p.Base, p.Head), true
	}
	for _, it := range s.items {
		if it.State == "open" && !it.FromFork && it.Head == p.Head && it.Base == p.Base {
			return validationFailure("A pull request already exists for %s:%s.", Owner, p.Head), true
		}
	}
	return reply{}, false
}
