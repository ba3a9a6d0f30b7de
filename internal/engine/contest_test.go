package engine

import (
	"reflect"
	"testing"

	"github.com/tenon/tenon/event"
)

func TestAnUnspentShareGoesToTheAttemptsThatSpentTheirs(t *testing.T) {
	s := &State{Setup: event.Setup{MaxCostUSD: 7.5}}
	report := func(run string, cause event.Cause, usd float64) {
		s.applyContest(&event.AttemptReported{Attempt: event.Attempt{Run: run, Outcome: failed(cause, ""), CountedUSD: usd}})
	}
	expect := func(allowances ...Allowance) {
		t.Helper()
		if got := s.awaitAttempts(); !reflect.DeepEqual(got, RunAttempts{Allowances: allowances}) {
			t.Fatalf("got %+v, want %+v", got, allowances)
		}
	}
	s.applyContest(&event.AttemptsStarted{Runs: []string{"a", "b", "c"}})
	expect(Allowance{Run: "a", USD: 2}, Allowance{Run: "b", USD: 2}, Allowance{Run: "c", USD: 2})
	report("b", event.CauseBudget, 2)
	report("a", event.CauseGaveUp, 0)
	report("c", event.CauseBudget, 2)
	expect(Allowance{Run: "b", USD: 3}, Allowance{Run: "c", USD: 3})
	report("b", event.CauseGaveUp, 2)
	report("c", event.CauseBudget, 3)
	expect(Allowance{Run: "c", USD: 4})
	report("c", event.CauseBudget, 3.5)
	if _, ranks := s.awaitAttempts().(RankAttempts); !ranks {
		t.Errorf("with no share left to pass on, got %+v", s.awaitAttempts())
	}
}
