package store

import (
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"
)

// In a shared journal, a lease tells other machines that a run's writer is alive, as the lock file does on one machine.
// It does not stop a writer whose lease has run out from writing. The epoch does that.
const (
	renewEvery = 4 * time.Second
	leaseEnd   = "now() + interval '15 seconds'"
)

// leases lists this process's writers. One goroutine renews all their leases in one statement, for as long as there are any.
type leases struct {
	mu       sync.Mutex
	writers  map[*Writer]bool
	renewing bool
}

// lease takes the run's lease in the transaction that makes the writer its owner.
func (w *Writer) lease(tx *sql.Tx) error {
	s := w.store
	if s.Shared == nil {
		return nil
	}
	s.leases.mu.Lock()
	if s.leases.writers == nil {
		s.leases.writers = map[*Writer]bool{}
	}
	s.leases.writers[w] = true
	if !s.leases.renewing {
		s.leases.renewing = true
		go s.renewLeases()
	}
	s.leases.mu.Unlock()
	_, err := tx.Exec("UPDATE runs SET lease = "+leaseEnd+" WHERE id = $1", w.run)
	return err
}

func (s *Store) renewLeases() {
	for {
		time.Sleep(renewEvery)
		runs, epochs := s.leases.toRenew()
		if runs == nil {
			return
		}
		// A row that is locked is being written to, and is renewed the next time. Waiting could deadlock.
		_, _ = s.db.Exec(`UPDATE runs SET lease = `+leaseEnd+` WHERE id IN (
			SELECT id FROM runs WHERE (id, epoch) IN (SELECT * FROM unnest($1::text[], $2::bigint[])) AND lease IS NOT NULL FOR NO KEY UPDATE SKIP LOCKED)`, runs, epochs)
	}
}

// toRenew returns the runs and epochs whose leases need renewing. If there are none, it notes that the renewing goroutine is about to end.
func (l *leases) toRenew() (runs []string, epochs []int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for w := range l.writers {
		runs = append(runs, w.run)
		epochs = append(epochs, w.epoch.Load())
	}
	l.renewing = runs != nil
	return runs, epochs
}

// drop stops renewing a writer's lease, and reports whether it had one.
func (l *leases) drop(w *Writer) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	hadLease := l.writers[w]
	delete(l.writers, w)
	return hadLease
}

func (w *Writer) endLease() {
	if w.store.leases.drop(w) {
		_, _ = w.store.db.Exec("UPDATE runs SET lease = NULL WHERE id = $1 AND epoch = $2", w.run, w.epoch.Load()) // if this fails, the lease runs out
	}
}

// checkLease returns ErrOwned while another writer's lease lasts. A lease with the epoch own does not count: the caller
// took it in an earlier try that an outage cut off. On a first try, own is 0.
func (s *Store) checkLease(tx *sql.Tx, run string, own int64) error {
	if s.Shared == nil {
		return nil
	}
	var leased bool
	if err := tx.QueryRow("SELECT coalesce(lease > now() AND epoch != $2, false) FROM runs WHERE id = $1 FOR NO KEY UPDATE", run, own).Scan(&leased); err != nil || !leased {
		return err
	}
	return ErrOwned
}

func (s *Store) leased(run string) (leased bool) {
	_ = s.db.QueryRow("SELECT EXISTS (SELECT 1 FROM runs WHERE id = $1 AND lease > now())", run).Scan(&leased) // the next read reports an outage
	return leased
}

// Join returns a writer that appends to a loop of a shared journal beside others. Each takes a named slot, which is a
// row of the table posts. A slot has one writer at a time, and an earlier one gets ErrReplaced. After ErrBehind, read
// what the others have appended and decide again.
func (s *Store) Join(loop, slot string) (*Writer, error) {
	if s.Shared == nil {
		return nil, errors.New("only a journal in PostgreSQL takes several writers")
	}
	var epoch int64
	err := s.db.QueryRow("INSERT INTO posts VALUES ($1, $2, 1) ON CONFLICT (run, post) DO UPDATE SET epoch = posts.epoch + 1 RETURNING epoch", loop, slot).Scan(&epoch)
	if err != nil {
		return nil, fmt.Errorf("join %s: %w", loop, err)
	}
	w := &Writer{store: s, run: loop, slot: slot}
	w.epoch.Store(epoch)
	return w, nil
}
