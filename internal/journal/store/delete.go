package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Delete removes a run's events, mail and folder, or returns ErrOwned if a process is driving it. It first calls
// prepare, while nobody can take the run up; an error from that keeps the run.
func (s *Store) Delete(run string, prepare func() error) error {
	lock, err := s.lock(run)
	if err != nil {
		return err
	}
	tables := []string{"events WHERE run = $1", "mail WHERE run = $1", "served WHERE run = $1", "runs WHERE id = $1"}
	if s.Shared != nil {
		tables = append(tables, "posts WHERE run = $1", "purse WHERE loop = $1")
		if s.leased(run) {
			return errors.Join(ErrOwned, lock.Close())
		}
	}
	err = prepare()
	if err == nil {
		err = s.write(func(tx *sql.Tx) error {
			for _, rows := range tables {
				if _, err := tx.Exec("DELETE FROM "+rows, run); err != nil {
					return fmt.Errorf("remove run %s from the journal: %w", run, err)
				}
			}
			return nil
		})
	}
	s.receipts.take(run)
	// Windows cannot remove a lock file that is open.
	if err = errors.Join(err, lock.Close()); err != nil {
		return err
	}
	return os.RemoveAll(s.RunDir(run))
}

// Strays lists the run folders that have no run in the journal and no process, and were last changed before the given
// time. A start that was refused leaves one, and so does a Delete that was cut off.
func (s *Store) Strays(before time.Time) (strays []string, err error) {
	found, err := os.ReadDir(filepath.Dir(s.RunDir("any")))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ids, err := s.ids("SELECT id FROM runs UNION SELECT run FROM events WHERE seq = 1 ORDER BY 1")
	if err != nil {
		return nil, err
	}
	for _, d := range found {
		_, known := slices.BinarySearch(ids, d.Name())
		if known {
			continue
		}
		info, err := d.Info()
		isOldFolder := err == nil && info.IsDir() && info.ModTime().Before(before)
		if isOldFolder && !s.Alive(d.Name()) {
			strays = append(strays, s.RunDir(d.Name()))
		}
	}
	return strays, nil
}

// TreeStores returns the names of the stores that hold the trees of the runs in the journal, by run.
func (s *Store) TreeStores() (map[string]string, error) {
	name := "data ->> '$.objects'"
	if s.Shared != nil {
		name = `substring(data from '"objects":"([0-9a-f]+)"')` // a pattern, since PostgreSQL's JSON type refuses \u0000
	}
	pairs, err := collect(s, "SELECT run, coalesce("+name+", '') FROM events WHERE seq = 1", nil, func(rows *sql.Rows, pair *[2]string) (bool, error) {
		return true, rows.Scan(&pair[0], &pair[1])
	})
	if err != nil {
		return nil, fmt.Errorf("list runs: %w", err)
	}
	stores := map[string]string{}
	for _, pair := range pairs {
		stores[pair[0]] = pair[1]
	}
	return stores, nil
}
