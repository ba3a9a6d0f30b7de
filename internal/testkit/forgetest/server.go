// Package forgetest is a GitHub on loopback, backed by a real bare repository. It serves the routes that package
// forge uses, and refuses what GitHub refuses. When a test ends, each of its requests and answers is checked against
// GitHub's OpenAPI description or GraphQL schema, if TENON_TEST_GITHUB_SPECS names them; in CI it must.
//
//	github := forgetest.Start(t, bareRepo)
//	github.AddIssue("Fix the cart", "The total is wrong.", "tenon")
//	cmd.Env = append(cmd.Env, github.Env()...) // then run tenon, and look at github.Pulls()
package forgetest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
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

	t                            testing.TB
	bare, defaultBranch, logsURL string
	reruns                       atomic.Int64

	mu       sync.Mutex
	settings Settings
	clock    moment
	roles    map[string]string
	items    []*item
	comments []Comment
	reviews  []*review
	// posted has the comments that came through the API, and resolved the first comments of resolved threads.
	posted, resolved map[int]bool
	rules            map[string]Protection
	fits             map[[2]string]fit
	commits          map[string]bool
	ci               func(sha string) []Check
	checks           map[string][]Check
	runs             []*workflowRun
	logs             map[string]string
	faults           []Fault
	requests         []string
	exchanges        map[[sha256.Size]byte]exchange
	charged          int
}

// Settings describe the repository and the token. The zero value allows everything.
type Settings struct {
	Archived bool
	// These take away merge methods.
	NoRebaseMerge, NoSquashMerge, NoMergeCommit, SquashOnly bool
	// MergeQueue gives the default branch a merge queue, which moves only with RunQueue.
	MergeQueue bool
	// ReadOnly takes away the account's write access, and NoScopes the token's scopes.
	ReadOnly, NoScopes bool
	// App makes the token an app's, as in a workflow.
	App bool
	// FineGrained makes the token a fine-grained one, which cannot read check runs.
	FineGrained bool
	// Lacks names permissions that the token does not have, such as "actions=read statuses=read".
	Lacks string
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
	// injected is set if it comes from a Fault.
	injected bool
}

func ok(body any) reply { return reply{status: http.StatusOK, body: body} }

func refuse(status int, message string) reply {
	return reply{status: status, body: object{"message": message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(status)}}
}

func notFound() reply { return refuse(http.StatusNotFound, "Not Found") }

func invalid(detail object) reply {
	return reply{status: http.StatusUnprocessableEntity, body: object{"message": "Validation Failed", "errors": []object{detail}, "documentation_url": "https://docs.github.com/rest"}}
}

// validationFailure is GitHub's answer to a request that fails a validation with a message of its own.
func validationFailure(format string, args ...any) reply {
	return invalid(object{"code": "custom", "message": fmt.Sprintf(format, args...)})
}

// Start serves the bare repository as Owner/Name until the test ends.
func Start(t testing.TB, bareRepoPath string) *Server {
	t.Helper()
	s := &Server{
		t: t, bare: bareRepoPath, roles: map[string]string{Login: "write"}, posted: map[int]bool{}, resolved: map[int]bool{},
		rules: map[string]Protection{}, fits: map[[2]string]fit{}, commits: map[string]bool{}, checks: map[string][]Check{}, logs: map[string]string{},
		exchanges: map[[sha256.Size]byte]exchange{},
	}
	if out, _ := s.git("rev-parse", "--is-bare-repository"); out != "true" {
		t.Fatalf("forgetest: %s is not a bare repository", bareRepoPath)
	}
	s.defaultBranch = s.must("symbolic-ref", "--short", "HEAD")
	mux := http.NewServeMux()
	for _, rt := range s.routes() {
		path := strings.Replace(rt.path, "/refs/{ref}", "/refs/{ref...}", 1)
		mux.HandleFunc(rt.method+" "+path, func(w http.ResponseWriter, r *http.Request) { s.answer(r, rt).write(w) })
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("forgetest: there is no route for %s %s", r.Method, r.URL)
		notFound().write(w)
	})
	t.Cleanup(s.checkExchanges)
	root := http.NewServeMux()
	api := withSlashedRefs(mux)
	root.Handle("/", api)
	root.Handle("/api/v3/", http.StripPrefix("/api/v3", api))
	root.Handle("/api"+graphQLPath, http.StripPrefix("/api", mux))
	root.Handle("/api/v3"+graphQLPath, http.NotFoundHandler())
	server := httptest.NewServer(root)
	t.Cleanup(server.Close)
	s.URL = server.URL
	logs := httptest.NewServer(http.HandlerFunc(s.serveLog))
	t.Cleanup(logs.Close)
	s.logsURL = logs.URL
	return s
}

