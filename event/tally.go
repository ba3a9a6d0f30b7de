package event

import (
	"cmp"
	"slices"
	"time"
)

// Tally folds a run's events into its receipt. The zero value is ready to use.
type Tally struct {
	receipt Receipt
	changes ChangeSet
	// open is the request that has neither a reply nor a failure yet.
	open *ModelRequested
	// invocation is the agent CLI that has been asked for and has not ended.
	invocation   *AgentRequested
	savedIgnored bool
	delegated    []workerRequest
	// resting is set from an end or a wait until the run goes on. An undo in between is not time spent running.
	resting bool
}

// Add takes the run's next event.
func (t *Tally) Add(e Event) {
	r := &t.receipt
	if t.wasRunning(e.Body) && !r.Updated.IsZero() {
		r.Seconds += max(0, e.Time.Sub(r.Updated).Seconds())
	}
	r.Updated = e.Time
	t.addLife(e)
	if !t.addInvocation(e) {
		t.addWork(e)
	}
	t.addWorkers(e)
	t.addEvidence(e.Body)
}

// wasRunning reports whether the time since the last event was the run's.
func (t *Tally) wasRunning(next Body) bool {
	rested := t.resting
	switch next.(type) {
	case *RunEnded, *RunWaiting, *RunQueued:
		t.resting = true
		return !rested
	case *Checkpoint, *IgnoredSaved:
		return !rested
	}
	t.resting = false
	_, resumed := next.(*RunResumed)
	return !resumed
}

func (t *Tally) addEvidence(body Body) {
	r := &t.receipt
	switch b := body.(type) {
	case *ProofStarted:
		r.Summary = cmp.Or(b.Claim, r.Summary)
	case *ProofFinished:
		r.Proof = &b.Proof
	case *FindingAccepted:
		if r.Proof != nil {
			proof := *r.Proof
			proof.Findings = slices.Clone(proof.Findings)
			proof.Accept(b.ID, b.Acceptance)
			r.Proof = &proof
		}
	case *ReviewFinished:
		r.Review = &b.Review
	case *PlanGiven:
		r.Plan = b.Tasks
	case *DecisionFiled:
		r.Decisions = append(slices.Clip(r.Decisions), b.Decision)
	case *Committed:
		if r.Worktree != nil {
			tree := *r.Worktree
			tree.Commit = b.Commit
			r.Worktree = &tree
		}
	case *IgnoredSaved:
		if !t.savedIgnored {
			t.savedIgnored = true
			r.NotRestorable = b.Unsaved
		}
	}
}

func (t *Tally) addLife(e Event) {
	r := &t.receipt
	switch b := e.Body.(type) {
	case *RunStarted:
		r.Run = e.Run
		r.Task = b.Task
		r.Blueprint = b.Blueprint
		r.Dir = b.Dir
		r.Started = e.Time
		r.Worktree = b.Worktree
		if b.Lane != nil {
			r.Loop = b.Lane.Loop
			r.Lane = b.Lane.Task
		}
		t.setUp(b.Setup)
		t.become(Outcome{Status: Running})
	case *RunResumed:
		t.setUp(b.Setup)
		t.loseRequest(e.Time)
		t.become(Outcome{Status: Running})
		if r.Question != nil {
			t.become(Outcome{Waiting, CauseQuestion, r.Question.Prompt})
		}
	case *RunMoved:
		r.Dir = b.Dir
		r.Worktree = &b.Worktree
	case *RunWaiting:
		t.become(Outcome{Waiting, b.Cause, b.Reason})
		r.Due = b.Due
	case *RunQueued:
		t.loseRequest(e.Time)
		t.become(Outcome{Running, CauseQueued, "it waits for a free place on the server"})
	case *RunEnded:
		t.loseRequest(e.Time)
		t.become(b.Outcome)
	case *QuestionAsked:
		r.Question = b
		t.become(Outcome{Waiting, CauseQuestion, b.Prompt})
	case *QuestionAnswered:
		r.Question = nil
		t.become(Outcome{Status: Running})
	case *WaitStarted:
		if b.Fault == FaultQuota {
			t.become(Outcome{Waiting, CauseQuota, "out of quota; the next try is at " + b.Until.UTC().Format("2006-01-02 15:04 UTC")})
		}
	case *WaitEnded:
		t.become(Outcome{Status: Running})
	}
}

