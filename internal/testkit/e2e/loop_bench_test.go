//go:build unix

package e2e

import (
	"fmt"
	"testing"
	"time"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// BenchmarkLanes works 16 disjoint tasks of ten turns and a review, at 2 seconds a reply, on one lane and on eight.
func BenchmarkLanes(b *testing.B) {
	const tasks, turns, thinking = 16, 10, 2 * time.Second
	for _, lanes := range []string{"8", "1"} {
		b.Run(lanes, func(b *testing.B) {
			var cpu time.Duration
			for b.Loop() {
				c := newCrew(newRepo(b, baseModule))
				var ids []string
				for i := range tasks {
					id := fmt.Sprint("part", i)
					script := []mt.Turn{bash(addPackage(id, i))}
					for step := range turns - 2 {
						script = append(script, bash(fmt.Sprintf("grep -c Value %s/*.go; echo %d", id, step)))
					}
					script, ids = append(script, mt.Say("Done."), verdict("approve")), append(ids, id)
					for step := range script {
						script[step].Delay = thinking
					}
					c.cast(c.authors, id, inTurn(script[:turns]...))
					c.cast(c.reviewers, id, inTurn(script[turns]))
				}
				p := c.command("loop", "--lanes", lanes, "--backlog", c.backlog(ids...)).startFor(time.Hour).exits(0)
				cpu += p.ProcessState.UserTime() + p.ProcessState.SystemTime()
			}
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}
