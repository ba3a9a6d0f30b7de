package stored

import (
	"bytes"
	"context"
	"io"
	"path/filepath"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/site"
)

// Diff writes a run's change as a patch, or as a line for each file, and returns the files. Files that only
// someone else changed are left out; mixed are those whose patch holds their changes too.
func Diff(ctx context.Context, s *store.Store, id string, stat bool, w io.Writer) (files, mixed []string, err error) {
	var tally event.Tally
	var started *event.RunStarted
	err = s.Each(id, 0, func(r store.Record) error {
		tally.Add(r.Event)
		if b, is := r.Event.Body.(*event.RunStarted); is {
			started = b
		}
		return nil
	})
	receipt := tally.Receipt()
	if err != nil || len(receipt.Files) == 0 {
		return receipt.Files, nil, err
	}
	if started.Portable {
		if started.Objects, err = site.FetchTrees(ctx, s, receipt); err != nil {
			return receipt.Files, nil, err
		}
	}
	options := workspace.DiffOptions{Stat: stat}
	for _, path := range receipt.Files {
		if fromRoot, err := filepath.Rel(started.Root, filepath.Join(started.Dir, path)); err == nil && len(receipt.ChangedByOthers) > 0 {
			options.Only = append(options.Only, filepath.ToSlash(fromRoot))
		}
	}
	return receipt.Files, receipt.Mixed, workspace.Diff(ctx, s.Dir, started.Objects, receipt.BaseTree, receipt.Tree, options, w)
}

const maxChangeBytes = 8 << 20

// Change is a run's patch, of at most 8 MiB.
type Change struct {
	Run   string   `json:"run"`
	Files []string `json:"files"`
	Diff  string   `json:"diff"`
	// Cut is set when the patch goes on. `tenon diff` prints it whole.
	Cut bool `json:"cut"`
}

// ReadChange returns a run's change as the page shows it.
func ReadChange(ctx context.Context, s *store.Store, id string) (Change, error) {
	var patch head
	files, _, err := Diff(ctx, s, id, false, &patch)
	return Change{id, files, patch.kept.String(), patch.cut}, err
}

// head keeps the start of what is written to it.
type head struct {
	kept bytes.Buffer
	cut  bool
}

func (h *head) Write(data []byte) (int, error) {
	fits := min(len(data), maxChangeBytes-h.kept.Len())
	h.kept.Write(data[:fits])
	h.cut = h.cut || fits < len(data)
	return len(data), nil
}
