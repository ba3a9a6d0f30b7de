package undo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run/ownership"
)

// fileLog is a run's journal as an undo reads and extends it: the states of its files, and who made each.
type fileLog struct {
	journal *journal.Writer
	state   *engine.State
	started *event.RunStarted
	files   ownership.Record
	lease   *ownership.Lease
	atRest  bool
	// calling is set while a tool runs, and touchedAt is the last call whose changes no checkpoint holds yet.
	calling   bool
	touchedAt int64
	// marks are the states of the files, oldest first.
	marks []fileMark
	// hasIgnored is set once it is known how the ignored files were at the start, which may be after the first marks.
	hasIgnored bool
	// undoing is set from an undo's checkpoint to the record of the ignored files that goes with it.
	undoing bool
	// wentOn is set if the run was taken up again since its last undo.
	wentOn bool
}

// fileMark is the files as an event left them.
type fileMark struct {
	workspace.Moment
	by  changer
	seq int64
	// step is that of the newest checkpoint so far.
	step int
	// unsure is set if a process of the run lived while the files came to be so, so that both it and others may have had a part.
	unsure bool
}

type changer int

const (
	byRun changer = iota
	byOthers
	byUndo
)

// claimFileLog replays a run as its writer. The caller closes the journal.
func claimFileLog(s *store.Store, id string) (*fileLog, error) {
	l := &fileLog{lease: ownership.NewLease(s.RunDir(id))}
	l.journal = journal.NewWriter(s, id, l.fold)
	if err := l.journal.Claim(); err != nil {
		return nil, err
	}
	if err := l.journal.Replay(); err != nil {
		l.journal.Close()
		return nil, err
	}
	l.atRest = l.state.AtRest()
	workersCalling := l.state.Touched() || len(l.state.UnderWay()) > 0
	l.calling = l.calling || workersCalling
	return l, nil
}

func (l *fileLog) fold(e event.Event) (err error) {
	l.files.Fold(e.Body)
	l.add(e)
	if l.state == nil {
		l.state, err = engine.New(e, ecosystem.IsCode)
		return err
	}
	l.state.Apply(e)
	return nil
}

func (l *fileLog) add(e event.Event) {
	undoing := l.undoing
	l.undoing = false
	switch b := e.Body.(type) {
	case *event.RunStarted:
		l.started = b
	case *event.RunResumed:
		l.wentOn = true
	case *event.ToolStarted:
		l.calling = true
	case *event.ToolFinished:
		l.calling = false
		if b.Touched {
			l.touchedAt = e.Seq
		}
	case *event.Checkpoint:
		if b.Covers >= l.touchedAt {
			l.touchedAt = 0
		}
		l.undoing = b.Undo
		l.wentOn = l.wentOn && !b.Undo
		l.mark(changerOf(b.Outside, b.Undo), b.Unsure)
	case *event.IgnoredSaved:
		l.addSaved(b, undoing)
	}
}

func changerOf(outside, undo bool) changer {
	switch {
	case undo:
		return byUndo
	case outside:
		return byOthers
	}
	return byRun
}

func (l *fileLog) addSaved(b *event.IgnoredSaved, undoing bool) {
	switch {
	case !l.hasIgnored:
		l.hasIgnored = true
		for i := range l.marks {
			tree := l.marks[i].Tree
			l.marks[i].Moment = l.now()
			l.marks[i].Tree = tree
		}
	case undoing:
		l.marks[len(l.marks)-1].Moment = l.now()
	case len(l.marks) > 0:
		l.mark(changerOf(b.Outside, false), b.Unsure || l.files.Shared && !b.Outside)
	}
}

// mark adds the files as they are now, unless the last mark has them so.
func (l *fileLog) mark(by changer, unsure bool) {
	now := l.now()
	if len(l.marks) > 0 && by != byUndo {
		if last := l.marks[len(l.marks)-1]; last.Tree == now.Tree && last.SameBesideTree(now) {
			return
		}
	}
	l.marks = append(l.marks, fileMark{now, by, l.journal.Seq(), l.journal.Steps(), unsure})
}

func (l *fileLog) now() workspace.Moment { return l.files.Moment }

