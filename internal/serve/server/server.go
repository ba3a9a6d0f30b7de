// Package server is tenon over HTTP: the routes of openapi.json, and the web page.
//
//	s, err := server.New(config)
//	err = s.Serve(ctx, listener) // drains once ctx ends
//
// It decides nothing about the work. Reads come from the journal, and every action opens a run or a loop as the
// command line would. All that it must remember across a restart is in the journal too.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/serve/turns"
)

// Config is what the operator chose. No request changes any of it.
type Config struct {
	// Host must be open. New calls its BecomeService.
	Host *host.Host
	// Dir is the folder that all runs start from, and whose runs can be seen.
	Dir      string
	Settings config.Settings
	// Blueprints are those that a request may name. The first is for one that names none.
	Blueprints []*blueprint.Blueprint

	Token, WebhookSecret string
	// TLS is nil for plain HTTP.
	TLS *tls.Config
	// CannotRun is set when no run can start, as with no key. What is stored then waits for a server that can.
	CannotRun bool
	// Cluster is nil for a server that does the work itself.
	Cluster Cluster
	Log     *log.Logger
}

// Server answers for one folder.
type Server struct {
	Config
	store      *store.Store
	dispatcher *dispatcher
	access     *access
	readers    *readers
	webhook    *webhook
	metrics    *metrics
	// keyLocks makes requests with the same Idempotency-Key take turns.
	keyLocks turns.Locks
	// runLocks makes the requests that answer one run, or that commit or remove its worktree, take turns.
	runLocks turns.Locks
	// creating limits how many runs and loops are being created at once, as each makes a worktree.
	creating chan struct{}
	ready    atomic.Bool
	// closing is closed when the event streams must end.
	closing chan struct{}
	// exiting receives a value when /v1/exit asks the server to drain.
	exiting   chan struct{}
	roleCheck roleCheck
}

const createAtOnce = 4

// New checks the configuration, and starts nothing.
func New(c Config) (s *Server, err error) {
	s = &Server{
		Config: c, store: c.Host.Runtime.Store, access: newAccess(c.Token, c.Settings.Serve), readers: &readers{},
		creating: make(chan struct{}, createAtOnce), closing: make(chan struct{}), exiting: make(chan struct{}, 1),
	}
	c.Host.BecomeService(host.Service{Dir: c.Dir, Settings: c.Settings, CapsBudget: true, Watch: s.watch})
	s.dispatcher = newDispatcher(s)
	s.metrics = newMetrics(s.dispatcher)
	s.webhook, err = newWebhook(s)
	return s, err
}

// name returns the name under which the journal lists this server's runs. It is the same from one start to the next.
func (s *Server) name() string {
	if s.Cluster != nil {
		return "cluster"
	}
	return s.Dir
}

// Serve answers until ctx ends. It then takes no more work, lets the runs under way go on for a while, and keeps
// the rest for its next start.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	web := &http.Server{
		Handler: s.handler(), TLSConfig: s.TLS, ErrorLog: s.Log,
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
	}
	failed := make(chan error, 1)
	go func() {
		if s.TLS != nil {
			failed <- web.ServeTLS(listener, "", "")
		} else {
			failed <- web.Serve(listener)
		}
	}()
	go s.watchOtherProcesses()
	go s.tuneGC(ctx)
	err := s.dispatcher.revisitUnfinished()
	s.ready.Store(true)
	if err == nil {
		select {
		case <-ctx.Done():
		case <-s.exiting:
		case err = <-failed:
		}
	}
	s.ready.Store(false)
	s.dispatcher.drain(s.Settings.Serve.Drain)
	close(s.closing)
	last, cancel := context.WithTimeout(context.Background(), closingTime)
	defer cancel()
	_ = web.Shutdown(last) // whoever is still reading is cut off next
	s.webhook.close(last)
	return errors.Join(err, web.Close())
}

// closingTime is how long the last answers and webhooks may take.
const closingTime = 3 * time.Second

// watch is given every event that this process stores.
func (s *Server) watch(r store.Record) {
	s.readers.wake(r.Event.Run)
	s.metrics.count(r.Event)
	s.webhook.watch(r)
}
