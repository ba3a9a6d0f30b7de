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
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/run"
)

// secondLook is how soon a run is looked at again that another process holds, or whose journal could not be written.
const secondLook = 2 * time.Second

// desk gives runs their places. Of one that is queued or parked it keeps the id alone, and what is due for any is read
// from the journal, so a restart needs only the ids.
type desk struct {
	s *Server
	// ctx ends when the work under way must be put aside.
	ctx     context.Context
	suspend context.CancelCauseFunc

	mu sync.Mutex
	// busy counts the places that are taken. Loops take none.
	busy  int
	queue []string
	// held counts the goroutines and the places in the queue that each run or loop has.
	held     map[string]int
	timers   map[string]*time.Timer
	draining bool
	work     sync.WaitGroup

	toldOfFullDisk time.Time
}

func newDesk(s *Server) *desk {
	d := &desk{s: s, held: map[string]int{}, timers: map[string]*time.Timer{}}
	d.ctx, d.suspend = context.WithCancelCause(context.Background())
	return d
}

// recover takes up what the server's last start left.
func (d *desk) recover() error {
	ids, err := d.s.journal.Unsettled(d.s.name())
	for _, id := range ids {
		d.tend(id)
	}
	return err
}

func (d *desk) hasRoom() error {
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

func (d *desk) holds(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.held[id] > 0
}

func (d *desk) load() (busy, queued, parked int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.busy, len(d.queue), len(d.timers)
}

// placeRun stores a run that a request has opened, and then drives it or queues it.
func (d *desk) placeRun(r *run.Run, row store.Served) error {
	id := r.ID()
	row.Run = id
	if err := d.s.journal.Serve(row); err != nil {
		r.Abandon()
		return err
	}
	if r.Portable {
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

func (d *desk) placeLoop(l *loop.Loop, row store.Served) error {
	row.Run = l.ID()
	err := d.s.journal.Serve(row)
	if err == nil {
		err = l.Save()
	}
	if d.s.onCluster(row.Run) {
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
func (d *desk) start(id string, needsPlace bool, work func()) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.draining || needsPlace && (len(d.queue) > 0 || d.busy >= d.s.Settings.Serve.MaxRuns) {
		return false
	}
	d.held[id]++
	d.launch(id, needsPlace, work)
	return true
}

// launch is called with the lock held, and the run counted as held.
func (d *desk) launch(id string, takesPlace bool, work func()) {
	d.forgetTimer(id)
	if takesPlace {
		d.busy++
	}
	d.work.Go(func() {
		work()
		d.mu.Lock()
		defer d.mu.Unlock()
		d.held[id]--
		if d.held[id] == 0 {
			delete(d.held, id)
		}
		if takesPlace {
			d.busy--
		}
		d.pump()
	})
}

func (d *desk) enqueue(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Contains(d.queue, id) {
		d.queue = append(d.queue, id)
		d.held[id]++
	}
	d.pump()
}

// pump fills the free places. It is called with the lock held.
func (d *desk) pump() {
	for !d.draining && len(d.queue) > 0 && d.busy < d.s.Settings.Serve.MaxRuns {
		id := d.queue[0]
		d.queue = d.queue[1:]
		d.launch(id, true, func() { d.drive(id, func(ctx context.Context) error { return d.s.keeper.GoOn(ctx, id) }) })
	}
}

// drive does a stretch of work, and then whatever is due.
func (d *desk) drive(id string, stretch func(context.Context) error) {
	err := stretch(d.ctx)
	if err == nil {
		d.tend(id)
		return
	}
	if errors.Is(err, disk.ErrFull) {
		d.tellOfFullDisk(err)
	} else if d.s.Hobbled && !errors.Is(err, store.ErrOwned) {
		d.s.Log.Printf("%s waits until this is mended: %v", id, err)
		d.later(id, time.Now().Add(time.Minute))
		return
	} else if !errors.Is(err, store.ErrOwned) {
		d.s.Log.Printf("%s is interrupted, and will be tried again: %v", id, err)
	}
	d.later(id, time.Now().Add(secondLook))
}

// tellOfFullDisk speaks once a minute for all the runs that wait.
func (d *desk) tellOfFullDisk(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.toldOfFullDisk) > time.Minute {
		d.toldOfFullDisk = time.Now()
		d.s.Log.Printf("%v. The work then goes on by itself", err)
	}
}

func (d *desk) goOnWithLoop(ctx context.Context, id string) error {
	if err := d.s.Host.Room(); err != nil {
		return err
	}
	l, err := d.s.reopenLoop(id)
	switch {
	case errors.Is(err, store.ErrOwned), errors.Is(err, loop.ErrBusy):
		return store.ErrOwned
	case errors.Is(err, disk.ErrFull), err != nil && d.s.Hobbled:
		return err
	case err != nil:
		return loop.End(ctx, d.s.journal, id, false, err)
	}
	return errorOf(l.Drive(ctx))
}

func (d *desk) tendIfServed(id string) {
	if _, err := d.s.journal.Announced(id); err == nil {
		d.tend(id)
	}
}

// tend does what is due for one of the server's runs or loops.
func (d *desk) tend(id string) {
	alive := d.s.journal.Alive(id)
	last, err := d.s.lastWord(id)
	switch {
	case errors.Is(err, store.ErrMissing):
	case err == nil && d.s.onCluster(id):
		if run.IsDue(last.Event) {
			d.hand(id)
		} else {
			d.s.webhook.announce(last)
		}
	case err != nil, alive:
		d.later(id, time.Now().Add(secondLook))
	case !run.IsDue(last.Event):
		d.s.webhook.announce(last)
		var due time.Time
		if waiting, ok := last.Event.Body.(*event.RunWaiting); ok {
			due = waiting.Due
		}
		d.later(id, due)
	case store.IsLoop(id):
		d.start(id, false, func() { d.drive(id, func(ctx context.Context) error { return d.goOnWithLoop(ctx, id) }) })
	default:
		d.enqueue(id)
	}
}

// later has a run tended at that time, in place of any other. The zero time is never.
func (d *desk) later(id string, due time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.forgetTimer(id)
	if !due.IsZero() && !d.draining {
		// Timers stand still while a laptop sleeps, so a long wait is looked at now and then.
		d.timers[id] = time.AfterFunc(min(time.Until(due), 10*time.Minute), func() { d.tend(id) })
	}
}

func (d *desk) forgetTimer(id string) {
	if timer := d.timers[id]; timer != nil {
		timer.Stop()
		delete(d.timers, id)
	}
}

// drain starts nothing more, and returns once what is under way has ended or, after the grace, has been put aside.
func (d *desk) drain(grace time.Duration) {
	d.mu.Lock()
	d.draining = true
	for id := range d.timers {
		d.forgetTimer(id)
	}
	d.mu.Unlock()
	defer time.AfterFunc(grace, func() { d.suspend(run.ErrSuspended) }).Stop()
	d.work.Wait()
}
