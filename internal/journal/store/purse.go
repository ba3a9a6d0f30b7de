package store

import (
	"database/sql"
	"fmt"
)

// A shared journal keeps the running account of each loop's budget, which the events alone cannot.
// A run reserves the most that its request could cost, in the column held, until it knows what the request did cost.

// Reserve reserves up to usd of a loop's budget for a run. It grants nothing, and says to wait, while
// too little is free and a living run has a reservation.
func (s *Store) Reserve(loop, run string, budget, usd float64) (granted float64, wait bool, err error) {
	err = s.write(func(tx *sql.Tx) error {
		if _, err := tx.Exec("SELECT pg_advisory_xact_lock(hashtext($1))", loop); err != nil {
			return err
		}
		var spent, reserved float64
		err := tx.QueryRow(`SELECT coalesce(sum(spent), 0), coalesce(sum(held) FILTER (WHERE run != $2 AND (SELECT lease > now() FROM runs WHERE id = run)), 0)
			FROM purse WHERE loop = $1`, loop, run).Scan(&spent, &reserved)
		free := max(budget-spent-reserved, 0)
		granted = 0 // an earlier try may have set it
		wait = free < usd && reserved > 0
		if err != nil || wait {
			return err
		}
		granted = min(usd, free)
		_, err = tx.Exec("INSERT INTO purse (loop, run, held, short) VALUES ($1, $2, $3, $4) ON CONFLICT (run) DO UPDATE SET held = $3, short = $4", loop, run, granted, free < usd)
		return err
	})
	if err != nil {
		return 0, false, fmt.Errorf("reserve from the budget of %s: %w", loop, err)
	}
	return granted, wait, nil
}

// Settle ends a run's reservation, and notes what it has spent in all. A writer that was replaced cannot lower that.
func (s *Store) Settle(loop, run string, spent float64) error {
	return s.exec("INSERT INTO purse (loop, run, spent) VALUES ($1, $2, $3) ON CONFLICT (run) DO UPDATE SET spent = greatest(purse.spent, $3), held = NULL", loop, run, spent)
}

// RanOut notes that a run has ended for lack of money. If its last reservation was less than it
// asked for, the loop's budget counts as exhausted.
func (s *Store) RanOut(run string) error {
	return s.exec("UPDATE purse SET exhausted = short WHERE run = $1", run)
}

// Exhausted reports whether a loop's budget has run out since it was last refilled.
func (s *Store) Exhausted(loop string) (exhausted bool, err error) {
	err = s.db.QueryRow("SELECT EXISTS (SELECT 1 FROM purse WHERE loop = $1 AND exhausted)", loop).Scan(&exhausted)
	return exhausted, err
}

// Refill lets a loop that is resumed try its budget again.
func (s *Store) Refill(loop string) error {
	return s.exec("UPDATE purse SET exhausted = false WHERE loop = $1 AND exhausted", loop)
}
