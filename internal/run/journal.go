package run

import (
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/journal/store"
)

// journal is a run's side of the store.
type journal struct {
	run    string
	writer *store.Writer
	seq    int64
	tally  event.Tally
	// unstored events have been applied; mail holds the ids of the mail that they answer.
	unstored []store.Record
	mail     []int64
}

// record applies events and queues them for the store. Each is applied as it
// will be read back, so a resumed run holds the very bytes that this one does.
func (r *Run) record(bodies ...event.Body) error {
	j := &r.journal
	for _, body := range bodies {
		e := event.Event{Run: j.run, Seq: j.seq + 1, Time: time.Now().UTC(), Body: body}
		if receipt := event.ReceiptIn(body); receipt != nil {
			*receipt = j.tally.Preview(e)
		} else if c, ok := body.(*event.Checkpoint); ok && len(c.Changes) > 0 && !c.Outside {
			c.Step = r.steps + 1
		}
		data, err := e.MarshalJSON()
		if err == nil {
			err = e.UnmarshalJSON(data)
		}
		if err == nil {
			err = r.apply(e)
		}
		if err != nil {
			return err
		}
		r.follow(e)
		j.unstored = append(j.unstored, store.Record{Event: e, JSON: data})
	}
	return nil
}

// follow keeps up with an event, new or replayed.
func (r *Run) follow(e event.Event) {
	r.journal.seq = e.Seq
	r.journal.tally.Add(e)
	r.job.follow(e)
	r.outset.follow(e)
	switch b := e.Body.(type) {
	case *event.Checkpoint:
		r.steps = max(r.steps, b.Step)
	case *event.IgnoredSaved:
		r.ignored = *b
	case *event.RunStarted:
		r.asked = b.Task
	case *event.MessageReceived:
		r.asked += "\n" + b.Text
	}
}

func (r *Run) apply(e event.Event) (err error) {
	if r.state == nil {
		r.state, err = engine.New(e, ecosystem.IsCode)
		return err
	}
	r.state.Apply(e)
	return nil
}

// flush stores the queued events, and only then shows them.
func (r *Run) flush() error {
	j := &r.journal
	if len(j.unstored)+len(j.mail) == 0 {
		return nil
	}
	if err := j.writer.Append(j.unstored, j.mail); err != nil {
		return err
	}
	for _, record := range j.unstored {
		if r.Trace != nil {
			r.Trace(record)
		}
		if r.Watch != nil {
			r.Watch(record)
		}
	}
	j.unstored = nil
	j.mail = nil
	return nil
}
