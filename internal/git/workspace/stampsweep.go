package workspace

import (
	"os"
	"sync"
	"sync/atomic"
)

// marksPerOpening is how many stamp caches a process looks at, on average, each time that it opens a store. A server or a
// loop opens one for each of its worktrees, and would otherwise visit all the others each time.
const marksPerOpening = 8

// openingsToSkip holds, for the folder of each store that this process has opened, an *atomic.Int64 that counts down to its next sweep.
var openingsToSkip sync.Map

// sweepStampsIfDue removes the stamp caches whose folder is gone. The more caches there are, the less often it does.
func (s *store) sweepStampsIfDue() {
	entry, _ := openingsToSkip.LoadOrStore(s.dir, new(atomic.Int64))
	toSkip := entry.(*atomic.Int64)
	if toSkip.Add(-1) != -1 {
		return // it is not due, or another goroutine is at it
	}
	marks := s.stampMarks()
	toSkip.Store(int64(len(marks) / marksPerOpening))
	for _, file := range s.orphanedStamps(marks) {
		_ = os.Remove(file) // the next sweep tries again
	}
}
