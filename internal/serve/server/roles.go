package server

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/run/role"
)

const (
	// checkupLasts keeps those who ask /readyz, which needs no token, from loading the peers.
	checkupLasts    = time.Second
	checkupPatience = 2 * time.Second
)

func (s *Server) role() string { return s.Host.Runtime.Team.Role }

func wrongRole(format string, args ...any) error {
	return refuse(http.StatusConflict, "wrong_role", format, args...)
}

// forPeople keeps a route from an executor and a critic, and forPlanners from all others.
func (s *Server) forPeople(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if role.TakesJobs(s.role()) {
			return wrongRole("this server is the %s, and takes only a planner's jobs; send runs and loops to the planner", s.role())
		}
		return next(w, r)
	}
}

func (s *Server) forPlanners(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if !role.TakesJobs(s.role()) {
			return wrongRole("this server takes no jobs; it would need --role executor or --role critic")
		}
		return next(w, r)
	}
}

// exit drains the server as a signal would.
func (s *Server) exit(w http.ResponseWriter, r *http.Request) error {
	if s.role() == "" {
		return wrongRole("only a server with a --role can be told to exit; send this one SIGTERM")
	}
	var body struct {
		Reason string `json:"reason"`
	}
	if r.ContentLength != 0 {
		if err := readBody(w, r, &body); err != nil {
			return err
		}
	}
	s.Log.Printf("draining, as /v1/exit asked: %.200q", body.Reason)
	s.ready.Store(false)
	select {
	case s.exiting <- struct{}{}:
	default:
	}
	return reply(w, http.StatusAccepted, map[string]string{"status": "draining"})
}

// checkup is the newest look at what a role needs.
type checkup struct {
	mu     sync.Mutex
	at     time.Time
	result error
	// logged is the fault that the log has last been told of.
	logged string
}

// checkRole answers with no path or address, and logs the rest.
func (s *Server) checkRole() error {
	c := &s.checkup
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.role() == "" || time.Since(c.at) < checkupLasts {
		return c.result
	}
	refused, detail := s.examine()
	c.result, c.at = refused, time.Now()
	if detail == nil {
		c.logged = ""
	} else if detail.Error() != c.logged {
		c.logged = detail.Error()
		s.Log.Printf("not ready: %v", detail)
	}
	return c.result
}

func (s *Server) examine() (refused, detail error) {
	ctx, cancel := context.WithTimeout(context.Background(), checkupPatience)
	defer cancel()
	repo, err := s.repository(ctx)
	if err == nil {
		err = repo.CheckWritable()
	}
	if err != nil {
		return refuse(http.StatusServiceUnavailable, "workspace", "the repository cannot be read and written; the log says why"), err
	}
	for _, name := range []string{role.Executor, role.Critic} {
		if peer := s.Host.Runtime.Team.Peers[name]; peer == nil {
			continue
		} else if err = peer.Check(ctx); errors.Is(err, role.ErrOutage) {
			return refuse(http.StatusServiceUnavailable, "peer", "the %s does not answer", name), err
		} else if err != nil {
			return refuse(http.StatusServiceUnavailable, "peer", "the %s has another role, token or name than this planner was given; the log says which", name), err
		}
	}
	return nil, nil
}
