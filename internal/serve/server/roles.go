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
	// roleCheckInterval is how long the result of a check is reused. /readyz needs no token, and must not let anyone load the peers.
	roleCheckInterval = time.Second
	roleCheckTimeout  = 2 * time.Second
)

func (s *Server) role() string { return s.Host.Runtime.Team.Role }

func wrongRole(format string, args ...any) error {
	return refuse(http.StatusConflict, "wrong_role", format, args...)
}

// forPeople wraps a route that an executor and a critic refuse.
func (s *Server) forPeople(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if role.TakesJobs(s.role()) {
			return wrongRole("this server is the %s, and takes only a planner's jobs; send runs and loops to the planner", s.role())
		}
		return next(w, r)
	}
}

// forPlanners wraps a route that only an executor and a critic serve.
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

// roleCheck is the cached result of checkRole.
type roleCheck struct {
	mu     sync.Mutex
	at     time.Time
	result error
	// logged is the last error that was logged, which is not logged again.
	logged string
}

// checkRole returns an error if a server with a role cannot use its repository or its peers. Anyone may see that
// error, so it names no path or address. The details go to the log.
func (s *Server) checkRole() error {
	c := &s.roleCheck
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.role() == "" || time.Since(c.at) < roleCheckInterval {
		return c.result
	}
	refused, detail := s.probeRole()
	c.result = refused
	c.at = time.Now()
	if detail == nil {
		c.logged = ""
	} else if detail.Error() != c.logged {
		c.logged = detail.Error()
		s.Log.Printf("not ready: %v", detail)
	}
	return c.result
}

// probeRole tries the repository and each peer. For the first that fails, it returns the error for the client and that for the log.
func (s *Server) probeRole() (refused, detail error) {
	ctx, cancel := context.WithTimeout(context.Background(), roleCheckTimeout)
	defer cancel()
	repo, err := s.repository(ctx)
	if err == nil {
		err = repo.CheckWritable()
	}
	if err != nil {
		return refuse(http.StatusServiceUnavailable, "workspace", "the repository cannot be read and written; the log says why"), err
	}
	for _, name := range []string{role.Executor, role.Critic} {
		peer := s.Host.Runtime.Team.Peers[name]
		if peer == nil {
			continue
		}
		err := peer.Check(ctx)
		if errors.Is(err, role.ErrOutage) {
			return refuse(http.StatusServiceUnavailable, "peer", "the %s does not answer", name), err
		}
		if err != nil {
			return refuse(http.StatusServiceUnavailable, "peer", "the %s has another role, token or name than this planner was given; the log says which", name), err
		}
	}
	return nil, nil
}
