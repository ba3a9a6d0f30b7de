package run

import (
	"context"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
)

// attemptsTimeShare is the part of a run's time limit after which it waits for no more attempts, if one has passed.
const attemptsTimeShare = 2.0 / 3

var errOutrun = haltError{event.Failed, event.CauseTimeout, "another attempt had passed, and the rest of the time limit was kept for the review"}

// limitAttempts returns a context that ends once the attempts' share of the time has run out and one of them has passed.
func (r *Run) limitAttempts(ctx context.Context, attempts []*attempt) (inTime context.Context, release func()) {
	if r.attemptsDue.IsZero() {
		return ctx, func() {}
	}
	inTime, cancel := context.WithCancelCause(ctx)
	cancelWhenDue := func() { time.AfterFunc(time.Until(r.attemptsDue), func() { cancel(errOutrun) }) }
	hasPassed := func(a event.Attempt) bool { return a.Status == event.Succeeded }
	if slices.ContainsFunc(r.receipt().Attempts, hasPassed) {
		cancelWhenDue()
	}
	for _, a := range attempts {
		report := a.report
		a.report = func(reported event.Attempt) {
			report(reported)
			if hasPassed(reported) {
				cancelWhenDue()
			}
		}
	}
	return inTime, func() { cancel(nil) }
}
