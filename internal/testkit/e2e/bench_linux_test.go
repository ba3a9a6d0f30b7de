package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const (
	benchTurns    = 50
	idle, writing = "true # %d", "echo %d > counter"
)

// BenchmarkOverhead measures whole processes from the server's side, with a model that answers at once.
// Each iteration has a new home, so tenon also makes its store. The first turn, which waits for the first
// checkpoint and the sandbox, is reported apart. The figures are medians.
func BenchmarkOverhead(b *testing.B) {
	b.Run("tenon", func(b *testing.B) { measure(b, small, mt.Anthropic, idle) })
	b.Run("tenon-responses", func(b *testing.B) { measure(b, small, mt.Responses, idle) })
	b.Run("tenon-chat", func(b *testing.B) { measure(b, small, mt.Chat, idle) })
	b.Run("tenon-changing-a-file", func(b *testing.B) { measure(b, small, mt.Anthropic, writing) })
}

// BenchmarkLargeRepository is the same among 100,000 files. Its iterations share one store.
func BenchmarkLargeRepository(b *testing.B) {
	r := repoOfFiles(b, 100_000)
	same := func(testing.TB) *rig { return r }
	b.Run("idle", func(b *testing.B) { measure(b, same, mt.Anthropic, idle) })
	b.Run("changing-a-file", func(b *testing.B) { measure(b, same, mt.Anthropic, writing) })
}

func repoOfFiles(t testing.TB, count int) *rig {
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("p%d/q%d/f%d.txt", i/5000, i/100%50, i%100)] = fmt.Sprintln("file", i)
	}
	return newRepo(t, files)
}

func small(t testing.TB) *rig { return newRepo(t, map[string]string{"README.md": "A project.\n"}) }

func measure(b *testing.B, project func(testing.TB) *rig, protocol mt.Protocol, command string) {
	figures := map[string][]float64{}
	for b.Loop() {
		r := project(b)
		var p *process
		var arrivals []time.Time
		started := make(chan struct{})
		server := r.serve(protocol, mt.Options{Discard: true}, func(req *mt.Request) mt.Turn {
			arrivals = append(arrivals, req.Received)
			switch n := len(arrivals); {
			case n == 1:
				figures["first-request-KB"] = append(figures["first-request-KB"], float64(len(req.Body))/1000)
			case n == benchTurns+1:
				<-started
				own, all := peakMiB(strconv.Itoa(p.Process.Pid))
				figures["own-MiB"], figures["MiB"] = append(figures["own-MiB"], own), append(figures["MiB"], all)
				return mt.Use("give_up", "reason", "measured")
			case n > benchTurns:
				return mt.Say("Done.")
			}
			return bash(fmt.Sprintf(command, len(arrivals)))
		})
		p = r.command("run", "Run the commands.")
		began := time.Now()
		p.start()
		close(started)
		_ = p.Wait()
		server.Close()
		if len(arrivals) <= benchTurns {
			b.Fatalf("only %d requests:\n%s", len(arrivals), tailOf(p.all()))
		}
		figures["start-ms"] = append(figures["start-ms"], arrivals[0].Sub(began).Seconds()*1000)
		figures["turn-ms"] = append(figures["turn-ms"], arrivals[benchTurns].Sub(arrivals[1]).Seconds()*1000/(benchTurns-1))
		figures["first-turn-ms"] = append(figures["first-turn-ms"], arrivals[1].Sub(arrivals[0]).Seconds()*1000)
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range figures {
		b.ReportMetric(median(values), unit)
	}
}

// peakMiB gives the peak resident memory of a process, and the sum with its descendants'. Pages that they share count in each.
func peakMiB(pid string) (own, total float64) {
	status, _ := os.ReadFile(filepath.Join("/proc", pid, "status"))
	var kib float64
	if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
		kib, _ = strconv.ParseFloat(strings.Fields(rest)[0], 64)
	}
	own, total = kib/1024, kib/1024
	lists, _ := filepath.Glob(filepath.Join("/proc", pid, "task", "*", "children"))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for _, child := range strings.Fields(string(children)) {
			_, theirs := peakMiB(child)
			total += theirs
		}
	}
	return own, total
}
