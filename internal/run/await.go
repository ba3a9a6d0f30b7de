package run

import (
	"context"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/files/pause"
	"github.com/tenon/tenon/internal/site"
)

// await stores what is queued, and then does slow work on another goroutine. Meanwhile it takes in mail, checkpoints and
// the baseline's news. The work may touch the state only through r.updates, and must return once the run is halted.
func (r *Run) await(work func()) error {
	if err := r.flush(); err != nil {
		return err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	mailDue := r.journal.MailDue()
	for {
		var err error
		select {
		case <-done:
			return nil
		case update := <-r.updates:
			err = update()
		case result := <-r.baseline.results:
			err = r.recordBaseline(result)
		case text := <-r.overview:
			err = r.recordOverview(text)
		case <-mailDue:
			err = r.readMail()
		case s := <-r.checkpoints.pending:
			r.haltOn(r.checkpoints.record(s))
			err = r.flush()
		}
		if err != nil {
			r.halt(err)
			r.dropUpdates(done)
			return err
		}
	}
}

// dropUpdates lets slow work run to its end after the journal has failed.
func (r *Run) dropUpdates(until <-chan struct{}) {
	for {
		select {
		case <-until:
			return
		case <-r.updates:
		}
	}
}

// restAfter is long beside the 15 ms that it takes to get a sandbox's process back.
const restAfter = 3 * time.Second

// awaitIdle is await for a time in which no command runs: the run waits for a model, a person or money.
// If that lasts, the sandboxes give their processes back.
func (r *Run) awaitIdle(work func()) error {
	open := []*site.Workplace{r.workplaces.author, r.workplaces.reviewer}
	timer := time.AfterFunc(restAfter, func() {
		for _, w := range open {
			if w != nil {
				w.Sandbox.Rest()
			}
		}
	})
	defer timer.Stop()
	return r.await(work)
}

// sleep waits for a retry or for quota. A run that parks is let go for the second.
func (r *Run) sleep(ctx context.Context, e engine.Sleep) error {
	if r.options.Parks && e.Fault == event.FaultQuota {
		return r.park(ctx, event.CauseQuota, r.receipt().Reason, e.Until)
	}
	err := r.awaitIdle(func() {
		// Timers stand still while a laptop sleeps, so look at the wall clock now and then.
		for ctx.Err() == nil && time.Now().Before(e.Until) {
			_ = pause.For(ctx, min(time.Until(e.Until), time.Minute))
		}
	})
	if err != nil || ctx.Err() != nil {
		return err
	}
	return r.record(&event.WaitEnded{})
}
