package store

import "fmt"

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
func (s *Store) Post(run string, kind MailKind, text string) (int64, error) {
	result, err := s.db.Exec("INSERT INTO mail (run, kind, text) VALUES (?, ?, ?)", run, kind, text)
	if err != nil {
		return 0, fmt.Errorf("send to run %s: %w", run, err)
	}
	return result.LastInsertId()
}

// Waiting reports whether the mail has not been taken yet.
func (s *Store) Waiting(id int64) (waiting bool, err error) {
	err = s.db.QueryRow("SELECT EXISTS (SELECT 1 FROM mail WHERE id = ?)", id).Scan(&waiting)
	return waiting, err
}

// Withdraw removes mail, and reports whether that was before the run took it.
func (s *Store) Withdraw(id int64) (bool, error) {
	result, err := s.db.Exec("DELETE FROM mail WHERE id = ?", id)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// Mail returns what is waiting for the run, oldest first.
func (w *Writer) Mail() ([]Mail, error) {
	rows, err := w.store.db.Query("SELECT id, kind, text FROM mail WHERE run = ? ORDER BY id", w.run)
	if err != nil {
		return nil, fmt.Errorf("read the run's mail: %w", err)
	}
	defer rows.Close()
	var all []Mail
	for rows.Next() {
		var m Mail
		if err := rows.Scan(&m.ID, &m.Kind, &m.Text); err != nil {
			return nil, err
		}
		all = append(all, m)
	}
	return all, rows.Err()
}
