package store

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
)

// Conditions on a row of runs, for a folder $1 and the same with a separator after it, $2.
const (
	inOrBelow      = "($1 = '' OR dir = $1 OR substr(dir, 1, length($2)) = $2)"
	inBelowOrAbove = "(" + inOrBelow + " OR substr($2, 1, length(dir) + 1) = dir || '" + string(filepath.Separator) + "')"
	isLoop         = "id LIKE '" + LoopPrefix + "%'"
	isAttempt      = "id LIKE '%.%'"
)

// folderArgs returns $1 and $2 for the conditions above, and then more. A shared journal is one repository's, so there every folder matches.
func (s *Store) folderArgs(dir string, more ...any) []any {
	if s.Shared != nil {
		dir = ""
	}
	return append([]any{dir, strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)}, more...)
}

// Query picks runs or loops. The zero value is all runs but attempts, which count as part of their run.
type Query struct {
	Loops bool
	// WithAttempts lists attempts too.
	WithAttempts bool
	// Dir, if set, keeps those in or below that folder.
	Dir string
	// Before, if set, keeps those that are older than that one.
	Before string
	// Since and Until, if set, keep those that began from the one time on, and before the other.
	Since, Until time.Time
	// Limit is the most ids to return, or 0 for all.
	Limit int
}

// List returns ids, newest first.
func (s *Store) List(q Query) ([]string, error) {
	kind := "NOT " + isLoop
	before := int64(math.MaxInt64)
	limit := int64(math.MaxInt64)
	if q.Loops {
		kind = isLoop
	}
	if !q.WithAttempts {
		kind += " AND NOT " + isAttempt
	}
	if q.Limit > 0 {
		limit = int64(q.Limit)
	}
	if q.Before != "" {
		if err := s.db.QueryRow("SELECT started FROM runs WHERE id = $1", q.Before).Scan(&before); err != nil {
			return nil, readError(q.Before, err)
		}
	}
	return s.ids("SELECT id FROM runs WHERE "+inOrBelow+" AND "+kind+" AND (started, id) < ($3, $4) AND started >= $6 AND started < $7 ORDER BY started DESC, id DESC LIMIT $5",
		s.folderArgs(q.Dir, before, q.Before, limit, placeOf(q.Since, 0), placeOf(q.Until, math.MaxInt64))...)
}

// placeOf returns a time's place in the order of runs, or unset for the zero time. Sub keeps a far-off year from overflowing.
func placeOf(t time.Time, unset int64) int64 {
	if t.IsZero() {
		return unset
	}
	return int64(t.Sub(time.Unix(0, 0)))
}

// IDs lists runs, newest first. A dir that is not empty keeps only the runs in or below that folder.
func (s *Store) IDs(dir string) ([]string, error) { return s.List(Query{Dir: dir}) }

// Loops lists loops, newest first. A dir that is not empty keeps only those of that folder, of one below it or of one above it.
func (s *Store) Loops(dir string) ([]string, error) {
	return s.ids("SELECT id FROM runs WHERE "+isLoop+" AND "+inBelowOrAbove+" ORDER BY started DESC", s.folderArgs(dir)...)
}

// Has reports whether the journal holds a run or a loop.
func (s *Store) Has(id string) (bool, error) { return s.HasIn("", id) }

// HasIn is Has for those in or below a folder.
func (s *Store) HasIn(dir, id string) (has bool, err error) {
	err = s.db.QueryRow("SELECT EXISTS (SELECT 1 FROM runs WHERE id = $3 AND "+inOrBelow+")", s.folderArgs(dir, id)...).Scan(&has)
	return has, err
}

func (s *Store) ids(query string, args ...any) ([]string, error) {
	ids, err := collect(s, query, args, func(rows *sql.Rows, id *string) (bool, error) { return true, rows.Scan(id) })
	if err != nil {
		return nil, fmt.Errorf("list runs: %w", err)
	}
	return ids, nil
}