func (l *fileLog) checkStep(step *int) error {
	if step != nil && (*step < 0 || *step > l.journal.Steps()) {
		return fmt.Errorf("run %[1]s has no step %[2]d; they go from 0, its start, to %[3]d. To see them: tenon logs %[1]s", l.journal.ID(), *step, l.journal.Steps())
	}
	return nil
}

// toRevert returns the step to go back to, whether that reverses an undo, and the changes that the run and its undos
// have made since.
func (l *fileLog) toRevert(to *int) (step int, reverses bool, spans []workspace.Span) {
	last := len(l.marks) - 1
	for last > 0 && l.marks[last].by == byOthers {
		last--
	}
	from := 0
	switch {
	case to != nil:
		from = slices.IndexFunc(l.marks, func(m fileMark) bool { return m.step >= *to })
	case l.marks[last].by == byUndo && !l.wentOn:
		from, reverses = last-1, true
	}
	for i := from + 1; i <= last; i++ {
		switch {
		case l.marks[i].by == byOthers:
		case len(spans) > 0 && l.marks[i-1].by != byOthers:
			spans[len(spans)-1].After = l.marks[i].Moment
		default:
			spans = append(spans, workspace.Span{Before: l.marks[i-1].Moment, After: l.marks[i].Moment})
		}
	}
	return l.marks[from].step, reverses, spans
}

// writerSince says what of the run's may have changed files that it never recorded, and until when.
func (l *fileLog) writerSince() (writer ownership.Writer, until time.Time) {
	lostFolder := l.journal.Receipt().Cause == event.CauseWorkspace && l.marks[len(l.marks)-1].by == byRun
	if l.atRest && !lostFolder {
		return ownership.Nothing, time.Time{}
	}
	writer, until, known := l.lease.AfterCrash(l.journal.Seq())
	if !known && !lostFolder && !l.calling && l.touchedAt == 0 {
		return ownership.Nothing, time.Time{}
	}
	return writer, until
}

// recordFound stores how the files are now. That puts an interrupted run to rest, so later changes are not its own.
func (l *fileLog) recordFound(ctx context.Context, files *workspace.Workspace, found ownership.Found) error {
	// A run with no lease records its ignored files only at a rest, so after any crash their changes count as its own.
	var bodies []event.Body
	record := l.files
	if _, _, hasLease := l.lease.AfterCrash(l.journal.Seq()); !l.atRest && !hasLease && !found.SameBesideTree(record.Moment) {
		bodies = append(bodies, ownership.Saved(found.Moment))
		record.Fold(bodies[0])
	}
	events, err := record.Events(ctx, files, found)
	if err != nil {
		return err
	}
	step := l.journal.Steps()
	for _, body := range events {
		if c, is := body.(*event.Checkpoint); is && len(c.Changes) > 0 {
			step++
			c.Step = step
		}
	}
	bodies = append(bodies, events...)
	if !l.atRest {
		// Dated to the run's last sign of life, or the time since would count as time spent running.
		return l.record(l.journal.Receipt().Updated, bodies...)
	}
	if len(bodies) == 0 {
		return nil
	}
	return l.record(time.Now(), bodies...)
}

func (l *fileLog) recordUndo(result workspace.Moment, changes []event.Change) error {
	return l.record(time.Now(),
		&event.Checkpoint{Tree: result.Tree, Covers: l.journal.Seq(), Changes: changes, Step: l.journal.Steps() + 1, Undo: true},
		ownership.Saved(result))
}

// record stores events in one transaction. It ends them by saying again how the run stands, so that the last event
// still carries the receipt.
func (l *fileLog) record(at time.Time, bodies ...event.Body) error {
	if err := l.journal.RecordAt(at, append(bodies, l.standing())...); err != nil {
		return err
	}
	l.atRest = true
	return l.journal.Flush()
}

// standing is the event that says how the run stands now.
func (l *fileLog) standing() event.Body {
	switch r := l.journal.Receipt(); r.Status {
	case event.Waiting:
		return &event.RunWaiting{Cause: r.Cause, Reason: r.Reason, Due: r.Due}
	case event.Running:
		if r.Cause == event.CauseQueued {
			return &event.RunQueued{}
		}
		return &event.RunEnded{Outcome: event.Outcome{Status: event.Interrupted, Reason: "its process died"}}
	default:
		return &event.RunEnded{Outcome: event.Outcome{Status: r.Status, Cause: r.Cause, Reason: r.Reason}}
	}
}