func (t *Tally) addWork(e Event) {
	r := &t.receipt
	switch b := e.Body.(type) {
	case *StageEntered:
		r.Stages = append(r.Stages, b.Stage)
	case *StageEnded:
		if b.Text != "" {
			r.Summary = b.Text
		}
	case *ToolFinished:
		r.Output = cmp.Or(b.Output, r.Output)
	case *Flagged:
		if !slices.Contains(r.Flags, *b) {
			r.Flags = append(r.Flags, *b)
		}
	case *Checkpoint:
		if r.BaseTree == "" {
			r.BaseTree = b.Tree
		}
		r.Tree = b.Tree
		t.changes.Add(b)
		r.Undone = b.Undo || r.Undone && (b.Outside || len(b.Changes) == 0)
	case *ModelRequested:
		t.open = b
	case *ModelReplied:
		t.open = nil
		t.charge(e.Time, b.Model, b.Purpose, b.Usage, b.CostUSD)
		if b.Purpose == ForWork {
			r.Turns++
		}
	case *ModelFailed:
		if b.Unmetered {
			t.loseRequest(e.Time)
		} else if b.Usage != nil {
			t.charge(e.Time, b.Model, b.Purpose, b.Usage, b.CostUSD)
		}
		t.open = nil
	}
}

// setUp keeps "off" once any stretch of the run was unconfined.
func (t *Tally) setUp(s Setup) {
	r := &t.receipt
	r.MaxCostUSD = s.MaxCostUSD
	if r.Sandbox != "off" {
		r.Sandbox = s.Sandbox
		r.SandboxGaps = s.SandboxGaps
	}
}

func (t *Tally) become(o Outcome) {
	t.receipt.Status = o.Status
	t.receipt.Cause = o.Cause
	t.receipt.Reason = o.Reason
	t.receipt.Due = time.Time{}
}

// loseRequest notes a request whose answer never came. It adds no cost, as it may not have been billed.
func (t *Tally) loseRequest(at time.Time) {
	t.loseInvocation(at)
	if t.open != nil {
		t.charge(at, t.open.Model, t.open.Purpose, nil, new(float64))
		t.open = nil
	}
}

func (t *Tally) charge(at time.Time, model string, purpose Purpose, usage *Usage, cost *float64) {
	r := &t.receipt
	day := at.UTC().Format(time.DateOnly)
	i := slices.IndexFunc(r.Spending, func(s Spend) bool { return s.Day == day && s.Model == model && s.Purpose == purpose })
	if i < 0 {
		i = len(r.Spending)
		r.Spending = append(r.Spending, Spend{Day: day, Model: model, Purpose: purpose, CostUSD: new(float64)})
	}
	s := &r.Spending[i]
	s.Calls++
	s.CostUSD = AddCost(s.CostUSD, cost)
	if usage == nil {
		s.Unmetered++
		return
	}
	s.Usage = s.Usage.Add(*usage)
}

// Receipt returns the receipt so far.
func (t *Tally) Receipt() Receipt {
	sofar := *t
	sofar.receipt.Spending = append([]Spend{}, t.receipt.Spending...)
	sofar.loseInvocation(t.receipt.Updated)
	r := sofar.receipt
	r.UsageIncomplete = r.UsageIncomplete || sofar.invocation != nil
	r.Stages = append([]string{}, r.Stages...)
	r.Agents = slices.Clone(r.Agents)
	r.Flags = slices.Clone(r.Flags)
	r.Files = t.changes.Paths()
	r.Contradicted = r.Summary != "" && r.Proof != nil && len(r.Proof.Blocking()) > 0
	r.CostUSD = new(float64)
	for _, s := range r.Spending {
		r.Usage = r.Usage.Add(s.Usage)
		r.CostUSD = AddCost(r.CostUSD, s.CostUSD)
	}
	return r
}

// Preview returns the receipt as it will be once e is added, for an event that carries it.
func (t *Tally) Preview(e Event) Receipt {
	next := *t
	next.receipt.Spending = slices.Clone(t.receipt.Spending)
	next.Add(e)
	return next.Receipt()
}
