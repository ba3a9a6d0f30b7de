package bench

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/lab/bench/actor"
	"github.com/tenon/tenon/internal/lab/bench/script"
)

const (
	// maxWarnings keeps a fault that hits every session from burying the report.
	maxWarnings = 50
	// maxCachedShare is the part of a snapshot that may stay in memory with no warning.
	maxCachedShare = 0.05
)

// recorder gathers a Report from all sessions.
type recorder struct {
	host  Host
	began time.Time

	mu        sync.Mutex
	report    Report
	footprint Footprint
	series    map[string]series
	// Sums of durations stay exact, where sums of seconds would not.
	think, slept, burn, burnCPU, cpu, parkedCPU time.Duration
	iterations                                  int64
	// finished has the number of steps that each session has finished, and done is their sum.
	finished []int
	done     int
}

func newRecorder(o Options, host Host) *recorder {
	return &recorder{
		host: host, began: time.Now(), series: map[string]series{}, finished: make([]int, o.Sessions),
		report: Report{
			Name: o.Script.Name, Options: o, Sandbox: host.Confiner.Kind(), System: runtime.GOOS + "/" + runtime.GOARCH, CPUs: runtime.NumCPU(),
			DeclaredRAMBytes: int64(o.Script.RAM), DeclaredFileBytes: int64(o.Script.Files),
			Warnings: []string{}, Kinds: map[actor.Kind]Work{}, Latency: []Row{}, timeline: timeline{latest: make([]Memory, o.Sessions)},
		},
	}
}

func (r *recorder) warn(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.report.Warnings) < maxWarnings {
		warning := fmt.Sprintf(format, args...)
		r.report.Warnings = append(r.report.Warnings, warning)
		r.host.Warn(warning)
	}
}

func (r *recorder) recordRestart(session int, cause error) {
	r.warn("session %d starts over with a new actor: %v", session+1, cause)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Restarts++
}

// recordProgress reports that a session begins a step. All three numbers count from 0.
func (r *recorder) recordProgress(session, lap, step int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	o := r.report.Options
	steps := o.Script.Steps
	finished := lap*len(steps) + step
	r.done += finished - r.finished[session]
	r.finished[session] = finished
	r.host.Progress(Progress{Session: session + 1, Lap: lap + 1, Step: step + 1, StepName: steps[step].Name, Done: r.done, Steps: o.Sessions * o.Laps * len(steps)})
}

func (r *recorder) recordLatency(session int, row string, began time.Time, took time.Duration, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.series[row]
	if err != nil {
		s.failures++
	} else {
		s.times = append(s.times, took)
	}
	r.series[row] = s
	r.report.timeline.add(span{session, row, began.Sub(r.began), took, err != nil})
}

func (r *recorder) recordThink(session int, began time.Time, scripted, slept time.Duration, parked bool, cpu time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.think += scripted
	r.slept += slept
	name := spanIdle
	if parked {
		name = spanParked
		r.parkedCPU += cpu
	}
	r.report.timeline.add(span{session, name, began.Sub(r.began), time.Since(began), false})
}

func (r *recorder) recordOp(op actor.Op, reply actor.Reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	work := r.report.Kinds[op.Kind]
	r.report.Kinds[op.Kind] = Work{work.Ops + 1, work.Bytes + reply.Bytes}
	r.report.Ops++
	r.cpu += reply.CPU
	if op.Kind == actor.BurnCPU {
		r.burn += op.Duration()
		r.burnCPU += op.Duration() * time.Duration(op.Parallel)
		r.iterations += reply.Iterations
	}
}

func (r *recorder) recordMemory(session int, m Memory, parked bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f := &r.footprint
	switch {
	case !parked && m.Total > f.PeakAwake.Total:
		f.PeakAwake = m
	case parked && (f.PeakParked == nil || m.Total > f.PeakParked.Total):
		f.PeakParked = &m
	}
	if parked && r.report.Mode == Suspend {
		f.SnapshotBytes = max(f.SnapshotBytes, m.stored)
	}
	f.PeakFileBytes = max(f.PeakFileBytes, m.files)
	r.report.timeline.addMemory(session, time.Since(r.began), m)
}

// finish completes the report, once every session has ended.
func (r *recorder) finish(err error) *Report {
	report := &r.report
	if errors.Is(err, context.Canceled) {
		report.Error = "it was stopped before the end"
	} else if err != nil {
		report.Error = err.Error()
	}
	report.WallSeconds = time.Since(r.began).Seconds()
	report.ThinkSeconds = r.think.Seconds()
	report.SleptSeconds = r.slept.Seconds()
	report.BurnSeconds = r.burn.Seconds()
	report.BurnCPUSeconds = r.burnCPU.Seconds()
	report.CPUSeconds = r.cpu.Seconds()
	if r.burnCPU > 0 {
		report.BurnRate = float64(r.iterations) / r.burnCPU.Seconds()
	}
	if canMeasure {
		r.footprint.ParkedCPUSeconds = r.parkedCPU.Seconds()
		report.Footprint = &r.footprint
	}
	if f := r.footprint; f.SnapshotBytes > 0 && float64(f.PeakParked.Cached) > maxCachedShare*float64(f.SnapshotBytes) {
		r.warn("suspending did not give the memory back: mincore still found %s of a snapshot of %s", mebibytes(f.PeakParked.Cached), mebibytes(f.SnapshotBytes))
	}
	r.addRows(report.Script.Steps)
	return report
}

func (r *recorder) addRows(steps []script.Step) {
	names := []string{rowWake, rowCreate, rowSuspend, rowPause, rowResume, rowDigestBefore, rowDigestAfter}
	for _, step := range steps {
		names = append(names, stepRow+step.Name)
		r.report.Steps += len(r.series[stepRow+step.Name].times)
	}
	for _, name := range names {
		if s, recorded := r.series[name]; recorded {
			r.report.Latency = append(r.report.Latency, s.row(name))
		}
	}
	r.report.Wakes = len(r.series[rowDigestAfter].times)
}
