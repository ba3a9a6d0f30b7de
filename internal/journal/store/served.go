package store

import (
	"database/sql"
	"errors"
	"fmt"
)

// Served says that a server answers for a run or a loop: it takes that up again after a restart, and tells of its end.
type Served struct {
	Run string
	// Server names the same one from one start to the next.
	Server string
	// Key is the caller's for the request, or empty, and Digest tells that request from another.
	Key, Digest string
}

// Serve puts a run in a server's care. It comes before the run's first event, so that no crash leaves a run that nobody
// answers for. A key passes to the new run from one that was never stored.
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

// Announced is the newest of a run's events that its server has told of. It is ErrMissing for a run that has no server.
func (s *Store) Announced(run string) (seq int64, err error) {
	if err := s.db.QueryRow("SELECT announced FROM served WHERE run = $1", run).Scan(&seq); err != nil {
		return 0, missing(run, err)
	}
	return seq, nil
}

// Announce notes that a server has told of an event, which settles the run if it is its end.
func (s *Store) Announce(run string, seq int64, ends bool) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("UPDATE served SET announced = $2, settled = CASE WHEN $3 THEN $2 ELSE settled END WHERE run = $1 AND announced <= $2", run, seq, ends)
		return err
	})
}

// Untold lists a server's runs that are at rest, and its loops, if they have events which it has not told of.
func (s *Store) Untold(server string) ([]string, error) {
	return s.ids(`SELECT id FROM served JOIN runs ON id = run
		WHERE server = $1 AND settled = 0 AND (receipt IS NOT NULL OR `+isLoop+`) AND EXISTS (SELECT 1 FROM events WHERE events.run = id AND seq > announced) ORDER BY started`, server)
}
