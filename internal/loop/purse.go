package loop

import (
	"context"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/files/pause"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run"
)

// purse is the budget that a loop's runs share. A run reserves the most that its request could cost until it knows what that did cost.
type purse interface {
	run.Purse
	// ranOut is told of a run that ended for want of money, which may be the loop's or only its own.
	ranOut(run string)
	// isEmpty reports whether a run has ended for want of the loop's money.
	isEmpty() bool
}

// budget is a loop's, as it stands. It grows with the tasks, up to a ceiling, unless the user has set it.
type budget struct {
	usd   float64
	lanes int
}

// limit returns what a run may ask for. An open request takes whatever it is given, so it gets only one lane's share.
func (b budget) limit(usd float64, open bool) float64 {
	if open {
		return min(usd, b.usd/float64(b.lanes))
	}
	return usd
}

// localPurse keeps the account within one process.
type localPurse struct {
	budget func() budget

	mu      sync.Mutex
	changed *sync.Cond
	// spent and reserved are by run. short holds the runs whose last reservation was less than they asked for.
	spent, reserved map[string]float64
	short           map[string]bool
	empty           bool
}

func newLocalPurse(budget func() budget) *localPurse {
	p := &localPurse{budget: budget, spent: map[string]float64{}, reserved: map[string]float64{}, short: map[string]bool{}}
	p.changed = sync.NewCond(&p.mu)
	return p
}

func (p *localPurse) free() float64 {
	free := p.budget().usd
	for run, spent := range p.spent {
		free -= spent + p.reserved[run]
	}
	return max(free, 0)
}

// Reserve implements run.Purse.
func (p *localPurse) Reserve(ctx context.Context, run string, usd float64, open bool) float64 {
	usd = p.budget().limit(usd, open)
	p.mu.Lock()
	defer p.mu.Unlock()
	stopWaking := context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.changed.Broadcast()
	})
	defer stopWaking()
	for p.free() < usd && len(p.reserved) > 0 && ctx.Err() == nil {
		p.changed.Wait()
	}
	granted := min(usd, p.free())
	p.reserved[run] = granted
	p.short[run] = granted < usd
	return granted
}

// Settle implements run.Purse.
func (p *localPurse) Settle(run string, spent float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spent[run] = spent
	delete(p.reserved, run)
	p.changed.Broadcast()
}

func (p *localPurse) ranOut(run string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.empty = p.empty || p.short[run]
}

// total returns what all runs have spent.
func (p *localPurse) total() (usd float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, spent := range p.spent {
		usd += spent
	}
	return usd
}

// refill is told that the budget has grown.
func (p *localPurse) refill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.empty = false
	p.changed.Broadcast()
}

func (p *localPurse) isEmpty() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.empty
}

// sharedPurse keeps the account in a cluster's journal.
type sharedPurse struct {
	store  *store.Store
	loop   string
	budget func() budget
	// settled has what each run was last settled at, and spares the journal a write that would change nothing.
	settled sync.Map
}

const sharedPurseInterval = 500 * time.Millisecond

func newSharedPurse(s *store.Store, loop string, budget func() budget) *sharedPurse {
	return &sharedPurse{store: s, loop: loop, budget: budget}
}

// Reserve implements run.Purse.
func (p *sharedPurse) Reserve(ctx context.Context, run string, usd float64, open bool) float64 {
	p.settled.Delete(run)
	budget := p.budget()
	for {
		granted, wait, err := p.store.Reserve(p.loop, run, budget.usd, budget.limit(usd, open))
		if err == nil && !wait {
			return granted
		}
		if pause.For(ctx, sharedPurseInterval) != nil {
			return granted
		}
	}
}

// Settle implements run.Purse. Should it fail, so will the run's next write, and the stretch after that settles first.
func (p *sharedPurse) Settle(run string, spent float64) {
	if before, known := p.settled.Load(run); known && before == spent {
		return
	}
	if p.store.Settle(p.loop, run, spent) == nil {
		p.settled.Store(run, spent)
	}
}

func (p *sharedPurse) ranOut(run string) {
	_ = p.store.RanOut(run) // if this is lost, the next run finds the purse empty too
}

func (p *sharedPurse) isEmpty() bool {
	empty, _ := p.store.Exhausted(p.loop) // a lane that starts after an error still cannot spend what is not there
	return empty
}
