package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	sharedConnections = 8
	connectTimeout    = 10 * time.Second
	// outageTimeout is how long a statement is tried again. It outlasts a restart or a failover,
	// so that a reply which was paid for is still stored.
	outageTimeout = 2 * time.Minute
)

// sharedMigrations are the migrations for PostgreSQL: entry n turns format n into format n+1. A released entry never changes.
var sharedMigrations = []string{`
CREATE TABLE events (run text COLLATE "C" NOT NULL, seq bigint NOT NULL, data text NOT NULL, PRIMARY KEY (run, seq));
CREATE TABLE runs (
	id text COLLATE "C" PRIMARY KEY,
	started bigint NOT NULL,
	dir text NOT NULL,
	epoch bigint NOT NULL,
	receipt text,
	lease timestamptz -- until when its writer counts as alive
) WITH (fillfactor = 70);
CREATE INDEX runs_by_age ON runs (started, id);
CREATE TABLE mail (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, run text COLLATE "C" NOT NULL, kind text NOT NULL, text text NOT NULL);
CREATE TABLE served (
	run text COLLATE "C" PRIMARY KEY,
	server text NOT NULL,
	key text,
	digest text NOT NULL,
	announced bigint NOT NULL DEFAULT 0,
	settled bigint NOT NULL DEFAULT 0,
	UNIQUE (server, key)
);
CREATE INDEX served_open ON served (server) WHERE settled = 0;
CREATE TABLE posts (run text COLLATE "C" NOT NULL, post text NOT NULL, epoch bigint NOT NULL, PRIMARY KEY (run, post));
CREATE TABLE purse (
	loop text COLLATE "C" NOT NULL,
	run text COLLATE "C" PRIMARY KEY,
	spent float8 NOT NULL DEFAULT 0,
	held float8,
	short boolean NOT NULL DEFAULT false,
	exhausted boolean NOT NULL DEFAULT false
);
CREATE INDEX purse_by_loop ON purse (loop);
CREATE TABLE journal AS SELECT left(gen_random_uuid()::text, 8) AS id;`,
}

// Shared says where a journal is that several machines use. It is that of one repository, so no listing goes by folder.
type Shared struct {
	// URL is PostgreSQL's.
	URL string
	// Clone is this machine's folder of the repository, and Remote the git remote through which checkpoints travel.
	Clone, Remote string
}

// OpenShared opens a journal in PostgreSQL, making or upgrading its tables if need be. This machine's files for it
// get a folder of their own below stateDir.
func OpenShared(stateDir string, shared Shared) (*Store, error) {
	c, err := pgx.ParseConfig(shared.URL)
	if err != nil {
		return nil, errors.New("the store's address cannot be read; write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, with special characters percent-encoded")
	}
	if c.ConnectTimeout == 0 {
		c.ConnectTimeout = connectTimeout
	}
	s := &Store{Shared: &shared, address: fmt.Sprintf("postgres://%s/%s", net.JoinHostPort(c.Host, fmt.Sprint(c.Port)), c.Database)}
	name := sha256.Sum256([]byte(s.address + c.RuntimeParams["search_path"]))
	s.Dir = filepath.Join(stateDir, "shared", fmt.Sprintf("%x", name[:6]))
	s.db.DB = stdlib.OpenDB(*c)
	s.db.SetMaxOpenConns(sharedConnections)
	s.db.SetMaxIdleConns(sharedConnections)
	s.db.SetConnMaxIdleTime(time.Minute)
	if err := errors.Join(os.MkdirAll(s.Dir, 0o700), s.migrateShared()); err != nil {
		return nil, errors.Join(fmt.Errorf("open the journal %s: %w; check --store, and that the database is up", s.address, err), s.db.Close())
	}
	s.db.retryFor = outageTimeout
	return s, nil
}

func (s *Store) migrateShared() error {
	if version, err := sharedVersion(s.db.DB); err != nil || version == len(sharedMigrations) {
		return err
	}
	return s.write(func(tx *sql.Tx) error {
		const lockOfMigrations = 0x74656e6f6e
		if _, err := tx.Exec("SELECT pg_advisory_xact_lock($1)", lockOfMigrations); err != nil {
			return err
		}
		if _, err := tx.Exec("CREATE TABLE IF NOT EXISTS tenon_format (version integer NOT NULL)"); err != nil {
			return err
		}
		version, err := sharedVersion(tx)
		if err == nil {
			_, err = tx.Exec(strings.Join(sharedMigrations[version:], "\n") + fmt.Sprintf("DELETE FROM tenon_format; INSERT INTO tenon_format VALUES (%d)", len(sharedMigrations)))
		}
		return err
	})
}

func sharedVersion(db interface{ QueryRow(string, ...any) *sql.Row }) (version int, err error) {
	const noSuchTable = "42P01"
	err = db.QueryRow("SELECT coalesce(max(version), 0) FROM tenon_format").Scan(&version)
	if codeOf(err) == noSuchTable {
		return 0, nil
	}
	if version > len(sharedMigrations) {
		return 0, fmt.Errorf("it has format %d, and this tenon reads up to %d; upgrade tenon", version, len(sharedMigrations))
	}
	return version, err
}

// Ping returns an error if the journal cannot be read. It does not wait for an outage to end.
func (s *Store) Ping(ctx context.Context) error {
	var some bool
	return s.db.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM runs)").Scan(&some)
}

// Identity returns the random id of a shared journal, which is the same by whatever address that is reached.
func (s *Store) Identity() (id string, err error) {
	err = s.db.QueryRow("SELECT id FROM journal").Scan(&id)
	return id, err
}
