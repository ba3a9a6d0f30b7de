package loop

import (
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
)

// Report says how a stored loop stands.
func Report(s *store.Store, b *board.Board) event.LoopReport {
	status := event.Interrupted
	if b.Started.Portable || s.Alive(b.ID) {
		status = event.Running
	}
	return b.Report(status, storedReceipts(s))
}

// storedReceipts looks runs up. The receipt of one that was never stored, or has been removed, is empty and free of cost.
func storedReceipts(s *store.Store) func(run string) event.Receipt {
	return func(run string) event.Receipt {
		receipt, err := s.Receipt(run)
		if err != nil {
			return event.Receipt{CostUSD: new(float64)}
		}
		return receipt
	}
}

// Report says how the loop stands. It may be called from any goroutine.
func (l *Loop) Report() event.LoopReport {
	return look(l.ledger, func(b *board.Board) event.LoopReport {
		if b.Started == nil {
			return event.LoopReport{Loop: b.ID}
		}
		return b.Report(event.Running, func(run string) event.Receipt {
			if receipt, atWork := l.progress.receipt(run); atWork {
				return receipt
			}
			return storedReceipts(l.runtime.Store)(run)
		})
	})
}

// progress keeps the receipts of the runs that are at work, so that a live table need not read their journals.
type progress struct {
	mu      sync.Mutex
	tallies map[string]*event.Tally
}

func (p *progress) add(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e.Body.(type) {
	case *event.RunStarted:
		if p.tallies == nil {
			p.tallies = map[string]*event.Tally{}
		}
		p.tallies[e.Run] = &event.Tally{}
	case *event.RunEnded, *event.RunWaiting, *event.RunQueued:
		delete(p.tallies, e.Run)
	}
	if tally := p.tallies[e.Run]; tally != nil {
		tally.Add(e)
	}
}

func (p *progress) receipt(run string) (_ event.Receipt, atWork bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	tally := p.tallies[run]
	if tally == nil {
		return event.Receipt{}, false
	}
	return tally.Receipt(), true
}
