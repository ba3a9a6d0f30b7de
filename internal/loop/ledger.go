package loop

import (
	"errors"
	"fmt"
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
)

// ErrEnded is a step's answer when the loop is over.
var ErrEnded = errors.New("the loop has ended")

// journalError is a failure to store an event, after which nothing more may be done.
type journalError struct{ error }

func (j journalError) Unwrap() error { return j.error }

// ledger is a loop's journal with its board, which the lanes' goroutines share. Every change goes through decide or amend.
type ledger struct {
	// halt cuts off every step. The driver sets it before any begins.
	halt func(cause error)
	// checkSpace keeps what a full disk has caused from being stored against a lane or against main.
	checkSpace func() error
	// changed is signalled when an event has been stored.
	changed chan struct{}

	mu      sync.Mutex
	journal *journal.Writer
	board   *board.Board
	// writes counts the transactions that this ledger has stored.
	writes int
}

func newLedger(s *store.Store, id string) *ledger {
	l := &ledger{
		board:      board.New(id),
		halt:       func(error) {},
		checkSpace: func() error { return nil },
		changed:    make(chan struct{}, 1),
	}
	l.journal = journal.NewWriter(s, id, func(e event.Event) error {
		l.board.Apply(e)
		return nil
	})
	return l
}

// readLedger replays a stored loop, and may not write to it yet.
func readLedger(s *store.Store, id string) (*ledger, error) {
	l := newLedger(s, id)
	return l, l.replay()
}

// claimLedger replays a stored loop as its writer.
func claimLedger(s *store.Store, id string) (*ledger, error) {
	l := newLedger(s, id)
	if err := l.journal.Claim(); err != nil {
		return nil, err
	}
	if err := l.replay(); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *ledger) replay() error {
	err := l.journal.Replay()
	if err == nil && l.board.Started == nil {
		return fmt.Errorf("%s is not a loop: %w", l.board.ID, store.ErrMissing)
	}
	return err
}

// Read folds a stored loop.
func Read(s *store.Store, id string) (*board.Board, error) {
	l, err := readLedger(s, id)
	return l.board, err
}

func (l *ledger) close() { l.journal.Close() }

// shared reports whether other machines write to the loop too.
func (l *ledger) shared() bool { return l.board.Started != nil && l.board.Started.Portable }

// catchUp reads what those have stored.
func (l *ledger) catchUp() error {
	if !l.shared() {
		return nil
	}
	return l.journal.Replay()
}

// look returns what a function reads from the board.
func look[T any](l *ledger, read func(*board.Board) T) T {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.catchUp(); err != nil {
		l.halt(journalError{err})
	}
	return read(l.board)
}

// lane returns a copy of a lane as it now stands.
func (l *ledger) lane(id string) board.Lane {
	return look(l, func(b *board.Board) board.Lane { return b.Lane(id) })
}

func (l *ledger) writeCount() int { return look(l, func(*board.Board) int { return l.writes }) }

// record stores events, all or none.
func (l *ledger) record(bodies ...event.Body) error {
	return l.decide(func(*board.Board) []event.Body { return bodies })
}

// decide stores the events that follow from the board as it stands, and removes the mail that they answer.
// It returns ErrEnded once the loop is over. Any failure halts the loop.
func (l *ledger) decide(choose func(*board.Board) []event.Body, answeredMail ...int64) error {
	return l.write(answeredMail, func(b *board.Board) ([]event.Body, error) {
		if b.Ended() {
			return nil, ErrEnded
		}
		return choose(b), nil
	})
}

// amend is record for the events that may follow a loop's end: a resume, or a remark on a decision.
func (l *ledger) amend(bodies ...event.Body) error {
	return l.write(nil, func(*board.Board) ([]event.Body, error) { return bodies, nil })
}

// write has the choice made again whenever another machine has written first.
func (l *ledger) write(mail []int64, choose func(*board.Board) ([]event.Body, error)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		err := l.writeOnce(mail, choose)
		if errors.Is(err, store.ErrBehind) && l.shared() {
			continue
		}
		if err != nil {
			l.halt(journalError{err})
		}
		return err
	}
}

func (l *ledger) writeOnce(mail []int64, choose func(*board.Board) ([]event.Body, error)) error {
	if err := l.catchUp(); err != nil {
		return err
	}
	bodies, err := choose(l.board)
	if err != nil || len(bodies)+len(mail) == 0 {
		return err
	}
	if err := l.checkSpace(); err != nil {
		return err
	}
	if err := l.journal.Commit(mail, bodies...); err != nil {
		return err
	}
	l.writes++
	l.wake()
	return nil
}

// wake has the driver look at the board again.
func (l *ledger) wake() {
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

// checkNotStopping ends a step of a cluster's loop that has been told to stop, before it spends, merges or blames a lane.
func (l *ledger) checkNotStopping() error {
	if look(l, func(b *board.Board) bool { return b.Stopping }) {
		l.halt(ErrEnded)
		return ErrEnded
	}
	return nil
}

// end stores the loop's last event, unless a late answer must be acted on first. It reports whether it did.
func (l *ledger) end(s *store.Store, ending func(*board.Board) board.Ending) (ended bool, err error) {
	err = l.decide(func(b *board.Board) []event.Body {
		last := b.End(ending(b), storedReceipts(s))
		ended = last != nil
		return last
	})
	return ended && err == nil, err
}
