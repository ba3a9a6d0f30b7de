package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run"
)

// On a cluster main and the lanes' branches are the remote's, and a commit is in the depot before an event names it.

// openDepot makes this machine's clone the loop's folder.
func (l *Loop) openDepot(ctx context.Context, mode event.MergeMode) (err error) {
	if mode == event.MergeLocal && !l.Run.Settings.Loop.Push {
		return errors.New("on a cluster main is the remote's, so --merge local needs --push")
	}
	if l.depot, err = run.OpenDepot(ctx, l.host.Store); err == nil {
		l.repo = l.depot.Repository
		l.dir = l.host.Store.Shared.Clone
		l.host.Portable = true
	}
	return err
}

// tip is a branch's commit, or "".
func (l *Loop) tip(ctx context.Context, branch string) (string, error) {
	if l.depot != nil {
		return l.depot.Tip(ctx, branch)
	}
	return l.repo.Tip(ctx, branch)
}

// keep holds a commit for the loop's later steps, wherever those are taken.
func (l *Loop) keep(ctx context.Context, name, commit string) error {
	if l.depot != nil {
		return l.depot.Put(ctx, l.board.ID, commit)
	}
	return l.repo.Keep(ctx, l.board.ID+"/"+name, commit)
}

// share is keep for a commit that, on one machine, needs nothing to hold it.
func (l *Loop) share(ctx context.Context, commit string) error {
	if l.depot == nil {
		return nil
	}
	return l.keep(ctx, "", commit)
}

// gather fetches the commits that the board names for a lane.
func (l *Loop) gather(ctx context.Context, of lane) error {
	if l.depot == nil {
		return nil
	}
	commits := []string{of.base, of.commit}
	if of.handover != nil {
		commits = append(commits, of.handover.Work.To)
	}
	if of.merging != nil {
		commits = append(commits, of.merging.Commit)
	}
	for _, need := range l.readyNeeds(of) {
		commits = append(commits, need.commit)
	}
	return l.depot.Get(ctx, commits...)
}

// advanceMain moves main from one commit to a descendant, or returns worktree.ErrMoved.
func (l *Loop) advanceMain(ctx context.Context, from, to string) error {
	main := l.board.Started.Main
	if l.depot == nil {
		return l.repo.Advance(ctx, main, from, to)
	}
	tip, err := l.tip(ctx, main)
	if err == nil && tip == from {
		// The remote takes only a fast-forward, so not even a worker that was given up for dead can merge out of turn.
		if err = l.push(ctx, worktree.Push{Ref: "refs/heads/" + main, Commit: to}); err == nil {
			return nil
		}
		tip, _ = l.tip(ctx, main) // the first error says more
	}
	if tip != from && tip != "" {
		return worktree.ErrMoved
	}
	return err
}

// sharedPurse is the purse of a loop whose runs are on many machines.
type sharedPurse struct {
	journal *store.Store
	loop    string
	// terms gives the budget and the number of lanes.
	terms func() (float64, int)
	// settled spares the journal a write that would change nothing. A step has one run at a time.
	settled map[string]float64
}

const purseInterval = 500 * time.Millisecond

// Reserve implements run.Purse.
func (p *sharedPurse) Reserve(ctx context.Context, run string, usd float64, open bool) float64 {
	budget, lanes := p.terms()
	delete(p.settled, run)
	if open {
		usd = min(usd, budget/float64(lanes))
	}
	for {
		if granted, wait, err := p.journal.Reserve(p.loop, run, budget, usd); err == nil && !wait || pause(ctx, purseInterval) != nil {
			return granted
		}
	}
}

// Settle implements run.Purse. Should it fail, so will the run's next write, and the stretch after that settles first.
func (p *sharedPurse) Settle(run string, spent float64) {
	if before, known := p.settled[run]; (!known || before != spent) && p.journal.Settle(p.loop, run, spent) == nil {
		p.settled[run] = spent
	}
}

func (*sharedPurse) limit(float64, int) {}

func (p *sharedPurse) ranOut(run string) { _ = p.journal.RanOut(run) } // the next run finds the same

func (p *sharedPurse) spentAll() bool {
	exhausted, _ := p.journal.Exhausted(p.loop) // no lane can spend what is not there
	return exhausted
}

func (l *Loop) newSharedPurse() *sharedPurse {
	return &sharedPurse{journal: l.host.Store, loop: l.board.ID, settled: map[string]float64{}, terms: func() (float64, int) {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.board.budget(), l.board.Setup.Lanes
	}}
}

// mayStart keeps a step to the lanes that the workflow has picked.
func (l *Loop) mayStart(id string) bool {
	return !l.active[id] && (!l.stepping || slices.Contains(l.picked, id))
}

// checkUntaken stands in for the repository's lock: it refuses tasks that another loop of the cluster is working.
func (l *Loop) checkUntaken(s *event.LoopStarted) error {
	const newest = 200
	mine := map[string]bool{}
	for _, task := range s.Tasks {
		mine[fingerprint(task)] = !task.Done
	}
	ids, err := l.host.Store.List(store.Query{Loops: true, Limit: newest})
	for _, id := range ids {
		if last, _ := l.host.Store.Last(id); id == l.board.ID || !run.IsDue(last.Event) {
			continue
		}
		other, _ := Read(l.host.Store, id) // one that cannot be read has no lanes
		for _, lane := range other.lanes {
			if other.ended == nil && other.Started.Portable && mine[fingerprint(lane.Task)] {
				return fmt.Errorf("%w: %s has the task %s too", ErrBusy, id, lane.ID)
			}
		}
	}
	return err
}

// Unpushed reports whether this clone's main has commits that a cluster's new loop starts without.
func (l *Loop) Unpushed(ctx context.Context) (main string, ahead bool) {
	started, ok := l.unstored[0].(*event.LoopStarted)
	if !ok {
		return "", false
	}
	tip, _ := l.repo.Tip(ctx, started.Main) // it is only for a warning
	has, err := l.repo.Has(ctx, started.Base, tip)
	return started.Main, err == nil && !has
}
