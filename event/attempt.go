package event

import (
	"fmt"
	"slices"
	"strings"
)

// Attempt is the work of one of several authors, who each work the task in a run and a worktree of their own.
type Attempt struct {
	// Run is the attempt's own; see AttemptID.
	Run string `json:"run"`
	// Outcome is Succeeded once the change is fit for a review.
	Outcome
	// Summary is the author's final text, and Next the stage that its work was to go to.
	Summary string `json:"summary,omitempty"`
	Next    string `json:"next,omitempty"`
	// BaseTree and Tree are the two ends of its change.
	BaseTree string `json:"base_tree,omitempty"`
	Tree     string `json:"tree,omitempty"`
	// Verdict is that of its proof, or empty with none. Findings counts what stands against the change there.
	Verdict  Verdict `json:"verdict,omitempty"`
	Findings int     `json:"findings,omitempty"`
	// Lines counts the added and removed lines of its code, and Rivals has the results of the others' tests on that code.
	// Both are set when the attempts are ranked.
	Lines  int          `json:"lines,omitempty"`
	Rivals []RivalTests `json:"rivals,omitempty"`

	Turns    int         `json:"turns"`
	Spending []Spend     `json:"spending"`
	Agents   []AgentInfo `json:"agents,omitempty"`
	// UsageIncomplete is as in a Receipt.
	UsageIncomplete bool `json:"usage_incomplete,omitempty"`
	// CountedUSD and CountedTokens are what it has taken from the two budgets, with estimates for what was not metered.
	CountedUSD    float64 `json:"counted_usd"`
	CountedTokens int64   `json:"counted_tokens,omitempty"`
}

// CostUSD is nil when the cost of any of its replies is not known.
func (a Attempt) CostUSD() *float64 {
	cost := new(0.0)
	for _, s := range a.Spending {
		cost = AddCost(cost, s.CostUSD)
	}
	return cost
}

// AttemptID is the id of a run's attempt of that number, from 1. No other id has a dot.
func AttemptID(run string, number int) string { return fmt.Sprint(run, ".", number) }

// WholeOf returns the run that an attempt belongs to, and reports whether the id is an attempt's.
func WholeOf(id string) (run string, isAttempt bool) {
	run, _, isAttempt = strings.Cut(id, ".")
	return run, isAttempt
}

// RivalTests says how the proving tests of another attempt did on an attempt's code.
type RivalTests struct {
	// Of is the run of the attempt that wrote them.
	Of     string `json:"of"`
	Passed int    `json:"passed"`
	Failed int    `json:"failed"`
	// NotRun counts those that did not build or load with this code.
	NotRun int `json:"not_run,omitempty"`
	// Failing names the first few that failed.
	Failing []string `json:"failing,omitempty"`
}

// Total counts the tests.
func (r RivalTests) Total() int { return r.Passed + r.Failed + r.NotRun }

// AttemptsStarted names the runs of the attempts, before any of them exists.
type AttemptsStarted struct {
	Runs []string `json:"runs"`
}

// AttemptReported says how an attempt stands, with all that it has spent so far.
type AttemptReported struct {
	Attempt Attempt `json:"attempt"`
}

// AttemptsRanked lists the attempts, best first, and says why the first beat the second.
type AttemptsRanked struct {
	Attempts []Attempt `json:"attempts"`
	Why      string    `json:"why"`
}

// AttemptAdopted says that the run's files now hold the change of the best attempt, and that the attempts' worktrees are gone.
type AttemptAdopted struct {
	Attempt string `json:"attempt"`
}

// Type implements Body.
func (*AttemptsStarted) Type() string { return "attempts.started" }

// Type implements Body.
func (*AttemptReported) Type() string { return "attempt.reported" }

// Type implements Body.
func (*AttemptsRanked) Type() string { return "attempts.ranked" }

// Type implements Body.
func (*AttemptAdopted) Type() string { return "attempt.adopted" }

// addAttempts keeps the newest word on each attempt. It changes no list in place, as a preview shares them.
func (t *Tally) addAttempts(body Body) {
	r := &t.receipt
	switch b := body.(type) {
	case *AttemptsStarted:
		for _, run := range b.Runs {
			r.Attempts = append(r.Attempts, Attempt{Run: run, Outcome: Outcome{Status: Running}, Spending: []Spend{}})
		}
	case *AttemptReported:
		r.Attempts = slices.Clone(r.Attempts)
		for i := range r.Attempts {
			if r.Attempts[i].Run == b.Attempt.Run {
				r.Attempts[i] = b.Attempt
			}
		}
	case *AttemptsRanked:
		r.Attempts = b.Attempts
		r.WhyBest = b.Why
		r.Summary = b.Attempts[0].Summary
	}
}

// countAttempts adds what the attempts used to the receipt's own figures.
func (r *Receipt) countAttempts() {
	for _, a := range r.Attempts {
		r.Turns += a.Turns
		r.UsageIncomplete = r.UsageIncomplete || a.UsageIncomplete
		for _, spend := range a.Spending {
			r.addSpend(spend)
		}
		for _, agent := range a.Agents {
			r.addAgent(agent)
		}
	}
}
