// Package turns has goroutines that work on the same thing take turns.
package turns

import "sync"

// Locks are locks by name. The zero value has none taken.
type Locks struct {
	// taken holds, for each name, a channel that is closed when its lock is given back.
	taken sync.Map
}

// Lock waits for a name's turn.
func (l *Locks) Lock(name string) (unlock func()) {
	mine := make(chan struct{})
	for {
		other, taken := l.taken.LoadOrStore(name, mine)
		if !taken {
			return func() {
				l.taken.Delete(name)
				close(mine)
			}
		}
		<-other.(chan struct{})
	}
}
