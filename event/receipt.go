package event

import (
	"slices"
	"time"
)

// Receipt is what a run did and what it cost.
type Receipt struct {
	Run    string `json:"run"`
	Status Status `json:"status"`
	Cause  Cause  `json:"cause,omitempty"`
	Reason string `json:"reason"`
	// Summary is the model's last final text. It is a claim, not evidence.
	Summary string `json:"summary"`
	// Output is the newest answer that a stage submitted, and a claim too.
	Output *Output `json:"output,omitempty"`
	// Contradicted is set when the proof does not bear the summary out.
	Contradicted bool `json:"contradicted,omitempty"`
	// Stages lists every visit in order.
	Stages []string `json:"stages"`
	// Workers are the items of fan-outs that have ended, without their answers.
	Workers []WorkerEnded `json:"workers,omitempty"`
	// Attempts are those of --attempts. Once they are ranked the best is first, and WhyBest says why.
	Attempts []Attempt `json:"attempts,omitempty"`
	WhyBest  string    `json:"why_best,omitempty"`
	// Escalation is set once the model of --escalate has taken over.
	Escalation *Escalation `json:"escalation,omitempty"`
	// Files differ from the run's start, going by git trees.
	Files []string `json:"files"`
	// ChangedByOthers are the files that someone else changed meanwhile. Those changes are not the run's, except in the
	// files of Mixed, where they cannot be parted from its own.
	ChangedByOthers []string `json:"changed_by_others,omitempty"`
	Mixed           []string `json:"mixed,omitempty"`
	// Proof and Review are the newest, and nil until there is one. Each names the tree that it is about.
	Proof  *Proof    `json:"proof"`
	Review *Review   `json:"review"`
	Flags  []Flagged `json:"flags,omitempty"`
	Usage  Usage     `json:"usage"`
	// UsageIncomplete is set when an agent CLI was killed, or is still at work, and may have used more than Usage says.
	UsageIncomplete bool `json:"usage_incomplete,omitempty"`
	// CostUSD is nil when the price or the usage of any reply is not known.
	CostUSD    *float64 `json:"cost_usd"`
	MaxCostUSD float64  `json:"max_cost_usd"`
	Spending   []Spend  `json:"spending"`
	// Agents are the CLIs that were started, and CostNote says what that means for the budget.
	Agents   []AgentInfo `json:"agents,omitempty"`
	CostNote string      `json:"cost_note,omitempty"`
	Sandbox  string      `json:"sandbox"`
	// SandboxGaps say what the sandbox could not enforce.
	SandboxGaps []string  `json:"sandbox_gaps,omitempty"`
	Worktree    *Worktree `json:"worktree,omitempty"`
	// Loop and Lane name the loop and the task that the run belongs to.
	Loop string `json:"loop,omitempty"`
	Lane string `json:"lane,omitempty"`
	// Issue is the number of the GitHub issue that the task was fetched from.
	Issue int `json:"issue,omitempty"`
	// Plan is a planner's answer, and Decisions are those that an author filed.
	Plan      []Task     `json:"plan,omitempty"`
	Decisions []Decision `json:"decisions,omitempty"`
	// NotRestorable names the ignored files and folders that were too large to save for an undo.
	NotRestorable []string `json:"not_restorable,omitempty"`
	// Undone is set while the newest change to the files is an undo's.
	Undone bool `json:"undone,omitempty"`
	// Question is what a waiting run needs answered.
	Question *QuestionAsked `json:"question,omitempty"`
	// Due is when a server goes on with a waiting run by itself.
	Due time.Time `json:"due,omitzero"`

	Task      string    `json:"task"`
	Blueprint string    `json:"blueprint"`
	Dir       string    `json:"dir"`
	BaseTree  string    `json:"base_tree,omitempty"`
	Tree      string    `json:"tree,omitempty"`
	Turns     int       `json:"turns"`
	Started   time.Time `json:"started"`
	Updated   time.Time `json:"updated"`
	// Seconds is the time spent running; time at rest between an end and a resume is left out.
	Seconds float64 `json:"seconds"`
}

// Spend adds up the calls of one day (UTC), model and purpose.
type Spend struct {
	Day     string  `json:"day"`
	Model   string  `json:"model"`
	Purpose Purpose `json:"purpose"`
	Calls   int     `json:"calls"`
	Usage   Usage   `json:"usage"`
	// CostUSD is nil when the cost of any of the replies is not known.
	CostUSD *float64 `json:"cost_usd"`
	// AssumedUSD takes its place then: the costs that are known, and what the other calls counted against the budget.
	AssumedUSD float64 `json:"assumed_usd,omitempty"`
	// Unmetered counts calls that may have been billed but reported no usage, such as those cut off by a crash.
	Unmetered int `json:"unmetered,omitempty"`
}

// Counted returns the cost, or what was assumed in its place.
func (s Spend) Counted() float64 {
	if s.CostUSD == nil {
		return s.AssumedUSD
	}
	return *s.CostUSD
}

// addSpend adds to the spending of the same day, model and purpose.
func (r *Receipt) addSpend(more Spend) {
	i := slices.IndexFunc(r.Spending, func(s Spend) bool { return s.Day == more.Day && s.Model == more.Model && s.Purpose == more.Purpose })
	if i < 0 {
		i = len(r.Spending)
		r.Spending = append(r.Spending, Spend{Day: more.Day, Model: more.Model, Purpose: more.Purpose, CostUSD: new(float64)})
	}
	s := &r.Spending[i]
	counted := s.Counted() + more.Counted()
	s.CostUSD = AddCost(s.CostUSD, more.CostUSD)
	if s.CostUSD == nil {
		s.AssumedUSD = counted
	}
	s.Calls += more.Calls
	s.Unmetered += more.Unmetered
	s.Usage = s.Usage.Add(more.Usage)
}

// Resumable reports whether the run has work left that a plain resume would go on with.
func (r Receipt) Resumable() bool {
	switch r.Status {
	case Waiting, Interrupted, Stopped:
		return true
	case Failed:
		switch r.Cause {
		case CauseBudget, CauseTokens, CauseTimeout, CauseError, CauseWorkspace, CauseProof, CauseCommit, CauseOutage, CauseEnvironment:
			return true
		}
	}
	return false
}

// Counted returns what the run's calls count against its budget: their costs, and what was assumed for those that are not known.
func (r Receipt) Counted() (usd float64) {
	for _, s := range r.Spending {
		usd += s.Counted()
	}
	return usd
}

// ProofOutdated reports whether the files have changed since the newest proof.
func (r Receipt) ProofOutdated() bool { return r.Proof != nil && r.Proof.Tree != r.Tree }

// ReviewOutdated reports whether the files have changed since the newest review.
func (r Receipt) ReviewOutdated() bool { return r.Review != nil && r.Review.Tree != r.Tree }

// AddCost adds two costs, of which either may be unknown.
func AddCost(a, b *float64) *float64 {
	if a == nil || b == nil {
		return nil
	}
	sum := *a + *b
	return &sum
}