// Resolve turns an id, a unique prefix of one, or "last" into an id. "last" is the newest run of dir, of a
// folder below it or of one above it. With none it is the newest of all, and elsewhere is that run's folder.
func (s *Store) Resolve(name, dir string) (id, elsewhere string, err error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if IsLast(name) {
		return s.last(dir)
	}
	ids, err := s.ids("SELECT id FROM runs WHERE $1 != '' AND id >= $1 AND id < $2 AND (id = $1 OR NOT "+isAttempt+") ORDER BY id = $1 DESC, started DESC LIMIT 8", name, name+"~")
	switch {
	case err != nil:
		return "", "", err
	case len(ids) == 0:
		return "", "", fmt.Errorf("there is no run %q; tenon ls lists them", name)
	case len(ids) > 1 && ids[0] != name:
		return "", "", fmt.Errorf("%q could be any of %s; give more of the id", name, strings.Join(ids, ", "))
	}
	return ids[0], "", nil
}

// Nearby lists the runs and loops of dir, of a folder below it or of one above it, newest first. The first is "last".
func (s *Store) Nearby(dir string) ([]string, error) {
	return s.ids("SELECT id FROM runs WHERE "+inBelowOrAbove+" AND NOT "+isAttempt+" ORDER BY started DESC", s.folderArgs(dir)...)
}

// IsLast reports whether Resolve takes a name for the newest run.
func IsLast(name string) bool { return strings.EqualFold(strings.TrimSpace(name), "last") }

func (s *Store) last(dir string) (id, elsewhere string, err error) {
	err = s.db.QueryRow("SELECT id FROM runs WHERE "+inBelowOrAbove+" AND NOT "+isAttempt+" ORDER BY started DESC LIMIT 1", s.folderArgs(dir)...).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		err = s.db.QueryRow("SELECT id, dir FROM runs WHERE NOT "+isAttempt+" ORDER BY started DESC LIMIT 1").Scan(&id, &elsewhere)
	}
	if errors.Is(err, sql.ErrNoRows) {
		err = errors.New(`there are no runs yet; start one with tenon run --task "..."`)
	}
	return id, elsewhere, err
}

// Reindex makes the index again from the events, and returns the number of runs. Epochs are kept, so writers go on.
func (s *Store) Reindex() (int, error) {
	query := "SELECT run FROM events WHERE seq = 1"
	if s.Shared == nil {
		query += " ORDER BY rowid"
	}
	ids, err := s.ids(query)
	if err != nil {
		return 0, err
	}
	var previous int64
	for _, run := range ids {
		err := s.write(func(tx *sql.Tx) (err error) {
			previous, err = s.reindex(tx, run, previous)
			return err
		})
		if err != nil {
			return 0, fmt.Errorf("index run %s: %w", run, err)
		}
	}
	return len(ids), nil
}

// firstInOrder returns a run's oldest event for the order ASC, and its newest for DESC.
func firstInOrder(tx *sql.Tx, run, order string) (e event.Event, err error) {
	var data []byte
	if err := tx.QueryRow("SELECT data FROM events WHERE run = $1 ORDER BY seq "+order+" LIMIT 1", run).Scan(&data); err != nil {
		return e, err
	}
	err = e.UnmarshalJSON(data)
	return e, err
}

// reindex indexes one run, and returns its place in the order of runs. previous is that of the run before it.
func (s *Store) reindex(tx *sql.Tx, run string, previous int64) (started int64, err error) {
	first, firstErr := firstInOrder(tx, run, "ASC")
	last, lastErr := firstInOrder(tx, run, "DESC")
	if err := errors.Join(firstErr, lastErr); err != nil {
		return 0, err
	}
	folder, ok := folderOf(first)
	if !ok {
		return 0, errors.New("its first event is not run.started")
	}
	receipt, err := receiptAtRest(last)
	if err != nil {
		return 0, err
	}
	started = first.Time.UnixNano()
	update := "dir = $3, receipt = $4"
	// PostgreSQL's rows have no order of their own, so there a run keeps the place that it has.
	if s.Shared == nil {
		started = max(started, previous+1)
		update += ", started = $2"
	}
	_, err = tx.Exec("INSERT INTO runs (id, started, dir, epoch, receipt) VALUES ($1, $2, $3, 1, $4) ON CONFLICT (id) DO UPDATE SET "+update,
		run, started, folder, receipt)
	return started, err
}
