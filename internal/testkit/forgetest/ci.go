package forgetest

import (
	"net/http"
	"slices"
)

// Check is a check run or a commit status. A later one of the same name is a rerun.
type Check struct {
	Name string
	// Result is "pending", or a conclusion or state of GitHub's, such as "success", "failure" or "cancelled".
	Result string
	// Status makes it a commit status.
	Status bool
	// Suite tells the runs of different workflows apart.
	Suite int
}

// SetCI sets what decides a commit's checks; without it there are none. It is asked once each time a client starts
// to list the check runs, and its answer also serves the later pages, the statuses and branch protection. Calls
// come one at a time, and must not use the Server.
func (s *Server) SetCI(decide func(sha string) []Check) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ci = decide
	clear(s.checks)
}

func (s *Server) checksOf(sha string, afresh bool) []Check {
	if _, known := s.checks[sha]; s.ci != nil && (afresh || !known) {
		s.checks[sha] = s.ci(sha)
	}
	return s.checks[sha]
}

func (s *Server) commit(r *http.Request) (sha string, found bool) {
	sha, err := s.git("rev-parse", "--verify", "--quiet", "--end-of-options", r.PathValue("ref")+"^{commit}")
	return sha, err == nil
}

func (s *Server) listCheckRuns(r *http.Request) reply {
	sha, found := s.commit(r)
	if !found {
		return refuse(http.StatusUnprocessableEntity, "No commit found for SHA: "+r.PathValue("ref"))
	}
	page := r.FormValue("page")
	var list []object
	for i, c := range slices.Backward(s.checksOf(sha, page == "" || page == "1")) {
		run := object{"id": i + 1, "name": c.Name, "head_sha": sha, "status": "completed", "conclusion": c.Result, "check_suite": object{"id": c.Suite + 1}}
		if c.Result == "pending" {
			run["status"] = "in_progress"
			run["conclusion"] = nil
		}
		if !c.Status {
			list = append(list, run)
		}
	}
	return paged(r, list, "check_runs", nil)
}

func (s *Server) combinedStatus(r *http.Request) reply {
	sha, found := s.commit(r)
	if !found {
		return notFound()
	}
	var list []object
	names, results := map[string]bool{}, map[string]bool{}
	for i, c := range slices.Backward(s.checksOf(sha, false)) {
		if c.Status && !names[c.Name] {
			names[c.Name] = true
			results[c.Result] = true
			list = append(list, object{"id": i + 1, "context": c.Name, "state": c.Result})
		}
	}
	state := "success"
	if results["failure"] || results["error"] {
		state = "failure"
	} else if results["pending"] || list == nil {
		state = "pending"
	}
	return paged(r, list, "statuses", object{"state": state, "sha": sha})
}
