package board

import "github.com/tenon/tenon/event"

// Budget is the whole loop's, in US dollars.
func (b *Board) Budget() float64 {
	if b.Setup.DailyUSD > 0 {
		return b.Day.SpentBeforeUSD + b.Setup.DailyUSD
	}
	return budgetOf(b.Setup, b.lanes)
}

// Budget returns what a loop with that setup and those tasks may spend in all. One with no task yet has a task's budget for its planner.
func Budget(setup event.LoopSetup, tasks []event.Task) float64 {
	var b Board
	b.setTasks(tasks)
	return budgetOf(setup, b.lanes)
}

func budgetOf(setup event.LoopSetup, lanes []*Lane) float64 {
	if !setup.PerTask {
		return setup.MaxCostUSD
	}
	count := 0
	for _, l := range lanes {
		if !l.omitted() {
			count++
		}
	}
	usd := setup.MaxCostUSD * float64(max(1, count))
	if setup.CeilingUSD > 0 {
		return min(usd, setup.CeilingUSD)
	}
	return usd
}
