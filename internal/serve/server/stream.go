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
	// elsewhere is how soon an event is seen that another process has stored.
	elsewhere = 500 * time.Millisecond
	// keepAlive is shorter than the silence after which proxies commonly hang up.
	keepAlive = 15 * time.Second
)

// readers are woken when their run has new events. Each reads the journal at its own pace, so none can hold a run up.
type readers struct {
	mu    sync.Mutex
	byRun map[string]map[chan struct{}]bool
	count int
}

// join returns nil when there are too many.
func (all *readers) join(run string) (bell chan struct{}, leave func()) {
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
	bell = make(chan struct{}, 1)
	all.byRun[run][bell] = true
	all.count++
	return bell, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		all.count--
		delete(all.byRun[run], bell)
		if len(all.byRun[run]) == 0 {
			delete(all.byRun, run)
		}
	}
}

func (all *readers) wake(run string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for bell := range all.byRun[run] {
		select {
		case bell <- struct{}{}:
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
	if after > 0 && s.endsBy(id, after) {
		w.WriteHeader(http.StatusNoContent) // which tells a standard client not to come back
		return nil
	}
	bell, leave := s.readers.join(id)
	if bell == nil {
		return refuse(http.StatusTooManyRequests, "readers", "%d event streams are open already; close some", maxReaders)
	}
	defer leave()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	poll := time.NewTicker(elsewhere)
	defer poll.Stop()
	for sent, closing, checked := (time.Time{}), false, int64(-1); ; {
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
		if closing || checked != after && s.endsBy(id, after) {
			return nil
		}
		checked = after
		select {
		case <-r.Context().Done():
			return nil
		case <-s.closing:
			closing = true
		case <-bell:
		case <-poll.C:
		}
	}
}

// frames is empty of events, but never of bytes.
func frames(lines []store.Line) (data []byte) {
	for _, line := range lines {
		data = fmt.Appendf(data, "id: %d\ndata: %s\n\n", line.Seq, line.JSON)
	}
	if data == nil {
		return []byte(":\n\n")
	}
	return data
}

// endsBy reports whether the run is over, with no event after that one.
func (s *Server) endsBy(id string, seq int64) bool {
	last, err := s.standing(id)
	return err != nil || last.Event.Seq <= seq && isEnd(last.Event)
}

func isEnd(e event.Event) bool {
	switch e.Body.(type) {
	case *event.RunEnded, *event.LoopEnded:
		return true
	}
	return false
}

// standing is the newest event that says how a run or a loop stands. A remark on a loop's decision does not take it up again.
func (s *Server) standing(id string) (store.Record, error) {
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
