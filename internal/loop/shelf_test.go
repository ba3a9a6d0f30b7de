package loop

import (
	"errors"
	"fmt"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
)

// storeLoop stores a loop of one task, and returns its writer.
func storeLoop(t *testing.T, s *store.Store, id, task string) *ledger {
	t.Helper()
	led := newLedger(s, id)
	t.Cleanup(led.close)
	if err := errors.Join(led.journal.Create(), led.amend(&event.LoopStarted{Tasks: []event.Task{{ID: task}}})); err != nil {
		t.Fatal(err)
	}
	return led
}

func newStore(t *testing.T) *store.Store {
	t.Helper()
	s, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func mustTake(t *testing.T, shelf *Shelf, s *store.Store, id string) *ledger {
	t.Helper()
	led, err := shelf.take(s, id)
	if err != nil {
		t.Fatal(err)
	}
	return led
}

func TestAShelvedLedgerCatchesUpAndServesOneStepAtATime(t *testing.T) {
	s, shelf := newStore(t), &Shelf{}
	writer := storeLoop(t, s, "loop-a", "a")
	first := mustTake(t, shelf, s, "loop-a")
	shelf.putBack(first)
	if err := writer.record(&event.LaneStarted{Lane: "a", LaneRun: "run"}); err != nil {
		t.Fatal(err)
	}
	if again := mustTake(t, shelf, s, "loop-a"); again != first || again.lane("a").Run != "run" {
		t.Errorf("the loop was read from its start, or not to its end: %+v", again.lane("a"))
	}
	if mustTake(t, shelf, s, "loop-a") == first {
		t.Error("two steps have one ledger")
	}
}

func TestAShelvedLedgerIsDroppedOnceTheJournalLacksItsEvents(t *testing.T) {
	s, shelf := newStore(t), &Shelf{}
	storeLoop(t, s, "loop-a", "old").close()
	first, second := mustTake(t, shelf, s, "loop-a"), mustTake(t, shelf, s, "loop-a")
	shelf.putBack(first)
	shelf.putBack(second)
	if err := s.Delete("loop-a", func() error { return nil }); err != nil {
		t.Fatal(err)
	}
	if _, err := shelf.take(s, "loop-a"); !errors.Is(err, store.ErrMissing) {
		t.Errorf("a removed loop gives %v", err)
	}
	storeLoop(t, s, "loop-a", "new")
	if tasks := mustTake(t, shelf, s, "loop-a").board.Tasks(); tasks[0].ID != "new" {
		t.Errorf("the tasks are %+v", tasks)
	}
}

func TestAShelfKeepsFewLedgersAndNoneOfAnEndedLoop(t *testing.T) {
	s, shelf := newStore(t), &Shelf{}
	for i := range maxShelved + 1 {
		shelf.putBack(newLedger(s, fmt.Sprint("loop-", i%2)))
	}
	ended := newLedger(s, "loop-0")
	ended.board.Apply(event.Event{Body: &event.LoopEnded{}})
	shelf.putBack(ended)
	if len(shelf.idle) != maxShelved/2 || shelf.remove("loop-0") != nil {
		t.Errorf("%d ledgers are kept", len(shelf.idle))
	}
}
