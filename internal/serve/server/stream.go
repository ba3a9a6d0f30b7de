package server

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
)

const (
	maxReaders = 1000
	// pollInterval is how often a stream looks for events that another process has stored.
	pollInterval = 500 * time.Millisecond
	// keepAlive is shorter than the silence after which proxies commonly hang up.
	keepAlive = 15 * time.Second
)

// readers are the open event streams, which are woken when their run has new events. Each reads
// the journal at its own pace, so none can delay a run.
type readers struct {
	mu    sync.Mutex
	byRun map[string]map[chan struct{}]bool
	count int
}

// join adds a reader of a run, and returns the channel that wakes it. The channel is nil if there are too many readers.
func (all *readers) join(run string) (woken chan struct{}, leave func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.count == maxReaders {
		return nil, nil
	}
	if all.byRun == nil {
		all.byRun = map[string]map[chan struct{}]bool{}
	}
	if all.byRun[run] == nil {
		all.byRun[run] = map[chan struct{}]bool{}
	}
	woken = make(chan struct{}, 1)
	all.byRun[run][woken] = true
	all.count++
	return woken, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		all.count--
		delete(all.byRun[run], woken)
		if len(all.byRun[run]) == 0 {
			delete(all.byRun, run)
		}
	}
}

func (all *readers) wake(run string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for woken := range all.byRun[run] {
		select {
		case woken <- struct{}{}:
		default:
		}
	}
}

// stream sends events until the newest is an end. An end that a resume has followed does not close it.
func (s *Server) stream(w http.ResponseWriter, r *http.Request, id string) error {
	after, err := strconv.ParseInt(cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after"), "0"), 10, 64)
	if err != nil || after < 0 {
		return badRequest("Last-Event-ID and after take the seq of an event, or 0")
	}
	if after > 0 && s.hasEndedBy(id, after) {
		w.WriteHeader(http.StatusNoContent) // which tells a standard client not to come back
		return nil
	}
	woken, leave := s.readers.join(id)
	if woken == nil {
		return refuse(http.StatusTooManyRequests, "readers", "%d event streams are open already; close some", maxReaders)
	}
	defer leave()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	var sent time.Time
	closing := false
	checkedSeq := int64(-1) // the newest event after which the run was found not to have ended
	for {
		lines, err := s.store.Page(id, after)
		if err != nil {
			s.Log.Print(err)
			return nil //nolint:nilerr // the reader comes back with its last id
		}
		if len(lines) > 0 || time.Since(sent) >= keepAlive {
			sent = time.Now()
			if send(w, frames(lines)) != nil {
				return nil //nolint:nilerr // the reader has gone
			}
		}
		if len(lines) > 0 {
			after = lines[len(lines)-1].Seq
			continue
		}
		if closing {
			return nil
		}
		if checkedSeq != after && s.hasEndedBy(id, after) {
			return nil
		}
		checkedSeq = after
		select {
		case <-r.Context().Done():
			return nil
		case <-s.closing:
			closing = true
		case <-woken:
		case <-poll.C:
		}
	}
}

// frames encodes events as server-sent events. For no events it returns a comment, which keeps the connection alive.
func frames(lines []store.Line) (data []byte) {
	for _, line := range lines {
		data = fmt.Appendf(data, "id: %d\ndata: %s\n\n", line.Seq, line.JSON)
	}
	if data == nil {
		return []byte(":\n\n")
	}
	return data
}

// hasEndedBy reports whether a run or a loop has ended, at or before the event seq. One that cannot be read counts as ended.
func (s *Server) hasEndedBy(id string, seq int64) bool {
	last, err := s.statusEvent(id)
	if err != nil {
		return true
	}
	return last.Event.Seq <= seq && isEnd(last.Event)
}

func isEnd(e event.Event) bool {
	switch e.Body.(type) {
	case *event.RunEnded, *event.LoopEnded:
		return true
	}
	return false
}

// statusEvent returns the event that gives the status of a run or a loop. That is the newest one, except that a
// remark on a decision of an ended loop leaves the loop's end in force.
func (s *Server) statusEvent(id string) (store.Record, error) {
	last, err := s.store.Last(id)
	if _, remark := last.Event.Body.(*event.ItemAnswered); !remark {
		return last, err
	}
	b, err := loop.Read(s.store, id)
	if err != nil || b.EndedAt() == 0 {
		return last, err
	}
	return s.store.At(id, b.EndedAt())
}
