package agentcli

import (
	"cmp"
	"time"

	"github.com/tenon/tenon/event"
)

const (
	watchInterval = 5 * time.Second
	// firstGrace spares a run's start, however short its limit on silence.
	firstGrace = 10 * time.Second
	quietAfter = 30 * time.Second
)

// The watchdog's levels.
const (
	healthy    = "healthy"
	quiet      = "quiet"
	suspicious = "suspicious"
	hung       = "hung"
)

// phase is what a CLI was last seen doing, with the silences that are too long for that.
type phase struct {
	name             string
	suspicious, hung time.Duration
}

var (
	spawning     = phase{"spawning", 30 * time.Second, time.Minute}
	unrecognised = phase{"unrecognised", time.Minute, 4 * time.Minute}
	initialising = phase{"initialising", 2 * time.Minute, 10 * time.Minute}
	prompted     = phase{"prompted", 5 * time.Minute, 20 * time.Minute}
	writing      = phase{"writing", 3 * time.Minute, 10 * time.Minute}
	inTool       = phase{"tool", 5 * time.Minute, 20 * time.Minute}
	turnOver     = phase{"finished", 2 * time.Minute, 10 * time.Minute}
)

// watchdog notices a CLI that has been silent for too long. It does not limit how long a run takes. Its methods are
// given the time, so that tests need no clock.
type watchdog struct {
	limits          Limits
	began, lastSign time.Time
	phase           phase
	level           string
}

func newWatchdog(limits Limits, now time.Time) *watchdog {
	return &watchdog{limits: limits, began: now, lastSign: now, phase: spawning, level: healthy}
}

// interval returns how often check should be called.
func (w *watchdog) interval() time.Duration {
	const least = 10 * time.Millisecond
	return max(least, min(watchInterval, cmp.Or(w.limits.Silence/4, watchInterval), cmp.Or(w.limits.ToolSilence/4, watchInterval)))
}

// observe counts an event as a sign of life. Any event will do, so that a newer CLI is not killed for frames that
// cannot be read.
func (w *watchdog) observe(body event.Body, now time.Time) {
	w.lastSign = now
	switch body.(type) {
	case *event.AgentSession:
		if w.starting() {
			w.phase = prompted
		}
	case *event.TurnStarted, *event.TextDelta, *event.ToolFinished:
		w.phase = writing
	case *event.UnknownFrame:
		if w.phase == spawning {
			w.phase = unrecognised
		}
	case *event.Heartbeat:
		if w.phase == spawning {
			w.phase = initialising
		}
	}
}

// follow sets the phases that no single event shows: a tool call is open, or the CLI has finished.
func (w *watchdog) follow(callsOpen, finished bool) {
	if finished {
		w.phase = turnOver
	} else if callsOpen {
		w.phase = inTool
	}
}

func (w *watchdog) starting() bool {
	return w.phase == spawning || w.phase == unrecognised || w.phase == initialising
}

// check returns the level if it has changed, and otherwise nil.
func (w *watchdog) check(now time.Time) *event.SilenceNoticed {
	p := w.phase
	silence := now.Sub(w.lastSign)
	own := w.limits.Silence
	if p == inTool {
		own = w.limits.ToolSilence
	}
	if own > 0 && p != spawning {
		p.suspicious = own / 2
		p.hung = own
	}
	level := healthy
	switch {
	case w.starting() && now.Sub(w.began) < firstGrace:
	case silence >= p.hung:
		level = hung
	case silence >= p.suspicious:
		level = suspicious
	case silence >= quietAfter:
		level = quiet
	}
	if level == w.level {
		return nil
	}
	w.level = level
	return &event.SilenceNoticed{Level: level, Phase: p.name, Seconds: silence.Seconds()}
}
