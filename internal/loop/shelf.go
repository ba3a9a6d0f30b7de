package loop

import (
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/journal/store"
)

// maxShelved bounds a shelf's memory. A loop needs about one place, as its next step takes what the last has put back.
const maxShelved = 16

// Shelf keeps the ledgers of a cluster's loops between the steps that one worker takes, so that a step reads only the
// events that are new. It is safe for concurrent use, and its zero value is empty.
type Shelf struct {
	mu sync.Mutex
	// idle are the ledgers that no step is using, with the one that was put back last at the end.
	idle []*ledger
}

// take returns a loop's ledger as the journal now stands. It is the caller's alone until it is put back.
func (s *Shelf) take(journal *store.Store, id string) (*ledger, error) {
	led := s.remove(id)
	if led == nil || !led.journal.IsIntact() {
		return readLedger(journal, id)
	}
	return led, led.replay()
}

func (s *Shelf) remove(id string) *ledger {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, led := range slices.Backward(s.idle) {
		if led.board.ID == id {
			s.idle = slices.Delete(s.idle, i, i+1)
			return led
		}
	}
	return nil
}

// putBack keeps a ledger whose step is over. If its loop has ended, it lets go of all that loop's ledgers instead.
func (s *Shelf) putBack(led *ledger) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if led.board.Ended() {
		s.idle = slices.DeleteFunc(s.idle, func(other *ledger) bool { return other.board.ID == led.board.ID })
		return
	}
	s.idle = append(s.idle, led)
	if len(s.idle) > maxShelved {
		s.idle = slices.Delete(s.idle, 0, 1)
	}
}
