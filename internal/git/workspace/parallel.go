package workspace

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// maxWorkers bounds memory: each worker may hold a file and a compressor.
const maxWorkers = 8

// inParallel calls do for 0 to n-1 and stops at the first error. A small job stays on the calling goroutine.
func inParallel(ctx context.Context, n int, do func(i int) error) error {
	var next atomic.Int64
	work := func() error {
		for {
			i := int(next.Add(1) - 1)
			if i >= n {
				return nil
			}
			err := ctx.Err()
			if err == nil {
				err = do(i)
			}
			if err != nil {
				next.Store(int64(n)) // the other workers then find nothing left
				return err
			}
		}
	}
	const itemsPerWorker = 4
	count := min(n/itemsPerWorker, runtime.GOMAXPROCS(0), maxWorkers)
	errs := make([]error, max(1, count))
	var workers sync.WaitGroup
	for i := 1; i < len(errs); i++ {
		workers.Go(func() { errs[i] = work() })
	}
	errs[0] = work()
	workers.Wait()
	return cmp.Or(errs...)
}
