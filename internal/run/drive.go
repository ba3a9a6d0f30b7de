package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/tool"
)

// haltError is a reason to end the run that comes from outside the engine.
type haltError event.Outcome

func (h haltError) Error() string { return h.Reason }

var errStopped = haltError{Status: event.Stopped, Reason: "stopped by the user"}

// ErrSuspended is the cause for a context's end that sends a run back to the queue instead of stopping it.
var ErrSuspended = error(haltError{Status: event.Running, Cause: event.CauseQueued})

// haltOutcome is how a run ends whose context has ended.
func haltOutcome(ctx context.Context) event.Outcome {
	if halt, ok := errors.AsType[haltError](context.Cause(ctx)); ok {
		return event.Outcome(halt)
	}
	return event.Outcome(errStopped)
}

// haltOn makes a failure of the site end the run with that reason, at the driver's next step.
func (r *Run) haltOn(err error) {
	if err != nil {
		r.halt(haltError{event.Failed, event.CauseWorkspace, err.Error()})
	}
}

// Drive works until the run ends or parks, and lets it go. When ctx ends, the run stops cleanly.
// An error means that the journal could not be written, or the disk is full; the run is then interrupted, and can be resumed.
func (r *Run) Drive(ctx context.Context) (event.Receipt, error) {
	defer r.close()
	ctx, r.halt = context.WithCancelCause(ctx)
	r.checkpoints.stop = func(reason string) { r.halt(haltError{Status: event.Stopped, Reason: reason}) }
	defer r.baseline.wait()
	defer r.halt(nil)
	if limit := r.options.Settings.Timeout; limit > 0 {
		r.attemptsDue = time.Now().Add(time.Duration(attemptsTimeShare * float64(limit)))
		timer := time.AfterFunc(limit, func() {
			r.halt(haltError{event.Failed, event.CauseTimeout, fmt.Sprintf("the time limit of %s ran out", limit)})
		})
		defer timer.Stop()
	}
	err := r.drive(ctx)
	return r.receipt(), err
}

func (r *Run) drive(ctx context.Context) error {
	if err := r.setUpLate(ctx); err != nil {
		return err
	}
	if ctx.Err() == nil {
		if err := r.describeProject(ctx); err != nil {
			return err
		}
		r.warmUp(ctx)
		r.releaseJob(ctx)
		if err := r.readMail(); err != nil {
			return err
		}
	}
	for {
		effect, err := r.next(ctx)
		if effect == nil || err != nil {
			return err
		}
		if err := r.perform(ctx, r.unlessHalted(ctx, effect)); err != nil {
			return err
		}
	}
}

// setUpLate runs the setup command that Start has left out for a served task.
func (r *Run) setUpLate(ctx context.Context) error {
	if !r.site.NeedsSetUp() || r.state.Begun() || r.state.Tree() != "" {
		return nil
	}
	var failure error
	if err := r.await(func() { failure = r.site.SetUp(ctx) }); err != nil || ctx.Err() != nil {
		return err
	}
	if failure == nil {
		failure = r.resetAuthor()
	}
	r.haltOn(failure)
	return nil
}

// warmUp does, while the model answers its first request, what the first command would have to wait for.
func (r *Run) warmUp(ctx context.Context) {
	b := r.state.Blueprint
	if r.state.Tree() == "" && b.UsesAny(tool.Changes) {
		r.checkpoints.begin(ctx)
	}
	if b.Uses(tool.Bash) && len(r.state.Setup.Agents) == 0 && !r.options.Parks {
		r.workplaces.author.Sandbox.Shell.Warm()
	}
}

// unlessHalted puts an end in the place of the next effect, if the run was halted or its folder is gone.
// A call that is recorded already goes ahead, and finds ctx ended.
func (r *Run) unlessHalted(ctx context.Context, effect engine.Effect) engine.Effect {
	switch effect.(type) {
	case engine.End, engine.RunTool, engine.RunAgent:
		return effect
	}
	if ctx.Err() != nil {
		return engine.End(haltOutcome(ctx))
	}
	if _, calling := effect.(engine.CallModel); !calling && !r.site.Files.Present() {
		return engine.End{Status: event.Failed, Cause: event.CauseWorkspace, Reason: "the folder " + r.site.Files.Dir + " is gone"}
	}
	return effect
}

// perform carries out one effect. An error is the journal's; any other failure is recorded, or halts the run.
func (r *Run) perform(ctx context.Context, effect engine.Effect) error {
	switch e := effect.(type) {
	case engine.Record:
		return r.record(e...)
	case engine.Describe:
		return r.describe(ctx, r.ownJob(), e)
	case engine.Seed:
		r.haltOn(r.seed(ctx, r.ownJob(), e))
		return nil
	case engine.CallModel:
		return r.callModel(ctx, e.Request)
	case engine.RunTool:
		return r.runTool(ctx, e)
	case engine.ListMCP:
		return r.listMCP(ctx, e)
	case engine.RunAgent:
		if event.IsPeer(e.Agent) {
			return r.runPeer(ctx, e)
		}
		return r.runAgent(ctx, e)
	case engine.Delegate:
		return r.delegate(ctx, e)
	case engine.Snapshot:
		return r.awaitCheckpoint(ctx)
	case engine.Prove:
		return r.prove(ctx, e)
	case engine.Brief:
		return r.brief(ctx, e)
	case engine.Escalate:
		return r.escalate(ctx, e)
	case engine.RunAttempts:
		return r.runAttempts(ctx, e)
	case engine.RankAttempts:
		return r.rankAttempts(ctx, e)
	case engine.Adopt:
		return r.adopt(ctx, e.Attempt)
	case engine.Introduce:
		return r.introduce(ctx)
	case engine.Commit:
		return r.commit(ctx)
	case engine.Claim:
		return r.claim(ctx, e)
	case engine.CheckRed:
		return r.checkRed(ctx, e)
	case engine.RunTutorial:
		return r.runTutorial(ctx, e)
	case engine.Sleep:
		return r.sleep(ctx, e)
	case engine.AwaitAnswer:
		return r.awaitAnswer(ctx, e.Question)
	case engine.End:
		return r.end(ctx, event.Outcome(e))
	}
	return fmt.Errorf("unknown effect %T", effect)
}

// ownJob stands for the run itself, where a fan-out's worker could be meant too.
func (r *Run) ownJob() engine.Job { return engine.Job{Worker: r.state} }

// notice records a line for the user.
func (r *Run) notice(format string, args ...any) error {
	return r.record(&event.Notice{Text: r.mask(fmt.Sprintf(format, args...))})
}
