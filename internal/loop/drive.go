package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/price"
)

const stopInterval = 100 * time.Millisecond

// Drive works until no lane can go on, and lets the loop go. When ctx ends, every lane stops cleanly;
// with run.ErrSuspended as the cause, the loop is left as after a crash.
// An error means that the journal could not be written; the loop is then interrupted, and can be resumed.
func (l *Loop) Drive(ctx context.Context) (event.LoopReport, error) {
	defer l.close()
	ctx, l.halt = context.WithCancelCause(ctx)
	defer l.halt(nil)
	if err := l.Save(); err != nil {
		return event.LoopReport{Loop: l.board.ID}, err
	}
	obstacle := l.withMail(ctx, l.plan)
	// An answer that comes in the last moment has been taken, and must be acted on.
	for again := obstacle == nil && !l.board.Started.PlanOnly; again; {
		obstacle = l.withMail(ctx, l.coordinate)
		_, _, fresh := l.candidates()
		again = obstacle == nil && ctx.Err() == nil && len(fresh) > 0
	}
	if obstacle == nil && ctx.Err() == nil && !l.board.Started.PlanOnly {
		obstacle = l.withMail(ctx, l.finish)
	}
	stopped := ctx.Err() != nil
	if failure, ok := errors.AsType[journalError](context.Cause(ctx)); ok {
		return l.Report(), failure.error
	}
	if errors.Is(context.Cause(ctx), run.ErrSuspended) {
		return l.Report(), nil
	}
	return l.end(context.WithoutCancel(ctx), stopped, obstacle)
}

// withMail takes in mail while the work goes on.
func (l *Loop) withMail(ctx context.Context, work func(context.Context) error) error {
	var reader sync.WaitGroup
	defer reader.Wait()
	reading, stop := context.WithCancel(ctx)
	defer stop()
	reader.Go(func() { l.readMail(reading) })
	return work(ctx)
}

// coordinate starts lanes until none is active and none can be started. It returns what kept any from starting.
func (l *Loop) coordinate(ctx context.Context) (obstacle error) {
	for {
		// A lane that ends after this look wakes the coordinator again.
		idle := look(l, func(*Board) bool { return len(l.active) == 0 })
		started := 0
		if ctx.Err() == nil {
			started, obstacle = l.dispatch(ctx)
		}
		if idle && started == 0 {
			return obstacle
		}
		<-l.wake
	}
}

// dispatch starts what the scheduler picks, and takes up the lanes that a crash or a red main has left without a goroutine.
func (l *Loop) dispatch(ctx context.Context) (started int, obstacle error) {
	working, landing, fresh := l.candidates()
	if len(landing)+len(fresh) > 0 {
		var mayLand, started []string
		mayLand, started, obstacle = l.admit(ctx, landing)
		working = slices.Concat(working, mayLand, started)
	}
	for _, id := range working {
		look(l, func(*Board) bool { l.active[id] = true; return true })
		go func() {
			l.work(ctx, id)
			look(l, func(*Board) bool { delete(l.active, id); return true })
			l.nudge()
		}()
	}
	return len(working), obstacle
}

// admit checks main. It returns those of the landing lanes that may go on, and the lanes that it has started.
func (l *Loop) admit(ctx context.Context, landing []string) (mayLand, started []string, obstacle error) {
	merges := look(l, func(b *Board) int { return len(b.merges) })
	tip, obstacle := l.checkMain(ctx)
	if errors.Is(obstacle, errRedMain) && l.board.Started.Merge == event.MergeLocal {
		tip, obstacle = l.mendMain(ctx, tip, obstacle)
	}
	for _, id := range landing {
		if lane := l.lane(id); mayGoOn(&lane, obstacle) {
			mayLand = append(mayLand, id)
		}
	}
	if obstacle == nil && l.purse.spentAll() {
		obstacle = fmt.Errorf("the loop's budget of %s ran out", price.Format(look(l, (*Board).budget)))
	}
	return mayLand, l.startLanes(ctx, tip, merges, obstacle), obstacle
}

// mayGoOn lets only its fix past a red main.
func mayGoOn(l *lane, obstacle error) bool {
	return obstacle == nil || errors.Is(obstacle, errRedMain) && l.fixesMain()
}

func (l *Loop) candidates() (working, landing, fresh []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, lane := range l.board.lanes {
		switch {
		case l.active[lane.ID]:
		case lane.status == event.LaneWorking:
			working = append(working, lane.ID)
		case lane.status == event.LaneLanding:
			landing = append(landing, lane.ID)
		}
	}
	fresh, _ = l.board.next()
	return working, landing, fresh
}

