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
		stored := storedReceipts(l.runtime.Store)
		return b.Report(event.Running, func(run string) event.Receipt { return l.progress.receipt(run, stored) })
	})
}

// progress keeps the receipts of a loop's runs, so that a live table need not read the journal each time that it is drawn.
type progress struct {
	mu sync.Mutex
	// tallies are of the runs that are at work.
	tallies map[string]*event.Tally
	// succeeded has the receipts that have been read of runs that succeeded, until such a run has another event.
	succeeded map[string]event.Receipt
}

func (p *progress) add(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.succeeded, e.Run)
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

// receipt returns a run's, and asks stored for it only if it has none.
func (p *progress) receipt(run string, stored func(run string) event.Receipt) event.Receipt {
	p.mu.Lock()
	defer p.mu.Unlock()
	if tally := p.tallies[run]; tally != nil {
		return tally.Receipt()
	}
	receipt, known := p.succeeded[run]
	if !known {
		receipt = stored(run)
	}
	if !known && receipt.Status == event.Succeeded {
		if p.succeeded == nil {
			p.succeeded = map[string]event.Receipt{}
		}
		p.succeeded[run] = receipt
	}
	return receipt
}
