package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/schedule"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run"
)

// watchRun keeps a run's receipt at hand, so that a live table need not read the journal.
func (l *Loop) watchRun(r store.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	id := r.Event.Run
	switch r.Event.Body.(type) {
	case *event.RunStarted:
		l.tallies[id] = &event.Tally{}
	case *event.RunEnded, *event.RunWaiting, *event.RunQueued:
		delete(l.tallies, id)
	}
	if tally := l.tallies[id]; tally != nil {
		tally.Add(r.Event)
	}
	if l.Run.Watch != nil {
		l.Run.Watch(r)
	}
}

// Report says how the loop stands. It may be called from any goroutine.
func (l *Loop) Report() event.LoopReport {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.board.Started == nil {
		return event.LoopReport{Loop: l.board.ID}
	}
	return l.board.report(event.Running, func(id string) event.Receipt {
		if tally := l.tallies[id]; tally != nil {
			return tally.Receipt()
		}
		return receiptOf(l.host.Store, id)
	})
}

// receiptOf is empty and free of cost for a run that was never stored, or has been removed.
func receiptOf(s *store.Store, id string) event.Receipt {
	receipt, err := s.Receipt(id)
	if err != nil {
		return event.Receipt{CostUSD: new(float64)}
	}
	return receipt
}

// Report says how a stored loop stands.
func (b *Board) Report(s *store.Store) event.LoopReport {
	if b.ended != nil {
		report := b.ended.LoopReport
		report.Inbox = append([]event.InboxItem{}, b.inbox...)
		return report
	}
	status := event.Interrupted
	if b.Started.Portable || s.Alive(b.ID) {
		status = event.Running
	}
	return b.report(status, func(id string) event.Receipt { return receiptOf(s, id) })
}

func (b *Board) report(status event.Status, receipt func(run string) event.Receipt) event.LoopReport {
	r := event.LoopReport{
		Loop: b.ID, Status: status, Main: b.Started.Main, Merge: b.Started.Merge, MaxCostUSD: b.budget(), Started: b.began,
		Lanes: []event.LaneReport{}, Inbox: append([]event.InboxItem{}, b.inbox...), CostUSD: new(float64),
	}
	receipts := map[string]event.Receipt{}
	for _, id := range b.Runs() {
		receipts[id] = receipt(id)
		r.Usage, r.CostUSD = r.Usage.Add(receipts[id].Usage), event.AddCost(r.CostUSD, receipts[id].CostUSD)
	}
	_, waits := b.next()
	for _, l := range b.lanes {
		if !l.omitted() {
			r.Lanes = append(r.Lanes, l.report(receipts, waits))
			r.Requirements = l.trace(r.Requirements, receipts[l.lastRun()].Proof)
		}
	}
	return r
}

func (l *lane) report(receipts map[string]event.Receipt, waits []schedule.Wait) event.LaneReport {
	r := event.LaneReport{ID: l.ID, Title: l.Title, Status: l.status, Branch: l.branch(), Run: l.lastRun(), Salvaged: l.salvaged, Locks: l.Locks, Concern: l.Concern, CostUSD: new(float64)}
	for _, id := range l.runs {
		r.CostUSD = event.AddCost(r.CostUSD, receipts[id].CostUSD)
	}
	last := receipts[r.Run]
	if len(last.Stages) > 0 {
		r.Stage = last.Stages[len(last.Stages)-1]
	}
	if last.Proof != nil {
		r.Proof = last.Proof.Standing()
	}
	if last.Review != nil {
		r.Review = last.Review.Verdict
	}
	if l.pull != nil {
		r.PRURL = l.pull.URL
	}
	if l.end != nil {
		r.Cause = l.end.Cause
		r.Reason = l.end.Reason
		r.Commit = l.end.Commit
	} else if last.Status == event.Waiting {
		r.Reason = last.Reason
	}
	if i := slices.IndexFunc(waits, func(w schedule.Wait) bool { return w.ID == l.ID }); i >= 0 {
		r.Reason = waits[i].Reason
		if waits[i].Never {
			r.Cause = event.CauseNeeds
		}
	}
	return r
}

// trace adds the lane to each of its requirements.
func (l *lane) trace(traces []event.Trace, proof *event.Proof) []event.Trace {
	landed := l.status == event.LaneReady || l.status == event.LaneMerged
	for _, requirement := range l.Requirements {
		i := slices.IndexFunc(traces, func(t event.Trace) bool { return t.Requirement == requirement })
		if i < 0 {
			i = len(traces)
			traces = append(traces, event.Trace{Requirement: requirement, Done: true, Commits: []string{}, Tests: []string{}})
		}
		t := &traces[i]
		t.Tasks = append(t.Tasks, l.ID)
		t.Done = t.Done && landed
		if landed {
			t.Commits = append(t.Commits, l.end.Commit)
		}
		if landed && proof != nil {
			t.Tests = append(t.Tests, proof.Proving...)
		}
	}
	return traces
}

// conclude gives every lane one of the four last statuses, and the loop its own. The lanes themselves stay as they are, for a resume.
func (b *Board) conclude(r event.LoopReport, stopped bool, obstacle error) event.LoopReport {
	if b.Started.PlanOnly {
		r.Lanes = []event.LaneReport{}
		r.Requirements = nil
	}
	why, unfinished := "", 0
	if obstacle != nil {
		why = obstacle.Error()
	}
	for i := range r.Lanes {
		lane := &r.Lanes[i]
		switch lane.Status {
		case event.LaneReady, event.LaneMerged:
			continue
		case event.LanePending:
			lane.Status = event.LaneSkipped
			if lane.Cause == "" {
				lane.Reason = cmp.Or(why, lane.Reason)
			}
		case event.LaneWorking, event.LaneLanding:
			lane.Status = event.LaneBlocked
			lane.Reason = why
		}
		unfinished++
	}
	r.Status = event.Failed
	r.Reason = why
	switch {
	case stopped:
		r.Status = event.Stopped
	case unfinished > 0:
		r.Reason = cmp.Or(why, fmt.Sprintf("%d of %d lanes did not land", unfinished, len(r.Lanes)))
	case obstacle == nil:
		r.Status = event.Succeeded
	}
	return r
}

// Forecast is what a loop would do first.
type Forecast struct {
	Start []string `json:"start"`
	Wait  []Delay  `json:"wait"`
	// Plan names what the planner would be asked about first, and so what may turn out otherwise.
	Plan []string `json:"plan"`
}

// Delay says why a task would not start.
type Delay struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// Foresee stores nothing and asks no model.
func Foresee(ctx context.Context, host run.Host, work Work, options Options) (f Forecast, err error) {
	l := newLoop(host, options, store.LoopPrefix+"none")
	started, err := l.survey(ctx, work)
	if err != nil {
		return f, err
	}
	l.board.apply(event.Event{Body: started})
	start, waits := l.board.next()
	f = Forecast{Start: append([]string{}, start...), Wait: []Delay{}, Plan: []string{}}
	for _, w := range waits {
		f.Wait = append(f.Wait, Delay{w.ID, w.Reason})
	}
	for _, lane := range l.board.lanes {
		switch {
		case lane.Done:
			f.Wait = append(f.Wait, Delay{lane.ID, "it is done"})
		case lane.Cuttable:
			f.Wait = append(f.Wait, Delay{lane.ID, "it is cuttable, and runs only with --cuttable"})
		case len(lane.Paths) == 0:
			f.Plan = append(f.Plan, lane.ID)
		}
	}
	if work.Goal != "" {
		f.Plan = append(f.Plan, "the goal")
	}
	return f, nil
}
