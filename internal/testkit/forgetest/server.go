// Package forgetest is a GitHub on loopback, backed by a real bare repository. It serves the routes that package
// forge uses, and refuses what GitHub refuses.
//
//	github := forgetest.Start(t, bareRepo)
//	github.AddIssue("Fix the cart", "The total is wrong.", "tenon")
//	cmd.Env = append(cmd.Env, github.Env()...) // then run tenon, and look at github.Pulls()
package forgetest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// What the server knows its repository and its one account by.
const (
	Owner = "acme"
	Name  = "widgets"
	Token = "ghp_forgetestMadeUpToken"
	Login = "operator"
)

// pageSize is small so that every list needs paging.
const pageSize = 2

// Server is the fake GitHub. It is safe for concurrent use.
type Server struct {
	// URL is the API's address. It is also served at URL + "/api/v3".
	URL string

	t    testing.TB
	bare string

	mu       sync.Mutex
	settings Settings
	items    []*item
	comments []Comment
	rules    map[string]Protection
	ci       func(sha string) []Check
	checks   map[string][]Check
	faults   []Fault
	requests []string
}

// Settings describe the repository and the token. The zero value allows everything.
type Settings struct {
	Archived, NoRebaseMerge bool
	// ReadOnly takes away the account's write access, and NoScopes the token's scopes.
	ReadOnly, NoScopes bool
	// App makes the token an app's, as in a workflow.
	App bool
	// Admin lets the token merge past branch protection.
	Admin bool
	// SlowMergeable is how many reads of each pull request find its mergeability unknown.
	SlowMergeable int
}

type object = map[string]any

type reply struct {
	status int
	body   any
	header map[string]string
}

func ok(body any) reply { return reply{status: http.StatusOK, body: body} }

func refuse(status int, message string) reply {
	return reply{status: status, body: object{"message": message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(status)}}
}

func notFound() reply { return refuse(http.StatusNotFound, "Not Found") }

func invalid(detail object) reply {
	return reply{status: http.StatusUnprocessableEntity, body: object{"message": "Validation Failed", "errors": []object{detail}}}
}

// validationFailure is GitHub's answer to a request that fails a validation with a message of its own.
func validationFailure(format string, args ...any) reply {
	return invalid(object{"code": "custom", "message": fmt.Sprintf(format, args...)})
}

// Start serves the bare repository as Owner/Name until the test ends.
func Start(t testing.TB, bareRepoPath string) *Server {
	t.Helper()
	s := &Server{t: t, bare: bareRepoPath, rules: map[string]Protection{}, checks: map[string][]Check{}}
	if out, _ := s.git("rev-parse", "--is-bare-repository"); out != "true" {
		t.Fatalf("forgetest: %s is not a bare repository", bareRepoPath)
	}
	const repo = " /repos/" + Owner + "/" + Name
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*http.Request) reply{
		"/":                      func(*http.Request) reply { return notFound() },
		"GET /user":              s.getUser,
		"GET" + repo:             s.getRepo,
		"GET" + repo + "/issues": s.listIssues,
		"GET" + repo + "/issues/{number}/comments":   s.listComments,
		"POST" + repo + "/issues/{number}/comments":  s.createComment,
		"PATCH" + repo + "/issues/comments/{id}":     s.updateComment,
		"GET" + repo + "/pulls":                      s.listPulls,
		"POST" + repo + "/pulls":                     s.createPull,
		"GET" + repo + "/pulls/{number}":             s.getPull,
		"PATCH" + repo + "/pulls/{number}":           s.updatePull,
		"PUT" + repo + "/pulls/{number}/merge":       s.mergePull,
		"DELETE" + repo + "/git/refs/heads/{ref...}": s.deleteBranch,
		"GET" + repo + "/commits/{ref}/check-runs":   s.listCheckRuns,
		"GET" + repo + "/commits/{ref}/status":       s.combinedStatus,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.answer(r, handle).write(w) })
	}
	root := http.NewServeMux()
	root.Handle("/", mux)
	root.Handle("/api/v3/", http.StripPrefix("/api/v3", mux))
	server := httptest.NewServer(root)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Env gives the variables that point tenon at the server, and blanks those that would take precedence.
func (s *Server) Env() []string {
	return []string{
		"GITHUB_API_URL=" + s.URL, "GH_REPO=" + Owner + "/" + Name, "GH_TOKEN=" + Token,
		"GH_ENTERPRISE_TOKEN=", "GITHUB_ENTERPRISE_TOKEN=",
	}
}

// Configure replaces the settings.
func (s *Server) Configure(settings Settings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings = settings
}

