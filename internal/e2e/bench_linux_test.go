package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	mt "github.com/tenon/tenon/internal/model/modeltest"
)

const benchTurns = 50

// agent starts a coding agent on the rig against the server.
type agent func(r *rig, server *mt.Server) *process

func tenonAgent(r *rig, _ *mt.Server) *process { return r.command("run", "Run the commands.") }

// piAgent is the peer, @mariozechner/pi-coding-agent, at the path in TENON_BENCH_PI.
func piAgent(r *rig, server *mt.Server) *process {
	r.outside(".pi/agent/models.json", fmt.Sprintf(
		`{"providers":{"mock":{"baseUrl":%q,"api":"openai-completions","apiKey":%q,"models":[{"id":"m"}]}}}`, server.BaseURL(mt.Chat), mt.Key))
	p := r.command("-p", "--mode", "json", "--provider", "mock", "--model", "m", "Run the commands.")
	p.Path, p.Args[0], p.Env = os.Getenv("TENON_BENCH_PI"), "pi", append(p.Env, "PI_OFFLINE=1")
	return p
}

// BenchmarkOverhead measures whole processes from the server's side, with a model that answers at once.
// Each iteration has a new home, so tenon also makes its store. The figures are medians.
func BenchmarkOverhead(b *testing.B) {
	idle, writing := "true # %d", "echo %d > counter"
	b.Run("tenon", func(b *testing.B) { measure(b, tenonAgent, mt.Anthropic, idle) })
	b.Run("tenon-responses", func(b *testing.B) { measure(b, tenonAgent, mt.Responses, idle) })
	b.Run("tenon-chat", func(b *testing.B) { measure(b, tenonAgent, mt.Chat, idle) })
	b.Run("tenon-changing-a-file", func(b *testing.B) { measure(b, tenonAgent, mt.Anthropic, writing) })
	b.Run("pi-chat", func(b *testing.B) {
		if os.Getenv("TENON_BENCH_PI") == "" {
			b.Skip("TENON_BENCH_PI is not set")
		}
		measure(b, piAgent, mt.Chat, idle)
	})
}

func measure(b *testing.B, start agent, protocol mt.Protocol, command string) {
	figures := map[string][]float64{}
	for b.Loop() {
		r := newRepo(b, cart)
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
				figures["MiB"] = append(figures["MiB"], peakMiB(strconv.Itoa(p.Process.Pid)))
				return mt.Use("give_up", "reason", "measured")
			case n > benchTurns:
				return mt.Say("Done.")
			}
			return bash(fmt.Sprintf(command, len(arrivals)))
		})
		p = start(r, server)
		began := time.Now()
		p.start()
		close(started)
		_ = p.Wait()
		server.Close()
		if len(arrivals) <= benchTurns {
			b.Fatalf("only %d requests:\n%s", len(arrivals), tailOf(p.all()))
		}
		figures["start-ms"] = append(figures["start-ms"], arrivals[0].Sub(began).Seconds()*1000)
		figures["turn-ms"] = append(figures["turn-ms"], arrivals[benchTurns].Sub(arrivals[0]).Seconds()*1000/benchTurns)
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range figures {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}

// peakMiB adds up the peak resident memory of a process and its descendants. Pages that they share count in each.
func peakMiB(pid string) float64 {
	status, _ := os.ReadFile(filepath.Join("/proc", pid, "status"))
	var kib float64
	if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
		kib, _ = strconv.ParseFloat(strings.Fields(rest)[0], 64)
	}
	total := kib / 1024
	lists, _ := filepath.Glob(filepath.Join("/proc", pid, "task", "*", "children"))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for _, child := range strings.Fields(string(children)) {
			total += peakMiB(child)
		}
	}
	return total
}
