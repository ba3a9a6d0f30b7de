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
	// keptShare of a snapshot may stay in memory before that draws a warning.
	keptShare = 0.05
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
	// behind holds each session's finished steps, and done their sum.
	behind []int
	done   int
}

func newRecorder(o Options, host Host) *recorder {
	return &recorder{
		host: host, began: time.Now(), series: map[string]series{}, behind: make([]int, o.Sessions),
		report: Report{
			Name: o.Script.Name, Options: o, Sandbox: host.Confiner.Kind(), System: runtime.GOOS + "/" + runtime.GOARCH, CPUs: runtime.NumCPU(),
			DeclaredRAMBytes: int64(o.Script.RAM), DeclaredFileBytes: int64(o.Script.Files),
			Warnings: []string{}, Kinds: map[actor.Kind]Work{}, Latency: []Row{}, timeline: timeline{held: make([]Memory, o.Sessions)},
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

func (r *recorder) restarted(session int, cause error) {
	r.warn("session %d starts over with a new actor: %v", session+1, cause)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Restarts++
}

// reached takes indexes from 0.
func (r *recorder) reached(session, lap, step int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	o := r.report.Options
	steps := o.Script.Steps
	behind := lap*len(steps) + step
	r.done = r.done + behind - r.behind[session]
	r.behind[session] = behind
	r.host.Progress(Progress{Session: session + 1, Lap: lap + 1, Step: step + 1, StepName: steps[step].Name, Done: r.done, Steps: o.Sessions * o.Laps * len(steps)})
}

func (r *recorder) timed(session int, row string, began time.Time, took time.Duration, err error) {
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

func (r *recorder) thought(session int, began time.Time, scripted, slept time.Duration, parked bool, cpu time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.think = r.think + scripted
	r.slept = r.slept + slept
	name := spanIdle
	if parked {
		name = spanParked
		r.parkedCPU = r.parkedCPU + cpu
	}
	r.report.timeline.add(span{session, name, began.Sub(r.began), time.Since(began), false})
}

func (r *recorder) performed(op actor.Op, reply actor.Reply) {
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

func (r *recorder) sampled(session int, m Memory, parked bool) {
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
	r.report.timeline.hold(session, time.Since(r.began), m)
}

// finish is called when no session is left.
func (r *recorder) finish(err error) *Report {
	report := &r.report
	if errors.Is(err, context.Canceled) {
		report.Error = "it was stopped before the end"
	} else if err != nil {
		report.Error = err.Error()
	}
	report.WallSeconds, report.ThinkSeconds, report.SleptSeconds = time.Since(r.began).Seconds(), r.think.Seconds(), r.slept.Seconds()
	report.BurnSeconds, report.BurnCPUSeconds, report.CPUSeconds = r.burn.Seconds(), r.burnCPU.Seconds(), r.cpu.Seconds()
	if r.burnCPU > 0 {
		report.BurnRate = float64(r.iterations) / r.burnCPU.Seconds()
	}
	if measures {
		r.footprint.ParkedCPUSeconds = r.parkedCPU.Seconds()
		report.Footprint = &r.footprint
	}
	if f := r.footprint; f.SnapshotBytes > 0 && float64(f.PeakParked.Cached) > keptShare*float64(f.SnapshotBytes) {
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
