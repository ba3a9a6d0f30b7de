package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/run/role"
)

// A job is looked at soon at first, as some are short, and then once a second.
const firstLook, slowestLook = 50 * time.Millisecond, time.Second

// peerStage has a peer do a stage, as one job.
type peerStage struct {
	*Run
	peer *role.Peer
	// watched is set once the job has been seen at work in this stretch. A stop after that is someone else's.
	watched bool
	// down is when the outage began, and zero while the peer answers.
	down time.Time
}

func (p *peerStage) do(ctx context.Context, e engine.RunAgent) error {
	p.beginBaseline(ctx)
	if err := p.reserveAgain(ctx); err != nil {
		return err
	}
	for pause := firstLook; ctx.Err() == nil; pause = min(pause*5/4, slowestLook) {
		status, failure, err := p.meet(ctx, e)
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil:
		case errors.Is(failure, role.ErrOutage):
			if p.down.IsZero() {
				p.down, err = time.Now(), p.notice("Waiting for up to %s: %v.", p.Settings.RetryFor, failure)
			} else if time.Since(p.down) > p.Settings.RetryFor {
				return p.leave(ctx, event.Failed, event.CauseOutage, "%v, and was waited for for %s. Nothing was judged; a resume goes on with the same job", failure, p.Settings.RetryFor)
			}
		case failure != nil:
			return p.leave(ctx, event.Failed, event.CauseError, "%v", failure)
		case status.Ended():
			return p.conclude(ctx, e, status)
		case status.Receipt.Status == event.Stopped && p.watched:
			return p.leave(ctx, event.Stopped, "", "job %s was stopped on the %s", p.job.Job(), e.Agent)
		case status.Receipt.Cause == event.CauseQuestion:
			return p.leave(ctx, event.Failed, event.CauseError, "the %s's blueprint insists on asking a person, which a job cannot do: %s", e.Agent, status.Receipt.Reason)
		default:
			p.down = time.Time{}
			p.watched = true
		}
		if err := cmp.Or(err, p.outside(func() { pauseFor(ctx, pause) })); err != nil {
			return err
		}
	}
	return p.interrupt(ctx)
}

