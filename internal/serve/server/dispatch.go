package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/disk"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/run"
)

// retryInterval is how soon a run is looked at again if another process drives it, or if its journal could not be written.
const retryInterval = 2 * time.Second

// dispatcher drives the server's runs and loops. A run needs one of --max-runs places, and is queued until one is free. For a run that is
// queued or parked, the dispatcher keeps only the id and reads the rest from the journal, so a restart loses nothing.
type dispatcher struct {
	s *Server
	// ctx ends when the work under way must be suspended.
	ctx     context.Context
	suspend context.CancelCauseFunc

	mu sync.Mutex
	// busy counts the places that are taken. Loops take none.
	busy  int
	queue []string
	// active counts, for each run or loop, the goroutines that drive it and its entries in the queue.
	active   map[string]int
	timers   map[string]*time.Timer
	draining bool
	work     sync.WaitGroup

	loggedFullDisk time.Time
}

func newDispatcher(s *Server) *dispatcher {
	d := &dispatcher{s: s, active: map[string]int{}, timers: map[string]*time.Timer{}}
	d.ctx, d.suspend = context.WithCancelCause(context.Background())
	return d
}

// revisitUnfinished revisits each run and loop that had not ended when the server last stopped.
func (d *dispatcher) revisitUnfinished() error {
	ids, err := d.s.store.Unsettled(d.s.name())
	for _, id := range ids {
		d.revisit(id)
	}
	return err
}

// checkQueue refuses new work while the server drains or its queue is full.
func (d *dispatcher) checkQueue() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.draining {
		return errDraining
	}
	if most := d.s.Settings.Serve.MaxQueued; len(d.queue) >= most {
		return refuse(http.StatusTooManyRequests, "queue_full", "%d runs wait already; try again later, or raise the server's --max-queued", most)
	}
	return nil
}

// has reports whether a run or a loop is being driven here, or is in the queue.
func (d *dispatcher) has(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.active[id] > 0
}

// runCounts are the numbers of runs that have a place, that wait for one, and that wait for a timer.
type runCounts struct{ busy, queued, parked int }

func (d *dispatcher) counts() runCounts {
	d.mu.Lock()
	defer d.mu.Unlock()
	return runCounts{busy: d.busy, queued: len(d.queue), parked: len(d.timers)}
}

// dispatchRun stores a run that a request has opened, and then drives it or queues it.
func (d *dispatcher) dispatchRun(r *run.Run, row store.Served) error {
	id := r.ID()
	row.Run = id
	if err := d.s.store.Serve(row); err != nil {
		r.Abandon()
		return err
	}
	if d.s.Host.Runtime.Portable {
		if err := r.Queue(); err != nil {
			return err
		}
		d.wakeCluster(id)
		return nil
	}
	saved := make(chan error, 1)
	started := d.start(id, true, func() {
		if err := r.Save(); err != nil {
			r.Abandon()
			saved <- err
			return
		}
		saved <- nil
		d.drive(id, func(ctx context.Context) error { return errorOf(r.Drive(ctx)) })
	})
	if started {
		return <-saved
	}
	if err := r.Queue(); err != nil {
		return err
	}
	d.enqueue(id)
	return nil
}

// dispatchLoop stores a loop that a request has opened, and then drives it or hands it to the cluster.
func (d *dispatcher) dispatchLoop(l *loop.Loop, row store.Served) error {
	id := l.ID()
	row.Run = id
	err := d.s.store.Serve(row)
	if err == nil {
		err = l.Save()
	}
	if err != nil {
		l.Abandon()
		return err
	}
	if d.s.Cluster != nil && l.Portable() {
		l.Abandon()
		d.wakeCluster(id)
		return nil
	}
	started := d.start(id, false, func() {
		d.drive(id, func(ctx context.Context) error { return errorOf(l.Drive(ctx)) })
	})
	if !started {
		l.Abandon() // the server is draining, and its next start takes the loop up
	}
	return nil
}

func errorOf[T any](_ T, err error) error { return err }

// start does the work on a new goroutine, and reports whether it did. It does not while the server
// drains, or if the work needs a place and none is free.
func (d *dispatcher) start(id string, needsPlace bool, work func()) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	placeIsFree := len(d.queue) == 0 && d.busy < d.s.Settings.Serve.MaxRuns
	if d.draining || (needsPlace && !placeIsFree) {
		return false
	}
	d.active[id]++
	d.launch(id, needsPlace, work)
	return true
}

