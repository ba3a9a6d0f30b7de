// Package journal writes and reads the events of runs and loops. Package store, below it, keeps them in a database.
//
// A run or a loop has one Writer at a time:
//
//	w := journal.NewWriter(s, id, fold)
//	err := w.Claim()  // or Create, for a new one
//	err = w.Replay()  // fold sees each stored event
//	err = w.Record(b) // fold sees the event at once
//	err = w.Flush()   // it is stored
//
// Other processes reach the writer by mail; see Send.
package journal

import (
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
)

// Fold takes in the next event of a run or a loop, whether that is new or replayed.
type Fold func(event.Event) error

// Writer appends to one run or loop. It is not safe for concurrent use.
type Writer struct {
	// Watch, if set, is given each new event once it is stored.
	Watch func(store.Record)

	store *store.Store
	id    string
	fold  Fold
	// claim is the right to append. It is nil until Create, Claim or Join.
	claim *store.Writer

	// seq and at are the number and the time of the newest event.
	seq   int64
	at    time.Time
	tally event.Tally
	steps int
	// unstored events have been folded and wait for Flush. takenMail holds the ids of the mail that they answer.
	unstored  []store.Record
	takenMail []int64
}

// NewWriter returns a writer that has read nothing and may not store anything yet.
func NewWriter(s *store.Store, id string, fold Fold) *Writer {
	return &Writer{store: s, id: id, fold: fold}
}

// Create takes the right to write a new run or loop, which exists once its first event is stored.
func (w *Writer) Create() (err error) {
	w.claim, err = w.store.Create(w.id)
	return err
}

// Claim takes the right to write a stored run or loop. It returns store.ErrOwned while another process has that.
func (w *Writer) Claim() (err error) {
	w.claim, err = w.store.Claim(w.id)
	return err
}

// Join takes the right to write a cluster's loop beside other writers. It shuts out an earlier writer of the same post.
func (w *Writer) Join(post string) (err error) {
	w.claim, err = w.store.Join(w.id, post)
	return err
}

// Close gives up the right to write, and forgets the events that are not stored.
func (w *Writer) Close() {
	if w.claim != nil {
		w.claim.Close()
	}
}

// ID is that of the run or the loop.
func (w *Writer) ID() string { return w.id }

// Seq is the number of the newest event.
func (w *Writer) Seq() int64 { return w.seq }

// Steps counts a run's numbered checkpoints, to which an undo can go back.
func (w *Writer) Steps() int { return w.steps }

// Receipt is a run's, as of the newest event.
func (w *Writer) Receipt() event.Receipt { return w.tally.Receipt() }

// HasStored reports whether any event has reached the store.
func (w *Writer) HasStored() bool { return w.seq > int64(len(w.unstored)) }

// Replay folds the stored events that this writer has not seen.
func (w *Writer) Replay() error { return Read(w.store, w.id, w.seq, w.take) }

// IsIntact reports whether the store still has the newest event that this writer has seen. It has not once the run or the
// loop has been removed, or the database has been put back to an earlier state.
func (w *Writer) IsIntact() bool {
	stored, err := w.store.At(w.id, w.seq)
	return err == nil && stored.Event.Time.Equal(w.at)
}

func (w *Writer) take(e event.Event) error {
	w.seq = e.Seq
	w.at = e.Time
	w.tally.Add(e)
	if checkpoint, ok := e.Body.(*event.Checkpoint); ok {
		w.steps = max(w.steps, checkpoint.Step)
	}
	return w.fold(e)
}

// Record folds new events at once, and queues them for Flush.
func (w *Writer) Record(bodies ...event.Body) error { return w.RecordAt(time.Now(), bodies...) }

// RecordAt is Record for events of another time than now.
func (w *Writer) RecordAt(at time.Time, bodies ...event.Body) error {
	for _, body := range bodies {
		record, err := w.encode(w.seq+1, at, body)
		if err != nil {
			return err
		}
		if err := w.take(record.Event); err != nil {
			return err
		}
		w.unstored = append(w.unstored, record)
	}
	return nil
}

// encode fills in what only the journal knows: a closing event's receipt, and a checkpoint's step. It returns the event
// as it will be read back, so that a resumed run holds the very bytes that this one does.
func (w *Writer) encode(seq int64, at time.Time, body event.Body) (store.Record, error) {
	e := event.Event{Run: w.id, Seq: seq, Time: at.UTC(), Body: body}
	if receipt := event.ReceiptIn(body); receipt != nil {
		*receipt = w.tally.Preview(e)
	}
	if c, ok := body.(*event.Checkpoint); ok && len(c.Changes) > 0 && !c.Outside {
		c.Step = w.steps + 1
	}
	data, err := e.MarshalJSON()
	if err != nil {
		return store.Record{}, err
	}
	err = e.UnmarshalJSON(data)
	return store.Record{Event: e, JSON: data}, err
}

// Flush stores the queued events and removes the mail that they answer, in one transaction.
func (w *Writer) Flush() error {
	if len(w.unstored)+len(w.takenMail) == 0 {
		return nil
	}
	if err := w.claim.Append(w.unstored, w.takenMail); err != nil {
		return err
	}
	for _, record := range w.unstored {
		w.show(record)
	}
	w.unstored = nil
	w.takenMail = nil
	return nil
}

// Commit stores events first, and folds them only if that worked. It is for a writer that others write beside:
// after store.ErrBehind nothing has changed, and the caller can replay and decide again.
func (w *Writer) Commit(answeredMail []int64, bodies ...event.Body) (err error) {
	records := make([]store.Record, len(bodies))
	now := time.Now()
	for i, body := range bodies {
		if records[i], err = w.encode(w.seq+int64(i)+1, now, body); err != nil {
			return err
		}
	}
	if err := w.claim.Append(records, answeredMail); err != nil {
		return err
	}
	for _, record := range records {
		if err := w.take(record.Event); err != nil {
			return err
		}
		w.show(record)
	}
	return nil
}

func (w *Writer) show(record store.Record) {
	if w.Watch != nil {
		w.Watch(record)
	}
}
