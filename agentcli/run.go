package agentcli

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
)

const (
	maxQuotaWaits = 3
	afterQuota    = "You were interrupted by a usage limit, which has now been reset. Go on from where you were."
)

// Run is a CLI at work. Its methods are safe for concurrent use.
type Run struct {
	ID string

	runner     *Runner
	invocation *invocation
	feed       *feed
	output     output
	began      time.Time
	stop       chan event.AgentCause
	// stopped is the caller's reason, kept as it may come too late for one process and must still prevent the next.
	stopped event.AgentCause
	done    chan struct{}
	ended   event.AgentEnded
	cleanup []func()
	// keeper is that of the latest process, or nil.
	keeper *signInKeeper
}

// Events yields each event once, from AgentStarted to AgentEnded. It yields none if the request has OnEvent.
func (r *Run) Events() iter.Seq[event.Event] {
	if r.invocation.OnEvent != nil {
		return func(func(event.Event) bool) {}
	}
	return r.feed.events()
}

// Stop asks the CLI to end and then kills its tree. It returns at once. The first reason counts, and none does once the CLI has exited.
func (r *Run) Stop(reason event.AgentCause) {
	select {
	case r.stop <- cmp.Or(reason, event.StopByUser):
	default:
	}
}

// Wait returns once every process of the run is gone, its files are removed and OnEvent has had the last event. OnEvent must not call it.
func (r *Run) Wait() event.AgentEnded {
	<-r.done
	return r.ended
}

func (r *Run) onEnd(f func()) { r.cleanup = append(r.cleanup, f) }

func (r *Run) cleanUp() {
	for _, f := range slices.Backward(r.cleanup) {
		f()
	}
}

// begin does all that can fail before there is a process, and starts the first.
func (r *Run) begin(ctx context.Context, q Request) (*attempt, error) {
	o := r.runner.options
	attachments, err := resolveAll(ctx, o.Resolve, q.Attachments)
	if err != nil {
		return nil, err
	}
	if r.invocation, err = r.runner.newInvocation(ctx, q); err != nil {
		return nil, err
	}
	v := r.invocation
	v.attachments = attachments
	v.project = projectOf(q.Dir)
	v.delegating = !o.NoSubagents && !q.NoInstructions && v.delegates()
	if text := v.cli.untested(v.program.version); text != "" {
		v.remarks = append(v.remarks, warning("untested_version", text, v.cli.setup.Install+"@"+v.cli.tested))
	}
	if err := r.runner.checkQuotaCap(ctx, v); err != nil {
		return nil, err
	}
	if err := r.openFolders(); err != nil {
		return nil, err
	}
	if err := v.copyAttachments(); err != nil {
		return nil, err
	}
	r.began = time.Now()
	return r.spawn(ctx)
}

func (r *Run) openFolders() (err error) {
	v := r.invocation
	if v.scratch, err = r.runner.newScratch(); err != nil {
		return err
	}
	r.onEnd(v.scratch.remove)
	v.home = v.Home
	if v.home == nil && !v.SharedHome {
		if v.home, err = r.runner.Lease(v.Agent, v.scratch.path); err != nil {
			return err
		}
	}
	if v.home != nil {
		if err := v.home.acquire(v.Agent); err != nil {
			return err
		}
		r.onEnd(v.home.release)
		r.onEnd(r.stopKeepingSignIn)
	}
	r.onEnd(r.output.close)
	if folder, err := r.runner.logFolder(r.ID); err == nil {
		return r.output.open(folder)
	}
	return nil
}

// supervise sees the run through its processes, of which there are several only after a wait for quota.
func (r *Run) supervise(ctx context.Context, a *attempt) {
	delivered := make(chan struct{})
	go r.deliver(delivered)
	ended := event.AgentEnded{Agent: string(r.invocation.Agent)}
	metered := true
	for waits := 0; a != nil; waits++ {
		e := a.watch(ctx)
		metered = metered && e.metered
		a.describe(e, &ended)
		a = nil
		if e.cause == event.AgentQuota && waits < maxQuotaWaits {
			a = r.waitForQuota(ctx, &ended)
		}
	}
	r.cleanUp()
	r.runner.Sweep()
	ended.Seconds = time.Since(r.began).Seconds()
	r.ended = r.feed.end(ended, metered)
	<-delivered
	close(r.done)
}

func (r *Run) deliver(done chan<- struct{}) {
	defer close(done)
	if r.invocation.OnEvent != nil {
		for e := range r.feed.events() {
			callSafely(func() { r.invocation.OnEvent(e) })
		}
	}
}

// deadline is the end of the time limit, or nil.
func (r *Run) deadline() <-chan time.Time {
	if r.invocation.Limits.Time == 0 {
		return nil
	}
	return time.After(time.Until(r.began.Add(r.invocation.Limits.Time)))
}

// waitForQuota sleeps until a reset that is near enough, and resumes the conversation. It returns nil when the run is over.
func (r *Run) waitForQuota(ctx context.Context, ended *event.AgentEnded) *attempt {
	if longest := r.runner.options.QuotaWait; longest == 0 || ended.ResetsAt.IsZero() || time.Until(ended.ResetsAt) > longest {
		return nil
	}
	if r.stopped != "" {
		ended.Outcome = event.AgentStopped
		ended.Cause = r.stopped
		return nil
	}
	r.feed.emit(&event.WaitStarted{Until: ended.ResetsAt, Fault: event.FaultQuota})
	var reason event.AgentCause
	select {
	case <-time.After(time.Until(ended.ResetsAt)):
	case reason = <-r.stop:
	case <-ctx.Done():
		reason = event.StopCancelled
	case <-r.deadline():
		reason = event.StopTime
	}
	r.feed.emit(&event.WaitEnded{})
	if reason != "" {
		ended.Outcome = event.AgentStopped
		ended.Cause = reason
		return nil
	}
	if r.feed.turns > 0 && isPlainName(ended.Conversation) {
		r.invocation.Resume = ended.Conversation
		r.invocation.Prompt = afterQuota
		r.invocation.attachments = nil
	}
	next, err := r.spawn(ctx)
	if err != nil {
		ended.Cause = event.AgentCrash
		ended.Detail = fmt.Sprint("it could not be started again: ", err)
	}
	return next
}
