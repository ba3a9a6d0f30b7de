package store

import "database/sql"

// The statements that each Append makes.
const (
	insertEvent        = "INSERT INTO events (run, seq, data) VALUES ($1, $2, $3)"
	selectLastSeq      = "SELECT coalesce(max(seq), 0) FROM events WHERE run = $1"
	selectEpochLastSeq = "SELECT epoch, (" + selectLastSeq + ") FROM runs WHERE id = $1"
)

// compiled holds statements by their text. One that it lacks is compiled each time it is made.
type compiled map[string]*sql.Stmt

// compileAppend compiles the statements of an Append to SQLite, which takes longer over that than over making them.
// PostgreSQL's driver keeps its own.
func (s *Store) compileAppend() {
	if s.Shared != nil {
		return
	}
	s.appending = compiled{}
	for _, text := range []string{insertEvent, selectEpochLastSeq} {
		s.appending[text], _ = s.db.Prepare(text) // making the statement then reports what is wrong
	}
}

func (c compiled) exec(tx *sql.Tx, text string, args ...any) (sql.Result, error) {
	if statement := c[text]; statement != nil {
		return tx.Stmt(statement).Exec(args...)
	}
	return tx.Exec(text, args...)
}

func (c compiled) queryRow(tx *sql.Tx, text string, args ...any) *sql.Row {
	if statement := c[text]; statement != nil {
		return tx.Stmt(statement).QueryRow(args...)
	}
	return tx.QueryRow(text, args...)
}
