package server

import (
	"time"

	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
)

// watchOtherProcesses polls for what workers and terminals have done to the server's runs and loops, and announces it, until the server closes.
func (s *Server) watchOtherProcesses() {
	for {
		select {
		case <-s.closing:
			return
		case <-time.After(retryInterval):
		}
		if err := s.announceAll(); err != nil {
			s.Log.Print(err)
		}
	}
}

func (s *Server) announceAll() error {
	ids, err := s.store.Untold(s.name())
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := s.announceNew(id); err != nil {
			return err
		}
	}
	return nil
}

// announceNew sends the webhooks for the events of a run or a loop that have not been announced.
func (s *Server) announceNew(id string) error {
	announced, err := s.store.Announced(id)
	if err != nil {
		return err
	}
	last, err := s.statusEvent(id)
	isClusterLoop := store.IsLoop(id) && s.Cluster != nil
	if err == nil && isClusterLoop && !s.webhook.isSending(last) {
		// Workers stored these events, so Server.watch has not seen the lanes that were blocked.
		err = s.store.Each(id, announced, func(r store.Record) error {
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
