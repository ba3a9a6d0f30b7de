package run

import (
	"context"

	"github.com/tenon/tenon/internal/engine"
)

// Purse is a budget that runs share. Its methods are called from their goroutines.
type Purse interface {
	// Reserve waits until the amount is free or nothing more will come free, and returns what the run may spend.
	// An open request, a CLI's or a fan-out's, takes whatever it is given, so it is given only a share.
	Reserve(ctx context.Context, run string, usd float64, open bool) float64
	// Settle ends the run's reservation, and says what it has spent in all.
	Settle(run string, spent float64)
}

// next returns the engine's next effect, within what the Purse allows. A reservation lasts while anything is under way.
func (r *Run) next(ctx context.Context) (engine.Effect, error) {
	purse := r.options.Purse
	if purse == nil {
		return r.state.Next(), nil
	}
	if len(r.state.UnderWay()) > 0 {
		return r.state.NextWithin(r.reservedUpTo - r.state.Spent()), nil
	}
	effect := r.state.Next()
	switch effect.(type) {
	case engine.CallModel, engine.RunAgent:
		return effect, nil // it was reserved for when it was recorded
	}
	r.reservedUpTo = r.state.Spent()
	purse.Settle(r.ID(), r.reservedUpTo)
	wanted, open := r.state.Exposure(effect)
	if wanted == 0 {
		return effect, nil
	}
	var granted float64
	err := r.awaitIdle(func() { granted = purse.Reserve(ctx, r.ID(), wanted, open) })
	r.reservedUpTo += granted
	if ctx.Err() != nil {
		return effect, err
	}
	return r.state.NextWithin(granted), err
}
