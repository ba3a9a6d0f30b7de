package gc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tenon/tenon/internal/git/workspace"
)

// collectTrees removes the stores that no run needs, and from the others the objects that no run needs.
func (c *collector) collectTrees(ctx context.Context) error {
	names, err := workspace.Stores(c.store.Dir)
	if c.Named {
		names = slices.DeleteFunc(names, func(name string) bool { return !c.vacated[name] })
	}
	if err != nil || len(names) == 0 {
		return err
	}
	// Most of the journal is read here, so that little is left to read while live runs wait.
	needs := newNeeds(c.store, c.report.Removed)
	if err := needs.update(); err != nil {
		return err
	}
	swept, err := c.sweepStores(needs)
	for _, name := range names {
		users, _ := needs.users(name)
		isCache := len(users) == 0 && !c.vacated[name]
		if !swept[name] && !isCache {
			err = errors.Join(err, c.pruneStore(ctx, name, needs))
		}
	}
	return err
}

// storesOf returns the store that a run began with, or all of them if its first event cannot say.
func (c *collector) storesOf(id string) []string {
	if first, err := c.store.At(id, 1); err == nil {
		return []string{storeNamedBy(first.JSON)}
	}
	names, _ := workspace.Stores(c.store.Dir) // collectTrees reports a failure
	return names
}

// sweepStores removes a store along with its last run. One that never had a run is a cache of verify's, and goes by age.
func (c *collector) sweepStores(needs *needs) (swept map[string]bool, err error) {
	swept = map[string]bool{}
	stores, freed, err := workspace.SweepStores(c.store.Dir, c.DryRun, func(name string, lastUsed time.Time) (bool, error) {
		if !c.vacated[name] && (c.Named || !lastUsed.Before(c.before)) {
			return false, nil
		}
		// Asked again here, as a whole run may have come and gone since.
		err := needs.update()
		users, _ := needs.users(name)
		swept[name] = len(users) == 0
		return swept[name], err
	})
	c.report.Stores += stores
	c.report.FreedBytes += freed
	return swept, err
}

func (c *collector) pruneStore(ctx context.Context, name string, needs *needs) error {
	freed, err := workspace.PruneStore(ctx, c.store.Dir, name, c.DryRun, func() ([]string, error) {
		if err := needs.update(); err != nil {
			return nil, err
		}
		if _, damaged := needs.users(name); len(damaged) > 0 {
			return nil, keptError(fmt.Sprintf("Run %[1]s has a damaged event, so all the recorded files that it may need are kept. To free them: tenon gc %[1]s", damaged[0]))
		}
		return slices.Collect(maps.Keys(needs.ids)), nil
	})
	c.report.FreedBytes += freed
	if kept, ok := errors.AsType[keptError](err); ok {
		c.note(kept.Error())
		return nil
	}
	if !errors.Is(err, workspace.ErrStoreInUse) {
		return err
	}
	if c.vacated[name] {
		c.note("Some recorded files are kept while another tenon works in their repository. A later tenon gc frees them.")
	}
	return nil
}

func (c *collector) note(sentence string) {
	if !slices.Contains(c.report.Notes, sentence) {
		c.report.Notes = append(c.report.Notes, sentence)
	}
}
