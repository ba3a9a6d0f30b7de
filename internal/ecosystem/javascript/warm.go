package javascript

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

const (
	// spentName is the file by which serve.cjs says that its last run left something behind.
	spentName = "spent"
	// maxDoubts is how many attempts may have to be repeated cold before all of them are run that way.
	maxDoubts = 3
	// startAllowance is added to the time limit of an attempt that is repeated cold, beside what the runner took to get warm.
	startAllowance = 3 * time.Second
)

// warmRunner keeps what one mutant leaves behind from deciding another's result, as Node cannot fork a process for each.
// It replaces a process that is spent, and repeats cold an attempt that the hook ended without answering.
type warmRunner struct {
	runner.Warm
	x      *runner.Execution
	doubts int
	// startTook is the longest that the runner took to get warm.
	startTook time.Duration
}

func newWarmRunner(x *runner.Execution, c runner.Call) runner.Warm {
	return &warmRunner{Warm: runner.ServeInHook(x, c), x: x}
}

func (w *warmRunner) Ready(ctx context.Context, chosen runner.Choice) (bool, error) {
	if w.doubts >= maxDoubts {
		return false, nil
	}
	started := time.Now()
	isReady, err := w.Warm.Ready(ctx, chosen)
	w.startTook = max(w.startTook, time.Since(started))
	return isReady, err
}

func (w *warmRunner) Run(ctx context.Context, chosen runner.Choice, a runner.Attempt, found *runner.Results) error {
	if err := w.Warm.Run(ctx, chosen, a, found); err != nil {
		return err
	}
	if os.Remove(filepath.Join(w.x.ResultsDir(), spentName)) == nil {
		w.Close()
	}
	if w.x.Exit.Code == 0 || w.x.Exit.TimedOut || ctx.Err() != nil {
		return ctx.Err()
	}
	w.doubts++
	return w.runCold(ctx, a, found)
}

// runCold replaces what was found with the results of a new process.
func (w *warmRunner) runCold(ctx context.Context, a runner.Attempt, found *runner.Results) error {
	job := w.x.Job
	job.Check.Prepare = ""
	job.Select = runner.Selection{Tests: a.Tests}
	job.Mutant = &a.Mutant
	if a.Timeout > 0 {
		job.Timeout = a.Timeout + w.startTook + startAllowance
	}
	result, err := w.x.Kits().Run(ctx, job)
	found.Tests = result.Tests
	found.Broken = result.Broken
	w.x.Exit = proc.Exit{Code: result.ExitCode, TimedOut: result.TimedOut}
	return err
}
