package run

import (
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/scratch"
)

// outset tells proofs how the files stood when the run began, and when the run was at work. It is safe for concurrent use.
type outset struct {
	mu    sync.Mutex
	start scratch.Start
	// ignored is the newest tree of ignored files.
	ignored string
	// stretches are the times of work. The last has no end while the run goes on.
	stretches []stretch
}

type stretch struct{ from, to time.Time }

func (s stretch) includes(t time.Time) bool {
	return t.After(s.from) && (s.to.IsZero() || !t.After(s.to))
}

func (o *outset) fold(e event.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	last := len(o.stretches) - 1
	atWork := last >= 0 && o.stretches[last].to.IsZero()
	switch b := e.Body.(type) {
	case *event.RunStarted, *event.RunResumed:
		if !atWork {
			o.stretches = append(o.stretches, stretch{from: e.Time})
		}
	case *event.RunEnded:
		if atWork {
			o.stretches[last].to = e.Time
		}
	case *event.Checkpoint:
		if o.start.Tree == "" {
			o.start.Tree = b.Tree
		}
	case *event.IgnoredSaved:
		o.foldIgnored(b)
	}
}

func (o *outset) foldIgnored(b *event.IgnoredSaved) {
	switch {
	case o.start.Ignored == "":
		o.start.Ignored = b.Tree
		o.start.Unsaved = b.Unsaved
	case b.Outside:
		o.start.Outside = append(o.start.Outside, scratch.IgnoredChange{From: o.ignored, To: b.Tree})
		unsaved := slices.Concat(o.start.Unsaved, b.Unsaved)
		slices.Sort(unsaved)
		o.start.Unsaved = slices.Compact(unsaved)
	}
	o.ignored = b.Tree
}

func (o *outset) get() scratch.Start {
	o.mu.Lock()
	defer o.mu.Unlock()
	start := o.start
	stretches := slices.Clone(o.stretches)
	start.During = func(t time.Time) bool {
		return slices.ContainsFunc(stretches, func(s stretch) bool { return s.includes(t) })
	}
	return start
}
