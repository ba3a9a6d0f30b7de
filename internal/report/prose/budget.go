package prose

import (
	"fmt"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/price"
)

// LoopLimit words a loop's budget, with the ceiling that more tasks could raise it to.
func LoopLimit(budget, ceiling float64) string {
	if budget < ceiling {
		return fmt.Sprintf("%s (at most %s if tasks are added)", price.Format(budget), price.Format(ceiling))
	}
	return price.Format(budget)
}

// Limit words the budget of the run or the loop that an event starts or resumes. It is empty for any other event.
func Limit(e event.Event) string {
	switch b := e.Body.(type) {
	case *event.RunStarted:
		return price.Format(b.Setup.MaxCostUSD)
	case *event.RunResumed:
		return price.Format(b.Setup.MaxCostUSD)
	case *event.LoopStarted:
		return limitOfLoop(b.Setup)
	case *event.LoopResumed:
		return limitOfLoop(b.Setup)
	}
	return ""
}

func limitOfLoop(s event.LoopSetup) string {
	switch {
	case s.DailyUSD > 0:
		return price.Format(s.DailyUSD) + " a day"
	case !s.PerTask:
		return price.Format(s.MaxCostUSD)
	case s.BudgetUSD == 0: // an earlier release stored no total
		return price.Format(s.MaxCostUSD) + " a task"
	}
	return LoopLimit(s.BudgetUSD, s.CeilingUSD)
}

// loopCost words what a loop has spent of its budget.
func loopCost(r event.LoopReport) string {
	switch budget := price.Format(r.MaxCostUSD); {
	case r.DailyUSD > 0:
		return Cost(r.CostUSD) + " in all, limit " + price.Format(r.DailyUSD) + " a day"
	case r.CostUSD != nil:
		return price.Format(*r.CostUSD) + " of " + budget
	case r.AssumedUSD > 0:
		return fmt.Sprintf("cost unknown, counted as %s of %s", price.Format(r.AssumedUSD), budget)
	default:
		return "cost unknown, limit " + budget
	}
}

// unpricedWarning says what limits a model that has no known price. assumed is set if it is budgeted all the same,
// at the rates of the model that like names, if any.
func unpricedWarning(model, like string, assumed bool) string {
	if assumed && like != "" {
		return model + " has no known price, so the budget counts the cost that is reported, or else the rates of " + like + "."
	}
	if assumed {
		return model + " has no known price, so the budget counts the cost that is reported, or else the dearest known rates."
	}
	return model + " has no known price, so --max-tokens limits it, and --max-cost only if its server reports a cost."
}

// assumedNote says how much of the budget is used when some of that is assumed. Otherwise it is empty.
func assumedNote(r event.Receipt) string {
	var assumed float64
	for _, s := range r.Spending {
		assumed += s.AssumedUSD
	}
	if assumed == 0 {
		return ""
	}
	return fmt.Sprintf("; counted as %s of %s", price.Format(r.Counted()), price.Format(r.MaxCostUSD))
}
