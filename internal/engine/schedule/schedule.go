// Package schedule says which tasks may start next, and why the others wait. It does no I/O.
package schedule

import (
	"slices"
	"strings"
)

// Status is how far a task has got.
type Status int

// The statuses.
const (
	Pending Status = iota
	// Running tasks use one of the slots, and lock their paths.
	Running
	// Landing tasks have given their slot back, and lock their paths until they are done.
	Landing
	Done
	// Failed tasks lock nothing, and those that need them never start.
	Failed
)

// Task is what the scheduler knows of one. Ids are unique, and needs form no cycle.
type Task struct {
	ID    string
	Needs []string
	// Paths are clean and use slashes. "." is everything, and a task with none shares the tree with any other.
	Paths []string
	// Locks are names that, like paths, only one task has at a time.
	Locks  []string
	Status Status
}

// Wait says why a pending task does not start.
type Wait struct {
	ID, Reason string
	// Never is set when it needs a task that has failed.
	Never bool
}

// Starts picks the tasks to start, in the order given, so that at most slots run. With slots at 0 there is no limit.
// A task that waits for a path does not delay a later one.
func Starts(tasks []Task, slots int) (start []string) {
	r := newRound(tasks, slots)
	for _, t := range tasks {
		if r.isFull() {
			break
		}
		if t.Status == Pending && r.tryStart(t) == "" {
			start = append(start, t.ID)
		}
	}
	return start
}

// Next is Starts, and also says why each of the other pending tasks waits.
func Next(tasks []Task, slots int) (start []string, waits []Wait) {
	r := newRound(tasks, slots)
	doomed := doomedBy(tasks)
	for _, t := range tasks {
		if t.Status != Pending {
			continue
		}
		if cause := doomed[t.ID]; cause != "" {
			waits = append(waits, Wait{ID: t.ID, Reason: "it needs " + cause + ", which did not land", Never: true})
		} else if reason := r.tryStart(t); reason != "" {
			waits = append(waits, Wait{ID: t.ID, Reason: reason})
		} else {
			start = append(start, t.ID)
		}
	}
	return start, waits
}

// round is one pass over the pending tasks. What it starts counts against those that follow.
type round struct {
	isDone         func(id string) bool
	held           Holdings
	running, slots int
}

func newRound(tasks []Task, slots int) *round {
	r := &round{isDone: IsDone(tasks), slots: slots}
	for _, t := range tasks {
		if t.Status == Running {
			r.running++
		}
		if t.Status == Running || t.Status == Landing {
			r.held.Add(t)
		}
	}
	return r
}

func (r *round) isFull() bool { return r.slots > 0 && r.running >= r.slots }

// tryStart counts a task as running, or else says why it must wait.
func (r *round) tryStart(t Task) (reason string) {
	if unmet := slices.DeleteFunc(slices.Clone(t.Needs), r.isDone); len(unmet) > 0 {
		return "it needs " + strings.Join(unmet, ", ")
	}
	if conflict := r.held.Conflict(t); conflict != "" {
		return conflict
	}
	if r.isFull() {
		return "every lane is busy"
	}
	r.held.Add(t)
	r.running++
	return ""
}

// IsDone returns a function that reports whether one of the tasks is done. It indexes them when it is first asked.
func IsDone(tasks []Task) func(id string) bool {
	var done map[string]bool
	return func(id string) bool {
		if done == nil {
			done = make(map[string]bool, len(tasks))
			for _, t := range tasks {
				done[t.ID] = t.Status == Done
			}
		}
		return done[id]
	}
}

// doomedBy names, for each pending task that can never start, the failed one that is the cause.
func doomedBy(tasks []Task) map[string]string {
	doomed := map[string]string{}
	waitingFor := map[string][]string{}
	var queue []string
	for _, t := range tasks {
		switch t.Status {
		case Failed:
			doomed[t.ID] = t.ID
			queue = append(queue, t.ID)
		case Pending:
			for _, need := range t.Needs {
				waitingFor[need] = append(waitingFor[need], t.ID)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, id := range waitingFor[queue[0]] {
			if doomed[id] == "" {
				doomed[id] = doomed[queue[0]]
				queue = append(queue, id)
			}
		}
	}
	return doomed
}

// Overlap reports whether two paths are the same or one lies in the other. Letter case is ignored, as some file systems ignore it.
func Overlap(a, b string) bool {
	a = strings.ToLower(a)
	b = strings.ToLower(b)
	return Covers([]string{a}, b) || Covers([]string{b}, a)
}

// Covers reports whether a path is one of the claimed ones, or lies in one.
func Covers(claimed []string, path string) bool {
	return slices.ContainsFunc(claimed, func(c string) bool {
		return c == "." || strings.HasPrefix(path, c) && (len(path) == len(c) || path[len(c)] == '/')
	})
}