// launch does the work on a new goroutine. The caller has locked mu, and has counted the id in active.
func (d *dispatcher) launch(id string, takesPlace bool, work func()) {
	d.forgetTimer(id)
	if takesPlace {
		d.busy++
	}
	d.work.Go(func() {
		work()
		d.mu.Lock()
		defer d.mu.Unlock()
		d.active[id]--
		if d.active[id] == 0 {
			delete(d.active, id)
		}
		if takesPlace {
			d.busy--
		}
		d.fillPlaces()
	})
}

func (d *dispatcher) enqueue(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Contains(d.queue, id) {
		d.queue = append(d.queue, id)
		d.active[id]++
	}
	d.fillPlaces()
}

// fillPlaces launches queued runs while there are free places. The caller has locked mu.
func (d *dispatcher) fillPlaces() {
	for !d.draining && len(d.queue) > 0 && d.busy < d.s.Settings.Serve.MaxRuns {
		id := d.queue[0]
		d.queue = d.queue[1:]
		d.launch(id, true, func() { d.goOn(id) })
	}
}

// goOn drives a stored run or loop. While no run can start, it is left for a server that can.
func (d *dispatcher) goOn(id string) {
	d.drive(id, func(ctx context.Context) error { return d.s.Host.GoOn(ctx, id, d.s.CannotRun) })
}

// drive calls work, which drives a run or a loop until it ends or waits, and then arranges what comes next for it.
func (d *dispatcher) drive(id string, work func(context.Context) error) {
	err := work(d.ctx)
	if err == nil {
		d.revisit(id)
		return
	}
	delay := retryInterval
	switch {
	case errors.Is(err, disk.ErrFull):
		d.logFullDisk(err)
	case errors.Is(err, store.ErrOwned):
		// Another process drives it, which is no fault.
	case d.s.CannotRun:
		d.s.Log.Printf("%s waits until this is mended: %v", id, err)
		delay = time.Minute
	default:
		d.s.Log.Printf("%s is interrupted, and will be tried again: %v", id, err)
	}
	d.revisitAt(id, time.Now().Add(delay))
}

// logFullDisk logs the error at most once a minute, however many runs meet it.
func (d *dispatcher) logFullDisk(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.loggedFullDisk) > time.Minute {
		d.loggedFullDisk = time.Now()
		d.s.Log.Printf("%v. The work then goes on by itself", err)
	}
}

// revisitIfServed revisits a run or a loop if some server is responsible for it.
func (d *dispatcher) revisitIfServed(id string) {
	if _, err := d.s.store.Announced(id); err == nil {
		d.revisit(id)
	}
}

// revisit reads where a run or a loop stands, and acts on that. It drives or queues one that is due, announces one that
// has ended or waits, and sets a timer for one that must be looked at again.
func (d *dispatcher) revisit(id string) {
	alive := d.s.store.Alive(id)
	last, err := d.s.statusEvent(id)
	switch {
	case errors.Is(err, store.ErrMissing):
		// It has been removed.
	case err == nil && d.s.onCluster(id):
		if journal.IsDue(last.Event) {
			d.wakeCluster(id)
		} else {
			d.s.webhook.announce(last)
		}
	case err != nil, alive:
		d.revisitAt(id, time.Now().Add(retryInterval))
	case !journal.IsDue(last.Event):
		d.s.webhook.announce(last)
		var due time.Time
		if waiting, ok := last.Event.Body.(*event.RunWaiting); ok {
			due = waiting.Due
		}
		d.revisitAt(id, due)
	case store.IsLoop(id):
		d.start(id, false, func() { d.goOn(id) })
	default:
		d.enqueue(id)
	}
}

// revisitAt has a run revisited at that time, in place of any other. The zero time is never.
func (d *dispatcher) revisitAt(id string, due time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.forgetTimer(id)
	if !due.IsZero() && !d.draining {
		// Timers stand still while a laptop sleeps, so a long wait is looked at now and then.
		d.timers[id] = time.AfterFunc(min(time.Until(due), 10*time.Minute), func() { d.revisit(id) })
	}
}

func (d *dispatcher) forgetTimer(id string) {
	if timer := d.timers[id]; timer != nil {
		timer.Stop()
		delete(d.timers, id)
	}
}

// drain starts nothing more, and returns once the work under way has ended. After the grace period it suspends that work.
func (d *dispatcher) drain(grace time.Duration) {
	d.mu.Lock()
	d.draining = true
	for id := range d.timers {
		d.forgetTimer(id)
	}
	d.mu.Unlock()
	graceOver := time.AfterFunc(grace, func() { d.suspend(run.ErrSuspended) })
	defer graceOver.Stop()
	d.work.Wait()
}
