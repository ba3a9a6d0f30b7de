package loop

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/run/stored"
)

// This file relates a single run to the loops that were started to land it.

// Landing is a loop that was started to land a run's change as it now is.
type Landing struct {
	Loop string
	// Holds is set if the loop has the run's worktree: it is at work on that, has merged it, or has given it to another run.
	// Whatever is said to the run must then go to the loop.
	Holds bool
	lane  board.Lane
}

// LandingOf returns the newest. Its Loop is empty if there is none.
func LandingOf(s *store.Store, r event.Receipt) Landing { return landingBeside(s, r, "") }

// landingBeside is LandingOf for the loops other than one.
func landingBeside(s *store.Store, r event.Receipt, except string) Landing {
	if r.Status != event.Succeeded || len(r.Files) == 0 || r.Loop != "" {
		return Landing{}
	}
	ids, _ := s.List(store.Query{Loops: true, Since: r.Updated}) // a loop that cannot be read lands nothing
	for _, id := range ids {
		if id == except || stored.LandedBy(s, id) != r.Run {
			continue
		}
		b, err := Read(s, id)
		if err != nil || b.Lane(r.Run).Done {
			continue
		}
		lane := b.Lane(r.Run)
		isTaken := lane.Status == event.LaneMerged || lane.Handover != nil || s.Alive(id)
		return Landing{Loop: id, Holds: r.Worktree != nil && isTaken, lane: lane}
	}
	return Landing{}
}

// CheckNotHeld refuses a run whose worktree a landing holds, as work on that would be lost or spoil the landing.
func CheckNotHeld(s *store.Store, id string) error {
	r, err := s.Receipt(id)
	if landing := LandingOf(s, r); err == nil && landing.Holds {
		return fmt.Errorf(`run %s has gone to %s to be landed, so tell that once it rests: tenon respond %[2]s/%[1]s "..."`, id, landing.Loop)
	}
	return err
}

// isMergedAlready reports whether main has what an earlier landing merged. It refuses a run whose work that landing has given to another.
func (s *steps) isMergedAlready(ctx context.Context, r event.Receipt) (bool, error) {
	switch earlier := LandingOf(s.runtime.Store, r); {
	case earlier.lane.Status == event.LaneMerged:
		tip, err := s.mainTip(ctx)
		has, _ := s.repo.Has(ctx, tip, earlier.lane.End.Commit) // git may have collected a commit that was taken off main
		return has, err
	case earlier.Holds && earlier.lane.Handover != nil:
		return false, fmt.Errorf("the change of run %s needed more work to land, which %s has; see tenon board %[2]s", r.Run, earlier.Loop)
	}
	return false, nil
}

// supersedeLanding closes what an earlier landing of the run still asks of a person.
func (s *steps) supersedeLanding(r event.Receipt) error {
	earlier := landingBeside(s.runtime.Store, r, s.id())
	if earlier.lane.Status != event.LaneBlocked {
		return nil
	}
	led, err := claimLedger(s.runtime.Store, earlier.Loop)
	if err != nil {
		return err
	}
	defer led.close()
	if err := led.amend(led.board.Supersede(r.Run, s.id())...); err != nil {
		return err
	}
	return led.amend(led.board.End(board.Ending{}, storedReceipts(s.runtime.Store))...)
}
