package gc

import (
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/event"
)

// collectWithAttempts removes a run and its attempts together, or none of them. An attempt can be resumed and landed only through its run.
func (c *collector) collectWithAttempts(ctx context.Context, id string) error {
	if whole, isAttempt := event.WholeOf(id); isAttempt {
		return c.collectAttempt(ctx, id, whole)
	}
	receipt, err := c.receipt(id)
	if err != nil || !c.due(receipt) {
		return err
	}
	attempts, err := c.storedAttempts(receipt)
	if err != nil {
		return err
	}
	if len(attempts) == 0 {
		return c.collectRun(ctx, id)
	}
	if kept, err := c.keepIfHeld(ctx, id); kept || err != nil {
		return err
	}
	keptBefore := len(c.report.Kept)
	for _, attempt := range attempts {
		if _, err := c.keepIfHeld(ctx, attempt); err != nil {
			return err
		}
	}
	// The run goes last, so that a failure strands no attempt.
	for _, member := range append(attempts, id) {
		if len(c.report.Kept) > keptBefore {
			return c.keep(id, "its attempt "+c.report.Kept[keptBefore].Run+" is kept")
		}
		if err := c.collectRun(ctx, member); err != nil {
			return err
		}
	}
	return nil
}

// collectAttempt leaves an attempt to its run, unless that is gone.
func (c *collector) collectAttempt(ctx context.Context, id, whole string) error {
	if slices.Contains(c.Runs, whole) {
		return nil
	}
	switch hasWhole, err := c.store.Has(whole); {
	case err != nil:
		return err
	case !hasWhole:
		return c.collectRun(ctx, id)
	case c.Named:
		return c.keep(id, "it is an attempt, and goes only with its run "+whole)
	}
	return nil
}

func (c *collector) storedAttempts(receipt event.Receipt) (ids []string, err error) {
	for _, attempt := range receipt.Attempts {
		stored, err := c.store.Has(attempt.Run)
		if err != nil {
			return nil, err
		}
		if stored {
			ids = append(ids, attempt.Run)
		}
	}
	return ids, nil
}

// keepIfHeld reports a run as kept if something stands against its removal. It removes nothing.
func (c *collector) keepIfHeld(ctx context.Context, id string) (kept bool, err error) {
	if c.store.Alive(id) {
		return true, c.keep(id, errStillGoing.Error())
	}
	trial := collector{Options: c.Options, store: c.store, before: c.before}
	trial.DryRun = true
	err = trial.release(ctx, id)
	if why, isHeld := errors.AsType[keptError](err); isHeld {
		return true, c.keep(id, why.Error())
	}
	return false, err
}

func (c *collector) keep(id, why string) error {
	receipt, err := c.receipt(id)
	entry := c.entryFor(id, receipt)
	entry.Why = why
	c.report.Kept = append(c.report.Kept, entry)
	return err
}
