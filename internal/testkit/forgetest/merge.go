package forgetest

import (
	"fmt"
	"net/http"
	"slices"
)

// Protection holds the rules of a branch. They bind merges and deletion through the API, not pushes.
type Protection struct {
	// Reviews is how many approvals are required. None is ever given.
	Reviews int
	// Checks must have succeeded on the head, by the latest answer of the function given to SetCI.
	Checks []string
	// UpToDate requires the head to contain the base.
	UpToDate bool
}

// Protect sets the rules of a branch.
func (s *Server) Protect(branch string, p Protection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules[branch] = p
}

// MergeByHand rebase-merges an open pull request past any protection, and returns the base's new tip.
func (s *Server) MergeByHand(number int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	tips := s.sync()
	it := s.items[number-1]
	if it.State != "open" {
		s.t.Errorf("forgetest: #%d is not open", number)
	} else if answer := s.land(it, tips[it.Base]); answer.status != http.StatusOK {
		s.t.Errorf("forgetest: merge #%d: %v", number, answer.body)
	}
	return it.MergeSHA
}

// mergeState gives "mergeable_state", and the message with which a merge is refused.
func (s *Server) mergeState(it *item, base string) (state, message string) {
	rules := s.rules[it.Base]
	behind := !s.succeeds("merge-base", "--is-ancestor", base, it.HeadSHA)
	switch {
	case behind && !s.succeeds("merge-tree", "--write-tree", base, it.HeadSHA):
		return "dirty", "Pull Request is not mergeable"
	case behind && rules.UpToDate:
		return "behind", "Head branch is not up to date with the base branch."
	case rules.Reviews > 0:
		return "blocked", fmt.Sprintf("At least %d approving review is required by reviewers with write access.", rules.Reviews)
	}
	for _, name := range rules.Checks {
		if !s.passed(it.HeadSHA, name) {
			return "blocked", fmt.Sprintf("Required status check %q is expected.", name)
		}
	}
	return "clean", ""
}

func (s *Server) passed(sha, name string) bool {
	for _, c := range slices.Backward(s.checksOf(sha, false)) {
		if c.Name == name {
			return c.Result == "success" || c.Result == "neutral" || c.Result == "skipped"
		}
	}
	return false
}

func (s *Server) mergePull(r *http.Request) reply {
	tips := s.sync()
	it := s.find(r)
	var in struct {
		SHA    string
		Method string `json:"merge_method"`
	}
	switch {
	case it == nil || it.Head == "":
		return notFound()
	case !decode(r, &in):
		return badJSON()
	case it.State != "open":
		return refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	case in.SHA != "" && in.SHA != it.HeadSHA:
		return refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case in.Method == "squash":
		return refuse(http.StatusMethodNotAllowed, "Squash merges are not allowed on this repository.")
	case in.Method != "rebase":
		return refuse(http.StatusMethodNotAllowed, "Merge commits are not allowed on this repository.")
	case s.settings.NoRebaseMerge:
		return refuse(http.StatusMethodNotAllowed, "Rebase merges are not allowed on this repository.")
	}
	state, message := s.mergeState(it, tips[it.Base])
	isBlocked := state != "clean" && !s.settings.Admin
	if state == "dirty" || isBlocked {
		return refuse(http.StatusMethodNotAllowed, message)
	}
	return s.land(it, tips[it.Base])
}

func (s *Server) land(it *item, base string) reply {
	tip, rebased := s.rebase(it.HeadSHA, base)
	if !rebased {
		return refuse(http.StatusMethodNotAllowed, "This branch can't be rebased")
	}
	if !s.succeeds("update-ref", "--create-reflog", "refs/heads/"+it.Base, tip, base) {
		return refuse(http.StatusMethodNotAllowed, "Base branch was modified. Review and try the merge again.")
	}
	it.State = "closed"
	it.Merged = true
	it.MergeSHA = tip
	return ok(object{"sha": tip, "merged": true, "message": "Pull Request successfully merged"})
}

func (s *Server) deleteBranch(r *http.Request) reply {
	name := r.PathValue("ref")
	_, protected := s.rules[name]
	switch head, _ := s.git("symbolic-ref", "HEAD"); {
	case s.sync()[name] == "":
		return refuse(http.StatusUnprocessableEntity, "Reference does not exist")
	case head == "refs/heads/"+name:
		return refuse(http.StatusUnprocessableEntity, "Cannot delete the default branch")
	case protected:
		return refuse(http.StatusUnprocessableEntity, "Cannot delete this protected branch")
	}
	s.must("update-ref", "-d", "refs/heads/"+name)
	s.sync()
	return reply{status: http.StatusNoContent}
}
