package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/files/pause"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/run/ownership"
	"github.com/tenon/tenon/internal/run/role"
)

// A job is looked at soon at first, as some are short, and then once a second.
const firstLook, slowestLook = 50 * time.Millisecond, time.Second

// peerStage has a peer do one stage of a run, as one job.
type peerStage struct {
	*Run
	peer *role.Peer
	// seenAtWork is set once the job has been seen at work in this stretch. A stop after that is someone else's.
	seenAtWork bool
	// downSince is when the outage began, and zero while the peer answers.
	downSince time.Time
}

// runPeer records the events of the open request up to its end, or brings the run to rest with the request still open.
func (r *Run) runPeer(ctx context.Context, e engine.RunAgent) error {
	p := &peerStage{Run: r, peer: r.runtime.Team.Peers[e.Agent]}
	p.beginBaseline(ctx)
	if err := p.reserveAgain(ctx); err != nil {
		return err
	}
	for interval := firstLook; ctx.Err() == nil; interval = min(interval*5/4, slowestLook) {
		if over, err := p.poll(ctx, e); over || err != nil {
			return err
		}
		if err := p.await(func() { _ = pause.For(ctx, interval) }); err != nil {
			return err
		}
	}
	return p.interrupt(ctx)
}

// poll looks at the job once, and reports whether the stage needs no more looks.
func (p *peerStage) poll(ctx context.Context, e engine.RunAgent) (over bool, err error) {
	status, failure, err := p.findJob(ctx, e)
	switch {
	case err != nil, ctx.Err() != nil:
		return false, err
	case errors.Is(failure, role.ErrOutage):
		return p.waitOutOutage(ctx, failure)
	case failure != nil:
		return true, p.leave(ctx, event.Failed, event.CauseError, "%v", failure)
	case status.Ended():
		return true, p.conclude(ctx, e, status)
	case status.Receipt.Status == event.Stopped && p.seenAtWork:
		return true, p.leave(ctx, event.Stopped, "", "job %s was stopped on the %s", p.job.Job(), e.Agent)
	case status.Receipt.Cause == event.CauseQuestion:
		return true, p.leave(ctx, event.Failed, event.CauseError, "the %s's blueprint insists on asking a person, which a job cannot do: %s", e.Agent, status.Receipt.Reason)
	}
	p.downSince = time.Time{}
	p.seenAtWork = true
	return false, nil
}

func (p *peerStage) waitOutOutage(ctx context.Context, outage error) (over bool, err error) {
	limit := p.options.Settings.RetryFor
	switch {
	case p.downSince.IsZero():
		p.downSince = time.Now()
		return false, p.notice("Waiting for up to %s: %v.", limit, outage)
	case time.Since(p.downSince) > limit:
		return true, p.leave(ctx, event.Failed, event.CauseOutage, "%v, and was waited for for %s. Nothing was judged; a resume goes on with the same job", outage, limit)
	}
	return false, nil
}

// reserveAgain claims from a shared budget the share of a job that an earlier stretch began.
func (p *peerStage) reserveAgain(ctx context.Context) error {
	if p.options.Purse == nil || p.reservedUpTo > p.state.Spent() {
		return nil
	}
	spent := p.state.Spent()
	most := p.state.Setup.MaxCostUSD
	return p.await(func() { p.options.Purse.Reserve(ctx, p.ID(), max(0, most-spent), true) })
}

// findJob finds the job, starts it or takes it up again, and records what it has spent. The failure is the peer's, and the error the journal's.
func (p *peerStage) findJob(ctx context.Context, e engine.RunAgent) (status role.Status, failure, err error) {
	call := p.job.Call
	job := p.jobFor(e)
	started := false
	changed := len(p.receipt().Files) > 0
	err = p.await(func() {
		// A request that was cut short could start the job just after a stop had found none.
		lasting := context.WithoutCancel(ctx)
		status, failure = p.peer.Look(ctx, call)
		if started = errors.Is(failure, role.ErrNoJob); started {
			status, failure = p.startJob(lasting, call, job, changed)
		} else if failure == nil && status.Receipt.Status == event.Stopped && !p.seenAtWork {
			failure = p.peer.Resume(lasting, call)
		}
	})
	if err != nil || failure != nil {
		return status, failure, err
	}
	if started || !p.job.seen {
		err = p.record(&event.AgentStarted{AgentInfo: event.AgentInfo{Agent: e.Agent, Version: status.Version, Credential: "TENON_TOKEN"}, Job: call.Job()})
	}
	return status, nil, cmp.Or(err, p.record(p.job.uncounted(status.Receipt)...))
}

