package forgetest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// Check is a job of GitHub Actions, another app's check run, or a commit status. A later one of the same name
// replaces an earlier one.
type Check struct {
	Name string
	// Result is "pending", or a conclusion or state of GitHub's, such as "success", "failure" or "cancelled". A job
	// may also be "queued": its workflow run is listed, but it has no check run yet.
	Result string
	// Actions makes it a job, and Status a commit status.
	Actions, Status bool
	// Suite tells apps apart, and the workflow runs that jobs belong to.
	Suite int
	// Log is a job's log, a check run's output or a status's description. A job's is served as it is if it has the
	// runner's "##[" commands, and otherwise as the output of one step among others.
	Log string
	// AfterRerun, if set, is a job's result once its workflow run has been rerun.
	AfterRerun string
	// Event started the job's workflow run; by default it is "push". Runs with the same Workflow, if that is set,
	// are of one workflow.
	Event, Workflow string
}

// isUnstarted reports whether it is a job whose workflow run has not got as far as making it.
func (c Check) isUnstarted() bool {
	return c.Actions && slices.Contains([]string{"queued", "startup_failure", "action_required"}, c.Result)
}

// SetCI sets what decides a commit's checks; without it there are none. It is asked once each time a client starts
// to list the commit's workflow runs, and its answer also serves all else, such as the check runs and branch
// protection. Calls come one at a time, and must use no method of the Server but Reruns.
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
	checks := slices.Clone(s.checks[sha])
	for i, c := range checks {
		if c.Actions && s.runOf(sha, c.Suite).attempt > 1 {
			checks[i].Result = cmp.Or(c.AfterRerun, c.Result)
		}
	}
	return checks
}

func (s *Server) commit(r *http.Request) (sha string, found bool) {
	ref := r.PathValue("ref")
	if s.commits[ref] {
		return ref, true
	}
	sha, err := s.git("rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	s.commits[sha] = err == nil
	return sha, err == nil
}

// progress gives the fields in which runs and jobs show a result.
func progress(result string) object {
	switch result {
	case "queued":
		return object{"status": "queued", "conclusion": nil}
	case "pending":
		return object{"status": "in_progress", "conclusion": nil}
	}
	return object{"status": "completed", "conclusion": result}
}

func (s *Server) listCheckRuns(r *http.Request) reply {
	sha, found := s.commit(r)
	if !found {
		return refuse(http.StatusUnprocessableEntity, "No commit found for SHA: "+r.PathValue("ref"))
	}
	var list []object
	for i, c := range slices.Backward(s.checksOf(sha, false)) {
		if c.Status || c.isUnstarted() {
			continue
		}
		output := object{"title": nil, "summary": orNull(c.Log), "text": nil, "annotations_count": 0, "annotations_url": unusedURL}
		suite := c.Suite + 1
		if c.Actions {
			output["summary"] = nil
			suite = s.runOf(sha, c.Suite).id
		}
		run := resource(i+1, progress(c.Result), "html details")
		run["name"] = c.Name
		run["head_sha"] = sha
		run["check_suite"] = object{"id": suite}
		run["output"] = output
		run["pull_requests"] = []object{}
		list = append(list, with(run, nil, "app external_id started_at completed_at"))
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
			status := object{"context": c.Name, "state": c.Result, "description": orNull(strings.TrimSpace(c.Log))}
			list = append(list, resource(i+1, dated(0, status), "avatar target"))
		}
	}
	state := "success"
	if results["failure"] || results["error"] {
		state = "failure"
	} else if results["pending"] || list == nil {
		state = "pending"
	}
	return paged(r, list, "statuses", object{"state": state, "sha": sha, "repository": repository(1, Owner), "url": unusedURL, "commit_url": unusedURL})
}
