package bench

import (
	"math"
	"slices"
	"time"

	"github.com/tenon/tenon/internal/lab/bench/actor"
)

// The names of the latency rows.
const (
	rowWake         = "WakeFirstTouch"
	rowCreate       = "Create"
	rowSuspend      = "Suspend"
	rowPause        = "Pause"
	rowResume       = "Resume"
	rowDigestBefore = "DigestBeforePark"
	rowDigestAfter  = "DigestAfterWake"
	// stepRow is followed by the step's name.
	stepRow = "Step_"
)

func parkRow(mode string) string {
	if mode == Pause {
		return rowPause
	}
	return rowSuspend
}

// Report is the outcome of a benchmark. Counts and times are sums over all sessions and laps; peaks are those of one actor.
type Report struct {
	Name string `json:"script"`
	Options
	Sandbox string `json:"sandbox"`
	System  string `json:"system"`
	CPUs    int    `json:"cpus"`
	// Error says why not every lap was played.
	Error    string   `json:"error,omitempty"`
	Warnings []string `json:"warnings"`

	// Steps and Ops count those that succeeded, and Wakes those after which the state was found intact.
	Steps    int `json:"steps"`
	Ops      int `json:"ops"`
	Wakes    int `json:"wakes"`
	Restarts int `json:"restarts"`

	WallSeconds float64 `json:"wall_seconds"`
	// ThinkSeconds are as the script has them, and SleptSeconds after scale and jitter.
	ThinkSeconds float64 `json:"think_seconds"`
	SleptSeconds float64 `json:"slept_seconds"`
	// BurnCPUSeconds is what the burns asked for, and CPUSeconds what all ops got.
	BurnSeconds    float64 `json:"burn_seconds"`
	BurnCPUSeconds float64 `json:"burn_cpu_seconds"`
	CPUSeconds     float64 `json:"cpu_seconds"`
	// BurnRate is in iterations per goroutine-second.
	BurnRate float64 `json:"burn_rate"`

	DeclaredRAMBytes  int64 `json:"declared_ram_bytes"`
	DeclaredFileBytes int64 `json:"declared_file_bytes"`
	// Footprint is nil on a system that does not show it.
	Footprint *Footprint          `json:"footprint"`
	Kinds     map[actor.Kind]Work `json:"kinds"`
	Latency   []Row               `json:"latency"`

	timeline timeline
}

// Work is what the ops of one kind did.
type Work struct {
	Ops   int   `json:"ops"`
	Bytes int64 `json:"bytes"`
}

// Footprint is what an actor took of the machine, with its sandbox.
type Footprint struct {
	PeakAwake Memory `json:"peak_awake"`
	// PeakParked is nil if no actor was parked.
	PeakParked       *Memory `json:"peak_parked"`
	ParkedCPUSeconds float64 `json:"parked_cpu_seconds"`
	// SnapshotBytes is the size of the largest snapshot, with its arrays, cursors and files.
	SnapshotBytes int64 `json:"snapshot_bytes"`
	PeakFileBytes int64 `json:"peak_file_bytes"`
}

// Memory is one measurement of an actor and its sandbox's processes.
type Memory struct {
	// Total is Private and Cached together.
	Total int64 `json:"bytes"`
	// Private is anonymous memory and page tables.
	Private int64 `json:"private_bytes"`
	// Cached is what mincore finds in memory of the actor's files and snapshot.
	Cached int64 `json:"cached_bytes"`
	// RSS is for comparison. It misses cached pages that are not mapped, and counts the program's shared code for each process.
	RSS int64 `json:"rss_bytes"`

	// stored is the length of the files and the snapshot's arrays, and files that of the files alone.
	stored, files int64
}

// Row is a series of latencies, in milliseconds. Count includes the failures, and the percentiles do not.
type Row struct {
	Name     string  `json:"name"`
	Count    int     `json:"count"`
	Failures int     `json:"failures"`
	P50      float64 `json:"p50_ms"`
	P90      float64 `json:"p90_ms"`
	P99      float64 `json:"p99_ms"`
	Max      float64 `json:"max_ms"`
}

type series struct {
	times    []time.Duration
	failures int
}

// row sums the series up. It takes percentiles by nearest rank, so that each is a time that was measured.
func (s series) row(name string) Row {
	sorted := slices.Sorted(slices.Values(s.times))
	at := func(percent float64) float64 {
		if len(sorted) == 0 {
			return 0
		}
		rank := int(math.Ceil(percent * float64(len(sorted)) / 100))
		return float64(sorted[rank-1].Microseconds()) / 1000
	}
	return Row{name, len(sorted) + s.failures, s.failures, at(50), at(90), at(99), at(100)}
}
