package event

import (
	"slices"
	"time"
)

// Tally folds a run's events into its receipt. The zero value is ready to use.
type Tally struct {
	receipt Receipt
	changes ChangeSet
	// open is the request that has neither a reply nor a failure yet.
	open *ModelRequested
}

// Add takes the run's next event.
func (t *Tally) Add(e Event) {
	r := &t.receipt
	if _, resumed := e.Body.(*RunResumed); !resumed && !r.Updated.IsZero() {
		r.Seconds += max(0, e.Time.Sub(r.Updated).Seconds())
	}
	r.Updated = e.Time
	t.addLife(e)
	t.addWork(e)
}

func (t *Tally) addLife(e Event) {
	r := &t.receipt
	switch b := e.Body.(type) {
	case *RunStarted:
		r.Run, r.Task, r.Blueprint, r.Dir, r.Started = e.Run, b.Task, b.Blueprint, b.Dir, e.Time
		r.MaxCostUSD, r.Sandbox = b.Setup.MaxCostUSD, b.Setup.Sandbox
		t.become(Outcome{Status: Running})
	case *RunResumed:
		r.MaxCostUSD, r.Sandbox = b.Setup.MaxCostUSD, b.Setup.Sandbox
		t.loseRequest(e.Time)
		t.become(Outcome{Status: Running})
		if r.Question != nil {
			t.become(Outcome{Waiting, CauseQuestion, r.Question.Prompt})
		}
	case *RunWaiting:
		t.become(Outcome{Waiting, b.Cause, b.Reason})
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

func (t *Tally) become(o Outcome) {
	t.receipt.Status, t.receipt.Cause, t.receipt.Reason = o.Status, o.Cause, o.Reason
}

// loseRequest notes a request whose answer never came. It adds no cost, as it may not have been billed.
func (t *Tally) loseRequest(at time.Time) {
	if t.open != nil {
		t.charge(at, t.open.Model, t.open.Purpose, nil, new(float64))
		t.open = nil
	}
}

func (t *Tally) charge(at time.Time, model string, purpose Purpose, usage *Usage, cost *float64) {
	r, day := &t.receipt, at.UTC().Format(time.DateOnly)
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
	r := t.receipt
	r.Stages = append([]string{}, r.Stages...)
	r.Spending = append([]Spend{}, r.Spending...)
	r.Flags = slices.Clone(r.Flags)
	r.Files = t.changes.Paths()
	r.CostUSD = new(float64)
	for _, s := range r.Spending {
		r.Usage = r.Usage.Add(s.Usage)
		r.CostUSD = AddCost(r.CostUSD, s.CostUSD)
	}
	return r
}

// Preview returns the receipt as it will be once e is added, for an event that carries it.
func (t *Tally) Preview(e Event) Receipt {
	next := Tally{receipt: t.receipt, changes: t.changes, open: t.open}
	next.receipt.Spending = slices.Clone(t.receipt.Spending)
	next.Add(e)
	return next.Receipt()
}
