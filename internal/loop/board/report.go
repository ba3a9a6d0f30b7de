package board

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/closing"
	"github.com/tenon/tenon/internal/engine/schedule"
)

// Report says how the loop stands. Status is for one that has not ended, and receipt looks up one of its runs.
func (b *Board) Report(status event.Status, receipt func(run string) event.Receipt) event.LoopReport {
	if b.ended == nil {
		return b.report(status, receipt)
	}
	report := b.ended.LoopReport
	report.Inbox = append([]event.InboxItem{}, b.inbox...)
	return report
}

func (b *Board) report(status event.Status, receipt func(run string) event.Receipt) event.LoopReport {
	r := event.LoopReport{
		Loop: b.ID, Status: status, Main: b.Started.Main, Merge: b.Started.Merge, Started: b.began,
		MaxCostUSD: b.Budget(), CeilingUSD: b.Setup.CeilingUSD, DailyUSD: b.Setup.DailyUSD,
		Lanes: []event.LaneReport{}, Inbox: append([]event.InboxItem{}, b.inbox...), CostUSD: new(float64),
	}
	receipts := map[string]event.Receipt{}
	var counted float64
	for _, id := range b.Runs() {
		receipts[id] = receipt(id)
		r.Usage, r.CostUSD = r.Usage.Add(receipts[id].Usage), event.AddCost(r.CostUSD, receipts[id].CostUSD)
		counted += receipts[id].Counted()
	}
	if r.CostUSD == nil {
		r.AssumedUSD = counted
	}
	waits := map[string]schedule.Wait{}
	_, inOrder := b.next()
	for _, wait := range inOrder {
		waits[wait.ID] = wait
	}
	for _, l := range b.lanes {
		if !l.omitted() {
			lane := l.report(receipts, waits)
			lane.StackedOn = b.stackedOn(l)
			r.Lanes = append(r.Lanes, lane)
			r.Requirements = l.trace(r.Requirements, receipts[l.LastRun()].Proof)
		}
	}
	return r
}

func (b *Board) stackedOn(l *Lane) (ids []string) {
	if l.Status != event.LaneReady {
		return nil
	}
	for _, need := range b.ReadyNeeds(*l) {
		ids = append(ids, need.ID)
	}
	return ids
}

func (l *Lane) report(receipts map[string]event.Receipt, waits map[string]schedule.Wait) event.LaneReport {
	r := event.LaneReport{ID: l.ID, Title: l.Title, Status: l.Status, Branch: l.Branch(), Run: l.LastRun(), Salvaged: l.Salvaged, Locks: l.Locks, Concern: l.Concern, CostUSD: new(float64)}
	for _, id := range l.Runs {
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
	r.ProofOutdated = last.ProofOutdated()
	r.ReviewOutdated = last.ReviewOutdated()
	if r.Review == event.Approve && len(last.Review.Findings) > 0 {
		r.MinorFindings = slices.SortedStableFunc(slices.Values(last.Review.Findings), func(a, b event.Comment) int { return cmp.Compare(a.Severity, b.Severity) })
	}
	r.Caveats = l.Caveats(func(run string) event.Receipt { return receipts[run] })
	if l.Pull != nil {
		r.PRURL = l.Pull.URL
	}
	if l.End != nil {
		r.Cause = l.End.Cause
		r.Reason = l.End.Reason
		r.Commit = l.End.Commit
	} else if l.WaitsFor != "" {
		r.Reason = "it waits for " + l.WaitsFor
	} else if last.Status == event.Waiting {
		r.Reason = last.Reason
	}
	if wait, isWaiting := waits[l.ID]; isWaiting {
		r.Reason = wait.Reason
		if wait.Never {
			r.Cause = event.CauseNeeds
		}
	}
	return r
}

// Caveats are what the lane's authors said that they left, oldest first. A later author only mends the work, so the earlier ones' stand.
func (l Lane) Caveats(receipt func(run string) event.Receipt) (caveats []string) {
	for _, id := range l.Runs {
		if left := closing.Read(receipt(id).Summary).Left; left != "" && !slices.Contains(caveats, left) {
			caveats = append(caveats, left)
		}
	}
	return caveats
}

// trace adds the lane to each of its requirements.
func (l *Lane) trace(traces []event.Trace, proof *event.Proof) []event.Trace {
	landed := l.Landed()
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
			t.Commits = append(t.Commits, l.End.Commit)
		}
		if landed && proof != nil {
			t.Tests = append(t.Tests, proof.Proving...)
		}
	}
	return traces
}

// Ending is why a loop is about to end. The zero value says that nothing is left to do.
type Ending struct {
	Stopped bool
	// Obstacle is what kept lanes from starting, or the loop from being taken up.
	Obstacle error
}

// ErrStopped is the obstacle of a loop that was stopped.
var ErrStopped = errors.New("stopped by the user")

// End returns the loop's last event. There is none if a late answer has freed a lane, which must be worked first.
func (b *Board) End(ending Ending, receipt func(run string) event.Receipt) []event.Body {
	if ending == (Ending{}) && len(b.starts()) > 0 && !b.Started.PlanOnly {
		return nil
	}
	if ending.Stopped {
		ending.Obstacle = ErrStopped
	}
	r := b.report(event.Failed, receipt)
	if b.Started.PlanOnly {
		r.Lanes = []event.LaneReport{}
		r.Requirements = nil
	}
	if ending.Obstacle != nil {
		r.Reason = ending.Obstacle.Error()
	}
	switch unlanded := closeLanes(r.Lanes, r.Reason); {
	case ending.Stopped:
		r.Status = event.Stopped
	case unlanded > 0:
		r.ReasonIsTally = r.Reason == ""
		r.Reason = cmp.Or(r.Reason, fmt.Sprintf("%d of %d lanes did not land", unlanded, len(r.Lanes)))
	case ending.Obstacle == nil:
		r.Status = event.Succeeded
	}
	return []event.Body{&event.LoopEnded{LoopReport: r}}
}

// closeLanes gives every lane of a report one of the four last statuses. The board's own lanes stay as they are, for a resume.
func closeLanes(lanes []event.LaneReport, why string) (unlanded int) {
	for i := range lanes {
		lane := &lanes[i]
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
		unlanded++
	}
	return unlanded
}

// Instructs reports whether an item was answered with words for an author, and not with one such as "retry" or "merge it".
func Instructs(item event.InboxItem) bool {
	answer := Answer(item, item.Answer)
	return strings.Contains(item.Answer, " ") && answer.Accepts == nil && readAnswer(item, answer.Answer) == instructs
}
