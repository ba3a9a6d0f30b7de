package workspace

import (
	"context"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/files/stamp"
)

func TestASparingRecordLeavesOnlyToolsCachesForLater(t *testing.T) {
	f := newRepo(t, files{".gitignore": "*cache/\n", "__pycache__/a.pyc": "1", "http_cache/page": "1"})
	w := f.open()
	time.Sleep(2 * stamp.FineTick) // a file that has only just changed is read again at each look
	changedSince := func(before Moment, record func(context.Context) (Moment, error)) (now Moment, paths []string) {
		now, err := record(t.Context())
		check(t, err)
		changes, err := w.RootChanges(t.Context(), before.Ignored, now.Ignored)
		check(t, err)
		for _, c := range changes {
			paths = append(paths, c.Path)
		}
		return now, paths
	}
	start, err := w.Record(t.Context())
	check(t, err)
	f.write(files{"__pycache__/a.pyc": "2", "http_cache/page": "2"})

	spared, paths := changedSince(start, w.RecordSparingly)
	equal(t, "the changes that a sparing record sees", paths, []string{"http_cache/page"})
	_, paths = changedSince(spared, w.Record)
	equal(t, "the changes that a whole record then sees", paths, []string{"__pycache__/a.pyc"})
}
