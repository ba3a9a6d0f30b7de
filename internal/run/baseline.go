package run

import (
	"context"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/proof"
)

// baselineDelay spares a run that ends at once, having changed nothing, the cost of a test run.
const baselineDelay = 2 * time.Second

// baseline is the test run of the old tree, which goes on in the background while the model works.
type baseline struct {
	// timer starts it, and is nil until the old tree is known.
	timer   *time.Timer
	running sync.WaitGroup
	// results carries each check's to the driver.
	results chan proof.BaselineResult
}

// beginBaseline has the old tree tested soon, or at once if the run has changed a file. It may be called any number of times.
func (r *Run) beginBaseline(ctx context.Context) {
	b := &r.baseline
	if b.timer == nil {
		if r.state.Tree() == "" {
			return
		}
		base := r.receipt().BaseTree
		b.running.Add(1)
		b.timer = time.AfterFunc(baselineDelay, func() {
			defer b.running.Done()
			r.site.Prover.Baseline(ctx, base, func(result proof.BaselineResult) {
				select {
				case b.results <- result:
				case <-ctx.Done():
				}
			})
		})
	}
	if r.journal.Steps() > 0 && b.timer.Stop() {
		b.timer.Reset(0)
	}
}

// wait returns once the baseline has stopped, which it does when the run's context ends.
func (b *baseline) wait() {
	if b.timer != nil && b.timer.Stop() {
		b.running.Done()
	}
	b.running.Wait()
}

// recordBaseline tells the author of a check's result, and the user too if the check is broken.
func (r *Run) recordBaseline(result proof.BaselineResult) error {
	switch {
	case result.IsBroken:
		return r.recordNow(&event.Notice{Text: result.Sentence, ForModel: true})
	case r.state.KnowsBaseline(result.Sentence), r.receipt().Proof != nil: // a proof says all that it would
		return nil
	}
	return r.recordNow(&event.BaselineRun{Text: result.Sentence})
}
