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

// wakePatience is how long a request waits for the cluster. What is stored is handed over later if need be.
const wakePatience = 5 * time.Second

func (s *Server) onCluster(id string) bool {
	return s.Cluster != nil && journal.IsPortable(s.store, id)
}

// handOver passes on the error of storing a run or a loop, or else that itself.
func (d *dispatcher) handOver(id string, stored error) error {
	if stored == nil {
		d.hand(id)
	}
	return stored
}

func (d *dispatcher) hand(id string) {
	ctx, cancel := context.WithTimeout(d.ctx, wakePatience)
	defer cancel()
	if err := d.s.Cluster.Wake(ctx, id); err != nil {
		d.s.Log.Printf("%v; it will be tried again", err)
		d.later(id, time.Now().Add(retryInterval))
	}
}

// requeue is takeUp for a cluster, where only a worker opens a run's files.
func (s *Server) requeue(id string, mail []store.Mail) error {
	if err := s.store.Serve(store.Served{Run: id, Server: s.name()}); err != nil {
		return err
	}
	return s.dispatcher.handOver(id, run.Requeue(s.store, id, mail...))
}

// watchOthers tells of what workers and terminals have done to the server's runs, until it closes.
func (s *Server) watchOthers() {
	for {
		select {
		case <-s.closing:
			return
		case <-time.After(retryInterval):
		}
		ids, err := s.store.Untold(s.name())
		for _, id := range ids {
			if err == nil {
				err = s.tellOf(id)
			}
		}
		if err != nil {
			s.Log.Print(err)
		}
	}
}

func (s *Server) tellOf(id string) error {
	told, err := s.store.Announced(id)
	if err != nil {
		return err
	}
	last, err := s.standing(id)
	if err == nil && store.IsLoop(id) && s.Cluster != nil && !s.webhook.isSending(last) {
		err = s.store.Each(id, told, func(r store.Record) error {
			if r.Event.Seq <= last.Event.Seq {
				s.webhook.watch(r)
			}
			return nil
		})
	}
	switch {
	case err != nil:
		return err
	case journal.IsDue(last.Event):
		return s.store.Announce(id, last.Event.Seq, false)
	case !s.dispatcher.has(id):
		s.dispatcher.revisit(id)
	}
	return nil
}
