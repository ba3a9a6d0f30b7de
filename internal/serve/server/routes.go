package server

import (
	"bytes"
	_ "embed" // the description of the routes
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/loop"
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

// handler answers a request. It returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

func (s *Server) routes() []route {
	get := func(path string, h handler) route { return route{method: http.MethodGet, path: path, handle: h} }
	post := func(path string, h handler) route { return route{method: http.MethodPost, path: path, handle: h} }
	return []route{
		{http.MethodGet, "/healthz", health, true},
		{http.MethodGet, "/readyz", s.readiness, true},
		get("/metrics", s.metrics.serve),
		get("/openapi.json", serveOpenAPI),
		get("/v1/info", s.info),

		post("/v1/runs", s.forPeople(s.createRun)),
		get("/v1/runs", s.listRuns),
		get("/v1/runs/{id}", s.withRun(s.showRun)),
		get("/v1/runs/{id}/events", s.withRun(s.stream)),
		get("/v1/runs/{id}/diff", s.withRun(s.diff)),
		get("/v1/runs/{id}/outline", s.withRun(s.outline)),
		get("/v1/runs/{id}/file", s.withRun(s.file)),
		post("/v1/runs/{id}/respond", s.withRun(s.respond)),
		post("/v1/runs/{id}/messages", s.withRun(s.message)),
		post("/v1/runs/{id}/stop", s.withRun(s.stopRun)),
		post("/v1/runs/{id}/resume", s.withRun(s.resumeRun)),
		post("/v1/runs/{id}/land", s.forPeople(s.withRun(s.landRun))),

		post("/v1/loops", s.forPeople(s.createLoop)),
		get("/v1/loops", s.listLoops),
		get("/v1/loops/{id}", s.withLoop(s.showLoop)),
		get("/v1/loops/{id}/events", s.withLoop(s.stream)),
		post("/v1/loops/{id}/respond", s.withLoop(s.answerItem)),
		post("/v1/loops/{id}/messages", s.withLoop(s.messageLane)),
		post("/v1/loops/{id}/stop", s.withLoop(s.stopLoop)),
		post("/v1/loops/{id}/resume", s.withLoop(s.resumeLoop)),

		post("/v1/jobs", s.forPlanners(s.createJob)),
		get("/v1/jobs/{id}", s.forPlanners(s.withRun(s.showJob))),
		post("/v1/jobs/{id}/release", s.forPlanners(s.withRun(s.releaseJob))),
		post("/v1/exit", s.exit),
	}
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	add := func(pattern string, h handler) { mux.Handle(pattern, s.metrics.timed(pattern, s.httpHandler(h))) }
	for _, r := range s.routes() {
		methods[r.path] = append(methods[r.path], r.method)
		if r.open {
			add(r.method+" "+r.path, r.handle)
		} else {
			add(r.method+" "+r.path, s.access.sameOrigin(s.access.authorized(r.handle)))
		}
	}
	for path, allowed := range methods {
		add(path, s.access.authorized(onlyMethods(allowed)))
	}
	page := s.access.sameOrigin(func(w http.ResponseWriter, r *http.Request) error {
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

// readiness answers /readyz. It needs no token, so its errors name no path.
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

func serveOpenAPI(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/json")
	_, _ = bytes.NewReader(openAPI).WriteTo(w) // an error means that the client has gone
	return nil
}

func (s *Server) info(w http.ResponseWriter, _ *http.Request) error {
	type offer struct {
		Name        string `json:"name"`
		Description string `json:"description"`
	}
	info := struct {
		Version     string          `json:"version"`
		Dir         string          `json:"dir"`
		Blueprints  []offer         `json:"blueprints"`
		Model       string          `json:"model"`
		MaxCostUSD  float64         `json:"max_cost_usd"`
		LoopCeiling float64         `json:"loop_ceiling_usd"`
		MaxRuns     int             `json:"max_runs"`
		Lanes       int             `json:"lanes"`
		Merge       event.MergeMode `json:"merge"`
		Role        string          `json:"role,omitempty"`
	}{
		Version: s.Host.Version, Dir: s.Dir, Model: s.Settings.Model, MaxCostUSD: s.Settings.MaxCost, LoopCeiling: loop.Ceiling(s.Settings),
		MaxRuns: s.Settings.Serve.MaxRuns, Lanes: s.Settings.Loop.Lanes, Merge: s.Settings.Loop.Merge, Role: s.role(),
	}
	for _, b := range s.Blueprints {
		info.Blueprints = append(info.Blueprints, offer{b.Name, b.Description})
	}
	return reply(w, http.StatusOK, info)
}
