package agentcli

import (
	"fmt"
	"hash/fnv"
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/sandbox/secret"
)

// Limits on what a CLI that floods its output can make a caller hold. The log has every line.
const (
	maxRemarks       = 1000
	maxRemarkLength  = 2000
	maxUnknownLength = 1 << 20
	// With that many events unread, deltas and heartbeats are left out.
	maxBacklog        = 10_000
	heartbeatInterval = time.Second
)

// feed numbers a run's events, adds them up, and holds them for a reader who may be slow.
type feed struct {
	run      string
	masker   atomic.Pointer[secret.Masker]
	classify func(event.Event) *event.InterruptRaised
	seq      int64
	lastBeat time.Time
	remarks  int
	// pending is the end of the deltas so far, which may be the start of a secret.
	pending string

	turns int
	usage event.Usage
	// knownUSD is the cost of the models with a price, and unpriced the tokens of the rest.
	knownUSD float64
	unpriced int64
	// assumedUSD is what those tokens count against the limit on cost.
	assumedUSD float64

	mu     sync.Mutex
	grown  *sync.Cond
	unread []event.Event
	closed bool
}

func newFeed(run string, secrets []string) *feed {
	f := &feed{run: run}
	f.masker.Store(new(newMasker(secrets)))
	f.grown = sync.NewCond(&f.mu)
	return f
}

// hide masks more secrets in the events to come. One goroutine at a time may call it, beside the one that emits.
func (f *feed) hide(secrets []string) { f.masker.Store(new(f.masker.Load().With(secrets...))) }

func (f *feed) emit(body event.Body) {
	switch b := body.(type) {
	case *event.TextDelta:
		b.Text, f.pending = f.masker.Load().MaskStart(f.pending + b.Text)
		if b.Text == "" {
			return
		}
	case *event.ModelReplied, *event.ToolStarted, *event.AgentEnded:
		if pending := f.pending; pending != "" {
			f.pending = ""
			f.send(&event.TextDelta{Text: pending})
		}
	}
	f.send(body)
}

func (f *feed) send(body event.Body) {
	maskEvent(*f.masker.Load(), body)
	now := time.Now().UTC()
	if !f.admit(body, now) {
		return
	}
	f.seq++
	e := event.Event{Run: f.run, Seq: f.seq, Time: now, Body: body}
	_, last := body.(*event.AgentEnded)
	f.mu.Lock()
	f.unread = append(f.unread, e)
	f.closed = last
	f.mu.Unlock()
	f.grown.Broadcast()

	var raised *event.InterruptRaised
	if f.classify != nil && !last {
		callSafely(func() { raised = f.classify(e) })
	}
	if raised != nil {
		f.classify = nil
		f.emit(raised)
	}
}

// admit counts an event and fills in what is derived. It reports false for one that is too many.
func (f *feed) admit(body event.Body, now time.Time) bool {
	switch b := body.(type) {
	case *event.TurnStarted:
		f.turns++
		b.Number = f.turns
	case *event.UsageReported:
		f.usage = f.usage.Add(b.Usage)
		if b.CostUSD != nil {
			f.knownUSD += *b.CostUSD
		} else {
			f.unpriced += b.Usage.Total()
			f.assumedUSD += b.AssumedUSD
		}
	case *event.Heartbeat:
		if now.Sub(f.lastBeat) < heartbeatInterval {
			return false
		}
		f.lastBeat = now
		return f.backlog() < maxBacklog
	case *event.TextDelta:
		return f.backlog() < maxBacklog
	case *event.Diagnostic:
		b.Summary = strings.Clone(clip(b.Summary, maxRemarkLength))
		b.Raw = strings.Clone(clip(b.Raw, maxRemarkLength))
		b.Key = repeatKey(b)
		f.remarks++
		return f.remarks <= maxRemarks
	case *event.UnknownFrame:
		b.Sample = clip(b.Line, sampleLength)
		b.Line = clip(b.Line, maxUnknownLength)
		f.remarks++
		return f.remarks <= maxRemarks
	}
	return true
}

// end sends the last event with the sums added, and returns it. Those of usage stand only if every process reported all of its own.
func (f *feed) end(ended event.AgentEnded, metered bool) event.AgentEnded {
	ended.Turns = f.turns
	if metered {
		ended.Usage = new(f.usage)
		if f.unpriced == 0 {
			ended.CostUSD = new(f.knownUSD)
		}
	}
	maskEvent(*f.masker.Load(), &ended)
	// The reader owns what it is sent and may change it, so it gets a copy.
	f.emit(new(ended))
	return ended
}

// repeatKey is the same for diagnostics that differ only in their numbers.
func repeatKey(d *event.Diagnostic) string {
	h := fnv.New32a()
	fmt.Fprint(h, strings.Join(strings.FieldsFunc(d.Summary, unicode.IsDigit), ""))
	return fmt.Sprintf("%s:%08x", d.Code, h.Sum32())
}

func (f *feed) backlog() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.unread)
}

func (f *feed) events() iter.Seq[event.Event] {
	return func(yield func(event.Event) bool) {
		for {
			if e, ok := f.next(); !ok || !yield(e) {
				return
			}
		}
	}
}

func (f *feed) next() (e event.Event, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(f.unread) == 0 && !f.closed {
		f.grown.Wait()
	}
	if len(f.unread) == 0 {
		return e, false
	}
	e = f.unread[0]
	f.unread[0] = event.Event{} // so that the garbage collector can take its body
	f.unread = f.unread[1:]
	return e, true
}

// callSafely runs a caller's function, and reports whether it returned without a panic.
func callSafely(f func()) (returned bool) {
	defer func() { _ = recover() }()
	f()
	return true
}
