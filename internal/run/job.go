package run

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal/traceparent"
	"github.com/tenon/tenon/internal/run/role"
)

// job is what the journal says of the run's newest job on a peer.
type job struct {
	role.Call
	peer  string
	began time.Time
	// seen is set once the peer is known to have it, and ended once its result has been taken.
	seen, ended bool
	// counted is the part of its spending that this run has recorded, by model.
	counted map[string]spending
}

type spending struct {
	usage event.Usage
	usd   float64
}

func (s spending) plus(usage event.Usage, usd float64) spending {
	return spending{s.usage.Add(usage), s.usd + usd}
}

func (j *job) fold(e event.Event) {
	switch b := e.Body.(type) {
	case *event.RunStarted:
		j.began = e.Time
		j.Traceparent = traceparent.Of(b.Setup.Traceparent, e.Run, j.began, e.Seq)
	case *event.RunResumed:
		j.Traceparent = traceparent.Of(b.Setup.Traceparent, e.Run, j.began, e.Seq)
	case *event.AgentRequested:
		j.Key = fmt.Sprintf("%s-%d-%d", e.Run, j.began.UnixNano(), e.Seq)
		j.peer = b.Agent
		j.seen = false
		j.ended = false
	case *event.AgentStarted:
		j.seen = true
		j.counted = map[string]spending{}
	case *event.UsageReported:
		if j.seen {
			j.counted[b.Model] = j.counted[b.Model].plus(b.Usage, *cmp.Or(b.CostUSD, &b.AssumedUSD))
		}
	case *event.AgentEnded:
		j.ended = true
	}
}

// uncounted is what a job's receipt has spent beyond what this run has recorded.
func (j *job) uncounted(receipt event.Receipt) (reports []event.Body) {
	var models []string
	spent, unpriced := map[string]spending{}, map[string]bool{}
	for _, s := range receipt.Spending {
		if _, known := spent[s.Model]; !known {
			models = append(models, s.Model)
		}
		spent[s.Model] = spent[s.Model].plus(s.Usage, s.Counted())
		unpriced[s.Model] = unpriced[s.Model] || s.CostUSD == nil
	}
	for _, name := range models {
		now := spent[name]
		before := j.counted[name]
		report := &event.UsageReported{Model: name, Usage: now.usage.Less(before.usage)}
		usd := max(0, now.usd-before.usd)
		if unpriced[name] {
			report.AssumedUSD = usd
		} else {
			report.CostUSD = &usd
		}
		if report.Usage.Total() > 0 {
			reports = append(reports, report)
		}
	}
	return reports
}

// workRef keeps the commit that a job starts from until the peer has checked it out.
func workRef(call role.Call) string { return "work/" + call.Job() }

func (r *Run) repository(ctx context.Context) (*worktree.Repository, error) {
	return worktree.OpenRepository(ctx, r.site.Worktree.Origin, r.runtime.Store.Dir)
}

// releaseJob removes a job's files once its result is stored here. A peer that is down keeps them until its own tenon gc.
func (r *Run) releaseJob(ctx context.Context) {
	peer := r.runtime.Team.Peers[r.job.peer]
	if peer == nil || !r.job.ended {
		return
	}
	ctx = context.WithoutCancel(ctx)
	if repo, err := r.repository(ctx); err == nil {
		_ = repo.Keep(ctx, workRef(r.job.Call), "")
	}
	_ = peer.Release(ctx, r.job.Call)
}
