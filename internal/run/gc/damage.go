package gc

import (
	"errors"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
)

// eachLine visits the stored lines that follow the given seq.
func eachLine(s *store.Store, id string, after int64, visit func(store.Line)) error {
	for {
		lines, err := s.Page(id, after)
		if err != nil || len(lines) == 0 {
			return err
		}
		for _, line := range lines {
			after = line.Seq
			visit(line)
		}
	}
}

// eachReadable visits a run's events. Unlike Store.Each, it goes on past one that is damaged.
func eachReadable(s *store.Store, id string, visit func(event.Event)) error {
	return eachLine(s, id, 0, func(line store.Line) {
		var e event.Event
		if e.UnmarshalJSON(line.JSON) == nil {
			visit(e)
		}
	})
}

// receipt returns a run's receipt. That of a damaged run is made from the events that can be read.
func (c *collector) receipt(id string) (event.Receipt, error) {
	receipt, err := c.store.Receipt(id)
	if !errors.Is(err, store.ErrDamaged) {
		return receipt, err
	}
	var tally event.Tally
	err = eachReadable(c.store, id, func(e event.Event) { tally.Add(e) })
	receipt = tally.Receipt()
	receipt.Run = id
	if receipt.Status == event.Running && !c.store.Alive(id) {
		receipt.Status = event.Interrupted
	}
	return receipt, err
}
