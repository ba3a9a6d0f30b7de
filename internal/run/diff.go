package run

import (
	"context"
	"io"
	"path/filepath"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/journal/store"
)

// Diff writes a run's change as a patch, or as a line for each file, and returns the files. Files that only
// someone else changed, while the run was at rest, are left out; mixed are those that both changed.
func Diff(ctx context.Context, s *store.Store, id string, stat bool, w io.Writer) (files, mixed []string, err error) {
	var tally event.Tally
	var started *event.RunStarted
	theirs := map[string]bool{}
	err = s.Each(id, 0, func(r store.Record) error {
		tally.Add(r.Event)
		switch b := r.Event.Body.(type) {
		case *event.RunStarted:
			started = b
		case *event.Checkpoint:
			for _, c := range b.Changes {
				if b.Outside {
					theirs[c.Path] = true
				}
			}
		}
		return nil
	})
	receipt := tally.Receipt()
	if err != nil || len(receipt.Files) == 0 {
		return receipt.Files, nil, err
	}
	if started.Portable {
		if started.Objects, err = gatherTrees(ctx, s, receipt); err != nil {
			return receipt.Files, nil, err
		}
	}
	options := workspace.DiffOptions{Stat: stat}
	for _, path := range receipt.Files {
		if fromRoot, err := filepath.Rel(started.Root, filepath.Join(started.Dir, path)); err == nil && len(theirs) > 0 {
			options.Only = append(options.Only, filepath.ToSlash(fromRoot))
		}
		if theirs[path] {
			mixed = append(mixed, path)
		}
	}
	return receipt.Files, mixed, workspace.Diff(ctx, s.Dir, started.Objects, receipt.BaseTree, receipt.Tree, options, w)
}
