package loop

import (
	"fmt"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/run"
)

func TestTheBudgetOfAPlannedLoopAcrossAResume(t *testing.T) {
	usual := run.Options{Settings: config.Settings{MaxCost: 10}}
	dearRuns := run.Options{Settings: config.Settings{MaxCost: 250}}
	given := run.Options{Settings: config.Settings{MaxCost: 700, Overrides: map[string]string{"max_cost": "700"}}}
	for name, c := range map[string]struct {
		started event.LoopSetup
		resumed run.Options
		tasks   int
		want    [3]float64 // at the start, with the plan, and after the resume
	}{
		"few tasks":              {setupOf(usual, 0, false), usual, 3, [3]float64{10, 30, 30}},
		"many tasks":             {setupOf(usual, 0, false), usual, 300, [3]float64{10, 100, 100}},
		"raised by the user":     {setupOf(usual, 0, false), given, 300, [3]float64{10, 100, 700}},
		"a run may cost more":    {setupOf(dearRuns, 0, false), dearRuns, 300, [3]float64{250, 250, 250}},
		"a setting raised since": {setupOf(usual, 0, false), dearRuns, 300, [3]float64{10, 100, 100}},
		"a lower ceiling":        {setupOf(usual, 45, false), usual, 300, [3]float64{10, 45, 45}},
		"stored by a release":    {event.LoopSetup{MaxCostUSD: 10, PerTask: true}, usual, 300, [3]float64{10, 3000, 100}},
	} {
		plan := &event.LoopPlanned{Tasks: []event.Task{{ID: "done", Done: true}}}
		for i := range c.tasks {
			plan.Tasks = append(plan.Tasks, event.Task{ID: fmt.Sprint(i)})
		}
		var got [3]float64
		b := board.New("loop-test")
		b.Apply(event.Event{Body: &event.LoopStarted{Goal: "Build it.", Setup: c.started}})
		got[0] = b.Budget()
		b.Apply(event.Event{Body: plan})
		got[1] = b.Budget()
		b.Apply(event.Event{Body: &event.LoopResumed{Setup: resumedSetup(b, c.resumed)}})
		got[2] = b.Budget()
		if got != c.want || b.Setup.BudgetUSD != got[2] {
			t.Errorf("%s: got %v, shown as %v; want %v", name, got, b.Setup.BudgetUSD, c.want)
		}
	}
}
