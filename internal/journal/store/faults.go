package store

import (
	"errors"
	"fmt"

	"github.com/tenon/tenon/internal/files/disk"
)

// SQLite's result codes.
const (
	sqliteBusy         = 5
	sqliteReadOnly     = 8
	sqliteIOError      = 10
	sqliteCorrupt      = 11
	sqliteFull         = 13
	sqliteCannotOpen   = 14
	sqliteNotADatabase = 26
)

func isBusy(err error) bool { return hasCode(err, sqliteBusy) }

func hasCode(err error, code int) bool {
	var coded interface{ Code() int }
	return errors.As(err, &coded) && coded.Code()&0xff == code
}

// explain gives the cause and the cure of an error of SQLite's, or of the files beside it. SQLite has one code for every
// failure to read or write, so the disk is tried to tell which it was.
func (s *Store) explain(err error) error {
	switch {
	case hasCode(err, sqliteCorrupt), hasCode(err, sqliteNotADatabase):
		return damagedFile(err)
	case hasCode(err, sqliteFull), disk.IsFull(err):
		return fmt.Errorf("%w; free some space, as tenon gc does", disk.ErrFull)
	case !hasCode(err, sqliteIOError) && !hasCode(err, sqliteCannotOpen) && !hasCode(err, sqliteReadOnly):
		return err
	}
	switch obstacle := disk.Obstacle(s.Dir); {
	case obstacle == nil:
		return err
	case errors.Is(obstacle, disk.ErrFull):
		return fmt.Errorf("%w, as tenon gc does", obstacle)
	default:
		return fmt.Errorf("%w; make it writable, or set TENON_HOME to a folder that you can write", obstacle)
	}
}

func damagedFile(cause error) error {
	return fmt.Errorf("the file is damaged (%w); move it aside and tenon starts a new one", cause)
}