// Env gives the variables that point tenon at the server, and blanks those that would take precedence.
func (s *Server) Env() []string {
	return []string{
		"GITHUB_API_URL=" + s.URL, "GH_REPO=" + Owner + "/" + Name, "GH_TOKEN=" + Token,
		"GH_ENTERPRISE_TOKEN=", "GITHUB_ENTERPRISE_TOKEN=", "GITHUB_RUN_ID=",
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

// Charged counts the answers that GitHub would charge to the rate limit: all but "304 Not Modified".
func (s *Server) Charged() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.charged
}

func (s *Server) answer(r *http.Request, rt route) reply {
	asked, err := readBody(r)
	if err != nil { // The client died while it was sending.
		return reply{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	answer := s.decide(r, rt)
	if r.Method == http.MethodGet && answer.status == http.StatusOK {
		answer = conditionally(r, answer)
	}
	if answer.status != http.StatusNotModified {
		s.charged++
	}
	s.record(rt, r, asked, answer)
	return answer
}

func (s *Server) decide(r *http.Request, rt route) reply {
	line := r.Method + " " + r.URL.Path
	s.requests = append(s.requests, line)
	if refusal, refused := s.admit(r, rt); refused {
		return refusal
	}
	fault, faulty := s.takeFault(line)
	if !faulty {
		return rt.handle(r)
	}
	if fault.After {
		rt.handle(r)
	}
	return fault.reply()
}

// conditionally adds an ETag, and answers 304 if the client has it.
func conditionally(r *http.Request, answer reply) reply {
	text, _ := json.Marshal([]any{answer.body, answer.header})
	header := map[string]string{"ETag": fmt.Sprintf(`W/"%x"`, sha256.Sum256(text)), "Cache-Control": "private, max-age=60"}
	if r.Header.Get("If-None-Match") == header["ETag"] {
		return reply{status: http.StatusNotModified, header: header}
	}
	maps.Copy(header, answer.header)
	answer.header = header
	return answer
}

// admit refuses a request for its headers or the token's access.
func (s *Server) admit(r *http.Request, rt route) (refusal reply, refused bool) {
	auth := r.Header.Get("Authorization")
	version := r.Header.Get("X-GitHub-Api-Version")
	writes := strings.HasSuffix(rt.permission, "=write")
	set := s.settings
	switch {
	case r.UserAgent() == "":
		return refuse(http.StatusForbidden, "Please make sure your request has a User-Agent header"), true
	case auth == "": // The repository is private.
		return notFound(), true
	case auth != "Bearer "+Token && auth != "token "+Token:
		return refuse(http.StatusUnauthorized, "Bad credentials"), true
	case version != "" && version != "2022-11-28":
		return refuse(http.StatusBadRequest, "The API version is not supported"), true
	case rt.path != graphQLPath && (r.PathValue("owner") != Owner || r.PathValue("repo") != Name):
		return notFound(), true
	case writes && set.Archived:
		return refuse(http.StatusForbidden, "Repository was archived so is read-only."), true
	case writes && (set.ReadOnly || set.NoScopes), set.FineGrained && rt.permission == "checks=read", strings.Contains(set.Lacks, rt.permission):
		refusal = refuse(http.StatusForbidden, "Resource not accessible by personal access token")
		refusal.header = map[string]string{"X-Accepted-GitHub-Permissions": rt.permission}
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

func (s *Server) getRepo(*http.Request) reply {
	set := s.settings
	repo := repository(1, Owner)
	repo["archived"] = set.Archived
	repo["default_branch"] = s.defaultBranch
	repo["permissions"] = object{"admin": set.Admin && !set.App, "push": !set.ReadOnly && !set.App, "pull": !set.App}
	answer := ok(repo)
	if set.NoScopes {
		answer.header = map[string]string{"X-OAuth-Scopes": ""}
	} else if !set.App && !set.FineGrained {
		answer.header = map[string]string{"X-OAuth-Scopes": "read:org, repo"}
	}
	return answer
}
