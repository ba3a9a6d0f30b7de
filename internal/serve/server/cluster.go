package server

import (
	"context"
	"time"

	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run"
)

// Cluster is where a server hands its work, instead of doing it.
type Cluster interface {
	// Wake has the workers look at a stored run or loop. It may be called any number of times.
	Wake(ctx context.Context, id string) error
	Ping(ctx context.Context) error
}

// wakeTimeout is how long a request waits for the cluster. What is stored is handed over later if need be.
const wakeTimeout = 5 * time.Second

func (s *Server) onCluster(id string) bool {
	return s.Cluster != nil && journal.IsPortable(s.store, id)
}

// wakeCluster has the cluster's workers look at a stored run or loop, and tries again later if it cannot reach them.
func (d *dispatcher) wakeCluster(id string) {
	ctx, cancel := context.WithTimeout(d.ctx, wakeTimeout)
	defer cancel()
	if err := d.s.Cluster.Wake(ctx, id); err != nil {
		d.s.Log.Printf("%v; it will be tried again", err)
		d.revisitAt(id, time.Now().Add(retryInterval))
	}
}

// requeue resumes a cluster's run by storing it as due, with the flags and the mail. Only a worker opens such a run's files.
func (s *Server) requeue(id string, flags map[string]string, mail []store.Mail) error {
	if err := s.store.Serve(store.Served{Run: id, Server: s.name()}); err != nil {
		return err
	}
	if err := run.Requeue(s.store, id, flags, mail...); err != nil {
		return err
	}
	s.dispatcher.wakeCluster(id)
	return nil
}
