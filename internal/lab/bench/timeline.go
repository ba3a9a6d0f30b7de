package bench

import "time"

// maxMarks bounds the spans, and the points, that are kept for the plots.
const maxMarks = 20_000

// The names of the spans that are no row: thinking with the actor parked, and with it awake.
const (
	spanParked = "Parked"
	spanIdle   = "Idle"
)

type span struct {
	session    int
	name       string
	from, took time.Duration
	failed     bool
}

// point is the memory of all actors together.
type point struct {
	at             time.Duration
	private, total int64
}

// timeline is what the plots show.
type timeline struct {
	spans  []span
	points []point
	// latest is each session's last measurement.
	latest []Memory
	// end is when the last mark was made, and cut says that later ones were left out.
	end time.Duration
	cut bool
}

// extendTo reports whether the timeline can take another mark, and if so extends its end to that time.
func (t *timeline) extendTo(at time.Duration) bool {
	t.cut = len(t.spans) == maxMarks || len(t.points) == maxMarks
	if !t.cut {
		t.end = max(t.end, at)
	}
	return !t.cut
}

func (t *timeline) add(s span) {
	if t.extendTo(s.from + s.took) {
		t.spans = append(t.spans, s)
	}
}

// addMemory adds a point for a session's new measurement, which replaces its last one in the sum.
func (t *timeline) addMemory(session int, at time.Duration, m Memory) {
	if !t.extendTo(at) {
		return
	}
	var last point
	if len(t.points) > 0 {
		last = t.points[len(t.points)-1]
	}
	before := t.latest[session]
	t.latest[session] = m
	t.points = append(t.points, point{at, last.private + m.Private - before.Private, last.total + m.Total - before.Total})
}
