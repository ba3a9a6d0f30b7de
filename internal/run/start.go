package run

import (
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/scratch"
)

// startRecord follows the journal, to tell proofs how the workspace stood when the run began and when the run was at work.
// It is safe for concurrent use.
type startRecord struct {
	mu    sync.Mutex
	start scratch.Start
	// ignored is the newest record of the ignored files.
	ignored string
	// spells holds the stretches of work. The last has no end while the run goes on.
	spells []spell
}

type spell struct{ from, to time.Time }

func (s *startRecord) follow(e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	atWork := len(s.spells) > 0 && s.spells[len(s.spells)-1].to.IsZero()
	switch b := e.Body.(type) {
	case *event.RunStarted, *event.RunResumed:
		if !atWork {
			s.spells = append(s.spells, spell{from: e.Time})
		}
	case *event.RunEnded:
		if atWork {
			s.spells[len(s.spells)-1].to = e.Time
		}
	case *event.Checkpoint:
		if s.start.Tree == "" {
			s.start.Tree = b.Tree
		}
	case *event.IgnoredSaved:
		s.followIgnored(b)
	}
}

func (s *startRecord) followIgnored(b *event.IgnoredSaved) {
	switch {
	case s.start.Ignored == "":
		s.start.Ignored = b.Tree
		s.start.Unsaved = b.Unsaved
	case b.Outside:
		s.start.Outside = append(s.start.Outside, scratch.IgnoredChange{From: s.ignored, To: b.Tree})
		s.start.Unsaved = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.start.Unsaved, b.Unsaved))))
	}
	s.ignored = b.Tree
}

func (s *startRecord) get() scratch.Start {
	s.mu.Lock()
	defer s.mu.Unlock()
	start := s.start
	spells := slices.Clone(s.spells)
	start.During = func(t time.Time) bool {
		return slices.ContainsFunc(spells, func(s spell) bool { return t.After(s.from) && (s.to.IsZero() || !t.After(s.to)) })
	}
	return start
}
