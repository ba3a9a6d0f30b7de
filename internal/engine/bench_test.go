package engine

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
)

// BenchmarkTurn measures the Next and Apply of a whole turn, as the mean of the ten that end a history of that length.
func BenchmarkTurn(b *testing.B) {
	const measured = 10
	plan, err := parseBlueprint(`
context.regions.conversation = { kind = "compacting", budget = "80%" }
[stages.work]
available_tools = ["bash"]
max_iterations = 9999
transitions.rest = { condition = "stuck", stuck_after_no_progress = 9999 }
[stages.rest]
`)
	if err != nil {
		b.Fatal(err)
	}
	for _, turns := range []int{30, 300} {
		b.Run(fmt.Sprint(turns), func(b *testing.B) {
			setup := usualSetup(plan)
			setup.MaxCostUSD = 1e6
			steps := append(slices.Repeat([]string{"call bash make", "result <1000>"}, turns), "say Over.")
			s := newSim(b, plan, setup, &script{t: b, steps: steps})
			s.drive()
			split := len(s.journal) - measured*len(s.journal)/turns
			for b.Loop() {
				b.StopTimer()
				state, err := Replay(s.journal[:split], ecosystem.IsCode)
				s.must(err)
				b.StartTimer()
				for _, e := range s.journal[split:] {
					state.Step(e)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*measured), "µs/turn")
		})
	}
}
