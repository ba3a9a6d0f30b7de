package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	sharedConnections = 8
	connectTimeout    = 10 * time.Second
	// outagePatience outlasts a restart or a failover, so that a reply which was paid for is still stored.
	outagePatience = 2 * time.Minute
)

// sharedMigrations are to PostgreSQL what migrations are to SQLite.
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
	s.Dir, s.db.DB = filepath.Join(stateDir, "shared", fmt.Sprintf("%x", name[:6])), stdlib.OpenDB(*c)
	s.db.SetMaxOpenConns(sharedConnections)
	s.db.SetMaxIdleConns(sharedConnections)
	s.db.SetConnMaxIdleTime(time.Minute)
	if err := errors.Join(os.MkdirAll(s.Dir, 0o700), s.migrateShared()); err != nil {
		return nil, errors.Join(fmt.Errorf("open the journal %s: %w; check --store, and that the database is up", s.address, err), s.db.Close())
	}
	s.db.patience = outagePatience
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
	if err = db.QueryRow("SELECT coalesce(max(version), 0) FROM tenon_format").Scan(&version); codeOf(err) == noSuchTable {
		return 0, nil
	}
	if version > len(sharedMigrations) {
		return 0, fmt.Errorf("it has format %d, and this tenon reads up to %d; upgrade tenon", version, len(sharedMigrations))
	}
	return version, err
}

func codeOf(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// isOutage reports whether the same statement may work once the server is back.
func isOutage(err error) bool {
	if code := codeOf(err); code != "" {
		const tooManyConnections, readOnly, idleInTransaction = "53300", "25006", "25P03"
		return strings.Contains("08 40 57", code[:2]) || code == tooManyConnections || code == readOnly || code == idleInTransaction
	}
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	closed := []error{pgconn.ErrConnClosed, io.ErrUnexpectedEOF, io.EOF, driver.ErrBadConn, sql.ErrConnDone}
	return network || connecting || pgconn.SafeToRetry(err) || slices.ContainsFunc(closed, func(kind error) bool { return errors.Is(err, kind) })
}

// database waits an outage out for as long as its patience lasts. SQLite has neither.
type database struct {
	*sql.DB
	patience time.Duration
}

func (d database) patiently(try func() error) error {
	deadline := time.Now().Add(d.patience)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if err := try(); err == nil || time.Now().After(deadline) || !isOutage(err) {
			return err
		}
		time.Sleep(pause)
	}
}

// row is a query that is made when it is scanned.
type row func(into ...any) error

func (r row) Scan(into ...any) error { return r(into...) }

func (d database) QueryRow(query string, args ...any) row {
	return func(into ...any) error {
		return d.patiently(func() error { return d.DB.QueryRow(query, args...).Scan(into...) })
	}
}

// Ping says at once why the journal cannot be read.
func (s *Store) Ping(ctx context.Context) error {
	var some bool
	return s.db.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM runs)").Scan(&some)
}

// Identity tells a shared journal from any other, by whatever address it is reached.
func (s *Store) Identity() (id string, err error) {
	err = s.db.QueryRow("SELECT id FROM journal").Scan(&id)
	return id, err
}
