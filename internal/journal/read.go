package journal

import (
	"fmt"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
)

// Read folds the events that follow the given seq. It refuses one that this release does not know, as nothing that
// is built on the rest could be trusted.
func Read(s *store.Store, id string, after int64, fold Fold) error {
	return s.Each(id, after, func(r store.Record) error {
		_, body := event.Unwrap(r.Event.Body)
		if unknown, ok := body.(*event.Unknown); ok {
			return fmt.Errorf("%s %s has a %q event, which a later tenon wrote; upgrade to go on with it", noun(id), id, unknown.Name)
		}
		return fold(r.Event)
	})
}

func noun(id string) string {
	if store.IsLoop(id) {
		return "loop"
	}
	return "run"
}

// IsDue reports whether a run or a loop that no process drives, and whose newest event this is, should go on now.
func IsDue(last event.Event) bool {
	switch b := last.Body.(type) {
	case *event.RunEnded, *event.LoopEnded:
		return false
	case *event.RunWaiting:
		answered := b.Cause == event.CauseQuestion && b.Receipt.Question == nil
		timeIsUp := !b.Due.IsZero() && !b.Due.After(time.Now())
		return answered || timeIsUp
	}
	return true
}

// IsPortable reports whether a stored run or loop is a cluster's, so that any machine can go on with it.
func IsPortable(s *store.Store, id string) bool {
	if s.Shared == nil {
		return false
	}
	first, _ := s.At(id, 1) // one that cannot be read fails the caller's next read too
	switch b := first.Event.Body.(type) {
	case *event.RunStarted:
		return b.Portable
	case *event.LoopStarted:
		return b.Portable
	}
	return false
}
