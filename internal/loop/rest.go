package loop

import (
	"context"
	"errors"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/pause"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/run"
)

// This file holds what can be done to a loop without driving it.

const stopInterval = 100 * time.Millisecond

// Stop stops a loop that a process is driving, and waits for that to end. It reports false if there is none.
func Stop(ctx context.Context, s *store.Store, id string) (stopped bool, err error) {
	stopped, err = journal.Send(ctx, s, id, store.Mail{Kind: store.Stop})
	for err == nil && stopped && s.Alive(id) {
		err = pause.For(ctx, stopInterval)
	}
	return stopped, err
}

// StopOrEnd is Stop for a loop that a server or a cluster would take up again, so it also ends one that no process drives.
func StopOrEnd(ctx context.Context, s *store.Store, id string) error {
	for {
		stopped, err := Stop(ctx, s, id)
		if err == nil && !stopped {
			err = End(ctx, s, id, board.Ending{Stopped: true})
		}
		if !errors.Is(err, store.ErrOwned) || ctx.Err() != nil {
			return err
		}
	}
}

// End ends a loop that was interrupted: as stopped, or for the reason that it cannot be taken up. A resume may try again.
func End(ctx context.Context, s *store.Store, id string, ending board.Ending) error {
	led, err := claimLedger(s, id)
	if err != nil {
		return err
	}
	defer led.close()
	if led.board.Ended() {
		return nil
	}
	if _, err := led.end(s, func(*board.Board) board.Ending { return ending }); err != nil {
		return err
	}
	saveHandoff(ctx, s, led.board)
	return stopRuns(ctx, s, led)
}

// stopRuns ends the loop's runs that have been put aside.
func stopRuns(ctx context.Context, s *store.Store, led *ledger) error {
	for _, id := range look(led, (*board.Board).Runs) {
		status := storedReceipts(s)(id).Status
		if status != event.Running && status != event.Interrupted {
			continue
		}
		if err := run.Stop(ctx, s, id); err != nil {
			return err
		}
	}
	return nil
}
