package loop

import (
	"errors"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
)

// journalError is a failure to store an event, after which nothing more may be done.
type journalError struct{ error }

func (j journalError) Unwrap() error { return j.error }

// record stores events, all or none, and then applies them. A failure stops the loop.
func (l *Loop) record(bodies ...event.Body) error {
	return l.decide(nil, func(*Board) []event.Body { return bodies })
}

// decide stores the events that follow from the board as it stands, and removes the mail that they answer.
// On a cluster others write too, and should one come first, the choice is made again.
func (l *Loop) decide(mail []int64, choose func(*Board) []event.Body) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		err := l.catchUp()
		if err == nil && l.stepping && l.board.ended != nil {
			err = ErrEnded
		}
		if err == nil {
			err = l.store(choose(l.board), mail)
		}
		if errors.Is(err, store.ErrBehind) && l.portable() {
			continue
		} else if err != nil {
			l.halt(journalError{err})
		}
		return err
	}
}

func (l *Loop) store(bodies []event.Body, mail []int64) (err error) {
	if len(bodies)+len(mail) == 0 {
		return nil
	}
	if !l.portable() {
		// Nothing that a full disk has caused may be held against a lane or against main.
		if err := l.room(); err != nil {
			return err
		}
	}
	records := make([]store.Record, len(bodies))
	for i, body := range bodies {
		records[i].Event = event.Event{Run: l.board.ID, Seq: l.board.seq + int64(i) + 1, Time: time.Now().UTC(), Body: body}
		if records[i].JSON, err = records[i].Event.MarshalJSON(); err != nil {
			return err
		}
	}
	if err := l.writer.Append(records, mail); err != nil {
		return err
	}
	for _, r := range records {
		// No process sees all of a cluster's loop, so whichever ends it tells of the whole.
		l.board.apply(r.Event)
		if l.host.Trace != nil && (!l.portable() || l.board.ended != nil) {
			l.host.Trace(r)
		}
		if l.Run.Watch != nil {
			l.Run.Watch(r)
		}
	}
	l.wrote = true
	l.purse.limit(l.board.budget(), l.board.Setup.Lanes)
	l.nudge()
	return nil
}

func (l *Loop) room() error {
	if l.repo == nil {
		return l.host.Room()
	}
	return l.host.Room(l.repo.CommonDir())
}

// catchUp reads what other machines have stored.
func (l *Loop) catchUp() error {
	if !l.portable() {
		return nil
	}
	return l.board.readOn(l.host.Store)
}

func (l *Loop) portable() bool { return l.board.Started != nil && l.board.Started.Portable }

func (l *Loop) nudge() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// lane returns a copy of a lane as it now stands.
func (l *Loop) lane(id string) lane {
	return look(l, func(b *Board) lane { return *b.byID[id] })
}

// look runs a function that reads the board.
func look[T any](l *Loop, read func(*Board) T) T {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.catchUp(); err != nil {
		l.halt(journalError{err})
	}
	return read(l.board)
}
