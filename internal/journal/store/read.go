package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tenon/tenon/event"
)

// A page of events ends at whichever of these it reaches first.
const (
	pageEvents = 512
	pageBytes  = 1 << 20
)

// Line is an event as it is stored.
type Line struct {
	Seq  int64
	JSON []byte
}

// Page returns the next of a run's events after the given seq, or none at its end. It reads them all
// before it returns, so a slow caller keeps no connection busy.
func (s *Store) Page(run string, after int64) ([]Line, error) {
	size := 0
	lines, err := collect(s, "SELECT seq, data FROM events WHERE run = $1 AND seq > $2 ORDER BY seq LIMIT $3", []any{run, after, pageEvents}, func(rows *sql.Rows, line *Line) (bool, error) {
		err := rows.Scan(&line.Seq, &line.JSON)
		size += len(line.JSON)
		return size < pageBytes, err
	})
	if err != nil {
		return nil, fmt.Errorf("read run %s: %w", run, err)
	}
	return lines, nil
}

// collect scans a query's rows for as long as more are wanted. After an outage among the rows it starts again.
func collect[T any](s *Store, query string, args []any, scan func(*sql.Rows, *T) (more bool, err error)) (all []T, err error) {
	err = s.db.retry(func() error {
		rows, err := s.db.Query(query, args...)
		all = nil
		if err != nil {
			return err
		}
		defer rows.Close()
		for more := true; more && rows.Next(); {
			var item T
			if more, err = scan(rows, &item); err != nil {
				return err
			}
			all = append(all, item)
		}
		return rows.Err()
	})
	return all, err
}

// ErrDamaged means that a stored event cannot be decoded.
var ErrDamaged = errors.New("is damaged")

func (l Line) decode(run string) (Record, error) {
	r := Record{JSON: l.JSON}
	if err := r.Event.UnmarshalJSON(l.JSON); err != nil {
		return r, fmt.Errorf("event %d of run %s %w: %w", l.Seq, run, ErrDamaged, err)
	}
	return r, nil
}

// Each calls visit for the run's events after the given seq, in order.
func (s *Store) Each(run string, after int64, visit func(Record) error) error {
	for {
		lines, err := s.Page(run, after)
		if err != nil || len(lines) == 0 {
			return err
		}
		for _, line := range lines {
			r, err := line.decode(run)
			if err == nil {
				err = visit(r)
			}
			after = line.Seq
			if err != nil {
				return err
			}
		}
	}
}

// Events returns all of a run's events.
func (s *Store) Events(run string) ([]event.Event, error) {
	var events []event.Event
	err := s.Each(run, 0, func(r Record) error {
		events = append(events, r.Event)
		return nil
	})
	return events, err
}

// Last returns a run's newest event.
func (s *Store) Last(run string) (Record, error) {
	var line Line
	if err := s.db.QueryRow("SELECT seq, data FROM events WHERE run = $1 ORDER BY seq DESC LIMIT 1", run).Scan(&line.Seq, &line.JSON); err != nil {
		return Record{}, readError(run, err)
	}
	return line.decode(run)
}

// At returns one of a run's events.
func (s *Store) At(run string, seq int64) (Record, error) {
	line := Line{Seq: seq}
	if err := s.db.QueryRow("SELECT data FROM events WHERE run = $1 AND seq = $2", run, seq).Scan(&line.JSON); err != nil {
		return Record{}, readError(run, err)
	}
	return line.decode(run)
}

// ErrMissing means that the journal holds no such run or loop.
var ErrMissing = errors.New("it is not in the journal")

// readError wraps an error from reading a run, and turns a lack of rows into ErrMissing.
func readError(run string, err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrMissing
	}
	return fmt.Errorf("read run %s: %w", run, err)
}

// Receipt returns a run's receipt so far.
func (s *Store) Receipt(run string) (event.Receipt, error) {
	if IsLoop(run) {
		return event.Receipt{}, fmt.Errorf("%[1]s is a loop, and this needs one of its runs; tenon board %[1]s lists them", run)
	}
	var indexed sql.NullString
	if err := s.db.QueryRow("SELECT receipt FROM runs WHERE id = $1", run).Scan(&indexed); err != nil {
		return event.Receipt{}, readError(run, err)
	}
	var receipt event.Receipt
	if indexed.Valid && json.Unmarshal([]byte(indexed.String), &receipt) == nil {
		return receipt, nil
	}
	// Ask this before reading. A writer stores its last event before it releases the lock, so if it has gone, the read includes that.
	alive := s.Alive(run)
	f := s.receipts.take(run)
	err := s.Each(run, f.seq, func(r Record) error {
		f.tally.Add(r.Event)
		f.seq = r.Event.Seq
		return nil
	})
	receipt = f.tally.Receipt()
	s.receipts.put(run, f)
	needsProcess := receipt.Status == event.Running && receipt.Cause != event.CauseQueued
	if needsProcess && !alive && !s.Alive(run) {
		receipt.Status = event.Interrupted
		receipt.Reason = "its process died; what changed in its last moments is recorded once it is resumed or stopped"
	}
	return receipt, err
}
