package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// BenchmarkWaitingRuns fills a server with runs. Each has run a command that printed 20 KB, and waits for the answer to the
// request that carries it. Memory is the server's whole resident set, divided by the runs. Processor time counts its
// children's too, and is given for the first and the last tenth of the runs, which are alike if admission is linear.
func BenchmarkWaitingRuns(b *testing.B) {
	for _, runs := range []int{500, 5000} {
		b.Run(fmt.Sprint(runs), func(b *testing.B) {
			for b.Loop() {
				measureWaiting(b, runs)
			}
		})
	}
}

func measureWaiting(b *testing.B, runs int) {
	c := newCrowd(b, runs)
	defer c.kill()
	idle, began := usageOf(c.process), time.Now()
	c.admit(runs / 10)
	early := usageOf(c.process)
	c.admit(runs - 2*(runs/10))
	late := usageOf(c.process)
	c.admit(runs / 10)
	took := time.Since(began)
	c.eventually("no run has a process", func() bool { return childrenOf(c.process) == "" })
	full := usageOf(c.process)
	contains(b, c.call(http.StatusOK, "GET", "/metrics", ""), fmt.Sprintf("tenon_runs_active %d\n", runs))
	equal(b, "requests that were held", int(c.held.Load()), runs)
	each := func(total float64) float64 { return total / float64(runs) }
	for unit, value := range map[string]float64{
		"ns/op": 0, "MB/run": each(full.resident / 1e6), "peak-MB/run": each(full.peak / 1e6), "idle-MB": idle.resident / 1e6,
		"live-heap-MB/run": each(c.liveHeap() / 1e6), "descriptors/run": each(float64(full.descriptors)),
		"inotify-instances": float64(full.inotify), "threads": full.threads, "children": float64(strings.Count(childrenOf(c.process), "\n")),
		"admit-s": took.Seconds(), "first-cpu-ms/run": each(early.cpuMS-idle.cpuMS) * 10, "last-cpu-ms/run": each(full.cpuMS-late.cpuMS) * 10,
	} {
		b.ReportMetric(value, unit)
	}
}

func TestAWaitingRunHoldsThreeDescriptors(t *testing.T) {
	t.Parallel()
	const runs, more = 66, 6
	c := newCrowd(t, runs+more)
	held := func(count int) usage {
		c.admit(count)
		c.client.CloseIdleConnections()
		c.eventually("no run has a process", func() bool { return childrenOf(c.process) == "" })
		return usageOf(c.process)
	}
	before, after := held(runs), held(more)
	equal(t, "inotify instances", after.inotify, 32)
	// They are its lock, that of its temp folder, and its connection.
	equal(t, "descriptors for each", (after.descriptors-before.descriptors+more/2)/more, 3)
}

// crowd is a server whose model never answers a run's second request.
type crowd struct {
	*api
	admitted int
	held     atomic.Int64
}

func newCrowd(t testing.TB, places int) *crowd {
	var notes strings.Builder
	for line := 0; notes.Len() < 20_000; line++ {
		fmt.Fprintf(&notes, "Line %d of the notes, which the model reads before it thinks for a long time.\n", line)
	}
	r, c := newRepo(t, map[string]string{"notes.txt": notes.String()}), &crowd{}
	r.env, r.serverLife = append(r.env, "TMPDIR="+shortTempDir(r)), time.Duration(places)*time.Second
	r.serve(mt.Anthropic, mt.Options{Discard: true}, func(req *mt.Request) mt.Turn {
		if len(req.Calls()) == 0 {
			return mt.Turn{Calls: append(bash("head -c 10000 notes.txt").Calls, bash("tail -c +10001 notes.txt").Calls...)}
		}
		if results := req.LastResults(); len(results[0].Text)+len(results[1].Text) < notes.Len()-2 {
			t.Errorf("the history lacks the notes: %.300v", results)
		}
		c.held.Add(1)
		return mt.Turn{Text: "Done.", Delay: 24 * time.Hour}
	})
	c.api = r.serving("--max-runs", fmt.Sprint(places), "--idle-timeout", "24h", "--max-rate", "100000")
	return c
}

// shortTempDir is short enough for sandboxes to keep their folders in it.
func shortTempDir(r *rig) string {
	dir, err := os.MkdirTemp("/tmp", "t")
	r.must(err)
	r.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// admit returns once that many more runs wait for the model.
func (c *crowd) admit(count int) {
	const clients = 4
	var all sync.WaitGroup
	var taken atomic.Int64
	for range clients {
		all.Go(func() {
			for taken.Add(1) <= int64(count) && !c.Failed() {
				if got := c.try("POST", "/v1/runs", object("task", "Read the notes.")); got.code != http.StatusAccepted {
					c.Errorf("a run was refused: %d %s", got.code, got.body)
				}
			}
		})
	}
	all.Wait()
	c.admitted += count
	c.eventually("all wait for the model", func() bool { return c.Failed() || int(c.held.Load()) >= c.admitted })
	if c.Failed() {
		c.Fatal(tailOf(c.process.all()))
	}
}

// usage is what a process holds. Memory is in bytes.
type usage struct {
	resident, peak, threads, cpuMS float64
	descriptors, sockets, inotify  int
}

func usageOf(p *process) usage {
	dir := fmt.Sprint("/proc/", p.Process.Pid)
	status := p.rig.read(dir + "/status")
	u := usage{resident: numberAfter(p.rig, status, "VmRSS:") * 1024, peak: numberAfter(p.rig, status, "VmHWM:") * 1024, threads: numberAfter(p.rig, status, "Threads:")}
	for _, field := range statOf(p.Process.Pid)[statTimes:][:4] {
		ticks, _ := strconv.ParseFloat(field, 64)
		u.cpuMS += 10 * ticks
	}
	for _, name := range globbed(dir + "/fd/*") {
		target, _ := os.Readlink(name)
		u.descriptors++
		if target == "anon_inode:inotify" {
			u.inotify++
		} else if strings.HasPrefix(target, "socket:") {
			u.sockets++
		}
	}
	return u
}

// Places in what statOf returns.
const statState, statParent, statTimes = 0, 1, 11

// statOf gives the fields of /proc/PID/stat that follow the name, or none for a process that is gone.
func statOf(pid int) []string {
	stat, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/stat"))
	return strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
}

func numberAfter(r *rig, text, name string) float64 {
	_, rest, found := strings.Cut(text, "\n"+name)
	if !found {
		r.Fatalf("%s is missing from:\n%s", name, tailOf(text))
	}
	number, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	r.must(err)
	return number
}

func (a *api) metric(name string) float64 {
	return numberAfter(a.rig, a.call(http.StatusOK, "GET", "/metrics", ""), name+" ")
}

// liveHeap is what the server's newest collection found in use.
func (a *api) liveHeap() float64 { return a.metric("go_gc_heap_live_bytes") }
