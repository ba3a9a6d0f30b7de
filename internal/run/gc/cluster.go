package gc

import (
	"cmp"
	"context"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/site"
)

// releasePortable leaves the branch that a run has put on the remote.
func (c *collector) releasePortable(ctx context.Context, r event.Receipt) error {
	switch {
	case r.Status == event.Running:
		return errStillGoing
	case len(r.Files) > 0 && !c.Named:
		if landed, err := c.hasLanded(ctx, r); err != nil || !landed {
			return cmp.Or(err, error(keptError("it holds work that no branch of the remote has; name it to remove it")))
		}
	}
	return c.dropFromDepot(ctx, r.Run)
}

func (c *collector) hasLanded(ctx context.Context, r event.Receipt) (landed bool, err error) {
	if r.Loop != "" {
		err = c.store.Each(r.Loop, 0, func(record store.Record) error {
			if b, ok := record.Event.Body.(*event.LaneEnded); ok && b.Lane == r.Lane {
				landed = b.Status == event.LaneMerged || b.Status == event.LaneReady
			}
			return nil
		})
		return landed, err
	}
	depot, err := site.OpenDepot(ctx, c.store)
	if err != nil || r.Status != event.Succeeded {
		return false, err
	}
	tip, err := depot.Tip(ctx, r.Worktree.Branch)
	return tip == r.Worktree.Commit, err
}

func (c *collector) dropFromDepot(ctx context.Context, id string) error {
	if c.DryRun || !journal.IsPortable(c.store, id) {
		return nil
	}
	depot, err := site.OpenDepot(ctx, c.store)
	if err != nil {
		return err
	}
	return depot.Drop(ctx, id)
}
