package engine

import (
	"fmt"
	"hash/fnv"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
)

// The one retry policy.
const (
	// quickAttempts is how often a model is tried while another could take over.
	quickAttempts = 4
	// longestQuickWait is the longest Retry-After that is sat out while another model could take over.
	longestQuickWait = time.Minute
	firstBackoff     = 500 * time.Millisecond
	longestBackoff   = 30 * time.Second
	// quotaPoll is how often exhausted quota is tried again when no reset time is given.
	quotaPoll = 5 * time.Minute
)

func isTemporary(f event.Fault) bool { return f == event.FaultTransient || f == event.FaultUnreachable }

// sharedByProvider reports whether the provider's other models would fail the same way.
func sharedByProvider(f event.Fault) bool {
	return f == event.FaultAccess || f == event.FaultQuota || f == event.FaultUnreachable
}

func providerOf(name string) string {
	provider, _, _ := strings.Cut(name, "/")
	return provider
}

// recoverModel deals with a failed attempt: wait and try again, switch models, park, or give up.
func (s *State) recoverModel() Effect {
	f := s.models.failure
	other := s.fallback(f)
	if delay, ok := s.retryDelay(f, other == ""); ok {
		return s.pause(f.Fault, delay)
	}
	switch {
	case other != "":
		return Record{&event.ModelSwitched{From: f.Model, To: other, Purpose: f.Purpose, Fault: f.Fault}}
	case f.Fault == event.FaultQuota, s.retryAfterTooLong(f):
		return s.awaitQuota(f)
	case f.Purpose == event.ForSummary:
		return s.forgoSummary()
	case s.models.attempts > 1:
		return s.stageError("%s (%s, %d attempts)", f.Error, f.Model, s.models.attempts)
	}
	return s.stageError("%s", f.Error)
}

// retryDelay says whether to try the same model again, and after how long. With
// no other model, a passing fault is retried for minutes; but an address that
// has never answered is more likely wrong than down.
func (s *State) retryDelay(f *event.ModelFailed, alone bool) (time.Duration, bool) {
	m := &s.models
	if f.Fault == event.FaultOverflow {
		return 0, m.attempts < maxOverflows
	}
	if !isTemporary(f.Fault) || s.retryAfterTooLong(f) {
		return 0, false
	}
	delay := seconds(f.RetrySeconds)
	if delay == 0 {
		delay = s.backoff(m.attempts)
	}
	addressIsRight := f.Fault != event.FaultUnreachable || m.answered[providerOf(f.Model)]
	patient := alone && f.Purpose != event.ForSummary && addressIsRight
	if patient && s.now.Add(delay).Sub(m.since) <= seconds(s.Setup.RetrySeconds) {
		return delay, true
	}
	return delay, m.attempts < quickAttempts && (alone || delay <= longestQuickWait)
}

// retryAfterTooLong reports a Retry-After longer than the run's patience, which is as good as exhausted quota.
func (s *State) retryAfterTooLong(f *event.ModelFailed) bool {
	return isTemporary(f.Fault) && seconds(f.RetrySeconds) > max(seconds(s.Setup.RetrySeconds), longestQuickWait)
}

// backoff doubles with each failure. Its jitter comes from the run's id, so that lanes do not retry in step.
func (s *State) backoff(failures int) time.Duration {
	h := fnv.New32a()
	fmt.Fprint(h, s.run, s.seq)
	base := min(firstBackoff<<min(failures-1, 10), longestBackoff)
	return base * time.Duration(75+h.Sum32()%51) / 100
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func (s *State) pause(fault event.Fault, delay time.Duration) Effect {
	return Record{&event.WaitStarted{Until: s.now.Add(delay), Fault: fault, Attempt: s.models.attempts + 1}}
}

func (s *State) awaitQuota(f *event.ModelFailed) Effect {
	reset := seconds(f.RetrySeconds)
	switch {
	case s.Setup.WaitForQuota && reset > 0:
		return s.pause(event.FaultQuota, reset)
	case s.Setup.WaitForQuota:
		return s.pause(event.FaultQuota, quotaPoll)
	case reset > 0:
		return End{event.Waiting, event.CauseQuota, fmt.Sprintf("%s (it resets at %s)", f.Error, s.now.Add(reset).UTC().Format("2006-01-02 15:04 UTC"))}
	}
	return End{event.Waiting, event.CauseQuota, f.Error}
}

// fallback names the model to try after this failure, or is empty. When the rest have
// failed for good, one whose fault may pass or whose quota may return gets a second chance.
func (s *State) fallback(f *event.ModelFailed) string {
	m := &s.models
	if f.Purpose == event.ForSummary {
		if own := s.stageModel(); own != f.Model {
			return own
		}
		return ""
	}
	if f.Fault == event.FaultRequest || f.Fault == event.FaultReasoning {
		return ""
	}
	for _, name := range s.candidates() {
		if _, dropped := m.dropped[name]; !dropped && name != f.Model && !s.providerDown(name, f) {
			return name
		}
	}
	for _, name := range s.candidates() {
		earlier := m.dropped[name]
		mayPass := earlier == event.FaultTransient && f.Fault != event.FaultTransient
		quotaMayReturn := earlier == event.FaultQuota && !isTemporary(f.Fault) && f.Fault != event.FaultQuota
		if (mayPass || quotaMayReturn) && name != f.Model && !m.revisited[name] {
			return name
		}
	}
	return ""
}

// providerDown reports whether this or an earlier failure speaks for the model's whole provider.
func (s *State) providerDown(name string, f *event.ModelFailed) bool {
	for other, fault := range s.models.dropped {
		if sharedByProvider(fault) && providerOf(other) == providerOf(name) {
			return true
		}
	}
	return sharedByProvider(f.Fault) && providerOf(f.Model) == providerOf(name)
}
