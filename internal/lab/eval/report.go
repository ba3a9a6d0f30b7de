package eval

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/report/prose"
)

// Outcome is how an attempt ended.
type Outcome string

// The outcomes.
const (
	// Solved means that the hidden tests pass, whatever the run said.
	Solved Outcome = "solved"
	// Claimed means that the run succeeded and the hidden tests do not pass.
	Claimed Outcome = "claimed_not_solved"
	// Failed means that the run failed and the hidden tests do not pass.
	Failed Outcome = "failed"
	// NotJudged says nothing of the agent: the provider, the machine, the task, the budget or a stop was in the way.
	NotJudged Outcome = "not_judged"
)

// Result is that of one attempt.
type Result struct {
	Task          string       `json:"task"`
	Configuration string       `json:"configuration"`
	Try           int          `json:"try"`
	Outcome       Outcome      `json:"outcome"`
	Reason        string       `json:"reason,omitempty"`
	Run           string       `json:"run,omitempty"`
	Status        event.Status `json:"status,omitempty"`
	// CostUSD is nil when it is not known.
	CostUSD *float64 `json:"cost_usd"`
	Seconds float64  `json:"seconds"`
}

// Score adds up a configuration's attempts. The cost and the time are those of all of them.
type Score struct {
	Configuration string   `json:"configuration"`
	Solved        int      `json:"solved"`
	Claimed       int      `json:"claimed_not_solved"`
	Failed        int      `json:"failed"`
	NotJudged     int      `json:"not_judged"`
	CostUSD       *float64 `json:"cost_usd"`
	Seconds       float64  `json:"seconds"`
}

// Report is what is known so far.
type Report struct {
	Plan Plan `json:"plan"`
	// Exposed is set when there was no sandbox to hide the tests.
	Exposed        bool     `json:"exposed,omitempty"`
	Configurations []Score  `json:"configurations"`
	Attempts       []Result `json:"attempts"`
}

// Report returns the scores and the results so far.
func (e *Eval) Report() Report {
	r := Report{Plan: e.Plan()}
	for _, c := range e.configs {
		score := Score{Configuration: c.name, CostUSD: new(0.0)}
		counts := map[Outcome]*int{Solved: &score.Solved, Claimed: &score.Claimed, Failed: &score.Failed}
		for _, a := range e.attempts {
			if a.config != c {
				continue
			}
			if count, judged := counts[a.Outcome]; judged {
				*count++
			} else {
				score.NotJudged++
			}
			score.CostUSD = event.AddCost(score.CostUSD, a.CostUSD)
			score.Seconds += a.Seconds
			r.Attempts = append(r.Attempts, a.Result)
		}
		r.Configurations = append(r.Configurations, score)
		r.Exposed = r.Exposed || c.Options.Settings.Sandbox.Off
	}
	return r
}

// Unjudged counts the attempts that have no verdict.
func (r Report) Unjudged() (n int) {
	for _, s := range r.Configurations {
		n += s.NotJudged
	}
	return n
}

// Print writes a row for each configuration.
func (r Report) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CONFIGURATION\tSOLVED\tCLAIMED, NOT SOLVED\tFAILED\tNOT JUDGED\tCOST\tPER SOLVED\tTIME")
	for _, s := range r.Configurations {
		each := "-"
		if s.Solved > 0 && s.CostUSD != nil {
			each = prose.Cost(new(*s.CostUSD / float64(s.Solved)))
		}
		fmt.Fprintf(table, "%s\t%d of %d\t%d\t%d\t%d\t%s\t%s\t%s\n", prose.Line(s.Configuration, 120), s.Solved, s.Solved+s.Claimed+s.Failed,
			s.Claimed, s.Failed, s.NotJudged, prose.Cost(s.CostUSD), each, prose.Seconds(s.Seconds))
	}
	if r.Exposed {
		fmt.Fprintln(table, "The sandbox was off, so the agents could read the hidden tests and the solutions.")
	}
	return table.Flush()
}
