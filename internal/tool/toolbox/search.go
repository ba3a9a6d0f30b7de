package toolbox

import (
	"context"
	"path"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/tool"
)

// batchSize is how many neighbouring files a worker takes at once.
const batchSize = 64

func (p place) Search(ctx context.Context, pattern, glob string, limit int) (tool.Matches, error) {
	m, err := newMatcher(pattern)
	if err != nil {
		return tool.Matches{}, err
	}
	files, err := p.box.filesToSearch(ctx, p, glob)
	if err != nil {
		return tool.Matches{}, err
	}
	found := scanFiles(ctx, files, limit, func() *scanner { return newScanner(ctx, p, m) })
	found.Searched = len(files)
	return found, ctx.Err()
}

// nameOf returns the path by which the model knows a file that a search of the place covers.
func (p place) nameOf(file string) string {
	if !p.isOutside() {
		return file
	}
	below, _ := filepath.Rel(p.real, filepath.FromSlash(file)) // both are relative to the top
	return path.Join(p.name, filepath.ToSlash(below))
}

// scanFiles searches files in parallel and merges the results in the files' order.
func scanFiles(ctx context.Context, files []string, limit int, newWorker func() *scanner) tool.Matches {
	batches := make([]tool.Matches, (len(files)+batchSize-1)/batchSize)
	var next, filled atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(batches)) {
		workers.Go(func() {
			s := newWorker()
			for ctx.Err() == nil {
				// Read before a batch is claimed, filled counts only earlier batches,
				// so no row is dropped that the result has space for.
				remaining := limit - int(filled.Load())
				i := int(next.Add(1)) - 1
				if i >= len(batches) {
					return
				}
				s.remaining = remaining
				batches[i] = s.scanBatch(files[i*batchSize : min((i+1)*batchSize, len(files))])
				filled.Add(int64(remaining - s.remaining))
			}
		})
	}
	workers.Wait()
	var all tool.Matches
	for _, batch := range batches {
		all.Files = append(all.Files, batch.Files...)
		all.Unreadable += batch.Unreadable
	}
	return all
}
