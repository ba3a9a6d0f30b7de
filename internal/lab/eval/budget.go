package eval

import "sync"

// budget admits an attempt only with the whole of its own limit, so that none is judged on less than the others had.
type budget struct {
	mu           sync.Mutex
	settled      *sync.Cond
	free         float64
	reservations int
}

// roundingSlack is the slack for errors of floating point. It keeps ten limits of $0.10 within a budget of $1.
const roundingSlack = 1e-9

func newBudget(usd float64) *budget {
	b := &budget{free: usd}
	b.settled = sync.NewCond(&b.mu)
	return b
}

// reserve sets an amount aside, waiting while others may yet give some back. It reports whether there was enough.
func (b *budget) reserve(usd float64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.free+roundingSlack < usd {
		if b.reservations == 0 {
			return false
		}
		b.settled.Wait()
	}
	b.free -= usd
	b.reservations++
	return true
}

// settle gives back what was reserved and not spent.
func (b *budget) settle(reserved, spent float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.free += reserved - spent
	b.reservations--
	b.settled.Broadcast()
}
