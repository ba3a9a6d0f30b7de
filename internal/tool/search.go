package tool

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// batchSize is how many neighbouring files a worker takes at once.
const batchSize = 64

// findings is what was found in one file.
type findings struct {
	path string
	// rows are the first of its matches, formatted; matches counts them all.
	rows    []string
	matches int
}

// batchResult is what was found in a run of files.
type batchResult struct {
	files      []findings
	unreadable int
}

func (b *Box) search(ctx context.Context, at place, a args, limit int) (Outcome, error) {
	m, err := newMatcher(a.pattern)
	if err != nil {
		return Outcome{}, err
	}
	files, err := b.filesToSearch(ctx, at, a.glob)
	if err != nil {
		return Outcome{}, err
	}
	if len(files) == 0 && a.glob != "" {
		return Outcome{Text: fmt.Sprintf("No file matches the glob %s. Files that git ignores are searched only when path names them or their folder.", a.glob)}, nil
	}
	results := scanFiles(ctx, files, limit, func() *scanner { return newScanner(ctx, at.root, m, b.opts.Mask) })
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	return Outcome{Text: renderFindings(results, len(files), limit)}, nil
}

// scanFiles searches files in parallel and merges the results in the files' order.
func scanFiles(ctx context.Context, files []string, limit int, newWorker func() *scanner) batchResult {
	batches := make([]batchResult, (len(files)+batchSize-1)/batchSize)
	var next, filled atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(batches)) {
		workers.Go(func() {
			s := newWorker()
			for ctx.Err() == nil {
				// Read before a batch is claimed, filled counts only earlier batches,
				// so no row is dropped that the result has room for.
				room := limit - int(filled.Load())
				i := int(next.Add(1)) - 1
				if i >= len(batches) {
					return
				}
				s.room = room
				batches[i] = s.scanBatch(files[i*batchSize : min((i+1)*batchSize, len(files))])
				filled.Add(int64(room - s.room))
			}
		})
	}
	workers.Wait()
	var all batchResult
	for _, batch := range batches {
		all.files = append(all.files, batch.files...)
		all.unreadable += batch.unreadable
	}
	return all
}

func renderFindings(r batchResult, searched, limit int) string {
	var text strings.Builder
	shown := 0
	total := 0
	firstCut := -1
	for i, f := range r.files {
		total += f.matches
		for n := 0; n < f.matches && firstCut < 0; n++ {
			if n >= len(f.rows) || text.Len()+len(f.rows[n]) > limit-2*footerRoom {
				firstCut = i
				break
			}
			text.WriteString(f.rows[n])
			shown++
		}
	}
	switch {
	case total == 0:
		fmt.Fprintf(&text, "No matches in %s.\n", count(searched, "file"))
	case firstCut >= 0:
		fmt.Fprintf(&text, "[%d of %s in %s shown. The rest are in %s. Narrow the pattern, path or glob.]\n",
			shown, count(total, "matching line"), count(len(r.files), "file"), nameFiles(r.files[firstCut:]))
	}
	if r.unreadable > 0 {
		fmt.Fprintf(&text, "[%s could not be read.]", count(r.unreadable, "file"))
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// nameFiles lists as many files as fit in a footer.
func nameFiles(files []findings) string {
	var names []string
	size := 0
	for i, f := range files {
		size += len(f.path) + len(", ")
		if size > footerRoom {
			names = append(names, count(len(files)-i, "other file"))
			break
		}
		names = append(names, showName(f.path))
	}
	return strings.Join(names, ", ")
}
