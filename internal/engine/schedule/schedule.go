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

// Next picks the tasks to start, in the order given, so that at most slots run. With slots at 0 there is no limit.
// A task that waits for a path does not delay a later one.
func Next(tasks []Task, slots int) (start []string, waits []Wait) {
	status, doomed := statuses(tasks)
	var active []Task
	running := 0
	for _, t := range tasks {
		if t.Status == Running {
			running++
		}
		if t.Status == Running || t.Status == Landing {
			active = append(active, t)
		}
	}
	for _, t := range tasks {
		if t.Status != Pending {
			continue
		}
		wait := Wait{ID: t.ID, Never: doomed[t.ID] != ""}
		unmet := slices.DeleteFunc(slices.Clone(t.Needs), func(id string) bool { return status[id] == Done })
		switch other, locked := conflictOf(active, t); {
		case wait.Never:
			wait.Reason = "it needs " + doomed[t.ID] + ", which did not land"
		case len(unmet) > 0:
			wait.Reason = "it needs " + strings.Join(unmet, ", ")
		case other != "":
			wait.Reason = other + " holds " + locked
		case slots > 0 && running >= slots:
			wait.Reason = "every lane is busy"
		default:
			start = append(start, t.ID)
			active = append(active, t)
			running++
			continue
		}
		waits = append(waits, wait)
	}
	return start, waits
}

// statuses indexes the tasks' statuses. It also names, for each pending task that can never start, the failed one that is the cause.
func statuses(tasks []Task) (status map[string]Status, doomed map[string]string) {
	status = make(map[string]Status, len(tasks))
	doomed = map[string]string{}
	dependants := map[string][]string{}
	var queue []string
	for _, t := range tasks {
		status[t.ID] = t.Status
		if t.Status == Failed {
			doomed[t.ID] = t.ID
			queue = append(queue, t.ID)
		}
		for _, need := range t.Needs {
			dependants[need] = append(dependants[need], t.ID)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, id := range dependants[queue[0]] {
			if doomed[id] == "" && status[id] == Pending {
				doomed[id] = doomed[queue[0]]
				queue = append(queue, id)
			}
		}
	}
	return status, doomed
}

// conflictOf names the first active task that has a path or a lock which t needs, and says which.
func conflictOf(active []Task, t Task) (id, what string) {
	for _, other := range active {
		for _, locked := range other.Paths {
			if slices.ContainsFunc(t.Paths, func(wanted string) bool { return Overlap(locked, wanted) }) {
				return other.ID, describe(locked)
			}
		}
		for _, locked := range other.Locks {
			if slices.ContainsFunc(t.Locks, func(wanted string) bool { return strings.EqualFold(locked, wanted) }) {
				return other.ID, "the lock " + locked
			}
		}
	}
	return "", ""
}

func describe(path string) string {
	if path == "." {
		return "every path"
	}
	return path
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
