package forgetest

import (
	"cmp"
	"fmt"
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
	}
	return tips
}

func (p Pull) json() object {
	repo := object{"id": 1, "full_name": Owner + "/" + Name}
	pull := object{
		"number": p.Number, "html_url": p.URL, "state": p.State, "title": p.Title, "body": orNull(p.Body),
		"head": object{"ref": p.Head, "label": Owner + ":" + p.Head, "sha": p.HeadSHA, "repo": repo},
		"base": object{"ref": p.Base, "label": Owner + ":" + p.Base, "repo": repo},
		// Before the merge, GitHub shows the commit of a trial merge here.
		"merge_commit_sha": cmp.Or(p.MergeSHA, strings.Repeat("7", 40)), "merged_at": nil,
	}
	if p.Merged {
		pull["merged_at"] = "2026-01-01T00:00:00Z"
	}
	return pull
}

func (s *Server) listPulls(r *http.Request) reply {
	s.sync()
	head := r.FormValue("head")
	base := r.FormValue("base")
	var list []object
	for _, it := range s.listed(r) {
		// A head with no owner filters nothing.
		fitsHead := !strings.Contains(head, ":") || head == Owner+":"+it.Head
		fitsBase := base == "" || base == it.Base
		if it.Head != "" && fitsHead && fitsBase {
			list = append(list, it.json())
		}
	}
	return paged(r, list, "", nil)
}

func (s *Server) getPull(r *http.Request) reply {
	tips := s.sync()
	it := s.find(r)
	if it == nil || it.Head == "" {
		return notFound()
	}
	pull := it.json()
	pull["merged"] = it.Merged
	pull["mergeable"] = nil
	pull["mergeable_state"] = "unknown"
	it.reads++
	if it.State == "open" && it.reads > s.settings.SlowMergeable {
		state, _ := s.mergeState(it, tips[it.Base])
		pull["mergeable"] = state != "dirty"
		pull["mergeable_state"] = state
	}
	return ok(pull)
}

func (s *Server) createPull(r *http.Request) reply {
	var in struct{ Head, Base, Title, Body string }
	if !decode(r, &in) {
		return badJSON()
	}
	tips := s.sync()
	p := Pull{Head: strings.TrimPrefix(in.Head, Owner+":"), Base: in.Base, Title: in.Title, Body: in.Body}
	if refusal, refused := s.validate(p, tips, true); refused {
		return refusal
	}
	p.HeadSHA = tips[p.Head]
	p.URL = fmt.Sprintf("http://%s/%s/%s/pull/%d", r.Host, Owner, Name, len(s.items)+1)
	return reply{status: http.StatusCreated, body: s.add(p, nil).json()}
}

func (s *Server) updatePull(r *http.Request) reply {
	tips := s.sync()
	it := s.find(r)
	if it == nil || it.Head == "" {
		return notFound()
	}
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
	return ok(p.json())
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
		if it.State == "open" && it.Head == p.Head && it.Base == p.Base {
			return validationFailure("A pull request already exists for %s:%s.", Owner, p.Head), true
		}
	}
	return reply{}, false
}
