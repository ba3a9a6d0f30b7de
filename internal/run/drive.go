package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/tool"
)

// haltError is a reason to end the run from outside the engine.
type haltError event.Outcome

func (h haltError) Error() string { return h.Reason }

var errStopped = haltError{Status: event.Stopped, Reason: "stopped by the user"}

// Drive works until the run ends or parks, and lets it go. When ctx ends, the run stops cleanly.
// An error means that the journal could not be written, or the disk is full; the run is then interrupted, and can be resumed.
func (r *Run) Drive(ctx context.Context) (event.Receipt, error) {
	defer r.close()
	ctx, r.halt = context.WithCancelCause(ctx)
	defer r.endBaseline()
	defer r.halt(nil)
	if limit := r.Settings.Timeout; limit > 0 {
		timer := time.AfterFunc(limit, func() {
			r.halt(haltError{event.Failed, event.CauseTimeout, fmt.Sprintf("the time limit of %s ran out", limit)})
		})
		defer timer.Stop()
	}
	r.mailDue = r.journal.writer.MailDue()
	r.errands = make(chan func() error)
	err := r.prepareAdmitted(ctx)
	if err == nil && ctx.Err() == nil {
		r.warmUp(ctx)
		r.releaseJob(ctx)
		err = r.readMail()
	}
	for err == nil {
		var effect engine.Effect
		if effect, err = r.next(ctx); effect == nil || err != nil {
			break
		}
		err = r.perform(ctx, r.unlessHalted(ctx, effect))
	}
	return r.journal.tally.Receipt(), err
}

// warmUp does, while the model answers its first request, what the first command would have to wait for.
func (r *Run) warmUp(ctx context.Context) {
	if r.state.Tree() == "" && grants(r.state.Blueprint, tool.Changes) {
		r.beginSnapshot(ctx)
	}
	if grants(r.state.Blueprint, func(name string) bool { return name == tool.Bash }) && len(r.state.Setup.Agents) == 0 && !r.Parks {
		r.author.sandbox.Shell.Warm()
	}
}

// unlessHalted puts an end in the place of the next step when there is a reason to.
// A request or call that is already recorded goes ahead, and finds ctx ended.
func (r *Run) unlessHalted(ctx context.Context, effect engine.Effect) engine.Effect {
	switch effect.(type) {
	case engine.End, engine.RunTool, engine.RunAgent:
		return effect
	}
	if ctx.Err() != nil {
		halt := errStopped
		errors.As(context.Cause(ctx), &halt)
		return engine.End(halt)
	}
	if _, calling := effect.(engine.CallModel); !calling && !r.workspace.Present() {
		return engine.End{Status: event.Failed, Cause: event.CauseWorkspace, Reason: "the folder " + r.workspace.Dir + " is gone"}
	}
	return effect
}

func (r *Run) perform(ctx context.Context, effect engine.Effect) error {
	switch e := effect.(type) {
	case engine.Record:
		return r.record(e...)
	case engine.Describe:
		return r.describe(ctx, e)
	case engine.Seed:
		return r.orHalt(r.seed(ctx, e))
	case engine.CallModel:
		return r.callModel(ctx, e.Request)
	case engine.RunTool:
		return r.runTool(ctx, e)
	case engine.ListMCP:
		return r.listMCP(ctx, e)
	case engine.RunAgent:
		return r.outsider(e.Agent).do(ctx, e)
	case engine.Delegate:
		return r.delegate(ctx, e)
	case engine.Snapshot:
		return r.awaitSnapshot(ctx)
	case engine.Prove:
		return r.prove(ctx, e)
	case engine.Brief:
		return r.brief(ctx, e)
	case engine.Commit:
		return r.commit(ctx)
	case engine.Claim:
		return r.claim(ctx, e)
	case engine.CheckRed:
		return r.checkRed(ctx, e)
	case engine.RunTutorial:
		return r.runTutorial(ctx, e)
	case engine.Sleep:
		if r.Parks && e.Fault == event.FaultQuota {
			return r.park(ctx, event.CauseQuota, r.journal.tally.Receipt().Reason, e.Until)
		}
		return r.sleep(ctx, e.Until)
	case engine.AwaitAnswer:
		return r.awaitAnswer(ctx, e.Question)
	case engine.End:
		return r.end(ctx, event.Outcome(e))
	}
	return fmt.Errorf("unknown effect %T", effect)
}

// orHalt makes a failure of the workspace end the run with that reason.
func (r *Run) orHalt(err error) error {
	if err != nil {
		r.halt(haltError{event.Failed, event.CauseWorkspace, err.Error()})
	}
	return nil
}

// outside stores what is queued and then does slow work, taking in mail and
// checkpoints meanwhile. The work may touch the state only through errands, and must return once ctx ends.
func (r *Run) outside(work func()) error {
	if err := r.flush(); err != nil {
		return err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	for {
		var err error
		select {
		case <-done:
			return nil
		case errand := <-r.errands:
			err = errand()
		case sentence := <-r.baselineNews:
			err = errors.Join(r.record(&event.Notice{Text: sentence, ForModel: true}), r.flush())
		case <-r.mailDue:
			err = r.readMail()
		case result := <-r.snapshot:
			err = errors.Join(r.orHalt(r.recordSnapshot(result)), r.flush())
		}
		if err != nil {
			r.halt(err)
			r.dropErrands(done)
			return err
		}
	}
}

func (r *Run) dropErrands(until <-chan struct{}) {
	for {
		select {
		case <-until:
			return
		case <-r.errands:
		}
	}
}

func (r *Run) describe(ctx context.Context, d engine.Describe) error {
	return r.describeFor(ctx, engine.Job{Worker: r.state}, d)
}

func (r *Run) describeFor(ctx context.Context, job engine.Job, d engine.Describe) error {
	info, err := r.Providers.Describe(ctx, d.Model, time.Now())
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the caller finds ctx ended
	}
	if err != nil {
		return r.recordFailureFor(job, d.Model, d.Purpose, err)
	}
	info.Name = d.Model
	return r.record(event.Wrap(job.Items, &event.ModelDescribed{Model: info}))
}

