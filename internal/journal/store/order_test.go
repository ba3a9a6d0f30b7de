//go:build unix

package store

import (
	"testing"
	"time"

	"github.com/tenon/tenon/event"
)

// runsKeepTheOrderOfTheJournal stores runs while the clock goes back.
func runsKeepTheOrderOfTheJournal(t *testing.T, open opener) {
	s := open()
	for i, run := range []string{"b", "c", "a"} {
		e := event.Event{Run: run, Seq: 1, Time: time.Now().Add(-time.Duration(i) * time.Hour), Body: &event.RunStarted{}}
		w := must(s.Create(run))
		check(t, w.Append([]Record{{e, must(e.MarshalJSON())}}, nil), nil)
		w.Close()
	}
	for range 2 {
		check(t, must(s.IDs("")), []string{"a", "c", "b"})
		last, _, err := s.Resolve("last", "")
		check(t, must(last, err), "a")
		must(s.Reindex())
	}
}
