package forgetest

import (
	"net/http"
	"net/url"
	"regexp"
)

type handler func(*http.Request) reply

// route is an operation, by its method and path in GitHub's description, and the permission that it takes.
type route struct {
	method, path, permission string
	handle                   handler
}

const (
	repoPath    = "/repos/{owner}/{repo}"
	graphQLPath = "/graphql"
)

func (s *Server) routes() []route {
	const (
		issue = repoPath + "/issues/{issue_number}"
		pull  = repoPath + "/pulls/{pull_number}"
		run   = repoPath + "/actions/runs/{run_id}"
	)
	return []route{
		{"POST", graphQLPath, "metadata=read", s.graphQL},
		{"GET", repoPath, "metadata=read", s.getRepo},
		{"GET", repoPath + "/collaborators/{username}/permission", "metadata=read", s.getPermission},
		{"GET", repoPath + "/rules/branches/{branch}", "metadata=read", s.listRules},
		{"GET", repoPath + "/issues", "issues=read", s.listIssues},
		{"GET", issue, "issues=read", s.onItem(getIssue)},
		{"GET", issue + "/events", "issues=read", s.onItem(listEvents)},
		{"GET", issue + "/comments", "pull_requests=read", s.onItem(s.listComments)},
		{"POST", issue + "/comments", "pull_requests=write", s.onItem(s.createComment)},
		{"PATCH", repoPath + "/issues/comments/{comment_id}", "pull_requests=write", s.updateComment},
		{"GET", repoPath + "/pulls", "pull_requests=read", s.listPulls},
		{"POST", repoPath + "/pulls", "pull_requests=write", s.createPull},
		{"GET", pull, "pull_requests=read", s.onItem(s.getPull)},
		{"PATCH", pull, "pull_requests=write", s.onItem(s.updatePull)},
		{"GET", pull + "/reviews", "pull_requests=read", s.onItem(s.listReviews)},
		{"GET", pull + "/comments", "pull_requests=read", s.onItem(s.listInline)},
		{"POST", pull + "/comments/{comment_id}/replies", "pull_requests=write", s.onItem(s.createReply)},
		{"PUT", pull + "/merge", "contents=write", s.onItem(s.mergePull)},
		{"POST", repoPath + "/git/refs", "contents=write", refuseNewRef},
		{"DELETE", repoPath + "/git/refs/{ref}", "contents=write", s.deleteBranch},
		{"GET", repoPath + "/commits/{ref}/check-runs", "checks=read", s.listCheckRuns},
		{"GET", repoPath + "/commits/{ref}/status", "statuses=read", s.combinedStatus},
		{"GET", repoPath + "/actions/runs", "actions=read", s.listRuns},
		{"GET", run, "actions=read", s.onRun(s.getRun)},
		{"GET", run + "/jobs", "actions=read", s.onRun(s.listJobs)},
		{"POST", run + "/rerun-failed-jobs", "actions=write", s.onRun(s.rerun)},
		{"GET", repoPath + "/actions/jobs/{job_id}/logs", "actions=read", s.redirectToLog},
	}
}

var commitPath = regexp.MustCompile(`^(/repos/[^/]+/[^/]+/commits/)(.+)(/status|/check-runs)$`)

// withSlashedRefs lets a commit's {ref} have slashes, as GitHub does and a pattern cannot.
func withSlashedRefs(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if m := commitPath.FindStringSubmatch(r.URL.Path); m != nil {
			r.URL.RawPath = m[1] + url.PathEscape(m[2]) + m[3]
		}
		next.ServeHTTP(w, r)
	})
}