func (r *Run) recordFailureFor(job engine.Job, name string, purpose event.Purpose, err error) error {
	failure := job.Worker.Failed(name, purpose, err)
	failure.Error = r.guard.Mask(failure.Error)
	return r.record(event.Wrap(job.Items, failure))
}

func (r *Run) callModel(ctx context.Context, request model.Request) error {
	var reply model.Reply
	var failure error
	request.Progress = r.Progress
	r.beginBaseline(ctx)
	if err := r.wait(func() { reply, failure = r.Providers.Reply(ctx, request) }); err != nil {
		return err
	}
	switch {
	case failure == nil:
		r.maskReply(reply.Message)
		return r.record(r.state.Replied(reply))
	case ctx.Err() != nil:
		return nil //nolint:nilerr // the run is stopping, and the request counts as lost
	}
	return r.recordFailureFor(engine.Job{Worker: r.state}, request.Model, r.state.Purpose(), failure)
}

// leastRealKey is longer than the placeholders that local servers are given, which a model may rightly write in code.
const leastRealKey = 20

// maskReply keeps a key that the model has somehow learned out of the journal.
func (r *Run) maskReply(m event.Message) {
	maskKeys := Masker(slices.DeleteFunc(r.Providers.Secrets(), func(s string) bool { return len(s) < leastRealKey }))
	for i, block := range m.Blocks {
		switch block.Kind {
		case event.TextBlock:
			m.Blocks[i].Text = r.guard.Mask(block.Text)
		case event.CallBlock:
			if masked := []byte(maskKeys(string(block.Call.Args))); json.Valid(masked) {
				block.Call.Args = masked
			}
		}
	}
}

func (r *Run) runTool(ctx context.Context, t engine.RunTool) error {
	bench, failure := r.benchFor(ctx, t.Briefing)
	r.still = r.still && bench != r.author
	var outcome tool.Outcome
	if failure != nil {
		outcome = tool.Outcome{Text: "Not run: " + failure.Error(), Failed: true}
		r.halt(haltError{event.Failed, event.CauseWorkspace, "a copy for the review could not be made: " + failure.Error()})
	} else {
		call := r.caller(bench.tools, t)
		if err := r.outside(func() { outcome = call(ctx) }); err != nil {
			return err
		}
	}
	touched := bench == r.author && t.Changes() && r.workspace.Touched()
	finished := r.state.Finished(outcome, touched)
	r.remember(finished)
	if err := r.record(finished); err != nil {
		return err
	}
	if touched {
		r.moves = 0
		r.beginSnapshot(ctx)
		if r.travel != nil {
			// Stored together, the call and its checkpoint are both there for the next machine, or neither is.
			_ = r.orHalt(r.recordSnapshot(<-r.snapshot))
		}
	}
	if outcome.Failed {
		if err := r.roomAfterFailedCall(); err != nil {
			return err
		}
	}
	if outcome.Denial != "" {
		return r.notice("%s", outcome.Denial)
	}
	return nil
}

func (r *Run) sleep(ctx context.Context, until time.Time) error {
	// Timers stand still while a laptop sleeps, so look at the wall clock now and then.
	err := r.wait(func() {
		for ctx.Err() == nil && time.Now().Before(until) {
			select {
			case <-ctx.Done():
			case <-time.After(min(time.Until(until), time.Minute)):
			}
		}
	})
	if err != nil || ctx.Err() != nil {
		return err
	}
	return r.record(&event.WaitEnded{})
}

// end ends whatever the run started, records the files as they are left, and stores the last event.
func (r *Run) end(ctx context.Context, outcome event.Outcome) error {
	if err := r.awaitCrew(); err != nil {
		return err
	}
	if outcome.Status == event.Succeeded {
		// A message that arrives in time goes on with the run instead.
		before := r.journal.seq
		if err := r.readMail(); err != nil || r.journal.seq != before {
			return err
		}
	}
	// A stop must not cut the last records short.
	lasting := context.WithoutCancel(ctx)
	moved, failure := r.quiesce(lasting)
	if moved && (outcome.Status == event.Succeeded || outcome.Status == event.Failed && ctx.Err() == nil) {
		// The engine decided on other files than these, and must look again.
		return nil
	}
	ignoredBefore := r.ignored.Tree
	if failure = errors.Join(failure, r.recordIgnored(lasting, false), r.flagLosses(lasting, ignoredBefore)); failure != nil {
		if outcome.Status == event.Succeeded {
			outcome = event.Outcome{Status: event.Failed, Cause: event.CauseWorkspace, Reason: "the files could not be recorded"}
		}
		if err := r.notice("The last changes could not be recorded: %v", failure); err != nil {
			return err
		}
	}
	var last event.Body = &event.RunEnded{Outcome: outcome}
	switch outcome.Status {
	case event.Failed:
		if err := r.room(); err != nil {
			return err
		}
	case event.Succeeded:
		if err := r.publishBranch(lasting); err != nil {
			return err
		}
	case event.Waiting:
		last = &event.RunWaiting{Cause: outcome.Cause, Reason: outcome.Reason, Due: r.due}
	case event.Running:
		last = &event.RunQueued{}
	}
	return errors.Join(r.record(last), r.flush())
}
