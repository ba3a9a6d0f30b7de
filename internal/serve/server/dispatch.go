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

// retryInterval is how soon a run is looked at again that another process holds, or whose journal could not be written.
const retryInterval = 2 * time.Second

// dispatcher gives runs their places. Of one that is queued or parked it keeps the id alone, and what is due for any is read
// from the journal, so a restart needs only the ids.
type dispatcher struct {
	s *Server
	// ctx ends when the work under way must be put aside.
	ctx     context.Context
	suspend context.CancelCauseFunc

	mu sync.Mutex
	// busy counts the places that are taken. Loops take none.
	busy  int
	queue []string
	// claims counts the goroutines and the places in the queue that each run or loop has.
	claims   map[string]int
	timers   map[string]*time.Timer
	draining bool
	work     sync.WaitGroup

	toldOfFullDisk time.Time
}

func newDispatcher(s *Server) *dispatcher {
	d := &dispatcher{s: s, claims: map[string]int{}, timers: map[string]*time.Timer{}}
	d.ctx, d.suspend = context.WithCancelCause(context.Background())
	return d
}

// recover takes up what the server's last start left.
func (d *dispatcher) recover() error {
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
	return d.claims[id] > 0
}

func (d *dispatcher) load() (busy, queued, parked int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.busy, len(d.queue), len(d.timers)
}

// placeRun stores a run that a request has opened, and then drives it or queues it.
func (d *dispatcher) placeRun(r *run.Run, row store.Served) error {
	id := r.ID()
	row.Run = id
	if err := d.s.store.Serve(row); err != nil {
		r.Abandon()
		return err
	}
	if d.s.Host.Runtime.Portable {
		return d.handOver(id, r.Queue())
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
	err := r.Queue()
	if err == nil {
		d.enqueue(id)
	}
	return err
}

func (d *dispatcher) placeLoop(l *loop.Loop, row store.Served) error {
	row.Run = l.ID()
	err := d.s.store.Serve(row)
	if err == nil {
		err = l.Save()
	}
	if d.s.Cluster != nil && l.Portable() {
		l.Abandon()
		return d.handOver(row.Run, err)
	}
	if err != nil || !d.start(row.Run, false, func() { d.drive(row.Run, func(ctx context.Context) error { return errorOf(l.Drive(ctx)) }) }) {
		l.Abandon()
	}
	return err
}

func errorOf[T any](_ T, err error) error { return err }

// start does the work unless the server is draining or, if it needs a place, none is free.
func (d *dispatcher) start(id string, needsPlace bool, work func()) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.draining || needsPlace && (len(d.queue) > 0 || d.busy >= d.s.Settings.Serve.MaxRuns) {
		return false
	}
	d.claims[id]++
	d.launch(id, needsPlace, work)
	return true
}

// launch is called with the lock held, and the run counted in claims.
func (d *dispatcher) launch(id string, takesPlace bool, work func()) {
	d.forgetTimer(id)
	if takesPlace {
		d.busy++
	}
	d.work.Go(func() {
		work()
		d.mu.Lock()
		defer d.mu.Unlock()
		d.claims[id]--
		if d.claims[id] == 0 {
			delete(d.claims, id)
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
		d.claims[id]++
	}
	d.fillPlaces()
}

// fillPlaces fills the free places. It is called with the lock held.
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

// drive does a stretch of work, and then whatever is due.
func (d *dispatcher) drive(id string, stretch func(context.Context) error) {
	err := stretch(d.ctx)
	if err == nil {
		d.revisit(id)
		return
	}
	if errors.Is(err, disk.ErrFull) {
		d.tellOfFullDisk(err)
	} else if d.s.CannotRun && !errors.Is(err, store.ErrOwned) {
		d.s.Log.Printf("%s waits until this is mended: %v", id, err)
		d.later(id, time.Now().Add(time.Minute))
		return
	} else if !errors.Is(err, store.ErrOwned) {
		d.s.Log.Printf("%s is interrupted, and will be tried again: %v", id, err)
	}
	d.later(id, time.Now().Add(retryInterval))
}

// tellOfFullDisk speaks once a minute for all the runs that wait.
func (d *dispatcher) tellOfFullDisk(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.toldOfFullDisk) > time.Minute {
		d.toldOfFullDisk = time.Now()
		d.s.Log.Printf("%v. The work then goes on by itself", err)
	}
}

func (d *dispatcher) revisitIfServed(id string) {
	if _, err := d.s.store.Announced(id); err == nil {
		d.revisit(id)
	}
}

// revisit does what is due for one of the server's runs or loops.
func (d *dispatcher) revisit(id string) {
	alive := d.s.store.Alive(id)
	last, err := d.s.standing(id)
	switch {
	case errors.Is(err, store.ErrMissing):
	case err == nil && d.s.onCluster(id):
		if journal.IsDue(last.Event) {
			d.hand(id)
		} else {
			d.s.webhook.announce(last)
		}
	case err != nil, alive:
		d.later(id, time.Now().Add(retryInterval))
	case !journal.IsDue(last.Event):
		d.s.webhook.announce(last)
		var due time.Time
		if waiting, ok := last.Event.Body.(*event.RunWaiting); ok {
			due = waiting.Due
		}
		d.later(id, due)
	case store.IsLoop(id):
		d.start(id, false, func() { d.goOn(id) })
	default:
		d.enqueue(id)
	}
}

// later has a run revisited at that time, in place of any other. The zero time is never.
func (d *dispatcher) later(id string, due time.Time) {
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

// drain starts nothing more, and returns once what is under way has ended or, after the grace, has been put aside.
func (d *dispatcher) drain(grace time.Duration) {
	d.mu.Lock()
	d.draining = true
	for id := range d.timers {
		d.forgetTimer(id)
	}
	d.mu.Unlock()
	defer time.AfterFunc(grace, func() { d.suspend(run.ErrSuspended) }).Stop()
	d.work.Wait()
}
