package scratch

import (
	"maps"
	"sync"
	"time"
)

// wholeFor is how long a checkout's copies stay whole after the last work on them, in a process that goes on. The next lane
// or run then writes only what differs.
const wholeFor = 5 * time.Minute

// Trimmer makes the idle copies of a process small. A later lease writes again what it removed, and a failure costs only
// disk space. The zero value is ready, and it is safe for concurrent use.
type Trimmer struct {
	mu sync.Mutex
	// resting has the copies that are still whole, by the folder of their checkout's slots.
	resting  map[string]*restingCopies
	trimming sync.WaitGroup
}

type restingCopies struct {
	slots map[string]leased
	timer *time.Timer
}

// Add hands over the copies that a Pool has used. Call it when the Pool's work is over.
func (t *Trimmer) Add(p *Pool) {
	slots := p.takeLeased()
	if len(slots) == 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	dir := p.dir
	if copies := t.resting[dir]; copies != nil {
		maps.Copy(copies.slots, slots)
		copies.timer.Reset(wholeFor)
		return
	}
	if t.resting == nil {
		t.resting = map[string]*restingCopies{}
	}
	t.resting[dir] = &restingCopies{slots, time.AfterFunc(wholeFor, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.begin(dir)
	})}
}

// Flush trims all copies at once, but for those that are in use again. Call it before the process ends.
func (t *Trimmer) Flush() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for dir := range t.resting {
		t.begin(dir)
	}
	t.trimming.Wait()
}

// begin starts to trim the copies of one checkout, unless that has begun. The caller holds mu.
func (t *Trimmer) begin(dir string) {
	copies := t.resting[dir]
	if copies == nil {
		return
	}
	delete(t.resting, dir)
	copies.timer.Stop()
	t.trimming.Go(func() { trim(copies.slots) })
}