// startLanes claims the lanes that may start, one by one, as each may change what the scheduler picks.
// The tip holds that many merges. It is too old for a lane that a later one sets free, which wakes the coordinator again.
func (l *Loop) startLanes(ctx context.Context, tip string, merges int, obstacle error) (ids []string) {
	for ctx.Err() == nil {
		lane, found := l.pick(merges, obstacle)
		if !found {
			break
		}
		var started *event.LaneStarted
		commit, err := l.landedAs(ctx, lane, tip)
		if err == nil && commit == "" {
			started, err = l.claim(ctx, lane, tip)
		}
		switch {
		case ctx.Err() != nil:
		case err != nil:
			err = l.record(blocked(lane, event.CauseWorkspace, err))
		case commit != "":
			err = l.record(l.pushed(ctx, lane, commit))
			if l.lane(lane.ID).status == event.LaneMerged {
				merges++
			}
		case l.startIfPicked(started):
			ids = append(ids, lane.ID)
		}
		if err != nil {
			break
		}
	}
	return ids
}

func (l *Loop) pick(merges int, obstacle error) (picked lane, found bool) {
	found = look(l, func(b *Board) bool {
		start, _ := b.next()
		for _, id := range start {
			picked = *b.byID[id]
			if l.mayStart(id) && len(b.merges) == merges && mayGoOn(&picked, obstacle) {
				return true
			}
		}
		return false
	})
	return picked, found
}

// startIfPicked asks once more, as another lane may have claimed a file meanwhile.
func (l *Loop) startIfPicked(started *event.LaneStarted) (picked bool) {
	return l.decide(nil, func(b *Board) []event.Body {
		start, _ := b.next()
		if picked = slices.Contains(start, started.Lane); picked {
			return []event.Body{started}
		}
		return nil
	}) == nil && picked
}

// readMail takes in a stop or an answer from another process.
func (l *Loop) readMail(ctx context.Context) {
	for due := l.writer.MailDue(); ; {
		select {
		case <-ctx.Done():
			return
		case <-due:
		}
		mail, _ := l.writer.Mail() // it is read again soon
		for _, m := range mail {
			_ = l.takeMail(m) // a failure halts the loop
			if m.Kind == store.Stop {
				l.halt(nil)
			}
		}
	}
}

func (l *Loop) takeMail(m store.Mail) error {
	return l.decide([]int64{m.ID}, func(b *Board) []event.Body { return b.eventsOf(decodeAnswer(m.Text)) })
}

var errStopped = errors.New("stopped by the user")

func (l *Loop) end(ctx context.Context, stopped bool, obstacle error) (event.LoopReport, error) {
	for _, task := range look(l, (*Board).tasks) {
		l.tidy(ctx, l.lane(task.ID))
	}
	return l.conclude(ctx, stopped, obstacle)
}

// End ends a loop that was interrupted: as stopped, or for the reason that it cannot be taken up. A resume may try again.
func End(ctx context.Context, s *store.Store, id string, stopped bool, obstacle error) error {
	return atRest(s, id, func(l *Loop) (err error) {
		if l.board.ended != nil {
			return nil
		}
		if _, err = l.conclude(ctx, stopped, obstacle); err != nil {
			return err
		}
		return l.stopRuns(ctx)
	})
}

func (l *Loop) conclude(ctx context.Context, stopped bool, obstacle error) (event.LoopReport, error) {
	if stopped {
		obstacle = errStopped
	}
	report := l.Report()
	report = l.board.conclude(report, stopped, obstacle)
	if err := l.record(&event.LoopEnded{LoopReport: report}); err != nil {
		return report, err
	}
	text := Handoff(ctx, l.host.Store, l.board, report)
	_ = os.WriteFile(filepath.Join(l.host.Store.RunDir(l.board.ID), "handoff.md"), []byte(text), 0o600) // tenon board makes it anew
	return report, nil
}

// Stop stops a loop that a process is driving, and waits for that to end. It reports false if there is none.
func Stop(ctx context.Context, s *store.Store, id string) (bool, error) {
	taken, err := run.Send(ctx, s, id, store.Stop, "")
	for err == nil && taken && s.Alive(id) {
		err = pause(ctx, stopInterval)
	}
	return taken, err
}

// Halt is Stop for a loop that a server or a cluster would take up again, so it also ends one that no process drives.
func Halt(ctx context.Context, s *store.Store, id string) error {
	for {
		taken, err := Stop(ctx, s, id)
		if err == nil && !taken {
			err = End(ctx, s, id, true, nil)
		}
		if !errors.Is(err, store.ErrOwned) || ctx.Err() != nil {
			return err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
