// Package store is the journal: every run's events, in one SQLite file that any number of processes share, or in
// PostgreSQL for any number of machines.
//
// A run has one Writer at a time. A lock file, or a lease, tells other processes whether that
// writer is alive, and an epoch in the database shuts out one that has been replaced.
// Other processes reach the writer by mail. The runs table is only an index, and
// Reindex makes it again from the events.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the database driver

	"github.com/tenon/tenon/internal/files/disk"
)

const (
	fileName = "journal.db"
	// busyTimeout is how long a write waits for other processes' writes.
	busyTimeout = 30 * time.Second
	// connections bounds the memory of a process with many runs. No query is made while another is being read.
	connections = 4
)

// migrations[n] turns format n into format n+1. A released entry never changes.
var migrations = []string{`
CREATE TABLE events (run TEXT NOT NULL, seq INTEGER NOT NULL, data TEXT NOT NULL, UNIQUE (run, seq));
CREATE TABLE runs (
	id TEXT PRIMARY KEY,
	started INTEGER NOT NULL,
	dir TEXT NOT NULL,
	epoch INTEGER NOT NULL,
	receipt TEXT -- NULL unless the run is at rest
);
CREATE TABLE mail (id INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL);`, `
CREATE INDEX runs_by_age ON runs (started, id, dir);
CREATE TABLE served (
	run TEXT PRIMARY KEY,
	server TEXT NOT NULL,
	key TEXT,
	digest TEXT NOT NULL,
	announced INTEGER NOT NULL DEFAULT 0,
	settled INTEGER NOT NULL DEFAULT 0,
	UNIQUE (server, key)
);
CREATE INDEX served_open ON served (server, settled);`,
}

// Store is an open journal. It is safe for concurrent use.
type Store struct {
	// Dir is the state folder.
	Dir string
	// Shared is nil for a journal in SQLite.
	Shared  *Shared
	address string
	db      database
	// writing makes this process's transactions take turns. SQLite would have each sleep and try again.
	writing sync.Mutex
	// appending is set once, by the first Append.
	appending   compiled
	compileOnce sync.Once
	mailWatcher mailWatcher
	receipts    receiptCache
	leases      leases
}

// Open opens the journal in dir, making or upgrading it if need be.
func Open(dir string) (*Store, error) {
	s := &Store{Dir: dir, address: filepath.Join(dir, fileName)}
	if err := s.open(); err != nil {
		if s.db.DB != nil {
			s.db.Close()
		}
		return nil, fmt.Errorf("open the journal %s: %w", s.Path(), err)
	}
	return s, nil
}

func (s *Store) open() error {
	switch err := os.MkdirAll(s.Dir, 0o700); {
	case disk.IsFull(err):
		return s.explain(err)
	case err != nil:
		return fmt.Errorf("%w; set TENON_HOME to a folder that you can write", err)
	}
	// SQLite would make the file readable by everyone. Its other files take this one's mode.
	if f, err := os.OpenFile(s.Path(), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		f.Close()
	}
	query := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()), "synchronous(FULL)", "cache_size(-512)"},
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(s.Path()), "/"), RawQuery: query.Encode()}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return err
	}
	s.db.DB = db
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	if version, err := s.Version(); err != nil || version == len(migrations) {
		return err
	}
	return s.migrate()
}

// Path is the database's file, or its address with no credential.
func (s *Store) Path() string { return s.address }

// RunDir is the folder for a run's files.
func (s *Store) RunDir(run string) string { return filepath.Join(s.Dir, "runs", run) }

// Version is the journal's format.
func (s *Store) Version() (int, error) {
	if s.Shared != nil {
		return sharedVersion(s.db.DB)
	}
	var version int
	if err := s.db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return 0, s.explain(err)
	}
	if version > len(migrations) {
		return 0, fmt.Errorf("it has format %d, and this tenon reads up to %d; upgrade tenon, or set TENON_HOME to another folder", version, len(migrations))
	}
	return version, nil
}

// migrate upgrades the file. It takes a lock file of its own, because SQLite does not wait for
// other processes when it changes the journal mode.
func (s *Store) migrate() error {
	ctx, cancel := context.WithTimeout(context.Background(), busyTimeout)
	defer cancel()
	lock := flock.New(s.Path() + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("wait for another tenon to set it up: %w", err)
	}
	defer lock.Close()
	version, err := s.Version()
	if err != nil {
		return err
	}
	if err := s.enableWAL(ctx); err != nil {
		return s.explain(err)
	}
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(strings.Join(migrations[version:], "\n") + fmt.Sprintf("PRAGMA user_version = %d", len(migrations)))
		return err
	})
}

// enableWAL turns write-ahead logging on. While the file is busy it tries again, until ctx ends.
func (s *Store) enableWAL(ctx context.Context) error {
	for {
		_, err := s.db.Exec("PRAGMA journal_mode=WAL")
		if !isBusy(err) || ctx.Err() != nil {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// write runs one transaction, which is on disk when it returns. After an outage it calls do again, even
// if the first try was committed, so do must be safe to repeat.
func (s *Store) write(do func(*sql.Tx) error) error {
	if s.Shared == nil {
		s.writing.Lock()
		defer s.writing.Unlock()
		return s.explain(s.transact(do))
	}
	return s.db.retry(func() error {
		return s.transact(func(tx *sql.Tx) error {
			// The timeout frees the rows that a process has locked if it is paused midway, so that the next writer can go on.
			if _, err := tx.Exec("SET LOCAL idle_in_transaction_session_timeout = '10s'"); err != nil {
				return err
			}
			return do(tx)
		})
	})
}

func (s *Store) transact(do func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	if err := do(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// Check looks for damage in the file.
func (s *Store) Check() error {
	if s.Shared != nil {
		return s.Ping(context.Background())
	}
	var verdict string
	if err := s.db.QueryRow("PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return fmt.Errorf("check the journal %s: %w", s.Path(), s.explain(err))
	}
	if verdict != "ok" {
		return fmt.Errorf("check the journal %s: %w", s.Path(), damagedFile(errors.New(verdict)))
	}
	return nil
}

// Close closes the journal.
func (s *Store) Close() error { return s.db.Close() }
