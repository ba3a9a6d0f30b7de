//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// longRun serves a real run whose one turn of work, with 1 kB of output, is stored again and again.
func longRun(t testing.TB, size int) (a *api, id string) {
	r := newRepo(t, cart)
	r.model(saying(strings.Repeat("Some thought about `Total`. ", 5), bash("seq -f 'line %g of the log of a test' 40")), fixCart, mt.Say("Done."))
	a = r.serving()
	events := a.follow("/v1/runs/"+a.submit("Fix Total."), 0, nil)
	isRequest := func(e event.Event) bool { return e.Body.Type() == "model.requested" }
	start := slices.IndexFunc(events, isRequest)
	turn := events[start : start+1+slices.IndexFunc(events[start+1:], isRequest)]
	copies := (size - len(events) + len(turn) - 1) / len(turn)
	return a, r.storeRun(fmt.Sprint("A run of ", size), slices.Concat(events[:start], slices.Repeat(turn, copies), events[start:]))
}

func TestThePageDrawsOnlyTheEndOfALongRun(t *testing.T) {
	t.Parallel()
	a, id := longRun(t, 10_000)
	a.browse(a.url, "open.mjs", id)
}

func (a *api) cpuMilliseconds() (used float64) {
	_, rest, _ := strings.Cut(a.try("GET", "/metrics", "").body, "\nprocess_cpu_seconds_total ")
	_, err := fmt.Sscan(rest, &used)
	a.must(err)
	return 1000 * used
}

// BenchmarkOpenLongRun times a run of 10,000 events in a new browser, from the navigation until its last step and its graph are painted.
func BenchmarkOpenLongRun(b *testing.B) {
	a, id := longRun(b, 10_000)
	var times []float64
	pageCPU, serverCPU := 0.0, -a.cpuMilliseconds()
	for b.Loop() {
		var wall, cpu float64
		_, err := fmt.Sscan(a.browse(a.url, "open.mjs", id), &wall, &cpu)
		a.must(err)
		times, pageCPU = append(times, wall), pageCPU+cpu
	}
	b.ReportMetric(pageCPU/float64(b.N), "page-cpu-ms")
	b.ReportMetric((serverCPU+a.cpuMilliseconds())/float64(b.N), "server-cpu-ms")
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2], "median-ms")
	b.ReportMetric(times[len(times)-1], "worst-ms")
}
