package loop

import (
	"context"
	"sync"

	"github.com/tenon/tenon/internal/run"
)

// budget is the one that a loop's runs share.
type budget interface {
	run.Purse
	limit(usd float64, lanes int)
	ranOut(run string)
	spentAll() bool
}

// purse is a budget within one process. A run holds the most that its request could cost until it knows what that did cost.
type purse struct {
	mu      sync.Mutex
	changed *sync.Cond
	budget  float64
	lanes   int
	spent   map[string]float64
	held    map[string]float64
	// short holds the runs whose last reservation was less than they asked for.
	short     map[string]bool
	exhausted bool
}

func newPurse() *purse {
	p := &purse{spent: map[string]float64{}, held: map[string]float64{}, short: map[string]bool{}}
	p.changed = sync.NewCond(&p.mu)
	return p
}

func (p *purse) limit(budget float64, lanes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.budget = budget
	p.lanes = lanes
}

func (p *purse) free() float64 {
	free := p.budget
	for run, spent := range p.spent {
		free -= spent + p.held[run]
	}
	return max(free, 0)
}

// Reserve implements run.Purse.
func (p *purse) Reserve(ctx context.Context, run string, usd float64, open bool) float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.changed.Broadcast()
	})()
	if open {
		usd = min(usd, p.budget/float64(p.lanes))
	}
	for p.free() < usd && len(p.held) > 0 && ctx.Err() == nil {
		p.changed.Wait()
	}
	p.held[run], p.short[run] = min(usd, p.free()), p.free() < usd
	return p.held[run]
}

// Settle implements run.Purse.
func (p *purse) Settle(run string, spent float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spent[run] = spent
	delete(p.held, run)
	p.changed.Broadcast()
}

// ranOut is told of a run that ended for want of money, which may be the loop's or only its own.
func (p *purse) ranOut(run string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.exhausted = p.exhausted || p.short[run]
}

func (p *purse) spentAll() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.exhausted
}
