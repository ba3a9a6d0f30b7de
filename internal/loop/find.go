package loop

import (
	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
)

// This file finds the stored loop that a command means.

// StandingBy returns the id of the folder's newest loop that watches the same source and lands in the same way, or "".
func StandingBy(s *store.Store, work Work, merge event.MergeMode) (string, error) {
	ids, err := s.Loops(work.Dir)
	for _, id := range ids {
		first, _ := s.At(id, 1) // one that cannot be read is not taken up
		started, ok := first.Event.Body.(*event.LoopStarted)
		if ok && started.Watches && started.Dir == work.Dir && started.Label == work.Label && started.Backlog == work.Backlog && started.Merge == merge {
			return id, nil
		}
	}
	return "", err
}

// Current reads the first of the loops, which are newest first. One that has landed a single run gives way to one that is at work.
func Current(s *store.Store, ids []string) (*board.Board, error) {
	const mostPassedOver = 20
	newest, err := Read(s, ids[0])
	if err != nil || newest.Started.LandsRun == "" || Report(s, newest).Status != event.Succeeded {
		return newest, err
	}
	for _, id := range ids[1:min(len(ids), mostPassedOver)] {
		older, err := Read(s, id)
		if err == nil && Report(s, older).Status == event.Running {
			return older, nil
		}
	}
	return newest, nil
}
