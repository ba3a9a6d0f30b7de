package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/disk"
)

// The ways in which a run is not this process's to write.
var (
	ErrOwned    = errors.New("another process is driving the run")
	ErrReplaced = errors.New("another process has taken the run over")
	// ErrBehind is the ErrReplaced of a writer that is still the owner, but has not seen the newest event.
	ErrBehind = fmt.Errorf("%w", ErrReplaced)
)

// lockTimeout is how long to wait for a run's lock. That outlasts the brief lock that Alive takes, and the exit of a killed writer.
const lockTimeout = 500 * time.Millisecond

// Writer appends to one run.
type Writer struct {
	store *Store
	run   string
	epoch atomic.Int64
	// A writer has either the lock or, if it came from Join, a slot.
	lock *flock.Flock
	slot string
	// indexed is set while the index may hold a receipt for the run.
	indexed bool
}

// NewID returns an id that no run has. It begins with a letter and holds no look-alike characters.
func (s *Store) NewID() (string, error) {
	const letters, alphabet = "abcdefghjkmnpqrstuvwxyz", "abcdefghjkmnpqrstuvwxyz23456789"
	for {
		id := make([]byte, 6)
		rand.Read(id)
		id[0] = letters[int(id[0])%len(letters)]
		for i := 1; i < len(id); i++ {
			id[i] = alphabet[int(id[i])%len(alphabet)]
		}
		var taken bool
		if err := s.db.QueryRow("SELECT EXISTS (SELECT 1 FROM runs WHERE id IN ($1, $2 || $1))", string(id), LoopPrefix).Scan(&taken); err != nil || !taken {
			return string(id), err
		}
	}
}

// LoopPrefix goes before an id from NewID to make that of a loop. A loop's events are stored as a run's are.
const LoopPrefix = "loop-"

// IsLoop reports whether an id is a loop's.
func IsLoop(id string) bool { return strings.HasPrefix(id, LoopPrefix) }

// Create returns the writer of a new run. The run exists once its first event is appended.
func (s *Store) Create(run string) (*Writer, error) {
	lock, err := s.lock(run)
	if err != nil {
		return nil, err
	}
	disk.Reserve(s.Dir)
	w := &Writer{store: s, run: run, lock: lock}
	w.epoch.Store(1)
	return w, nil
}

// Claim makes this process the writer of an existing run. It drops any stop that the last writer never read.
func (s *Store) Claim(run string) (*Writer, error) {
	lock, err := s.lock(run)
	if err != nil {
		return nil, err
	}
	w := &Writer{store: s, run: run, lock: lock, indexed: true}
	err = s.write(func(tx *sql.Tx) error {
		if err := s.checkLease(tx, run, w.epoch.Load()); err != nil {
			return err
		}
		if _, err := tx.Exec("DELETE FROM mail WHERE run = $1 AND kind = $2", run, Stop); err != nil {
			return err
		}
		var epoch int64
		if err := tx.QueryRow("UPDATE runs SET epoch = epoch + 1 WHERE id = $1 RETURNING epoch", run).Scan(&epoch); err != nil {
			return err
		}
		w.epoch.Store(epoch)
		return w.lease(tx)
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("claim run %s: %w", run, err), w.Close())
	}
	return w, nil
}

func (s *Store) lockPath(run string) string { return filepath.Join(s.RunDir(run), "lock") }

func (s *Store) lock(run string) (*flock.Flock, error) {
	if err := os.MkdirAll(s.RunDir(run), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(s.lockPath(run))
	switch _, err := lock.TryLockContext(ctx, 5*time.Millisecond); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, ErrOwned
	case err != nil:
		return nil, fmt.Errorf("lock run %s: %w", run, err)
	}
	return lock, nil
}

