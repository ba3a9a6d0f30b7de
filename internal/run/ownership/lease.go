package ownership

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A lease lasts long enough for a renewal on a busy machine to come in time.
const (
	leaseTerm  = 3 * time.Second
	renewEvery = 500 * time.Millisecond
)

// Lease is a file in a run's folder that says until when the run may have been writing to the user's files. A run's
// processes end with tenon, so after a crash a later change is someone else's.
type Lease struct {
	path string

	mu sync.Mutex
	// renewal is nil unless the lease is open.
	renewal *time.Timer
}

// leaseFormat holds the end in nanoseconds, and the last event that records the writing, or 0 while it goes on.
// Its fixed width lets one write replace it whole, also on a full disk.
const leaseFormat = "%20d %20d\n"

// NewLease returns the lease of the run with that folder. It touches no file.
func NewLease(runDir string) *Lease { return &Lease{path: filepath.Join(runDir, "writing")} }

// Open says that the run may write from now on, and goes on saying so until Close.
func (l *Lease) Open() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.renewal == nil {
		l.write(time.Now().Add(leaseTerm), 0)
		l.renewal = time.AfterFunc(renewEvery, l.renew)
	}
}

func (l *Lease) renew() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.renewal != nil {
		l.write(time.Now().Add(leaseTerm), 0)
		l.renewal.Reset(renewEvery)
	}
}

// Close says that the run has stopped writing, and that the events up to recordedBy hold all that it wrote.
func (l *Lease) Close(recordedBy int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopRenewing()
	l.write(time.Now(), recordedBy)
}

// Abandon lets an open lease run out, as a crash does.
func (l *Lease) Abandon() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopRenewing()
}

func (l *Lease) stopRenewing() {
	if l.renewal != nil {
		l.renewal.Stop()
		l.renewal = nil
	}
}

// write drops errors. With a lease that is out of date, more changes are taken for someone else's, and so left alone.
func (l *Lease) write(until time.Time, recordedBy int64) {
	_ = os.MkdirAll(filepath.Dir(l.path), 0o700)
	if f, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		fmt.Fprintf(f, leaseFormat, until.UnixNano(), recordedBy)
		f.Close()
	}
}

// AfterCrash says what was writing, and until when, in a run whose process died with its last stored event at seq.
// It reports false for a run that has no lease.
func (l *Lease) AfterCrash(seq int64) (writer Writer, until time.Time, known bool) {
	var end, recordedBy int64
	text, _ := os.ReadFile(l.path) // with no file, nothing is scanned
	if _, err := fmt.Sscan(string(text), &end, &recordedBy); err != nil {
		return Process, time.Time{}, false
	}
	if recordedBy != 0 && recordedBy <= seq {
		return Nothing, time.Time{}, true
	}
	return Process, time.Unix(0, end), true
}
