package actor

import (
	"crypto/sha256"
	"sync"
	"sync/atomic"
	"time"
)

// burnBatch is how many hashes pass between looks at the clock.
const burnBatch = 256

// burn keeps processors busy for the op's duration. One iteration is one SHA-256 of the previous digest.
func burn(op Op) Reply {
	var iterations atomic.Int64
	var burners sync.WaitGroup
	deadline := time.Now().Add(op.Duration())
	for range max(op.Parallel, 1) {
		burners.Go(func() {
			var sum [sha256.Size]byte
			var done int64
			for ; time.Now().Before(deadline); done += burnBatch {
				for range burnBatch {
					sum = sha256.Sum256(sum[:])
				}
			}
			iterations.Add(done)
		})
	}
	burners.Wait()
	return Reply{Iterations: iterations.Load()}
}
