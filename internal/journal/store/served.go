package store

import (
	"database/sql"
	"errors"
	"fmt"
)

// Served records that a server is responsible for a run or a loop: it resumes that after a restart, and announces its end.
type Served struct {
	Run string
	// Server is a name that stays the same from one start of the server to the next.
	Server string
	// Key is the request's Idempotency-Key, or empty. Digest tells that request from another with the same key.
	Key, Digest string
}

// Serve makes a server responsible for a run. Call it before the run's first event is stored, so that no crash leaves a run with no
// server. If the key belongs to a run that was never stored, it passes to the new one.
func (s *Store) Serve(row Served) error {
	key := sql.NullString{String: row.Key, Valid: row.Key != ""}
	err := s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("DELETE FROM served WHERE server = $1 AND key = $2 AND NOT EXISTS (SELECT 1 FROM runs WHERE id = served.run)", row.Server, key)
		if err == nil {
			_, err = tx.Exec("INSERT INTO served (run, server, key, digest) VALUES ($1, $2, $3, $4) ON CONFLICT (run) DO UPDATE SET server = $2, settled = 0",
				row.Run, row.Server, key, row.Digest)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("write to the journal %s: %w", s.Path(), err)
	}
	return nil
}

// ByKey finds the stored run that a server made for a key. Its Run is empty if there is none.
func (s *Store) ByKey(server, key string) (Served, error) {
	row := Served{Server: server, Key: key}
	err := s.db.QueryRow("SELECT run, digest FROM served JOIN runs ON id = run WHERE server = $1 AND key = $2", server, key).Scan(&row.Run, &row.Digest)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return row, err
}

// Unsettled lists, oldest first, a server's runs that have events since it last saw them end.
func (s *Store) Unsettled(server string) ([]string, error) {
	return s.ids(`SELECT id FROM served JOIN runs ON id = run
		WHERE server = $1 AND EXISTS (SELECT 1 FROM events WHERE events.run = id AND seq > settled) ORDER BY started`, server)
}

// Announced returns the seq of the newest of a run's events that its server has announced. It
// returns ErrMissing for a run that has no server.
func (s *Store) Announced(run string) (seq int64, err error) {
	if err := s.db.QueryRow("SELECT announced FROM served WHERE run = $1", run).Scan(&seq); err != nil {
		return 0, readError(run, err)
	}
	return seq, nil
}

// Announce notes that a server has announced an event. If that ends the run, Unsettled lists the run no more.
func (s *Store) Announce(run string, seq int64, ends bool) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("UPDATE served SET announced = $2, settled = CASE WHEN $3 THEN $2 ELSE settled END WHERE run = $1 AND announced <= $2", run, seq, ends)
		return err
	})
}

// Untold lists a server's loops, and its runs that have ended or wait, if they have events which it has not announced.
func (s *Store) Untold(server string) ([]string, error) {
	return s.ids(`SELECT id FROM served JOIN runs ON id = run
		WHERE server = $1 AND settled = 0 AND (receipt IS NOT NULL OR `+isLoop+`) AND EXISTS (SELECT 1 FROM events WHERE events.run = id AND seq > announced) ORDER BY started`, server)
}