// Requests lists what was asked so far, each as "METHOD /path".
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) answer(r *http.Request, handle func(*http.Request) reply) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	line := r.Method + " " + r.URL.Path
	s.requests = append(s.requests, line)
	if refusal, refused := s.admit(r); refused {
		return refusal
	}
	fault, faulty := s.takeFault(line)
	if !faulty {
		return handle(r)
	}
	if fault.After {
		handle(r)
	}
	return fault.reply()
}

// admit refuses a request that GitHub would refuse whatever its route, for its headers or the token's access.
func (s *Server) admit(r *http.Request) (refusal reply, refused bool) {
	auth := r.Header.Get("Authorization")
	version := r.Header.Get("X-GitHub-Api-Version")
	writes := r.Method != http.MethodGet
	switch {
	case r.UserAgent() == "":
		return refuse(http.StatusForbidden, "Please make sure your request has a User-Agent header"), true
	case auth == "": // The repository is private.
		return notFound(), true
	case auth != "Bearer "+Token && auth != "token "+Token:
		return refuse(http.StatusUnauthorized, "Bad credentials"), true
	case version != "" && version != "2022-11-28":
		return refuse(http.StatusBadRequest, "The API version is not supported"), true
	case writes && s.settings.Archived:
		return refuse(http.StatusForbidden, "Repository was archived so is read-only."), true
	case writes && (s.settings.ReadOnly || s.settings.NoScopes):
		refusal = refuse(http.StatusForbidden, "Resource not accessible by personal access token")
		permission := "pull_requests=write"
		if r.Method == http.MethodPut || r.Method == http.MethodDelete {
			permission = "contents=write"
		}
		refusal.header = map[string]string{"X-Accepted-GitHub-Permissions": permission}
		return refusal, true
	}
	return reply{}, false
}

func (a reply) write(w http.ResponseWriter) {
	if a.status == 0 {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header().Set("X-RateLimit-Remaining", "4999")
	for name, value := range a.header {
		w.Header().Set(name, value)
	}
	w.WriteHeader(a.status)
	if a.body != nil {
		_ = json.NewEncoder(w).Encode(a.body)
	}
}

func decode(r *http.Request, into any) bool { return json.NewDecoder(r.Body).Decode(into) == nil }

func badJSON() reply { return refuse(http.StatusBadRequest, "Problems parsing JSON") }

// paged answers with one page of a list: the bare list, or an object with it under key.
func paged(r *http.Request, list []object, key string, rest object) reply {
	query := r.URL.Query()
	size := pageSize
	if asked, err := strconv.Atoi(query.Get("per_page")); err == nil && asked > 0 {
		size = min(size, asked)
	}
	page, _ := strconv.Atoi(query.Get("page"))
	page = min(max(page, 1), len(list)+1)
	part := append([]object{}, list[min((page-1)*size, len(list)):min(page*size, len(list))]...)
	answer := ok(part)
	if key != "" {
		body := object{"total_count": len(list), key: part}
		maps.Copy(body, rest)
		answer.body = body
	}
	var links []string
	link := func(rel string, page int) {
		query.Set("page", strconv.Itoa(page))
		path, _, _ := strings.Cut(r.RequestURI, "?")
		links = append(links, fmt.Sprintf("<http://%s%s?%s>; rel=%q", r.Host, path, query.Encode(), rel))
	}
	if page > 1 {
		link("prev", page-1)
		link("first", 1)
	}
	if last := (len(list) + size - 1) / size; page < last {
		link("next", page+1)
		link("last", last)
	}
	if links != nil {
		answer.header = map[string]string{"Link": strings.Join(links, ", ")}
	}
	return answer
}

func (s *Server) getUser(*http.Request) reply {
	if s.settings.App {
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	}
	return ok(user(Login))
}

func user(login string) object {
	if strings.HasSuffix(login, "[bot]") {
		return object{"login": login, "type": "Bot"}
	}
	return object{"login": login, "type": "User"}
}

func (s *Server) getRepo(*http.Request) reply {
	set := s.settings
	answer := ok(object{
		"id": 1, "name": Name, "full_name": Owner + "/" + Name, "private": true,
		"archived": set.Archived, "allow_rebase_merge": !set.NoRebaseMerge,
		"permissions": object{"admin": set.Admin && !set.App, "push": !set.ReadOnly && !set.App, "pull": !set.App},
	})
	if set.NoScopes {
		answer.header = map[string]string{"X-OAuth-Scopes": ""}
	} else if !set.App {
		answer.header = map[string]string{"X-OAuth-Scopes": "read:org, repo"}
	}
	return answer
}