// Alive reports whether some process has the run's writer. The system frees the lock however that process ends.
func (s *Store) Alive(run string) bool {
	if s.Shared != nil {
		return s.leased(run)
	}
	lock := flock.New(s.lockPath(run), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Record is an event with its encoding.
type Record struct {
	Event event.Event
	JSON  []byte
}

// Append stores the records, which continue the run's events without a gap,
// and removes the mail that they answer. All of it happens or none.
func (w *Writer) Append(records []Record, mail []int64) error {
	w.store.compileOnce.Do(w.store.compileAppend)
	var atRest any
	tries := 0
	err := w.store.write(func(tx *sql.Tx) (err error) {
		tries++
		if tries > 1 && len(records) > 0 && w.hasStored(tx, records[len(records)-1]) {
			atRest, err = receiptAtRest(records[len(records)-1].Event)
			return err
		}
		for _, id := range mail {
			if _, err := tx.Exec("DELETE FROM mail WHERE id = $1", id); err != nil {
				return err
			}
		}
		if len(records) == 0 {
			return nil
		}
		if err := w.insert(tx, records); err != nil {
			return err
		}
		atRest, err = receiptAtRest(records[len(records)-1].Event)
		if err == nil && (atRest != nil || w.indexed) {
			_, err = tx.Exec("UPDATE runs SET receipt = $1 WHERE id = $2", atRest, w.run)
		}
		return err
	})
	if err != nil {
		if len(records) > 0 && records[0].Event.Seq == 1 {
			w.store.leases.drop(w) // the run and its lease may be another writer's
		}
		return fmt.Errorf("write to the journal %s: %w", w.store.Path(), err)
	}
	if len(records) > 0 {
		w.indexed = atRest != nil
	}
	return nil
}

// hasStored reports whether a record is in the journal already, as after a commit whose answer an outage cut off.
func (w *Writer) hasStored(tx *sql.Tx, r Record) (stored bool) {
	_ = tx.QueryRow("SELECT data = $3 FROM events WHERE run = $1 AND seq = $2", w.run, r.Event.Seq, string(r.JSON)).Scan(&stored) // with no row, stored stays false
	return stored
}

func (w *Writer) insert(tx *sql.Tx, records []Record) error {
	if err := w.index(tx, records[0].Event); err != nil {
		return err
	}
	epoch, last, err := w.epochAndLastSeq(tx)
	if err != nil {
		return err
	}
	if epoch != w.epoch.Load() {
		return ErrReplaced
	}
	for i, r := range records {
		if r.Event.Seq != last+int64(i)+1 {
			return ErrBehind
		}
		if _, err := w.store.appending.exec(tx, insertEvent, w.run, r.Event.Seq, string(r.JSON)); err != nil {
			return err
		}
	}
	return nil
}

// index adds the run to the index if this is its first event. If another writer was quicker, insert finds that the seq is taken.
func (w *Writer) index(tx *sql.Tx, e event.Event) error {
	folder, opens := folderOf(e)
	if !opens {
		return nil
	}
	// The order of runs is that in which they were stored, also when the clock has gone back.
	var newest int64
	if err := tx.QueryRow("SELECT coalesce(max(started), 0) FROM runs").Scan(&newest); err != nil {
		return err
	}
	started := max(e.Time.UnixNano(), newest+1)
	if _, err := tx.Exec("INSERT INTO runs (id, started, dir, epoch) VALUES ($1, $2, $3, 1) ON CONFLICT DO NOTHING", w.run, started, folder); err != nil {
		return err
	}
	return w.lease(tx)
}

// epochAndLastSeq returns the epoch that may write, and the newest seq. Neither can change until the transaction ends.
func (w *Writer) epochAndLastSeq(tx *sql.Tx) (epoch, last int64, err error) {
	if w.store.Shared == nil {
		err = w.store.appending.queryRow(tx, selectEpochLastSeq, w.run).Scan(&epoch, &last)
		return epoch, last, err
	}
	err = tx.QueryRow("SELECT epoch FROM runs WHERE id = $1 FOR NO KEY UPDATE", w.run).Scan(&epoch)
	if err == nil && w.slot != "" {
		err = tx.QueryRow("SELECT epoch FROM posts WHERE run = $1 AND post = $2 FOR SHARE", w.run, w.slot).Scan(&epoch)
	}
	if err == nil {
		// This must be a statement of its own. Only one that begins after the wait for the row's lock sees what the last writer added.
		err = tx.QueryRow(selectLastSeq, w.run).Scan(&last)
	}
	return epoch, last, err
}

// folderOf returns the user's folder if the event opens a journal.
func folderOf(e event.Event) (folder string, opens bool) {
	switch b := e.Body.(type) {
	case *event.RunStarted:
		return b.Folder(), true
	case *event.LoopStarted:
		return b.Dir, true
	}
	return "", false
}

// receiptAtRest returns the receipt to index, as JSON text, if the run ends or waits with this event. Otherwise it returns nil.
func receiptAtRest(e event.Event) (any, error) {
	receipt := event.ReceiptIn(e.Body)
	if receipt == nil {
		return nil, nil
	}
	data, err := json.Marshal(receipt)
	return string(data), err
}

// Close gives the run up.
func (w *Writer) Close() error {
	w.store.mailWatcher.forget(w)
	w.endLease()
	if w.lock == nil {
		return nil
	}
	return w.lock.Close()
}
