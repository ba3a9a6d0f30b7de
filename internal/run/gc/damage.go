package gc

import (
	"errors"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
)

// eachLine visits the events that follow the given seq. Unlike Store.Each, it goes on past one that is damaged, for which
// the event is nil.
func eachLine(s *store.Store, id string, after int64, visit func(store.Line, *event.Event)) error {
	for {
		lines, err := s.Page(id, after)
		if err != nil || len(lines) == 0 {
			return err
		}
		for _, line := range lines {
			after = line.Seq
			e := new(event.Event)
			if e.UnmarshalJSON(line.JSON) != nil {
				e = nil
			}
			visit(line, e)
		}
	}
}

// receipt returns a run's receipt. That of a damaged run is made from the events that can be read.
func (c *collector) receipt(id string) (event.Receipt, error) {
	receipt, err := c.store.Receipt(id)
	if !errors.Is(err, store.ErrDamaged) {
		return receipt, err
	}
	var tally event.Tally
	err = eachLine(c.store, id, 0, func(_ store.Line, e *event.Event) {
		if e != nil {
			tally.Add(*e)
		}
	})
	receipt = tally.Receipt()
	receipt.Run = id
	if receipt.Status == event.Running && !c.store.Alive(id) {
		receipt.Status = event.Interrupted
	}
	return receipt, err
}