func pauseFor(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// reserveAgain claims from a shared budget the share of a job that an earlier stretch began.
func (p *peerStage) reserveAgain(ctx context.Context) error {
	if p.Purse == nil || p.reservedUpTo > p.state.Spent() {
		return nil
	}
	spent := p.state.Spent()
	most := p.state.Setup.MaxCostUSD
	return p.outside(func() { p.Purse.Reserve(ctx, p.journal.run, max(0, most-spent), true) })
}

// meet finds the job, starts it or takes it up again, and records what it has spent. The failure is the peer's, and the error the journal's.
func (p *peerStage) meet(ctx context.Context, e engine.RunAgent) (status role.Status, failure, err error) {
	call := p.job.Call
	job := p.jobFor(e)
	started := false
	changed := len(p.journal.tally.Receipt().Files) > 0
	err = p.outside(func() {
		// A request that was cut short could start the job just after a stop had found none.
		lasting := context.WithoutCancel(ctx)
		status, failure = p.peer.Look(ctx, call)
		if started = errors.Is(failure, role.ErrNoJob); started {
			status, failure = p.start(lasting, call, job, changed)
		} else if failure == nil && status.Receipt.Status == event.Stopped && !p.watched {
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
		Task: e.Prompt, Base: p.worktree.Base, MaxCostUSD: e.MaxCostUSD, MaxTokens: e.MaxTokens,
		Require: p.Settings.Require, Check: p.Flags["check"],
	}
	if lane := p.state.Started.Lane; lane != nil && lane.Task != "" {
		// Work that comes back has kept the order of test and code already.
		tdd := lane.TDD && len(p.journal.tally.Receipt().Files) == 0
		job.Rules = &role.Rules{Task: lane.Task, Paths: lane.Paths, Kind: lane.Kind, TDD: tdd, Decides: lane.Decides}
	}
	return job
}

// start hands the worktree's files over as a commit.
func (p *peerStage) start(ctx context.Context, call role.Call, job role.Job, changed bool) (role.Status, error) {
	if job.Base == "" {
		return role.Status{}, errors.New("the repository has no commit, and roles name their work by commits; make a first one")
	}
	if changed {
		repo, err := p.repository(ctx)
		if err != nil {
			return role.Status{}, err
		}
		work, err := worktree.Save(ctx, *p.worktree)
		if err != nil {
			return role.Status{}, err
		}
		ref := workRef(call)
		if err := repo.Keep(ctx, ref, work.To); err != nil {
			return role.Status{}, err
		}
		defer func() { _ = repo.Keep(ctx, ref, "") }() // or else once the job has ended
		job.Work = work.To
	}
	return p.peer.Start(ctx, call, job)
}

// leave brings the run to rest with its job open.
func (p *peerStage) leave(ctx context.Context, status event.Status, cause event.Cause, format string, args ...any) error {
	return p.end(ctx, event.Outcome{Status: status, Cause: cause, Reason: p.guard.Mask(fmt.Sprintf(format, args...))})
}

// interrupt cancels the job, unless the run is only put aside for the server's next start.
func (p *peerStage) interrupt(ctx context.Context) error {
	halt := errStopped
	errors.As(context.Cause(ctx), &halt)
	if halt.Cause == event.CauseQueued {
		return p.end(ctx, event.Outcome(halt))
	}
	var status role.Status
	var failure error
	call := p.job.Call
	lasting := context.WithoutCancel(ctx)
	err := p.outside(func() {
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
	return p.end(ctx, event.Outcome(halt))
}

// conclude takes the result of a job that has ended. Until it is stored, it can be taken again.
func (p *peerStage) conclude(ctx context.Context, e engine.RunAgent, status role.Status) error {
	receipt := status.Receipt
	ended := &event.AgentEnded{Agent: e.Agent, Outcome: event.AgentCompleted, Seconds: receipt.Seconds, Usage: &receipt.Usage, CostUSD: receipt.CostUSD}
	var results []event.Body
	var stands bool
	if e.Stage.Reviews() {
		results = reviewOf(receipt, e.Stage.Name)
		stands = results != nil
	} else {
		if err := p.bring(context.WithoutCancel(ctx), status); err != nil {
			return p.leave(ctx, event.Failed, event.CauseWorkspace, "the work of job %s could not be brought in: %v", receipt.Run, err)
		}
		for _, d := range receipt.Decisions {
			results = append(results, &event.DecisionFiled{Decision: d})
		}
		ended.Text = p.guard.Mask(receipt.Summary)
		// What only lacks a judgment is the critic's to judge, and a failure that has had no second try gets one from the gate here.
		stands = receipt.Status == event.Succeeded ||
			receipt.Cause == event.CauseProof && (!status.Gated || receipt.Proof != nil && engine.MeetsOnceAccepted(receipt.Proof, p.Settings.Require))
	}
	switch {
	case stands:
	case p.usedItsShare(e, receipt):
		ended.Outcome = event.AgentStopped
		ended.Cause = event.StopCost
	default:
		ended.Outcome = event.AgentFailed
		ended.Cause = event.AgentJob
		ended.Detail = p.guard.Mask(fmt.Sprintf("the %s's job %s failed: %s", e.Agent, receipt.Run, cmp.Or(receipt.Reason, "it gave no verdict")))
		ended.Ends = &event.Outcome{Status: event.Failed, Cause: cmp.Or(receipt.Cause, event.CauseError), Reason: ended.Detail}
	}
	if err := errors.Join(p.record(append(results, ended)...), p.flush()); err != nil {
		return err
	}
	p.releaseJob(ctx)
	return nil
}

// usedItsShare reports whether a job ran out of what a loop had set aside for it, so that another may get more.
func (p *peerStage) usedItsShare(e engine.RunAgent, receipt event.Receipt) bool {
	return p.Purse != nil && receipt.Cause == event.CauseBudget && receipt.MaxCostUSD >= e.MaxCostUSD && receipt.Usage.Total() > 0
}

func (p *peerStage) bring(ctx context.Context, status role.Status) error {
	if status.Commit == "" {
		return errors.New("the executor no longer has it")
	}
	p.still = false
	p.moves = 0
	return worktree.Become(ctx, *p.worktree, status.Commit)
}

// reviewOf returns the verdict of a critic's job, or nil if it came to none.
func reviewOf(receipt event.Receipt, stage string) (results []event.Body) {
	review := receipt.Review
	if review == nil || review.Tree != receipt.Tree || receipt.Status == event.Failed && receipt.Cause != event.CauseReview && receipt.Cause != event.CauseProof {
		return nil
	}
	verdict := &event.VerdictGiven{Verdict: review.Verdict, Summary: review.Summary, Findings: review.Findings}
	if review.Verdict == event.Approve && receipt.Status == event.Failed {
		verdict.Verdict = event.RequestChanges
		verdict.Summary = "The critic's own proof overrules its reviewer: " + receipt.Reason
	}
	for _, f := range cmp.Or(receipt.Proof, &event.Proof{}).Findings {
		if f.Accepted != nil {
			verdict.Accept = append(verdict.Accept, event.Reason{ID: f.ID, Reason: f.Accepted.Reason})
		}
	}
	for _, f := range receipt.Flags {
		if f.Flag == event.FlagProofOnly {
			results = append(results, &event.Flagged{Flag: f.Flag, Stage: stage})
		}
	}
	return append(results, verdict)
}
