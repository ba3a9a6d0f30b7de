package store

import (
	"database/sql"
	"fmt"
)

// A shared journal keeps the running account of each loop's budget, which the events alone cannot: a run holds the
// most that its request could cost until it knows what that did cost.

// Reserve has a run hold up to usd of its loop's budget. It grants nothing, and says to wait, while too little is
// free and a living run holds some.
func (s *Store) Reserve(loop, run string, budget, usd float64) (granted float64, wait bool, err error) {
	err = s.write(func(tx *sql.Tx) error {
		if _, err := tx.Exec("SELECT pg_advisory_xact_lock(hashtext($1))", loop); err != nil {
			return err
		}
		var spent, held float64
		err := tx.QueryRow(`SELECT coalesce(sum(spent), 0), coalesce(sum(held) FILTER (WHERE run != $2 AND (SELECT lease > now() FROM runs WHERE id = run)), 0)
			FROM purse WHERE loop = $1`, loop, run).Scan(&spent, &held)
		free := max(budget-spent-held, 0)
		granted, wait = 0, free < usd && held > 0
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

// RanOut notes that a run has ended for want of money, which was the loop's if its last reservation fell short.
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

func (s *Store) exec(statement string, args ...any) error {
	return s.db.patiently(func() error {
		_, err := s.db.Exec(statement, args...)
		return err
	})
}