func (p *peerStage) jobFor(e engine.RunAgent) role.Job {
	job := role.Job{
		Task: e.Prompt, Base: p.site.Worktree.Base, MaxCostUSD: e.MaxCostUSD, MaxTokens: e.MaxTokens,
		Require: p.options.Settings.Require, Check: p.options.Settings.Overrides["check"],
	}
	if lane := p.state.Started.Lane; lane != nil && lane.Task != "" {
		// Work that comes back has kept the order of test and code already.
		tdd := lane.TDD && len(p.receipt().Files) == 0
		job.Rules = &role.Rules{Task: lane.Task, Paths: lane.Paths, Kind: lane.Kind, TDD: tdd, Decides: lane.Decides}
	}
	return job
}

// startJob hands the worktree's files over as a commit.
func (p *peerStage) startJob(ctx context.Context, call role.Call, job role.Job, changed bool) (role.Status, error) {
	if job.Base == "" {
		return role.Status{}, errors.New("the repository has no commit, and roles name their work by commits; make a first one")
	}
	if changed {
		repo, err := p.repository(ctx)
		if err != nil {
			return role.Status{}, err
		}
		work, err := worktree.Save(ctx, *p.site.Worktree)
		if err != nil {
			return role.Status{}, err
		}
		ref := workRef(call)
		if err := repo.Keep(ctx, ref, work.To); err != nil {
			return role.Status{}, err
		}
		defer func() { _ = repo.Keep(ctx, ref, "") }() // after a crash, releaseJob does it
		job.Work = work.To
	}
	return p.peer.Start(ctx, call, job)
}

// leave brings the run to rest with its job open.
func (p *peerStage) leave(ctx context.Context, status event.Status, cause event.Cause, format string, args ...any) error {
	return p.end(ctx, event.Outcome{Status: status, Cause: cause, Reason: p.mask(fmt.Sprintf(format, args...))})
}

// interrupt cancels the job, unless the run is only put aside for the server's next start.
func (p *peerStage) interrupt(ctx context.Context) error {
	outcome := haltOutcome(ctx)
	if outcome.Cause == event.CauseQueued {
		return p.end(ctx, outcome)
	}
	var status role.Status
	var failure error
	call := p.job.Call
	lasting := context.WithoutCancel(ctx)
	err := p.await(func() {
		if failure = p.peer.Stop(lasting, call); failure == nil {
			status, _ = p.peer.Look(lasting, call) // a resume counts what this misses
		}
	})
	if err == nil && failure != nil {
		err = p.notice("Job %s could not be cancelled, and may go on: %v. Stop this run again once the %s is back.", call.Job(), failure, p.peer.Role)
	} else if err == nil && p.job.seen {
		err = p.record(p.job.uncounted(status.Receipt)...)
	}
	if err != nil {
		return err
	}
	return p.end(ctx, outcome)
}

// conclude takes the result of a job that has ended. Until it is stored, it can be taken again.
func (p *peerStage) conclude(ctx context.Context, e engine.RunAgent, status role.Status) error {
	if !e.Stage.Reviews() {
		if err := p.bringWork(context.WithoutCancel(ctx), status); err != nil {
			return p.leave(ctx, event.Failed, event.CauseWorkspace, "the work of job %s could not be brought in: %v", status.Receipt.Run, err)
		}
	}
	receipt := status.Receipt
	receipt.Summary = p.mask(receipt.Summary)
	receipt.Reason = p.mask(receipt.Reason)
	results := p.state.JobEnded(engine.JobResult{Receipt: receipt, Gated: status.Gated, SharesBudget: p.options.Purse != nil})
	if err := p.recordNow(results...); err != nil {
		return err
	}
	p.releaseJob(ctx)
	return nil
}

// bringWork makes the worktree's files those that the executor ended with.
func (p *peerStage) bringWork(ctx context.Context, status role.Status) error {
	if status.Commit == "" {
		return errors.New("the executor no longer has it")
	}
	p.checkpoints.writer = ownership.Process
	return worktree.Become(ctx, *p.site.Worktree, status.Commit)
}
