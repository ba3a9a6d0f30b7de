package agentcli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/event"
)

// Quota is what is known of a subscription's limits, from the CLI's own reports.
type Quota struct {
	Plan    string              `json:"plan,omitempty"`
	Windows []event.QuotaWindow `json:"windows"`
	// Observed is when the CLI reported the newest of it, and Checked when it was last looked for.
	Observed time.Time `json:"observed,omitzero"`
	Checked  time.Time `json:"checked,omitzero"`
	// Error says why the last probe failed. The windows are then the ones from before.
	Error string `json:"error,omitempty"`
}

// QuotaProbe returns a CLI's limits and the time at which they held.
type QuotaProbe func(context.Context, Agent) (event.QuotaObserved, time.Time, error)

// QuotaError is a start that the gate refused.
type QuotaError struct {
	Agent Agent
	// Window is the one, of those that reached the cap, that resets last.
	Window event.QuotaWindow
}

func (e *QuotaError) Error() string {
	text := fmt.Sprintf("%s has used %.0f%% of its %s quota", e.Agent, used(e.Window), e.Window.Name)
	if e.Window.ResetsAt.IsZero() {
		return text
	}
	return text + ", which resets at " + e.Window.ResetsAt.UTC().Format("2006-01-02 15:04 UTC")
}

func used(w event.QuotaWindow) float64 {
	switch {
	case w.Exhausted || w.Overage:
		return 100
	case w.Percent == nil:
		return 0
	}
	return *w.Percent
}

// Reached returns, of the windows that are used to that percentage and have not been reset since, the last to reset.
func (q Quota) Reached(percent float64, now time.Time) (last event.QuotaWindow, reached bool) {
	// With no time of reset a refusal would stand for ever, as no run would come to renew it.
	const shortestWindow = 5 * time.Hour
	for _, w := range q.Windows {
		current := w.ResetsAt.After(now)
		if w.ResetsAt.IsZero() {
			current = now.Sub(q.Observed) < shortestWindow
		}
		if current && used(w) >= percent && (!reached || w.ResetsAt.After(last.ResetsAt)) {
			last = w
			reached = true
		}
	}
	return last, reached
}

// merge takes each window in. A report with no percentage never lowers the one known of the same period.
func (q *Quota) merge(seen event.QuotaObserved) {
	q.Plan = cmp.Or(seen.Plan, q.Plan)
	q.Windows = slices.Clone(q.Windows)
	for _, w := range seen.Windows {
		i := slices.IndexFunc(q.Windows, func(old event.QuotaWindow) bool { return old.Name == w.Name })
		if i < 0 {
			q.Windows = append(q.Windows, w)
			continue
		}
		if old := q.Windows[i]; w.Percent == nil && (w.ResetsAt.IsZero() || w.ResetsAt.Equal(old.ResetsAt)) {
			w.Percent = old.Percent
			w.ResetsAt = old.ResetsAt
		}
		q.Windows[i] = w
	}
}

// fresh reports whether a probe can wait. The nearer a limit, the sooner one is due.
func (q Quota) fresh(now time.Time) bool {
	kept := 10 * time.Minute
	if _, near := q.Reached(97, now); near {
		kept = 30 * time.Second
	} else if _, near := q.Reached(90, now); near {
		kept = 2 * time.Minute
	}
	return now.Sub(q.Checked) < kept
}

// quotas is a cache that the user's processes share through a file. Without the file it works in memory.
type quotas struct {
	mu      sync.Mutex
	known   map[subscription]Quota
	probing map[subscription]chan struct{}
}

// subscription names a CLI and the folder that holds a sign-in to it.
type subscription string

func subscriptionOf(agent Agent, u user) subscription {
	return subscription(fmt.Sprintf("%s-%x", agent, digestOf([]byte(u.folder))[:6]))
}

func (r *Runner) ownSubscription(ctx context.Context, d *descriptor) subscription {
	return subscriptionOf(d.agent, r.userOf(ctx, d, &Request{}))
}

// updateQuota changes the newer of this process's snapshot and the shared one. With no change it only reads.
func (r *Runner) updateQuota(of subscription, change func(*Quota)) Quota {
	c := &r.quotas
	c.mu.Lock()
	defer c.mu.Unlock()
	path := filepath.Join(r.options.StateDir, "quota-"+string(of)+".json")
	lock := flock.New(path + ".lock")
	defer lock.Close()
	err := r.ensureStateDir()
	if err == nil {
		err = lock.Lock()
	}
	shared := err == nil
	q := c.known[of]
	if shared {
		if theirs := readQuota(path); theirs.Checked.After(q.Checked) {
			q = theirs
		}
	}
	if change != nil {
		change(&q)
		q.Checked = time.Now().UTC()
		if text, err := json.Marshal(q); shared && err == nil {
			_ = replaceFile(path, text) // other processes then probe for themselves
		}
	}
	c.known[of] = q
	return q
}

// readQuota returns the snapshot that processes share, or the zero Quota if it is missing or damaged.
func readQuota(path string) (q Quota) {
	text, _ := os.ReadFile(path)
	if err := json.Unmarshal(text, &q); err != nil {
		return Quota{}
	}
	return q
}

// Quota returns what is known of the limits of the sign-in that the Runner's own environment leads to. When that is stale, one probe renews it
// in the background; only a caller with nothing to go on waits for it, until ctx ends.
func (r *Runner) Quota(ctx context.Context, agent Agent) Quota {
	d, err := describe(agent)
	if err != nil {
		return Quota{Error: err.Error()}
	}
	of := r.ownSubscription(ctx, d)
	q := r.updateQuota(of, nil)
	if q.fresh(time.Now()) {
		return q
	}
	done := r.probeQuota(context.WithoutCancel(ctx), agent, of)
	if len(q.Windows) == 0 {
		select {
		case <-done:
		case <-ctx.Done():
		}
		return r.updateQuota(of, nil)
	}
	return q
}

func (r *Runner) probeQuota(ctx context.Context, agent Agent, of subscription) <-chan struct{} {
	c := &r.quotas
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.probing[of] != nil {
		return c.probing[of]
	}
	done := make(chan struct{})
	c.probing[of] = done
	go func() {
		ctx, cancel := context.WithTimeout(ctx, startTimeout)
		defer cancel()
		seen := event.QuotaObserved{}
		at := time.Time{}
		err := errors.New("Options.ProbeQuota panicked")
		callSafely(func() { seen, at, err = r.options.ProbeQuota(ctx, agent) })
		r.updateQuota(of, func(q *Quota) {
			q.Error = ""
			if err != nil {
				q.Error = err.Error()
			} else if at.After(q.Observed) {
				q.Observed = at
				q.merge(seen)
			}
		})
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.probing, of)
		close(done)
	}()
	return done
}

// quotaFromRecords is the default probe. Only Codex keeps its limits on disk, and no service is asked with the user's token.
func (r *Runner) quotaFromRecords(ctx context.Context, agent Agent) (seen event.QuotaObserved, at time.Time, err error) {
	if agent == Codex {
		seen, at = lastCodexQuota(r.userOf(ctx, codexDescriptor(), &Request{}).folder)
	}
	return seen, at, nil
}
