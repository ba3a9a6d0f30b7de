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

	"github.com/tenon/tenon/internal/files/disk"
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
		err = s.deleteRows(run, tables)
	}
	s.receipts.take(run)
	// Windows cannot remove a lock file that is open.
	if err = errors.Join(err, lock.Close()); err != nil {
		return err
	}
	return os.RemoveAll(s.RunDir(run))
}

func (s *Store) deleteRows(run string, tables []string) error {
	deleteAll := func(tx *sql.Tx) error {
		for _, rows := range tables {
			if _, err := tx.Exec("DELETE FROM "+rows, run); err != nil {
				return fmt.Errorf("remove run %s from the journal: %w", run, err)
			}
		}
		return nil
	}
	err := s.write(deleteAll)
	if errors.Is(err, disk.ErrFull) && s.emptyLog() == nil {
		err = s.write(deleteAll)
	}
	return err
}

// emptyLog gives back the room of SQLite's write-ahead log, which earlier transactions have filled.
func (s *Store) emptyLog() error {
	_, err := s.db.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

// Limits on when Shrink writes the file again.
const (
	// The room to gain must be at least shrinkAbove bytes, and one byte of the file in shrinkOneIn.
	shrinkAbove = 256 << 10
	shrinkOneIn = 10
	// maxShrunk bounds what is kept, because live runs cannot store an event meanwhile.
	maxShrunk = 128 << 20
)

// Shrink gives the room of deleted runs back to the file system if that is worth it, and returns how much it was.
func (s *Store) Shrink() (freedBytes int64, err error) {
	if s.Shared != nil {
		return 0, nil
	}
	var size, free int64
	const query = "SELECT page_count * page_size, freelist_count * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
	if err := s.db.QueryRow(query).Scan(&size, &free); err != nil {
		return 0, s.explain(err)
	}
	if free < max(shrinkAbove, size/shrinkOneIn) || size-free > maxShrunk {
		return 0, nil
	}
	_, err = s.db.Exec("VACUUM")
	if err = errors.Join(err, s.emptyLog()); err != nil {
		return 0, s.explain(err)
	}
	return free, nil
}

// Everything lists the runs and loops that have an event or a place in the index, sorted by id.
func (s *Store) Everything() ([]string, error) {
	return s.ids("SELECT id FROM runs UNION SELECT run FROM events WHERE seq = 1 ORDER BY 1")
}

// Strays lists the run folders that have no run in the journal and no process, and were last changed before the given
// time. A start that was refused leaves one, and so does a Delete that was cut off.
func (s *Store) Strays(before time.Time) (strays []string, err error) {
	found, err := os.ReadDir(filepath.Dir(s.RunDir("any")))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ids, err := s.Everything()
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
