package bench

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/tenon/tenon/internal/lab/bench/script"
	"github.com/tenon/tenon/internal/report/prose"
)

func mebibytes[T int64 | float64](bytes T) string {
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}

// Text is the report for a terminal.
func (r *Report) Text() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, r.headline())
	for _, rows := range [][][]string{r.latencyTable(), r.workTable(), r.facts()} {
		fmt.Fprintln(table)
		for _, cells := range rows {
			fmt.Fprintln(table, strings.Join(cells, "\t"))
		}
	}
	table.Flush()
	return text.String()
}

func (r *Report) headline() string {
	return fmt.Sprintf("%s: mode %s, %s, %s, sandbox %s, %s with %s", r.Name, r.Mode,
		prose.Count(r.Sessions, "session"), prose.Count(r.Laps, "lap"), r.Sandbox, r.System, prose.Count(r.CPUs, "CPU"))
}

func (r *Report) latencyTable() [][]string {
	rows := [][]string{{"LATENCY (ms)", "COUNT", "FAILED", "P50", "P90", "P99", "MAX"}}
	for _, row := range r.Latency {
		cells := []string{prose.Line(row.Name, 80), strconv.Itoa(row.Count), strconv.Itoa(row.Failures)}
		for _, ms := range []float64{row.P50, row.P90, row.P99, row.Max} {
			if row.Count == row.Failures {
				cells = append(cells, "-")
			} else {
				cells = append(cells, fmt.Sprintf("%.2f", ms))
			}
		}
		rows = append(rows, cells)
	}
	return rows
}

func (r *Report) workTable() [][]string {
	rows := [][]string{{"KIND", "OPS", "BYTES"}}
	for _, kind := range script.Kinds() {
		if work, done := r.Kinds[kind]; done {
			rows = append(rows, []string{string(kind), strconv.Itoa(work.Ops), script.Size(work.Bytes).String()})
		}
	}
	return rows
}

// facts are pairs of a label and a sentence.
func (r *Report) facts() (facts [][]string) {
	add := func(label, format string, args ...any) {
		facts = append(facts, []string{label, fmt.Sprintf(format, args...)})
	}
	add("Work", "%s and %s in %.1f s, with %s", prose.Count(r.Steps, "step"), prose.Count(r.Ops, "op"), r.WallSeconds, prose.Count(r.Restarts, "restart"))
	add("Think", "%.1f s in the script, %.1f s slept (scale %v, seed %d)", r.ThinkSeconds, r.SleptSeconds, r.ThinkScale, r.Seed)
	if r.BurnSeconds > 0 {
		add("Burn", "%.1f s, asking for %.1f CPU-seconds; %.0f iterations a goroutine-second", r.BurnSeconds, r.BurnCPUSeconds, r.BurnRate)
	}
	add("CPU", "%.2f s in ops", r.CPUSeconds)
	if r.Error != "" {
		add("Incomplete", "%s", prose.Line(r.Error, 200))
	} else if r.Mode != None {
		add("State", "intact by digest after %s", prose.Count(r.Wakes, "wake"))
	}
	f := r.Footprint
	if f == nil {
		add("Memory", "measured on Linux only")
		return facts
	}
	add("Peak awake", "%s", f.PeakAwake.text())
	if f.PeakParked != nil {
		add("Peak parked", "%s, %.1f%% of awake", f.PeakParked.text(), 100*float64(f.PeakParked.Total)/float64(max(f.PeakAwake.Total, 1)))
		add("CPU parked", "%.4f s, the sandbox's included", f.ParkedCPUSeconds)
	}
	if r.Mode == Suspend {
		add("Snapshot", "%s at its largest", mebibytes(f.SnapshotBytes))
	}
	return facts
}

func (m Memory) text() string {
	return fmt.Sprintf("%s (%s private, %s cached by mincore)", mebibytes(m.Total), mebibytes(m.Private), mebibytes(m.Cached))
}
