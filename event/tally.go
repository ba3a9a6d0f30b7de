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
	outside outsideChanges
	// open is the request that has neither a reply nor a failure yet.
	open *ModelRequested
	// invocation is the agent CLI that has been asked for and has not ended.
	invocation     *AgentRequested
	savedIgnored   bool
	workerRequests []workerRequest
	// resting is set from an end or a wait until the run goes on. An undo in between is not time spent running.
	resting bool
}

// Add takes the run's next event.
func (t *Tally) Add(e Event) {
	r := &t.receipt
	wasRunning := t.trackRest(e.Body)
	if wasRunning && !r.Updated.IsZero() {
		r.Seconds += max(0, e.Time.Sub(r.Updated).Seconds())
	}
	r.Updated = e.Time
	t.addStatus(e)
	counted := t.addInvocation(e)
	if !counted {
		t.addWork(e)
	}
	t.addWorkers(e)
	t.addAttempts(e.Body)
	t.addEvidence(e.Body)
}

// trackRest notes whether the next event leaves the run at rest, and reports whether it was running until that event.
func (t *Tally) trackRest(next Body) bool {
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

// addEvidence takes the events that say what the run showed and delivered: proofs, reviews, plans and commits.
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
		for _, path := range b.Changed {
			t.outside.note(path, false)
		}
	}
}

// addStatus takes the events that start, pause, resume and end the run.
func (t *Tally) addStatus(e Event) {
	r := &t.receipt
	switch b := e.Body.(type) {
	case *RunStarted:
		r.Run = e.Run
		r.Task = b.Task
		r.Issue = b.Issue
		r.Blueprint = b.Blueprint
		r.Dir = b.Dir
		r.Started = e.Time
		r.Worktree = b.Worktree
		if b.Lane != nil {
			r.Loop = b.Lane.Loop
			r.Lane = b.Lane.Task
		}
		t.applySetup(b.Setup)
		t.setStatus(Outcome{Status: Running})
	case *RunResumed:
		t.applySetup(b.Setup)
		t.countLostRequest(e.Time)
		t.setStatus(Outcome{Status: Running})
		if r.Question != nil {
			t.setStatus(Outcome{Waiting, CauseQuestion, r.Question.Prompt})
		}
	case *RunMoved:
		r.Dir = b.Dir
		r.Worktree = &b.Worktree
	case *RunWaiting:
		t.setStatus(Outcome{Waiting, b.Cause, b.Reason})
		r.Due = b.Due
	case *RunQueued:
		t.countLostRequest(e.Time)
		t.setStatus(Outcome{Running, CauseQueued, "it waits for a free place on the server"})
	case *RunEnded:
		t.countLostRequest(e.Time)
		t.setStatus(b.Outcome)
	case *QuestionAsked:
		r.Question = b
		t.setStatus(Outcome{Waiting, CauseQuestion, b.Prompt})
	case *QuestionAnswered:
		r.Question = nil
		t.setStatus(Outcome{Status: Running})
	case *WaitStarted:
		if b.Fault == FaultQuota {
			t.setStatus(Outcome{Waiting, CauseQuota, "out of quota; the next try is at " + b.Until.UTC().Format("2006-01-02 15:04 UTC")})
		}
	case *WaitEnded:
		t.setStatus(Outcome{Status: Running})
	}
}

// addWork takes the events of stages, tools, files and model requests.
func (t *Tally) addWork(e Event) {
	r := &t.receipt
	switch b := e.Body.(type) {
	case *StageEntered:
		r.Stages = append(r.Stages, b.Stage)
	case *Escalated:
		r.Escalation = &b.Escalation
	case *RunResumed:
		r.Escalation = r.Escalation.resumedWith(b.Setup)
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
		r.BaseTree = cmp.Or(b.Base, r.BaseTree, b.Tree)
		r.Tree = b.Tree
		t.changes.Add(b)
		t.outside.addCheckpoint(b)
		changedByRun := !b.Outside && len(b.Changes) > 0
		r.Undone = b.Undo || (r.Undone && !changedByRun)
	case *ModelRequested:
		t.open = b
	case *ModelReplied:
		t.open = nil
		t.charge(e.Time, b.Model, b.Purpose, b.Usage, b.CostUSD, b.AssumedUSD)
		if b.Purpose == ForWork {
			r.Turns++
		}
	case *ModelFailed:
		if b.Unmetered {
			t.countLostRequest(e.Time)
		} else if b.Usage != nil {
			t.charge(e.Time, b.Model, b.Purpose, b.Usage, b.CostUSD, b.AssumedUSD)
		}
		t.open = nil
	}
}

// applySetup records the budget and the sandbox. The sandbox stays "off" once any stretch of the run was unconfined.
func (t *Tally) applySetup(s Setup) {
	r := &t.receipt
	r.MaxCostUSD = s.MaxCostUSD
	if r.Sandbox != "off" {
		r.Sandbox = s.Sandbox
		r.SandboxGaps = s.SandboxGaps
	}
}

func (t *Tally) setStatus(o Outcome) {
	t.receipt.Status = o.Status
	t.receipt.Cause = o.Cause
	t.receipt.Reason = o.Reason
	t.receipt.Due = time.Time{}
}

// countLostRequest notes a request whose answer never came. It adds no cost, as it may not have been billed.
func (t *Tally) countLostRequest(at time.Time) {
	t.countLostInvocation(at)
	if t.open != nil {
		t.charge(at, t.open.Model, t.open.Purpose, nil, new(float64), 0)
		t.open = nil
	}
}

// charge adds one call to the spending of its day, model and purpose. A nil usage or cost is one that is not known.
func (t *Tally) charge(at time.Time, model string, purpose Purpose, usage *Usage, cost *float64, assumed float64) {
	call := Spend{Day: at.UTC().Format(time.DateOnly), Model: model, Purpose: purpose, Calls: 1, CostUSD: cost, AssumedUSD: assumed}
	if usage == nil {
		call.Unmetered = 1
	} else {
		call.Usage = *usage
	}
	t.receipt.addSpend(call)
}

// Receipt returns the receipt so far.
func (t *Tally) Receipt() Receipt {
	snapshot := *t
	snapshot.receipt.Spending = append([]Spend{}, t.receipt.Spending...)
	snapshot.countLostInvocation(t.receipt.Updated)
	r := snapshot.receipt
	r.UsageIncomplete = r.UsageIncomplete || snapshot.invocation != nil
	r.Stages = append([]string{}, r.Stages...)
	r.Agents = slices.Clone(r.Agents)
	r.countAttempts()
	r.Flags = slices.Clone(r.Flags)
	r.Files = t.changes.Paths()
	r.ChangedByOthers, r.Mixed = t.outside.paths(r.Files)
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
