package store

import (
	"database/sql"
	"fmt"
	"strings"
)

// MailKind says what another process wants of a run.
type MailKind string

// The kinds of mail.
const (
	Message MailKind = "message"
	Answer  MailKind = "answer"
	Stop    MailKind = "stop"
)

// Mail waits for a run's writer, which removes it in the transaction that stores its event.
type Mail struct {
	ID   int64
	Kind MailKind
	Text string
}

// Post leaves mail for a run and returns its id.
func (s *Store) Post(run string, kind MailKind, text string) (id int64, err error) {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD") // PostgreSQL takes neither
	err = s.write(func(tx *sql.Tx) error {
		// An earlier try may have been committed just before an outage cut off the database's answer.
		if id != 0 {
			var stored bool
			if err := tx.QueryRow("SELECT EXISTS (SELECT 1 FROM mail WHERE id = $1 AND run = $2 AND text = $3)", id, run, text).Scan(&stored); err != nil || stored {
				return err
			}
		}
		return tx.QueryRow("INSERT INTO mail (run, kind, text) VALUES ($1, $2, $3) RETURNING id", run, kind, text).Scan(&id)
	})
	if err != nil {
		return 0, fmt.Errorf("send to run %s: %w", run, err)
	}
	s.mailWatcher.notify([]string{run})
	return id, nil
}

// Waiting reports whether the mail has not been taken yet.
func (s *Store) Waiting(id int64) (waiting bool, err error) {
	err = s.db.QueryRow("SELECT EXISTS (SELECT 1 FROM mail WHERE id = $1)", id).Scan(&waiting)
	return waiting, err
}

// Withdraw removes mail, and reports whether that was before the run took it.
func (s *Store) Withdraw(id int64) (withdrawn bool, err error) {
	err = s.write(func(tx *sql.Tx) error {
		result, err := tx.Exec("DELETE FROM mail WHERE id = $1", id)
		if err != nil {
			return err
		}
		n, err := result.RowsAffected()
		withdrawn = n > 0
		return err
	})
	return withdrawn, err
}

// Mail returns what is waiting for the run, oldest first.
func (w *Writer) Mail() ([]Mail, error) {
	all, err := collect(w.store, "SELECT id, kind, text FROM mail WHERE run = $1 ORDER BY id", []any{w.run}, func(rows *sql.Rows, m *Mail) (bool, error) {
		return true, rows.Scan(&m.ID, &m.Kind, &m.Text)
	})
	if err != nil {
		return nil, fmt.Errorf("read the run's mail: %w", err)
	}
	return all, nil
}
