package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// BenchmarkTenTimes does each kind of work at a usual size and at ten times that. It gives the time of the whole command,
// and the processor time and peak memory of tenon's own process, which leave out the test runners.
func BenchmarkTenTimes(b *testing.B) {
	for _, kind := range []struct {
		name  string
		usual int
		work  func(b *testing.B, size int) *process
	}{
		{"turns", 100, manyTurns}, {"files", 10_000, manyFiles}, {"tests", 2000, manyTests},
		{"lanes", 3, func(b *testing.B, lanes int) *process { return manyTasks(b, lanes, lanes) }},
		{"tasks", 10, func(b *testing.B, tasks int) *process { return manyTasks(b, tasks, 3) }},
	} {
		for _, size := range []int{kind.usual, 10 * kind.usual} {
			b.Run(fmt.Sprint(kind.name, "/", size), func(b *testing.B) {
				for b.Loop() {
					watchToItsEnd(b, kind.work(b, size))
				}
			})
		}
	}
}

func watchToItsEnd(b *testing.B, p *process) {
	began, ticks, peak := time.Now(), 0.0, 0.0
	pid := p.startFor(time.Hour).Process.Pid
	for running := true; running; time.Sleep(5 * time.Millisecond) {
		stat := statOf(pid) // it stays readable until the process is waited for
		user, _ := strconv.ParseFloat(stat[statTimes], 64)
		system, _ := strconv.ParseFloat(stat[statTimes+1], 64)
		own, _ := peakMiB(strconv.Itoa(pid))
		running, ticks, peak = stat[statState] != "Z", user+system, max(peak, own)
	}
	for unit, value := range map[string]float64{"ns/op": 0, "s": time.Since(began).Seconds(), "own-cpu-s": ticks / 100, "own-MiB": peak} {
		b.ReportMetric(value, unit)
	}
	p.exits(0)
}

// manyTurns changes a file and prints 500 bytes in each.
func manyTurns(b *testing.B, turns int) *process {
	r, turn := small(b), 0
	r.serve(mt.Anthropic, mt.Options{Discard: true}, func(req *mt.Request) mt.Turn {
		turn++
		if turn > turns || isSummary(req) {
			return mt.Say("Done.")
		}
		return countingTurn(turn)
	})
	return countingRun(r, turns)
}

func countingTurn(turn int) mt.Turn {
	return bash(fmt.Sprintf("seq %d %d | tee counter", 1e6+turn*62, 1e6+turn*62+61))
}

// countingRun is a run whose limits let it have that many turns.
func countingRun(r *rig, turns int) *process {
	long := r.outside("long.toml", fmt.Sprintf("[agent]\nextends = 'default'\n[stages.work]\nmax_iterations = %d\n", 2*turns))
	return r.command("run", "Count.", "--blueprint", long, "--max-cost", "1000")
}

// manyFiles is a first run among them, which changes one in a hundred.
func manyFiles(b *testing.B, count int) *process {
	r := repoOfFiles(b, count)
	r.model(bash("sed -i s/file/part/ p*/q*/f0.txt"), mt.Say("Done."))
	return r.command("run", "Rename.")
}

// manyTests is the proof of a change that mends one module in ten and adds a test to each of those.
// In another one in ten, all tests fail on both sides.
func manyTests(b *testing.B, count int) *process {
	const perModule = 20
	need(b, "pytest")
	files := map[string]string{"pytest.ini": "[pytest]\npythonpath = .\n"}
	for m := range count / perModule {
		var tests strings.Builder
		for i := range perModule {
			fmt.Fprintf(&tests, "def test_%[1]d():\n    assert size(%[1]d) == %[1]d\n\n", i)
		}
		files[fmt.Sprintf("m%d.py", m)] = "def size(n):\n    return n\n"
		if m%10 == 5 {
			files[fmt.Sprintf("m%d.py", m)] = "def size(n):\n    return None\n"
		}
		files[fmt.Sprintf("tests/test_m%d.py", m)] = fmt.Sprintf("from m%d import size\n\n%s", m, &tests)
	}
	r := newRepo(b, files)
	for m := 0; m < count/perModule; m += 10 {
		tests := fmt.Sprintf("tests/test_m%d.py", m)
		r.write(fmt.Sprintf("m%d.py", m), "def size(n):\n    return abs(n)\n")
		r.write(tests, files[tests]+"def test_negative():\n    assert size(-2) == 2\n")
	}
	return r.command("verify")
}

func manyTasks(b *testing.B, tasks, lanes int) *process {
	c := newCrew(newRepo(b, baseModule))
	var ids []string
	for i := range tasks {
		ids = append(ids, fmt.Sprint("part", i))
	}
	return c.command("loop", "--lanes", fmt.Sprint(lanes), "--backlog", c.backlog(ids...))
}
