package modeltest

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
)

// Server is a scripted model behind all five protocols. It is safe for concurrent use.
type Server struct {
	script Script
	opts   Options
	url    string
	http   *http.Server
	closed context.Context
	close  context.CancelFunc

	// scriptMu is locked while the script runs. It is apart from mu so that a script may call the server's methods.
	scriptMu sync.Mutex

	mu       sync.Mutex
	accepted int
	requests []*Request
	refusals []Refusal
	usage    event.Usage
	cache    promptCache
	loaded   loadedModel
}

// Refusal is a request that the server turned down by itself. Injected faults are not refusals.
type Refusal struct {
	Protocol Protocol
	// Rule is the number of the broken rule, as listed in the package comment.
	// It is 0 for a wrong key, an unknown route, malformed input, and an
	// overflow in any protocol but Anthropic's, where that is rule 16.
	Rule    int
	Status  int
	Message string
	// Overflow is set when the only fault was the size of the prompt, or of the reply that it asked for.
	Overflow bool
}

// Start serves the script on a free loopback port until Close.
func Start(script Script, opts Options) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the scripted model: %w", err)
	}
	s := NewHandler(script, opts)
	s.url = "http://" + listener.Addr().String()
	s.http = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }() // Serve ends with an error when Close stops it.
	return s, nil
}

// NewHandler returns a server that listens nowhere, to be used as an
// http.Handler. Its URL is empty, so BaseURL gives just the path to append.
func NewHandler(script Script, opts Options) *Server {
	s := &Server{script: script, opts: opts.withDefaults()}
	s.closed, s.close = context.WithCancel(context.Background())
	return s
}

// Close ends every delay and stall and stops listening. It may be called more than once.
func (s *Server) Close() {
	s.close()
	if s.http != nil {
		s.http.Close()
	}
}

// URL returns the server's address, with no path.
func (s *Server) URL() string { return s.url }

// BaseURL returns the address in the form that the protocol's clients expect.
func (s *Server) BaseURL(p Protocol) string {
	if p == Responses || p == Chat {
		return s.url + "/v1"
	}
	return s.url
}

// Env returns the KEY=value variables that point a client of the protocol at
// the server. Chat has none: give its client BaseURL(Chat).
func (s *Server) Env(p Protocol) []string {
	switch p {
	case Anthropic:
		return []string{"ANTHROPIC_API_KEY=" + s.opts.Key, "ANTHROPIC_BASE_URL=" + s.BaseURL(p)}
	case Responses:
		return []string{"OPENAI_API_KEY=" + s.opts.Key, "OPENAI_BASE_URL=" + s.BaseURL(p)}
	case Gemini:
		return []string{"GEMINI_API_KEY=" + s.opts.Key, "GOOGLE_GEMINI_BASE_URL=" + s.BaseURL(p)}
	case Ollama:
		return []string{"OLLAMA_HOST=" + s.BaseURL(p)}
	}
	return nil
}

// Requests returns the requests that reached the script, oldest first.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := make([]*Request, len(s.requests))
	for i, r := range s.requests {
		requests[i] = new(*r) // a copy, since Usage may still be set
	}
	return requests
}

// Refusals returns the requests that never reached the script, oldest first.
func (s *Server) Refusals() []Refusal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

// Usage returns the sum of all the usage that the server reported to its clients.
func (s *Server) Usage() event.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.usage
}

// ServeHTTP answers one request in whichever protocol its path belongs to.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.closed, cancel)()

	x := s.read(r)
	if x == nil {
		s.serveCatalog(w, r)
		return
	}
	switch {
	case x.failure != nil:
		s.refuse(w, x)
	case x.countOnly:
		writeJSON(w, http.StatusOK, x.tokenCount())
	default:
		s.respond(ctx, w, x)
	}
}

func (s *Server) refuse(w http.ResponseWriter, x *exchange) {
	e := x.failure
	s.mu.Lock()
	s.refusals = append(s.refusals, Refusal{x.Protocol, e.rule, e.status, e.message, e.overflow})
	s.mu.Unlock()
	x.writeError(w, e)
}

func (s *Server) respond(ctx context.Context, w http.ResponseWriter, x *exchange) {
	turn, serial := s.play(x.Request)
	for turn.Until != nil && ctx.Err() == nil && !turn.Until() {
		pause(ctx, 50*time.Millisecond)
	}
	maps.Copy(w.Header(), turn.Header)
	if turn.Fault != nil && !turn.Fault.midStream() {
		pause(ctx, turn.Delay)
		x.writeError(w, x.injected(*turn.Fault))
		return
	}
	a := x.compose(turn, serial)
	s.bill(x, a, turn)
	pause(ctx, turn.Delay)
	x.writeAnswer(ctx, w, a, turn.Fault)
}

// play records the request and returns the script's turn and the request's number.
func (s *Server) play(r *Request) (Turn, int) {
	s.scriptMu.Lock()
	defer s.scriptMu.Unlock()
	s.mu.Lock()
	s.accepted++
	serial := s.accepted
	if !s.opts.Discard {
		s.requests = append(s.requests, r)
	}
	s.mu.Unlock()
	return s.script(r), serial
}

// bill runs the prompt through the cache and settles what the answer reports.
func (s *Server) bill(x *exchange, a *answer, turn Turn) {
	now := s.opts.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	var use cacheUse
	if x.Protocol == Ollama {
		use = s.loaded.use(x)
	} else {
		use = s.cache.use(&x.prompt, x.caching, now)
	}
	x.setUsage(a, use, turn.Usage)
	x.Usage = x.reported(a, turn.Fault)
	s.usage = s.usage.Add(x.Usage)
}

// pause waits out d. If the client leaves or the server closes first, it drops the connection.
func pause(ctx context.Context, d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-ctx.Done():
		panic(http.ErrAbortHandler)
	}
}
