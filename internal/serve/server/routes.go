package server

import (
	"bytes"
	_ "embed" // the description of the routes
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/serve/web"
)

//go:embed openapi.json
var openAPI []byte

// route is one operation of openapi.json.
type route struct {
	method, path string
	handle       handler
	// open routes need no token.
	open bool
}

// handler returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

func (s *Server) routes() []route {
	get := func(path string, h handler) route { return route{method: http.MethodGet, path: path, handle: h} }
	post := func(path string, h handler) route { return route{method: http.MethodPost, path: path, handle: h} }
	return []route{
		{http.MethodGet, "/healthz", health, true},
		{http.MethodGet, "/readyz", s.readiness, true},
		get("/metrics", s.metrics.serve),
		get("/openapi.json", describe),
		get("/v1/info", s.info),

		post("/v1/runs", s.forPeople(s.createRun)),
		get("/v1/runs", s.listRuns),
		get("/v1/runs/{id}", s.ofRun(s.showRun)),
		get("/v1/runs/{id}/events", s.ofRun(s.stream)),
		get("/v1/runs/{id}/diff", s.ofRun(s.diff)),
		get("/v1/runs/{id}/outline", s.ofRun(s.outline)),
		post("/v1/runs/{id}/respond", s.ofRun(s.respond)),
		post("/v1/runs/{id}/messages", s.ofRun(s.message)),
		post("/v1/runs/{id}/stop", s.ofRun(s.stopRun)),
		post("/v1/runs/{id}/resume", s.ofRun(s.resumeRun)),

		post("/v1/loops", s.forPeople(s.createLoop)),
		get("/v1/loops", s.listLoops),
		get("/v1/loops/{id}", s.ofLoop(s.showLoop)),
		get("/v1/loops/{id}/events", s.ofLoop(s.stream)),
		post("/v1/loops/{id}/respond", s.ofLoop(s.answerItem)),
		post("/v1/loops/{id}/messages", s.ofLoop(s.messageLane)),
		post("/v1/loops/{id}/stop", s.ofLoop(s.stopLoop)),
		post("/v1/loops/{id}/resume", s.ofLoop(s.resumeLoop)),

		post("/v1/jobs", s.forPlanners(s.createJob)),
		get("/v1/jobs/{id}", s.forPlanners(s.ofRun(s.showJob))),
		post("/v1/jobs/{id}/release", s.forPlanners(s.ofRun(s.releaseJob))),
		post("/v1/exit", s.exit),
	}
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	add := func(pattern string, h handler) { mux.Handle(pattern, s.metrics.timed(pattern, s.answering(h))) }
	for _, r := range s.routes() {
		methods[r.path] = append(methods[r.path], r.method)
		if r.open {
			add(r.method+" "+r.path, r.handle)
		} else {
			add(r.method+" "+r.path, s.access.sameSite(s.access.authorized(r.handle)))
		}
	}
	for path, allowed := range methods {
		add(path, s.access.authorized(onlyMethods(allowed)))
	}
	page := s.access.sameSite(func(w http.ResponseWriter, r *http.Request) error {
		web.Serve(w, r)
		return nil
	})
	add("GET /{$}", page)
	add("GET "+web.Prefix, page)
	add("/", s.access.authorized(func(_ http.ResponseWriter, r *http.Request) error {
		return refuse(http.StatusNotFound, "no_route", "there is no route %s; /openapi.json lists them", r.URL.Path)
	}))
	return mux
}

func onlyMethods(allowed []string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Allow", strings.Join(slices.Sorted(slices.Values(allowed)), ", "))
		return refuse(http.StatusMethodNotAllowed, "method", "%s takes %s", r.URL.Path, strings.Join(allowed, " or "))
	}
}

func health(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, http.StatusOK, map[string]string{"status": "ok"})
}

// readiness names no path, as anyone may ask.
func (s *Server) readiness(w http.ResponseWriter, r *http.Request) error {
	if !s.ready.Load() {
		return errDraining
	}
	if _, err := os.Stat(s.Dir); err != nil {
		return refuse(http.StatusServiceUnavailable, "workspace", "the server's folder is gone")
	}
	if s.store.Ping(r.Context()) != nil {
		return refuse(http.StatusServiceUnavailable, "journal", "the journal cannot be read")
	}
	if s.Cluster != nil && s.Cluster.Ping(r.Context()) != nil {
		return refuse(http.StatusServiceUnavailable, "cluster", "Temporal cannot be reached")
	}
	if err := s.checkRole(); err != nil {
		return err
	}
	return health(w, r)
}

func describe(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/json")
	_, _ = bytes.NewReader(openAPI).WriteTo(w) // the caller has gone
	return nil
}

func (s *Server) info(w http.ResponseWriter, _ *http.Request) error {
	type offer struct {
		Name        string `json:"name"`
		Description string `json:"description"`
	}
	info := struct {
		Version    string          `json:"version"`
		Dir        string          `json:"dir"`
		Blueprints []offer         `json:"blueprints"`
		Model      string          `json:"model"`
		MaxCostUSD float64         `json:"max_cost_usd"`
		MaxRuns    int             `json:"max_runs"`
		Lanes      int             `json:"lanes"`
		Merge      event.MergeMode `json:"merge"`
		Role       string          `json:"role,omitempty"`
	}{s.Host.Version, s.Dir, nil, s.Settings.Model, s.Settings.MaxCost, s.Settings.Serve.MaxRuns, s.Settings.Loop.Lanes, s.Settings.Loop.Merge, s.role()}
	for _, b := range s.Blueprints {
		info.Blueprints = append(info.Blueprints, offer{b.Name, b.Description})
	}
	return reply(w, http.StatusOK, info)
}

// nextPage links to what follows the last id of a full page.
func nextPage(w http.ResponseWriter, r *http.Request, ids []string, limit int) {
	if len(ids) == limit {
		w.Header().Set("Link", fmt.Sprintf(`<%s?limit=%d&before=%s>; rel="next"`, r.URL.Path, limit, ids[limit-1]))
	}
}
