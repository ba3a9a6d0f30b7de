package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// ownCPU is the processor time that a process has used so far, without its children's.
func ownCPU(p *process) time.Duration {
	const scheduled = 2 // the kind of a process's clock, as clock_getcpuclockid makes it
	var used unix.Timespec
	if err := unix.ClockGettime(int32(^p.Process.Pid<<3|scheduled), &used); err != nil {
		p.rig.Error(err)
	}
	return time.Duration(used.Nano())
}

// BenchmarkDryRun forecasts a loop of 1,000 tasks on 50 lanes. Each task has 200 paths of its own.
func BenchmarkDryRun(b *testing.B) {
	var backlog strings.Builder
	for task := range 1000 {
		var paths []string
		for file := range 200 {
			paths = append(paths, fmt.Sprintf("src/p%d/F%d.go", task, file))
		}
		fmt.Fprintf(&backlog, "## t%d: Change part %[1]d\npaths: %s\n\nChange it.\n\n", task, strings.Join(paths, ", "))
	}
	r := small(b)
	file := r.outside("backlog.md", backlog.String())
	var used time.Duration
	for b.Loop() {
		p := r.tenon(0, "loop", "--dry-run", "--lanes", "50", "--backlog", file).says("t999")
		used += p.ProcessState.UserTime() + p.ProcessState.SystemTime()
	}
	b.ReportMetric(used.Seconds()/float64(b.N), "cpu-s")
}

// BenchmarkLongRun gives the processor time of tenon's own process for a turn, among the first and the last 250 of 2,000.
// Each turn changes a file and prints 500 bytes.
func BenchmarkLongRun(b *testing.B) {
	const turns, part = 2000, 250
	for b.Loop() {
		r := small(b)
		var p *process
		var used []time.Duration
		var sent []float64
		started := make(chan struct{})
		r.serve(mt.Anthropic, mt.Options{Discard: true}, func(req *mt.Request) mt.Turn {
			<-started
			if len(used) > turns || isSummary(req) {
				return mt.Say("Done.")
			}
			used = append(used, ownCPU(p))
			sent = append(sent, float64(len(req.Body))/1000)
			return countingTurn(len(used))
		})
		p = countingRun(r, turns).startFor(time.Hour)
		close(started)
		p.exits(0)
		first := (used[part] - used[0]).Seconds() * 1000 / part
		last := (used[turns] - used[turns-part]).Seconds() * 1000 / part
		for unit, value := range map[string]float64{
			"ns/op": 0, "first-cpu-ms/turn": first, "last-cpu-ms/turn": last, "last/first": last / first,
			"first-request-KB": median(sent[:part]), "last-request-KB": median(sent[turns-part:]),
		} {
			b.ReportMetric(value, unit)
		}
	}
}

// BenchmarkLongLoop works 30 and 300 tasks on three lanes. Each writes a note, and is proven and reviewed.
func BenchmarkLongLoop(b *testing.B) {
	for _, merge := range []string{"none", "local"} {
		for _, tasks := range []int{30, 300} {
			b.Run(fmt.Sprintf("merge-%s/%d", merge, tasks), func(b *testing.B) {
				for b.Loop() {
					c := newCrew(small(b))
					var notes []string
					for i := range tasks {
						notes = append(notes, note(c, fmt.Sprint("n", i)))
					}
					watchToItsEnd(b, c.command("loop", "--lanes", "3", "--merge", merge, "--check", "true", "--max-cost", "1000", "--backlog", c.backlog(notes...)))
				}
			})
		}
	}
}
