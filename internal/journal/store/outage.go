package store

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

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
		const connectionClass, rollbackClass, shutdownClass = "08", "40", "57"
		return slices.Contains([]string{connectionClass, rollbackClass, shutdownClass}, code[:2]) ||
			slices.Contains([]string{tooManyConnections, readOnly, idleInTransaction}, code)
	}
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	closed := []error{pgconn.ErrConnClosed, io.ErrUnexpectedEOF, io.EOF, driver.ErrBadConn, sql.ErrConnDone}
	return network || connecting || pgconn.SafeToRetry(err) || slices.ContainsFunc(closed, func(kind error) bool { return errors.Is(err, kind) })
}

// database tries a statement again during an outage, for as long as retryFor. That is zero for SQLite, which has no outages.
type database struct {
	*sql.DB
	retryFor time.Duration
}

// retry calls try until it succeeds, fails for another reason than an outage, or retryFor has passed.
func (d database) retry(try func() error) error {
	deadline := time.Now().Add(d.retryFor)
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
		return d.retry(func() error { return d.DB.QueryRow(query, args...).Scan(into...) })
	}
}

func (s *Store) exec(statement string, args ...any) error {
	return s.db.retry(func() error {
		_, err := s.db.Exec(statement, args...)
		return err
	})
}
